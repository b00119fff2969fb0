"""Stored models: their cards, loading them, and users' own."""
