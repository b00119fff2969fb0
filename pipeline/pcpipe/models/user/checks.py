"""Running a user's model on generated clouds, to learn how to call it and whether it will serve."""

import bisect
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.models.user.code import Built
from pcpipe.models.user.isolation import random_state, seeded
from pcpipe.models.user.network import UserNetwork, outputs_of
from pcpipe.networks.base import one_hot
from pcpipe.ops.frames import normalise
from pcpipe.synthetic import shapes
from pcpipe.tasks.channels import attribute_count, has_own_frame
from pcpipe.tasks.task import KINDS

BATCH = 4  # No other axis is likely to have this length.
_SAME_FRAME = (1, 0, 0, 0)  # A scale and a shift.
_LAYOUT_FLAGS = {"BNC": "--layout B,N,3", "BCN": "--layout B,3,N"}
_SUM_TOLERANCE = 0.02  # Probabilities in bfloat16 may miss a sum of 1 by this much.
_UNUSUAL_SEED = 0x5EED_CAFE  # A model that only reseeds the generators is then noticed too.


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
            columns.append(np.tile(_SAME_FRAME, (batch, size, 1)))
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
        return config.is_channels_first in _orientations(config, output, batch, size)

    def ignores_order(self, config: UserConfig, size: int) -> bool:
        """Whether it gives the same values for the same points in another order."""
        points = self.points(config, 2, size)
        outputs = [self.predict(config, each) for each in (points, points.roll(1, dims=1))]
        if not KINDS[config.kind].labels_clouds:
            outputs = [output.sort(dim=1).values for output in outputs]
        return _are_close(*outputs)


def _orientations(config: UserConfig, output: Tensor, batch: int, size: int) -> list[bool]:
    """The values of `is_channels_first` under which this could be the task's output."""
    if not output.is_floating_point() or output.shape[:1] != (batch,):
        return []
    readings = {False: output.shape[1:]}
    if output.ndim == 3:
        readings[True] = output.mT.shape[1:]
    return [first for first, shape in readings.items() if KINDS[config.kind].fits(shape, size)]


def _are_close(a: Tensor, b: Tensor) -> bool:
    """Whether they are equal up to rounding, on the scale of a typical value."""
    return torch.allclose(a, b, 1e-3, 1e-3 * float(b.abs().median()))


@torch.no_grad()
def exercise(config: UserConfig, device: torch.device, built: Built) -> None:
    """Call the model once, so that it imports all that it needs. `examine` reports failures."""
    with suppress(UsageError), seeded(0, device):
        built.model.to(device)
        Probe(built, device).call(config, 2, config.points)


@torch.no_grad()
def examine(
    built: Built, config: UserConfig, device: torch.device, classes: int = 0
) -> tuple[UserConfig, int]:
    """`config` with all that was found out, and the width of the model's output.

    `classes` is how many classes were named, which can tell the scores from other outputs.
    """
    probe = Probe(built, device)
    with seeded(_UNUSUAL_SEED, device):
        before = random_state(device)
        try:
            result = probe.call(config, BATCH, config.points)
        except UsageError as error:
            raise UsageError(f"{error}. {_advice(probe, config, error)}") from error
        config = replace(config, is_random=random_state(device) != before)
    config = _with_sizes(probe, _with_output(probe, config, result, classes))
    output = probe.predict(config, probe.points(config, BATCH, config.points))
    _check_output(probe, config, output)
    _check_layout(probe, config)
    if config.is_differentiable:
        _check_gradients(probe, config)
    is_shares = (output >= 0).all() and ((output.sum(dim=-1) - 1).abs() < _SUM_TOLERANCE).all()
    gives_probabilities = bool(is_shares) and KINDS[config.kind].gives_scores
    return replace(config, gives_probabilities=gives_probabilities), output.shape[-1]


def _transposed(config: UserConfig) -> UserConfig:
    return replace(config, layout="BCN" if config.layout == "BNC" else "BNC")


def _advice(probe: Probe, config: UserConfig, error: UsageError) -> str:
    if probe.device.type != "cuda" and "cuda" in str(error).lower():
        return "Its code asks for a GPU; pass --device cuda, or have it use its input's device"
    if "required positional argument" in str(error):
        return "It is given only the points and, with --category-input, a one-hot class"
    transposed = _transposed(config)
    layout = _LAYOUT_FLAGS[transposed.layout]
    more = "three more channels, such as --channels normals"
    guesses = {
        layout: transposed,
        more: replace(config, channels=("normals",)),
        f"{layout} and {more}": replace(transposed, channels=("normals",)),
    }
    for flags, guess in guesses.items():
        try:
            with seeded(0, probe.device):
                probe.call(guess, BATCH, config.points)
        except UsageError:
            continue
        return f"It runs with {flags}"
    return "Check --layout, --channels, --points, --category-input and --device"


def _with_output(probe: Probe, config: UserConfig, result: Any, classes: int) -> UserConfig:
    """Find the one tensor in the model's `result` that is shaped like the task's output."""
    outputs = outputs_of(result)
    fitting = {}
    for key in _keys_meant(outputs, config.output):
        found = _orientations(config, outputs[key], BATCH, config.points)
        if len(found) > 1:
            # A square output is a transform, unless one side follows the cloud's size.
            larger = probe.output(replace(config, output=key), BATCH, config.points + 1)
            if larger is not None:
                found = _orientations(config, larger, BATCH, config.points + 1)
        if len(found) == 1:
            fitting[key] = found[0]
    if KINDS[config.kind].labels_clouds:
        likely = [key for key in fitting if key == "logits" or outputs[key].shape[1] == classes]
        fitting = {key: fitting[key] for key in likely or fitting}
    if len(fitting) == 1:
        ((key, is_first),) = fitting.items()
        return replace(config, output=key, is_channels_first=is_first)
    gave = ", ".join(f"{k + ': ' if k else ''}{list(v.shape)}" for k, v in outputs.items())
    remedy = "choose one with --output" if fitting else "check --kind and --output"
    raise UsageError(
        f"to {config.kind}, a model must give {KINDS[config.kind].output_shape}. For {BATCH} "
        f"clouds of {config.points} points, this one gave {gave or 'no tensor'}; {remedy}"
    )


def _keys_meant(outputs: dict[str | None, Tensor], chosen: str | None) -> list[str | None]:
    """Those that --output could stand for, as a key or as a position."""
    if chosen is None:
        return list(outputs)
    if chosen in outputs:
        return [chosen]
    return [key for place, key in enumerate(outputs) if str(place) == chosen]


def _with_sizes(probe: Probe, config: UserConfig) -> UserConfig:
    """Find the smallest batch and cloud that the model takes."""

    def accepts(size: int) -> bool:
        return probe.accepts(config, 2, size)

    usual = config.points
    if not accepts(usual):
        raise UsageError(
            "the model must take batches of any size, and give finite outputs; for two clouds it "
            "failed, or gave NaN"
        )
    smallest_batch = 1 if probe.accepts(config, 1, usual) else 2
    if not (accepts(usual + 1) and accepts(usual + 2)):
        return replace(
            config, fewest_points=usual, is_fixed_size=True, smallest_batch=smallest_batch
        )
    # With as many points as channels the two layouts look alike, so the search starts above that.
    square = 3 + attribute_count(config)
    fewest = bisect.bisect_left(range(usual), True, min(square + 1, usual), key=accepts)
    if fewest == square + 1 and accepts(square):
        # A model that guesses its layout from the shape scrambles a square input without failing.
        guesses_layout = probe.ignores_order(config, fewest) and not probe.ignores_order(
            config, square
        )
        while not guesses_layout and fewest > 1 and accepts(fewest - 1):
            fewest -= 1
    return replace(config, fewest_points=fewest, smallest_batch=smallest_batch)


def _check_output(probe: Probe, config: UserConfig, output: Tensor) -> None:
    points = probe.points(config, BATCH, config.points)
    among_copies = probe.predict(config, points[[0] * BATCH])  # The same shape rounds alike.
    if not _are_close(among_copies[0], output[0]):
        raise UsageError(
            "the model's output for a cloud changes from call to call, or with the rest of its "
            "batch, even after .eval(); look for dropout or batch statistics that ignore the mode"
        )
    if output[0].equal(output[1]):
        raise UsageError("the model gives every cloud the same output; check its weights")


def _check_layout(probe: Probe, config: UserConfig) -> None:
    """A model that starts with `view` runs in the wrong layout too, on scrambled points."""
    other, size = _transposed(config), config.points
    if probe.ignores_order(config, size) or not probe.accepts(other, 2, size):
        return
    if probe.ignores_order(other, size):
        raise UsageError(
            "the model runs, but mixes up the coordinates of different points; pass "
            f"{_LAYOUT_FLAGS[other.layout]}"
        )


def _check_gradients(probe: Probe, config: UserConfig) -> None:
    points = probe.points(config, 2, config.points).requires_grad_()
    try:
        with torch.enable_grad():
            output = probe.predict(config, points)
            # The shift keeps two scores that are each other's negative from cancelling.
            (gradient,) = torch.autograd.grad((output + 1).sin().sum(), points)
        is_sound = gradient[..., :3].any() and gradient.isfinite().all()
        cause = None if is_sound else "they are zero or NaN"
    except (RuntimeError, UsageError) as error:
        cause = str(error).partition("\n")[0]
    if cause:
        raise UsageError(
            f"gradients do not reach the model's input ({cause}); look for detach, no_grad, numpy "
            "or rounding. With --no-gradients it can still score samples and guide them, but "
            "not train a sampler"
        )
