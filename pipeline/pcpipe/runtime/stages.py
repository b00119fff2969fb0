"""Overlapping one item's computing with the reading and writing of others."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

from pcpipe.errors import memory_for

Stage = Callable[[Any, Any], Any]


class Stages(NamedTuple):
    """Each takes `shared` and the result of the one before. Only `compute` occupies a worker."""

    shared: Any
    compute: Stage
    fetch: Stage | None = None
    store: Stage | None = None

    @property
    def depth(self) -> int:
        """How many items keep one worker busy."""
        return 1 + bool(self.fetch) + bool(self.store)


class Line:
    """Runs items through the stages for any number of threads, of which `workers` compute."""

    def __init__(self, stages: Stages, workers: int) -> None:
        self._stages = stages
        self._workers = threading.Semaphore(workers)
        self._is_stopped = False

    @memory_for("a worker")
    def run(self, item: Any) -> Any:
        shared, compute, fetch, store = self._stages
        if fetch:
            item = fetch(shared, item)
        with self._workers:
            if self._is_stopped:
                raise CancelledError
            item = compute(shared, item)
        return store(shared, item) if store else item

    def stop(self) -> None:
        """Drop the items that have not begun to compute."""
        self._is_stopped = True
