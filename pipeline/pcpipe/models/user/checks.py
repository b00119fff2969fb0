"""Learning how to call a user's model, and whether it will serve."""

import bisect
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.models.user.code import Built
from pcpipe.models.user.guard import random_state, seeded
from pcpipe.models.user.network import outputs_of
from pcpipe.models.user.trial import BATCH, Trial, are_close, orientations
from pcpipe.tasks.channels import attribute_count

_WANTED = {
    "classify": "[B, classes]",
    "segment": "[B, N, parts] or [B, parts, N]",
    "reconstruct": "[B, K, 3] or [B, 3, K]",
}
_LAYOUT_FLAGS = {"BNC": "--layout B,N,3", "BCN": "--layout B,3,N"}
_SUM_TOLERANCE = 0.02  # Of probabilities, which may be in bfloat16.
_UNUSUAL_SEED = 0x5EED_CAFE  # So that a model which only reseeds the generators is noticed too.


class Examined(NamedTuple):
    config: UserConfig
    """With all that was found out."""
    outputs: int
    """Classes, parts or coordinates."""


@torch.no_grad()
def examine(built: Built, config: UserConfig, device: torch.device, classes: int = 0) -> Examined:
    """`classes` is how many were named, which can tell the scores from other outputs."""
    trial = Trial(built, device)
    with seeded(_UNUSUAL_SEED, device):
        before = random_state(device)
        try:
            result = trial.call(config, BATCH, config.points)
        except UsageError as error:
            raise UsageError(f"{error}. {_advice(trial, config, error)}") from error
        config = replace(config, is_random=random_state(device) != before)
    config = _with_sizes(trial, _with_output(trial, config, result, classes))
    output = trial.predict(config, trial.points(config, BATCH, config.points))
    _check_output(trial, config, output)
    _check_layout(trial, config)
    if config.is_differentiable:
        _check_gradients(trial, config)
    is_shares = (output >= 0).all() and ((output.sum(dim=-1) - 1).abs() < _SUM_TOLERANCE).all()
    gives_probabilities = bool(is_shares) and config.kind != "reconstruct"
    return Examined(replace(config, gives_probabilities=gives_probabilities), output.shape[-1])


def _transposed(config: UserConfig) -> UserConfig:
    return replace(config, layout="BCN" if config.layout == "BNC" else "BNC")


def _advice(trial: Trial, config: UserConfig, error: UsageError) -> str:
    if trial.device.type != "cuda" and "cuda" in str(error).lower():
        return "Its code asks for a GPU; pass --device cuda, or have it use its input's device"
    if "required positional argument" in str(error):
        return "It is given only the points and, with --category-input, a one-hot class"
    transposed = _transposed(config)
    layout, more = (
        _LAYOUT_FLAGS[transposed.layout],
        "three more channels, such as --channels normals",
    )
    guesses = {
        layout: transposed,
        more: replace(config, channels=("normals",)),
        f"{layout} and {more}": replace(transposed, channels=("normals",)),
    }
    for flags, guess in guesses.items():
        try:
            with seeded(0, trial.device):
                trial.call(guess, BATCH, config.points)
        except UsageError:
            continue
        return f"It runs with {flags}"
    return "Check --layout, --channels, --points, --category-input and --device"


def _with_output(trial: Trial, config: UserConfig, result: Any, classes: int) -> UserConfig:
    outputs = outputs_of(result)
    fitting = {}
    for key in _keys_meant(outputs, config.output):
        found = orientations(config, outputs[key], BATCH, config.points)
        if len(found) > 1:
            # A square output is a transform, unless one side follows the cloud's size.
            larger = trial.output(replace(config, output=key), BATCH, config.points + 1)
            if larger is not None:
                found = orientations(config, larger, BATCH, config.points + 1)
        if len(found) == 1:
            fitting[key] = found[0]
    if config.kind == "classify":
        likely = [key for key in fitting if key == "logits" or outputs[key].shape[1] == classes]
        fitting = {key: fitting[key] for key in likely or fitting}
    if len(fitting) == 1:
        ((key, is_first),) = fitting.items()
        return replace(config, output=key, is_channels_first=is_first)
    gave = ", ".join(f"{k + ': ' if k else ''}{list(v.shape)}" for k, v in outputs.items())
    remedy = "choose one with --output" if fitting else "check --kind and --output"
    raise UsageError(
        f"to {config.kind}, a model must give {_WANTED[config.kind]}. For {BATCH} clouds of "
        f"{config.points} points, this one gave {gave or 'no tensor'}; {remedy}"
    )


def _keys_meant(outputs: dict[str | None, Tensor], chosen: str | None) -> list[str | None]:
    """Those that --output could stand for, as a key or as a position."""
    if chosen is None:
        return list(outputs)
    if chosen in outputs:
        return [chosen]
    return [key for place, key in enumerate(outputs) if str(place) == chosen]


def _with_sizes(trial: Trial, config: UserConfig) -> UserConfig:
    def accepts(size: int) -> bool:
        return trial.accepts(config, 2, size)

    usual = config.points
    if not accepts(usual):
        raise UsageError(
            "the model must take batches of any size, and give finite outputs; for two clouds it "
            "failed, or gave NaN"
        )
    smallest_batch = 1 if trial.accepts(config, 1, usual) else 2
    if not (accepts(usual + 1) and accepts(usual + 2)):
        return replace(
            config, fewest_points=usual, is_fixed_size=True, smallest_batch=smallest_batch
        )
    # With as many points as channels the two layouts look alike, so the search starts above that.
    square = 3 + attribute_count(config)
    fewest = bisect.bisect_left(range(usual), True, min(square + 1, usual), key=accepts)
    if fewest == square + 1 and accepts(square):
        guesses_layout = trial.ignores_order(config, fewest) > trial.ignores_order(config, square)
        while not guesses_layout and fewest > 1 and accepts(fewest - 1):
            fewest -= 1
    return replace(config, fewest_points=fewest, smallest_batch=smallest_batch)


def _check_output(trial: Trial, config: UserConfig, output: Tensor) -> None:
    points = trial.points(config, BATCH, config.points)
    among_copies = trial.predict(config, points[[0] * BATCH])  # The same shape rounds alike.
    if not are_close(among_copies[0], output[0]):
        raise UsageError(
            "the model's output for a cloud changes from call to call, or with the rest of its "
            "batch, even after .eval(); look for dropout or batch statistics that ignore the mode"
        )
    if output[0].equal(output[1]):
        raise UsageError("the model gives every cloud the same output; check its weights")


def _check_layout(trial: Trial, config: UserConfig) -> None:
    """A model that starts with `view` runs in the wrong layout too, on scrambled points."""
    other, size = _transposed(config), config.points
    if trial.ignores_order(config, size) or not trial.accepts(other, 2, size):
        return
    if trial.ignores_order(other, size):
        raise UsageError(
            "the model runs, but mixes up the coordinates of different points; pass "
            f"{_LAYOUT_FLAGS[other.layout]}"
        )


def _check_gradients(trial: Trial, config: UserConfig) -> None:
    points = trial.points(config, 2, config.points).requires_grad_()
    try:
        with torch.enable_grad():
            output = trial.predict(config, points)
            (gradient,) = torch.autograd.grad(output.sin().sum(), points)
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
