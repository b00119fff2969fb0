"""The spatial index behind FPS and neighbour search: a tree of boxes, `WIDTH` to a node.

One SIMD step measures a query against all the boxes of a node, or against a block of points.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pcpipe.errors import TooFewPoints
from pcpipe.ops.jit import inlined, kernel
from pcpipe.ops.lanes import WIDTH, highest, load, lowest, maximum, minimum, splat
from pcpipe.ops.morton import sort_spatially

NO_ROW = np.int32(2**31 - 1)
MAX_DEPTH = 8  # Enough for 2**31 points.


class Tree(NamedTuple):
    """Nodes are numbered from the root, level by level; leaves continue that numbering."""

    points: np.ndarray
    """[blocks, 3, WIDTH] coordinates times `scale`. Padding repeats the last point."""
    rows: np.ndarray
    """[blocks * WIDTH] each point's row in the cloud, or `NO_ROW` for padding."""
    boxes: np.ndarray
    """[nodes, 6, WIDTH] the low and high corners of each child. An absent child is at infinity."""
    first_child: np.ndarray
    """[nodes] the number of the child in lane 0."""
    slots: np.ndarray
    """[nodes + leaves] each one's place in its parent, `parent * WIDTH + lane`."""
    leaf_blocks: int
    size: int
    """How many finite points the cloud has."""
    scale: np.float32
    """A power of two, so exact, that keeps squared distances from overflowing or vanishing."""


@kernel
def build_tree(cloud: np.ndarray, needed: int, leaf_blocks: int, sort: bool) -> Tree:
    """Index the finite rows of a float32 [N, 3] cloud, which must have `needed` of them.

    Without `sort` the boxes are loose, which suits a handful of queries.
    """
    order = np.empty(len(cloud), np.uint32)
    size, largest = 0, np.float32(0)
    for row in range(len(cloud)):
        x, y, z = abs(cloud[row, 0]), abs(cloud[row, 1]), abs(cloud[row, 2])
        if (x < np.inf) & (y < np.inf) & (z < np.inf):
            order[size] = row
            size += 1
            largest = max(largest, max(x, max(y, z)))
    if size < max(needed, 1):
        raise TooFewPoints(needed, size)
    scale = np.float32(2.0 ** min(32 - math.frexp(np.float64(largest))[1], 120))
    leaf_size = leaf_blocks * WIDTH
    if sort:
        sort_spatially(cloud, order[:size], leaf_size)

    leaves = -(-size // leaf_size)
    points = np.empty((leaves * leaf_blocks, 3, WIDTH), np.float32)
    rows = np.empty(leaves * leaf_size, np.int32)
    for block in range(len(points)):
        for lane in range(WIDTH):
            i = block * WIDTH + lane
            row = order[min(i, size - 1)]
            rows[i] = row if i < size else NO_ROW
            for axis in range(3):
                points[block, axis, lane] = cloud[row, axis] * scale

    first_child, slots = _link(leaves)
    boxes = _enclose(points, slots, len(first_child), leaf_blocks)
    return Tree(points, rows, boxes, first_child, slots, leaf_blocks, size, scale)


@kernel
def _link(leaves: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, level_size = 0, leaves
    while nodes == 0 or level_size > 1:
        level_size = -(-level_size // WIDTH)
        nodes += level_size
    first_child = np.empty(nodes, np.int64)
    slots = np.empty(nodes + leaves, np.int64)
    slots[0] = nodes * WIDTH  # The root reports to a spare slot after the last node's.
    level, level_size = nodes, leaves
    while level:
        parents = -(-level_size // WIDTH)
        for child in range(level_size):
            slots[level + child] = (level - parents) * WIDTH + child
        for parent in range(parents):
            first_child[level - parents + parent] = level + parent * WIDTH
        level, level_size = level - parents, parents
    return first_child, slots


@kernel
def _enclose(points: np.ndarray, slots: np.ndarray, nodes: int, leaf_blocks: int) -> np.ndarray:
    boxes = np.empty((nodes, 6, WIDTH), np.float32)
    for node in range(nodes):
        for side in range(6):
            for lane in range(WIDTH):
                boxes[node, side, lane] = np.inf if side < 3 else -np.inf
    for child in range(len(slots) - 1, 0, -1):
        parent, lane = slots[child] // WIDTH, slots[child] % WIDTH
        for axis in range(3):
            if child < nodes:
                low, high = load(boxes, 6 * child + axis), load(boxes, 6 * child + 3 + axis)
            else:
                first = (child - nodes) * leaf_blocks
                low = high = load(points, 3 * first + axis)
                for block in range(first + 1, first + leaf_blocks):
                    low = minimum(low, load(points, 3 * block + axis))
                    high = maximum(high, load(points, 3 * block + axis))
            boxes[parent, axis, lane] = lowest(low)
            boxes[parent, 3 + axis, lane] = highest(high)
    return boxes


@inlined
def spread(cloud: np.ndarray, row: int, scale: np.float32) -> Any:
    """One point of a cloud as a query: each scaled coordinate in every lane."""
    return splat(cloud[row, 0] * scale), splat(cloud[row, 1] * scale), splat(cloud[row, 2] * scale)


@inlined
def to_points(points: np.ndarray, block: int, query: Any) -> Any:
    """Squared distances from a query to a block of points."""
    dx = load(points, 3 * block) - query[0]
    dy = load(points, 3 * block + 1) - query[1]
    dz = load(points, 3 * block + 2) - query[2]
    return dx * dx + dy * dy + dz * dz


@inlined
def to_boxes(boxes: np.ndarray, node: int, query: Any) -> Any:
    """Squared distances from a query to a node's boxes.

    They round as `to_points` does, so they never exceed the distance to a point inside.
    """
    x, y, z = query
    dx = minimum(maximum(x, load(boxes, 6 * node)), load(boxes, 6 * node + 3))
    dy = minimum(maximum(y, load(boxes, 6 * node + 1)), load(boxes, 6 * node + 4))
    dz = minimum(maximum(z, load(boxes, 6 * node + 2)), load(boxes, 6 * node + 5))
    dx, dy, dz = dx - x, dy - y, dz - z
    return dx * dx + dy * dy + dz * dz
