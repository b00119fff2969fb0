"""The `importance` sampler, which spends a scene's points where thinning would cost the most.

A small network reads the features of each cell, and predicts its *cost*: how much mIoU is lost
there when `density` thins the scene. Weighted FPS then keeps more points where that is high, and
each pick is then centred among the points that it stands for.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from pcpipe.config.methods import ImportanceConfig
from pcpipe.config.training import SceneConfig
from pcpipe.errors import InputError
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.modes import standard_modes
from pcpipe.samplers.base import Choice, Ranking, Sampler, SamplerInput
from pcpipe.samplers.importance_cells import (
    ATTRIBUTE_FEATURES,
    SCALES,
    SHAPE_FEATURES,
    centred,
    describe,
)
from pcpipe.samplers.learned import keep_freed_memory
from pcpipe.tasks.channels import Attributes, attribute_columns, attribute_count

BLOCK_CELLS = 2048  # Their activations stay in the cache, however large the scene.
LARGEST_FEATURE = 5.0  # In standard deviations, so that an unfamiliar scan cannot run wild.
LARGEST_LOG_COST = 6.0  # The mean cost is 1.


class ImportanceNetwork(nn.Module):
    """From features [cells, SCALES, F] to the logarithm of each cell's cost."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, config: ImportanceConfig) -> None:
        super().__init__()
        self.config = config
        attributes = attribute_count(SceneConfig(channels=config.channels))
        width = SHAPE_FEATURES + ATTRIBUTE_FEATURES * attributes
        self.register_buffer("mean", torch.zeros(SCALES, width))
        self.register_buffer("deviation", torch.ones(SCALES, width))
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise((SCALES * width, *config.widths)):
            self.layers.extend([nn.Linear(inputs, outputs), nn.ReLU(inplace=True)])
        self.layers.append(nn.Linear(config.widths[-1], 1))

    def forward(self, features: Tensor) -> Tensor:
        standard = (features - self.mean).div_(self.deviation)
        return self.layers(standard.clamp_(-LARGEST_FEATURE, LARGEST_FEATURE).flatten(1))[:, 0]


class ImportanceSampler(Sampler):
    """Reads coordinates, with z up, and its `channels`."""

    def __init__(self, network: ImportanceNetwork) -> None:
        self.network = network
        keep_freed_memory()

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, *_ in inputs:
            scenes = zip(batch.points_in_metres, batch.clouds, strict=True)
            found = [self._rows(points, cloud.attributes, counts) for points, cloud in scenes]
            yield [Ranking(np.array(rows), is_complete=True) for rows in zip(*found, strict=True)]

    def _rows(
        self, points: np.ndarray, attributes: Attributes, counts: list[int]
    ) -> list[np.ndarray]:
        weights = self.weights(points, attributes)
        (order,), _ = farthest_points(points[None], counts[-1], weights=weights[None])
        samples = [order[:count] for count in counts]
        return (
            [centred(points, rows) for rows in samples] if self.network.config.centre else samples
        )

    @torch.no_grad()
    def weights(self, points: np.ndarray, attributes: Attributes) -> np.ndarray:
        """[N] each point's weight in FPS, for finite `points` [N, 3] in metres."""
        config, device = self.network.config, self.network.mean.device
        cells = describe(points, measured_columns(config.channels, attributes, points))
        with standard_modes(device):
            blocks = torch.from_numpy(cells.features).split(BLOCK_CELLS)
            found = torch.cat([self.network(block.to(device)) for block in blocks])
        costs = np.exp(np.nan_to_num(found.numpy(force=True)).clip(max=LARGEST_LOG_COST))
        factors = (costs + config.least_cost) ** config.strength
        return cells.weights * factors.take(cells.of_points)


def measured_columns(
    channels: Sequence[str], attributes: Attributes, points: np.ndarray
) -> np.ndarray:
    """[N, A] the `channels`, with zeros for any that a scene lacks, as training also meets them."""
    columns = [np.zeros((len(points), 0), np.float32)]
    for channel in channels:
        reader = SceneConfig(channels=(channel,))
        try:
            columns.append(attribute_columns(reader, attributes, points))
        except InputError:
            columns.append(np.zeros((len(points), attribute_count(reader)), np.float32))
    return np.hstack(columns)
