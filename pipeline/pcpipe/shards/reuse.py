"""Taking samples from a finished dataset, so that adding a level does not redo the others.

Such a job makes the dataset afresh, as `--overwrite` does, and so has the same result. It only
looks each cloud up first. A cloud that it does not find is sampled at every level.
"""

import bisect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level
from pcpipe.dataset.label_counts import COUNTS, counts_column, from_column
from pcpipe.dataset.schema import CLOUDS, Rows, level_field
from pcpipe.dataset.stored import StoredDataset
from pcpipe.fs import Location
from pcpipe.samplers.base import CloudBatch, Sample

_REPEAT = re.compile(r"(~\d+)+$")  # What the dataset adds to an id that it has already.


class Reused(NamedTuple):
    """What the dataset holds of one batch."""

    samples: dict[Level, Sample]
    columns: dict[str, list[Any]]
    """Those levels' label counts and scores."""


@dataclass(frozen=True)
class StoredLevels:
    """The levels of a finished dataset that a job keeps. Each worker opens it for itself."""

    root: Location
    levels: tuple[Level, ...]
    stale: frozenset[str]
    """The sources whose samples are out of date."""

    @cached_property
    def dataset(self) -> StoredDataset:
        # Damage must not be copied under a fresh checksum.
        return StoredDataset(self.root, checks_all=True)

    @cached_property
    def blocks(self) -> dict[Level, list[range]]:
        return {level: self.dataset.blocks(level) for level in self.levels}

    @cached_property
    def measured(self) -> pa.Table:
        """The columns of the clouds table that describe these levels."""
        endings = tuple(f"_{level.key}" for level in self.levels)
        names = [name for name in self.dataset.columns(CLOUDS) if name.endswith(endings)]
        return self.dataset.table(CLOUDS, names).combine_chunks()

    def rows_of(self, clouds: Sequence[Cloud]) -> np.ndarray | None:
        """Each cloud's row, or None unless the dataset has them all as they are now."""
        keys, rows = self._index
        if not len(keys) or any(cloud.source in self.stale for cloud in clouds):
            return None
        wanted = np.array([_key(c.source, c.id, c.content_hash()) for c in clouds], np.uint64)
        places = np.searchsorted(keys, wanted) % len(keys)
        return rows[places] if (keys[places] == wanted).all() else None

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        """The clouds' sorted keys, and their rows. Clouds that share a key are left out."""
        table = self.dataset.table(CLOUDS, ["source", "id", "fingerprint"])
        described = (row for batch in table.to_batches(1 << 14) for row in batch.to_pylist())
        keys = np.fromiter((_key(**row) for row in described), np.uint64)
        keys, rows, counts = np.unique(keys, return_index=True, return_counts=True)
        return keys[counts == 1], rows[counts == 1]


def _key(source: str, id: str, fingerprint: int | None) -> int:
    return xxhash.xxh3_64_intdigest(ascii((source, _REPEAT.sub("", id), fingerprint)).encode())


class SampleFinder:
    """Serves one shard. Its clouds come in order, so one open block of each level is enough."""

    def __init__(self, stored: StoredLevels | None, scores: Sequence[str]) -> None:
        self._stored, self._scores = stored, scores
        self._open: dict[Level, tuple[range, Rows]] = {}

    def find(self, batches: Sequence[CloudBatch]) -> list[Reused]:
        """Give the same levels for every batch: all the stored ones, or none."""
        stored, found = self._stored, []
        for batch in batches:
            if stored is None or (rows := stored.rows_of(batch.clouds)) is None:
                return [Reused({}, {}) for _ in batches]
            found.append(self._reused(stored, batch, rows))
        return found

    def _reused(self, stored: StoredLevels, batch: CloudBatch, rows: np.ndarray) -> Reused:
        measured, reused = stored.measured.take(rows), Reused({}, {})
        for level in stored.levels:
            errors = (measured[f"{e}_{level.key}"].to_numpy() for e in ("chamfer", "hausdorff"))
            singles = []
            for cloud, row, *own_errors in zip(batch.clouds, rows.tolist(), *errors, strict=True):
                index, xyz = self._points(stored, level, row)
                single = Sample(_places(cloud, index)[None], *np.array(own_errors)[:, None])
                if stored.dataset.manifest.settings.points == "generated":
                    single = single._replace(moved=xyz[None] * batch.metres)
                singles.append(single)
            reused.samples[level] = Sample.stack(singles)
            for name in (counts_column(level), *(f"{s}_{level.key}" for s in self._scores)):
                reused.columns[name] = _values(measured, name)
        return reused

    def _points(self, stored: StoredLevels, level: Level, row: int) -> list[np.ndarray]:
        """One cloud's `index` and `xyz`, without padding."""
        if level not in self._open or row not in self._open[level][0]:
            blocks = stored.blocks[level]
            run = blocks[bisect.bisect(blocks, row, key=lambda run: run.stop)]
            self._open[level] = run, stored.dataset.rows(level, run)
        run, block = self._open[level]
        own = block.points_of(level, row - run.start)
        return [block.arrays[level_field(level, name)][own] for name in ("index", "xyz")]


def _places(cloud: Cloud, index: np.ndarray) -> np.ndarray:
    """Where some rows of its source lie in a cloud."""
    if cloud.rows is None:
        return index.astype(np.int64)
    order = np.argsort(cloud.rows, kind="stable")
    return order[np.searchsorted(cloud.rows, index, sorter=order)]


def _values(table: pa.Table, name: str) -> list[Any]:
    """A column as a shard collects it. A dataset leaves out one that holds nothing."""
    if name not in table.column_names:
        return [None] * len(table)
    return from_column(table[name]) if table[name].type == COUNTS else table[name].to_pylist()
