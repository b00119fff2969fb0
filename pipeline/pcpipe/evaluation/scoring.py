"""Sampling stacks of clouds, and giving the samples to a frozen task network."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcpipe.corpus.batches import STACK_POINTS, Stack
from pcpipe.models.point_labels import is_scene
from pcpipe.ops.frames import to_unit_ball
from pcpipe.samplers.base import Request, Sample, Sampler, take_rows

if TYPE_CHECKING:
    from pcpipe.tasks.objective import Truth
    from pcpipe.tasks.task import Task

GROUP_POINTS = 8 * STACK_POINTS


def grouped(stacks: Iterable[Stack], clouds: int) -> Iterator[list[Stack]]:
    """Runs of stacks with at least that many clouds, unless they would take much memory."""
    group: list[Stack] = []
    for stack in stacks:
        group.append(stack)
        has_enough = sum(len(each.clouds) for each in group) >= clouds
        if has_enough or sum(each.local.size // 3 for each in group) >= GROUP_POINTS:
            yield group
            group = []
    if group:
        yield group


def sample_stacks(
    stacks: Sequence[Stack],
    sampler: Sampler,
    resolutions: Sequence[int],
    seed: int,
    generated: bool = False,
) -> list[list[Sample]]:
    """Each stack's sample at each resolution. Where the clouds have fewer points, it is all."""
    sizes = [[min(size, stack.points.shape[1]) for size in resolutions] for stack in stacks]
    requests = [
        Request(s.points, sorted(set(own)), s.seeds(seed), [c.attributes for c in s.clouds])
        for s, own in zip(stacks, sizes, strict=True)
    ]
    found = (sampler.generate_many if generated else sampler.select_many)(requests)
    return [
        [samples[request.resolutions.index(size)] for size in own]
        for own, request, samples in zip(sizes, requests, found, strict=True)
    ]


def unit_points(stack: Stack, sample: Sample | None = None) -> np.ndarray:
    """The clouds, or their sample, in the unit ball of the full clouds."""
    if sample is None:
        return to_unit_ball(stack.points, *stack.balls)
    points = take_rows(stack.points, sample.rows) if sample.moved is None else sample.moved
    return to_unit_ball(points, *stack.balls)


def truth_of(stack: Stack, task: "Task") -> "Truth":
    """The point labels of a scene without a class count as unknown, so that it gets no mIoU."""
    truth = task.truth(unit_points(stack), stack.clouds, stack.balls)
    if truth.parts is not None:
        for parts, cloud in zip(truth.parts, stack.clouds, strict=True):
            if cloud.category is None and is_scene(cloud):
                parts.fill_(-1)
    return truth


def measure_sample(
    stack: Stack, sample: Sample, task: "Task", truth: "Truth"
) -> dict[str, np.ndarray]:
    return task.measure(truth, unit_points(stack, sample), sample.rows)
