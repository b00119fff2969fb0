"""Samplers that need no training, and no torch."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pcpipe.ops.cpu.filters import sphere_points, voxel_points
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.samplers.base import Sample, Sampler


class FarthestPoints(Sampler):
    """Exact FPS from the first point. Each resolution is a prefix of the next."""

    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        return _prefixes(clouds, resolutions, given=None)


class Chooser(Sampler):
    """A sampler that can also give rows alone, as measuring them may cost more than choosing."""

    @abstractmethod
    def choose(self, cloud: np.ndarray, count: int, seed: int) -> np.ndarray:
        """The `count` rows that `select` takes of a finite float32 `cloud` [N, 3]."""


class RandomPoints(Chooser):
    """Uniform draws without replacement. Each resolution is a prefix of the next."""

    def choose(self, cloud: np.ndarray, count: int, seed: int) -> np.ndarray:
        return np.random.default_rng(seed).permutation(len(cloud))[:count]

    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        pairs = zip(clouds, seeds, strict=True)
        drawn = np.stack([self.choose(cloud, resolutions[-1], seed) for cloud, seed in pairs])
        return _prefixes(clouds, resolutions, drawn)


@dataclass(frozen=True)
class Filter(Chooser):
    """Thins each cloud to an even spacing, found anew for each resolution."""

    thin: Callable[[np.ndarray, int], np.ndarray]

    def choose(self, cloud: np.ndarray, count: int, seed: int) -> np.ndarray:
        return self.thin(cloud, count)

    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        return [
            Sample.completed(clouds, np.stack([self.thin(cloud, size) for cloud in clouds]), size)
            for size in resolutions
        ]


def _prefixes(
    clouds: np.ndarray, resolutions: Sequence[int], given: np.ndarray | None
) -> list[Sample]:
    rows, gaps = farthest_points(clouds, resolutions[-1], given, stops=resolutions)
    return [Sample.of_gaps(rows[:, :size], gaps[:, i]) for i, size in enumerate(resolutions)]


BUILT_IN: dict[str, Sampler] = {
    "fps": FarthestPoints(),
    "random": RandomPoints(),
    "voxel": Filter(voxel_points),
    "sphere": Filter(sphere_points),
}
