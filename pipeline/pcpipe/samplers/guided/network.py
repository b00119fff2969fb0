"""A network that guides the search, and its pass over the full cloud, which a sample must match."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.frames import enclosing_balls, to_unit_ball
from pcpipe.samplers.guided.pooling import FeatureHook, find_pooling
from pcpipe.tasks.channels import channel_count, channels_of
from pcpipe.tasks.task import Task

POOL_POINTS = 8192  # This many FPS points, or four times the sample, stand for a larger cloud.
CONFIDENCE_WEIGHT = 0.01
COSTED_POINTS = 128
COSTLY_VALUES = 1 << 22  # A network that computes more for such a sample takes milliseconds on it.


class FullPass(NamedTuple):
    """What one network reads and gives for a full cloud. In a batch, each gains a first axis."""

    inputs: Tensor
    """[N, 3 + C]"""
    category: Tensor
    """The class that a segmenter is told, or -1."""
    target: Tensor
    """Its output or, in a search, what the kind of task keeps of that to compare samples with."""
    features: Tensor | None
    """[N, D] what the network max-pools, if that pooling was found."""


class _ValueCounter(TorchFunctionMode):
    """Counts the values that torch functions give: a measure of work that, unlike time, repeats."""

    values = 0

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        self.values += result.numel() if isinstance(result, Tensor) else 0
        return result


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

    @cached_property
    @torch.no_grad()
    def is_costly(self) -> bool:
        """Whether it is a classifier whose passes far outweigh the search's own work."""
        if self.is_pointwise or not self.task.objective.labels_clouds:
            return False
        shape = (1, COSTED_POINTS, 3 + channel_count(self.task.config))
        cloud = torch.rand(shape, generator=torch.Generator().manual_seed(0), dtype=torch.float32)
        with _ValueCounter() as counter:
            self.network(cloud.to(self.task.device))
        return counter.values > COSTLY_VALUES

    def run(self, inputs: Tensor) -> FullPass:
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
        return FullPass(inputs, category, output[0], features)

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


@torch.no_grad()
def full_passes(
    guides: Sequence[GuidingNetwork],
    cloud: np.ndarray,
    attributes: Mapping[str, np.ndarray],
    limit: int = POOL_POINTS,
) -> tuple[list[FullPass], np.ndarray]:
    """Each network's pass over at most `limit` points of a cloud, and the rows of those points."""
    balls = enclosing_balls(cloud[None])
    (unit,), pool = to_unit_ball(cloud[None], *balls), np.arange(len(cloud))
    if len(cloud) > limit:
        (pool,), _ = farthest_points(unit[None], limit)
    passes = []
    for guide in guides:
        (channels,) = channels_of(guide.task.config, unit[None], balls, [attributes])
        inputs = torch.from_numpy(np.hstack([unit[pool], channels[pool]]))
        passes.append(guide.run(inputs.to(guide.task.device)))
    return passes, pool
