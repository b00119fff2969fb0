"""What every kind of task provides. A new kind subclasses `Objective` and is added to `KINDS`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.cloud import Cloud
from pcpipe.config import TaskConfig
from pcpipe.ops.neighbours import gather, knn
from pcpipe.tasks.metrics import Metric


class Targets(NamedTuple):
    """Full clouds with their right answers. A label of -1 is unknown."""

    points: Tensor
    """[B, N, 3] in the unit ball or, for windows of a scene, in metres."""
    labels: Tensor
    parts: Tensor | None = None
    """[B, N] per-point labels."""
    channels: Tensor | None = None
    """[B, N, C] the attributes and frame that a network reads besides coordinates."""
    soft_labels: Tensor | None = None
    """[B, classes] a teacher's softened probabilities, or zeros for a cloud that has none."""

    def inputs(self, points: Tensor, rows: Tensor | None = None) -> Tensor:
        """`points` for a network, with the channels of `rows` or else of the nearest points."""
        if self.channels is None:
            return points
        if points is self.points:
            return torch.cat([points, self.channels], dim=2)
        rows = knn(points, self.points, 1)[..., 0] if rows is None else rows
        return torch.cat([points, gather(self.channels, rows)], dim=2)


@dataclass
class Objective(ABC):
    """A kind of task: the targets that it needs, and how a network's output is scored by them.

    In each method, `output` is what the network made of `points`, which are either the full clouds
    in `targets` or a sample of them.
    """

    parts: Sequence[Sequence[int]] = ()
    """The point labels of each class, and last those of all classes."""
    smoothing: float = 0.0
    squared: bool = False
    """Whether a loss on distances squares them."""
    margin: float = 0.0
    """How much better than its full cloud a sample must do to be spared `distillation`."""

    metrics: ClassVar[tuple[Metric, ...]]
    """The first is the main one, which chooses the best epoch and gives the verdict."""
    labels_clouds: ClassVar[bool] = False
    """Whether the network gives one row of class scores, and so learns from a class a cloud."""
    labels_points: ClassVar[bool] = False
    """Whether it gives scores for each input point, and so learns from a label a point."""
    gives_scores: ClassVar[bool] = True
    """Whether its output is logits. Otherwise it is coordinates."""
    output_shape: ClassVar[str]
    output_text: ClassVar[str]
    """What the network gives, in words, with `{}` for the number of its output channels."""
    default_preset: ClassVar[str]
    """The built-in network that is retrained in place of a user's own."""
    usual_mistake: ClassVar[str] = ""
    """The flags of `add-task` to check when a user's model scores badly."""
    guide_stops_above: ClassVar[float] = math.inf
    """`guided` leaves a sample of more points than this alone once it is close enough."""

    @staticmethod
    @abstractmethod
    def fits(shape: Sequence[int], points: int) -> bool:
        """Whether one cloud of that many points could have an output of `shape`, channels last."""

    @classmethod
    def check_labels(cls, clouds: Sequence[Cloud], config: TaskConfig, corpus: str) -> None:
        """Raise `UsageError` if a network cannot be trained on a corpus with clouds like these."""
        return

    def point_labels(self, clouds: Sequence[Cloud], config: TaskConfig) -> np.ndarray | None:
        """[B, N] the labels to score each point by, if the task has any."""
        return None

    @abstractmethod
    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        """The loss of each cloud, [B]."""

    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> dict[str, Tensor]:
        """The statistics [B, ...] that `metrics` reduce; NaN where the right answer is unknown.

        Only kinds whose network sees a whole cloud at once have this, and the `guide_` methods.
        """
        raise NotImplementedError

    def allowed(self, output: Tensor, labels: Tensor) -> Tensor:
        """The output, with the answers that each cloud's class rules out at the lowest score."""
        return output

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

    def guide_target(self, output: Tensor, anchors: Tensor) -> Tensor:
        """What `guided` keeps of a full cloud's `output`. `anchors` [1, A] are some of its rows."""
        return output

    def guide_loss(self, output: Tensor, target: Tensor, sample: Tensor, anchors: Tensor) -> Tensor:
        """How far the `output` for each `sample` [B, M, 3] is from its `guide_target`, [B].

        `anchors` are [B, A, 3]. Each kind scales this to weigh alike against the search's coverage.
        """
        raise NotImplementedError

    def guide_bonus(self, output: Tensor, target: Tensor, size: int) -> Tensor:
        """What else `guided` wants of a sample of `size` points, as long as its loss stays low."""
        return output.new_zeros(len(output))

    def guide_shortfall(self, output: Tensor, target: Tensor, size: int) -> Tensor:
        """How far each sample is from its `guide_target`, where 1 or less is close enough: [B]."""
        raise NotImplementedError


def divergence(logits: Tensor, target: Tensor) -> Tensor:
    """The Kullback-Leibler divergence KL(target || logits), along the last axis."""
    pair = logits.log_softmax(dim=-1), target.log_softmax(dim=-1)
    return functional.kl_div(*pair, reduction="none", log_target=True).sum(dim=-1)
