"""Choosing between threads and Ray."""

import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Any, TypeVar

from pcpipe.runtime import cluster
from pcpipe.runtime.checks import Check, check_nodes
from pcpipe.runtime.inline import map_on_threads, stages_on_threads
from pcpipe.runtime.memory import workers_within_memory
from pcpipe.runtime.pool import Pool
from pcpipe.runtime.stages import Stage, Stages
from pcpipe.runtime.surroundings import available_cpus, check_workers, chosen_address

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
        check_workers(workers)
        address = chosen_address(address)
        self._is_inline = address == "inline"
        self._address = None if self._is_inline else address
        self._workers, self._device = workers, device
        self._cpus = workers or available_cpus()
        self._checks: list[Check] = []
        self._on_ray = False
        self.has_address = bool(self._address)
        self.is_cluster = self._address not in (None, "local")
        """Whether the workers may be on other machines."""

    def __enter__(self) -> "Runtime":
        if self._address:
            self._start_ray(self._address)
        return self

    def map(
        self,
        function: Stage,
        shared: Any,
        items: Iterable[Any],
        count: int = 0,
        *,
        fetch: Stage | None = None,
        store: Stage | None = None,
        memory: int = 0,
    ) -> Generator[Any, None, None]:
        """Yield `function(shared, item)` for each of about `count` shards, in any order.

        A worker is sent `shared` once. `fetch` prepares an item and `store` finishes its result,
        while the worker computes another. An item may run again if its worker is lost. Closing
        the generator stops the work.

        `memory` is the bytes that one worker needs for the largest item. Only as many workers run
        as then fit.
        """
        items, stages = iter(items), Stages(shared, function, fetch, store)
        if not self._on_ray:
            cpus = min(self._cpus, available_cpus())
            paced = _Pace(0 if self._is_inline else count, cpus, stages.depth)
            yield from stages_on_threads(stages, paced.take(items), self._threads(memory))
            if not paced.prefers_ray:
                return
            log.info("Moving to an embedded Ray, where the rest finishes sooner.")
            self._start_ray("local")
        pool = Pool(stages, self._checks, self._most, bool(self._gpus), memory)
        yield from self._until_exit(pool.map(items))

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
            return map_on_threads(function, shared, items, self._threads(memory))
        gpus = self._gpus if on_device else 0
        tasks = cluster.map_as_tasks(
            function, shared, items, self._checks, self._most, gpus, memory
        )
        return self._until_exit(tasks)

    def prefer_processes(self) -> None:
        """Move to an embedded Ray, if allowed, for work that threads could only do in turn."""
        if not (self._on_ray or self._is_inline) and self._cpus > 1:
            self._start_ray("local")

    def require(self, check: Check) -> None:
        """On a cluster, run `check` on each node now, and on each later worker before its work."""
        if self.is_cluster:
            check_nodes([check])
            self._checks.append(check)

    def waive(self, check: Check) -> None:
        """Spare later workers a required check, as what it looks at has served its purpose."""
        self._checks = [other for other in self._checks if other != check]

    def _threads(self, memory: int) -> int:
        return workers_within_memory(self._cpus, memory)

    def _until_exit(self, work: Generator[T, None, None]) -> Iterator[T]:
        """Work must be stopped while Ray is connected: any later call would start another Ray."""
        return self.enter_context(closing(work))

    def _start_ray(self, address: str) -> None:
        self.enter_context(cluster.connect(address, self._cpus))
        self._on_ray = True
        if not self.is_cluster:  # It cannot grow, so a missing GPU is reported at once.
            _ = self._gpus

    @property
    def _most(self) -> int | None:
        return self._workers if self.is_cluster else self._cpus

    @cached_property
    def _gpus(self) -> int:
        """Found late, so that a GPU node is summoned only once there is work for it."""
        return cluster.gpus_for(self._device) if self._device else 0


class _Pace:
    """Hands items to threads until processes would do the rest sooner, start-up included.

    That happens when readers hold the GIL, so that the threads keep few of the CPUs busy.
    """

    def __init__(self, count: int, cpus: int, depth: int = 1) -> None:
        self._count, self._cpus, self._in_flight = count, cpus, cpus * depth
        self.prefers_ray = False

    def take(self, items: Iterator[Any]) -> Iterator[Any]:
        started = time.perf_counter(), time.process_time()
        for taken, item in enumerate(items, start=1):
            yield item
            wall, cpu = time.perf_counter() - started[0], time.process_time() - started[1]
            finished = taken - self._in_flight
            # Under one busy CPU, the threads are waiting for storage, as processes would be.
            if wall > TRIAL_SECONDS and finished > self._cpus and cpu > 0.9 * wall:
                left = (self._count - taken) / finished
                if 1.25 * left * cpu / self._cpus + RAY_START_SECONDS < left * wall:
                    self.prefers_ray = True
                    return
