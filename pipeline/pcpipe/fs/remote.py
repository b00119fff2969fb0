"""An object store, or anything else that fsspec reaches. Failures that may pass are retried."""

import errno
import io
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, BinaryIO, Self

from pcpipe.errors import StorageError, UsageError
from pcpipe.fs.downloads import own_downloads
from pcpipe.fs.failures import may_pass, s3_code
from pcpipe.fs.location import Entry, Location, T

REQUESTS_AT_ONCE = 16
RETRY_DELAYS = (0.2, 1.0, 4.0, 15.0)
_AZURE = {"abfs", "abfss", "az"}
# These write a key whole or not at all, and have no folders to make: at most, a bucket would be.
_OBJECT_STORES = _AZURE | {"s3", "s3a", "gs", "gcs", "oss", "oci", "lakefs", "hf", "memory"}
_LIST_BY_PREFIX = _AZURE | {"s3", "gs"}
_CHANGES = {"pipe_file", "cp_file", "mv", "rm_file", "rmdir"}
_FENCES: dict[str, Callable[[], None]] = {}


class RemoteLocation(Location):
    is_local = False

    @classmethod
    def of(cls, uri: str) -> Self:
        location = cls(uri.rstrip("/"))
        try:
            location._path()
        except (ImportError, ValueError) as error:
            raise UsageError(f"cannot open {uri}: {error}") from error
        return location

    def exists(self) -> bool:
        return self._type() is not None

    def is_file(self) -> bool:
        return self._type() == "file"

    def entry(self) -> Entry:
        info = self._ask("info")
        if info["size"] is None:  # An HTTP server need not say.
            info["size"] = len(self.read())
        return _entry(self.name, info)

    def read(self, start: int | None = None, end: int | None = None) -> bytes:
        data = self._read_range(start, end)
        return data[start:end] if end is not None and len(data) > end - (start or 0) else data

    def open(self) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self), buffer_size=1 << 20)

    @contextmanager
    def on_disk(self) -> Iterator[str]:
        entry, download = self.entry(), partial(self._ask, "get_file")
        copy = own_downloads().get((self.url, entry), entry.size, download)
        yield copy.path

    def write(self, *pieces: Any, exclusive: bool = False) -> None:
        """Of several `exclusive` writers one succeeds, and the others get `FileExistsError`."""
        content = b"".join(pieces)
        try:
            if not self._has_folders:
                self._ask("pipe_file", content, mode="create" if exclusive else "overwrite")
                return
            self.parent._ask("makedirs", exist_ok=True)
            staged = self.parent / f".{uuid.uuid4().hex}.partial"
            staged._ask("pipe_file", content)
            if exclusive and self.exists():  # Fsspec has no atomic way to do this here.
                staged.remove()
                raise FileExistsError(self.url)
            staged._ask("mv", self._path())
        except FileNotFoundError as error:
            raise StorageError(f"cannot write {self}: {error}") from error

    def move(self, target: Self) -> None:
        if self._has_folders:
            target.parent._ask("makedirs", exist_ok=True)
            self._ask("mv", target._path())
            return
        if self._protocols & _AZURE:  # Adlfs only starts a copy, and does not say when it ends.
            target.write(self.read())
        else:
            self._ask("cp_file", target._path())
        self._ask("rm_file")

    def remove(self) -> None:
        """File by file: fsspec's recursive removal would read `*` or `[` in a path as a pattern."""

        def remove_file(file: Self) -> None:
            with suppress(FileNotFoundError):
                file._ask("rm_file")

        if self.is_file():
            remove_file(self)
            return
        self.each(remove_file, [self / entry.path for entry in self.walk()])
        if self._has_folders:
            for folder in self.children()[1]:
                (self / folder.rstrip("/")).remove()
            with suppress(FileNotFoundError):
                self._ask("rmdir")

    def prune(self) -> None:
        folder = self.parent
        with suppress(OSError, StorageError):  # The folder is gone, or is not ours to remove.
            while self._has_folders and not folder._ask("ls"):
                folder._ask("rmdir")
                folder = folder.parent

    @contextmanager
    def fenced(self, check: Callable[[], None]) -> Iterator[None]:
        """Call `check` before each request of this process that changes a file below this folder.

        Retries are checked too, so that a job whose lease has run out can be stopped at any step.
        """
        _FENCES[self.url] = check
        try:
            yield
        finally:
            _FENCES.pop(self.url, None)

    def walk(self, folder: str = "") -> Iterator[Entry]:
        for path, info in self._list(folder, "find"):
            if path and not path.endswith("/"):
                yield _entry(path, info)

    def children(self, folder: str = "") -> tuple[list[Entry], list[str]]:
        found = self._list(folder, "ls")
        folders = [f"{path}/" for path, info in found if info["type"] == "directory"]
        if any(not below.removeprefix(folder).strip("/") for below in folders):
            return list(self.walk(folder)), []  # A key with two slashes in a row is in no folder.
        files = (_entry(path, info) for path, info in found if info["type"] == "file")
        return [file for file in files if len(file.path) > len(folder)], folders

    def files_starting(self, prefix: str) -> list[Entry]:
        """This folder's files whose names start so. The large object stores list only those."""
        if self._protocols & _LIST_BY_PREFIX:
            files = [_entry(*found) for found in self._list("", "find", prefix=prefix)]
        else:
            files = self.children()[0]
        return [file for file in files if file.path.startswith(prefix) and "/" not in file.path]

    def _list(self, folder: str, method: str, **options: Any) -> list[tuple[str, Any]]:
        """Each path, relative to this, with its details."""
        start = len(self._path().rstrip("/")) + 1
        try:
            found = (self / folder if folder else self)._ask(method, detail=True, **options)
        except FileNotFoundError as error:
            if method == "ls":
                return []
            # To `find`, an absent folder is merely empty; this is the bucket.
            raise UsageError(f"cannot open {self}: {error}") from error
        named = found.items() if method == "find" else ((info["name"], info) for info in found)
        return [(path[start:], info) for path, info in named]

    def each(self, action: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            return list(pool.map(action, items))

    def _read_range(self, start: int | None, end: int | None) -> bytes:
        """The range, or the whole file from a server that ignores `Range`."""
        return self._ask("cat_file", start=start, end=end)

    def _type(self) -> str | None:
        """Fsspec's own `exists` and `isfile` may answer no when a request merely fails."""
        try:
            return self._ask("info")["type"]
        except FileNotFoundError:
            return None

    @property
    def _protocols(self) -> set[str]:
        names = self._filesystem().protocol
        return {names} if isinstance(names, str) else set(names)

    @property
    def _has_folders(self) -> bool:
        return not self._protocols & _OBJECT_STORES

    def _filesystem(self) -> Any:
        return _connect("/".join(self.url.split("/")[:3]), os.getpid())

    def _path(self) -> str:
        return self._filesystem()._strip_protocol(self.url)

    def _ask(self, method: str, *arguments: Any, **options: Any) -> Any:
        delays = iter(RETRY_DELAYS)
        while True:
            if method in _CHANGES:
                for folder, check in _FENCES.copy().items():
                    if self.url.startswith(f"{folder}/"):
                        check()
            try:
                return getattr(self._filesystem(), method)(self._path(), *arguments, **options)
            except (FileNotFoundError, FileExistsError, MemoryError):
                raise
            except Exception as error:  # Each backend has exceptions of its own.
                # S3fs knows a lost race only by a detail of AWS's answer, which other stores omit.
                if options.get("mode") == "create" and s3_code(error) == "PreconditionFailed":
                    raise FileExistsError(self.url) from error
                if not may_pass(error) or (delay := next(delays, None)) is None:
                    raise StorageError(f"cannot access {self}: {error}") from error
                time.sleep(delay)


@dataclass(frozen=True)
class HeldLocation(RemoteLocation):
    """A remote file that has been downloaded into memory."""

    content: bytes = field(repr=False)

    def size(self) -> int:
        return len(self.content)

    def _read_range(self, start: int | None, end: int | None) -> bytes:
        return self.content[start:end]


@cache
def _connect(host: str, process: int) -> Any:
    """One client for all of a process's threads; fsspec would make one for each."""
    import fsspec

    return fsspec.url_to_fs(host, use_listings_cache=False)[0]


def _entry(path: str, info: dict[str, Any]) -> Entry:
    stamps = (info.get(key) for key in ("ETag", "etag", "Last-Modified", "mtime", "created"))
    return Entry(path, info["size"], str(next(filter(None, stamps), "")))


class _RangeReader(io.RawIOBase):
    """Fetches only the ranges that are read."""

    def __init__(self, location: RemoteLocation) -> None:
        self._location = location
        self._size = location.size()
        self._position = 0
        self._whole: bytes | None = None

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
        data = self._range(start, end) if start < end else b""
        self._position += len(data)
        return data

    def _range(self, start: int, end: int) -> bytes:
        if self._whole is None:
            data = self._location._read_range(start, end)
            if len(data) <= end - start:
                return data
            self._whole = data  # The server ignores `Range`, and would send it all for each read.
        return self._whole[start:end]
