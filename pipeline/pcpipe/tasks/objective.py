"""What a kind of task asks of a network: its losses and its scores."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from pcpipe.ops.neighbours import gather, knn


class Targets(NamedTuple):
    """Full clouds with their right answers. A label of -1 is unknown."""

    points: Tensor
    """[B, N, 3] in the unit ball."""
    labels: Tensor
    parts: Tensor | None = None
    """[B, N] per-point labels."""
    channels: Tensor | None = None
    """[B, N, C] what else a user's model reads of each point."""

    def inputs(self, points: Tensor, rows: Tensor | None = None) -> Tensor:
        """`points` for a network, with the channels of `rows` or else of the nearest points."""
        if self.channels is None:
            return points
        if points is self.points:
            return torch.cat([points, self.channels], dim=2)
        rows = knn(points, self.points, 1)[..., 0] if rows is None else rows
        return torch.cat([points, gather(self.channels, rows)], dim=2)


class Metric(NamedTuple):
    """How one figure comes from a measure of each cloud."""

    name: str
    measure: str
    by_class: bool = False
    """Average within each class first."""
    over_full: bool = False
    """Subtract the measure on the full cloud."""


class Objective(ABC):
    """Judges a network's `output` for some `points` of the clouds in `truth`, or all of them."""

    metrics: ClassVar[tuple[Metric, ...]]
    """The first is what training validates on."""
    higher_is_better: ClassVar[bool] = True

    @abstractmethod
    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        """The loss of each cloud, [B]."""

    @abstractmethod
    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> dict[str, Tensor]:
        """Each measure of each cloud, [B]; NaN where the right answer is unknown."""

    def answers(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        """The labels that `output` gives the full clouds, if the task has labels."""
        raise NotImplementedError

    def teacher(self, full_output: Tensor, targets: Targets) -> Tensor | None:
        """What `distillation` needs to remember of each full cloud, if the task has such a loss."""
        return None

    def distillation(
        self, output: Tensor, loss: Tensor, teacher: Tensor, temperature: float
    ) -> Tensor:
        raise NotImplementedError
