"""Keeping each point's *gap*, its squared distance to the nearest pick, as picks are made.

Gaps only shrink, so one that is out of date is an upper bound. A pick is therefore only noted, and
a leaf catches up when its gaps matter: it tests the picks that it has missed against its box,
`WIDTH` at a time, and applies the near ones in one pass over its points.

FPS picks the point with the highest *score*: its gap, times its weight if it has one. In plain
FPS, `weights` is None, and numba compiles a version that never looks at any.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pcpipe.ops.cpu.lanes import (
    WIDTH,
    aligned_floats,
    append_set,
    bits,
    highest,
    load,
    lowest,
    maximum,
    minimum,
    splat,
    store,
)
from pcpipe.ops.cpu.tree import (
    Tree,
    across_box,
    between,
    leaf_box,
    load_block,
    point_at,
    put_point,
    to_box,
    to_points,
)
from pcpipe.ops.jit import helper, inlined

GROUP = 4
"""How many blocks are updated together. They fit the registers, and their masks one int64."""
GROUP_SIZE = GROUP * WIDTH

_TINY = np.finfo(np.float32).tiny


class Gaps(NamedTuple):
    of_points: np.ndarray
    """Each point's gap, in the tree's order and scale. Padding has zero."""
    widest: np.ndarray
    """An upper bound on each leaf's gaps, padded with zeros to whole vectors."""
    weights: np.ndarray | None
    """In the tree's order."""
    best: np.ndarray
    """Like `widest`, for scores. Without weights it is the same array."""
    applied: np.ndarray
    """How many picks each leaf has caught up with."""
    picks: np.ndarray
    """[blocks, 3, WIDTH] the picks noted so far. Unused places are at infinity."""
    near: np.ndarray
    """Working memory: the numbers of the picks that are near the leaf which is catching up."""


@inlined
def leaf_blocks_for(size: int) -> int:
    """Each pick is tested against all leaves and applied to a few. A square root balances that."""
    return GROUP * (2 + int(math.sqrt(size) / 100))


@helper
def open_gaps(tree: Tree, most_picks: int, weights: np.ndarray | None) -> Gaps:
    """The gaps before any pick is made. The tree's leaves must be whole groups."""
    of_points = aligned_floats(len(tree.rows))
    for i in range(len(of_points)):
        of_points[i] = np.inf if i < tree.size else 0
    leaves = len(tree.points) // tree.leaf_blocks
    widest = np.empty(-(-leaves // WIDTH) * WIDTH, np.float32)
    for leaf in range(len(widest)):
        widest[leaf] = np.inf if leaf < leaves else 0
    picks = aligned_floats(-(-most_picks // WIDTH) * 3 * WIDTH)
    for i in range(len(picks)):
        picks[i] = np.inf
    near, applied = np.empty(2 * WIDTH, np.int32), np.zeros(leaves, np.int64)
    best = widest if weights is None else widest.copy()
    ordered = _in_tree_order(weights, tree)
    return Gaps(of_points, widest, ordered, best, applied, picks.reshape(-1, 3, WIDTH), near)


@helper
def _in_tree_order(weights: np.ndarray | None, tree: Tree) -> np.ndarray | None:
    if weights is None:
        return weights
    ordered = aligned_floats(len(tree.rows))
    for place in range(len(ordered)):
        ordered[place] = weights[tree.rows[place]] if place < tree.size else 0
    return ordered


@inlined
def scores(gaps: Any, weights: np.ndarray | None, block: int) -> Any:
    """The scores of a block of points, given their gaps."""
    if weights is None:
        return gaps
    return gaps * load(weights, block)


@inlined
def best_in_group(group: Any, weights: np.ndarray | None, block: int) -> Any:
    """The highest score in each lane of a group of gaps. Without weights, the widest gap."""
    return maximum(
        maximum(scores(group[0], weights, block), scores(group[1], weights, block + 1)),
        maximum(scores(group[2], weights, block + 2), scores(group[3], weights, block + 3)),
    )


@inlined
def note_row(tree: Tree, gaps: Gaps, step: int, cloud: np.ndarray, row: int) -> None:
    """Make a row of the cloud the `step`-th pick."""
    xyz = cloud[row, 0] * tree.scale, cloud[row, 1] * tree.scale, cloud[row, 2] * tree.scale
    put_point(gaps.picks, step, xyz)


@inlined
def may_reach(tree: Tree, gaps: Gaps, leaf: int, noted: int, score: np.float32) -> bool:
    """Whether a leaf could hold so high a score, judged without reading its points.

    No point is farther from a pick than the box's far corner is. That tightens the leaf's `widest`
    while picks are far apart, when catching up would stream a large cloud through the cache.
    """
    low, high = leaf_box(tree, leaf)
    if bits(between(low, high) < splat(score)):
        bound = splat(np.float32(np.inf))
        for block in range(gaps.applied[leaf] // WIDTH, -(-noted // WIDTH)):
            bound = minimum(bound, across_box(low, high, load_block(gaps.picks, block)))
        # Strictly more, so that `catch_up` still finds the pick that set the bound to be near.
        gaps.widest[leaf] = min(gaps.widest[leaf], lowest(bound) * np.float32(1.001) + _TINY)
    return gaps.best[leaf] >= score


@inlined
def catch_up(tree: Tree, gaps: Gaps, leaf: int, noted: int) -> None:
    """Bring a leaf up to date with the picks, of which there are `noted`."""
    start, gaps.applied[leaf] = gaps.applied[leaf], noted
    low, high = leaf_box(tree, leaf)
    block, missed = start // WIDTH, -1 << start % WIDTH
    while block * WIDTH < noted:
        found, widest = 0, splat(gaps.widest[leaf])
        while block * WIDTH < noted and found < WIDTH:
            near = bits(to_box(low, high, load_block(gaps.picks, block)) < widest) & missed
            if near:
                found = append_set(gaps.near, found, block * WIDTH, near)
            block, missed = block + 1, -1
        if found:
            gaps.widest[leaf], gaps.best[leaf] = _apply(tree, gaps, leaf, found)


@inlined
def _apply(tree: Tree, gaps: Gaps, leaf: int, found: int) -> tuple[np.float32, np.float32]:
    """Narrow a leaf's gaps by the near picks, and return its widest gap and highest score."""
    widest = best = splat(np.float32(0))
    for block in range(leaf * tree.leaf_blocks, (leaf + 1) * tree.leaf_blocks, GROUP):
        group = load_group(gaps.of_points, block)
        for i in range(found):
            group = narrowed(group, tree.points, block, point_at(gaps.picks, gaps.near[i]))
        store_group(gaps.of_points, block, group)
        widest = maximum(widest, best_in_group(group, None, block))
        best = maximum(best, best_in_group(group, gaps.weights, block))
    return highest(widest), highest(best)


@inlined
def load_group(gaps: np.ndarray, block: int) -> Any:
    return load(gaps, block), load(gaps, block + 1), load(gaps, block + 2), load(gaps, block + 3)


@inlined
def narrowed(group: Any, points: np.ndarray, block: int, pick: Any) -> Any:
    return (
        minimum(group[0], to_points(points, block, pick)),
        minimum(group[1], to_points(points, block + 1, pick)),
        minimum(group[2], to_points(points, block + 2, pick)),
        minimum(group[3], to_points(points, block + 3, pick)),
    )


@inlined
def store_group(gaps: np.ndarray, block: int, group: Any) -> None:
    for i in range(GROUP):
        store(gaps, block + i, group[i])


@helper
def measure(tree: Tree, gaps: Gaps) -> tuple[Any, Any]:
    """The mean and largest distance to a pick, in the cloud's units. Leaves must have caught up."""
    sums = np.zeros(WIDTH)  # Independent sums vectorise, and add up alike on every machine.
    widest = splat(np.float32(0))
    for block in range(len(tree.points)):
        widest = maximum(widest, load(gaps.of_points, block))
        for lane in range(WIDTH):
            sums[lane] += np.sqrt(gaps.of_points[np.uint64(block * WIDTH + lane)])
    total = 0.0
    for lane in range(WIDTH):
        total += sums[lane]
    return total / tree.size / tree.scale, np.sqrt(np.float64(highest(widest))) / tree.scale
