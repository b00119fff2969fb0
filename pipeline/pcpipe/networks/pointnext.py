"""PointNeXt-S (Qian et al., 2022): PointNet++ with a stem, residual stages and scaled offsets."""

import torch
from torch import Tensor, nn

from pcpipe.config.networks import PointNeXtConfig, PointNeXtEncoderConfig, PointNeXtSegConfig
from pcpipe.layers import Layer, MaxPooledLayer, head
from pcpipe.networks.abstraction import GlobalAbstraction, SetAbstraction
from pcpipe.networks.backbone import Backbone, PointSet, Propagation, propagate, with_context
from pcpipe.networks.base import one_hot


class _Encoder(Backbone):
    def __init__(self, config: PointNeXtEncoderConfig) -> None:
        radii = (config.radius * config.radius_growth**n for n in range(len(config.widths)))
        sizes = zip(config.stage_inputs, config.widths, radii, config.neighbours, strict=True)
        stages = (
            SetAbstraction(a, b, config.stage_layers, radius, k, residual=True)
            for a, b, radius, k in sizes
        )
        super().__init__(config, stages)
        self.up = "xyz".index(config.up_axis) if config.up_axis else None
        self.stem = Layer(4 if config.up_axis else 3, config.stem_width, norm=False, relu=False)

    def embed(self, points: Tensor) -> Tensor:
        if self.up is None:
            return self.stem(points)
        heights = points[..., self.up, None]
        return self.stem(torch.cat([points, heights - heights.amin(dim=1, keepdim=True)], dim=2))


class PointNeXt(_Encoder):
    def __init__(self, config: PointNeXtConfig, classes: int, parts: int) -> None:
        super().__init__(config)
        self.summary = GlobalAbstraction(config.widths[-1], config.global_widths)
        self.head = head((config.global_widths[-1], *config.head_widths, classes), config.dropout)

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        return self.head(self.summary(levels[-1]))


class PointNeXtSegmenter(_Encoder):
    def __init__(self, config: PointNeXtSegConfig, classes: int, parts: int) -> None:
        super().__init__(config)
        self.classes = classes
        coarse, fine = list(reversed(config.widths)), list(reversed(config.stage_inputs))
        summaries = list(zip(coarse, config.context_widths, strict=False))
        self.summaries = nn.ModuleList(MaxPooledLayer(a, b) for a, b in summaries)
        coarse[-1] += classes + sum(width for _, width in summaries)
        self.decoder = nn.ModuleList(
            Propagation(a, b, b, Layer(b, b)) for a, b in zip(coarse, fine, strict=True)
        )
        self.head = head((3 * config.stem_width, *config.head_widths, parts), config.dropout)

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        deepest = zip(self.summaries, reversed(levels), strict=False)
        context = [summary(level.features) for summary, level in deepest]
        context.append(one_hot(categories, self.classes, levels[0].points))
        *steps, last = self.decoder
        # Interpolation preserves constants, so the context can join at the coarser level.
        finest = last(with_context(propagate(steps, levels[-1], levels[1:-1]), *context), levels[0])
        pooled = finest.features.amax(dim=1), finest.features.mean(dim=1)
        return self.head(with_context(finest, *pooled).features)
