"""From stored models to running ones."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

import safetensors.torch
import torch

from pcpipe.config import SamplerConfig, TaskConfig
from pcpipe.config.networks import BackboneConfig
from pcpipe.errors import UsageError
from pcpipe.model_file import ModelFile
from pcpipe.nn import sampling_layer
from pcpipe.samplers.gcd_method import GCDSampler
from pcpipe.samplers.learned import LearnedSampler, SamplerNetwork
from pcpipe.samplers.pcdnet import PCDNet
from pcpipe.samplers.snet import SampleNet, SNet
from pcpipe.tasks.architectures import build_network
from pcpipe.tasks.network import Network
from pcpipe.tasks.task import Task

M = TypeVar("M", bound=torch.nn.Module)

_METHODS: dict[str, Callable[[Any], SamplerNetwork]] = {
    "pcdnet": PCDNet,
    "gcd": GCDSampler,
    "snet": SNet,
    "samplenet": SampleNet,
}


def new_network(
    architecture: str, config: TaskConfig, classes: Sequence[str], parts: Sequence[Sequence[int]]
) -> Network:
    sampling = sampling_layer(config) if isinstance(config, BackboneConfig) else None
    part_count = 1 + max(parts[-1]) if parts else 0
    return build_network(architecture, config, len(classes), part_count, sampling)


def new_sampler(method: str, config: SamplerConfig) -> SamplerNetwork:
    return _METHODS[method](config)


@lru_cache(maxsize=8)
def load_task(file: ModelFile, device: str = "cpu") -> Task:
    card, config = file.card, file.card.config()
    assert isinstance(config, TaskConfig)
    build = partial(new_network, card.architecture, config, card.classes, card.parts)
    return Task(_frozen(build, file, device), config, card.classes, card.parts)


@lru_cache(maxsize=8)
def load_sampler(file: ModelFile, device: str = "cpu") -> LearnedSampler:
    config = file.card.config()
    assert isinstance(config, SamplerConfig)
    return LearnedSampler(
        _frozen(partial(new_sampler, file.card.architecture, config), file, device)
    )


def find_device(name: str) -> torch.device:
    """`auto` is a GPU where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UsageError(f"the device {name!r} is not available here; use --device cpu") from error


def _frozen(build: Callable[[], M], file: ModelFile, device: str) -> M:
    target = find_device(device)
    try:
        with torch.random.fork_rng(devices=[]):  # Loading must not disturb the caller's seed.
            network = build()
        network.load_state_dict(safetensors.torch.load(file.weights))
    except (RuntimeError, safetensors.SafetensorError) as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise UsageError(f"the model's weights are damaged ({cause})") from error
    return network.to(target).eval().requires_grad_(False)
