"""A user's model, called like a built-in network."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from pcpipe.config.user import UserConfig
from pcpipe.layers.downsampling import Downsampler
from pcpipe.models.user.code import Built
from pcpipe.models.user.isolation import as_a_call, guarded, seeded
from pcpipe.networks.base import Network, Prediction, one_hot
from pcpipe.ops.interpolation import interpolate
from pcpipe.ops.modes import standard_modes
from pcpipe.tasks.channels import FRAME_CHANNELS, has_own_frame
from pcpipe.tasks.task import KINDS

RULED_OUT = -1e4  # Stands for a score of minus infinity, which would make divergences NaN.
LEAST_PROBABILITY = 1e-12


class UserNetwork(Network):
    """Takes [B, N, 3 + C]: points in the unit ball, each followed by its `channels_of`."""

    def __init__(self, built: Built, config: UserConfig) -> None:
        super().__init__()
        self.model, self.imports, self.config = built.model, built.imports, config
        self.exported, self.kind = built.exported, KINDS[config.kind]
        weights = chain(self.model.parameters(), self.model.buffers())
        self.dtype = next((w.dtype for w in weights if w.is_floating_point()), torch.float32)
        # This parameter tells the device even of a model without weights.
        self.anchor = nn.Parameter(torch.empty(0, device="cpu"))
        self.eval()

    def train(self, mode: bool = True) -> "UserNetwork":
        """It is always frozen. An exported model has its mode built in, and refuses a change."""
        with suppress(NotImplementedError):
            self.model.eval()
        return self

    def predict(
        self, points: Tensor, categories: Tensor | None = None, sampling: Downsampler | None = None
    ) -> Prediction:
        config, size = self.config, points.shape[1]
        given = points[:, self._rows(size)] if self._resizes(size) else points
        classes = one_hot(categories, config.categories, given)
        together = 1 if config.is_random else len(given)  # Random draws depend on the batch.
        batches = zip(given.split(together), classes.split(together), strict=True)
        output = torch.cat([self._output(*batch) for batch in batches])
        if self.kind.labels_points and given.shape[1] < size:
            output = interpolate(points[..., :3], given[..., :3], output)
        elif self.kind.labels_points:
            output = output[:, :size]
        elif not self.kind.gives_scores and has_own_frame(config):
            scale, shift = points[:, :1, -FRAME_CHANNELS:].split([1, 3], dim=2)
            output = (output - shift) / scale
        return Prediction(output)

    def call(self, points: Tensor, classes: Tensor) -> Any:
        """Whatever the model returns for these very points."""
        config = self.config
        if has_own_frame(config):
            xyz, rest, scale, shift = points.tensor_split([3, -FRAME_CHANNELS, -3], dim=2)
            points = torch.cat([xyz * scale + shift, rest], dim=2)
        points = points.mT if config.layout == "BCN" else points
        # The model gets a copy, as it may change its input in place.
        inputs = [points.to(self.dtype, memory_format=torch.contiguous_format, copy=True)]
        if config.categories:
            inputs.append(classes.to(self.dtype))
        attempt = f"the model failed on an input of shape {list(inputs[0].shape)}"
        with guarded(attempt), standard_modes(points.device), ExitStack() as stack:
            stack.enter_context(as_a_call(self.exported))
            if config.is_random:
                stack.enter_context(seeded(0, points.device))
            if self.imports:
                stack.enter_context(self.imports.active())
            return self.model(*inputs)

    def _output(self, points: Tensor, classes: Tensor) -> Tensor:
        config, count = self.config, len(points)
        if count < config.smallest_batch:
            points, classes = (torch.cat([x] * config.smallest_batch) for x in (points, classes))
        output = outputs_of(self.call(points, classes))[config.output][:count].float()
        output = output.mT if config.is_channels_first else output
        if not self.kind.gives_scores:  # A non-finite coordinate counts as zero.
            return output.nan_to_num(0, 0, 0)
        if config.gives_probabilities:
            return (output + LEAST_PROBABILITY).log()
        return output.masked_fill(output.isneginf(), RULED_OUT)

    def _resizes(self, size: int) -> bool:
        fewest = self.config.fewest_points
        return size < fewest or (size > fewest and self.config.is_fixed_size)

    def _rows(self, size: int) -> Tensor:
        """The rows that repeat a small cloud, or evenly thin a large one, to `fewest_points`."""
        steps = torch.arange(self.config.fewest_points)
        return steps % size if size < len(steps) else steps * size // len(steps)


def outputs_of(result: Any) -> dict[str | None, Tensor]:
    """The tensors in a model's result, by position or key. A lone tensor's key is None."""
    if isinstance(result, Tensor):
        return {None: result}
    if isinstance(result, tuple | list):
        result = result._asdict() if hasattr(result, "_asdict") else dict(enumerate(result))
    named = result if isinstance(result, Mapping) else getattr(result, "__dict__", {})
    return {str(key): value for key, value in named.items() if isinstance(value, Tensor)}
