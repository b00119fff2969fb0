"""The frozen protocol: a network trained on full clouds is given samples, unchanged."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcpipe.corpus.stacks import Stack
from pcpipe.ops.cpu_gather import take_rows
from pcpipe.ops.frames import to_unit_ball
from pcpipe.samplers.base import Sample, Sampler

if TYPE_CHECKING:
    from pcpipe.tasks.objective import Truth
    from pcpipe.tasks.task import Task

PROTOCOL = "frozen"


def sample_stack(
    stack: Stack, sampler: Sampler, resolutions: Sequence[int], seed: int, generated: bool = False
) -> list[Sample]:
    """One sample for each resolution. Where the clouds have fewer points, it is all of them."""
    sizes = [min(size, stack.points.shape[1]) for size in resolutions]
    distinct = sorted(set(sizes))
    choose = sampler.generate if generated else sampler.select
    samples = choose(stack.points, distinct, stack.seeds(seed))
    return [samples[distinct.index(size)] for size in sizes]


def truth_of(stack: Stack, task: "Task") -> "Truth":
    return task.truth(to_unit_ball(stack.points, *stack.balls), stack.clouds)


def measure_sample(
    stack: Stack, sample: Sample, task: "Task", truth: "Truth"
) -> dict[str, np.ndarray]:
    """The task's measures of each cloud's sample, which stays in the frame of its full cloud."""
    points = take_rows(stack.points, sample.rows) if sample.moved is None else sample.moved
    return task.measure(truth, to_unit_ball(points, *stack.balls))
