"""A linear layer fused with max pooling, the bulk of a PointNet's work."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import wrap_torch_function

from pcpipe.ops.backends import as_array, as_bits, from_bits, is_traced
from pcpipe.ops.fused.dense import dense
from pcpipe.ops.jit import kernel
from pcpipe.ops.neighbours import gather

BLOCK_ROWS = 1024  # Outputs are pooled while they are still in the cache.
GPU_BLOCK_OUTPUTS = 1 << 25  # Those that a GPU holds at once: 128 MB of float32.


@wrap_torch_function(lambda features, weight: (features, weight))  # The guided sampler taps it.
def linear_max(features: Tensor, weight: Tensor) -> Tensor:
    """The maximum over points of `features` [B, N, C] times `weight` [D, C]: [B, D] float32.

    One point wins each channel, so the backward pass costs 1/N of the forward pass.
    """
    if is_traced():
        return linear_max_reference(features, weight)
    if features.is_cpu:
        return _LinearMax.apply(features.contiguous(), weight)
    return linear_max_in_blocks(features, weight)


def linear_max_in_blocks(features: Tensor, weight: Tensor) -> Tensor:
    """Find each channel's winner a block of points at a time, then redo only their products."""
    batch, size, channels = features.shape
    # The winners' features take [B, D, C], so blocks of fewer than C points would save nothing.
    step = max(channels, GPU_BLOCK_OUTPUTS // max(1, batch * len(weight)))
    if size <= step:
        return linear_max_reference(features, weight)
    with torch.no_grad():
        blocks = [functional.linear(block, weight).max(dim=1) for block in features.split(step, 1)]
        peaks, rows = (torch.stack(each) for each in zip(*blocks, strict=True))
        best = peaks.argmax(dim=0)
        winners = best * step + rows.gather(0, best[None])[0]
    return (gather(features, winners).float() * weight).sum(dim=2)


def linear_max_reference(features: Tensor, weight: Tensor) -> Tensor:
    return functional.linear(features, weight).max(dim=1).values.float()


class _LinearMax(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor) -> Tensor:
        batch, size, _ = features.shape
        narrowed = weight.to(features.dtype)
        peaks = np.full((batch, len(weight)), -np.inf, np.float32)
        winners = np.zeros(peaks.shape, np.int32)
        together = max(1, BLOCK_ROWS // size)
        for b in range(0, batch, together):
            clouds = slice(b, b + together)
            for row in range(0, size, BLOCK_ROWS):
                outputs = dense(features[clouds, row : row + BLOCK_ROWS], narrowed)
                _raise_peaks(as_bits(outputs), row, peaks[clouds], winners[clouds])
        context.save_for_backward(features, weight, torch.from_numpy(winners))
        return torch.from_numpy(peaks)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        features, weight, winners = context.saved_tensors
        to_features = to_weight = None
        if context.needs_input_grad[0]:
            to_features = features.new_zeros(features.shape, dtype=torch.float32)
            _scatter(*map(as_array, (gradient, weight.float(), winners, to_features)))
        if context.needs_input_grad[1]:
            rows = winners + torch.arange(len(features), device="cpu")[:, None] * features.shape[1]
            to_weight = functional.embedding_bag(
                rows.T,
                features.flatten(0, 1).detach(),
                per_sample_weights=gradient.T.to(features.dtype),
                mode="sum",
            )
        return to_features, to_weight


@kernel
def _raise_peaks(
    values: np.ndarray, first_row: int, peaks: np.ndarray, winners: np.ndarray
) -> None:
    for b in range(values.shape[0]):
        peak, winner = peaks[b], winners[b]
        for n in range(values.shape[1]):
            line, row = values[b, n], np.int32(first_row + n)
            for d in range(len(line)):
                value = from_bits(line[d], values)
                is_higher = value > peak[d]
                winner[d] = row if is_higher else winner[d]
                peak[d] = value if is_higher else peak[d]


@kernel
def _scatter(
    gradient: np.ndarray, weight: np.ndarray, winners: np.ndarray, out: np.ndarray
) -> None:
    for b in range(gradient.shape[0]):
        for d in range(gradient.shape[1]):
            share, row = gradient[b, d], np.uint32(winners[b, d])
            if share != 0:
                for c in range(weight.shape[1]):
                    out[b, row, c] += share * weight[d, c]
