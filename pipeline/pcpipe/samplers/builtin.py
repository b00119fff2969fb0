"""Samplers that need no training, and no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pcpipe.ops.cpu_filters import sphere_points, voxel_points
from pcpipe.ops.cpu_fps import farthest_points
from pcpipe.samplers.base import Sample, Sampler


class FarthestPoints(Sampler):
    """Exact FPS from the first point. Each resolution is a prefix of the next."""

    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        return _prefixes(clouds, resolutions, given=None)


class RandomPoints(Sampler):
    """Uniform draws without replacement. Each resolution is a prefix of the next."""

    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        orders = (np.random.default_rng(seed).permutation(clouds.shape[1]) for seed in seeds)
        return _prefixes(clouds, resolutions, np.stack([o[: resolutions[-1]] for o in orders]))


@dataclass(frozen=True)
class Filter(Sampler):
    """Thins each cloud to an even spacing, found anew for each resolution."""

    choose: Callable[[np.ndarray, int], np.ndarray]

    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        return [
            Sample.completed(clouds, np.stack([self.choose(cloud, size) for cloud in clouds]), size)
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
