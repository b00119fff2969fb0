"""Farthest point sampling in any number of dimensions."""

import numpy as np

from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.cpu import fps
from pcpipe.ops.frames import localise
from pcpipe.ops.jit import kernel


def as_float32(clouds: np.ndarray) -> np.ndarray:
    """`clouds` [B, N, D] as float32 that keeps their detail, with zeros added up to three axes."""
    if clouds.shape[2] < 3:
        clouds = np.pad(clouds, [(0, 0), (0, 0), (0, 3 - clouds.shape[2])])
    if clouds.shape[2] == 3:
        return localise(clouds)[0]
    if clouds.size and (clouds.dtype.kind != "f" or clouds.itemsize > 4):
        highest = np.where(np.isfinite(clouds), clouds, -np.inf).max(axis=1, keepdims=True)
        clouds = clouds - np.nan_to_num(highest, neginf=0)
    return clouds.astype(np.float32, copy=False)


def farthest_rows(
    clouds: np.ndarray,
    count: int,
    given: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """The rows of `fps.farthest_points`, for float32 `clouds` [B, N, D] with D at least 3."""
    if clouds.shape[2] == 3:
        return fps.farthest_points(clouds, count, given, weights=weights)[0]
    shape, picks = clouds.shape[:2], np.empty((len(clouds), count), np.int64)
    weights = np.ones(shape, np.float32) if weights is None else fps.scaled_weights(weights, shape)
    for b, cloud in enumerate(clouds):
        finite = np.isfinite(cloud).all(axis=1)
        if finite.sum() < count:
            raise TooFewPoints(count, int(finite.sum()))
        first = [] if given is None else list(dict.fromkeys(given[b].tolist()))
        if not all(0 <= row < len(cloud) and finite[row] for row in first):
            raise UsageError("a given row is outside the cloud, or is not finite")
        first = first[:count] or np.flatnonzero(finite)[: min(count, 1)].tolist()
        picks[b, : len(first)] = first
        gaps = np.where(finite, np.float32(np.inf), np.float32(-1))
        _sample(cloud.T.copy(), weights[b], gaps, len(first), picks[b])
    return picks


@kernel
def _sample(
    axes: np.ndarray, weights: np.ndarray, gaps: np.ndarray, chosen: int, picks: np.ndarray
) -> None:
    """Measure every point of `axes` [D, N] for every pick, as boxes would prune little.

    The first `chosen` picks are made already. A negative gap marks a row that cannot be picked.
    """
    distances = np.empty(len(gaps), np.float32)
    for step in range(1, len(picks)):
        last = picks[step - 1]
        distances[:] = 0
        for axis in range(len(axes)):
            position = axes[axis, last]
            for row in range(len(gaps)):
                distances[row] += (axes[axis, row] - position) * (axes[axis, row] - position)
        gaps[last], best = -1, np.float32(-1)
        for row in range(len(gaps)):
            gaps[row] = distances[row] if distances[row] < gaps[row] else gaps[row]
            score = gaps[row] * weights[row] if weights[row] else np.float32(0)
            if score > best and gaps[row] >= 0 and step >= chosen:
                picks[step], best = row, score
