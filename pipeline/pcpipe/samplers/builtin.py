"""Samplers that need no training, and no torch. An entry in `BUILT_IN` gives each its name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pcpipe.ops.cpu.filters import sphere_points, voxel_points
from pcpipe.samplers.base import Choice, Ranking, Sampler, SamplerInput


class FarthestPoints(Sampler):
    """Exact FPS from the first point, which is how an empty ranking is completed."""

    def choose(self, inputs: Sequence[SamplerInput]) -> list[Choice]:
        return [Ranking() for _ in inputs]


class RandomPoints(Sampler):
    """Uniform draws without replacement. Each level is a prefix of the next."""

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, seeds, _ in inputs:
            size = batch.points.shape[1]
            rows = [np.random.default_rng(seed).permutation(size)[: counts[-1]] for seed in seeds]
            yield Ranking(np.array(rows), is_complete=True)


@dataclass(frozen=True)
class Filter(Sampler):
    """Thins each cloud to an even spacing, which is found anew for each count."""

    thin: Callable[[np.ndarray, int], np.ndarray]

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, _, _ in inputs:
            yield [
                Ranking(np.array([self.thin(xyz, count) for xyz in batch.points]), is_complete=True)
                for count in counts
            ]


BUILT_IN: dict[str, Sampler] = {
    "fps": FarthestPoints(),
    "random": RandomPoints(),
    "voxel": Filter(voxel_points),
    "sphere": Filter(sphere_points),
}
