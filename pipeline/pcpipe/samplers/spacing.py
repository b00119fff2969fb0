"""Thinning one cloud to a spacing in metres. Each function takes a batch of one."""

from collections.abc import Sequence

import numpy as np

from pcpipe.ops.cpu.filters import sphere_filter, voxel_filter
from pcpipe.ops.cpu.fps import farthest_points, spaced_points
from pcpipe.ops.frames import metres_per_unit
from pcpipe.samplers.base import CloudBatch, Sample


def farthest_samples(
    batch: CloudBatch, spacings: Sequence[float], most: int, measure: bool
) -> list[Sample]:
    """FPS, stopped at each of the descending `spacings`."""
    metric = batch.points_in_metres
    rows, counts, distances = spaced_points(metric[0], spacings, most)
    if metric is batch.points:
        return [Sample.of_distances(rows[None, :n], distances[[i]]) for i, n in enumerate(counts)]
    return [filtered_sample(batch, rows[:count], most, measure) for count in counts]


def sphere_rows(batch: CloudBatch, spacing: float) -> np.ndarray:
    """Going down the rows, each that is farther than `spacing` from all kept before it."""
    return sphere_filter(batch.points_in_metres[0], spacing)


def voxel_rows(batch: CloudBatch, spacing: float) -> np.ndarray:
    """One row for each cell of a grid that is anchored at the source's zero."""
    cloud = batch.clouds[0]
    flat, height = cloud.georeference.unit_lengths
    lengths = np.array([flat, flat, height])
    if cloud.georeference.geographic:
        # Rounding the latitude lets neighbouring clouds share a grid.
        latitude = round(float(cloud.xyz[:, 1].mean(dtype=np.float64)))
        lengths = metres_per_unit(cloud.georeference, min(abs(latitude), 89))
    return voxel_filter(batch.local[0], spacing / lengths, batch.origins[0])


def filtered_sample(batch: CloudBatch, rows: np.ndarray, most: int, measure: bool) -> Sample:
    """The sample of `rows`, which FPS trims if they are more than `most`."""
    if len(rows) > most:
        rows = rows[farthest_points(batch.points_in_metres[:, rows], most)[0][0]]
    distances = np.full((1, 2), np.nan)
    if measure:
        distances = farthest_points(batch.points, len(rows), rows[None], [len(rows)])[1][:, 0]
    return Sample.of_distances(rows[None], distances)
