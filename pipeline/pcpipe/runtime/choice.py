"""Choosing between threads and Ray."""

import logging
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from pcpipe.errors import UsageError
from pcpipe.runtime import cluster
from pcpipe.runtime.inline import map_on_threads, torch_threads_restored

T = TypeVar("T")
log = logging.getLogger(__name__)

RAY_START_SECONDS = 10.0
TRIAL_SECONDS = 5.0  # Threads run this long before their pace is judged.


class Runtime(ExitStack):
    """Runs functions on Ray if given an address, and otherwise wherever they finish sooner.

    The address `inline` rules Ray out. `device` is where the functions run a network, if they do.
    """

    def __init__(self, address: str | None, workers: int | None, device: str | None) -> None:
        super().__init__()
        if workers is not None and workers < 1:
            raise UsageError(f"--workers must be at least 1, not {workers}")
        self._is_inline = address == "inline"
        self._address = None if self._is_inline else address or os.environ.get("RAY_ADDRESS")
        self._workers, self._device = workers, device
        self._cpus = workers or available_cpus()
        self._gpus = 0
        self._on_ray = False
        self.has_address = bool(self._address)

    def __enter__(self) -> "Runtime":
        if self._address:
            self._start_ray(self._address)
        return self

    def map(
        self, function: Callable[[Any, Any], T], shared: Any, items: Iterable[Any], count: int = 0
    ) -> Generator[T, None, None]:
        """Yield `function(shared, item)` for each of about `count` items, in any order.

        Closing the generator stops the work.
        """
        items = iter(items)
        if not self._on_ray:
            paced = _Pace(0 if self._is_inline else count, min(self._cpus, available_cpus()))
            yield from map_on_threads(function, shared, paced.take(items), self._cpus)
            if not paced.prefers_ray:
                return
            log.info("Moving to an embedded Ray, where the rest finishes sooner.")
            self._start_ray("local")
        most = None if self._address in (None, "local") else self._workers
        yield from cluster.map_on_ray(function, shared, items, most, self._gpus)

    def stream(self, function: Callable[[Any], Iterator[T]], argument: Any) -> Iterator[T]:
        """Yield what the generator `function(argument)` does."""
        if self._on_ray:
            return self.enter_context(
                closing(cluster.stream_on_ray(function, argument, self._gpus))
            )
        self.enter_context(torch_threads_restored())
        return function(argument)

    def _start_ray(self, address: str) -> None:
        self.enter_context(cluster.connect(address, self._cpus))
        self._on_ray = True
        self._gpus = cluster.gpus_for(self._device) if self._device else 0


class _Pace:
    """Hands items to threads until processes would do the rest sooner, start-up included.

    That happens when readers hold the GIL, so that the threads keep few of the CPUs busy.
    """

    def __init__(self, count: int, cpus: int) -> None:
        self._count, self._cpus = count, cpus
        self.prefers_ray = False

    def take(self, items: Iterator[Any]) -> Iterator[Any]:
        started = time.perf_counter(), time.process_time()
        for taken, item in enumerate(items, start=1):
            yield item
            wall, cpu = time.perf_counter() - started[0], time.process_time() - started[1]
            finished = taken - self._cpus
            # Under one busy CPU, the threads are waiting for storage, as processes would be.
            if wall > TRIAL_SECONDS and finished > self._cpus and cpu > 0.9 * wall:
                left = (self._count - taken) / finished
                if 1.25 * left * cpu / self._cpus + RAY_START_SECONDS < left * wall:
                    self.prefers_ray = True
                    return


def available_cpus() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # A container's quota, if there is one.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cpus, -(-quota // period))
    return cpus


def check_lasting(flag: str, path: str | None) -> None:
    """A submitted Ray job runs in a temporary folder, so what it writes there is lost."""
    if cluster.JOB_VARIABLE not in os.environ or (path and "://" in path):
        return
    if not (path and os.path.isabs(path)) or "runtime_resources" in Path(path).parts:
        raise UsageError(
            f"a Ray job's folder is temporary; give {flag} a URI or an absolute path that lasts"
        )
