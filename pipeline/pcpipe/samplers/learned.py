"""Samplers that run a network: it moves points, which are then matched back to real ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pcpipe.downsampling import Downsampler
from pcpipe.errors import UsageError
from pcpipe.ops.distances import chamfer, hausdorff
from pcpipe.ops.frames import enclosing_balls, to_unit_ball
from pcpipe.ops.neighbours import knn
from pcpipe.samplers.base import Sample, Sampler


class Proposal(NamedTuple):
    """What a training step gets from a sampler."""

    samples: list[Tensor]
    """For each resolution, [B, M, 3]: a differentiable stand-in to give the task network."""
    losses: dict[str, tuple[float, Tensor]]
    """The method's own loss terms by name, each with its weight."""


class SamplerNetwork(nn.Module, ABC):
    """Takes clouds [B, N, 3] in the unit ball, at any N."""

    @property
    def inside(self) -> Downsampler | None:
        """The layer that replaces a backbone's FPS, if that is what this was trained as."""
        return None

    @abstractmethod
    def propose(self, clouds: Tensor, resolutions: Sequence[int]) -> Proposal:
        """The training pass. The clouds' points come in random order."""

    @abstractmethod
    def generate(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """For each ascending resolution, moved points [B, about M, 3], the most wanted first."""

    def settle(self, moved: Tensor, clouds: Tensor) -> Tensor:
        """Generated points as the task network met them in training."""
        return moved


class LearnedSampler(Sampler):
    """Runs a `SamplerNetwork` on clouds in any frame."""

    def __init__(self, network: SamplerNetwork) -> None:
        self.network = network

    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        moves = zip(resolutions, self._move(clouds, resolutions), strict=True)
        return [Sample.completed(clouds, rows, size) for size, (_, rows) in moves]

    def generate(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        samples = []
        for size, (moved, rows) in zip(
            resolutions, self._move(clouds, resolutions, settle=True), strict=True
        ):
            if rows.shape[1] < size:
                raise UsageError(
                    f"this sampler generates at most {rows.shape[1]} points; lower --res"
                )
            moved, rows = moved[:, :size], rows[:, :size]
            pair = torch.tensor(clouds), torch.from_numpy(moved)
            samples.append(Sample(rows, chamfer(*pair).numpy(), hausdorff(*pair).numpy(), moved))
        return samples

    @torch.no_grad()
    def _move(
        self, clouds: np.ndarray, resolutions: Sequence[int], settle: bool = False
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each resolution, the moved points in the clouds' frame and their nearest rows."""
        centres, radii = enclosing_balls(clouds)
        device = next(self.network.parameters()).device
        unit = torch.from_numpy(to_unit_ball(clouds, centres, radii)).to(device)
        # Matrix products round differently for different shapes, so clouds go one at a time.
        by_cloud = [self.network.generate(cloud, resolutions) for cloud in unit.split(1)]
        for moved in map(torch.cat, zip(*by_cloud, strict=True)):
            moved = self.network.settle(moved, unit) if settle else moved
            in_frame = moved.cpu().numpy() * radii[:, None, None] + centres[:, None]
            yield in_frame.astype(np.float32), knn(moved, unit, 1)[..., 0].cpu().numpy()
