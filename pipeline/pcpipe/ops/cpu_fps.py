"""Exact farthest point sampling on the CPU."""

from collections.abc import Sequence

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.ops.gaps import narrow_gaps, open_gaps, sum_of_roots
from pcpipe.ops.jit import as_kernel_input, inlined, kernel
from pcpipe.ops.lanes import (
    WIDTH,
)
from pcpipe.ops.tree import Tree, build_tree

SORT_ABOVE = 64  # With fewer picks, sorting the cloud costs more than it saves.


def farthest_points(
    clouds: np.ndarray, count: int, given: np.ndarray | None = None, stops: Sequence[int] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Pick `count` distinct rows of each cloud: first those `given`, then the farthest points.

    Args:
        clouds: [B, N, 3]. Non-finite rows are skipped; each cloud needs `count` finite ones.
        given: [B, K] finite rows to start from, less their repeats. Default: the first finite row.
        stops: ascending prefix lengths at which to measure the sample.

    Returns:
        The rows, [B, count] int64, and for each stop the mean and the largest distance from the
        cloud to that prefix, [B, len(stops), 2].
    """
    clouds = as_kernel_input(clouds, np.float32)
    given = as_kernel_input(np.empty((len(clouds), 0)) if given is None else given, np.int64)
    picks = np.empty((len(clouds), count), np.int64)
    errors = np.empty((len(clouds), len(stops), 2))
    _sample_batch(clouds, given, np.array(stops, np.int64), picks, errors)
    return picks, errors


@kernel
def _sample_batch(
    clouds: np.ndarray, given: np.ndarray, stops: np.ndarray, picks: np.ndarray, errors: np.ndarray
) -> None:
    count = picks.shape[1]
    sort = count > SORT_ABOVE
    leaf_blocks = _leaf_blocks(clouds.shape[1], sort)
    for b in range(len(clouds)):
        tree = build_tree(clouds[b], count, leaf_blocks, sort)
        _sample(tree, clouds[b], given[b], stops, picks[b], errors[b])


@inlined
def _leaf_blocks(size: int, sort: bool) -> int:
    """Each level adds latency to every pick, so leaves grow a little where that saves a level."""
    blocks = -(-size // WIDTH)
    for leaves in (WIDTH, WIDTH**2):
        if blocks <= 16 * leaves:
            return -(-blocks // leaves)
    return 4 if sort else 32


@kernel
def _sample(
    tree: Tree,
    cloud: np.ndarray,
    given: np.ndarray,
    stops: np.ndarray,
    picks: np.ndarray,
    errors: np.ndarray,
) -> None:
    gaps, root = open_gaps(tree), tree.slots[0]
    taken = np.zeros(len(cloud), np.bool_)

    for row in given:
        if not (0 <= row < len(cloud) and _is_finite(cloud, row)):
            raise UsageError("a given row is outside the cloud, or is not finite")

    next_given = next_free = next_stop = 0
    for step in range(len(picks)):
        while next_given < len(given) and taken[given[next_given]]:
            next_given += 1
        if next_given < len(given):
            pick = given[next_given]
        elif step and gaps.widest[root] > 0:
            pick = gaps.widest_row[root]
        else:  # The first pick, or only copies of earlier picks are left.
            while taken[next_free] or not _is_finite(cloud, next_free):
                next_free += 1
            pick = next_free
        picks[step] = pick
        taken[pick] = True
        narrow_gaps(tree, gaps, cloud, pick)
        while next_stop < len(stops) and stops[next_stop] == step + 1:
            errors[next_stop, 0] = sum_of_roots(gaps.of_points) / tree.size / tree.scale
            errors[next_stop, 1] = np.sqrt(np.float64(gaps.widest[root])) / tree.scale
            next_stop += 1


@inlined
def _is_finite(cloud: np.ndarray, row: int) -> bool:
    return np.isfinite(cloud[row, 0]) & np.isfinite(cloud[row, 1]) & np.isfinite(cloud[row, 2])
