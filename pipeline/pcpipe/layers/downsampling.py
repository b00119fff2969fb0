"""Layers that choose a level's centres inside a hierarchical network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from torch import Tensor, nn

from pcpipe.ops.fps import farthest_points
from pcpipe.ops.interpolation import Blend
from pcpipe.ops.neighbours import gather


class Cache(NamedTuple):
    """What every level of one forward pass knows about the original cloud."""

    cloud: Tensor
    feature: Tensor | None = None


class Centres(NamedTuple):
    points: Tensor
    """[B, M, 3]"""
    seeds: Tensor
    """[B, M] the input row that each centre started from."""
    seed_features: Tensor | None = None
    """[B, M, C] to replace the seeds' features, from a layer that attends to features."""
    blend: Blend | None = None
    """Where the centres lie among the input points, from a layer that moves them."""
    penalty: Tensor | None = None
    """The layer's own loss, already weighted."""


class Downsampler(nn.Module, ABC):
    """Serves every level of a network, and keeps nothing from one call to the next."""

    def cache(self, cloud: Tensor) -> Cache:
        """Encode the original `cloud` [B, N, 3], once for all its levels."""
        return Cache(cloud)

    @abstractmethod
    def downsample(
        self,
        points: Tensor,
        count: int,
        cache: Cache,
        features: Tensor | None = None,
        level: int = 0,
    ) -> Centres:
        """Choose `count` centres for `points` [B, n, 3], which have `features` [B, n, C]."""

    def forward(self, points: Tensor, count: int, cache: Cache | None = None) -> Tensor:
        """The centres' coordinates. Without a `cache`, `points` is the original cloud."""
        return self.downsample(points, count, cache or self.cache(points)).points

    def cascade(self, cloud: Tensor, counts: Sequence[int]) -> list[Tensor]:
        """A level for each of the descending `counts`, each sampled from the one before."""
        cache, levels = self.cache(cloud), [cloud]
        for count in counts:
            levels.append(self(levels[-1], count, cache))
        return levels[1:]


class FarthestPoints(Downsampler):
    def downsample(
        self,
        points: Tensor,
        count: int,
        cache: Cache,
        features: Tensor | None = None,
        level: int = 0,
    ) -> Centres:
        seeds = farthest_points(points, count)
        return Centres(gather(points, seeds), seeds)


class PerLevel(Downsampler):
    """Gives each level a layer of its own, which takes the points, their features and a count."""

    def __init__(self, layers: Mapping[int, nn.Module]) -> None:
        super().__init__()
        self.layers = nn.ModuleDict({str(level): layer for level, layer in layers.items()})

    def downsample(
        self,
        points: Tensor,
        count: int,
        cache: Cache,
        features: Tensor | None = None,
        level: int = 0,
    ) -> Centres:
        return self.layers[str(level)](points, features, count)
