"""Running on threads. The kernels release the GIL, and threads cost nothing to start."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


def map_on_threads(
    function: Callable[[Any, Any], T], shared: Any, items: Iterable[Any], threads: int
) -> Iterator[T]:
    """Yield results as they come. Items are drawn only as threads become free."""
    with torch_threads_restored(), ThreadPoolExecutor(threads) as pool:
        running: set[Future[T]] = set()
        for item in items:
            running.add(pool.submit(function, shared, item))
            if len(running) == threads:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)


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
