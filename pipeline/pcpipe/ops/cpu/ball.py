"""Exact ball query on the CPU.

A query marks the rows in its ball in a bitmap. Reading that back gives the lowest rows without a
sort, so the result does not depend on the order in which the tree holds the points.
"""

from typing import Any

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.ops.cpu.lanes import WIDTH, bits, first_bit, load, splat
from pcpipe.ops.cpu.morton import NO_ROW, UNSORTED
from pcpipe.ops.cpu.tree import Tree, build_tree, spread, to_boxes, to_points
from pcpipe.ops.jit import as_kernel_input, inlined, kernel

EMPTY = -1
LEAF_BLOCKS = 4
SORT_ABOVE = 16  # With fewer queries, sorting the cloud costs more than it saves.


def rows_within(queries: np.ndarray, clouds: np.ndarray, radius: float, k: int) -> np.ndarray:
    """For `queries` [B, Q, 3], the k lowest rows of `clouds` [B, N, 3] nearer than `radius`.

    Returns [B, Q, k] int64. A ball with fewer repeats its first; an empty one, the nearest row.
    """
    if len(queries) != len(clouds) or k < 1:
        raise UsageError(f"cannot group {k} points around {queries.shape} in {clouds.shape}")
    balls = np.empty((*queries.shape[:2], k), np.int64)
    queries, clouds = as_kernel_input(queries, np.float32), as_kernel_input(clouds, np.float32)
    _query_batch(queries, clouds, np.float32(radius), balls)
    is_empty = balls[..., 0] == EMPTY
    for b in np.flatnonzero(is_empty.any(axis=1)):
        balls[b, is_empty[b]] = nearest_rows(queries[b, is_empty[b]][None], clouds[b][None], 1)[0]
    return balls


@kernel
def _query_batch(
    queries: np.ndarray, clouds: np.ndarray, radius: np.float32, balls: np.ndarray
) -> None:
    marks = np.zeros(clouds.shape[1] // 64 + 1, np.int64)
    grain = LEAF_BLOCKS * WIDTH if queries.shape[1] > SORT_ABOVE else UNSORTED
    for b in range(len(clouds)):
        tree = build_tree(clouds[b], 1, LEAF_BLOCKS, grain)
        pending = np.empty(len(tree.slots), np.int64)
        reach = splat((radius * tree.scale) * (radius * tree.scale))
        cloud_queries, cloud_balls = queries[b], balls[b]
        for q in range(len(cloud_queries)):
            _mark(tree, spread(cloud_queries, q, tree.scale), reach, pending, marks)
            _collect(marks, cloud_balls, q)


@inlined
def _mark(tree: Tree, query: Any, reach: Any, pending: np.ndarray, marks: np.ndarray) -> None:
    nodes = len(tree.first_child)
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
            marks[np.uint64(row >> 6)] |= 1 << (row & 63)
            inside &= inside - 1


@inlined
def _collect(marks: np.ndarray, balls: np.ndarray, q: int) -> None:
    """Fill a ball with the lowest marked rows, and clear the marks."""
    k, found = balls.shape[1], 0
    balls[q, 0] = EMPTY
    for word in range(len(marks)):
        marked, marks[word] = marks[word], 0
        while marked and found < k:
            balls[q, found] = word * 64 + first_bit(marked)
            found += 1
            marked &= marked - 1
    for spare in range(found, k):
        balls[q, spare] = balls[q, 0]
