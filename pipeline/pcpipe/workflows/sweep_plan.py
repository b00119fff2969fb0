"""A sweep's file, and the trials that it stands for."""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from pcpipe.config import METHODS, NETWORKS, Config
from pcpipe.errors import UsageError
from pcpipe.settings import read_file, resolve, validate

Settings = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Sweep(Config):
    networks: dict[str, Settings] = field(default_factory=dict)
    """By label: `net`, perhaps `preset`, and any of its settings."""
    samplers: dict[str, Settings] = field(default_factory=dict)
    """By label: `method`, perhaps `preset`, and any settings. Each is trained for each network."""
    all_networks: Settings = field(default_factory=dict)
    all_samplers: Settings = field(default_factory=dict)
    baselines: tuple[str, ...] = ()
    """Built-in samplers to score beside them."""
    res: tuple[int, ...] = (32,)
    as_trained: bool = False
    """Score each network on clouds drawn down to its own training size."""
    metrics: tuple[str, ...] = ()
    """Those to print. Default: all."""
    seeds: tuple[int, ...] = (0,)
    """Of the samplers or, where there are none, of the networks."""
    quick: Settings = field(default_factory=dict)
    """What `--quick` changes, besides taking the networks' narrow presets."""


@dataclass(frozen=True)
class Trial:
    """Train one model, if `architecture` is given, and score it."""

    network: str
    sampler: str | None
    seed: int
    architecture: str | None = None
    preset: str | None = None
    settings: Settings = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.network}.{self.sampler or 'full'}.{self.seed}"


def load_sweep(file: Path, quick: bool) -> Sweep:
    values = read_file(file)
    sweep = validate(Sweep, values)
    return validate(Sweep, values | sweep.quick) if quick else sweep


def plan_trials(sweep: Sweep, quick: bool, has_task: bool) -> tuple[list[Trial], list[Trial]]:
    """The networks' trials and then the samplers', with all of their settings checked."""
    if not (has_task or sweep.networks):
        raise UsageError("this sweep lists no networks; name one with --task")
    networks = [Trial("task", None, 0)] if has_task else []
    for label, seed in product(
        [] if has_task else sweep.networks, [0] if sweep.samplers else sweep.seeds
    ):
        settings: Settings = sweep.all_networks | sweep.networks[label] | {"seed": seed}
        net, preset = settings.pop("net", label), settings.pop("preset", None)
        preset = f"{net}-narrow" if quick else preset
        resolve(NETWORKS, net, preset, None, settings)
        networks.append(Trial(label, None, seed, net, preset, settings))
    samplers = []
    for network, label, seed in product(networks, sweep.samplers, sweep.seeds):
        settings = sweep.all_samplers | sweep.samplers[label] | {"seed": seed}
        method, preset = settings.pop("method", label), settings.pop("preset", None)
        preset = None if quick else preset
        resolve(METHODS, method, preset, None, settings)
        samplers.append(Trial(network.network, label, seed, method, preset, settings))
    return networks, samplers
