"""What the readers' tests share."""

import numpy as np

from pcpipe.config import ReadOptions
from pcpipe.corpus import Corpus, Piece
from pcpipe.fs import locate
from pcpipe.readers import format_of, read_file
from pcpipe.readers.base import InputFile

# Eighths are exact in float32 and in short decimals, so every format holds them unchanged.
XYZ = np.random.default_rng(0).integers(-800, 800, (50, 3)) / 8


def read_all(path, rows=None, key="", **options):
    if options.get("tile"):
        corpus = Corpus.open(path, ReadOptions(**options))
        (source,) = corpus.sources
        return list(corpus.reader.read([Piece(source, rows or range(source.clouds))]))
    return list(read_file(locate(path), ReadOptions(**options), rows, key))


def read_mesh(file):
    return format_of(file.name).reader.read(InputFile(file), ReadOptions())


def read_one(path, **options):
    (cloud,) = read_all(path, **options)
    return cloud
