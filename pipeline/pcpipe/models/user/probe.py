"""Calling a user's model on generated clouds."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.models.user.code import Built
from pcpipe.models.user.network import UserNetwork, outputs_of
from pcpipe.networks.base import one_hot
from pcpipe.ops.frames import normalise
from pcpipe.synthetic import shapes
from pcpipe.tasks.channels import attribute_count, has_own_frame
from pcpipe.tasks.task import KINDS

LAYOUT_FLAGS = {"BNC": "--layout B,N,3", "BCN": "--layout B,3,N"}


class Probe(NamedTuple):
    """Calls a model as a candidate `config` says, on `batch` clouds of `size` points."""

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
            # On a grid, the shapes are made large enough for most points to have a cell each.
            scale = max(1.0, config.voxel_size * math.sqrt(size))
            columns.append(np.tile((scale, 0, 0, 0), (batch, size, 1)))
        return torch.from_numpy(np.concatenate(columns, axis=2, dtype=np.float32)).to(self.device)

    def call(self, config: UserConfig, batch: int, size: int) -> Any:
        points = self.points(config, batch, size)
        classes = one_hot(points.new_zeros(batch), config.categories, points)
        return UserNetwork(self.built, config).call(points, classes)

    def predict(self, config: UserConfig, points: Tensor) -> Tensor:
        return UserNetwork(self.built, config)(points, points.new_zeros(len(points)))

    def output(self, config: UserConfig, batch: int, size: int) -> Tensor | None:
        """The output as the model gave it, or None if the model failed."""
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
        if not KINDS[config.kind].labels_clouds:
            outputs = [output.sort(dim=1).values for output in outputs]
        return are_close(*outputs)


def orientations(config: UserConfig, output: Tensor, batch: int, size: int) -> list[bool]:
    """The values of `is_channels_first` under which this could be the task's output."""
    if not output.is_floating_point() or output.shape[:1] != (batch,):
        return []
    readings = {False: output.shape[1:]}
    if output.ndim == 3:
        readings[True] = output.mT.shape[1:]
    return [first for first, shape in readings.items() if KINDS[config.kind].fits(shape, size)]


def are_close(a: Tensor, b: Tensor) -> bool:
    """Whether they are equal up to rounding, on the scale of a typical value."""
    return torch.allclose(a, b, 1e-3, 1e-3 * float(b.abs().median()))


def transposed(config: UserConfig) -> UserConfig:
    return replace(config, layout="BCN" if config.layout == "BNC" else "BNC")
