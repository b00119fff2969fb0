"""PointMLP (Ma et al., 2022): residual MLPs on neighbourhoods, normalised about their centres."""

import torch
from torch import Tensor, nn

from pcpipe.config.networks import PointMLPConfig, PointMLPSegConfig
from pcpipe.layers import Layer, MaxPooledLayer, head, mlp, normalised
from pcpipe.layers.downsampling import Centres
from pcpipe.networks.backbone import Backbone, PointSet, Propagation, propagate, with_context
from pcpipe.networks.base import one_hot
from pcpipe.ops.fused.dense import dense
from pcpipe.ops.interpolation import blended
from pcpipe.ops.neighbours import gather, knn

EPSILON = 1e-5


class _Encoder(Backbone):
    def __init__(self, config: PointMLPConfig, with_offsets: bool) -> None:
        sizes = zip(config.stage_inputs, config.widths, config.neighbours, strict=True)
        stages = (_Stage(a, b, k, config.blocks, with_offsets) for a, b, k in sizes)
        super().__init__(config, stages)
        self.stem = Layer(3, config.stem_width)

    def embed(self, points: Tensor) -> Tensor:
        return self.stem(points)


class PointMLP(_Encoder):
    def __init__(self, config: PointMLPConfig, classes: int, parts: int) -> None:
        super().__init__(config, with_offsets=False)
        self.head = head((config.widths[-1], *config.head_widths, classes), config.dropout)

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        return self.head(levels[-1].features.amax(dim=1))


class PointMLPSegmenter(_Encoder):
    def __init__(self, config: PointMLPSegConfig, classes: int, parts: int) -> None:
        super().__init__(config, with_offsets=True)
        self.classes = max(classes, 1)
        widths, context = config.decoder_widths, config.context_width
        coarse = (config.widths[-1], *widths[:-1])
        self.decoder = nn.ModuleList(
            Propagation(a, b, width, _residual_blocks(width, config.decoder_blocks))
            for a, b, width in zip(coarse, reversed(config.stage_inputs), widths, strict=True)
        )
        channels = (config.stem_width, *config.widths)
        self.summaries = nn.ModuleList(MaxPooledLayer(width, context) for width in channels)
        self.shape = Layer(len(channels) * context, context)
        # Not normalised, as a batch may well hold a single category.
        self.category = mlp((self.classes, context, context), norm=False)
        self.head = head((widths[-1] + 2 * context, *config.head_widths, parts), config.dropout)

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        pooled = [pool(level.features) for pool, level in zip(self.summaries, levels, strict=True)]
        shape = self.shape(torch.cat(pooled, dim=1))
        category = self.category(one_hot(categories, self.classes, levels[0].points))
        finest = propagate(self.decoder, levels[-1], levels[:-1])
        return self.head(with_context(finest, shape, category).features)


class _Stage(nn.Module):
    def __init__(
        self, inputs: int, outputs: int, neighbours: int, blocks: int, with_offsets: bool
    ) -> None:
        super().__init__()
        self.neighbours, self.with_offsets = neighbours, with_offsets
        grouped = inputs + 3 if with_offsets else inputs
        self.gain = nn.Parameter(torch.ones(grouped))
        self.shift = nn.Parameter(torch.zeros(grouped))
        self.linear = nn.Linear(grouped + inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)
        self.before_pooling = _residual_blocks(outputs, blocks)
        self.after_pooling = _residual_blocks(outputs, blocks)

    def forward(self, level: PointSet, centres: Centres) -> Tensor:
        points, features = level
        rows = knn(centres.points, points, min(self.neighbours, points.shape[1]))
        # The classifier sees no coordinates, so a sampler learns only if features move with them.
        own = blended(features, centres.blend) if centres.blend else gather(features, centres.seeds)
        differences = gather(features, rows).float() - own[:, :, None]
        if self.with_offsets:
            offsets = gather(points, rows) - centres.points[:, :, None]
            differences = torch.cat([differences, offsets], dim=3)
        variance = differences.flatten(1).var(dim=1, correction=0).clamp(min=EPSILON**2)
        scale = self.gain / (variance.sqrt() + EPSILON)[:, None, None, None]

        # The shift and the centre's feature are the same for all of a group's neighbours.
        on_group, on_centre = self.linear.weight.tensor_split([len(self.gain)], dim=1)
        shared = dense(own, on_centre, on_group @ self.shift)
        groups = normalised(self.norm, dense(differences * scale, on_group) + shared[:, :, None])
        return self.after_pooling(self.before_pooling(groups.relu()).amax(dim=2))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(Layer(width, width), Layer(width, width, relu=False))

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs + self.layers(inputs)).relu_()


def _residual_blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(_Residual(width) for _ in range(count)))
