"""Scoring samplers by what a task network makes of their samples."""
