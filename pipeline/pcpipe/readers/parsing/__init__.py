"""Parsing delimited text, and naming columns that a file leaves unnamed."""
