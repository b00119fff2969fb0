"""Exact nearest-neighbour search on the CPU. Queries are first sorted along a Morton curve.

For a few neighbours, they are answered in *packets*, one in each lane. Each in turn walks the tree,
but a leaf that any of them opens is scanned for them all, so most find their work done.

For more, each walks alone. The last query's neighbours bound its search, so it gathers few
candidates beyond those that it keeps.

Beyond three dimensions boxes prune little, so each packet is measured against every point.
"""

from typing import Any, NamedTuple

import numpy as np

from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.cpu.lanes import (
    WIDTH,
    aligned_floats,
    append_set,
    bits,
    first_bit,
    load,
    lowest,
    maximum,
    minimum,
    ones,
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
    coordinates,
    point_at,
    scaled_block,
    spread,
    to_boxes,
    to_points,
)
from pcpipe.ops.jit import as_kernel_input, helper, inlined, kernel

MISSING = NO_PACKET = -1
MOST_IN_PACKETS = 8  # With more neighbours, keeping each lane's in order costs more than it saves.
QUERY_GRAIN = 4
SORT_ABOVE = 64  # With fewer queries or points, sorting costs more than it saves.
LEAF_BLOCKS = 2
UNSORTED_LEAF_BLOCKS = 16

_TINY = np.finfo(np.float32).tiny


class _Walk(NamedTuple):
    """The state of a walk through the tree, nearest box first."""

    path: np.ndarray
    """The nodes from the root to where the walk is."""
    unvisited: np.ndarray
    """The distances to those nodes' boxes; infinite once visited."""
    scanned: np.ndarray
    """For each leaf's slot, the last packet that it was scanned for."""


class _Candidates(NamedTuple):
    """The points that may be among one query's neighbours, and room to sort them."""

    places: np.ndarray
    """Where each is in the tree."""
    unsorted: np.ndarray
    keys: np.ndarray
    ranks: np.ndarray
    measured: np.ndarray
    """The squared distance to each place of the leaves that the query has scanned."""
    measured_bits: np.ndarray
    """The same memory as int32, which orders alike as no distance is negative."""


def nearest_rows(queries: np.ndarray, clouds: np.ndarray, k: int, mark: bool = False) -> np.ndarray:
    """For `queries` [B, Q, D], the k nearest finite rows of `clouds` [B, N, D], nearest first.

    D is at least 3. Returns [B, Q, k] int64. Each cloud needs k finite rows, and a query that is
    not finite gets row 0. With `mark`, all that cannot be found is `MISSING` instead.
    """
    if len(queries) != len(clouds) or k < 1:
        raise UsageError(f"cannot find {k} neighbours of {queries.shape} in {clouds.shape}")
    neighbours = np.empty((*queries.shape[:2], k), np.int64)
    queries, clouds = as_kernel_input(queries, np.float32), as_kernel_input(clouds, np.float32)
    spare = np.int32(MISSING if mark else 0)
    if clouds.shape[2] == 3:
        search = _search_in_packets if k <= MOST_IN_PACKETS else _search_singly
        search(queries, clouds, spare, neighbours)
        return neighbours
    fewest = np.isfinite(clouds).all(axis=2).sum(axis=1).min(initial=k)
    if fewest < k and not mark:
        raise TooFewPoints(k, int(fewest))
    _search_exhaustively(queries, clouds, spare, neighbours)
    return neighbours


def index(cloud: np.ndarray) -> Tree:
    """A tree of the finite rows of `cloud` [N, 3], for many calls of `nearest_in`."""
    tree = build_tree(as_kernel_input(cloud, np.float32), 1, LEAF_BLOCKS, LEAF_BLOCKS * WIDTH)
    return tree._replace(scale=np.float32(tree.scale))  # Numba hands back a plain float.


def nearest_in(tree: Tree, queries: np.ndarray) -> np.ndarray:
    """The nearest row to each of `queries` [Q, 3]. One that is not finite gets row 0."""
    found = np.zeros((len(queries), 1), np.int64)
    _answer_packets(tree, as_kernel_input(queries, np.float32), WIDTH, np.int32(0), found)
    return found[:, 0]


@kernel
def _search_in_packets(
    queries: np.ndarray, clouds: np.ndarray, spare: np.int32, neighbours: np.ndarray
) -> None:
    needed = 1 if spare == MISSING else neighbours.shape[2]
    leaf_blocks, grain, query_grain = UNSORTED_LEAF_BLOCKS, UNSORTED, UNSORTED
    if min(queries.shape[1], clouds.shape[1]) > SORT_ABOVE:
        leaf_blocks, grain, query_grain = LEAF_BLOCKS, LEAF_BLOCKS * WIDTH, WIDTH
    for b in range(len(clouds)):
        neighbours[b] = spare
        if spare != MISSING or not is_empty(clouds[b]):
            tree = build_tree(clouds[b], needed, leaf_blocks, grain)
            _answer_packets(tree, queries[b], query_grain, spare, neighbours[b])


@kernel
def _answer_packets(
    tree: Tree, queries: np.ndarray, grain: int, spare: np.int32, found: np.ndarray
) -> None:
    k, walk = found.shape[1], _open_walk(tree)
    distances = aligned_floats(k * WIDTH).reshape(k, WIDTH)
    rows = aligned_floats(k * WIDTH).view(np.int32).reshape(k, WIDTH)
    xyz, query_rows, finite, _ = arrange(queries, WIDTH, grain)
    for packet in range(len(xyz) // WIDTH):
        _clear(distances, rows, spare)
        _search_packet(tree, xyz, packet, walk, distances, rows)
        for lane in range(min(WIDTH, finite - packet * WIDTH)):
            query = np.uint32(query_rows[packet * WIDTH + lane])
            for i in range(k):
                found[query, i] = rows[i, lane]


@kernel
def _search_singly(
    queries: np.ndarray, clouds: np.ndarray, spare: np.int32, neighbours: np.ndarray
) -> None:
    k, leaf_blocks = neighbours.shape[2], 2 * LEAF_BLOCKS
    grain = LEAF_BLOCKS * WIDTH if queries.shape[1] > WIDTH else UNSORTED
    lists = np.empty((4, 2 * k + (leaf_blocks + 3) * WIDTH), np.int32)
    for b in range(len(clouds)):
        found = neighbours[b]
        if spare == MISSING and is_empty(clouds[b]):
            found[:] = spare
            continue
        tree = build_tree(clouds[b], 1 if spare == MISSING else k, leaf_blocks, grain)
        xyz, query_rows, finite, _ = arrange(queries[b], WIDTH, QUERY_GRAIN)
        if finite < len(found):
            found[:] = spare
        measured, walk, size = aligned_floats(len(tree.rows)), _open_walk(tree), 0
        best = _Candidates(
            lists[0], lists[1], lists[2], lists[3], measured, measured.view(np.int32)
        )
        for i in range(finite):
            size = _find_several(tree, xyz, i, walk, best, size, k)
            query = np.uint32(query_rows[i])
            for place in range(size):
                found[query, place] = tree.rows[np.uint32(best.places[place])]
            for place in range(size, k):
                found[query, place] = spare


@helper
def _open_walk(tree: Tree) -> _Walk:
    scanned = np.full(tree.slots[0], NO_PACKET, np.int32)
    return _Walk(np.empty(MAX_DEPTH, np.int64), aligned_floats(MAX_DEPTH * WIDTH), scanned)


@inlined
def _next_leaf(
    tree: Tree, query: Any, reach: np.float32, walk: _Walk, depth: int, packet: int
) -> Any:
    """Walk on to the nearest box within `reach`, but not to a leaf scanned for `packet`.

    Returns a leaf and the depth to go on from, which is negative once there is no leaf left.
    """
    nodes = len(tree.first_child)
    while depth >= 0:
        boxes = load(walk.unvisited, depth)
        if not bits(boxes < splat(reach)):
            depth -= 1
            continue
        node, nearest = walk.path[depth], first_bit(bits(boxes == splat(lowest(boxes))))
        store(walk.unvisited, depth, where(only(nearest), splat(np.float32(np.inf)), boxes))
        child = tree.first_child[node] + nearest
        if child >= nodes:
            if packet != NO_PACKET:
                walk.scanned[node * WIDTH + nearest] = packet
            return child - nodes, depth
        depth += 1
        _enter(tree, child, query, walk, depth, packet)
    return 0, depth


@inlined
def _enter(tree: Tree, node: int, query: Any, walk: _Walk, depth: int, packet: int) -> None:
    boxes = to_boxes(tree.boxes, node, query)
    if packet != NO_PACKET:
        is_scanned = load(walk.scanned, node) == splat(np.int32(packet))
        boxes = where(is_scanned, splat(np.float32(np.inf)), boxes)
    walk.path[depth] = node
    store(walk.unvisited, depth, boxes)


@inlined
def _search_packet(
    tree: Tree, xyz: np.ndarray, packet: int, walk: _Walk, best: np.ndarray, rows: np.ndarray
) -> None:
    """Fill `best` and `rows` [k, WIDTH] with the neighbours of a query in each lane."""
    queries, kth = scaled_block(xyz, packet, tree.scale), np.uint64(len(best) - 1)
    for lane in range(WIDTH):
        query = spread(xyz, packet * WIDTH + lane, tree.scale)
        _enter(tree, 0, query, walk, 0, packet)
        depth = 0
        while depth >= 0:
            leaf, depth = _next_leaf(tree, query, best[kth, lane], walk, depth, packet)
            if depth >= 0:
                _scan(tree, leaf, queries, best, rows)


@inlined
def _scan(tree: Tree, leaf: int, queries: Any, best: np.ndarray, rows: np.ndarray) -> None:
    first, last = leaf * tree.leaf_blocks * WIDTH, len(best) - 1
    places = range(first, min(first + tree.leaf_blocks * WIDTH, tree.size))
    if last == 0:  # A single candidate stays in registers.
        nearest, nearest_rows = load(best, 0), load(rows, 0)
        for place in places:
            distances = between(point_at(tree.points, place), queries)
            row = splat(tree.rows[np.uint64(place)])
            nearest_rows = where(distances < nearest, row, nearest_rows)
            nearest = minimum(distances, nearest)
        store(best, 0, nearest)
        store(rows, 0, nearest_rows)
        return
    for place in places:
        distances = between(point_at(tree.points, place), queries)
        if bits(distances < load(best, last)):
            _insert(best, rows, distances, splat(tree.rows[np.uint64(place)]))


@inlined
def _find_several(
    tree: Tree, xyz: np.ndarray, i: int, walk: _Walk, best: _Candidates, size: int, k: int
) -> int:
    """Replace the last query's `size` neighbours by those of query `i`, and count them."""
    query, reach = spread(xyz, i, tree.scale), np.float32(np.inf)
    if size == k:  # Any k points bound the distance to the kth nearest.
        x, y, z = xyz[i, 0] * tree.scale, xyz[i, 1] * tree.scale, xyz[i, 2] * tree.scale
        farthest = np.float32(0)
        for j in range(k):
            px, py, pz = coordinates(tree.points, best.places[j])
            distance = (px - x) * (px - x) + (py - y) * (py - y) + (pz - z) * (pz - z)
            farthest = distance if distance > farthest else farthest
        reach = farthest * np.float32(1.000_001) + _TINY
    size = depth = 0
    _enter(tree, 0, query, walk, 0, NO_PACKET)
    while True:
        leaf, depth = _next_leaf(tree, query, reach, walk, depth, NO_PACKET)
        if depth >= 0:
            for block in range(leaf * tree.leaf_blocks, (leaf + 1) * tree.leaf_blocks):
                distances = to_points(tree.points, block, query)
                store(best.measured, block, distances)
                size = append_set(best.places, size, block * WIDTH, bits(distances < splat(reach)))
            while size and best.places[size - 1] >= tree.size:  # Padding is no candidate.
                size -= 1
        if depth < 0 or size > 2 * k + WIDTH:
            size = _keep_nearest(best, size, k)
            if depth < 0:
                return size
            reach = best.measured[best.places[k - 1]]


@inlined
def _keep_nearest(best: _Candidates, size: int, k: int) -> int:
    """Sort the candidates by counting those that come before each, which takes no branch."""
    for i in range(size):
        best.unsorted[i] = best.places[i]
        best.keys[i] = best.measured_bits[np.uint32(best.places[i])]
    for block in range(-(-size // WIDTH)):
        keys, places = load(best.keys, block), load(best.unsorted, block)
        ranks = splat(np.int32(0))
        for j in range(size):
            # Adding one to a key makes it lose a tie.
            ranks = ranks + ones(
                splat(best.keys[j]) < keys + ones(splat(best.unsorted[j]) < places)
            )
        store(best.ranks, block, ranks)
    for i in range(size):
        best.places[np.uint32(best.ranks[i])] = best.unsorted[i]
    return min(size, k)


@kernel
def _search_exhaustively(
    queries: np.ndarray, clouds: np.ndarray, spare: np.int32, neighbours: np.ndarray
) -> None:
    (_, size, dimensions), (_, count, k) = clouds.shape, neighbours.shape
    distances = aligned_floats(k * WIDTH).reshape(k, WIDTH)
    rows = aligned_floats(k * WIDTH).view(np.int32).reshape(k, WIDTH)
    packet = aligned_floats(dimensions * WIDTH).reshape(dimensions, WIDTH)
    for b in range(len(clouds)):
        for first in range(0, count, WIDTH):
            for lane in range(WIDTH):
                for axis in range(dimensions):
                    packet[axis, lane] = queries[b, min(first + lane, count - 1), axis]
            _clear(distances, rows, spare)
            for row in range(0, size, 4):
                measured = _to_four_rows(packet, clouds[b], row)
                for i in range(min(4, size - row)):
                    if bits(measured[i] < load(distances, k - 1)):
                        _insert(distances, rows, measured[i], splat(np.int32(row + i)))
            for lane in range(min(WIDTH, count - first)):
                for i in range(k):
                    neighbours[b, first + lane, i] = rows[i, lane]


@inlined
def _to_four_rows(packet: np.ndarray, cloud: np.ndarray, row: int) -> Any:
    """Squared distances to four rows at once, as one running sum would leave the processor idle."""
    last = len(cloud) - 1
    p, q = np.uint64(row), np.uint64(min(row + 1, last))
    r, s = np.uint64(min(row + 2, last)), np.uint64(min(row + 3, last))
    to_p = to_q = to_r = to_s = splat(np.float32(0))
    for axis in range(len(packet)):
        along = load(packet, axis)
        dp, dq = along - splat(cloud[p, axis]), along - splat(cloud[q, axis])
        dr, ds = along - splat(cloud[r, axis]), along - splat(cloud[s, axis])
        to_p, to_q, to_r, to_s = to_p + dp * dp, to_q + dq * dq, to_r + dr * dr, to_s + ds * ds
    return to_p, to_q, to_r, to_s


@inlined
def is_empty(cloud: np.ndarray) -> bool:
    """Whether no row of `cloud` [N, 3] is finite."""
    row = 0
    while row < len(cloud) and not np.isfinite(
        np.float64(cloud[row, 0]) + cloud[row, 1] + cloud[row, 2]
    ):
        row += 1
    return row == len(cloud)


@inlined
def _clear(distances: np.ndarray, rows: np.ndarray, spare: np.int32) -> None:
    for i in range(len(rows)):
        store(distances, i, splat(np.float32(np.inf)))
        store(rows, i, splat(spare))


@inlined
def _insert(best: np.ndarray, best_rows: np.ndarray, distances: Any, row: Any) -> None:
    """One step of insertion sort in every lane, from the worst place upwards."""
    here = load(best, len(best) - 1)
    for place in range(len(best) - 1, 0, -1):
        before = load(best, place - 1)
        kept = where(distances < here, row, load(best_rows, place))
        store(best_rows, place, where(distances < before, load(best_rows, place - 1), kept))
        store(best, place, maximum(before, minimum(distances, here)))
        here = before
    store(best_rows, 0, where(distances < here, row, load(best_rows, 0)))
    store(best, 0, minimum(distances, here))


def listed_pairs(neighbours: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """[2, E] each query beside each of its `neighbours` [B, Q, k] that is not `MISSING`.

    `firsts` [2, B] number each cloud's first query and first point.
    """
    pairs = np.empty((2, np.count_nonzero(neighbours != MISSING)), np.int64)
    _list_pairs(neighbours, firsts, pairs)
    return pairs


@kernel
def _list_pairs(neighbours: np.ndarray, firsts: np.ndarray, pairs: np.ndarray) -> None:
    done = np.uint64(0)
    for b in range(len(neighbours)):
        for query in range(neighbours.shape[1]):
            for place in range(neighbours.shape[2]):
                row = neighbours[b, query, place]
                if row == MISSING:
                    break
                pairs[0, done], pairs[1, done] = firsts[0, b] + query, firsts[1, b] + row
                done += np.uint64(1)


@kernel
def measure(queries: np.ndarray, clouds: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The distances [B, Q, k] to `neighbours`, infinite where one is `MISSING`."""
    distances = np.empty(neighbours.shape, np.float32)
    for b in range(len(clouds)):
        for query in range(neighbours.shape[1]):
            for place in range(neighbours.shape[2]):
                row, total = neighbours[b, query, place], 0.0
                for axis in range(0 if row == MISSING else clouds.shape[2]):
                    offset = np.float64(clouds[b, np.uint64(row), axis] - queries[b, query, axis])
                    total += offset * offset
                distances[b, query, place] = np.inf if row == MISSING else np.sqrt(total)
    return distances
