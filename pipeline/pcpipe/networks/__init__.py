"""The task networks, a module for each architecture. `config.networks` registers them."""
