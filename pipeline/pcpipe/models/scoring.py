"""Giving a batch of clouds, and samples of it, to a frozen task network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcpipe.ops.confusion import confusion
from pcpipe.ops.frames import to_unit_ball
from pcpipe.samplers.base import CloudBatch, Sample, take_rows
from pcpipe.tasks.metrics import SCENE_MIOU

if TYPE_CHECKING:
    from pcpipe.tasks.task import Task


def unit_points(batch: CloudBatch, sample: Sample | None = None) -> np.ndarray:
    """The clouds, or their sample, in the unit ball of the full clouds."""
    if sample is None:
        return to_unit_ball(batch.points, *batch.balls)
    points = take_rows(batch.points, sample.rows) if sample.moved is None else sample.moved
    return to_unit_ball(points, *batch.balls)


def score_samples(
    task: "Task", batch: CloudBatch, samples: Sequence[Sample] = (), soften: bool = False
) -> list[dict[str, np.ndarray]]:
    """The task's statistics of the full clouds, and then those of each sample.

    With `soften`, a classifier's `soft_label` is among the first.
    """
    if task.segments_scenes:
        return [
            {SCENE_MIOU.statistic: count_answers(task, batch, each)[0]} for each in (None, *samples)
        ]
    targets = task.targets(unit_points(batch), batch.clouds, batch.balls)
    sampled = (task.measure(targets, unit_points(batch, each), each.rows) for each in samples)
    return [task.measure(targets, soften=soften), *sampled]


def count_answers(
    task: "Task", batch: CloudBatch, sample: Sample | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """[B] each scene's `Confusion` when only `sample` is seen, and [B] the answers behind it.

    Both are None for a scene without labels.
    """
    counts, answers = np.full((2, len(batch.clouds)), None, object)
    for i, cloud in enumerate(batch.clouds):
        if cloud.classes() is not None:
            kept = None if sample is None else sample.rows_of(i)
            answers[i] = segment_sample(task, batch, i, sample)
            counts[i] = confusion(cloud, kept, answers[i])
    return counts, answers


def segment_sample(
    task: "Task", batch: CloudBatch, i: int, sample: Sample | None = None
) -> np.ndarray:
    """The class of each point that `sample` keeps of scene `i`, or else of all its points."""
    cloud, points = batch.clouds[i], batch.points_in_metres[i]
    if sample is None:
        return task.segment(points, cloud.attributes)
    rows = sample.rows_of(i)
    if not len(rows):
        return np.zeros(0, np.int64)
    points = points[rows]
    if sample.moved is not None:
        flat, height = (1, 1) if cloud.georeference.geographic else cloud.georeference.unit_lengths
        points = sample.moved[i, : len(rows)] * np.array([flat, flat, height], np.float32)
    return task.segment(points, cloud.take(rows).attributes)
