"""Whether work runs on GPUs, and on which."""

import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from pcpipe.errors import UsageError
from pcpipe.runtime import cluster
from pcpipe.runtime.checks import on_each_node
from pcpipe.runtime.cluster import JOB_VARIABLE


def chosen_address(flag: str | None) -> str | None:
    """`inline`, `local`, a cluster's address, or None if the user has not chosen."""
    return flag or os.environ.get("RAY_ADDRESS") or None


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise UsageError(f"--workers must be at least 1, not {workers}")


def available_cpus() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # A container's quota, if there is one.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cpus, -(-quota // period))
    return cpus


def check_lasting(flag: str, path: str | None) -> None:
    """A submitted Ray job runs in a temporary folder, so what it writes there is lost."""
    if JOB_VARIABLE not in os.environ or (path and "://" in path):
        return
    if not (path and os.path.isabs(path)) or "runtime_resources" in Path(path).parts:
        raise UsageError(
            f"a Ray job's folder is temporary; give {flag} a URI or an absolute path that lasts"
        )


log = logging.getLogger(__name__)

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
# The limit, the usage, and the entries of `memory.stat` for file cache, which the kernel reclaims.
_V2 = "memory.max", "memory.current", ("active_file", "inactive_file")
_V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")


def available_memory() -> int:
    """The bytes left under the machine's memory, any cgroup's limit and `ulimit -v`."""
    rooms = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if psutil.LINUX:
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            rooms.append(limit - process.memory_info().vms)
    return max(0, min(rooms))


def workers_within_memory(workers: int, memory: int) -> int:
    """How many of `workers` fit if each needs `memory` bytes.

    One always runs, since `memory` is only an estimate.
    """
    if not memory:
        return workers
    available = available_memory()
    fitting = max(1, min(workers, available // memory))
    if fitting < workers:
        log.info(
            f"Using {fitting} of {workers} workers: each may need {memory / 1e9:.1f} GB of memory, "
            f"and {available / 1e9:.1f} GB is free."
        )
    return fitting


def _room_in_cgroups() -> Iterator[int]:
    """A limit may be on this process's cgroup, as in a container, or above it, as under Slurm."""
    lines = OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        limit_file, usage_file, cache_entries = _V1 if controllers else _V2
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = CGROUP_ROOT / controllers / group
            with suppress(OSError, ValueError):  # The group is out of sight, or has no limit.
                limit = int((folder / limit_file).read_text())
                usage = int((folder / usage_file).read_text())
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield limit - usage + sum(int(stat.get(entry, 0)) for entry in cache_entries)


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
        # Ray counts a card even where torch was built without CUDA.
        return int(_has_gpus() and (is_gpu_here(device) if cluster.is_embedded() else _has_cuda()))
    if not device.startswith("cuda"):
        return 0
    if device not in ("cuda", "cuda:0") and not cluster.is_embedded():
        raise UsageError(
            f"a Ray cluster gives each worker its GPU; use --device cuda, not {device}"
        )
    if not _has_gpus():
        if cluster.is_embedded():
            raise UsageError("this machine has no GPU; use --device cpu")
        _summon_gpu()
    return 1


def _has_gpus() -> bool:
    return any(node.get("GPU") for node in cluster.live_nodes())


def _has_cuda() -> bool:
    """Ask the nodes that have GPUs, as the driver's own torch is often one for CPUs."""
    import ray

    def is_built() -> bool:
        import torch

        return torch.backends.cuda.is_built()

    answers = on_each_node("GPU", is_built)
    with cluster.own_errors(answers):
        return all(ray.get(answers))


def _summon_gpu() -> None:
    """Ray does not tell whether its autoscaler has a GPU group, so the only way is to ask."""
    import ray

    minutes = round(GPU_WAIT_SECONDS / 60)
    log.warning("This Ray has no GPU yet. Waiting up to %d minutes for it to add one.", minutes)
    demand = ray.remote(num_cpus=1, num_gpus=1)(lambda: None).remote()
    deadline = time.monotonic() + GPU_WAIT_SECONDS
    with cluster.own_errors([demand]):
        while not _has_gpus():
            if time.monotonic() > deadline:
                raise UsageError("no GPU joined this Ray; add a GPU group, or use --device cpu")
            time.sleep(0.5)
