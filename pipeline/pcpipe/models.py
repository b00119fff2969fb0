"""From stored models to running ones."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import safetensors.torch
import torch

from pcpipe.config import METHODS, NETWORKS, SamplerConfig, TaskConfig
from pcpipe.errors import UsageError
from pcpipe.model_file import ModelFile
from pcpipe.samplers.learned import LearnedSampler, SamplerNetwork
from pcpipe.samplers.pcdnet import PCDNet
from pcpipe.tasks.network import Network
from pcpipe.tasks.pointnet import PointNet
from pcpipe.tasks.task import Task

M = TypeVar("M", bound=torch.nn.Module)

_NETWORKS: dict[str, Callable[[Any, int], Network]] = {"pointnet": PointNet}
_METHODS: dict[str, Callable[[Any], SamplerNetwork]] = {"pcdnet": PCDNet}


def new_network(architecture: str, config: TaskConfig, classes: int) -> Network:
    return _NETWORKS[architecture](config, classes)


def new_sampler(architecture: str, config: SamplerConfig) -> SamplerNetwork:
    return _METHODS[architecture](config)


@lru_cache(maxsize=8)
def load_task(file: ModelFile, device: str = "cpu") -> Task:
    card = file.card

    def build() -> Network:
        return new_network(card.architecture, _config(NETWORKS, file), len(card.classes))

    return Task(_frozen(build, file, device), card.classes)


@lru_cache(maxsize=8)
def load_sampler(file: ModelFile, device: str = "cpu") -> LearnedSampler:
    def build() -> SamplerNetwork:
        return new_sampler(file.card.architecture, _config(METHODS, file))

    return LearnedSampler(_frozen(build, file, device))


def find_device(name: str) -> torch.device:
    """`auto` is a GPU where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UsageError(f"the device {name!r} is not available here; use --device cpu") from error


def _config(kinds: dict[str, Any], file: ModelFile) -> Any:
    values = {k: tuple(v) if isinstance(v, list) else v for k, v in file.card.settings.items()}
    return kinds[file.card.architecture](**values)


def _frozen(build: Callable[[], M], file: ModelFile, device: str) -> M:
    target = find_device(device)
    try:
        with torch.random.fork_rng(devices=[]):  # Loading must not disturb the caller's seed.
            network = build()
        network.load_state_dict(safetensors.torch.load(file.weights))
    except (KeyError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise UsageError(f"the model is damaged, or needs a newer pcpipe ({cause})") from error
    return network.to(target).eval().requires_grad_(False)
