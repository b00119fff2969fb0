"""The layout of a LAS file, which its reader and its writer share.

Headers and records are handled as bytes. laspy would rebuild them from what it understands.
"""
