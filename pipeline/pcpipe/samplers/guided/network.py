"""A network that guides the search, and its pass over the full cloud, which a sample must match."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.samplers.guided.closeness import OUTPUT_LOSSES
from pcpipe.samplers.guided.pooling import FeatureHook, find_pooling
from pcpipe.tasks.task import Task

SURENESS_WEIGHT = 0.01


class FullPass(NamedTuple):
    """What one network reads and gives for a full cloud. In a batch, each gains a first axis."""

    inputs: Tensor
    """[N, 3 + C]"""
    category: Tensor
    target: Tensor
    features: Tensor | None
    """[N, D] what the network max-pools, if that can be seen."""


class GuidingNetwork:
    def __init__(self, task: Task) -> None:
        self.task, self.network = task, task.network
        self.output_loss = OUTPUT_LOSSES[task.config.kind]
        config = task.config
        self.is_differentiable = not isinstance(config, UserConfig) or config.is_differentiable
        self._fewest = config.fewest_points if isinstance(config, UserConfig) else 1
        self.is_random = isinstance(config, UserConfig) and config.is_random
        """Then it runs each cloud alone."""
        is_opaque = self.is_random or (isinstance(config, UserConfig) and config.is_fixed_size)
        # A segmenter's answers depend far more on where the points are than on what is pooled.
        is_open = self.is_differentiable and not is_opaque and config.kind != "segment"
        self.pooling, self.is_pointwise = None, False
        if is_open:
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
        return FullPass(
            inputs, category, self.output_loss.target(output, anchors[None])[0], features
        )

    def _category(self, inputs: Tensor) -> Tensor:
        """Labels are never read, so a segmenter gets the class whose parts it then finds most."""
        if not self.task.reads_category:
            return torch.tensor(-1, device=inputs.device)
        some = inputs[:: math.ceil(len(inputs) / self.task.config.points)]
        classes = torch.arange(len(self.task.classes), device=inputs.device)
        output = self.network(some.expand(len(classes), -1, -1), classes)
        shares = output.softmax(dim=2)
        own = torch.stack(
            [shares[i, :, list(self.task.parts[i])].sum(dim=1) for i in range(len(classes))]
        )
        # Where classes have the same parts, the surest answer breaks the tie.
        return (own.log() + SURENESS_WEIGHT * shares.amax(dim=2)).mean(dim=1).argmax()
