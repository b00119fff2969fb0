"""Handing the reading of folders and headers to other machines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Protocol, TypeVar

from pcpipe.errors import UsageError
from pcpipe.fs import Entry, Location

T = TypeVar("T")

ENOUGH_FOLDERS = 64  # To keep a cluster busy. With fewer, their subfolders are shared out.
MOST_LEVELS = 4
MOST_TASKS = 1024


class Workers(Protocol):
    def each(
        self, function: Callable[[Any, Any], T], shared: Any, items: Iterable[Any]
    ) -> Iterator[T]:
        """Yield `function(shared, item)` for each item, in any order."""

    def require(self, check: Callable[[], None]) -> None:
        """Make sure that `check` passes wherever the work runs."""


def each(
    workers: Workers | None, function: Callable[[Any, Any], T], shared: Any, items: Iterable[Any]
) -> Iterator[T]:
    """On the workers if there are any, or else right here."""
    if workers:
        return workers.each(function, shared, items)
    return (function(shared, item) for item in items)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    items = iter(items)
    return iter(lambda: list(islice(items, size)), [])


def spaced(items: Sequence[T], most: int) -> list[T]:
    """At most `most` of the items, from all over."""
    return list(items[:: max(1, -(-len(items) // most))])


def walk_on(workers: Workers, root: Location) -> Iterator[Entry]:
    """What `root.walk()` yields. The top is listed here, and the folders below by the workers."""
    files, folders = root.children()
    yield from files
    for _ in range(MOST_LEVELS):
        if not 0 < len(folders) < ENOUGH_FOLDERS:
            break
        above, folders = folders, []
        for files, below in workers.each(_children, root, above):
            yield from files
            folders += below
    for files in workers.each(_walk, root, batches(folders, 1 + len(folders) // MOST_TASKS)):
        yield from files


def _children(root: Location, folder: str) -> tuple[list[Entry], list[str]]:
    _check_present(root, folder)
    return root.children(folder)


def _walk(root: Location, folders: list[str]) -> list[Entry]:
    for folder in folders:
        _check_present(root, folder)
    return [entry for files in root.each(lambda f: list(root.walk(f)), folders) for entry in files]


def _check_present(root: Location, folder: str) -> None:
    """Its files would otherwise be left out without a word."""
    if root.is_local and not (root / folder).exists():
        raise UsageError(
            f"a worker does not see {root / folder}; use a disk that every node mounts at that path"
        )
