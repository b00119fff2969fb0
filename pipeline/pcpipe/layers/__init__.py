"""Blocks shared by the task networks and the samplers. Channels come last: [..., C]."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.overrides import wrap_torch_function

from pcpipe.ops.fused.dense import dense
from pcpipe.ops.fused.grouping import difference_moments, rectified_differences
from pcpipe.ops.fused.pooling import linear_max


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

    def __init__(self, inputs: int, outputs: int, relu: bool = True, bias: bool = False) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias)
        self.norm = nn.BatchNorm1d(outputs)
        self.relu = relu

    def forward(self, inputs: Tensor) -> Tensor:
        gain, shift = _affine(self.norm, self._batch_statistics(inputs) if self.training else None)
        if self.linear.bias is not None:
            shift = shift + self.linear.bias * gain
        peaks = linear_max(inputs, self.linear.weight * gain[:, None]) + shift
        return peaks.relu() if self.relu else peaks

    def _batch_statistics(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """For inputs of mean m and covariance S, output i has mean w_i m and variance w_i S w_i."""
        rows, weight = inputs.flatten(0, 1), self.linear.weight
        centre = rows.mean(dim=0)
        centred = rows - centre
        covariance = (centred.T @ centred).float() / len(rows)
        mean = (weight * centre).sum(dim=1)
        variance = (weight @ covariance * weight).sum(dim=1).clamp(min=0)
        if self.linear.bias is not None:
            mean = mean + self.linear.bias
        return _tracked(self.norm, mean, variance, len(rows))


class GroupedLayer(nn.Module):
    """`Layer` on [offset from the centre; feature] of each centre's neighbours: [B, M, K, D].

    The map is linear, so it runs once for each point and centre rather than for each pair.
    """

    def __init__(self, channels: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(3 + channels, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, points: Tensor, features: Tensor, centres: Tensor, rows: Tensor) -> Tensor:
        on_offsets, on_features = self.linear.weight[:, :3], self.linear.weight[:, 3:]
        with full_precision(points):
            values, anchors = dense(points, on_offsets), dense(centres, on_offsets)
        if features.shape[2]:
            values = values + dense(features, on_features)
        statistics = None
        if self.training:
            moments = difference_moments(values, anchors, rows)
            statistics = _tracked(self.norm, *moments, rows.numel())
        gain, shift = _affine(self.norm, statistics)
        dtype = product_dtype(points)
        return rectified_differences(values * gain, anchors * gain - shift, rows, dtype)


class ConditionedLinear(nn.Linear):
    """A linear map of [coordinates; code], where a cloud's points share its code [B, C].

    The result is float32, as bfloat16 would round away what sets a cloud's points apart.
    """

    def __init__(self, coordinates: int, code: int, outputs: int) -> None:
        super().__init__(coordinates + code, outputs)
        # At the scale of the whole fan-in, the wide code would drown the few coordinates.
        nn.init.uniform_(self.weight[:, :coordinates], -(coordinates**-0.5), coordinates**-0.5)

    def forward(self, coordinates: Tensor, code: Tensor) -> Tensor:  # type: ignore[override]
        split = coordinates.shape[-1]
        with full_precision(coordinates):
            bias = dense(code.float(), self.weight[:, split:], self.bias)
            return dense(coordinates, self.weight[:, :split]) + bias[:, None]


class CoordinateLayer(nn.Linear):
    """A linear map whose outputs are geometry, and so are float32 even under autocast."""

    def forward(self, inputs: Tensor) -> Tensor:
        with full_precision(inputs):
            return dense(inputs.float(), self.weight, self.bias)


def full_precision(like: Tensor) -> torch.autocast:
    """Suspends autocast on the device of `like`."""
    return torch.autocast(like.device.type, enabled=False)


def product_dtype(like: Tensor) -> torch.dtype:
    """The type that a matrix product of `like` has here."""
    device = like.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else like.dtype


def normalised(norm: nn.BatchNorm1d, values: Tensor) -> Tensor:
    return norm(values.flatten(0, -2)).view(values.shape)


@wrap_torch_function(lambda mean, variance, count: (mean,))
def batch_moments(mean: Tensor, variance: Tensor, count: int) -> tuple[Tensor, Tensor, int]:
    """Marks statistics over the batch, which data-parallel training pools among its workers."""
    return mean, variance, count


@wrap_torch_function(lambda total: (total,))
def batch_total(total: Tensor) -> Tensor:
    """Marks a loss that sums over the batch. Data-parallel training takes any other for a mean."""
    return total


@torch.no_grad()
def track(
    means: Tensor, variances: Tensor, mean: Tensor, variance: Tensor, count: int, momentum: float
) -> None:
    """Update the running `means` and `variances` with a batch of `count` rows."""
    means.lerp_(mean, momentum)
    variances.lerp_(variance * count / max(count - 1, 1), momentum)


def _tracked(
    norm: nn.BatchNorm1d, mean: Tensor, variance: Tensor, count: int
) -> tuple[Tensor, Tensor]:
    """The statistics for `norm` to use in training, given those of the `count` rows at hand."""
    mean, variance, count = batch_moments(mean, variance, count)
    running = norm.get_buffer("running_mean"), norm.get_buffer("running_var")
    track(*running, mean, variance, count, norm.momentum or 0)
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
    return nn.Sequential(*mlp(widths[:-1]), MaxPooledLayer(widths[-2], widths[-1]))


def head(widths: Sequence[int], dropout: float = 0.0, norm: bool = True) -> nn.Sequential:
    """An `mlp` with dropout, whose last layer is linear."""
    hidden = (part for layer in mlp(widths[:-1], norm) for part in (layer, nn.Dropout(dropout)))
    return nn.Sequential(*hidden, Layer(widths[-2], widths[-1], norm=False, relu=False))
