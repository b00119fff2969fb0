"""Noticing, before the work, that a count asks for far more points than the clouds have."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config import DistillConfig
from pcpipe.corpus import CorpusReader, Piece, Workers, each, spaced
from pcpipe.corpus.batches import usable
from pcpipe.workflows.progress import log

NOTABLE_SHARE = 1 / 3
TRIED_PIECES = 16
TRIED_CLOUDS = 256  # Of each piece.
# A file with this many bytes for each point that is asked for has enough, and is not read.
AMPLE_BYTES = 256


def foresee_padding(
    reader: CorpusReader, pieces: Sequence[Piece], config: DistillConfig, workers: Workers | None
) -> None:
    """Judge by a few of the `pieces`, which are read only if nothing else tells their size."""
    if counts := [level.count for level in config.levels if level.is_count]:
        tried = spaced([piece for piece in pieces if not piece.source.fault], TRIED_PIECES)
        ((sizes, weights),) = each(workers, _sizes, reader, [(tried, counts[-1])])
        warn_of_padding(config, sizes, weights)


def warn_of_padding(
    config: DistillConfig, sizes: np.ndarray, weights: np.ndarray | None = None
) -> None:
    """`sizes` are the points of some clouds, and `weights` how many clouds each stands for."""
    for level in config.levels:
        if not (level.is_count and len(sizes)):
            continue
        most = min(level.count, config.max_points or level.count)
        share = 1 - np.average(np.minimum(sizes, most), weights=weights) / level.count
        if share >= NOTABLE_SHARE:
            log.warning(
                "About %.0f%% of --res %s would be padding, as clouds keep fewer points than that. "
                "--res 100%% --max-points %s keeps the same points without it; a share such as "
                "10%%, or a spacing such as 0.25m, is never padded.",
                100 * share,
                level,
                most,
            )


def _sizes(reader: CorpusReader, tried: tuple[list[Piece], int]) -> tuple[np.ndarray, np.ndarray]:
    (pieces, count), options = tried, reader.options
    sizes: list[int] = []
    weights: list[float] = []
    for source, rows in pieces:
        if source.tiles:
            points = source.tiles.points[rows.start : rows.stop]
            own = points[points >= options.min_points].tolist()
        elif source.points and not options.tile:
            own = [source.points // source.clouds] if source.points >= options.min_points else []
        elif source.size // source.clouds >= AMPLE_BYTES * count and not options.tile:
            own = [count]
        elif options.tile and source is not pieces[0].source:
            continue  # One scan has many tiles, and is slow to read.
        else:
            items = usable(reader.read([Piece(source, rows[:TRIED_PIECES])]))
            own = [len(c.xyz) for c in islice(items, TRIED_CLOUDS) if isinstance(c, Cloud)]
        sizes += own
        weights += [1 if options.tile else len(rows) / len(own) for _ in own]
    return np.array(sizes), np.array(weights)
