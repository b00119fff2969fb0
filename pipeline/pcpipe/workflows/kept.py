"""The points that a dataset kept of each source, with its tiles merged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from pcpipe.cloud import OVERLAP, Cloud
from pcpipe.config.level import Level
from pcpipe.dataset.schema import CLOUDS
from pcpipe.dataset.stored import StoredDataset

NEAR_ROWS = 16  # Reading past this many unwanted clouds costs less than a new read.


@dataclass
class Share:
    """Where a dataset holds the points of one source."""

    source: str
    rows: list[int] = field(default_factory=list)
    """The rows of the clouds that may have some."""
    points: int = 0
    """How many points those clouds had before sampling."""
    header: bytes | None = None
    """The source's LAS header, if the dataset has it."""


def shares_of(dataset: StoredDataset, split: str | None = None) -> list[Share]:
    """In the order of the sources' paths."""
    joined = ["sources"] if "sources" in dataset.columns(CLOUDS) else []
    table = dataset.described(["row", "source", "split", "points", "header", *joined], split)
    headers = table["header"].combine_chunks()
    distinct, numbers = headers.dictionary.to_pylist(), headers.indices.to_pylist()
    shares: dict[str, Share] = {}
    for cloud, number in zip(table.drop_columns("header").to_pylist(), numbers, strict=True):
        for source in cloud.get("sources") or [cloud["source"]]:
            share = shares.setdefault(source, Share(source))
            share.rows.append(cloud["row"])
            share.points += cloud["points"]
        shares[cloud["source"]].header = None if number is None else distinct[number]
    return [shares[source] for source in sorted(shares)]


def clouds_at(
    dataset: StoredDataset, level: Level, rows: Iterable[int], normalize: bool = False
) -> Iterator[Cloud]:
    """The clouds of some ascending rows."""
    runs: list[list[int]] = []
    for row in rows:
        if not runs or row - runs[-1][-1] > NEAR_ROWS:
            runs.append([])
        runs[-1].append(row)
    for run in runs:
        span, wanted = range(run[0], run[-1] + 1), set(run)
        clouds = zip(span, dataset.clouds(level, span, normalize), strict=True)
        yield from (cloud for row, cloud in clouds if row in wanted)


def kept_points(dataset: StoredDataset, level: Level, shares: list[Share]) -> dict[str, Cloud]:
    """Each source's kept points, once each and in its own order, by its path.

    A source that shares all its tiles with its neighbours may have none, and is then left out.
    """
    pieces: dict[str, list[Cloud]] = defaultdict(list)
    wanted = {share.source for share in shares}
    for cloud in clouds_at(dataset, level, sorted({row for s in shares for row in s.rows})):
        for piece in _by_source(cloud):
            if piece.source in wanted and len(piece.xyz):
                pieces[piece.source].append(piece)
    return {source: _merged(pieces.pop(source)) for source in list(pieces)}


def _by_source(cloud: Cloud) -> Iterator[Cloud]:
    if (core := cloud.core()) is not None:
        cloud = cloud.take(np.flatnonzero(core))
        del cloud.attributes[OVERLAP]
    if not cloud.sources:
        yield cloud
        return
    assert cloud.rows is not None
    owners = np.searchsorted(cloud.source_starts, cloud.rows, "right") - 1
    for number, (source, start) in enumerate(zip(cloud.sources, cloud.source_starts, strict=True)):
        own = np.flatnonzero(owners == number)
        yield replace(cloud.take(own), source=source, rows=cloud.rows[own] - start)


def _merged(pieces: list[Cloud]) -> Cloud:
    cloud = pieces[0]
    if len(pieces) > 1:
        names = [name for name in cloud.attributes if all(name in p.attributes for p in pieces)]
        cloud = replace(
            cloud,
            xyz=np.concatenate([piece.xyz for piece in pieces]),
            attributes={n: np.concatenate([p.attributes.pop(n) for p in pieces]) for n in names},
            rows=np.concatenate([piece.rows for piece in pieces]),
        )
    return in_source_order(cloud)


def in_source_order(cloud: Cloud) -> Cloud:
    assert cloud.rows is not None
    if (cloud.rows[1:] >= cloud.rows[:-1]).all():
        return cloud
    return cloud.take(np.argsort(cloud.rows))
