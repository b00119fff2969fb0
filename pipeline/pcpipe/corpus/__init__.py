"""A folder, file or URI of clouds: which files they are, and their ids, classes and splits."""

from pcpipe.corpus.corpus import Corpus, read
from pcpipe.corpus.reader import CorpusReader
from pcpipe.corpus.source import Piece, Source
from pcpipe.corpus.workers import Workers, batches, each, spaced

__all__ = [
    "Corpus",
    "CorpusReader",
    "Piece",
    "Source",
    "Workers",
    "batches",
    "each",
    "read",
    "spaced",
]
