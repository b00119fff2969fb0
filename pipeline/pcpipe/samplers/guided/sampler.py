"""The guided sampler, which turns clouds of any size and frame into batches for the search."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch

from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.frames import enclosing_balls, to_unit_ball
from pcpipe.ops.modes import standard_modes, within_memory
from pcpipe.samplers.base import Ranking, Sampler, SamplerInput
from pcpipe.samplers.guided.loss import SampleLoss, SearchSpace
from pcpipe.samplers.guided.network import GuidingNetwork
from pcpipe.samplers.guided.search import search
from pcpipe.tasks.channels import channels_of
from pcpipe.tasks.task import Task

BATCH = 16  # A short batch is padded with copies, as products round differently in other shapes.
ALONE_ABOVE = 256  # A larger sample is enough work for a call by itself.
POOL_POINTS = 8192  # This many FPS points, or four times the sample, stand for a larger cloud.

CloudWithAttributes = tuple[np.ndarray, Mapping[str, np.ndarray]]


class GuidedSampler(Sampler):
    """Needs no training and no labels. A cloud's sample depends on that cloud alone."""

    together = 8 * BATCH

    def __init__(self, tasks: Sequence[Task], effort: float = 1.0) -> None:
        self.device, self.effort = tasks[0].device, effort
        with standard_modes(self.device):
            self.guides = [GuidingNetwork(task) for task in tasks]

    def choose(self, inputs: Sequence[SamplerInput]) -> list[list[Ranking]]:
        # A sample of all of a cloud's points needs no search, and keeps the order of FPS.
        rankings = [dict.fromkeys(given.counts, Ranking()) for given in inputs]
        for size in sorted({count for given in inputs for count in given.counts}):
            wanted = [
                (given.batch, by_count)
                for given, by_count in zip(inputs, rankings, strict=True)
                if size in given.counts and size < given.batch.points.shape[1]
            ]
            clouds = [
                (points, cloud.attributes)
                for batch, _ in wanted
                for points, cloud in zip(batch.points, batch.clouds, strict=True)
            ]
            found = iter(self._rows(clouds, size))
            for batch, by_count in wanted:
                by_count[size] = Ranking(np.array(list(islice(found, len(batch.clouds)))))
        return [list(by_count.values()) for by_count in rankings]

    def _rows(self, clouds: Sequence[CloudWithAttributes], size: int) -> list[np.ndarray]:
        is_batched = size <= ALONE_ABOVE and not all(guide.is_random for guide in self.guides)
        largest = max((len(points) for points, _ in clouds), default=0)
        run = partial(self._search, clouds, size)
        # The caller's own modes would stop the search's gradients, or change its rounding.
        with torch.inference_mode(False), standard_modes(self.device):
            parts = within_memory(
                run, len(clouds), largest, self.device, BATCH if is_batched else 1
            )
        return [rows for part in parts for rows in part]

    def _search(
        self, clouds: Sequence[CloudWithAttributes], size: int, part: slice
    ) -> list[np.ndarray]:
        spaces, pools = zip(*(self._prepare(*each, size) for each in clouds[part]), strict=True)
        padded = spaces + spaces[:1] * (part.stop - part.start - len(spaces))
        rows = search(SampleLoss(self.guides, SearchSpace.stack(padded)), self.effort).cpu().numpy()
        return [pool[own] for pool, own in zip(pools, rows, strict=False)]

    @torch.no_grad()
    def _prepare(
        self, cloud: np.ndarray, attributes: Mapping[str, np.ndarray], size: int
    ) -> tuple[SearchSpace, np.ndarray]:
        """The cloud's search space, and the row of the cloud that each of its points came from."""
        balls, limit = enclosing_balls(cloud[None]), max(POOL_POINTS, 4 * size)
        (unit,), pool = to_unit_ball(cloud[None], *balls), np.arange(len(cloud))
        if len(cloud) > limit:
            (pool,), _ = farthest_points(unit[None], limit)
        inputs = []
        for task in (guide.task for guide in self.guides):
            (channels,) = channels_of(task.config, unit[None], balls, [attributes])
            inputs.append(torch.from_numpy(np.hstack([unit[pool], channels[pool]])).to(task.device))
        return SearchSpace.of(inputs, self.guides, size), pool
