"""Thinning one cloud to a spacing in metres. Each function takes a batch of one.

Rows past the end of a tile are picks in its halo. They cover some of its points, and so count
towards its errors, but another tile keeps them.
"""

from collections.abc import Callable, Sequence

import numpy as np

from pcpipe.ops.cpu.filters import sphere_filter, voxel_filter
from pcpipe.ops.cpu.fps import farthest_points, spaced_points
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.samplers.base import CloudBatch, Sample
from pcpipe.samplers.seams import Surroundings, thin_bands, unit_lengths

Thin = Callable[[np.ndarray, float, np.ndarray], np.ndarray]
"""From points, a spacing and the positions that are kept already, to the rows to add."""


def farthest_samples(
    batch: CloudBatch, spacings: Sequence[float], most: int, measure: bool
) -> list[Sample]:
    """FPS, stopped at each of the descending `spacings`."""
    if around := Surroundings.of(batch.clouds[0]):
        found = [_within_seams(batch, around, each, _farthest_from) for each in spacings]
        return [filtered_sample(batch, rows, most, measure) for rows in found]
    metric = batch.points_in_metres
    rows, counts, distances = spaced_points(metric[0], spacings, most)
    if metric is batch.points:
        return [Sample.of_distances(rows[None, :n], distances[[i]]) for i, n in enumerate(counts)]
    return [filtered_sample(batch, rows[:count], most, measure) for count in counts]


def sphere_rows(batch: CloudBatch, spacing: float) -> np.ndarray:
    """Going down the rows, each that is farther than `spacing` from all kept before it."""
    if around := Surroundings.of(batch.clouds[0]):
        return _within_seams(batch, around, spacing, sphere_filter)
    return sphere_filter(batch.points_in_metres[0], spacing)


def voxel_rows(batch: CloudBatch, spacing: float) -> np.ndarray:
    """One row for each cell of a grid that is anchored at the source's zero."""
    cloud = batch.clouds[0]
    # Rounding the latitude lets neighbouring clouds in degrees share a grid.
    sides = spacing / unit_lengths(cloud, min(abs(round(cloud.xyz.item(0, 1))), 89))
    if not (around := Surroundings.of(cloud)):
        return voxel_filter(cloud.xyz, sides)

    # Order settles ties, so both tiles take the points of a voxel on their seam in the same one.
    xyz, size, (west, south, east, north) = around.xyz, len(cloud.xyz), around.cell
    is_inner = around.is_core.copy()
    for axis, low, high in ((0, west, east), (1, south, north)):
        is_inner &= abs(xyz[:, axis] - (low + high) / 2) < (high - low) / 2 - 1.5 * sides[axis]
    borrowed = np.flatnonzero(~around.is_core[:size])
    outer = np.setdiff1d(np.flatnonzero(~is_inner), borrowed, assume_unique=True)
    rows = np.concatenate([np.flatnonzero(is_inner), around.in_agreed_order(outer)])
    rows = rows[voxel_filter(xyz.take(rows, axis=0), sides)]
    if not len(borrowed):
        return rows
    own = np.concatenate([rows[rows < size], borrowed[voxel_filter(xyz[borrowed], sides)]])
    _, firsts = np.unique(np.floor(xyz[own] / sides), axis=0, return_index=True)
    return np.concatenate([own[np.sort(firsts)], rows[rows >= size]])


def filtered_sample(batch: CloudBatch, rows: np.ndarray, most: int, measure: bool) -> Sample:
    """The sample of `rows`, which FPS trims if they are more than `most`."""
    (points,), halo = batch.points, batch.clouds[0].halo
    own, foreign = rows[rows < len(points)], rows[rows >= len(points)] - len(points)
    if len(own) > most:
        own, foreign = own[farthest_points(batch.points_in_metres[:, own], most)[0][0]], own[:0]
    if not measure:
        return Sample.of_distances(own[None], np.full((1, 2), np.nan))
    kept = points.take(own, axis=0)
    if halo is not None:
        beyond = (halo.xyz[foreign] - batch.origins) * batch.metres
        kept = np.concatenate([kept, beyond], dtype=np.float32)
    nearest = nearest_rows(points[None], kept[None], 1)[..., 0]
    nearest[0, own] = np.arange(len(own))
    gaps = points - kept.take(nearest[0], axis=0)
    distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps, dtype=np.float64))
    sample = Sample.of_distances(own[None], np.array([[distances.mean(), distances.max()]]))
    # Labels are carried from a cloud's own picks, and in one unit for all axes.
    flat, height = batch.clouds[0].georeference.unit_lengths
    return sample._replace(nearest=nearest) if flat == height and not len(foreign) else sample


def _within_seams(
    batch: CloudBatch, around: Surroundings, spacing: float, thin: Thin
) -> np.ndarray:
    """Thin a tile's bands, then its interior, and last whatever it has borrowed."""
    cloud, (_, south, _, north) = around.cloud, around.cell
    lengths, size = unit_lengths(cloud, (south + north) / 2), len(cloud.xyz)
    metric = ((around.xyz - batch.origins) * lengths).astype(np.float32)
    picks, in_bands = thin_bands(around, spacing)
    is_open, is_core = ~in_bands[:size], around.is_core[:size]
    for rows in map(np.flatnonzero, (is_open & is_core, is_open & ~is_core)):
        if len(rows):
            added = thin(metric.take(rows, axis=0), spacing, metric[picks])
            picks = np.concatenate([picks, rows[added]])
    return picks


def _farthest_from(points: np.ndarray, spacing: float, kept: np.ndarray) -> np.ndarray:
    given = np.arange(len(kept))
    rows, _, _ = spaced_points(np.concatenate([kept, points]), [spacing], given=given)
    return rows[len(kept) :] - len(kept)
