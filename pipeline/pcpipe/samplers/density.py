"""The `density` sampler, which lies between FPS and random draws."""

from collections.abc import Iterator, Sequence

import numpy as np

from pcpipe.ops.cpu.spacing import local_spacing
from pcpipe.samplers.base import Choice, Ranking, Sampler, SamplerInput


class DensitySampler(Sampler):
    """Weighted FPS that favours dense regions. It reads coordinates only, and its levels nest."""

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for given in inputs:
            yield Ranking(weights=np.array([density_weights(xyz) for xyz in given.batch.points]))


def density_weights(xyz: np.ndarray) -> np.ndarray:
    """The weight [N] of each point of `xyz` [N, 3] in weighted FPS."""
    spacings = local_spacing(xyz)
    return spacings.min() / spacings
