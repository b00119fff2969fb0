"""Running on threads, as many as this machine's CPUs and memory allow.

The kernels release the GIL, and threads cost nothing to start.
"""

import logging
import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil

from pcpipe.errors import memory_for

T = TypeVar("T")
Stage = Callable[[Any, Any], Any]
log = logging.getLogger(__name__)

_STOPPED: ContextVar[threading.Event | None] = ContextVar("stopped", default=None)

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
# The limit, the usage, and the entries of `memory.stat` for file cache, which the kernel reclaims.
_V2 = "memory.max", "memory.current", ("active_file", "inactive_file")
_V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")


class Stages(NamedTuple):
    """The steps of one item: `fetch`, `compute` and `store`, of which only `compute` needs a CPU.

    Each is called with `shared` and the result of the step before.
    """

    shared: Any
    compute: Stage
    fetch: Stage | None = None
    store: Stage | None = None

    @property
    def depth(self) -> int:
        """How many items keep one worker busy."""
        return 1 + bool(self.fetch) + bool(self.store)


class StageRunner:
    """Any number of threads may call `run`, and at most `workers` of them compute at once."""

    def __init__(self, stages: Stages, workers: int) -> None:
        self._stages = stages
        self._workers = threading.Semaphore(workers)
        self._stopped = threading.Event()

    @memory_for("a worker")
    def run(self, item: Any) -> Any:
        shared, compute, fetch, store = self._stages
        if fetch:
            item = fetch(shared, item)
        with self._workers:
            _STOPPED.set(self._stopped)
            raise_if_stopped()
            item = compute(shared, item)
        return store(shared, item) if store else item

    def stop(self) -> None:
        """Drop the items that have not begun to compute."""
        self._stopped.set()


def raise_if_stopped() -> None:
    """End this thread's item if its job was stopped. Slow work calls this as it goes."""
    if (stopped := _STOPPED.get()) and stopped.is_set():
        raise CancelledError


def map_on_threads(
    function: Callable[[Any, Any], T], shared: Any, items: Iterable[Any], threads: int
) -> Iterator[T]:
    """Yield results as they come. Items are drawn only as threads become free."""
    return stages_on_threads(Stages(shared, function), items, threads)


def stages_on_threads(stages: Stages, items: Iterable[Any], workers: int) -> Iterator[Any]:
    runner, threads = StageRunner(stages, workers), workers * stages.depth
    with torch_threads_restored(), ThreadPoolExecutor(threads) as pool:
        running: set[Future[Any]] = set()
        try:
            for item in items:
                running.add(pool.submit(runner.run, item))
                if len(running) == threads:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in done)
            while running:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            runner.stop()


def torch_seeds_restored() -> AbstractContextManager[None]:
    """Restore torch's random state afterwards. Training seeds it, and the caller shares it."""
    import torch

    in_use = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    return torch.random.fork_rng(in_use, device_type="cuda")


@contextmanager
def torch_threads_restored() -> Iterator[None]:
    """Restore torch's thread count afterwards. Work changes it, and the caller shares it."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 0
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(before)


def available_cpus() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # A container may have a quota.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cpus, math.ceil(quota / period))
    return cpus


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
