"""PointNet++ (Qi et al., 2017), with single-scale grouping."""

from torch import Tensor, nn

from pcpipe.config.networks import PointNet2Config, PointNet2SegConfig
from pcpipe.layers import head, mlp
from pcpipe.networks.abstraction import GlobalAbstraction, SetAbstraction
from pcpipe.networks.backbone import Backbone, PointSet, Propagation, propagate, with_context
from pcpipe.networks.base import one_hot

STAGE_LAYERS = 3


class _Encoder(Backbone):
    def __init__(self, config: PointNet2Config) -> None:
        sizes = zip(
            config.stage_inputs, config.widths, config.radii, config.neighbours, strict=True
        )
        stages = (SetAbstraction(a, b, STAGE_LAYERS, radius, k) for a, b, radius, k in sizes)
        super().__init__(config, stages)
        self.summary = GlobalAbstraction(config.widths[-1], config.global_widths)

    def embed(self, points: Tensor) -> Tensor:
        return points[..., : self.config.stage_inputs[0]]


class PointNet2(_Encoder):
    def __init__(self, config: PointNet2Config, classes: int, parts: int) -> None:
        super().__init__(config)
        self.head = head((config.global_widths[-1], *config.head_widths, classes), config.dropout)

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        return self.head(self.summary(levels[-1]))


class PointNet2Segmenter(_Encoder):
    def __init__(self, config: PointNet2SegConfig, classes: int, parts: int) -> None:
        super().__init__(config)
        self.classes = classes
        widths = config.decoder_widths
        # A step's first layer is as wide as the step before; the last step has a third layer.
        layers = [[a, b] for a, b in zip((widths[0], *widths), widths, strict=False)]
        layers[-1].append(widths[-1])
        coarse = (config.global_widths[-1], *widths[:-1])
        fine = (*reversed(config.widths), 3 + classes)
        self.decoder = nn.ModuleList(
            Propagation(a, b, step[0], mlp(step))
            for a, b, step in zip(coarse, fine, layers, strict=True)
        )
        self.head = head((widths[-1], *config.head_widths, parts), config.dropout)

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        points = levels[0].points
        whole = PointSet(points.new_zeros(len(points), 1, 3), self.summary(levels[-1])[:, None])
        finest = with_context(PointSet(points, points), one_hot(categories, self.classes, points))
        return self.head(propagate(self.decoder, whole, [finest, *levels[1:]]).features)
