"""Exact nearest-neighbour search on the CPU: a nearest-box-first walk of the tree."""

from typing import Any, NamedTuple

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.ops.jit import as_kernel_input, inlined, kernel
from pcpipe.ops.lanes import (
    WIDTH,
    bits,
    first_bit,
    load,
    lowest,
    only,
    shift_up,
    splat,
    store,
    where,
)
from pcpipe.ops.tree import MAX_DEPTH, NO_ROW, Tree, build_tree, spread, to_boxes, to_points

SORT_ABOVE = 16  # With fewer queries, sorting the cloud costs more than it saves.
LEAF_BLOCKS = 4


class _Search(NamedTuple):
    """Working memory, reused from one query to the next."""

    k: int
    distances: np.ndarray
    """The best candidates so far, ascending, after one vector of -1 that ends every shift."""
    rows: np.ndarray
    block: np.ndarray
    path: np.ndarray
    """The nodes from the root to where the walk is."""
    unvisited: np.ndarray
    """The distances to those nodes' boxes; infinite once visited."""


def nearest_rows(queries: np.ndarray, clouds: np.ndarray, k: int) -> np.ndarray:
    """For `queries` [B, Q, 3], the k nearest finite rows of `clouds` [B, N, 3], nearest first.

    Returns [B, Q, k] int64. A query that is not finite gets row 0.
    """
    if len(queries) != len(clouds) or k < 1:
        raise UsageError(f"cannot find {k} neighbours of {queries.shape} in {clouds.shape}")
    neighbours = np.empty((*queries.shape[:2], k), np.int64)
    queries, clouds = as_kernel_input(queries, np.float32), as_kernel_input(clouds, np.float32)
    _search_batch(queries, clouds, neighbours)
    return neighbours


@kernel
def _search_batch(queries: np.ndarray, clouds: np.ndarray, neighbours: np.ndarray) -> None:
    k = neighbours.shape[2]
    length = WIDTH + -(-k // WIDTH) * WIDTH
    search = _Search(
        k,
        np.empty(length, np.float32),
        np.empty(length, np.int32),
        np.empty(WIDTH, np.float32),
        np.empty(MAX_DEPTH, np.int64),
        np.empty(MAX_DEPTH * WIDTH, np.float32),
    )
    store(search.distances, 0, splat(np.float32(-1)))
    for b in range(len(clouds)):
        tree = build_tree(clouds[b], k, LEAF_BLOCKS, queries.shape[1] > SORT_ABOVE)
        _search_all(tree, queries[b], neighbours[b], search)


@inlined
def _search_all(tree: Tree, queries: np.ndarray, neighbours: np.ndarray, search: _Search) -> None:
    nodes, kth = len(tree.first_child), np.uint64(WIDTH + search.k - 1)
    infinity = splat(np.float32(np.inf))
    for q in range(len(queries)):
        query = spread(queries, q, tree.scale)
        for vector in range(1, len(search.rows) // WIDTH):
            store(search.distances, vector, infinity)
            store(search.rows, vector, splat(np.int32(0)))
        depth = search.path[0] = 0
        store(search.unvisited, 0, to_boxes(tree.boxes, 0, query))
        while depth >= 0:
            boxes = load(search.unvisited, depth)
            if not bits(boxes < splat(search.distances[kth])):
                depth -= 1
                continue
            lane = first_bit(bits(boxes == splat(lowest(boxes))))
            store(search.unvisited, depth, where(only(lane), infinity, boxes))
            child = tree.first_child[search.path[depth]] + lane
            if child < nodes:
                depth += 1
                search.path[depth] = child
                store(search.unvisited, depth, to_boxes(tree.boxes, child, query))
            else:
                for block in range(LEAF_BLOCKS):
                    _search_block(tree, (child - nodes) * LEAF_BLOCKS + block, query, search, kth)
        for i in range(search.k):
            neighbours[q, i] = search.rows[WIDTH + i]


@inlined
def _search_block(tree: Tree, block: int, query: Any, search: _Search, kth: np.uint64) -> None:
    distances = to_points(tree.points, block, query)
    closer = bits(distances < splat(search.distances[kth]))
    if not closer:
        return
    if search.k == 1:
        closer = bits(distances == splat(lowest(distances)))
        closer &= -closer
    closer &= bits(load(tree.rows, block) < splat(NO_ROW))
    store(search.block, 0, distances)
    while closer:
        lane = np.uint64(first_bit(closer))
        closer &= closer - 1
        distance, row = splat(search.block[lane]), splat(tree.rows[np.uint64(block * WIDTH) + lane])
        # Insertion without branches: each place keeps its own, its lower neighbour's or the new.
        for vector in range(len(search.rows) // WIDTH - 1, 0, -1):
            here, rows = load(search.distances, vector), load(search.rows, vector)
            below = shift_up(load(search.distances, vector - 1), here)
            rows_below = shift_up(load(search.rows, vector - 1), rows)
            moves, shifts = distance < here, distance < below
            store(search.distances, vector, where(moves, where(shifts, below, distance), here))
            store(search.rows, vector, where(moves, where(shifts, rows_below, row), rows))
