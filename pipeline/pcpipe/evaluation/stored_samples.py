"""A dataset's samples, read back for the clouds that they were taken from."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache, lru_cache

import numpy as np
import pyarrow.compute as pc

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level
from pcpipe.dataset.schema import CLOUDS, level_field
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import DatasetError
from pcpipe.fs import Location
from pcpipe.samplers.base import CloudBatch, Sample


class StoredSamples:
    def __init__(self, root: Location) -> None:
        self.dataset = StoredDataset(root)
        self._clouds = self.dataset.table(CLOUDS)
        self._centres = pc.list_flatten(self._clouds["centre"]).to_numpy().reshape(-1, 3)
        self._blocks = cache(self.dataset.blocks)
        self._read = lru_cache(maxsize=8)(self.dataset.rows)
        self._column = cache(lambda name: self._clouds[name].to_numpy())
        self._rows: dict[tuple[str, str], list[int]] = defaultdict(list)
        columns = (self._clouds[name].to_pylist() for name in ("source", "id"))
        for row, (source, id) in enumerate(zip(*columns, strict=True)):
            for name in {id, re.sub(r"~\d+$", "", id)}:  # An id that repeats was numbered.
                self._rows[source, name].append(row)

    def __contains__(self, cloud: Cloud) -> bool:
        return (cloud.source, cloud.id) in self._rows

    def alone(self, batch: CloudBatch, level: Level) -> tuple[CloudBatch, dict[str, np.ndarray]]:
        """Put a batch of the dataset's samples in their full clouds' balls, with their errors."""
        rows = [self._rows[cloud.source, cloud.id][0] for cloud in batch.clouds]
        radii = self._clouds["radius"].take(rows).to_numpy()
        return batch.within(self._centres[rows], radii), self._errors(rows, level)

    def sample(self, batch: CloudBatch, level: Level) -> Sample:
        """The stored sample of a batch of the corpus's clouds, checked against their points."""
        centres = batch.balls[0] / batch.metres + batch.origins
        return Sample.stack(
            [
                self._sample(batch.one(i), self._row(cloud, centres[i]), level)
                for i, cloud in enumerate(batch.clouds)
            ]
        )

    def _sample(self, batch: CloudBatch, row: int, level: Level) -> Sample:
        """The sample in one row of the dataset, for a batch of one cloud."""
        (cloud,), blocks = batch.clouds, self._blocks(level)
        block = blocks[bisect_right(blocks, row, key=lambda block: block.start) - 1]
        stored, place = self._read(level, block), row - block.start
        own, origin = stored.points_of(level, place), stored.arrays["origin"][place]
        xyz = stored.arrays[level_field(level, "xyz")][own]
        found = cloud.places_of(stored.arrays[level_field(level, "index")][own])
        is_real = self.dataset.manifest.settings.points == "real"
        if found is None or (
            is_real and not np.array_equal((cloud.xyz[found] - origin).astype(xyz.dtype), xyz)
        ):
            raise DatasetError(
                f"{cloud.source} is not what {self.dataset.root} was made from; check --data"
            )
        moved = None
        if not is_real:  # An older dataset may have chosen another origin than the batch has.
            moved = ((xyz + (origin - batch.origins[0])) * batch.metres).astype(np.float32)[None]
        return Sample(found.astype(np.int64)[None], **self._errors([row], level), moved=moved)

    def _row(self, cloud: Cloud, centre: np.ndarray) -> int:
        """Clouds of one file may share a name, and are then told apart by their centres."""
        namesakes = self._rows[cloud.source, cloud.id]
        return namesakes[np.abs(self._centres[namesakes] - centre).sum(axis=1).argmin()]

    def _errors(self, rows: list[int], level: Level) -> dict[str, np.ndarray]:
        names = ("chamfer", "hausdorff")
        return {name: self._column(f"{name}_{level.key}")[rows] for name in names}
