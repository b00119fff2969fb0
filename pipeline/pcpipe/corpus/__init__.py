"""A folder, file or URI of clouds: which files they are, and their ids, classes and splits."""

from pcpipe.corpus.corpus import Corpus, Workers, batches, each, read
from pcpipe.corpus.groups import group_of
from pcpipe.corpus.listing import Piece, Source, spaced
from pcpipe.corpus.notes import read_lines
from pcpipe.corpus.reader import CorpusReader

__all__ = [
    "Corpus",
    "CorpusReader",
    "Piece",
    "Source",
    "Workers",
    "batches",
    "each",
    "group_of",
    "read",
    "read_lines",
    "spaced",
]
