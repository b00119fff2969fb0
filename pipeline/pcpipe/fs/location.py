"""What every kind of storage offers, and how a path names an archive."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, BinaryIO, ClassVar, NamedTuple, Self, TypeVar

T = TypeVar("T")
ZIP_FOLDER = re.compile(r"\.zip/", re.IGNORECASE)


class Entry(NamedTuple):
    """A file found by `Location.walk`."""

    path: str
    size: int
    stamp: int | str
    """Changes when the file does: its modification time, or an object store's content tag."""


@dataclass(frozen=True)
class Location(ABC):
    """An absolute local path or a URI, of a file or a folder.

    Reading a file that is absent, or locally not permitted, raises the usual `OSError`.
    """

    url: str
    is_local: ClassVar[bool]

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> Self:
        return type(self)(f"{self.url}/{name}")

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> Self:
        return type(self)(self.url.rpartition("/")[0])

    def is_within(self, folder: "Location") -> bool:
        """Whether this is `folder` or lies below it, through whatever links."""
        return f"{self.resolved()}/".startswith(f"{folder.resolved().rstrip('/')}/")

    def resolved(self) -> str:
        return self.url

    def size(self) -> int:
        return self.entry().size

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def is_file(self) -> bool: ...

    @abstractmethod
    def entry(self) -> Entry: ...

    @abstractmethod
    def read(self) -> bytes: ...

    @abstractmethod
    def open(self) -> BinaryIO:
        """Open for seekable reading."""

    @abstractmethod
    def on_disk(self) -> AbstractContextManager[str]:
        """Give a local path with this file's content, for libraries that take only a path."""

    @abstractmethod
    def write(self, *pieces: Any) -> None:
        """Store the buffers as one file, either whole or not at all.

        The content outlasts a power cut at once, and the file's name does after `sync`.
        """

    def create(self) -> AbstractContextManager[BinaryIO]:
        """Like `write`, for more than memory holds: a seekable stream, stored as the block ends."""
        raise NotImplementedError

    @abstractmethod
    def move(self, target: Self) -> None: ...

    @abstractmethod
    def remove(self) -> None:
        """Delete this file, or this folder with all in it, if it exists."""

    @abstractmethod
    def walk(self) -> Iterator[Entry]:
        """Yield every file below this folder, in no set order, with its relative path."""

    @abstractmethod
    def prune(self) -> None:
        """Remove the folders above this path, as far up as they are empty."""

    def sync(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Make the writes, moves and removals of these paths below this folder outlast a power cut.

        Each folder is flushed once, so pass many paths together. An object store needs nothing.
        """

    def each(self, action: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """Apply a small `action` on this storage to the items, as many at once as suits it."""
        return list(map(action, items))


def is_zip(name: str) -> bool:
    return name[-4:].lower() == ".zip"


def unpacked_name(name: str) -> str:
    return name[:-3] if name[-3:].lower() == ".gz" else name


def archive_around(folder: Location) -> Location | None:
    """The zip archive that a path names or runs through, if any."""
    for match in ZIP_FOLDER.finditer(f"{folder}/"):
        archive = type(folder)(folder.url[: match.end() - 1])
        if archive.is_file():
            return archive
    return None
