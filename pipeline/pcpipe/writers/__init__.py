"""Clouds become files that other tools read."""
