"""Whether work runs on GPUs, and on which."""

import logging
import re
import time

from pcpipe.errors import UsageError
from pcpipe.runtime import cluster
from pcpipe.runtime.connection import is_embedded

log = logging.getLogger(__name__)

GPU_WAIT_SECONDS = 900


def names_a_card(device: str | None) -> bool:
    return bool(device and re.fullmatch(r"cuda:\d+", device))


def is_gpu_here(device: str) -> bool:
    if device != "auto":
        return device.startswith("cuda")
    import torch

    return torch.cuda.is_available()


def gpus_for(device: str) -> int:
    """How many GPUs a task that runs a network asks for. For `cuda`, this waits for the first."""
    if device == "auto":
        if not _has_gpus():
            return 0
        # Ray counts a card even where torch was built without CUDA.
        return int(is_gpu_here(device) if is_embedded() else _has_cuda())
    if not device.startswith("cuda"):
        return 0
    if device not in ("cuda", "cuda:0") and not is_embedded():
        raise UsageError(
            f"a Ray cluster gives each worker its GPU; use --device cuda, not {device}"
        )
    if not _has_gpus():
        if is_embedded():
            raise UsageError("this machine has no GPU; use --device cpu")
        _wait_for_gpu()
    return 1


def _has_gpus() -> bool:
    return bool(cluster.live_nodes(with_gpus=True))


def _has_cuda() -> bool:
    """Ask the nodes that have GPUs, as the driver's own torch is often one for CPUs."""
    import ray

    def is_built() -> bool:
        import torch

        return torch.backends.cuda.is_built()

    answers = cluster.on_each_node(cluster.live_nodes(with_gpus=True), is_built)
    with cluster.worker_errors(answers):
        return all(ray.get(answers))


def _wait_for_gpu() -> None:
    """Ray does not say whether its autoscaler can add a GPU, so submit a task that needs one."""
    import ray

    minutes = round(GPU_WAIT_SECONDS / 60)
    log.warning("This Ray has no GPU yet. Waiting up to %d minutes for it to add one.", minutes)
    demand = ray.remote(num_cpus=1, num_gpus=1)(lambda: None).remote()
    deadline = time.monotonic() + GPU_WAIT_SECONDS
    with cluster.worker_errors([demand]):
        while not _has_gpus():
            if time.monotonic() > deadline:
                raise UsageError("no GPU joined this Ray; add a GPU group, or use --device cpu")
            time.sleep(0.5)
