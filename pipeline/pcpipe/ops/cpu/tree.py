"""The spatial index behind FPS and neighbour search: a tree of boxes, `WIDTH` to a node.

One SIMD step measures a query against all the boxes of a node, or against a block of points.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pcpipe.errors import TooFewPoints
from pcpipe.ops.cpu.lanes import (
    WIDTH,
    highest,
    load,
    load_xyz,
    lowest,
    maximum,
    minimum,
    splat,
    store,
)
from pcpipe.ops.cpu.morton import arrange
from pcpipe.ops.jit import helper, inlined, kernel

MAX_DEPTH = 8  # Enough for 2**31 points.


class Tree(NamedTuple):
    """Nodes are numbered from the root, level by level; leaves continue that numbering."""

    points: np.ndarray
    """[blocks, 3, WIDTH] coordinates times `scale`. Padding repeats the last point."""
    rows: np.ndarray
    """[blocks * WIDTH] each point's row in the cloud, or `morton.NO_ROW` for padding."""
    boxes: np.ndarray
    """[nodes, 6, WIDTH] the low and high corners of each child. An absent child is at infinity."""
    first_child: np.ndarray
    """[nodes] the number of the child in lane 0."""
    slots: np.ndarray
    """[nodes + leaves] each one's place in its parent, `parent * WIDTH + lane`."""
    leaf_blocks: int
    """How many blocks of `WIDTH` points make a leaf."""
    size: int
    """How many finite points the cloud has."""
    scale: np.float32
    """Keeps squared distances from overflowing or vanishing. As a power of two, it is exact."""


@kernel
def build_tree(cloud: np.ndarray, needed: int, leaf_blocks: int, grain: int) -> Tree:
    """Index the finite rows of a float32 [N, 3] cloud, which must have `needed` of them.

    They are sorted down to runs of about `grain`. A grain coarser than a leaf is quicker but
    gives loose boxes, which suits a handful of queries.
    """
    xyz, rows, size, largest = arrange(cloud, leaf_blocks * WIDTH, grain)
    if size < max(needed, 1):
        raise TooFewPoints(needed, size)
    scale = np.float32(math.ldexp(1.0, min(32 - math.frexp(np.float64(largest))[1], 120)))
    points = xyz.reshape(-1, 3, WIDTH)
    for block in range(len(points)):
        x, y, z = scaled_block(xyz, block, scale)
        store(points, 3 * block, x)
        store(points, 3 * block + 1, y)
        store(points, 3 * block + 2, z)

    first_child, slots = _link(len(points) // leaf_blocks)
    boxes = _enclose(points, slots, len(first_child), leaf_blocks)
    return Tree(points, rows, boxes, first_child, slots, leaf_blocks, size, scale)


@helper
def _link(leaves: int) -> tuple[np.ndarray, np.ndarray]:
    """The `first_child` and `slots` of a tree with this many leaves."""
    nodes, level_size = 0, leaves
    while nodes == 0 or level_size > 1:
        level_size = -(-level_size // WIDTH)
        nodes += level_size
    first_child = np.empty(nodes, np.int64)
    slots = np.empty(nodes + leaves, np.int64)
    slots[0] = nodes * WIDTH  # The root has no parent, so it takes the slot after the last.
    level, level_size = nodes, leaves
    while level:
        parents = -(-level_size // WIDTH)
        for child in range(level_size):
            slots[level + child] = (level - parents) * WIDTH + child
        for parent in range(parents):
            first_child[level - parents + parent] = level + parent * WIDTH
        level, level_size = level - parents, parents
    return first_child, slots


@helper
def _enclose(points: np.ndarray, slots: np.ndarray, nodes: int, leaf_blocks: int) -> np.ndarray:
    """Compute the bounding boxes, from the leaves up to the root."""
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
def scaled_block(xyz: np.ndarray, block: int, scale: np.float32) -> Any:
    """A block of the rows of `xyz` [N, 3], a point in each lane."""
    x, y, z = load_xyz(xyz, block)
    return x * splat(scale), y * splat(scale), z * splat(scale)


@inlined
def load_block(points: np.ndarray, block: int) -> Any:
    return load(points, 3 * block), load(points, 3 * block + 1), load(points, 3 * block + 2)


@inlined
def coordinates(points: np.ndarray, place: int) -> Any:
    """The x, y and z of the `place`-th point of an array of blocks."""
    x = 3 * place - 2 * (place & WIDTH - 1)
    flat = points.flat
    return flat[np.uint64(x)], flat[np.uint64(x + WIDTH)], flat[np.uint64(x + 2 * WIDTH)]


@inlined
def put_point(points: np.ndarray, place: int, xyz: Any) -> None:
    x = 3 * place - 2 * (place & WIDTH - 1)
    for axis in range(3):
        points.flat[np.uint64(x + axis * WIDTH)] = xyz[axis]


@inlined
def point_at(points: np.ndarray, place: int) -> Any:
    """One point of an array of blocks, in every lane."""
    x, y, z = coordinates(points, place)
    return splat(x), splat(y), splat(z)


@inlined
def between(a: Any, b: Any) -> Any:
    """Squared distances, lane by lane."""
    dx, dy, dz = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    return dx * dx + dy * dy + dz * dz


@inlined
def to_points(points: np.ndarray, block: int, query: Any) -> Any:
    """Squared distances from a query to a block of points."""
    return between(load_block(points, block), query)


@inlined
def to_box(low: Any, high: Any, query: Any) -> Any:
    """Squared distances to boxes: a lower bound for every point inside, even after rounding."""
    x = minimum(maximum(query[0], low[0]), high[0])
    y = minimum(maximum(query[1], low[1]), high[1])
    z = minimum(maximum(query[2], low[2]), high[2])
    return between((x, y, z), query)


@inlined
def across_box(low: Any, high: Any, query: Any) -> Any:
    """Squared distances to boxes' far corners: an upper bound for every point inside."""
    dx = maximum(query[0] - low[0], high[0] - query[0])
    dy = maximum(query[1] - low[1], high[1] - query[1])
    dz = maximum(query[2] - low[2], high[2] - query[2])
    return dx * dx + dy * dy + dz * dz


@inlined
def leaf_box(tree: Tree, leaf: int) -> Any:
    """The low and high corners of a leaf, in every lane."""
    slot = tree.slots[len(tree.first_child) + leaf]
    corner = slot + slot // WIDTH * WIDTH
    return point_at(tree.boxes, corner), point_at(tree.boxes, corner + WIDTH)


@inlined
def to_boxes(boxes: np.ndarray, node: int, query: Any) -> Any:
    """Squared distances from a query to a node's boxes."""
    return to_box(load_block(boxes, 2 * node), load_block(boxes, 2 * node + 1), query)
