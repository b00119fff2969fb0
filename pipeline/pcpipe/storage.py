"""Files on a local disk or behind an fsspec URI, through one small interface.

Failures of the storage itself become `StorageError`, after retries where it is remote, so that
callers can tell them from faults in a file's content.
"""

import errno
import io
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

from pcpipe.errors import StorageError, UsageError

T = TypeVar("T")

REQUESTS_AT_ONCE = 16
RETRY_DELAYS = (0.2, 1.0, 4.0, 15.0)
# Answers about one file, which asking again would not change.
_DEFINITE = (FileNotFoundError, FileExistsError, PermissionError, NotADirectoryError)


class Entry(NamedTuple):
    """A file found by `Location.walk`."""

    path: str
    size: int
    stamp: str
    """Changes when the file does: its modification time, or an object store's content tag."""


@dataclass(frozen=True, slots=True)
class Location:
    """An absolute local path or a URI, of a file or a folder."""

    url: str

    @classmethod
    def of(cls, path: "str | os.PathLike[str] | Location") -> "Location":
        text = str(path).removeprefix("file://")
        if "://" not in text:
            return cls(Path(os.path.abspath(os.path.expanduser(text))).as_posix())
        location = cls(text.rstrip("/"))
        try:
            location._remote()
        except (ImportError, ValueError) as error:
            raise UsageError(f"cannot open {text}: {error}") from error
        return location

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url}/{name}")

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.url.rpartition("/")[0])

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    def is_within(self, folder: "Location") -> bool:
        """Whether this is `folder` or lies below it, through whatever links."""
        inner, outer = (os.path.realpath(p.url) if p.is_local else p.url for p in (self, folder))
        return f"{inner}/".startswith(f"{outer.rstrip('/')}/")

    def exists(self) -> bool:
        return os.path.exists(self.url) if self.is_local else self._remote_type() is not None

    def is_file(self) -> bool:
        return os.path.isfile(self.url) if self.is_local else self._remote_type() == "file"

    def size(self) -> int:
        return self.entry().size

    def entry(self) -> Entry:
        if self.is_local:
            return _local_entry(self.name, self._attempt(os.stat, self.url))
        return _remote_entry(self.name, self._ask("info"))

    def read(self) -> bytes:
        if self.is_local:
            return self._attempt(Path(self.url).read_bytes)
        return self._ask("cat_file")

    def open(self) -> BinaryIO:
        """Open for seekable reading. A remote file is fetched only in the ranges that are read."""
        if self.is_local:
            return self._attempt(lambda: open(self.url, "rb"))
        return io.BufferedReader(_RemoteFile(self), buffer_size=1 << 20)

    @contextmanager
    def on_disk(self) -> Iterator[str]:
        """Give a local path with this file's content, for libraries that take only a path."""
        if self.is_local:
            yield self.url
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = f"{folder}/{self.name}"
            self._ask("get_file", copy)
            yield copy

    def write(self, *pieces: Any) -> None:
        """Store the buffers as one file, durably, and either whole or not at all."""
        if not self.is_local:
            self._ask("pipe_file", b"".join(pieces))
            return
        partial = f"{self.parent}/.{uuid.uuid4().hex}.partial"
        try:
            os.makedirs(self.parent.url, exist_ok=True)
            with open(partial, "wb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, self.url)
        except OSError as error:
            with suppress(OSError):
                os.unlink(partial)
            raise StorageError(f"cannot write {self}: {error.strerror}") from error

    def create(self, content: bytes) -> None:
        """Write a remote file, or raise `FileExistsError`. Of several callers, one succeeds."""
        self._ask("pipe_file", content, mode="create")

    def move(self, target: "Location") -> None:
        if self.is_local:
            self._attempt(os.makedirs, target.parent.url, exist_ok=True)
            self._attempt(os.replace, self.url, target.url)
        else:
            self._ask("cp_file", target._remote()[1])
            self._ask("rm_file")

    def remove(self) -> None:
        """Delete this file, or this folder with all in it, if it exists."""
        with suppress(FileNotFoundError):
            if not self.is_local:
                self._ask("rm", recursive=True)
            else:
                self._attempt(shutil.rmtree if os.path.isdir(self.url) else os.unlink, self.url)

    def walk(self) -> Iterator[Entry]:
        """Yield every file below this folder, in no set order, with its relative path.

        A subfolder that may not be listed is yielded itself, with a final slash.
        """
        if self.is_local:
            if os.path.isdir(self.url):
                yield from self._walk_local("", {os.path.realpath(self.url)})
            return
        start = len(self._remote()[1].rstrip("/")) + 1
        for path, info in self._ask("find", detail=True).items():
            if path[start:] and not path.endswith("/"):
                yield _remote_entry(path[start:], info)

    def _walk_local(self, prefix: str, ancestors: set[str]) -> Iterator[Entry]:
        try:
            children = os.scandir(f"{self.url}/{prefix}")
        except OSError as error:
            if prefix and isinstance(error, PermissionError):
                yield Entry(prefix, 0, "")
                return
            raise StorageError(f"cannot list {self.url}/{prefix}: {error.strerror}") from error
        with children:
            for child in children:
                if not child.is_dir():
                    # A dangling link is listed too, so that it is rejected by name.
                    status = child.stat(follow_symlinks=child.is_file())
                    yield _local_entry(prefix + child.name, status)
                elif (real := os.path.realpath(child.path)) not in ancestors:
                    yield from self._walk_local(f"{prefix}{child.name}/", ancestors | {real})

    def _remote(self) -> tuple[Any, str]:
        filesystem = _filesystem("/".join(self.url.split("/")[:3]), os.getpid())
        return filesystem, filesystem._strip_protocol(self.url)

    def _remote_type(self) -> str | None:
        """Fsspec's own `exists` and `isfile` may answer no when a request merely fails."""
        try:
            return self._ask("info")["type"]
        except FileNotFoundError:
            return None

    def _ask(self, method: str, *args: Any, **kwargs: Any) -> Any:
        filesystem, path = self._remote()
        return self._attempt(getattr(filesystem, method), path, *args, **kwargs)

    def _attempt(self, action: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        delays = iter(() if self.is_local else RETRY_DELAYS)
        while True:
            try:
                return action(*args, **kwargs)
            except _DEFINITE as error:
                # From an object store, a refusal means expired or missing credentials.
                if self.is_local or not isinstance(error, PermissionError):
                    raise
                raise StorageError(f"cannot access {self}: {error}") from error
            except Exception as error:  # Each fsspec backend has exceptions of its own.
                if (delay := next(delays, None)) is None:
                    raise StorageError(f"cannot access {self}: {error}") from error
                time.sleep(delay)


@cache
def _filesystem(host: str, process: int) -> Any:
    """One client for all of a process's threads; fsspec would make one for each."""
    import fsspec

    return fsspec.url_to_fs(host, use_listings_cache=False)[0]


def each(near: Location, action: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    """Apply a small storage `action` to the items; many at once, where each waits on a network."""
    if near.is_local:
        return list(map(action, items))
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(action, items))


def _local_entry(path: str, status: os.stat_result) -> Entry:
    return Entry(path, status.st_size, str(status.st_mtime_ns))


def _remote_entry(path: str, info: dict[str, Any]) -> Entry:
    stamps = (info.get(key) for key in ("ETag", "etag", "mtime", "created"))
    return Entry(path, info["size"], str(next(filter(None, stamps), "")))


class _RemoteFile(io.RawIOBase):
    """Range reads that are each retried."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._size = location.size()
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "seek before the start of the file")
        self._position = position
        return position

    def readall(self) -> bytes:
        return self._fetch(self._size)

    def readinto(self, buffer: Any) -> int:
        data = self._fetch(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _fetch(self, length: int) -> bytes:
        start, end = self._position, min(self._position + length, self._size)
        data = self._location._ask("cat_file", start=start, end=end) if start < end else b""
        self._position += len(data)
        return data
