"""Finding out, on random points, how much of a network the search can see."""

from typing import NamedTuple

import torch
from torch import Tensor

from pcpipe.guided.pooling_tap import Features, Gradient, Pooling
from pcpipe.tasks.channels import channel_count
from pcpipe.tasks.task import Task

PROBE_POINTS = 257  # No layer has this many channels.
FEW_POINTS = 7


class Insight(NamedTuple):
    pooling: Pooling | None = None
    """The last max-pooling over all points, if it is there at any size and feeds the output."""
    is_transparent: bool = False
    """Whether, as in a plain PointNet, each point's features are its own and all else is pooled."""


@torch.no_grad()
def look_inside(task: Task, fewest: int) -> Insight:
    """`fewest` is the size up to which the network repeats a smaller cloud."""
    size, generator = PROBE_POINTS + fewest, torch.Generator().manual_seed(0)
    shape = (2, size, 3 + channel_count(task.config))
    first, second = torch.rand(shape, generator=generator, dtype=torch.float32).to(task.device)
    second[0], second[1:] = first[0], -second[1:]  # The same first point, in other company.
    pooling, here = _pooled(task, first)
    if pooling is None or here is None:
        return Insight()
    # A loop over the points would run another number of poolings before that one.
    _, there = _pooled(task, second, pooling)
    _, of_few = _pooled(task, first[: max(fewest, FEW_POINTS)], pooling)
    if there is None or of_few is None or of_few.shape[1] != here.shape[1]:
        return Insight()
    feeds_output, is_bypassed = _routes(task, first[: max(fewest, FEW_POINTS)], pooling)
    if not feeds_output:
        return Insight()
    return Insight(pooling, not is_bypassed and torch.allclose(here[0], there[0], 1e-3, 1e-4))


def _pooled(
    task: Task, cloud: Tensor, pooling: Pooling | None = None
) -> tuple[Pooling | None, Tensor | None]:
    with Features(len(cloud), pooling) as tap:
        task.network(cloud[None])
    return tap.found, tap.features


@torch.enable_grad()
def _routes(task: Task, cloud: Tensor, pooling: Pooling) -> tuple[bool, bool]:
    """Whether the output depends on the pooled features, and on the points in another way too."""
    cloud = cloud.clone().requires_grad_()
    with Gradient(pooling) as tap:
        total = task.network(cloud[None]).sin().sum()
    if not total.requires_grad:
        return False, False
    to_pooled, to_cloud = torch.autograd.grad(total, [tap.pooled, cloud], allow_unused=True)
    return to_pooled is not None, to_cloud is not None and bool(to_cloud[:, :3].any())
