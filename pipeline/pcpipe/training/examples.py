"""Clouds of one size, ready to batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pcpipe.tasks.objective import Truth


class Batch(NamedTuple):
    truth: Truth
    rows: Tensor
    """[B] where these are in their `Examples`."""


@dataclass(frozen=True)
class Examples:
    """Some rows of a table of clouds, which may be a memory map larger than memory."""

    points: np.ndarray
    labels: np.ndarray
    parts: np.ndarray | None
    members: np.ndarray
    device: torch.device

    def __len__(self) -> int:
        return len(self.members)

    def steps(self, batch_size: int) -> int:
        """Batches in an epoch. A remainder is shared among them, so that none is tiny."""
        return max(1, len(self) // batch_size)

    def batch(self, rows: np.ndarray, point_order: np.ndarray | None = None) -> Batch:
        def per_point(table: np.ndarray) -> Tensor:
            values = table[self.members[rows]]
            return tensor(values if point_order is None else values.take(point_order, axis=1))

        def tensor(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(self.device)

        parts = None if self.parts is None else per_point(self.parts).long()
        truth = Truth(per_point(self.points), tensor(self.labels[self.members[rows]]), parts)
        return Batch(truth, tensor(rows))

    def in_order(self, batch_size: int = 16) -> Iterator[Truth]:
        for start in range(0, len(self), batch_size):
            yield self.batch(np.arange(start, min(start + batch_size, len(self)))).truth

    def shuffled(self, steps: int, random: np.random.Generator) -> Iterator[Batch]:
        """Every cloud once, over `steps` batches. Points are shuffled too, to vary FPS's start."""
        for rows in np.array_split(random.permutation(len(self)), steps):
            yield self.batch(rows, random.permutation(self.points.shape[1]))
