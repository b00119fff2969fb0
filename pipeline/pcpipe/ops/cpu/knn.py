"""Exact nearest-neighbour search on the CPU.

Queries are sorted along a Z curve and answered in *packets*, one in each lane. Each in turn walks
the tree, nearest box first, but a leaf that any of them opens is scanned for them all. So most
queries find their work done, and keeping the k best needs no shuffling between lanes.
"""

from typing import Any, NamedTuple

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.ops.cpu.lanes import (
    WIDTH,
    aligned_floats,
    bits,
    first_bit,
    load,
    lowest,
    minimum,
    only,
    splat,
    store,
    where,
)
from pcpipe.ops.cpu.morton import UNSORTED, arrange
from pcpipe.ops.cpu.tree import (
    MAX_DEPTH,
    Tree,
    between,
    build_tree,
    point_at,
    scaled_block,
    spread,
    to_boxes,
)
from pcpipe.ops.jit import as_kernel_input, inlined, kernel

SORT_ABOVE = 64  # With fewer queries or points, sorting costs more than it saves.
LEAF_BLOCKS = 2
UNSORTED_LEAF_BLOCKS = 16


class _Search(NamedTuple):
    """Working memory, reused from one packet to the next."""

    distances: np.ndarray
    """[k, WIDTH] each query's best candidates so far, ascending."""
    rows: np.ndarray
    path: np.ndarray
    """The nodes from the root to where the walk is."""
    unvisited: np.ndarray
    """The distances to those nodes' boxes; infinite once visited."""
    scanned: np.ndarray
    """For each leaf's slot, the last packet that it was scanned for."""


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
    leaf_blocks, grain, query_grain = UNSORTED_LEAF_BLOCKS, UNSORTED, UNSORTED
    if min(queries.shape[1], clouds.shape[1]) > SORT_ABOVE:
        leaf_blocks, grain, query_grain = LEAF_BLOCKS, LEAF_BLOCKS * WIDTH, WIDTH
    distances = aligned_floats(k * WIDTH).reshape(k, WIDTH)
    rows = aligned_floats(k * WIDTH).view(np.int32).reshape(k, WIDTH)
    path, unvisited = np.empty(MAX_DEPTH, np.int64), aligned_floats(MAX_DEPTH * WIDTH)
    for b in range(len(clouds)):
        tree = build_tree(clouds[b], k, leaf_blocks, grain)
        search = _Search(distances, rows, path, unvisited, np.full(tree.slots[0], -1, np.int32))
        xyz, query_rows, finite, _ = arrange(queries[b], WIDTH, query_grain)
        found = neighbours[b]
        if finite < len(found):
            found[:] = 0
        for packet in range(len(xyz) // WIDTH):
            _search_packet(tree, xyz, packet, search)
            for lane in range(min(WIDTH, finite - packet * WIDTH)):
                query = np.uint32(query_rows[packet * WIDTH + lane])
                for i in range(k):
                    found[query, i] = rows[i, lane]


@inlined
def _search_packet(tree: Tree, xyz: np.ndarray, packet: int, search: _Search) -> None:
    nodes, kth = len(tree.first_child), np.uint64(len(search.rows) - 1)
    queries, infinity = scaled_block(xyz, packet, tree.scale), splat(np.float32(np.inf))
    for i in range(len(search.rows)):
        store(search.distances, i, infinity)
        store(search.rows, i, splat(np.int32(0)))
    for lane in range(WIDTH):
        query = spread(xyz, packet * WIDTH + lane, tree.scale)
        depth = search.path[0] = 0
        store(search.unvisited, 0, _to_unscanned(tree, 0, query, packet, search))
        while depth >= 0:
            boxes = load(search.unvisited, depth)
            if not bits(boxes < splat(search.distances[kth, lane])):
                depth -= 1
                continue
            node, nearest = search.path[depth], first_bit(bits(boxes == splat(lowest(boxes))))
            store(search.unvisited, depth, where(only(nearest), infinity, boxes))
            child = tree.first_child[node] + nearest
            if child < nodes:
                depth += 1
                search.path[depth] = child
                store(search.unvisited, depth, _to_unscanned(tree, child, query, packet, search))
            else:
                search.scanned[node * WIDTH + nearest] = packet
                _scan(tree, child - nodes, queries, search)


@inlined
def _to_unscanned(tree: Tree, node: int, query: Any, packet: int, search: _Search) -> Any:
    is_scanned = load(search.scanned, node) == splat(np.int32(packet))
    return where(is_scanned, splat(np.float32(np.inf)), to_boxes(tree.boxes, node, query))


@inlined
def _scan(tree: Tree, leaf: int, queries: Any, search: _Search) -> None:
    first, last = leaf * tree.leaf_blocks * WIDTH, len(search.rows) - 1
    places = range(first, min(first + tree.leaf_blocks * WIDTH, tree.size))
    worst, worst_rows = load(search.distances, last), load(search.rows, last)
    if last == 0:  # A single candidate stays in registers.
        for place in places:
            distances = between(point_at(tree.points, place), queries)
            worst_rows = where(distances < worst, splat(tree.rows[np.uint64(place)]), worst_rows)
            worst = minimum(distances, worst)
        store(search.distances, 0, worst)
        store(search.rows, 0, worst_rows)
        return
    for place in places:
        distances = between(point_at(tree.points, place), queries)
        if bits(distances < load(search.distances, last)):
            _insert(search, distances, splat(tree.rows[np.uint64(place)]))


@inlined
def _insert(search: _Search, distances: Any, row: Any) -> None:
    """One step of insertion sort in every lane, with selects in place of branches."""
    before, rows_before = distances, row
    shifts = distances < distances  # A mask that is false in every lane.
    for i in range(len(search.rows)):
        here, rows = load(search.distances, i), load(search.rows, i)
        moves = distances < here
        store(search.distances, i, where(moves, where(shifts, before, distances), here))
        store(search.rows, i, where(moves, where(shifts, rows_before, row), rows))
        before, rows_before, shifts = here, rows, moves
