"""A folder, file or URI of clouds: which files they are, and their ids, classes and splits."""

from pcpipe.corpus.corpus import Corpus, read
from pcpipe.corpus.groups import group_of
from pcpipe.corpus.listing import Piece, Source, spaced
from pcpipe.corpus.notes import read_lines
from pcpipe.corpus.reader import CorpusReader, Skipped
from pcpipe.corpus.workers import Workers, batches, each

__all__ = [
    "Corpus",
    "CorpusReader",
    "Piece",
    "Skipped",
    "Source",
    "Workers",
    "batches",
    "each",
    "group_of",
    "read",
    "read_lines",
    "spaced",
]
