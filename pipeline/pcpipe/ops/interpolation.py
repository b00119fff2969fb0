"""Carrying features from one set of points to another."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from pcpipe.errors import UsageError
from pcpipe.ops.backends import as_array, composite, suits_kernels
from pcpipe.ops.jit import kernel
from pcpipe.ops.neighbours import distances_to, gather, knn

NEIGHBOURS = 3
NEAREST = 1e-5  # Added to distances, which bounds the weights and their gradients.


class Blend(NamedTuple):
    """For each of Q points, K rows of a cloud and weights that sum to one: [B, Q, K] each."""

    rows: Tensor
    weights: Tensor


def interpolate(queries: Tensor, points: Tensor, values: Tensor) -> Tensor:
    """The `values` [B, N, C] of `points` [B, N, 3] at `queries` [B, Q, 3], as float32."""
    return blended(values, inverse_distances(queries, points))


@composite("interpolate", "(Tensor queries, Tensor points, Tensor values)")
def interpolate_ragged(queries: Tensor, points: Tensor, values: Tensor) -> Tensor:
    """`interpolate` among holes, and in clouds of any size. Without a neighbour it gives zeros."""
    if values.shape[:2] != points.shape[:2]:
        raise UsageError(f"values {list(values.shape)} do not match points {list(points.shape)}")
    rows = knn(queries, points, NEIGHBOURS, mark=True)
    nearness = (distances_to(queries, points, rows) + NEAREST).reciprocal()
    total = nearness.sum(dim=2, keepdim=True)
    weights = (nearness / total.where(total > 0, 1)).float()
    return blended(functional.pad(values, (0, 0, 1, 0)).float(), Blend(rows + 1, weights))


def inverse_distances(queries: Tensor, points: Tensor) -> Blend:
    """Weighs each query's three nearest points, with gradients to both sets."""
    rows = knn(queries, points, min(NEIGHBOURS, points.shape[1]))
    distances = torch.linalg.vector_norm(gather(points, rows) - queries[:, :, None], dim=3)
    nearness = (distances + NEAREST).reciprocal()
    return Blend(rows, nearness / nearness.sum(dim=2, keepdim=True))


def blended(values: Tensor, blend: Blend) -> Tensor:
    """The weighted sums of rows of `values` [B, N, C]: [B, Q, C] float32."""
    if not suits_kernels(blend.weights):
        return blended_reference(values, blend)
    return _Blended.apply(values.float(), *blend)


def blended_reference(values: Tensor, blend: Blend) -> Tensor:
    return (gather(values, blend.rows) * blend.weights[..., None]).sum(dim=2)


class _Blended(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        context.save_for_backward(values, rows, weights)
        sums = values.new_zeros(*rows.shape[:2], values.shape[2])
        _blend(*map(as_array, (values, rows, weights, sums)))
        return sums

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, Tensor | None]:
        values, rows, weights = context.saved_tensors
        to_values, to_weights = values.new_zeros(values.shape), None
        _share_out(*map(as_array, (gradient, rows, weights, to_values)))
        if context.needs_input_grad[2]:
            to_weights = values.new_empty(weights.shape)
            _correlate(*map(as_array, (gradient, values, rows, to_weights)))
        return to_values, None, to_weights


@kernel
def _blend(values: np.ndarray, rows: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for b, q, k in np.ndindex(rows.shape):
        row, weight = np.uint64(rows[b, q, k]), weights[b, q, k]
        for c in range(values.shape[2]):
            sums[b, q, c] += weight * values[b, row, c]


@kernel
def _share_out(
    gradient: np.ndarray, rows: np.ndarray, weights: np.ndarray, to_values: np.ndarray
) -> None:
    for b, q, k in np.ndindex(rows.shape):
        row, weight = np.uint64(rows[b, q, k]), weights[b, q, k]
        for c in range(gradient.shape[2]):
            to_values[b, row, c] += weight * gradient[b, q, c]


@kernel
def _correlate(
    gradient: np.ndarray, values: np.ndarray, rows: np.ndarray, to_weights: np.ndarray
) -> None:
    for b, q, k in np.ndindex(rows.shape):
        row, total = np.uint64(rows[b, q, k]), np.float32(0)
        for c in range(gradient.shape[2]):
            total += gradient[b, q, c] * values[b, row, c]
        to_weights[b, q, k] = total
