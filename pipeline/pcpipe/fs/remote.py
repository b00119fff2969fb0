"""An object store, or anything else that fsspec reaches. Failures that may pass are retried."""

import errno
import io
import os
import re
import socket
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, BinaryIO, Self, cast

from pcpipe.errors import StorageError, UsageError
from pcpipe.fs.downloads import local_copy
from pcpipe.fs.location import Entry, Location, T

REQUESTS_AT_ONCE = 16
RETRY_DELAYS = (0.2, 1.0, 4.0, 15.0)
_AZURE = {"abfs", "abfss", "az"}
# These write a key whole or not at all, and have no folders: `makedirs` would create a bucket.
_OBJECT_STORES = _AZURE | {"s3", "s3a", "gs", "gcs", "oss", "oci", "lakefs", "hf", "memory"}
_LIST_BY_PREFIX = _AZURE | {"s3", "gs"}
_CHANGES = {"pipe_file", "put_file", "cp_file", "mv", "rm_file", "rmdir"}
_FENCES: dict[str, Callable[[], None]] = {}
_PASSING_STATUSES = {408, 409, 429, 500, 502, 503, 504}
_PASSING_ERRNOS = {errno.EIO, errno.EBUSY, errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH}
# The clients' network errors share no base class, and none of the clients need be installed.
_NETWORK_ERROR = re.compile(
    "Connection|Timeout|Payload|IncompleteRead|HTTPClient|ServiceRequest|ServiceResponse"
)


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
        info = self._request("info")
        if info["size"] is None:  # An HTTP server need not say.
            info["size"] = len(self.read())
        return _entry(self.name, info)

    def read(self) -> bytes:
        return self._read_range(None, None)

    def open(self) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self), buffer_size=1 << 20)

    @contextmanager
    def on_disk(self) -> Iterator[str]:
        copy = local_copy(self, partial(self._request, "get_file"))
        yield copy.path

    def write(self, *pieces: Any, exclusive: bool = False) -> None:
        """Of several `exclusive` writers one succeeds, and the others get `FileExistsError`."""
        content = b"".join(pieces)
        try:
            if not self._has_folders:
                self._request("pipe_file", content, mode="create" if exclusive else "overwrite")
                return
            self.parent._request("makedirs", exist_ok=True)
            staged = self.parent / f".{uuid.uuid4().hex}.partial"
            staged._request("pipe_file", content)
            if exclusive and self.exists():  # Fsspec has no atomic way to do this here.
                staged.remove()
                raise FileExistsError(self.url)
            staged._request("mv", self._path())
        except FileNotFoundError as error:
            raise StorageError(f"cannot write {self}: {error}") from error

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        with tempfile.NamedTemporaryFile() as file:
            yield cast(BinaryIO, file)
            file.flush()
            staged = self.parent / f".{uuid.uuid4().hex}.partial" if self._has_folders else self
            if self._has_folders:
                self.parent._request("makedirs", exist_ok=True)
            staged._request("put_file", file.name)
            if self._has_folders:
                staged._request("mv", self._path())

    def move(self, target: Self) -> None:
        if self._has_folders:
            target.parent._request("makedirs", exist_ok=True)
            self._request("mv", target._path())
            return
        if self._protocols & _AZURE:  # Adlfs only starts a copy, and does not say when it ends.
            target.write(self.read())
        else:
            self._request("cp_file", target._path())
        self._request("rm_file")

    def remove(self) -> None:
        """File by file: fsspec's recursive removal would read `*` or `[` in a path as a pattern."""

        def remove_file(file: Self) -> None:
            with suppress(FileNotFoundError):
                file._request("rm_file")

        if self.is_file():
            remove_file(self)
            return
        self.each(remove_file, [self / entry.path for entry in self.walk()])
        if self._has_folders:
            for folder in self.children()[1]:
                (self / folder.rstrip("/")).remove()
            with suppress(FileNotFoundError):
                self._request("rmdir")

    def prune(self) -> None:
        folder = self.parent
        with suppress(OSError, StorageError):  # The folder is gone, or is not ours to remove.
            while self._has_folders and not folder._request("ls"):
                folder._request("rmdir")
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

    def walk(self) -> Iterator[Entry]:
        for path, info in self._list("find"):
            if path and not path.endswith("/"):
                yield _entry(path, info)

    def children(self) -> tuple[list[Entry], list[str]]:
        """One level of `walk`: its files, and the subfolders, each with a final slash."""
        found = self._list("ls")
        folders = [f"{path}/" for path, info in found if info["type"] == "directory"]
        if any(not folder.strip("/") for folder in folders):
            return list(self.walk()), []  # A key with two slashes in a row is in no folder.
        files = [_entry(path, info) for path, info in found if path and info["type"] == "file"]
        return files, folders

    def files_starting(self, prefix: str) -> list[Entry]:
        """This folder's files whose names start so. The large object stores list only those."""
        if self._protocols & _LIST_BY_PREFIX:
            files = [_entry(*found) for found in self._list("find", prefix=prefix)]
        else:
            files = self.children()[0]
        return [file for file in files if file.path.startswith(prefix) and "/" not in file.path]

    def _list(self, method: str, **options: Any) -> list[tuple[str, Any]]:
        """Each path, relative to this, with its details."""
        start = len(self._path().rstrip("/")) + 1
        try:
            found = self._request(method, detail=True, **options)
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
        return self._request("cat_file", start=start, end=end)

    def _type(self) -> str | None:
        """Fsspec's own `exists` and `isfile` may answer no when a request merely fails."""
        try:
            return self._request("info")["type"]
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

    def _request(self, method: str, *arguments: Any, **options: Any) -> Any:
        """Call a method of the filesystem on this path, retrying failures that may pass."""
        delays = iter(RETRY_DELAYS)
        while True:
            if method in _CHANGES:
                for folder, check in _FENCES.copy().items():
                    if self.url.startswith(f"{folder}/"):
                        check()
            try:
                if method == "put_file":  # It alone takes the remote path last.
                    return self._filesystem().put_file(*arguments, self._path())
                return getattr(self._filesystem(), method)(self._path(), *arguments, **options)
            except (FileNotFoundError, FileExistsError, MemoryError):
                raise
            except Exception as error:  # Each backend has exceptions of its own.
                # S3fs knows a lost race only by a detail of AWS's answer, which other stores omit.
                if options.get("mode") == "create" and _s3_code(error) == "PreconditionFailed":
                    raise FileExistsError(self.url) from error
                if not _may_pass(error) or (delay := next(delays, None)) is None:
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


def _may_pass(error: BaseException) -> bool:
    """True for a busy or failing server and a broken connection, and false for a refusal."""
    if _s3_code(error) == "RequestTimeout":  # S3 sends this with the status of a bad request.
        return True
    for cause in _causes(error):
        if status := _http_status(cause):
            return status in _PASSING_STATUSES
    return any(map(_is_of_the_network, _causes(error)))


def _s3_code(error: BaseException) -> str | None:
    response = getattr(error.__cause__, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _http_status(error: BaseException) -> int | None:
    """Botocore, aiohttp, Azure's client and gcsfs each keep the status in another attribute."""
    if isinstance(response := getattr(error, "response", None), dict):
        return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    values = (getattr(error, name, None) for name in ("status", "status_code", "code"))
    return next((value for value in values if isinstance(value, int) and value >= 400), None)


def _is_of_the_network(error: BaseException) -> bool:
    if isinstance(error, socket.gaierror | EOFError):
        return True
    if isinstance(error, OSError) and error.errno in _PASSING_ERRNOS:
        return True
    return any(_NETWORK_ERROR.search(kind.__name__) for kind in type(error).__mro__)
