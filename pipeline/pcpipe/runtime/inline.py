"""Running on threads. The kernels release the GIL, and threads cost nothing to start."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from pcpipe.runtime.stages import Line, Stages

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
