"""Finding the way to call a user's model, or else the flag that would make it run."""

import inspect
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import torch

from pcpipe.config.user import DICT, SCALED_FRAMES, UserConfig
from pcpipe.errors import UsageError
from pcpipe.models.user.code import Built
from pcpipe.models.user.inputs import likely_inputs
from pcpipe.models.user.isolation import seeded
from pcpipe.models.user.network import UserNetwork
from pcpipe.models.user.probe import LAYOUT_FLAGS, Probe, transposed

_MORE_CHANNELS = {
    3: ("normals",),
    1: ("intensity",),
    6: ("colours", "normals"),
    4: ("colours", "intensity"),
    2: ("intensity", "return_number"),
}
_USUAL_SIZES = (1024, 2048, 4096, 512, 8192)


@torch.no_grad()
def exercise(
    config: UserConfig, stated: Collection[str], device: torch.device, built: Built
) -> None:
    """Call the model, so that it imports all that it needs. `find_call` reports failures."""
    built.model.to(device)
    with suppress(UsageError):
        _first_that_runs(Probe(built, device), config, stated)


@torch.no_grad()
def find_call(
    built: Built, config: UserConfig, stated: Collection[str], device: torch.device
) -> UserConfig:
    """`config` with inputs that the model runs on. The `stated` settings stay as they are."""
    probe = Probe(built, device)
    try:
        return _first_that_runs(probe, config, stated)
    except UsageError as error:
        advice = _advice(probe, config, stated, error)
        raise UsageError(f"{error}. {advice}" if advice else str(error)) from error


def _first_that_runs(probe: Probe, config: UserConfig, stated: Collection[str]) -> UserConfig:
    """Raises the error of the likeliest way, if it runs in none."""
    errors = []
    for candidate in _candidates(probe, config, stated):
        network = UserNetwork(probe.built, replace(candidate, names_cuda=True))
        points = probe.points(candidate, 2, candidate.points)
        try:
            # A wrong kind of input may warn before it fails.
            with seeded(0, probe.device), warnings.catch_warnings(action="ignore"):
                network.call(points, points.new_zeros(2, candidate.categories))
        except UsageError as error:
            errors.append(error)
            continue
        return replace(candidate, names_cuda=bool(network.devices and network.devices.was_asked))
    raise errors[0]


def _candidates(probe: Probe, config: UserConfig, stated: Collection[str]) -> Iterator[UserConfig]:
    for inputs in [config.inputs] if "inputs" in stated else likely_inputs(probe.built.model):
        own = replace(config, inputs=inputs)
        if own.is_packed and own.kind == "scene" and "normalise" not in stated:
            # Both libraries keep scenes in metres, and Pointcept puts the floor at zero.
            own = replace(own, normalise="floor" if inputs == (DICT,) else "centre")
        if inputs != (DICT,) or (own.kind == "scene" and own.normalise in SCALED_FRAMES):
            own = replace(own, voxel_size=0.0)
        # A packed model has the coordinates apart, and may or may not have them as features too.
        has_coordinates = own.is_packed and (len(inputs) == 1 or "pos" in inputs)
        needs_features = inputs == (DICT,) and not own.channels
        if has_coordinates and not needs_features and "xyz_place" not in stated:
            yield replace(own, xyz_place=None)
        yield own


def _advice(probe: Probe, config: UserConfig, stated: Collection[str], error: UsageError) -> str:
    """Name only a flag that the error points to, or one that has been seen to work."""
    likeliest = next(_candidates(probe, config, stated))
    if isinstance(error.__cause__, ImportError):
        return "Install what it imports, here and on any workers"
    if probe.device.type != "cuda" and "cuda" in str(error).lower():
        return "Its code needs a real GPU; pass --device cuda"
    if lacking := _lacking_arguments(probe, likeliest):
        return lacking
    for flags, guess in _guesses(likeliest, config):
        with suppress(UsageError):
            _first_that_runs(probe, replace(guess, inputs=likeliest.inputs), {*stated, "inputs"})
            return f"It runs with {flags}"
    return ""


def _lacking_arguments(probe: Probe, config: UserConfig) -> str:
    parameters = list(inspect.signature(probe.built.model.forward).parameters.values())
    takes_classes = config.categories > 0 and (len(config.inputs) > 1 or not config.is_packed)
    names = [
        each.name
        for each in parameters[len(config.inputs) + takes_classes :]
        if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    if not names:
        return ""
    if any("edge" in name for name in names):
        return "pcpipe builds no graph, so the model must find its own neighbours"
    if len(names) == 1 and config.kind == "segment" and not config.categories:
        return f"If {names[0]} is the object's one-hot class, add it with --category-input"
    return "If it takes packed points, name its arguments in order, as in --inputs x,pos,batch"


def _guesses(likeliest: UserConfig, config: UserConfig) -> Iterator[tuple[str, UserConfig]]:
    """Changes to `config`, with the flags that make them."""
    ways = [("", config)]
    if not likeliest.is_packed:
        other = transposed(config)
        ways.append((LAYOUT_FLAGS[other.layout], other))
    elif likeliest.inputs == (DICT,) and not likeliest.voxel_size:
        frame = " and --normalise floor" if likeliest.normalise in SCALED_FRAMES else ""
        flags = "--grid, the size of its cells" + (frame if config.kind == "scene" else "")
        ways.append((flags, replace(config, voxel_size=0.05, normalise="floor")))
    yield from ways[1:]
    changes: dict[str, dict[str, Any]] = (
        {"no --channels": {"channels": ()}} if config.channels else {}
    )
    for count, names in _MORE_CHANNELS.items():
        flag = f"--channels for {count} more values a point, such as {','.join(names)}"
        changes[flag] = {"channels": names}
    changes |= {f"--points {size}": {"points": size} for size in _USUAL_SIZES}
    for (flag, change), (first, way) in product(changes.items(), ways):
        yield (f"{first} and {flag}" if first else flag), replace(way, **change)
