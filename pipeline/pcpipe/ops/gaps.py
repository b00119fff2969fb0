"""Keeping each point's *gap*, its squared distance to the nearest pick, as picks are made.

Each slot of the tree holds the widest gap below it and that point's row. A new pick visits only
the boxes that are nearer than their widest gap, and the root then names the farthest point.
"""

from typing import NamedTuple

import numpy as np

from pcpipe.ops.jit import inlined, kernel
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
from pcpipe.ops.tree import NO_ROW, Tree, spread, to_boxes, to_points


class Gaps(NamedTuple):
    of_points: np.ndarray
    """In the tree's order and scale; zero for padding."""
    widest: np.ndarray
    widest_row: np.ndarray
    visits: np.ndarray
    """Working memory."""


@kernel
def open_gaps(tree: Tree) -> Gaps:
    """Before any pick."""
    of_points = np.empty(len(tree.rows), np.float32)
    for i in range(len(of_points)):
        of_points[i] = np.inf if i < tree.size else 0
    widest = np.zeros(tree.slots[0] + WIDTH, np.float32)
    for slot in tree.slots:
        widest[slot] = np.inf
    return Gaps(of_points, widest, np.zeros(len(widest), np.int32), np.empty_like(tree.slots))


@inlined
def narrow_gaps(tree: Tree, all_gaps: Gaps, cloud: np.ndarray, pick: int) -> None:
    gaps, widest, widest_row, visits = all_gaps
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


@kernel
def sum_of_roots(gaps: np.ndarray) -> float:
    sums = np.zeros(WIDTH)  # Independent sums vectorise, and add up alike on every machine.
    for block in range(len(gaps) // WIDTH):
        for lane in range(WIDTH):
            sums[lane] += np.sqrt(gaps[np.uint64(block * WIDTH + lane)])
    total = 0.0
    for lane in range(WIDTH):
        total += sums[lane]
    return total
