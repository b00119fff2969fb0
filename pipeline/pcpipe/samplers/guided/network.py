"""A network that guides the search, and its pass over the full cloud, which a sample must match."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.samplers.guided.pooling import FeatureHook, find_pooling
from pcpipe.tasks.task import Task

CONFIDENCE_WEIGHT = 0.01


class FullPass(NamedTuple):
    """What one network reads and gives for a full cloud. In a batch, each gains a first axis."""

    inputs: Tensor
    """[N, 3 + C]"""
    category: Tensor
    """The class that a segmenter is told, or -1."""
    target: Tensor
    """What the kind of task keeps of the output, to compare samples' outputs with."""
    features: Tensor | None
    """[N, D] what the network max-pools, if that pooling was found."""


class GuidingNetwork:
    def __init__(self, task: Task) -> None:
        self.task, self.network = task, task.network
        # The default settings of a user's model also describe every built-in network.
        config = task.config if isinstance(task.config, UserConfig) else UserConfig()
        self.is_differentiable, self.is_random = config.is_differentiable, config.is_random
        self._fewest = config.fewest_points
        self.pooling, self.is_pointwise = None, False
        can_probe = config.is_differentiable and not (config.is_random or config.is_fixed_size)
        # A segmenter's answers depend far more on where the points are than on what is pooled.
        if can_probe and not task.objective.labels_points:
            self.pooling, self.is_pointwise = find_pooling(task, self._fewest)

    def run(self, inputs: Tensor, anchors: Tensor) -> FullPass:
        """Each cloud goes alone, so that the sums round alike whatever its batch."""
        category, features = self._category(inputs), None
        if self.pooling:
            with FeatureHook(max(len(inputs), self._fewest), self.pooling) as hook:
                output = self.network(inputs[None], category[None])
            if hook.features is None:
                raise UsageError(
                    f"the network pools {len(inputs):,} points in another way than a few hundred; "
                    "add it again with --no-gradients"
                )
            features = hook.features[: len(inputs)]
        else:
            output = self.network(inputs[None], category[None])
        target = self.task.objective.guide_target(output, anchors[None])[0]
        return FullPass(inputs, category, target, features)

    def _category(self, inputs: Tensor) -> Tensor:
        """Guess the class to tell a segmenter, since the search reads no labels.

        It is told each class in turn. The one under which its output gives that class's own parts
        the highest log-likelihood wins, and confidence breaks ties among classes with equal parts.
        """
        if not self.task.reads_category:
            return torch.tensor(-1, device=inputs.device)
        some = inputs[:: math.ceil(len(inputs) / self.task.config.points)]
        classes = torch.arange(len(self.task.classes), device=inputs.device)
        output = self.network(some.expand(len(classes), -1, -1), classes)
        shares, parts = output.softmax(dim=2), self.task.parts
        own = torch.stack([shares[i, :, list(parts[i])].sum(dim=1) for i in range(len(classes))])
        return (own.log() + CONFIDENCE_WEIGHT * shares.amax(dim=2)).mean(dim=1).argmax()
