"""A file being read, and whose fault it is when reading fails."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from pcpipe.errors import InputError, PcpipeError, StorageError
from pcpipe.storage import Location

_STORAGE_ERRNOS = {errno.EIO, errno.ENOSPC, errno.EDQUOT, errno.ESTALE, errno.EMFILE, errno.ENFILE}


class Source:
    """A `Location` that remembers a storage failure, which a library might wrap or swallow."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.failure: StorageError | None = None

    def read(self) -> bytes:
        if data := self.location.read():
            return data
        raise InputError("the file is empty")

    def open(self) -> BinaryIO:
        stream = self.location.open()
        return stream if self.location.is_local else cast(BinaryIO, _WatchedStream(stream, self))

    @contextmanager
    def path_or_stream(self) -> Iterator[str | BinaryIO]:
        """Give a local file's path, which a native library reads without Python, else a stream."""
        with self.open() as stream:
            yield self.location.url if self.location.is_local else stream

    @contextmanager
    def assigning_blame(self, format_name: str) -> Iterator[None]:
        """Turn whatever a library throws at bad content into `InputError`, and nothing else."""
        try:
            yield
        except Exception as error:
            if self.failure:
                raise self.failure from None
            is_compiler = type(error).__module__.startswith("numba")
            if is_compiler or isinstance(error, PcpipeError | MemoryError | ImportError):
                raise
            if isinstance(error, OSError) and error.errno in _STORAGE_ERRNOS:
                raise StorageError(f"cannot read {self.location}: {error}") from error
            if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
                raise InputError(os.strerror(error.errno or errno.ENOENT).lower()) from error
            cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
            raise InputError(f"not a valid {format_name} file: {cause}") from error


class _WatchedStream(io.RawIOBase):
    def __init__(self, stream: Any, source: Source) -> None:
        self._stream = stream
        self._source = source

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except StorageError as error:
            self._source.failure = error
            raise

    def close(self) -> None:
        self._stream.close()
        super().close()
