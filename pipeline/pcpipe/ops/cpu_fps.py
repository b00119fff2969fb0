"""Exact farthest point sampling on the CPU.

A point's *gap* is its squared distance to the nearest pick. Each slot of the tree holds the
widest gap below it and that point's row. A new pick visits only the boxes that are nearer than
their widest gap, and the root then names the next pick.
"""

from collections.abc import Sequence

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.ops.jit import as_kernel_input, inlined, kernel
from pcpipe.ops.lanes import (
    WIDTH,
    bits,
    first_bit,
    highest,
    load,
    lowest,
    maximum,
    minimum,
    only,
    splat,
    store,
    where,
)
from pcpipe.ops.tree import NO_ROW, Tree, build_tree, spread, to_boxes, to_points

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
    gaps = np.empty(len(tree.rows), np.float32)
    for i in range(len(gaps)):
        gaps[i] = np.inf if i < tree.size else 0
    root = tree.slots[0]
    widest = np.zeros(root + WIDTH, np.float32)
    widest_row = np.zeros(root + WIDTH, np.int32)
    for slot in tree.slots:
        widest[slot] = np.inf
    visits = np.empty(len(tree.slots), np.int64)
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
        elif step and widest[root] > 0:
            pick = widest_row[root]
        else:  # The first pick, or only copies of earlier picks are left.
            while taken[next_free] or not _is_finite(cloud, next_free):
                next_free += 1
            pick = next_free
        picks[step] = pick
        taken[pick] = True
        _narrow_gaps(tree, cloud, pick, gaps, widest, widest_row, visits)
        while next_stop < len(stops) and stops[next_stop] == step + 1:
            errors[next_stop, 0] = _sum_of_roots(gaps) / tree.size / tree.scale
            errors[next_stop, 1] = np.sqrt(np.float64(widest[root])) / tree.scale
            next_stop += 1


@inlined
def _narrow_gaps(
    tree: Tree,
    cloud: np.ndarray,
    pick: int,
    gaps: np.ndarray,
    widest: np.ndarray,
    widest_row: np.ndarray,
    visits: np.ndarray,
) -> None:
    query = spread(cloud, pick, tree.scale)
    nodes = len(tree.first_child)
    # Breadth first, so `visits` lists parents before children, and leaves last.
    visits[0], inner, found = 0, 0, 1
    while inner < found and visits[inner] < nodes:
        node = visits[inner]
        reached = bits(to_boxes(tree.boxes, node, query) < load(widest, node))
        while reached:
            visits[np.uint64(found)] = tree.first_child[node] + first_bit(reached)
            found += 1
            reached &= reached - 1
        inner += 1

    no_row = splat(NO_ROW)
    for visit in range(found - 1, -1, -1):
        child = visits[np.uint64(visit)]
        if child < nodes:
            gap = highest(load(widest, child))
            rows = where(load(widest, child) == splat(gap), load(widest_row, child), no_row)
        else:
            first = (child - nodes) * tree.leaf_blocks
            widest_lanes = splat(np.float32(0))
            for block in range(first, first + tree.leaf_blocks):
                narrowed = minimum(load(gaps, block), to_points(tree.points, block, query))
                store(gaps, block, narrowed)
                widest_lanes = maximum(widest_lanes, narrowed)
            gap, rows = highest(widest_lanes), no_row
            for block in range(first, first + tree.leaf_blocks):
                is_widest = load(gaps, block) == splat(gap)
                rows = minimum(rows, where(is_widest, load(tree.rows, block), no_row))
        # The lowest row wins a tie, as in a plain argmax.
        # Whole vectors are stored, because loading one over a fresh scalar store stalls.
        slot = tree.slots[np.uint64(child)]
        parent, lane = slot // WIDTH, only(slot % WIDTH)
        store(widest, parent, where(lane, splat(gap), load(widest, parent)))
        store(widest_row, parent, where(lane, splat(lowest(rows)), load(widest_row, parent)))


@inlined
def _is_finite(cloud: np.ndarray, row: int) -> bool:
    return np.isfinite(cloud[row, 0]) & np.isfinite(cloud[row, 1]) & np.isfinite(cloud[row, 2])


@kernel
def _sum_of_roots(gaps: np.ndarray) -> float:
    sums = np.zeros(WIDTH)  # Independent sums vectorise, and add up alike on every machine.
    for block in range(len(gaps) // WIDTH):
        for lane in range(WIDTH):
            sums[lane] += np.sqrt(gaps[np.uint64(block * WIDTH + lane)])
    total = 0.0
    for lane in range(WIDTH):
        total += sums[lane]
    return total
