"""Exact farthest point sampling in Triton, of clouds that fit in one program's registers.

A point's *gap* is the bits of its squared distance to the nearest pick, times its weight if
it has one, or -1 if it cannot be picked. Whatever the input holds, every pick is a row of the
cloud.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from pcpipe.ops.gpu.common import INFINITY_BITS, LAST, launch, load_points, to_points

MOST_POINTS = 16_384  # At four registers each, they fill a multiprocessor.


def sample_objects(clouds: Tensor, weights: Tensor | None, given: Tensor, picks: Tensor) -> None:
    """Fill `picks` [B, M]. `given` [B, K] holds distinct rows, and then -1."""
    batch, size, _ = clouds.shape
    block = max(256, triton.next_power_of_2(size))
    # One warp needs no barrier. More share the arithmetic, but every pick then waits for all.
    warps = 1 if block <= 512 else max(4, min(block // 512, 16))
    sizes = size, given.shape[1], picks.shape[1]
    launch(_sample, batch, clouds, weights, given, picks, *sizes, BLOCK=block, num_warps=warps)


def without_repeats(given: Tensor, size: int) -> Tensor:
    """Each row of `given` [B, K] once, in order, and then -1."""
    given = given.long().clamp(0, size - 1)
    places = torch.arange(given.shape[1], device=given.device).expand_as(given)
    firsts = given.new_full((len(given), size), given.shape[1])
    is_repeat = firsts.scatter_reduce_(1, given, places, "amin").gather(1, given) != places
    order = is_repeat.byte().argsort(dim=1, stable=True)
    return given.masked_fill(is_repeat, -1).gather(1, order).contiguous()


@triton.jit
def scale_for(largest: tl.tensor) -> tl.tensor:
    """The CPU kernel's power of two, which keeps squares from overflowing or vanishing."""
    exponent = tl.minimum(285 - (largest.to(tl.int32, bitcast=True) >> 23), 247)
    return (exponent << 23).to(tl.float32, bitcast=True)


@triton.jit
def scaled(points: tl.tuple, scale: tl.tensor) -> tl.tuple:
    return points[0] * scale, points[1] * scale, points[2] * scale


@triton.jit
def widest_of(gaps: tl.tensor, rows: tl.tensor) -> tl.tuple:
    """The widest gap, and the lowest row that has it."""
    widest = tl.max(gaps, 0)
    return widest, tl.min(tl.where(gaps == widest, rows, LAST), 0)


@triton.jit
def next_pick(
    cloud: tl.tensor,
    given: tl.tensor,
    size: tl.tensor,
    given_count: tl.tensor,
    step: tl.tensor,
    gaps: tl.tensor,
    rows: tl.tensor,
) -> tl.tuple:
    """The next pick's row, its coordinates, and whether it was given."""
    pick = tl.load(given + step, step < given_count, -1).to(tl.int32)
    is_given = pick >= 0
    if pick < 0:
        pick = tl.minimum(widest_of(gaps, rows)[1], size - 1)
    # Reading the coordinates from memory beats the three reductions that registers would need.
    at = cloud + pick.to(tl.int64) * 3
    return pick, (tl.load(at), tl.load(at + 1), tl.load(at + 2)), is_given


@triton.jit
def narrowed(gaps: tl.tensor, distances: tl.tensor, rows: tl.tensor, pick: tl.tensor) -> tl.tensor:
    return tl.where(rows == pick, -1, tl.minimum(gaps, distances))


@triton.jit
def weighted(distances: tl.tensor, weights: tl.tensor) -> tl.tensor:
    """Rounding keeps the order of distances, so the least product is that of the least distance."""
    return (distances.to(tl.float32, bitcast=True) * weights).to(tl.int32, bitcast=True)


@triton.jit(do_not_specialize=["size", "given_count", "count"])
def _sample(
    clouds: tl.tensor,
    weights: tl.tensor,
    given: tl.tensor,
    picks: tl.tensor,
    size: tl.tensor,
    given_count: tl.tensor,
    count: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    b = tl.program_id(0).to(tl.int64)
    cloud, given, picks = clouds + b * size * 3, given + b * given_count, picks + b * count
    rows = tl.arange(0, BLOCK)
    points, finite = load_points(cloud, rows, size)
    largest = tl.maximum(tl.maximum(tl.abs(points[0]), tl.abs(points[1])), tl.abs(points[2]))
    scale = scale_for(tl.max(largest, 0))
    points, gaps = scaled(points, scale), tl.where(finite, INFINITY_BITS, -1)
    if weights is not None:
        factors = tl.load(weights + b * size + rows, rows < size, 0.0)
    for step in range(count):
        pick, position, _ = next_pick(cloud, given, size, given_count, step, gaps, rows)
        tl.store(picks + step, pick)
        distances = to_points(points, scaled(position, scale))
        if weights is not None:
            distances = weighted(distances, factors)
        gaps = narrowed(gaps, distances, rows, pick)
