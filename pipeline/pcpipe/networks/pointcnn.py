"""PointCNN (Li et al., 2018): convolutions over neighbours, ordered by a predicted matrix."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from pcpipe.config.networks import PointCNNConfig, PointCNNSegConfig
from pcpipe.layers import Layer, normalised
from pcpipe.layers.downsampling import Centres
from pcpipe.networks.backbone import Backbone, PointSet, every_point, propagate
from pcpipe.ops.neighbours import gather, padded_knn


class _Encoder(Backbone):
    def __init__(self, config: PointCNNConfig) -> None:
        sizes = zip(
            config.stage_inputs, config.widths, config.neighbours, config.dilations, strict=True
        )
        stages = (XConv(a, b, k, d, math.ceil(b / a) if a else 4) for a, b, k, d in sizes)
        super().__init__(config, stages)
        position = config.widths[-1] // 4
        self.position = _elu_mlp(3, position, position)
        self.deepest_width = config.widths[-1] + position

    def embed(self, points: Tensor) -> Tensor:
        return points[..., :0]

    def located(self, level: PointSet) -> PointSet:
        """X-Convs see only offsets, so the deepest level is also told where its points are."""
        return PointSet(
            level.points, torch.cat([level.features, self.position(level.points)], dim=2)
        )


class PointCNN(_Encoder):
    def __init__(self, config: PointCNNConfig, classes: int, parts: int) -> None:
        super().__init__(config)
        self.head = _head(config, self.deepest_width, classes)

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        return self.head(self.located(levels[-1]).features).mean(dim=1)


class PointCNNSegmenter(_Encoder):
    """As published, it reads no category."""

    def __init__(self, config: PointCNNSegConfig, classes: int, parts: int) -> None:
        super().__init__(config)
        widths = (*reversed(config.widths), config.widths[0])
        coarse, fine = (self.deepest_width, *widths[:-1]), (self.deepest_width, *widths[1:])
        patches = config.decoder_neighbours, config.decoder_dilations
        self.decoder = nn.ModuleList(map(_Deconvolution, coarse, fine, widths, *patches))
        self.head = _head(config, widths[-1], parts)

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        deepest = self.located(levels[-1])
        # The first and last steps of the decoder refine a level without upsampling it.
        finer = [levels[1], *levels[1:-1], deepest]
        return self.head(propagate(self.decoder, deepest, finer).features)


class XConv(nn.Module):
    """Weighs and orders k neighbours by a predicted matrix, then convolves them separably."""

    def __init__(self, inputs: int, outputs: int, k: int, dilation: int, multiplier: int) -> None:
        super().__init__()
        self.k, self.dilation = k, dilation
        lifted = inputs // 4 if inputs else outputs // 2
        self.lift = _elu_mlp(3, lifted, lifted)
        self.matrix = nn.Sequential(
            _elu_mlp(3 * k, k * k), _ColumnLayer(k), nn.ELU(), _ColumnLayer(k)
        )
        self.depthwise = _uniform((multiplier, k, lifted + inputs), k)
        self.pointwise = _elu_mlp(multiplier * (lifted + inputs), outputs)

    def forward(self, level: PointSet, centres: Centres) -> Tensor:
        points, features = level
        dilation = min(self.dilation, max(points.shape[1] // self.k, 1))
        rows = padded_knn(centres.points, points, self.k * dilation)[..., ::dilation]
        offsets = gather(points, rows) - centres.points[:, :, None]
        grouped = self.lift(offsets)
        if features.shape[2]:
            grouped = torch.cat([grouped, gather(features, rows)], dim=3)
        ordered = self.matrix(offsets.flatten(2)).unflatten(2, (self.k, self.k)) @ grouped
        filtered = [(ordered * taps).sum(dim=2) for taps in self.depthwise.to(ordered.dtype)]
        return self.pointwise(torch.cat(filtered, dim=2))


class _ColumnLayer(nn.Module):
    """The depthwise layer on a flattened K x K matrix: each column has a linear map of its own."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.weight = _uniform((k, k, k), k)
        self.norm = nn.BatchNorm1d(k * k)

    def forward(self, entries: Tensor) -> Tensor:
        matrices = entries.unflatten(2, self.weight.shape[:2])
        return normalised(
            self.norm, torch.einsum("bmrc,cro->bmco", matrices, self.weight).flatten(2)
        )


class _Deconvolution(nn.Module):
    """An X-Conv from a coarse level to a fine one, fused with the fine one's features."""

    def __init__(self, coarse: int, fine: int, outputs: int, k: int, dilation: int) -> None:
        super().__init__()
        self.convolution = XConv(coarse, outputs, k, dilation, multiplier=1)
        self.fuse = _elu_mlp(outputs + fine, outputs)

    def forward(self, coarse: PointSet, fine: PointSet) -> PointSet:
        carried = self.convolution(coarse, every_point(fine.points))
        return PointSet(fine.points, self.fuse(torch.cat([carried, fine.features], dim=2)))


def _elu_mlp(*widths: int) -> nn.Sequential:
    layers = (Layer(a, b, relu=False) for a, b in pairwise(widths))
    return nn.Sequential(*(part for layer in layers for part in (layer, nn.ELU())))


def _head(config: PointCNNConfig, inputs: int, outputs: int) -> nn.Sequential:
    last = Layer(config.head_widths[-1], outputs, norm=False, relu=False)
    return nn.Sequential(_elu_mlp(inputs, *config.head_widths), nn.Dropout(config.dropout), last)


def _uniform(shape: tuple[int, ...], fan_in: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-(fan_in**-0.5), fan_in**-0.5))
