"""Running a sampler on arrays as users hold them: in any frame, with or without holes."""

import operator
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.frames import localise
from pcpipe.samplers.base import Request, Sampler
from pcpipe.samplers.builtin import Chooser, FarthestPoints


def as_batch(points: np.ndarray) -> np.ndarray:
    if points.ndim not in (2, 3) or points.shape[-1] != 3 or points.dtype.kind not in "fiu":
        raise UsageError(
            f"points must be numbers of shape [N, 3] or [B, N, 3], not {points.dtype} "
            f"{list(points.shape)}"
        )
    return points[None] if points.ndim == 2 else points


def checked_count(count: int, present: int) -> int:
    if (count := operator.index(count)) < 1:
        raise UsageError(f"cannot take {count} points; ask for at least one")
    if count > present:
        raise TooFewPoints(count, present)
    return count


def sample_array(points: np.ndarray, count: int, sampler: Sampler, seed: int = 0) -> np.ndarray:
    """`count` distinct finite rows of `points` [N, 3] or [B, N, 3]."""
    clouds = localise(as_batch(points))[0]
    count = checked_count(count, clouds.shape[1])
    if isinstance(sampler, FarthestPoints):  # Its kernel skips holes, and measures nothing.
        rows = farthest_points(clouds, count)[0]
    else:
        finite = [Cloud(cloud).finite() for cloud in clouds]
        checked_count(count, min((len(cloud.xyz) for cloud in finite), default=count))
        seeds = [seed << 32 | i for i in range(len(clouds))]
        rows = np.empty((len(clouds), count), np.int64)
        for i, chosen in enumerate(_choose(sampler, finite, count, seeds)):
            kept = finite[i].rows
            rows[i] = chosen if kept is None else kept[chosen]
    return rows[0] if points.ndim == 2 else rows


def _choose(
    sampler: Sampler, clouds: list[Cloud], count: int, seeds: list[int]
) -> Iterator[np.ndarray]:
    pairs = zip((cloud.xyz for cloud in clouds), seeds, strict=True)
    if isinstance(sampler, Chooser):
        return (sampler.choose(xyz, count, seed) for xyz, seed in pairs)
    runs = (zip(*run, strict=True) for _, run in groupby(pairs, key=lambda pair: len(pair[0])))
    requests = [Request(np.array(xyz), [count], own, [{}] * len(own)) for xyz, own in runs]
    return (rows for (sample,) in sampler.select_many(requests) for rows in sample.rows)
