"""Edge convolution without the edges: the [B, M, K, C] values are formed only in registers.

`rows` [B, M, K] lists each centre's neighbours among N points. The kernels give no gradient to
coordinates, so the references serve where a sampler learns through them.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from pcpipe.ops.backends import as_array, suits_kernels
from pcpipe.ops.cpu.lanes import WIDTH, load, splat, store, where
from pcpipe.ops.jit import inlined, kernel
from pcpipe.ops.neighbours import gather

TINY_AREA = 1e-6  # Added to a squared radius, which keeps that of coincident points above zero.
MOMENTS = 12


class Neighbourhoods(NamedTuple):
    rows: Tensor
    offsets: Tensor
    """[B, M, K, 3] from each centre to its neighbours, in units of its radius."""
    moments: Tensor
    """[12, B, M] the radius, which is the root mean square distance of the neighbours; then of
    `offsets` the least and greatest z, and the means of x, y, z, xx, yy, zz, xy, xz and yz."""


def neighbourhoods(points: Tensor, rows: Tensor) -> Neighbourhoods:
    """Describe the neighbours of each of `points` [B, M, 3], which `rows` lists."""
    if not suits_kernels(points) or points.requires_grad:
        return neighbourhoods_reference(points, rows)
    offsets, moments = points.new_empty(*rows.shape, 3), points.new_empty(MOMENTS, *rows.shape[:2])
    _describe(*map(as_array, (points, rows, offsets, moments)))
    return Neighbourhoods(rows, offsets, moments)


def neighbourhoods_reference(points: Tensor, rows: Tensor) -> Neighbourhoods:
    offsets = gather(points, rows) - points[:, :, None]
    radius = (offsets.square().sum(dim=(2, 3)) / rows.shape[2] + TINY_AREA).sqrt()
    offsets = offsets / radius[..., None, None]
    x, y, z = offsets.unbind(dim=3)
    means = (each.mean(dim=2) for each in (x, y, z, x * x, y * y, z * z, x * y, x * z, y * z))
    moments = torch.stack([radius, z.amin(dim=2), z.amax(dim=2), *means])
    return Neighbourhoods(rows, offsets, moments)


def edge_max(values: Tensor, slopes: Tensor, rows: Tensor, offsets: Tensor) -> Tensor:
    """The most, over neighbours, of `values` [B, N, C] plus `offsets` times `slopes` [3, C].

    The result is [B, M, C], and has the type of `values`.
    """
    if not suits_kernels(offsets) or offsets.requires_grad:
        return edge_max_reference(values, slopes, rows, offsets)
    wide, channels = values.float(), values.shape[2]
    if spare := -channels % WIDTH:
        wide, slopes = functional.pad(wide, (0, spare)), functional.pad(slopes, (0, spare))
    peaks = _EdgeMax.apply(wide, slopes, rows, offsets)
    return (peaks[..., :channels] if spare else peaks).to(values.dtype)


def edge_max_reference(values: Tensor, slopes: Tensor, rows: Tensor, offsets: Tensor) -> Tensor:
    edges = gather(values, rows) + offsets @ slopes
    return edges.max(dim=2).values.to(values.dtype)


class _EdgeMax(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, values: Tensor, slopes: Tensor, rows: Tensor, offsets: Tensor
    ) -> Tensor:
        peaks = values.new_empty(*rows.shape[:2], values.shape[2])
        winners = torch.empty_like(peaks) if any(context.needs_input_grad) else peaks[:0]
        _find_peaks(*map(as_array, (values, slopes, rows, offsets, peaks, winners)))
        context.save_for_backward(rows, offsets, winners)
        context.shapes = values.shape, slopes.shape
        return peaks

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        to_values, to_slopes = map(gradient.new_zeros, context.shapes)
        _return_peaks(*map(as_array, (gradient, *context.saved_tensors, to_values, to_slopes)))
        return to_values, to_slopes, None, None


@kernel
def _describe(
    points: np.ndarray, rows: np.ndarray, offsets: np.ndarray, moments: np.ndarray
) -> None:
    count = rows.shape[2]
    share = np.float32(1 / count)
    for b, m in np.ndindex(rows.shape[:2]):
        sx = sy = sz = xx = yy = zz = xy = xz = yz = np.float32(0)
        low, high = np.float32(np.inf), np.float32(-np.inf)
        for k in range(count):
            x, y, z = _offset(points, b, m, np.uint64(rows[b, m, k]))
            low, high = min(low, z), max(high, z)
            sx, sy, sz = sx + x, sy + y, sz + z
            xx, yy, zz = xx + x * x, yy + y * y, zz + z * z
            xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
        radius = np.sqrt((xx + yy + zz) * share + np.float32(TINY_AREA))
        unit = np.float32(1) / radius
        for k in range(count):
            x, y, z = _offset(points, b, m, np.uint64(rows[b, m, k]))
            offsets[b, m, k, 0], offsets[b, m, k, 1] = x * unit, y * unit
            offsets[b, m, k, 2] = z * unit
        moments[0, b, m], moments[1, b, m], moments[2, b, m] = radius, low * unit, high * unit
        for i, total in enumerate((sx, sy, sz)):
            moments[3 + i, b, m] = total * share * unit
        for i, total in enumerate((xx, yy, zz, xy, xz, yz)):
            moments[6 + i, b, m] = total * share * unit * unit


@inlined
def _offset(points: np.ndarray, b: int, m: int, row: Any) -> Any:
    return (
        points[b, row, 0] - points[b, m, 0],
        points[b, row, 1] - points[b, m, 1],
        points[b, row, 2] - points[b, m, 2],
    )


@kernel
def _find_peaks(
    values: np.ndarray,
    slopes: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    peaks: np.ndarray,
    winners: np.ndarray,
) -> None:
    """`winners`, unless it is empty, gets the number of the neighbour behind each peak."""
    runs = values.shape[2] // WIDTH
    for b, m in np.ndindex(rows.shape[:2]):
        for run in range(runs):
            x, y, z = load(slopes, run), load(slopes, runs + run), load(slopes, 2 * runs + run)
            peak, winner = splat(np.float32(-np.inf)), splat(np.float32(0))
            for k in range(rows.shape[2]):
                edge = load(values, (b * values.shape[1] + rows[b, m, k]) * runs + run)
                edge = edge + x * splat(offsets[b, m, k, 0]) + y * splat(offsets[b, m, k, 1])
                edge = edge + z * splat(offsets[b, m, k, 2])
                is_higher = peak < edge
                peak = where(is_higher, edge, peak)
                winner = where(is_higher, splat(np.float32(k)), winner)
            place = (b * rows.shape[1] + m) * runs + run
            store(peaks, place, peak)
            if len(winners):
                store(winners, place, winner)


@kernel
def _return_peaks(
    gradient: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    winners: np.ndarray,
    to_values: np.ndarray,
    to_slopes: np.ndarray,
) -> None:
    runs, zero = to_values.shape[2] // WIDTH, splat(np.float32(0))
    for b, m in np.ndindex(rows.shape[:2]):
        for run in range(runs):
            place = (b * rows.shape[1] + m) * runs + run
            whole, winner = load(gradient, place), load(winners, place)
            x = y = z = zero
            for k in range(rows.shape[2]):
                has_won = winner == splat(np.float32(k))
                x = where(has_won, splat(offsets[b, m, k, 0]), x)
                y = where(has_won, splat(offsets[b, m, k, 1]), y)
                z = where(has_won, splat(offsets[b, m, k, 2]), z)
                own = (b * to_values.shape[1] + rows[b, m, k]) * runs + run
                store(to_values, own, load(to_values, own) + where(has_won, whole, zero))
            for axis, offset in enumerate((x, y, z)):
                own = axis * runs + run
                store(to_slopes, own, load(to_slopes, own) + whole * offset)
