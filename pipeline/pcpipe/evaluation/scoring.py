"""Sampling stacks of clouds, and giving the samples to a frozen task network."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcpipe.corpus.batches import BATCH_POINTS, CloudBatch
from pcpipe.ops.frames import to_unit_ball
from pcpipe.samplers.base import Request, Sample, Sampler, take_rows

if TYPE_CHECKING:
    from pcpipe.tasks.objective import Targets
    from pcpipe.tasks.task import Task

GROUP_POINTS = 8 * BATCH_POINTS


def grouped(batches: Iterable[CloudBatch], clouds: int) -> Iterator[list[CloudBatch]]:
    """Runs of stacks with at least that many clouds, unless they would take much memory."""
    group: list[CloudBatch] = []
    for batch in batches:
        group.append(batch)
        has_enough = sum(len(each.clouds) for each in group) >= clouds
        if has_enough or sum(each.local.size // 3 for each in group) >= GROUP_POINTS:
            yield group
            group = []
    if group:
        yield group


def sample_batches(
    batches: Sequence[CloudBatch],
    sampler: Sampler,
    resolutions: Sequence[int],
    seed: int,
    generated: bool = False,
) -> list[list[Sample]]:
    """Each stack's sample at each resolution. Where the clouds have fewer points, it is all."""
    sizes = [[min(size, batch.points.shape[1]) for size in resolutions] for batch in batches]
    requests = [
        Request(s.points, sorted(set(own)), s.seeds(seed), [c.attributes for c in s.clouds])
        for s, own in zip(batches, sizes, strict=True)
    ]
    found = (sampler.generate_many if generated else sampler.select_many)(requests)
    return [
        [samples[request.resolutions.index(size)] for size in own]
        for own, request, samples in zip(sizes, requests, found, strict=True)
    ]


def unit_points(batch: CloudBatch, sample: Sample | None = None) -> np.ndarray:
    """The clouds, or their sample, in the unit ball of the full clouds."""
    if sample is None:
        return to_unit_ball(batch.points, *batch.balls)
    points = take_rows(batch.points, sample.rows) if sample.moved is None else sample.moved
    return to_unit_ball(points, *batch.balls)


def targets_of(batch: CloudBatch, task: "Task") -> "Targets":
    return task.targets(unit_points(batch), batch.clouds, batch.balls)


def measure_sample(
    batch: CloudBatch, sample: Sample, task: "Task", targets: "Targets"
) -> dict[str, np.ndarray]:
    return task.measure(targets, unit_points(batch, sample), sample.rows)
