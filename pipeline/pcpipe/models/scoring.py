"""Giving a batch of clouds, and samples of it, to a frozen task network."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcpipe.ops.confusion import confusion, nearest_kept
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
            {SCENE_MIOU.statistic: count_answers(task, batch, each).counts}
            for each in (None, *samples)
        ]
    targets = task.targets(unit_points(batch), batch.clouds, batch.balls)
    sampled = (task.measure(targets, unit_points(batch, each), each.rows) for each in samples)
    return [task.measure(targets, soften=soften), *sampled]


class Counted(NamedTuple):
    """[B] each. A scene without labels is not segmented, and has None for the first two."""

    counts: np.ndarray
    """Each scene's `Confusion`."""
    answers: np.ndarray
    seconds: np.ndarray
    """The CPU time of segmenting it and carrying the answers back."""


def count_answers(task: "Task", batch: CloudBatch, sample: Sample | None = None) -> Counted:
    """Score each scene on all of its points, when the network sees only `sample`."""
    counts, answers = np.full((2, len(batch.clouds)), None, object)
    seconds = np.zeros(len(batch.clouds))
    for i, cloud in enumerate(batch.clouds):
        if cloud.classes() is not None:
            started, kept = time.thread_time(), None if sample is None else sample.rows_of(i)
            answers[i] = segment_sample(task, batch, i, sample)
            nearest = None if kept is None or not len(kept) else nearest_kept(cloud, kept)
            seconds[i] = time.thread_time() - started
            counts[i] = confusion(cloud, kept, answers[i], nearest)
    return Counted(counts, answers, seconds)


def segment_sample(
    task: "Task", batch: CloudBatch, i: int, sample: Sample | None = None
) -> np.ndarray:
    """The class of each point that `sample` keeps of scene `i`, or else of all its points."""
    cloud = batch.clouds[i] if sample is None else batch.clouds[i].take(sample.rows_of(i))
    if not len(cloud.xyz):
        return np.zeros(0, np.int64)
    return task.segment(points_in_metres(batch, i, sample), cloud.attributes)


def points_in_metres(batch: CloudBatch, i: int, sample: Sample | None = None) -> np.ndarray:
    """The points that `sample` keeps of scene `i`, or else all of them."""
    if sample is None:
        return batch.points_in_metres[i]
    rows, place = sample.rows_of(i), batch.clouds[i].georeference
    if sample.moved is None:
        return batch.points_in_metres[i].take(rows, axis=0)
    flat, height = (1, 1) if place.geographic else place.unit_lengths
    return sample.moved[i, : len(rows)] * np.array([flat, flat, height], np.float32)
