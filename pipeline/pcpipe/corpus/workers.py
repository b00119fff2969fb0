"""Spreading a corpus's own work, such as reading headers, over whatever workers a job has."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Workers(Protocol):
    """Threads or machines. They read headers, and hash and index files, for the driver."""

    def each(
        self, function: Callable[[Any, Any], T], shared: Any, items: Iterable[Any]
    ) -> Iterator[T]:
        """Yield `function(shared, item)` for each item, in any order."""

    def require(self, check: Callable[[], None]) -> None:
        """Make sure that `check` passes wherever the work runs."""


def each(
    workers: Workers | None, function: Callable[[Any, Any], T], shared: Any, items: Iterable[Any]
) -> Iterator[T]:
    """Run `Workers.each` on the workers if there are any, and otherwise in this process."""
    if workers:
        return workers.each(function, shared, items)
    return (function(shared, item) for item in items)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    items = iter(items)
    return iter(lambda: list(islice(items, size)), [])
