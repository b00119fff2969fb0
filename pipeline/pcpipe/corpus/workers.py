"""To be removed."""

from pcpipe.corpus import Workers, batches, each, spaced

__all__ = ["Workers", "batches", "each", "spaced"]
