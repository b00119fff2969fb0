"""Clouds of one size, ready to batch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from pcpipe.tasks.objective import Targets
from pcpipe.training.distributed import SINGLE_PROCESS, ProcessGroup

T = TypeVar("T")


class Batch(NamedTuple):
    targets: Targets
    rows: Tensor
    """[B] the positions of these clouds in their `Examples`."""

    def share(self, group: ProcessGroup) -> "Batch":
        """The clouds that this worker works on."""
        own = group.share(len(self.rows))
        return Batch(Targets(*(x if x is None else x[own] for x in self.targets)), self.rows[own])  # type: ignore[arg-type]


class Batches(Protocol):
    """What the training loop draws from."""

    @property
    def device(self) -> torch.device: ...

    def steps(self, batch_size: int) -> int: ...

    def shuffled(self, steps: int, random: np.random.Generator) -> Iterator[Batch]: ...


@dataclass(frozen=True)
class Examples:
    """Some rows of a table of clouds, which may be a memory map larger than memory."""

    points: np.ndarray
    labels: np.ndarray
    parts: np.ndarray | None
    members: np.ndarray
    device: torch.device
    group: ProcessGroup = SINGLE_PROCESS
    """Every worker of the group holds these same examples."""
    channels: np.ndarray | None = None
    is_imitated: bool = False
    """Whether too few clouds had labels, so that a frozen network's answers stand in for them."""
    soft_labels: np.ndarray | None = None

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
        channels = None if self.channels is None else per_point(self.channels)
        labels = tensor(self.labels[self.members[rows]])
        soft = None if self.soft_labels is None else tensor(self.soft_labels[self.members[rows]])
        return Batch(Targets(per_point(self.points), labels, parts, channels, soft), tensor(rows))

    def map(self, function: Callable[[Targets], T], batch_size: int = 16) -> Iterator[T]:
        """The result for each batch, in order. Workers exchange them, so keep them off GPUs."""

        def on_batch(start: int) -> T:
            return function(
                self.batch(np.arange(start, min(start + batch_size, len(self)))).targets
            )

        return self.group.map(on_batch, range(0, len(self), batch_size))

    def shuffled(self, steps: int, random: np.random.Generator) -> Iterator[Batch]:
        """Every cloud once, over `steps` batches. Points are shuffled too, to vary FPS's start."""
        for rows in np.array_split(random.permutation(len(self)), steps):
            yield self.batch(rows, random.permutation(self.points.shape[1]))
