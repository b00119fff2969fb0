"""Choosing between threads and Ray."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pcpipe.errors import UsageError
from pcpipe.runtime.cluster import Check, check_nodes, map_as_tasks
from pcpipe.runtime.connection import JOB_VARIABLE, connect, is_connected
from pcpipe.runtime.gpus import gpus_for, is_gpu_here, names_a_card
from pcpipe.runtime.pool import MOST_SHARING_A_GPU, Pool
from pcpipe.runtime.threads import (
    Stage,
    Stages,
    available_cpus,
    map_on_threads,
    stages_on_threads,
    torch_seeds_restored,
    workers_within_memory,
)

T = TypeVar("T")
log = logging.getLogger(__name__)

RAY_START_SECONDS = 10.0
# What a small file is estimated to cost: the time for which it holds the GIL, and its whole time.
GIL_SECONDS_PER_FILE = 100e-6
WORKER_SECONDS_PER_FILE = 250e-6


class Runtime(ExitStack):
    """Runs functions on Ray if given an address, and otherwise wherever they finish sooner.

    The address `inline` rules Ray out. `device` is where the functions run a network, if they do.
    """

    def __init__(self, address: str | None, workers: int | None, device: str | None) -> None:
        super().__init__()
        check_workers(workers)
        self._address = chosen_address(address)
        self._workers, self._device = workers, device
        self._cpus = workers or available_cpus()
        self._checks: list[Check] = []
        self._on_ray = False
        self.has_address = self._address not in (None, "inline")
        self.is_cluster = self._address not in (None, "inline", "local")
        """Whether the workers may be on other machines."""

    def __enter__(self) -> "Runtime":
        if self._address and self.has_address:
            self._start_ray(self._address)
        return self

    @property
    def cluster(self) -> "Runtime | None":
        """This runtime if its workers may be on other machines, and otherwise None."""
        return self if self.is_cluster else None

    def map(
        self,
        function: Stage,
        shared: Any,
        items: Iterable[Any],
        files: int = 0,
        *,
        fetch: Stage | None = None,
        store: Stage | None = None,
        memory: int = 0,
    ) -> Generator[Any, None, None]:
        """Yield `function(shared, item)` for each shard, in any order.

        A worker is sent `shared` once. `fetch` prepares an item and `store` finishes its result,
        while the worker computes another. An item may run again if its worker is lost. Closing
        the generator stops the work.

        `memory` is the bytes that one worker needs for the largest item. Only as many workers run
        as then fit. `files`, the number that the items read, decides between threads and Ray.
        """
        stages = Stages(shared, function, fetch, store)
        if ray_is_sooner(files, min(self._cpus, available_cpus())):
            self.prefer_processes()
        if not self._on_ray:
            yield from stages_on_threads(stages, items, self._threads(memory, on_device=True))
            return
        pool = Pool(stages, self._checks, self._most_workers, bool(self._gpus), memory)
        yield from self._until_exit(pool.map(iter(items)))

    def each(
        self,
        function: Callable[[Any, Any], T],
        shared: Any,
        items: Iterable[Any],
        on_device: bool = False,
        memory: int = 0,
    ) -> Iterator[T]:
        """Like `map`, but each item is a task of its own, with no GPU unless `on_device`."""
        if not self._on_ray:
            if on_device:  # Such tasks train a network, which seeds torch.
                self.enter_context(torch_seeds_restored())
            return map_on_threads(function, shared, items, self._threads(memory, on_device))
        gpus = self._gpus if on_device else 0
        tasks = map_as_tasks(
            function, shared, items, self._checks, self._most_workers, gpus, memory
        )
        return self._until_exit(tasks)

    def prefer_processes(self) -> None:
        """Start an embedded Ray, if allowed, for work that threads could only do in turn."""
        # A Ray that the caller has joined may have nodes that cannot see this job's files.
        if not (self._on_ray or self._address or is_connected()) and self._cpus > 1:
            log.info("Starting an embedded Ray, where this finishes sooner.")
            self._start_ray("local")

    def require(self, check: Check) -> None:
        """On a cluster, run `check` on each node now, and on each later worker before its work."""
        if self.is_cluster:
            check_nodes(check)
            self._checks.append(check)

    def waive(self, check: Check) -> None:
        """Stop requiring `check` of later workers, because what it looks at has been removed."""
        self._checks = [other for other in self._checks if other != check]

    def _threads(self, memory: int, on_device: bool) -> int:
        on_gpu = on_device and self._device is not None and is_gpu_here(self._device)
        threads = min(self._cpus, MOST_SHARING_A_GPU) if on_gpu else self._cpus
        return workers_within_memory(threads, memory)

    def _until_exit(self, work: Generator[T, None, None]) -> Iterator[T]:
        """Stop `work` on exit, before Ray disconnects: a later call would start another Ray."""
        return self.enter_context(closing(work))

    def _start_ray(self, address: str) -> None:
        self.enter_context(connect(address, self._cpus, names_a_card(self._device)))
        self._on_ray = True
        if not self.is_cluster:  # It cannot grow, so a missing GPU is reported at once.
            _ = self._gpus

    @property
    def _most_workers(self) -> int | None:
        return self._workers if self.is_cluster else self._cpus

    @cached_property
    def _gpus(self) -> int:
        """GPUs per task. This is lazy, so that a GPU node is asked for only when there is work."""
        return gpus_for(self._device) if self._device else 0


def ray_is_sooner(files: int, cpus: int) -> bool:
    """Whether processes would save more on this many files than Ray takes to start.

    The kernels release the GIL, so threads fall behind only where many files are opened.
    """
    on_threads = files * GIL_SECONDS_PER_FILE
    on_ray = RAY_START_SECONDS + files * WORKER_SECONDS_PER_FILE / cpus
    return on_ray < on_threads


def chosen_address(flag: str | None) -> str | None:
    """`inline`, `local`, a cluster's address, or None if the user has not chosen."""
    return flag or os.environ.get("RAY_ADDRESS") or None


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise UsageError(f"--workers must be at least 1, not {workers}")


def check_lasting(flag: str, path: str | None) -> None:
    """A submitted Ray job runs in a temporary folder, so what it writes there is lost."""
    if JOB_VARIABLE not in os.environ or (path and "://" in path):
        return
    if not (path and os.path.isabs(path)) or "runtime_resources" in Path(path).parts:
        raise UsageError(
            f"a Ray job's folder is temporary; give {flag} a URI or an absolute path that lasts"
        )
