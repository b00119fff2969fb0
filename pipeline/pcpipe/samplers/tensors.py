"""Running a sampler on tensors as users hold them, without copying them off their GPU."""

from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pcpipe.config.level import Level
from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.backends import as_points, backend
from pcpipe.ops.fps import farthest_points, spaced_points
from pcpipe.ops.public import like
from pcpipe.ops.ragged import farthest_points_of_each
from pcpipe.ops.tensor_frames import localised
from pcpipe.samplers.arrays import Clouds, Count, Options, Picker, sample_with
from pcpipe.samplers.base import Sampler
from pcpipe.samplers.builtin import FarthestPoints
from pcpipe.samplers.learned import LearnedSampler


def sample_tensors(
    points: Tensor | list[Tensor], count: Count, sampler: Sampler, seed: int, options: Options
) -> Any:
    """`pcpipe.sample` of a tensor or a list of them. The rows are on the points' device."""
    is_list = isinstance(points, list)
    tensors = [_plain(each) for each in (points if isinstance(points, list) else [points])]
    if all(_stays_on_device(each, sampler) for each in tensors):
        # If the device is full the host takes over, and picks the same rows.
        with suppress(torch.OutOfMemoryError):
            picker = _DevicePicker(sampler, seed)
            return sample_with(picker, tensors if is_list else tensors[0], count, options)
    arrays = [each.cpu().numpy() for each in tensors]
    rows = sample_with(Picker(sampler, seed), arrays if is_list else arrays[0], count, options)
    if is_list:
        return [like(own, cloud) for own, cloud in zip(rows, tensors, strict=True)]
    return torch.from_numpy(rows).to(tensors[0].device)


def _plain(points: Tensor) -> Tensor:
    """Without a graph, and in a type that numpy has."""
    is_narrow = points.is_floating_point() and points.dtype != torch.float64
    return points.detach().float() if is_narrow else points.detach()


def _stays_on_device(points: Tensor, sampler: Sampler) -> bool:
    """Whether the device can sample these. If not, the host does, or says what is wrong."""
    if points.dtype == torch.bool or points.is_complex() or not points.numel():
        return False
    if isinstance(sampler, LearnedSampler):
        return sampler.is_on_gpu
    return isinstance(sampler, FarthestPoints) and backend(points) != "numba"


class _DevicePicker(Picker):
    """FPS and learned samplers, on a GPU."""

    xp = torch

    def dense(self, clouds: Clouds, count: int, first: int = 0) -> Tensor:
        points, starts, weights, _ = clouds
        if not isinstance(self.sampler, LearnedSampler):
            given = None if starts is None else like(starts[:, None], points)
            return farthest_points(points, count, given, weights)
        points = localised(points)
        if points.isfinite().all():
            return self.sampler.select_on_gpu(points, count).to(points.device)
        return _around_holes(points, count, self.sampler)

    def ragged(self, clouds: Clouds, counts: list[int]) -> list[Tensor]:
        points, starts, weights, _ = clouds
        if isinstance(self.sampler, LearnedSampler):
            return [
                self.dense(Clouds(cloud[None]), count)[0] if count else cloud.new_empty(0).long()
                for cloud, count in zip(points, counts, strict=True)
            ]
        if weights is not None:
            flat = torch.cat(list(weights))
            if not (flat.isfinite() & (flat >= 0)).all():
                raise UsageError("weights must be finite and not negative")
        if starts is not None:
            used = [(points[i], row) for i, row in enumerate(starts.tolist()) if counts[i]]
            firsts = [cloud[row] for cloud, row in used if 0 <= row < len(cloud)]
            if len(firsts) < len(used) or (used and not torch.cat(firsts).isfinite().all()):
                raise UsageError("a given row is outside the cloud, or is not finite")
        given = None if starts is None else like(starts, points[0])
        return farthest_points_of_each(list(points), counts, given, weights)

    def spaced(self, clouds: Clouds, level: Level) -> list[Tensor]:
        if not isinstance(self.sampler, LearnedSampler):
            return super().spaced(clouds, level)
        counts = [len(self.cover(cloud, float(level.amount), None)) for cloud in clouds.points]
        return self.ragged(clouds, counts)

    def cover(self, cloud: Tensor, spacing: float, given: np.ndarray | None) -> Tensor:
        rows = None if given is None else like(given, cloud)
        return spaced_points(as_points(cloud[None])[0], spacing, rows)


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
