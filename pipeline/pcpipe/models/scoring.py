"""Giving a batch of clouds, and samples of it, to a frozen task network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcpipe.ops.frames import to_unit_ball
from pcpipe.samplers.base import CloudBatch, Sample, take_rows

if TYPE_CHECKING:
    from pcpipe.tasks.task import Task


def unit_points(batch: CloudBatch, sample: Sample | None = None) -> np.ndarray:
    """The clouds, or their sample, in the unit ball of the full clouds."""
    if sample is None:
        return to_unit_ball(batch.points, *batch.balls)
    points = take_rows(batch.points, sample.rows) if sample.moved is None else sample.moved
    return to_unit_ball(points, *batch.balls)


def score_samples(
    task: "Task", batch: CloudBatch, samples: Sequence[Sample] = ()
) -> list[dict[str, np.ndarray]]:
    """The task's statistics of the full clouds, and then those of each sample."""
    targets = task.targets(unit_points(batch), batch.clouds, batch.balls)
    sampled = (task.measure(targets, unit_points(batch, each), each.rows) for each in samples)
    return [task.measure(targets), *sampled]
