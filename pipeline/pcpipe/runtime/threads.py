"""Running on threads. The kernels release the GIL, and threads cost nothing to start."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, TypeVar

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


T = TypeVar("T")


def map_on_threads(
    function: Callable[[Any, Any], T], shared: Any, items: Iterable[Any], threads: int
) -> Iterator[T]:
    """Yield results as they come. Items are drawn only as threads become free."""
    return stages_on_threads(Stages(shared, function), items, threads)


def stages_on_threads(stages: Stages, items: Iterable[Any], workers: int) -> Iterator[Any]:
    line, threads = Line(stages, workers), workers * stages.depth
    with torch_threads_restored(), ThreadPoolExecutor(threads) as pool:
        running: set[Future[Any]] = set()
        try:
            for item in items:
                running.add(pool.submit(line.run, item))
                if len(running) == threads:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in done)
            while running:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            line.stop()


def torch_seeds_restored() -> AbstractContextManager[None]:
    """Training seeds torch's generators, which are the whole process's and so also the caller's."""
    import torch

    in_use = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    return torch.random.fork_rng(in_use, device_type="cuda")


@contextmanager
def torch_threads_restored() -> Iterator[None]:
    """Work sets torch's thread count, which is the whole process's and so also the caller's."""
    torch = sys.modules.get("torch")
    before = torch and torch.get_num_threads()
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(before)
