"""Exact kNN and ball query in Triton: one search for the points with the lowest *keys*.

A key is an int64, the squared distance above the row, so the lowest row wins a tie. Inside the
ball the distance counts as nothing, which leaves the rows' order. kNN has a ball of radius zero.

A program is one warp, which needs no barriers. It takes a few queries past every point of a small
cloud, or one query through two levels of boxes over a large one, nearest box first.
"""

import math

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from pcpipe.ops.gpu.common import LAST, launch, load_planes, load_points, to_boxes, to_points
from pcpipe.ops.gpu.leaves import build_leaves

LEAF = 128  # Points that a query meets at once.
QUERIES = 4  # Queries that share a program when there is no index.
KEPT = 32  # Keys that a query holds. A larger k takes further rounds, so no k compiles anew.
LEAST_FAN = 32
INDEX_ABOVE_POINTS = 4096
INDEX_ABOVE_PAIRS = 1 << 29  # With fewer, sorting the clouds costs more than it saves.

NO_KEY = tl.constexpr(LAST.value << 32 | LAST.value)


def nearest_rows(queries: Tensor, clouds: Tensor, k: int, radius: float | None = None) -> Tensor:
    """`neighbours.knn`, or with a radius `neighbours.ball_query`, of contiguous float32 tensors."""
    (batch, size, _), count = clouds.shape, queries.shape[1]
    found = torch.empty(batch, count, k, dtype=torch.int64, device=clouds.device)
    index, fan, together, stride = None, 0, QUERIES, 0
    if size > INDEX_ABOVE_POINTS and batch * count * size > INDEX_ABOVE_PAIRS:
        points, rows, boxes = build_leaves(clouds, LEAF)
        fan = max(LEAST_FAN, triton.next_power_of_2(math.isqrt(boxes.low.shape[2] - 1) + 1))
        boxes = boxes.padded(fan * fan)
        index = points, rows, tuple(boxes), tuple(boxes.merged(fan))
        together, stride = 1, rows.shape[1]
    reach = int(np.square(np.float32(radius or 0)).view(np.int32))
    launch(
        _search,
        batch * triton.cdiv(count, together),
        *(queries, clouds, index, found, count, size, stride, k, reach),
        IS_BALL=radius is not None,
        QUERIES=together,
        KEPT=1 if k == 1 else KEPT,
        LEAF=LEAF,
        FAN=fan,
        num_warps=1,
    )
    return found


@triton.jit(do_not_specialize=["count", "size", "k", "reach"])
def _search(
    queries: tl.tensor,
    clouds: tl.tensor,
    index: tl.tuple,
    found: tl.tensor,
    count: tl.tensor,
    size: tl.tensor,
    stride: tl.tensor,
    k: tl.tensor,
    reach: tl.tensor,
    IS_BALL: tl.constexpr,
    QUERIES: tl.constexpr,
    KEPT: tl.constexpr,
    LEAF: tl.constexpr,
    FAN: tl.constexpr,
) -> None:
    programs = tl.cdiv(count, QUERIES)
    b = (tl.program_id(0) // programs).to(tl.int64)
    which = tl.program_id(0) % programs * QUERIES + tl.arange(0, QUERIES)[:, None]
    query, is_query = load_points(queries + b * count * 3, which, count)
    slots = tl.arange(0, KEPT)[None, :]
    floor = tl.full([QUERIES, 1], -1, tl.int64)  # The last key given out.
    first = tl.zeros([QUERIES, 1], tl.int64)
    for done in range(0, k, KEPT):
        # Free slots hold distinct keys above all real ones. Unused slots are never the worst.
        is_used = is_query & (done + slots < k)
        best = tl.where(is_used, NO_KEY - 1 - slots.to(tl.int64), -1)
        if FAN:
            best = _walk(index, b, stride, query, reach, floor, best, LEAF, FAN)
        else:
            for start in range(0, size, LEAF):
                rows = start + tl.arange(0, LEAF)[None, :]
                points, finite = load_points(clouds + b * size * 3, rows, size)
                keys = _keys(to_points(points, query), rows, reach)
                best = _admit(best, tl.where(finite, keys, NO_KEY), floor)

        best = tl.where(is_used, best, NO_KEY)
        for place in range(done, tl.minimum(done + KEPT, k)):
            floor = _lowest(tl.where(best > floor, best, NO_KEY))
            rank = floor >> 32
            row = tl.where(rank < LAST, floor & LAST, first)
            if IS_BALL:
                row = tl.where((rank == 0) | (place == 0), row, first)
            first = tl.where(place == 0, row, first)
            tl.store(found + (b * count + which) * k + place, row, which < count)


@triton.jit
def _keys(distances: tl.tensor, rows: tl.tensor, reach: tl.tensor) -> tl.tensor:
    return (tl.where(distances < reach, 0, distances + 1).to(tl.int64) << 32) | rows.to(tl.int64)


@triton.jit
def _lowest(keys: tl.tensor) -> tl.tensor:
    """Each query's lowest key. A warp reduces an int32 in one step, so the halves go apart."""
    ranks = (keys >> 32).to(tl.int32)
    rank = tl.min(ranks, 1, keep_dims=True)
    row = tl.min(tl.where(ranks == rank, keys.to(tl.int32), LAST), 1, keep_dims=True)
    return rank.to(tl.int64) << 32 | row.to(tl.int64)


@triton.jit
def _highest(keys: tl.tensor) -> tl.tensor:
    ranks = (keys >> 32).to(tl.int32)
    rank = tl.max(ranks, 1, keep_dims=True)
    row = tl.max(tl.where(ranks == rank, keys.to(tl.int32), -1), 1, keep_dims=True)
    return rank.to(tl.int64) << 32 | row.to(tl.int64)


@triton.jit
def _admit(best: tl.tensor, keys: tl.tensor, floor: tl.tensor) -> tl.tensor:
    """Let the `keys` [Q, LEAF] above `floor` displace the worst of `best` [Q, KEPT]."""
    if best.shape[1] == 1:
        best = tl.minimum(best, _lowest(keys))
    else:
        lowest = _lowest(tl.where(keys > floor, keys, NO_KEY))
        worst = _highest(best)
        while tl.max((lowest < worst).to(tl.int32)) > 0:
            best = tl.where(best == worst, tl.minimum(lowest, worst), best)
            lowest = _lowest(tl.where(keys > lowest, keys, NO_KEY))
            worst = _highest(best)
    return best


@triton.jit
def _walk(
    index: tl.tuple,
    b: tl.tensor,
    stride: tl.tensor,
    query: tl.tuple,
    reach: tl.tensor,
    floor: tl.tensor,
    best: tl.tensor,
    LEAF: tl.constexpr,
    FAN: tl.constexpr,
) -> tl.tensor:
    """Admit the points of every leaf that could improve on `best`, for one query."""
    all_points, all_rows, leaf_boxes, group_boxes = index
    lanes = tl.arange(0, FAN)[None, :]
    groups = _bounds(group_boxes, b, FAN, lanes, query, reach)
    group, groups = _take_nearest(groups, lanes, best)
    while group < LAST:
        leaves = _bounds(leaf_boxes, b, FAN * FAN, group * FAN + lanes, query, reach)
        leaf, leaves = _take_nearest(leaves, lanes, best)
        while leaf < LAST:
            at = (group * FAN + leaf) * LEAF + tl.arange(0, LEAF)[None, :]
            points = load_planes(all_points + b * 3 * stride + at, stride)
            rows = tl.load(all_rows + b * stride + at)
            keys = _keys(to_points(points, query), rows, reach)
            best = _admit(best, tl.where(rows < LAST, keys, NO_KEY), floor)
            leaf, leaves = _take_nearest(leaves, lanes, best)
        group, groups = _take_nearest(groups, lanes, best)
    return best


@triton.jit
def _bounds(
    boxes: tl.tuple,
    b: tl.tensor,
    COUNT: tl.constexpr,
    at: tl.tensor,
    query: tl.tuple,
    reach: tl.tensor,
) -> tl.tensor:
    """The lowest key that each box could hold. Its row spares a visit to copies of one point."""
    low = load_planes(boxes[0] + b * 3 * COUNT + at, COUNT)
    high = load_planes(boxes[1] + b * 3 * COUNT + at, COUNT)
    rows = tl.load(boxes[2] + b * COUNT + at)
    return tl.where(rows < LAST, _keys(to_boxes(low, high, query), rows, reach), NO_KEY)


@triton.jit
def _take_nearest(bounds: tl.tensor, lanes: tl.tensor, best: tl.tensor) -> tl.tuple:
    """The lane of the nearest box, or `LAST` if it cannot improve on `best`; and the others."""
    lowest = _lowest(bounds)
    is_taken = (bounds == lowest) & (lowest < _highest(best))
    return tl.min(tl.where(is_taken, lanes, LAST)), tl.where(is_taken, NO_KEY, bounds)
