"""The frozen protocol: a network trained on full clouds is given samples, unchanged."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcpipe.corpus.stacks import Stack
from pcpipe.ops.cpu_gather import take_rows
from pcpipe.ops.frames import to_unit_ball
from pcpipe.samplers.base import Sample, Sampler

if TYPE_CHECKING:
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


def score_sample(stack: Stack, sample: Sample | None, task: "Task") -> np.ndarray:
    """Each cloud's score on a sample, in the frame of its full cloud; or on the full cloud."""
    points = stack.points
    if sample is not None:
        points = take_rows(points, sample.rows) if sample.moved is None else sample.moved
    return task.score(to_unit_ball(points, *stack.balls), [c.category for c in stack.clouds])
