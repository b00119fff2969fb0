"""From stored models to running ones."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TypeVar

import safetensors.torch
import torch

from pcpipe.config import METHODS, NETWORKS, SamplerConfig, TaskConfig
from pcpipe.config.networks import BackboneConfig
from pcpipe.config.training import SceneConfig
from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.models.card import CRITICAL, Guidance, ModelFile
from pcpipe.models.user import code
from pcpipe.models.user.network import UserNetwork
from pcpipe.networks.base import Network
from pcpipe.nn import sampling_layer
from pcpipe.ops.modes import cpu_by_default
from pcpipe.samplers.base import Sampler
from pcpipe.samplers.critical import CriticalSampler
from pcpipe.samplers.guided.sampler import GuidedSampler
from pcpipe.samplers.guided.scenes import SceneGuidedSampler
from pcpipe.samplers.importance import ImportanceNetwork, ImportanceSampler
from pcpipe.samplers.learned import LearnedSampler, SamplerNetwork
from pcpipe.samplers.learned_scenes import WindowedSampler
from pcpipe.tasks.task import Task

M = TypeVar("M", bound=torch.nn.Module)


def new_network(
    architecture: str, config: TaskConfig, classes: Sequence[str], parts: Sequence[Sequence[int]]
) -> Network:
    """An untrained network, with the sampling layer that its settings name."""
    sampling = sampling_layer(config) if isinstance(config, BackboneConfig) else None
    part_count = 1 + max(parts[-1]) if parts else 0
    if isinstance(config, SceneConfig):  # Its classes may have any numbers, such as LAS's.
        part_count = len(parts[-1])
    network = NETWORKS.build(architecture, config, len(classes), part_count)
    if sampling is not None:
        network.sampling = sampling
    return network


def new_sampler(method: str, config: SamplerConfig) -> SamplerNetwork:
    return METHODS.build(method, config)


@lru_cache(maxsize=64)  # An evaluation has a network for each case that it retrains on.
@torch.inference_mode(False)  # Weights made in that mode could never pass gradients.
def load_task(file: ModelFile, device: str = "cpu") -> Task:
    card, config = file.card, file.card.task_config()
    network: Network
    if isinstance(config, UserConfig):
        built = code.build(config, file.code, find_device(device))
        _with_weights(lambda: built.model, file)
        network = UserNetwork(built, config)
    else:
        build = partial(new_network, card.architecture, config, card.classes, card.parts)
        network = _with_weights(lambda: build().float(), file)
    return Task(_frozen(network, device), config, card.classes, card.parts)


@lru_cache(maxsize=8)
@torch.inference_mode(False)
def load_sampler(file: ModelFile | Guidance, device: str = "cpu") -> Sampler:
    if isinstance(file, Guidance):
        tasks = [load_task(task, device) for task in file.tasks]
        if file.name == CRITICAL:
            return CriticalSampler(tasks)
        if any(task.segments_scenes for task in tasks):
            return SceneGuidedSampler(tasks)
        return GuidedSampler(tasks, file.effort)
    config = file.card.config()
    assert isinstance(config, SamplerConfig)
    network = _with_weights(lambda: new_sampler(file.card.architecture, config).float(), file)
    return as_sampler(_frozen(network, device), config)


def as_sampler(network: torch.nn.Module, config: SamplerConfig) -> Sampler:
    """The sampler that runs what `new_sampler` built."""
    if isinstance(network, ImportanceNetwork):
        return ImportanceSampler(network)
    assert isinstance(network, SamplerNetwork)
    sampler = LearnedSampler(network)
    return WindowedSampler(sampler, config.points) if config.levels else sampler


def find_device(name: str) -> torch.device:
    """`auto` is a GPU where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UsageError(f"the device {name!r} is not available here; use --device cpu") from error


def _frozen(network: M, device: str) -> M:
    return network.to(find_device(device)).eval().requires_grad_(False)


def _with_weights(build: Callable[[], M], file: ModelFile) -> M:
    try:
        # Loading must not disturb the caller's seed.
        with cpu_by_default(), torch.random.fork_rng(devices=[]):
            network = build()
        network.load_state_dict(safetensors.torch.load(file.weights))
    except (RuntimeError, safetensors.SafetensorError) as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise UsageError(f"the model's weights are damaged ({cause})") from error
    return network
