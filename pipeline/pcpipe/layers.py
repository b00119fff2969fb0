"""Blocks shared by the task networks and the samplers. Channels come last: [..., C]."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from pcpipe.ops.dense import dense
from pcpipe.ops.pooling import linear_max


class Layer(nn.Module):
    """A linear map, then optionally batch normalisation, then optionally ReLU."""

    def __init__(self, inputs: int, outputs: int, norm: bool = True, relu: bool = True) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=not norm)
        self.norm = nn.BatchNorm1d(outputs) if norm else None
        self.relu = relu

    def forward(self, inputs: Tensor) -> Tensor:
        if self.norm is None:
            return dense(inputs, self.linear.weight, self.linear.bias, self.relu)
        if not self.training:
            gain, shift = _affine(self.norm)
            return dense(inputs, self.linear.weight * gain[:, None], shift, self.relu)
        outputs = self.norm(self.linear(inputs.flatten(0, -2)))
        return (outputs.relu_() if self.relu else outputs).unflatten(0, inputs.shape[:-1])


class MaxPooledLayer(nn.Module):
    """`Layer` followed by the maximum over points: [B, N, C] to [B, D].

    The result is the same, but the wide [B, N, D] activations never enter the graph: their batch
    statistics follow from the inputs' mean and covariance.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        gain, shift = _affine(self.norm, self._batch_statistics(inputs) if self.training else None)
        return (linear_max(inputs, self.linear.weight * gain[:, None]) + shift).relu()

    def _batch_statistics(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        rows, weight = inputs.flatten(0, 1), self.linear.weight
        centre = rows.mean(dim=0)
        centred = rows - centre
        covariance = (centred.T @ centred).float() / len(rows)
        mean = (weight * centre).sum(dim=1)
        variance = (weight @ covariance * weight).sum(dim=1).clamp(min=0)
        with torch.no_grad():
            unbiased = variance * len(rows) / max(len(rows) - 1, 1)
            self.norm.get_buffer("running_mean").lerp_(mean, self.norm.momentum or 0)
            self.norm.get_buffer("running_var").lerp_(unbiased, self.norm.momentum or 0)
        return mean, variance


def _affine(
    norm: nn.BatchNorm1d, statistics: tuple[Tensor, Tensor] | None = None
) -> tuple[Tensor, Tensor]:
    """The gain and shift that `norm` amounts to, by default under its running statistics."""
    mean, variance = statistics or (norm.get_buffer("running_mean"), norm.get_buffer("running_var"))
    gain = norm.weight * (variance + norm.eps).rsqrt()
    return gain, norm.bias - mean * gain


def mlp(widths: Sequence[int], norm: bool = True) -> nn.Sequential:
    """A `Layer` between each pair of neighbouring widths."""
    return nn.Sequential(*(Layer(a, b, norm) for a, b in pairwise(widths)))


def pooled_mlp(widths: Sequence[int]) -> nn.Sequential:
    """An `mlp` on every point, then the maximum over points."""
    return nn.Sequential(*mlp(widths[:-1]), MaxPooledLayer(*widths[-2:]))


def head(widths: Sequence[int], dropout: float = 0.0, norm: bool = True) -> nn.Sequential:
    """An `mlp` with dropout, whose last layer is linear."""
    hidden = (part for layer in mlp(widths[:-1], norm) for part in (layer, nn.Dropout(dropout)))
    return nn.Sequential(*hidden, Layer(widths[-2], widths[-1], norm=False, relu=False))
