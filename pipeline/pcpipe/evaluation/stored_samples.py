"""A dataset's samples, read back for the clouds that they were taken from."""

import re
from collections import defaultdict
from functools import lru_cache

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
        self._part = lru_cache(maxsize=8)(self.dataset.read)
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
        is_real = self.dataset.manifest.settings.points == "real"
        count, centres = level.count_for(batch.points.shape[1]), batch.balls[0] / batch.metres
        rows, places, points = [], [], []
        for i, cloud in enumerate(batch.clouds):
            rows.append(self._row(cloud, centres[i] + batch.origins[i]))
            part, place = divmod(rows[-1], self.dataset.manifest.part_rows)
            arrays = self._part(part, level).arrays
            # An older dataset may have chosen another origin than the batch has.
            xyz, origin = arrays[level_field(level, "xyz")][place, :count], arrays["origin"][place]
            points.append(xyz + (origin - batch.origins[i]))
            found = cloud.places_of(arrays[level_field(level, "index")][place, :count])
            places.append(found)
            if found is None or (
                is_real and not np.array_equal((cloud.xyz[found] - origin).astype(xyz.dtype), xyz)
            ):
                raise DatasetError(
                    f"{cloud.source} is not what {self.dataset.root} was made from; check --data"
                )
        moved = None if is_real else (np.array(points) * batch.metres).astype(np.float32)
        return Sample(np.array(places, np.int64), **self._errors(rows, level), moved=moved)

    def _row(self, cloud: Cloud, centre: np.ndarray) -> int:
        """Clouds of one file may share a name, and are then told apart by their centres."""
        namesakes = self._rows[cloud.source, cloud.id]
        return namesakes[np.abs(self._centres[namesakes] - centre).sum(axis=1).argmin()]

    def _errors(self, rows: list[int], level: Level) -> dict[str, np.ndarray]:
        names = ("chamfer", "hausdorff")
        return {name: self._clouds[f"{name}_{level.key}"].take(rows).to_numpy() for name in names}
