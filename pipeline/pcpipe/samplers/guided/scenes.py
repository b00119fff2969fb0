"""The guided sampler on scenes, where a segmenter's answers stand in for the true labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from pcpipe.samplers.base import Choice, CloudBatch, Ranking, Sampler, SamplerInput
from pcpipe.samplers.labels import label_rows
from pcpipe.tasks.task import Task


class SceneGuidedSampler(Sampler):
    """Keeps the points from which the answers on the whole scene are best recovered."""

    gives_answers = True
    description = "Search: that of `labels`, on the segmenter's answers for each whole scene."

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = tasks

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, _, _ in inputs:
            clouds = [(xyz, self._answers(batch, i)) for i, xyz in enumerate(batch.points)]
            yield [
                Ranking(np.array([label_rows(*each, count) for each in clouds]), is_complete=True)
                for count in counts
            ]

    def _answers(self, batch: CloudBatch, i: int) -> np.ndarray:
        """With several networks, each combination of their answers counts as a class."""
        points, attributes = batch.points_in_metres[i], batch.clouds[i].attributes
        first, *others = (task.segment(points, attributes) for task in self.tasks)
        for answers in others:
            first = np.unique(first * (answers.max() + 2) + answers, return_inverse=True)[1]
        return first
