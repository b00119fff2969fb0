"""Running a sampler on tensors as users hold them, without copying them off their GPU."""

from contextlib import suppress

import torch
from torch import Tensor

from pcpipe.errors import TooFewPoints
from pcpipe.ops.backends import backend, operator
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.tensor_frames import localised
from pcpipe.samplers.base import Sampler
from pcpipe.samplers.builtin import BUILT_IN, FarthestPoints
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.samplers.run import checked_count, sample_array


def sample_tensor(points: Tensor, count: int, sampler: Sampler, seed: int) -> Tensor:
    """`count` distinct finite rows of `points` [N, 3] or [B, N, 3], on the points' device."""
    points = points.detach()
    if points.is_floating_point() and points.dtype != torch.float64:
        points = points.float()
    if _stays_on_device(points, sampler):
        count = checked_count(count, points.shape[-2])
        # If the device is full the host takes over, and picks the same rows.
        with suppress(torch.OutOfMemoryError):
            return _sample_on_device(points, count, sampler).to(points.device)
    rows = sample_array(points.cpu().numpy(), count, sampler, seed)
    return torch.from_numpy(rows).to(points.device)


@operator(
    "sample",
    "(Tensor points, SymInt count, str sampler, SymInt seed)",
    lambda points, count, sampler, seed: (*points.shape[:-2], count),
)
def sample_built_in(points: Tensor, count: int, sampler: str, seed: int) -> Tensor:
    return sample_tensor(points, count, BUILT_IN[sampler], seed)


def _stays_on_device(points: Tensor, sampler: Sampler) -> bool:
    """Whether the device can sample these. If not, the host does, or says what is wrong."""
    is_numbers = points.dtype != torch.bool and not points.is_complex() and points.numel() > 0
    if not (is_numbers and points.ndim in (2, 3) and points.shape[-1] == 3):
        return False
    if isinstance(sampler, LearnedSampler):
        return sampler.is_on_gpu
    return isinstance(sampler, FarthestPoints) and backend(points) != "numba"


def _sample_on_device(points: Tensor, count: int, sampler: Sampler) -> Tensor:
    clouds = localised(points[None] if points.ndim == 2 else points)
    if not isinstance(sampler, LearnedSampler):
        rows = farthest_points(clouds, count)
    elif clouds.isfinite().all():
        rows = sampler.select_on_gpu(clouds, count)
    else:
        rows = _around_holes(clouds, count, sampler)
    return rows[0] if points.ndim == 2 else rows


def _around_holes(clouds: Tensor, count: int, sampler: LearnedSampler) -> Tensor:
    """A network takes only finite points, so clouds are batched by how many of those they have."""
    finite = clouds.isfinite().all(dim=2)
    sizes = finite.sum(dim=1)
    rows = sizes.new_empty(len(clouds), count)
    for size in sizes.unique().tolist():
        if size < count:
            raise TooFewPoints(count, size)
        alike = sizes == size
        kept = finite[alike].nonzero()[:, 1].view(-1, size)
        chosen = sampler.select_on_gpu(clouds[alike].take_along_dim(kept[..., None], dim=1), count)
        rows[alike] = kept.gather(1, chosen.to(kept.device))
    return rows
