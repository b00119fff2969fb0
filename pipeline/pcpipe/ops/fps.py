"""Farthest point sampling of tensors."""

import torch
from torch import Tensor

from pcpipe.errors import TooFewPoints
from pcpipe.ops import cpu_fps


def farthest_points(clouds: Tensor, count: int, given: Tensor | None = None) -> Tensor:
    """Pick `count` distinct rows of `clouds` [B, N, 3]: those `given` [B, K], then the farthest.

    Repeats in `given` are dropped, non-finite rows are skipped, and the lowest row wins a tie.
    """
    if not clouds.is_cpu:
        return farthest_points_reference(clouds, count, given)
    start = None if given is None else given.numpy()
    return torch.from_numpy(
        cpu_fps.farthest_points(clouds.detach().float().numpy(), count, start)[0]
    )


@torch.no_grad()
def farthest_points_reference(clouds: Tensor, count: int, given: Tensor | None = None) -> Tensor:
    finite = clouds.isfinite().all(dim=2)
    if len(clouds) and (fewest := int(finite.sum(dim=1).min())) < count:
        raise TooFewPoints(count, fewest)
    clouds = clouds.float().where(finite[..., None], 0)
    batch = torch.arange(len(clouds), device=clouds.device)
    gaps = torch.where(finite, torch.inf, -1.0)  # Negative marks a row that cannot be picked.
    picks = torch.empty(len(clouds), count, dtype=torch.int64, device=clouds.device)
    for step in range(count):
        pick = gaps.argmax(dim=1)
        if given is not None and step < given.shape[1]:
            has_unused, first_unused = (gaps.gather(1, given) >= 0).max(dim=1)
            pick = given[batch, first_unused].where(has_unused, pick)
        picks[:, step] = pick
        dx, dy, dz = (clouds - clouds[batch, pick, None]).unbind(dim=2)
        gaps = gaps.minimum(dx * dx + dy * dy + dz * dz)
        gaps[batch, pick] = -1
    return picks
