"""From clouds of any size and frame to the search's batches, and back."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch

from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.frames import enclosing_balls, to_unit_ball
from pcpipe.ops.modes import standard_modes, within_memory
from pcpipe.samplers.base import Request, Sample, Sampler
from pcpipe.samplers.guided.loss import SampleLoss, SearchSpace
from pcpipe.samplers.guided.network import GuidingNetwork
from pcpipe.samplers.guided.search import search
from pcpipe.tasks.channels import channels_of
from pcpipe.tasks.task import Task

BATCH = 16
"""Always this many, padded with copies: products round differently for different shapes."""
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

    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        return self.select_many([Request(clouds, resolutions, seeds, [{}] * len(clouds))])[0]

    def select_many(self, requests: Sequence[Request]) -> list[list[Sample]]:
        samples: list[list[Sample]] = [[] for _ in requests]
        # The caller's own modes would stop the search's gradients, or change its rounding.
        with torch.inference_mode(False), standard_modes(self.device):
            for size in sorted({size for request in requests for size in request.resolutions}):
                asking = [i for i, request in enumerate(requests) if size in request.resolutions]
                found = self._samples([requests[i] for i in asking], size)
                for i, sample in zip(asking, found, strict=True):
                    samples[i].append(sample)
        return samples

    def _samples(self, requests: Sequence[Request], size: int) -> Iterator[Sample]:
        """Clouds with no point to spare need no search."""
        found = self._rows([each for each in requests if size < each.clouds.shape[1]], size)
        for clouds, *_ in requests:
            rows = np.empty((len(clouds), size if size < clouds.shape[1] else 0), np.int64)
            for own in rows if rows.size else ():
                own[:] = next(found)
            yield Sample.completed(clouds, rows, size)

    def _rows(self, requests: Sequence[Request], size: int) -> Iterator[np.ndarray]:
        clouds = (pair for r in requests for pair in zip(r.clouds, r.attributes, strict=True))
        is_batched = size <= ALONE_ABOVE and not all(guide.is_random for guide in self.guides)
        together = BATCH if is_batched else 1
        while batch := list(islice(clouds, together)):
            points = max(len(cloud) for cloud, _ in batch)
            run = partial(self._search, batch, size)
            for rows in within_memory(run, len(batch), points, self.device, together):
                yield from rows

    def _search(
        self, batch: Sequence[CloudWithAttributes], size: int, part: slice
    ) -> list[np.ndarray]:
        spaces, pools = zip(*(self._search_space(*each, size) for each in batch[part]), strict=True)
        padded = spaces + spaces[:1] * (part.stop - part.start - len(spaces))
        rows = search(SampleLoss(self.guides, SearchSpace.stack(padded)), self.effort).cpu().numpy()
        return [pool[own] for pool, own in zip(pools, rows, strict=False)]

    @torch.no_grad()
    def _search_space(
        self, cloud: np.ndarray, attributes: Mapping[str, np.ndarray], size: int
    ) -> tuple[SearchSpace, np.ndarray]:
        """Also the cloud's rows that the subject's own stand for."""
        balls = enclosing_balls(cloud[None])
        (unit,), pool = to_unit_ball(cloud[None], *balls), np.arange(len(cloud))
        if len(cloud) > (most := max(POOL_POINTS, 4 * size)):
            (pool,), _ = farthest_points(unit[None], most)
        inputs = []
        for task in (guide.task for guide in self.guides):
            (channels,) = channels_of(task.config, unit[None], balls, [attributes])
            inputs.append(torch.from_numpy(np.hstack([unit[pool], channels[pool]])).to(task.device))
        return SearchSpace.of(inputs, self.guides, size), pool
