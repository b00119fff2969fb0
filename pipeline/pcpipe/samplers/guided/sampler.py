"""The guided sampler, which turns clouds of any size and frame into batches for the search."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from pcpipe.ops.modes import standard_modes, within_memory
from pcpipe.samplers.base import Ranking, Sampler, SamplerInput, report_progress
from pcpipe.samplers.guided.loss import SampleLoss, SearchSpace
from pcpipe.samplers.guided.network import POOL_POINTS, GuidingNetwork, full_passes
from pcpipe.samplers.guided.search import Methods, search
from pcpipe.tasks.task import Task

BATCH = 16  # A short batch is padded with copies, as products round differently in other shapes.
ALONE_ABOVE = 256  # A larger sample is enough work for a call by itself.


class _Wanted(NamedTuple):
    points: np.ndarray
    attributes: Mapping[str, np.ndarray]
    sizes: list[int]


class _Prepared(NamedTuple):
    space: SearchSpace
    pool: np.ndarray
    """The row of the cloud that each of the space's points came from."""


class GuidedSampler(Sampler):
    """Needs no training and no labels. A cloud's sample depends on that cloud alone."""

    together = 8 * BATCH

    def __init__(self, tasks: Sequence[Task], effort: float = 1.0) -> None:
        self.device, self.effort = tasks[0].device, effort
        with standard_modes(self.device):
            self.guides = [GuidingNetwork(task) for task in tasks]
            methods = Methods.of(self.guides)
        self.description = f"Search: {methods}."
        # Alone, a cloud stops without waiting for others, and a CPU loses little on a slow network.
        self._goes_alone = methods.is_costly and self.device.type == "cpu"
        self._goes_alone |= all(guide.is_random for guide in self.guides)

    def choose(self, inputs: Sequence[SamplerInput]) -> list[list[Ranking]]:
        # A sample of all of a cloud's points needs no search, and keeps the order of FPS.
        clouds = [
            _Wanted(points, cloud.attributes, [size for size in counts if size < len(points)])
            for batch, counts, _, _ in inputs
            for points, cloud in zip(batch.points, batch.clouds, strict=True)
        ]
        # The caller's own modes would stop the search's gradients, or change its rounding.
        with torch.inference_mode(False), standard_modes(self.device):
            largest = max(len(cloud.points) for cloud in clouds)
            run, width = partial(self._search, clouds), 1 if self._goes_alone else BATCH
            parts = within_memory(run, len(clouds), largest, self.device, width)
        found, choices = (by_size for part in parts for by_size in part), []
        for batch, counts, _, _ in inputs:
            own = list(islice(found, len(batch.clouds)))
            choices.append(
                [Ranking(np.array([c[n] for c in own]) if n in own[0] else None) for n in counts]
            )
        return choices

    def _search(self, clouds: Sequence[_Wanted], part: slice) -> list[dict[int, np.ndarray]]:
        """The rows of some of the clouds, by the size of the sample."""
        prepared = [self._prepare(cloud) for cloud in clouds[part]]
        found: list[dict[int, np.ndarray]] = [{} for _ in prepared]
        for size in sorted({size for own in prepared for size in own}):
            members = [i for i, own in enumerate(prepared) if size in own]
            width = part.stop - part.start if size <= ALONE_ABOVE else 1
            for start in range(0, len(members), width):
                some = members[start : start + width]
                spaces = [prepared[i][size].space for i in some]
                batch = SearchSpace.stack(spaces + spaces[:1] * (width - len(spaces)))
                rows = search(SampleLoss(self.guides, batch, self.effort), self.effort)
                for i, own in zip(some, rows.cpu().numpy(), strict=False):
                    found[i][size] = prepared[i][size].pool[own]
                report_progress(len(some))
        return found

    @torch.no_grad()
    def _prepare(self, cloud: _Wanted) -> dict[int, _Prepared]:
        """A search space for each size. They share the networks' passes over the full cloud."""
        prepared, limit = {}, 0
        for size in cloud.sizes:
            if limit < (wanted := min(max(POOL_POINTS, 4 * size), len(cloud.points))):
                limit = wanted
                passes, pool = full_passes(self.guides, cloud.points, cloud.attributes, limit)
            prepared[size] = _Prepared(SearchSpace.of(passes, self.guides, size), pool)
        return prepared
