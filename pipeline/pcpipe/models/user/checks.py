"""Running a user's model on generated clouds, to learn what it gives and whether it will serve."""

import bisect
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.models.user.code import Built
from pcpipe.models.user.isolation import random_state, seeded
from pcpipe.models.user.network import UserNetwork, outputs_of
from pcpipe.models.user.probe import LAYOUT_FLAGS, Probe, are_close, orientations, transposed
from pcpipe.tasks.channels import attribute_count
from pcpipe.tasks.task import KINDS

BATCH = 4  # No other axis is likely to have this length.
_CHECKED_POINTS = 1024
_SUM_TOLERANCE = 0.02  # Probabilities in bfloat16 may miss a sum of 1 by this much.
_UNUSUAL_SEED = 0x5EED_CAFE  # A model that only reseeds the generators is then noticed too.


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
        result = probe.call(config, BATCH, config.points)
        config = replace(config, is_random=random_state(device) != before)
    config = _with_sizes(probe, _with_output(probe, config, result, classes))
    # The other checks hold at any size, and some models' time grows with its square.
    small = replace(config, points=min(config.points, max(config.fewest_points, _CHECKED_POINTS)))
    points = probe.points(config, BATCH, small.points)
    output = probe.predict(config, points)
    _check_output(probe, config, points, output)
    _check_layout(probe, small)
    config = replace(
        config, is_differentiable=config.is_differentiable and _has_gradients(probe, small)
    )
    if config.is_differentiable and config.kind != "scene":
        calls = UserNetwork(built, config).count_fps_calls(probe.points(config, 2, config.points))
        config = replace(config, fps_calls=calls)
    is_shares = (output >= 0).all() and ((output.sum(dim=-1) - 1).abs() < _SUM_TOLERANCE).all()
    gives_probabilities = bool(is_shares) and KINDS[config.kind].gives_scores
    return replace(config, gives_probabilities=gives_probabilities), output.shape[-1]


def _with_output(probe: Probe, config: UserConfig, result: Any, classes: int) -> UserConfig:
    """Find the one tensor in the model's `result` that is shaped like the task's output."""
    outputs = outputs_of(result)
    fitting = {}
    for key in _keys_meant(outputs, config.output):
        found = orientations(config, outputs[key], BATCH, config.points)
        if len(found) > 1:
            # A square output is a transform, unless one side follows the cloud's size.
            larger = probe.output(replace(config, output=key), BATCH, config.points + 1)
            if larger is not None:
                found = orientations(config, larger, BATCH, config.points + 1)
        if len(found) == 1:
            fitting[key] = found[0]
    if KINDS[config.kind].gives_scores:
        widths = {key: outputs[key].shape[1 if first else -1] for key, first in fitting.items()}
        likely = [key for key in fitting if str(key).endswith("logits") or widths[key] == classes]
        fitting = {key: fitting[key] for key in likely or fitting}
    if len(fitting) == 1:
        ((key, is_first),) = fitting.items()
        return replace(config, output=key, is_channels_first=is_first)
    gave = ", ".join(f"{k + ': ' if k else ''}{list(v.shape)}" for k, v in outputs.items())
    remedy = "choose one with --output" if fitting else _other_kind(config, outputs)
    raise UsageError(
        f"with --kind {config.kind}, a model must give {KINDS[config.kind].output_shape}. For "
        f"{BATCH} clouds of {config.points} points, this one gave {gave or 'no tensor'}; {remedy}"
    )


def _other_kind(config: UserConfig, outputs: dict[str | None, Tensor]) -> str:
    """What to change when no output that was looked at suits the kind of task."""
    shapes = [list(output.shape) for output in outputs.values()]
    if config.output and any(
        orientations(config, o, BATCH, config.points) for o in outputs.values()
    ):
        return "choose another with --output"
    if any(len(shape) == 2 and shape[0] == BATCH and shape[1] > 1 for shape in shapes):
        return "that suits --kind classify"
    per_point = [s for s in shapes if config.points in s[1:] or s[:1] == [BATCH * config.points]]
    if per_point and not KINDS[config.kind].labels_points:
        return "that suits --kind scene or --kind segment"
    return "it needs a head that gives that shape"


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
    low = high = min(square + 1, usual)
    while high < usual and not accepts(high):  # Small clouds are the quickest to try.
        low, high = high + 1, min(4 * high, usual)
    fewest = bisect.bisect_left(range(usual), True, low, high, key=accepts)
    if fewest == square + 1 and accepts(square):
        # A model that guesses its layout from the shape scrambles a square input without failing.
        guesses_layout = (
            not config.is_packed
            and probe.ignores_order(config, fewest)
            and not probe.ignores_order(config, square)
        )
        while not guesses_layout and fewest > 1 and accepts(fewest - 1):
            fewest -= 1
    return replace(config, fewest_points=fewest, smallest_batch=smallest_batch)


def _check_output(probe: Probe, config: UserConfig, points: Tensor, output: Tensor) -> None:
    among_copies = probe.predict(config, points[[0] * BATCH])  # The same shape rounds alike.
    if not are_close(among_copies[0], output[0]):
        raise UsageError(
            "the model's output for a cloud changes from call to call, or with the rest of its "
            "batch, even after .eval(); look for dropout or batch statistics that ignore the mode"
        )
    if output[0].equal(output[1]):
        raise UsageError("the model gives every cloud the same output; check its weights")


def _check_layout(probe: Probe, config: UserConfig) -> None:
    """A model that starts with `view` runs in the wrong layout too, on scrambled points."""
    other, size = transposed(config), config.points
    if config.is_packed or not probe.accepts(other, 2, size):
        return
    if probe.ignores_order(other, size) and not probe.ignores_order(config, size):
        raise UsageError(
            "the model runs, but mixes up the coordinates of different points; pass "
            f"{LAYOUT_FLAGS[other.layout]}"
        )


def _has_gradients(probe: Probe, config: UserConfig) -> bool:
    """Only a segmenter of scenes may lack them unannounced, as its usual sampler needs none."""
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
    if cause and config.kind != "scene":
        raise UsageError(
            f"gradients do not reach the model's input ({cause}); look for detach, no_grad, numpy "
            "or rounding. With --no-gradients it can still score samples and guide them, but "
            "not train a sampler"
        )
    return not cause
