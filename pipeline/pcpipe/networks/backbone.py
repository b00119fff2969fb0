"""What the hierarchical networks share: an encoder of stages, and feature propagation."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pcpipe.config.networks import BackboneConfig
from pcpipe.layers import normalised
from pcpipe.layers.downsampling import Centres, Downsampler, FarthestPoints
from pcpipe.networks.base import Network, Prediction
from pcpipe.ops.fused.dense import dense
from pcpipe.ops.interpolation import interpolate


class PointSet(NamedTuple):
    """One level of the hierarchy."""

    points: Tensor
    """[B, n, 3] float32, and never detached: a sampling layer learns through them."""
    features: Tensor
    """[B, n, C], where C may be zero."""


class Backbone(Network):
    """Each of the `stages` maps a `PointSet` and its `Centres` to the centres' features."""

    def __init__(self, config: BackboneConfig, stages: Iterable[nn.Module]) -> None:
        super().__init__()
        self.config = config
        self.stages = nn.ModuleList(stages)
        self.sampling: Downsampler = FarthestPoints()

    @abstractmethod
    def embed(self, points: Tensor) -> Tensor:
        """The features of the input points, whose attributes may follow their coordinates."""

    @abstractmethod
    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        """The output, from the input's level and each stage's."""

    def predict(
        self, points: Tensor, categories: Tensor | None = None, sampling: Downsampler | None = None
    ) -> Prediction:
        sampling = sampling or self.sampling
        xyz = points if points.shape[2] == 3 else points[..., :3].contiguous()
        cache = sampling.cache(xyz)
        levels, penalties = [PointSet(xyz, self.embed(points))], []
        for number, stage in enumerate(self.stages):
            level, size = levels[-1], levels[-1].points.shape[1]
            if (count := self.config.stage_size(number, size)) < size:
                centres = sampling.downsample(level.points, count, cache, level.features, number)
            else:
                centres = every_point(level.points)
            if centres.penalty is not None:
                penalties.append(centres.penalty)
            levels.append(PointSet(centres.points, stage(revised(level, centres), centres)))
        penalty = torch.stack(penalties).mean() if penalties else None
        return Prediction(self.decode(levels, categories), penalty)


def every_point(points: Tensor) -> Centres:
    rows = torch.arange(points.shape[1], device=points.device)
    return Centres(points, rows.expand(len(points), -1))


def revised(level: PointSet, centres: Centres) -> PointSet:
    """Put a sampling layer's features in the seeds' rows, where every kind of stage reads them."""
    if centres.seed_features is None:
        return level
    revised = centres.seed_features.to(level.features.dtype)
    rows = centres.seeds[..., None].expand_as(revised)
    return PointSet(level.points, level.features.scatter(1, rows, revised))


class Propagation(nn.Module):
    """Interpolates a coarse level's features at a fine one, joins its own, and applies layers."""

    def __init__(self, coarse: int, fine: int, outputs: int, rest: nn.Module) -> None:
        super().__init__()
        self.linear = nn.Linear(coarse + fine, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)
        self.rest = rest

    def forward(self, coarse: PointSet, fine: PointSet) -> PointSet:
        # Interpolation commutes with the linear map, which can thus run on the few coarse points.
        split = coarse.features.shape[2]
        own = dense(fine.features, self.linear.weight[:, split:])
        mapped = dense(coarse.features, self.linear.weight[:, :split])
        joined = own + interpolate(fine.points, coarse.points, mapped).to(own.dtype)
        return PointSet(fine.points, self.rest(normalised(self.norm, joined).relu()))


def propagate(steps: Iterable[nn.Module], coarse: PointSet, finer: Sequence[PointSet]) -> PointSet:
    """Propagate `coarse` through the `finer` levels, which are listed finest first."""
    for step, fine in zip(steps, reversed(finer), strict=True):
        coarse = step(coarse, fine)
    return coarse


def with_context(level: PointSet, *context: Tensor) -> PointSet:
    """Append each cloud's `context` [B, C] to the features of all its points."""
    shared = torch.cat(context, dim=1).to(level.features.dtype)[:, None]
    spread = shared.expand(-1, level.points.shape[1], -1)
    return PointSet(level.points, torch.cat([level.features, spread], dim=2))
