"""A user's model, called like a built-in network."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.layers.downsampling import Downsampler
from pcpipe.models.user.centres import MovedCentres, Place, fps_places
from pcpipe.models.user.code import Built
from pcpipe.models.user.devices import AnyDevice
from pcpipe.models.user.inputs import arguments_for, described, turned, turned_back
from pcpipe.models.user.isolation import as_a_call, guarded, seeded
from pcpipe.networks.base import Network, Prediction, one_hot
from pcpipe.ops.interpolation import interpolate
from pcpipe.ops.modes import standard_modes
from pcpipe.ops.neighbours import gather
from pcpipe.samplers.gcd import GCD
from pcpipe.tasks.channels import FRAME_CHANNELS, attribute_count, has_own_frame
from pcpipe.tasks.task import KINDS

RULED_OUT = -1e4  # Stands for a score of minus infinity, which would make divergences NaN.
LEAST_PROBABILITY = 1e-12


class UserNetwork(Network):
    """Takes [B, N, 3 + C]: points in the unit ball, each followed by its `channels_of`."""

    def __init__(self, built: Built, config: UserConfig) -> None:
        super().__init__()
        self.model, self.imports, self.config = built.model, built.imports, config
        self.exported, self.kind = built.exported, KINDS[config.kind]
        self._code = built.modules
        self.devices: AnyDevice | None = None
        """What answered the last call's requests for a GPU."""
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
        # Random draws depend on the batch, but a layer in training needs the whole of it.
        together = 1 if config.is_random and not (sampling and sampling.training) else len(given)
        batches = zip(given.split(together), classes.split(together), strict=True)
        penalties: list[Tensor] = []
        output = torch.cat([self._output(*batch, sampling, penalties) for batch in batches])
        if self.kind.labels_points and given.shape[1] < size:
            output = interpolate(points[..., :3], given[..., :3], output)
        elif self.kind.labels_points:
            output = output[:, :size]
        elif not self.kind.gives_scores:
            output = self._to_unit_ball(output, points)
        return Prediction(output, torch.stack(penalties).mean() if penalties else None)

    def call(self, points: Tensor, classes: Tensor, centres: MovedCentres | None = None) -> Any:
        """What the model returns for these very points, with packed rows put back in a batch."""
        config = self.config
        xyz, columns = points[..., :3], points[..., 3 : 3 + attribute_count(config)]
        if has_own_frame(config):
            scale, shift = _frame(points)
            xyz = xyz * scale + shift
        inputs, places = arguments_for(config, *(x.to(self.dtype) for x in (xyz, columns, classes)))
        with guarded(f"the model failed on {described(config, inputs)}"), ExitStack() as stack:
            stack.enter_context(standard_modes(points.device))
            stack.enter_context(as_a_call(self.exported))
            if config.is_random:
                stack.enter_context(seeded(0, points.device))
            if self.imports:
                stack.enter_context(self.imports.active())
            if config.names_cuda:
                self.devices = stack.enter_context(AnyDevice(points.device))
            if centres:
                stack.enter_context(centres.at(self._fps_places))
            result = self.model(*inputs)
        if places is None:
            return result
        return {key: self._unpacked(value, places) for key, value in outputs_of(result).items()}

    def count_fps_calls(self, points: Tensor) -> int:
        """How many FPS calls give centres that can be moved. It is 0 if moving them fails."""
        # The cells of a grid leave the clouds with different sizes.
        if self.config.voxel_size or not self._fps_places:
            return 0
        centres = MovedCentres(lambda _, rows: points.new_full((*rows.shape, 3), 1e-4), len(points))
        try:
            self.call(points, points.new_zeros(len(points), self.config.categories), centres)
        except UsageError:
            return 0
        return len(centres.taken)

    @cached_property
    def _fps_places(self) -> list[Place]:
        return fps_places(self.model, self._code)

    def _moved_by(self, layer: GCD, points: Tensor, penalties: list[Tensor]) -> MovedCentres:
        """The layer works in the corpus's axes and the unit ball, as in a built-in network."""
        cache = layer.cache(points[..., :3])

        def move(level: Tensor, seeds: Tensor) -> Tensor:
            level = self._to_unit_ball(level.float(), points)
            centres = layer.move(level, seeds, cache)
            if centres.penalty is not None:
                penalties.append(centres.penalty)
            shifts = turned(centres.points - gather(level, seeds), self.config.axes)
            return shifts * _frame(points)[0] if has_own_frame(self.config) else shifts

        return MovedCentres(move, len(points))

    def _to_unit_ball(self, xyz: Tensor, points: Tensor) -> Tensor:
        """Take `xyz` from the model's axes and frame back to those of its input `points`."""
        xyz = turned_back(xyz, self.config.axes)
        if not has_own_frame(self.config):
            return xyz
        scale, shift = _frame(points)
        return (xyz - shift) / scale

    def _unpacked(self, output: Tensor, places: Tensor) -> Tensor:
        if output.ndim != 2 or self.kind.labels_clouds:
            return output
        if self.kind.labels_points:
            return output[places] if len(output) == places.max() + 1 else output
        return output if len(output) % len(places) else output.unflatten(0, (len(places), -1))

    def _output(
        self, points: Tensor, classes: Tensor, sampling: Downsampler | None, penalties: list[Tensor]
    ) -> Tensor:
        config, count = self.config, len(points)
        if count < config.smallest_batch:
            points, classes = (torch.cat([x] * config.smallest_batch) for x in (points, classes))
        centres = None
        if isinstance(sampling, GCD) and config.fps_calls:
            centres = self._moved_by(sampling, points, penalties)
        output = outputs_of(self.call(points, classes, centres))[config.output][:count].float()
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


def _frame(points: Tensor) -> Sequence[Tensor]:
    """The scale [B, 1, 1] and shift [B, 1, 3] that lead from the unit ball to a model's frame."""
    return points[:, :1, -FRAME_CHANNELS:].split([1, 3], dim=2)


def outputs_of(result: Any) -> dict[str | None, Tensor]:
    """The tensors in a model's result, by position or key. A lone tensor's key is None."""
    if isinstance(result, Tensor):
        return {None: result}
    if isinstance(result, tuple | list):
        result = result._asdict() if hasattr(result, "_asdict") else dict(enumerate(result))
    if not isinstance(result, Mapping) and hasattr(result, "to_dict"):  # PyG's `Data`.
        result = result.to_dict()
    named = result if isinstance(result, Mapping) else getattr(result, "__dict__", {})
    return {
        key if key is None else str(key): value
        for key, value in named.items()
        if isinstance(value, Tensor)
    }
