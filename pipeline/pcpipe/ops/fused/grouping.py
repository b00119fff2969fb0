"""The differences between grouped points and their centres, the bulk of a backbone's memory.

`values` [B, N, C] belong to points, `anchors` [B, M, C] to centres, and `rows` [B, M, K] lists each
centre's points. The kernels form the [B, M, K, C] differences in registers and never store them.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from pcpipe.ops.backends import as_array, as_bits, from_bits, suits_kernels, to_bits
from pcpipe.ops.jit import kernel
from pcpipe.ops.neighbours import gather


def difference_moments(values: Tensor, anchors: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and biased variance over all the differences."""
    if not suits_kernels(values):
        return difference_moments_reference(values, anchors, rows)
    mean, mean_square = _Moments.apply(values, anchors, rows)
    return mean.float(), (mean_square - mean.square()).clamp(min=0).float()


def difference_moments_reference(
    values: Tensor, anchors: Tensor, rows: Tensor
) -> tuple[Tensor, Tensor]:
    differences = gather(values, rows) - anchors[:, :, None]
    variance, mean = torch.var_mean(differences, dim=(0, 1, 2), correction=0)
    return mean, variance


def rectified_differences(
    values: Tensor, anchors: Tensor, rows: Tensor, dtype: torch.dtype
) -> Tensor:
    """ReLU of the differences, rounded to `dtype` only after the subtraction: [B, M, K, C]."""
    if not suits_kernels(values) or dtype == torch.float16:
        return rectified_differences_reference(values, anchors, rows, dtype)
    return _Rectified.apply(values, anchors, rows, dtype)


def rectified_differences_reference(
    values: Tensor, anchors: Tensor, rows: Tensor, dtype: torch.dtype
) -> Tensor:
    return (gather(values, rows) - anchors[:, :, None]).relu().to(dtype)


class _Moments(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, anchors: Tensor, rows: Tensor) -> Tensor:
        context.save_for_backward(values, anchors, rows)
        sums = np.zeros((2, values.shape[2]))
        _sum_powers(as_array(values), as_array(anchors), as_array(rows), sums)
        return torch.from_numpy(sums / rows.numel())

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        values, anchors, rows = context.saved_tensors
        to_values, to_anchors = values.new_zeros(values.shape), values.new_zeros(anchors.shape)
        shares = (gradient / rows.numel()).float()
        _return_powers(*map(as_array, (values, anchors, rows, shares, to_values, to_anchors)))
        return to_values, to_anchors, None


class _Rectified(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, values: Tensor, anchors: Tensor, rows: Tensor, dtype: torch.dtype
    ) -> Tensor:
        context.save_for_backward(values, anchors, rows)
        outputs = values.new_empty(*rows.shape, values.shape[2], dtype=dtype)
        _rectify(as_array(values), as_array(anchors), as_array(rows), as_bits(outputs))
        return outputs

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        values, anchors, rows = context.saved_tensors
        to_values, to_anchors = values.new_zeros(values.shape), values.new_zeros(anchors.shape)
        arrays = map(as_array, (values, anchors, rows, to_values, to_anchors))
        _return_rectified(as_bits(gradient), *arrays)
        return to_values, to_anchors, None, None


@kernel
def _sum_powers(
    values: np.ndarray, anchors: np.ndarray, rows: np.ndarray, sums: np.ndarray
) -> None:
    for b, m in np.ndindex(rows.shape[:2]):
        for k in range(rows.shape[2]):
            row = np.uint64(rows[b, m, k])
            for c in range(values.shape[2]):
                difference = np.float64(values[b, row, c] - anchors[b, m, c])
                sums[0, c] += difference
                sums[1, c] += difference * difference


@kernel
def _return_powers(
    values: np.ndarray,
    anchors: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    to_values: np.ndarray,
    to_anchors: np.ndarray,
) -> None:
    for b, m in np.ndindex(rows.shape[:2]):
        for k in range(rows.shape[2]):
            row = np.uint64(rows[b, m, k])
            for c in range(values.shape[2]):
                difference = values[b, row, c] - anchors[b, m, c]
                share = shares[0, c] + shares[1, c] * (difference + difference)
                to_values[b, row, c] += share
                to_anchors[b, m, c] -= share


@kernel
def _rectify(values: np.ndarray, anchors: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for b, m in np.ndindex(rows.shape[:2]):
        for k in range(rows.shape[2]):
            row = np.uint64(rows[b, m, k])
            for c in range(values.shape[2]):
                difference = values[b, row, c] - anchors[b, m, c]
                out[b, m, k, c] = to_bits(np.float32(0) if difference < 0 else difference, out)


@kernel
def _return_rectified(
    gradient: np.ndarray,
    values: np.ndarray,
    anchors: np.ndarray,
    rows: np.ndarray,
    to_values: np.ndarray,
    to_anchors: np.ndarray,
) -> None:
    for b, m in np.ndindex(rows.shape[:2]):
        for k in range(rows.shape[2]):
            row = np.uint64(rows[b, m, k])
            for c in range(values.shape[2]):
                share = from_bits(gradient[b, m, k, c], gradient)
                share = share if values[b, row, c] > anchors[b, m, c] else np.float32(0)
                to_values[b, row, c] += share
                to_anchors[b, m, c] -= share
