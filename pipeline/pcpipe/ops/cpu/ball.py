"""Exact ball query on the CPU.

A query marks the rows in its ball in a bitmap. Reading that back gives the lowest rows without a
sort, so the result does not depend on the order in which the tree holds the points. A second
bitmap marks the words of the first that are in use, so a large cloud's are not all read.
"""

from typing import Any

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.ops.cpu.knn import MISSING, is_empty, nearest_rows
from pcpipe.ops.cpu.lanes import WIDTH, bits, first_bit, load, splat
from pcpipe.ops.cpu.morton import NO_ROW, UNSORTED
from pcpipe.ops.cpu.tree import Tree, build_tree, spread, to_boxes, to_points
from pcpipe.ops.jit import as_kernel_input, inlined, kernel

LEAF_BLOCKS = 4
SORT_ABOVE = 16  # With fewer queries, sorting the cloud costs more than it saves.


def rows_within(
    queries: np.ndarray, clouds: np.ndarray, radius: float, k: int, mark: bool = False
) -> np.ndarray:
    """For `queries` [B, Q, 3], the k lowest rows of `clouds` [B, N, 3] nearer than `radius`.

    Returns [B, Q, k] int64. A ball with fewer repeats its first; an empty one, the nearest row.
    With `mark`, the spare places are `MISSING` instead.
    """
    if len(queries) != len(clouds) or k < 1:
        raise UsageError(f"cannot group {k} points around {queries.shape} in {clouds.shape}")
    balls = np.empty((*queries.shape[:2], k), np.int64)
    queries, clouds = as_kernel_input(queries, np.float32), as_kernel_input(clouds, np.float32)
    _query_batch(queries, clouds, np.float32(radius), mark, balls)
    if not mark:
        lonely = balls[..., 0] == MISSING
        for b in np.flatnonzero(lonely.any(axis=1)):
            balls[b, lonely[b]] = nearest_rows(queries[b, lonely[b]][None], clouds[b][None], 1)[0]
    return balls


@kernel
def _query_batch(
    queries: np.ndarray, clouds: np.ndarray, radius: np.float32, mark: bool, balls: np.ndarray
) -> None:
    words = clouds.shape[1] // 64 + 1
    marks = np.zeros(words, np.int64), np.zeros(words // 64 + 1, np.int64)
    grain = LEAF_BLOCKS * WIDTH if queries.shape[1] > SORT_ABOVE else UNSORTED
    for b in range(len(clouds)):
        if is_empty(clouds[b]):
            balls[b] = MISSING
            continue
        tree = build_tree(clouds[b], 1, LEAF_BLOCKS, grain)
        pending = np.empty(len(tree.slots), np.int64)
        reach = splat((radius * tree.scale) * (radius * tree.scale))
        cloud_queries, cloud_balls = queries[b], balls[b]
        for q in range(len(cloud_queries)):
            _mark(tree, spread(cloud_queries, q, tree.scale), reach, pending, marks)
            _collect(marks, mark, cloud_balls, q)


@inlined
def _mark(tree: Tree, query: Any, reach: Any, pending: np.ndarray, marks: Any) -> None:
    nodes, (of_rows, of_words) = len(tree.first_child), marks
    pending[0], waiting = 0, 1
    while waiting:
        waiting -= 1
        child = pending[waiting]
        if child < nodes:
            reached = bits(to_boxes(tree.boxes, child, query) < reach)
            while reached:
                pending[waiting] = tree.first_child[child] + first_bit(reached)
                waiting += 1
                reached &= reached - 1
            continue
        first, inside = (child - nodes) * LEAF_BLOCKS, 0
        for block in range(LEAF_BLOCKS):  # A leaf's 64 points fill one word.
            near = bits(to_points(tree.points, first + block, query) < reach)
            inside |= (near & bits(load(tree.rows, first + block) < splat(NO_ROW))) << block * WIDTH
        while inside:
            row = tree.rows[np.uint64(first * WIDTH + first_bit(inside))]
            of_rows[np.uint64(row >> 6)] |= 1 << (row & 63)
            of_words[np.uint64(row >> 12)] |= 1 << (row >> 6 & 63)
            inside &= inside - 1


@inlined
def _collect(marks: Any, mark: bool, balls: np.ndarray, q: int) -> None:
    """Fill a ball with the lowest marked rows, and clear the marks."""
    k, found, (of_rows, of_words) = balls.shape[1], 0, marks
    for group in range(len(of_words)):
        used, of_words[group] = of_words[group], 0
        while used:
            word = group * 64 + first_bit(used)
            used &= used - 1
            marked, of_rows[np.uint64(word)] = of_rows[np.uint64(word)], 0
            while marked and found < k:
                balls[q, np.uint64(found)] = word * 64 + first_bit(marked)
                found += 1
                marked &= marked - 1
    spare = MISSING if mark or not found else balls[q, 0]
    for place in range(found, k):
        balls[q, np.uint64(place)] = spare
