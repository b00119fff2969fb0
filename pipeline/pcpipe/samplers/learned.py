"""Samplers that run a network: it moves points, which are then matched back to real ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pcpipe.errors import UsageError
from pcpipe.layers.downsampling import Downsampler
from pcpipe.ops.backends import backend
from pcpipe.ops.distances import chamfer, hausdorff, nearest_distances
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.frames import enclosing_balls, normalise, to_unit_ball
from pcpipe.ops.modes import standard_modes, within_memory
from pcpipe.ops.neighbours import gather, knn
from pcpipe.ops.tensor_frames import normalised
from pcpipe.samplers.base import Choice, CloudBatch, Ranking, Sample, Sampler, SamplerInput

MOST_CLOUDS = 64
MOST_POINTS = 1 << 17  # PCDNet's activations for these take about 400 MB.

Run = Callable[[Tensor], Sequence[Tensor]]


def keep_freed_memory() -> None:
    """Stop glibc from returning activations to the system, only to fault them in for each cloud.

    It keeps up to twice the largest block that it has freed, so one untouched block is enough.
    """
    np.empty(16 << 20, np.uint8)


def batch_size(points: int) -> int:
    """How many clouds of this many points a GPU takes at once."""
    return max(1, min(MOST_CLOUDS, MOST_POINTS // points))


def in_fixed_batches(run: Run, clouds: Tensor, size: int, device: torch.device) -> list[Tensor]:
    """Join what `run` gives on `device` for `clouds` [B, N, 3], `size` at a time.

    Matrix products round differently for different shapes, so a short batch is filled with copies.
    """

    def padded(part: slice) -> Sequence[Tensor]:
        batch = clouds[part].to(device)
        count, wanted = len(batch), part.stop - part.start
        if count == wanted:
            return run(batch)
        batch = torch.cat([batch, batch[-1:].expand(wanted - count, -1, -1)])
        return [result[:count] for result in run(batch)]

    with standard_modes(device):
        parts = within_memory(padded, len(clouds), clouds.shape[1], device, size)
        return [torch.cat(results) for results in zip(*parts, strict=True)]


class Proposal(NamedTuple):
    """What a training step gets from a sampler."""

    samples: list[Tensor]
    """For each resolution, [B, M, 3]: a differentiable stand-in to give the task network."""
    losses: dict[str, tuple[float, Tensor]]
    """The method's own loss terms by name, each with its weight."""
    logits: Tensor | None = None
    """[B, K] the method's own guess at each cloud's class, modulo K, if it makes one."""


class SamplerNetwork(nn.Module, ABC):
    """Takes clouds [B, N, 3] in the unit ball, at any N."""

    is_batched_on_cpu = False
    """Whether `generate` needs little memory, and rounds a cloud alike in a batch of any size."""

    @property
    def inside(self) -> Downsampler | None:
        """The layer that replaces a backbone's FPS, if that is what this was trained as."""
        return None

    @abstractmethod
    def propose(self, clouds: Tensor, resolutions: Sequence[int]) -> Proposal:
        """The training pass. The clouds' points come in random order."""

    @abstractmethod
    def generate(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """For each ascending resolution, moved points [B, any number, 3], the best first."""

    def settle(self, moved: Tensor, clouds: Tensor, count: int) -> Tensor:
        """Finish a sample of `count` as training did, for example by projecting it on the cloud."""
        return moved


class LearnedSampler(Sampler):
    """Runs a `SamplerNetwork` on clouds in any frame."""

    def __init__(self, network: SamplerNetwork) -> None:
        self.network = network
        keep_freed_memory()

    @property
    def is_on_gpu(self) -> bool:
        """Whether to sample whole batches on the device. That needs float64, which Apple's lack."""
        weight = next(self.network.parameters())
        return backend(weight) != "numba" and not weight.is_mps

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, _, generate in inputs:
            if generate:
                yield self._generated(batch, counts)
            elif self.is_on_gpu:
                results = self._arrays(partial(self._measured, resolutions=counts), batch.points)
                yield list(map(Sample.of_distances, results[::2], results[1::2]))
            else:
                unit = normalise(batch.points)
                nearest = self._arrays(partial(self._nearest, resolutions=counts), unit)
                yield [Ranking(rows) for rows in nearest]

    def select_on_gpu(self, clouds: Tensor, count: int) -> Tensor:
        """The rows that `run_sampler` gives, without a visit to the host."""
        return self._in_batches(lambda batch: self.matched(batch, [count]), clouds)[0]

    def _generated(self, batch: CloudBatch, resolutions: Sequence[int]) -> list[Sample]:
        """The moved points themselves, each with its nearest row."""
        clouds = batch.points
        centres, radii = enclosing_balls(clouds)
        unit = to_unit_ball(clouds, centres, radii)
        results = self._arrays(partial(self._settled, resolutions=resolutions), unit)
        samples = []
        for size, moved, rows in zip(resolutions, results[::2], results[1::2], strict=True):
            if rows.shape[1] < size:
                raise UsageError(
                    f"this sampler generates at most {rows.shape[1]} points; lower --res"
                )
            moved = (moved[:, :size] * radii[:, None, None] + centres[:, None]).astype(np.float32)
            pair = torch.tensor(clouds, device="cpu"), torch.from_numpy(moved)
            errors = chamfer(*pair).numpy(), hausdorff(*pair).numpy()
            samples.append(Sample(rows[:, :size], *errors, moved))
        return samples

    @torch.no_grad()
    def _in_batches(self, run: Run, clouds: Tensor) -> list[Tensor]:
        if self.is_on_gpu:
            size = batch_size(clouds.shape[1])
        else:  # One cloud at a time keeps a large network's activations in the cache.
            size = len(clouds) if self.network.is_batched_on_cpu and clouds.is_cpu else 1
        return in_fixed_batches(run, clouds, size, next(self.network.parameters()).device)

    def _arrays(self, run: Run, clouds: np.ndarray) -> list[np.ndarray]:
        results = self._in_batches(run, torch.tensor(clouds, device="cpu"))
        return [result.numpy(force=True) for result in results]

    def _nearest(self, unit: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """For each resolution, the row nearest to each moved point. One search serves them all."""
        moved = self.network.generate(unit, resolutions)
        rows = knn(torch.cat(moved, dim=1), unit, 1)[..., 0]
        return list(rows.split([points.shape[1] for points in moved], dim=1))

    def matched(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """For each resolution, the distinct nearest rows, completed by FPS on the device."""
        nearest = self._nearest(normalised(clouds), resolutions)
        return [
            farthest_points(clouds, size, rows, known_finite=True)
            for size, rows in zip(resolutions, nearest, strict=True)
        ]

    def _measured(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """For each resolution in turn, its rows, then the mean and largest distance to them."""
        results = []
        for rows in self.matched(clouds, resolutions):
            distances = nearest_distances(clouds, gather(clouds, rows)).double()
            results += [rows, torch.stack([distances.mean(dim=1), distances.amax(dim=1)], dim=1)]
        return results

    def _settled(self, unit: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """For each resolution in turn, its generated points and then their nearest rows."""
        results = []
        for size, moved in zip(resolutions, self.network.generate(unit, resolutions), strict=True):
            moved = self.network.settle(moved, unit, size)
            results += [moved, knn(moved, unit, 1)[..., 0]]
        return results
