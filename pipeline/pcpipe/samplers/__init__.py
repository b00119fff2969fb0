"""Samplers: one module for each method."""
