"""Clouds of one size, ready to batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Batch(NamedTuple):
    points: Tensor
    """[B, N, 3] in the unit ball."""
    labels: Tensor
    rows: Tensor
    """[B] where these are in their `Examples`."""


@dataclass(frozen=True)
class Examples:
    """Some rows of a table of clouds, which may be a memory map larger than memory."""

    points: np.ndarray
    labels: np.ndarray
    members: np.ndarray
    device: torch.device

    def __len__(self) -> int:
        return len(self.members)

    def steps(self, batch_size: int) -> int:
        """Batches in an epoch. A remainder is shared among them, so that none is tiny."""
        return max(1, len(self) // batch_size)

    def batch(self, rows: np.ndarray, point_order: np.ndarray | None = None) -> Batch:
        points = self.points[self.members[rows]]
        if point_order is not None:
            points = points.take(point_order, axis=1)
        arrays = (points, self.labels[self.members[rows]], rows)
        return Batch(*(torch.from_numpy(array).to(self.device) for array in arrays))

    def in_order(self, batch_size: int = 64) -> Iterator[Batch]:
        for start in range(0, len(self), batch_size):
            yield self.batch(np.arange(start, min(start + batch_size, len(self))))

    def shuffled(self, steps: int, random: np.random.Generator) -> Iterator[Batch]:
        """Every cloud once, over `steps` batches. Points are shuffled too, to vary FPS's start."""
        for rows in np.array_split(random.permutation(len(self)), steps):
            yield self.batch(rows, random.permutation(self.points.shape[1]))
