"""What the Triton kernels share."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

INFINITY = tl.constexpr(float("inf"))
INFINITY_BITS = tl.constexpr(0x7F800000)
LAST = tl.constexpr(2**31 - 1)
"""The largest int32, which stands for no row, as any real row wins a minimum against it."""


def launch(kernel: Any, programs: int, first: Tensor, /, *arguments: Any, **options: Any) -> None:
    """Run `kernel` where its first argument is. Triton itself would use the current device."""
    if programs:
        with torch.cuda.device_of(first):
            # A fused multiply-add rounds differently, and would break ties unlike the CPU.
            kernel[(programs,)](first, *arguments, enable_fp_fusion=False, **options)


@triton.jit
def load_points(cloud: tl.tensor, rows: tl.tensor, size: tl.tensor) -> tl.tuple:
    """Rows of a [size, 3] cloud, and whether each is a finite point. The others are zero."""
    at, inside = cloud + rows.to(tl.int64) * 3, rows < size
    x = tl.load(at, inside, INFINITY)
    y = tl.load(at + 1, inside, INFINITY)
    z = tl.load(at + 2, inside, INFINITY)
    finite = (tl.abs(x) < INFINITY) & (tl.abs(y) < INFINITY) & (tl.abs(z) < INFINITY)
    return (tl.where(finite, x, 0.0), tl.where(finite, y, 0.0), tl.where(finite, z, 0.0)), finite


@triton.jit
def load_planes(at: tl.tensor, stride: tl.tensor) -> tl.tuple:
    """Points whose x, y and z lie `stride` apart."""
    return tl.load(at), tl.load(at + stride), tl.load(at + stride + stride)


@triton.jit
def to_points(points: tl.tuple, query: tl.tuple) -> tl.tensor:
    """Squared distances as their bits, which order alike. A warp reduces int32 in one step."""
    dx, dy, dz = points[0] - query[0], points[1] - query[1], points[2] - query[2]
    return (dx * dx + dy * dy + dz * dz).to(tl.int32, bitcast=True)


@triton.jit
def to_boxes(low: tl.tuple, high: tl.tuple, query: tl.tuple) -> tl.tensor:
    """Rounds as `to_points` does, so it never exceeds the distance to a point inside."""
    x = tl.minimum(tl.maximum(query[0], low[0]), high[0])
    y = tl.minimum(tl.maximum(query[1], low[1]), high[1])
    z = tl.minimum(tl.maximum(query[2], low[2]), high[2])
    return to_points((x, y, z), query)
