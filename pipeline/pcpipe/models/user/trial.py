"""Calling a user's model on made-up clouds."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.models.user.code import Built
from pcpipe.models.user.guard import seeded
from pcpipe.models.user.network import UserNetwork, outputs_of
from pcpipe.networks.backbone import one_hot
from pcpipe.ops.frames import normalise
from pcpipe.synthetic import shapes
from pcpipe.tasks.channels import attribute_count, has_own_frame

BATCH = 4  # Unlike any other axis is likely to be.
_SAME_FRAME = (1, 0, 0, 0)  # A scale and a shift.


class Trial(NamedTuple):
    built: Built
    device: torch.device

    def points(self, config: UserConfig, batch: int, size: int) -> Tensor:
        random, names = np.random.default_rng(0), list(shapes.CLASSES)[:batch]
        clouds = [shapes.generate(name, max(size, 64), random) for name in names]
        columns = [
            normalise(np.array(clouds, np.float32))[:, :size],
            random.random((batch, size, attribute_count(config))),
        ]
        if has_own_frame(config):
            columns.append(np.tile(_SAME_FRAME, (batch, size, 1)))
        return torch.from_numpy(np.concatenate(columns, axis=2, dtype=np.float32)).to(self.device)

    def call(self, config: UserConfig, batch: int, size: int) -> Any:
        points = self.points(config, batch, size)
        classes = one_hot(points.new_zeros(batch), config.categories, points)
        return UserNetwork(self.built, config).call(points, classes)

    def predict(self, config: UserConfig, points: Tensor) -> Tensor:
        return UserNetwork(self.built, config)(points, points.new_zeros(len(points)))

    def output(self, config: UserConfig, batch: int, size: int) -> Tensor | None:
        """As the model gave it, or None if it failed."""
        try:
            return outputs_of(self.call(config, batch, size)).get(config.output)
        except UsageError:
            return None

    def accepts(self, config: UserConfig, batch: int, size: int) -> bool:
        output = self.output(config, batch, size)
        if output is None or (output.isnan() | output.isposinf()).any():
            return False
        return config.is_channels_first in orientations(config, output, batch, size)

    def ignores_order(self, config: UserConfig, size: int) -> bool:
        """Whether it gives the same values for the same points in another order."""
        points = self.points(config, 2, size)
        outputs = [self.predict(config, each) for each in (points, points.roll(1, dims=1))]
        if config.kind != "classify":
            outputs = [output.sort(dim=1).values for output in outputs]
        return are_close(*outputs)


def orientations(config: UserConfig, output: Tensor, batch: int, size: int) -> list[bool]:
    """The values of `is_channels_first` under which this could be the task's output."""
    dimensions = 2 if config.kind == "classify" else 3
    if not output.is_floating_point() or output.ndim != dimensions or len(output) != batch:
        return []
    if config.kind == "classify":
        return [False] if output.shape[1] > 1 else []

    def fits(points: int, channels: int) -> bool:
        return points == size and channels > 1 if config.kind == "segment" else channels == 3

    _, rows, columns = output.shape
    return [False] * fits(rows, columns) + [True] * fits(columns, rows)


def are_close(a: Tensor, b: Tensor) -> bool:
    """Up to rounding, on the scale of a typical value."""
    return torch.allclose(a, b, 1e-3, 1e-3 * float(b.abs().median()))


@torch.no_grad()
def exercise(config: UserConfig, device: torch.device, built: Built) -> None:
    """Call it once. If that fails, the checks will say why."""
    with suppress(UsageError), seeded(0, device):
        built.model.to(device)
        Trial(built, device).call(config, 2, config.points)
