"""FPS that measures every point for every pick.

It serves more than three dimensions, where boxes would prune little. It also compiles twenty times
sooner than the tuned kernel, whose picks it gives, so it serves small jobs before that is compiled.
"""

import math
from collections.abc import Sequence

import numpy as np

from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.jit import kernel


def sample(
    cloud: np.ndarray,
    weights: np.ndarray | None,
    given: Sequence[int],
    stops: Sequence[int],
    picks: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """Fill `picks` for one float32 `cloud` [N, D], with the arguments of `fps.farthest_points`.

    Returns the errors at the `stops` [S, 2], and whether their sums were free of rounding. Only
    then are they sure to equal the tuned kernel's to the last bit, as that adds in another order.
    """
    finite, count = np.isfinite(cloud).all(axis=1), len(picks)
    size = int(finite.sum())
    if size < max(count, 1):
        raise TooFewPoints(count, size)
    if not all(0 <= row < len(cloud) and finite[row] for row in given):
        raise UsageError("a given row is outside the cloud, or is not finite")
    first = (list(dict.fromkeys(given)) or [finite.argmax()])[:count]
    picks[: len(first)] = first

    # As in a tree, a power of two keeps the squares from overflowing or vanishing.
    scale = math.ldexp(1.0, min(32 - math.frexp(np.abs(cloud[finite]).max())[1], 120))
    axes = np.ascontiguousarray(np.where(finite, cloud.T, 0) * np.float32(scale))
    weights = np.ones(len(cloud), np.float32) if weights is None else weights
    gaps = np.where(finite, np.float32(np.inf), np.float32(-1))
    scores, errors, made = np.empty_like(gaps), np.empty((len(stops), 2)), 0
    is_exact = True
    for stage, stop in enumerate([*stops, count]):
        stop = min(stop, count)
        _pick(axes, weights, gaps, scores, scores.view(np.int32), len(first), picks[:stop], made)
        made = stop
        if stage < len(stops):
            left = np.maximum(gaps, 0)
            distances = np.sqrt(left[left > 0])
            total = distances.sum(dtype=np.float64)
            errors[stage] = total / size, math.sqrt(left.max())
            # A float64 has 29 more bits than a float32.
            is_exact &= bool(total / 2**29 <= distances.min(initial=np.inf))
    return errors / scale, is_exact


@kernel
def _pick(
    axes: np.ndarray,
    weights: np.ndarray,
    gaps: np.ndarray,
    scores: np.ndarray,
    score_bits: np.ndarray,
    chosen: int,
    picks: np.ndarray,
    made: int,
) -> None:
    """Go on from the picks `made`, of which the first `chosen` are given. `axes` is [D, N].

    A negative gap marks a row that cannot be picked. Scores order as their bits do, and a maximum
    of integers vectorises where one of floats does not.
    """
    for step in range(made, len(picks)):
        if step >= chosen:
            for row in range(len(gaps)):
                scores[row] = gaps[row] if gaps[row] < 0 else abs(gaps[row] * weights[row])
            best, pick = np.int32(-1), 0
            for row in range(len(gaps)):
                best = score_bits[row] if score_bits[row] > best else best
            while score_bits[pick] != best:
                pick += 1
            picks[step] = pick
        for axis in range(len(axes)):
            position = axes[axis, picks[step]]
            for row in range(len(gaps)):
                offset = axes[axis, row] - position
                scores[row] = scores[row] + offset * offset if axis else offset * offset
        for row in range(len(gaps)):
            gaps[row] = scores[row] if scores[row] < gaps[row] else gaps[row]
        gaps[picks[step]] = -1
