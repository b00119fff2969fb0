"""The `density` sampler, which lies between FPS and random draws.

FPS spends its points on a scan's sparse far field, and random draws lose small things. Here a point
weighs `(1 + 2 * steepness) / (spacing + fine spacing) ** 1.25` in weighted FPS. The steepness
favours poles, walls and the feet of things, where classes meet. The fine spacing, the cloud's
lower quartile, keeps the densest ground from taking too many points.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from pcpipe.ops.cpu.lanes import WIDTH, highest, load_xyz, lowest
from pcpipe.ops.cpu.morton import arrange
from pcpipe.ops.cpu.spacing import arranged_spacing
from pcpipe.ops.jit import as_kernel_input, kernel
from pcpipe.samplers.base import Choice, Ranking, Sampler, SamplerInput

QUARTILE_POINTS = 2048  # About this many points give the quartile.


class DensitySampler(Sampler):
    """Reads coordinates only, and takes z to be up. Each level is a prefix of the next."""

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for given in inputs:
            yield Ranking(weights=np.array([density_weights(xyz) for xyz in given.batch.points]))


def density_weights(xyz: np.ndarray) -> np.ndarray:
    """The float32 weight [N] of each point of a finite cloud [N, 3]."""
    points, rows, size, largest = arrange(as_kernel_input(xyz, np.float32), WIDTH, 2 * WIDTH)
    spacings = arranged_spacing(points, size, largest)
    some = np.sort(spacings[:: 1 + size // QUARTILE_POINTS])
    fine = some[len(some) // 4]
    nearness = fine / (spacings + fine)
    # Square roots round alike on every machine, and powers do not.
    nearness *= np.sqrt(np.sqrt(nearness))
    return _favour_steep(points, rows, nearness)


@kernel
def _favour_steep(points: np.ndarray, rows: np.ndarray, nearness: np.ndarray) -> np.ndarray:
    """Weights by row. Steepness is the height of a run of sorted points over its box's diagonal."""
    weights = np.empty(len(nearness), np.float32)
    for block in range(len(points) // WIDTH):
        x, y, z = load_xyz(points, block)
        wide, deep = np.float64(highest(x)) - lowest(x), np.float64(highest(y)) - lowest(y)
        tall = np.float64(highest(z)) - lowest(z)
        steepness = tall / np.sqrt(wide * wide + deep * deep + tall * tall) if tall else 0.0
        factor = np.float32(1 + 2 * steepness)
        for place in range(block * WIDTH, min((block + 1) * WIDTH, len(nearness))):
            weights[np.uint32(rows[place])] = factor * nearness[np.uint64(place)]
    return weights
