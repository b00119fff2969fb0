"""Critical points (Qi et al., 2017): those on which a network's max-pooled features rest.

They are chosen without the network's head, and so without its answer, which leaves them an honest
picture of the shape. That is what makes them better training data than `guided` samples.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional

from pcpipe.errors import UsageError
from pcpipe.ops.fused.cover import refill
from pcpipe.ops.modes import standard_modes
from pcpipe.samplers.base import Ranking, Sampler, SamplerInput
from pcpipe.samplers.guided.network import GuidingNetwork, full_passes
from pcpipe.tasks.task import Task

CRITICAL_POINTS = 32  # FPS picks the rest, as networks that group neighbours need even samples.


class CriticalSampler(Sampler):
    """Needs no training and no labels. Each resolution is a prefix of the next."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.device = tasks[0].device
        with standard_modes(self.device):
            self.guides = [GuidingNetwork(task) for task in tasks]
        if not all(guide.pooling for guide in self.guides):
            raise UsageError(
                "`critical` needs a network that max-pools the features of all its input points, "
                "as PointNet and DGCNN do; choose another --task, or use --sampler fps, which "
                "stores this one's soft labels too"
            )

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Ranking]:
        for batch, counts, _, _ in inputs:
            count = min(counts[-1], CRITICAL_POINTS)
            clouds = zip(batch.points, batch.clouds, strict=True)
            with standard_modes(self.device):
                rows = [self._rows(points, cloud.attributes, count) for points, cloud in clouds]
            yield Ranking(np.array(rows))

    def _rows(
        self, cloud: np.ndarray, attributes: Mapping[str, np.ndarray], count: int
    ) -> np.ndarray:
        """Greedily pick the points that leave the pooled features least short of the cloud's."""
        passes, pool = full_passes(self.guides, cloud, attributes)
        features = torch.cat([each.features for each in passes if each.features is not None], 1)
        peaks, winners = features.max(dim=0)
        critical = winners.unique()
        # The best of these over a sample is minus its squared shortfall in that channel.
        merits = (features[critical] - peaks).square_().neg_().nan_to_num_()
        # Row 0 is the empty sample, which has the worst of each channel.
        table = torch.cat([merits.amin(dim=0, keepdim=True), merits])[None]
        held = torch.zeros(1, 1, dtype=torch.long, device=self.device)
        barred = functional.pad(held.bool(), (0, len(merits)))
        weights = -torch.ones_like(table[:, 0])
        picks = refill(table, weights, held, barred, min(count, len(critical)))[0] - 1
        # If there are too few, they repeat, and FPS then replaces the repeats.
        return np.resize(pool[critical[picks].cpu().numpy()], count)
