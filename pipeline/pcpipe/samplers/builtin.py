"""Samplers that need no training, and no torch. An entry in `BUILT_IN` gives each its name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pcpipe.ops.cpu.filters import sphere_points, voxel_points
from pcpipe.samplers.base import (
    Choice,
    CloudBatch,
    EvenSampler,
    Ranking,
    Sample,
    Sampler,
    SamplerInput,
)
from pcpipe.samplers.density import DensitySampler
from pcpipe.samplers.labels import LabelSampler
from pcpipe.samplers.spacing import farthest_samples, filtered_sample, sphere_rows, voxel_rows


class FarthestPoints(EvenSampler):
    """Exact FPS from the first point, which is how an empty ranking is completed."""

    def choose(self, inputs: Sequence[SamplerInput]) -> list[Choice]:
        return [Ranking() for _ in inputs]

    def spaced(
        self, batch: CloudBatch, spacings: Sequence[float], most: int, measure: bool
    ) -> list[Sample]:
        return farthest_samples(batch, spacings, most, measure)


class RandomPoints(Sampler):
    """Uniform draws without replacement. Each level is a prefix of the next."""

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, seeds, _ in inputs:
            size = batch.points.shape[1]
            rows = [np.random.default_rng(seed).permutation(size)[: counts[-1]] for seed in seeds]
            yield Ranking(np.array(rows), is_complete=True)


@dataclass(frozen=True)
class Filter(EvenSampler):
    """Thins each cloud to an even spacing, which is found anew for each count."""

    thin: Callable[[np.ndarray, int], np.ndarray]
    thin_to_spacing: Callable[[CloudBatch, float], np.ndarray]

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, _, _ in inputs:
            yield [
                Ranking(np.array([self.thin(xyz, count) for xyz in batch.points]), is_complete=True)
                for count in counts
            ]

    def spaced(
        self, batch: CloudBatch, spacings: Sequence[float], most: int, measure: bool
    ) -> list[Sample]:
        found = (self.thin_to_spacing(batch, spacing) for spacing in spacings)
        return [filtered_sample(batch, rows, most, measure) for rows in found]


BUILT_IN: dict[str, Sampler] = {
    "fps": FarthestPoints(),
    "random": RandomPoints(),
    "voxel": Filter(voxel_points, voxel_rows),
    "sphere": Filter(sphere_points, sphere_rows),
    "density": DensitySampler(),
    "labels": LabelSampler(),
}
