"""Task networks: the frozen models that samplers serve and are scored by."""
