"""Running a sampler of objects, such as PCDNet or GCD, on a scene one window at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from pcpipe.config.level import Level
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.samplers.base import Choice, CloudBatch, Ranking, Sampler, SamplerInput
from pcpipe.samplers.run import run_sampler
from pcpipe.tasks.windows import windows


class WindowedSampler(Sampler):
    """Each window of up to `size` points keeps as many as FPS of the whole scene puts there.

    Both methods start from FPS, so a network that moves no point gives about FPS's sample.
    """

    def __init__(self, sampler: Sampler, size: int) -> None:
        self.sampler, self.size = sampler, size

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, *_ in inputs:
            found = [self._rows(points, counts) for points in batch.points_in_metres]
            yield [Ranking(np.array(rows), is_complete=True) for rows in zip(*found, strict=True)]

    def _rows(self, points: np.ndarray, counts: list[int]) -> list[np.ndarray]:
        ranks = np.full(len(points), counts[-1])
        ranks[farthest_points(points[None], counts[-1])[0][0]] = np.arange(counts[-1])
        kept: list[list[np.ndarray]] = [[] for _ in counts]
        for window in windows(points, self.size, 0):
            rows = window.rows[window.is_core]
            shares = np.searchsorted(np.sort(ranks[rows]), counts).tolist()
            wanted = [(own, Level.of(n)) for own, n in zip(kept, shares, strict=True) if n]
            batch, levels = CloudBatch.of_points(points[rows][None]), [each for _, each in wanted]
            (samples,) = run_sampler(self.sampler, [batch], levels, measure=False)
            for (own, _), sample in zip(wanted, samples, strict=True):
                own.append(rows[sample.rows[0]])
        return [np.concatenate(own) for own in kept]
