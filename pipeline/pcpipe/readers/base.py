"""What every reader builds on: the file that it is given, the table of formats, and the limits.

Every size that a file claims is checked against those limits before memory is set aside for it.
"""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, BinaryIO, NamedTuple, cast

from pcpipe.errors import InputError, PcpipeError, StorageError
from pcpipe.fs import Location

_STORAGE_ERRNOS = {errno.EIO, errno.ENOSPC, errno.EDQUOT, errno.ESTALE, errno.EMFILE, errno.ENFILE}


class InputFile:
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
    def __init__(self, stream: Any, source: InputFile) -> None:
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


@dataclass(frozen=True, slots=True)
class Format:
    """A file format, and the module that reads it.

    A module for single clouds has `read(file, options) -> Cloud | Mesh`. One that holds many has
    `count(file, options) -> Contents` and
    `read(file, options, rows) -> Iterator[Cloud | Reject]`.
    """

    name: str
    suffixes: tuple[str, ...]
    module: str
    """Its name, which is relative to `pcpipe.readers.formats` if it starts with a dot."""
    holds_many: bool = False
    needs_disk: bool = False
    """Whether its library takes only a path, so that a remote file is downloaded whole."""

    @property
    def reader(self) -> ModuleType:
        return import_module(self.module, "pcpipe.readers.formats")


class Contents(NamedTuple):
    """What a file of many clouds holds, by its headers and its per-cloud columns."""

    clouds: int
    points: int
    """The points of all its clouds, or an estimate where the headers do not say."""
    splits: tuple[str | None, ...] = ()
    """The distinct values of its column of splits, if it has one."""
    classes: tuple[str, ...] = ()
    """The class names that its rows give as text."""
    has_labels: bool = False
    labels: tuple[int, ...] = ()
    """The distinct numbers, from zero up, that its rows give as labels."""


FORMATS: dict[str, Format] = {}
"""Every format, by each of its suffixes."""


def register(format: Format) -> None:
    FORMATS.update(dict.fromkeys(format.suffixes, format))


register(Format("ply", ("ply",), ".ply"))
register(Format("pcd", ("pcd",), ".pcd"))
register(Format("las", ("las",), ".las"))
register(Format("laz", ("laz",), ".las"))
register(Format("e57", ("e57",), ".e57", holds_many=True, needs_disk=True))
register(Format("off", ("off",), ".off"))
register(Format("obj", ("obj",), ".obj"))
register(Format("stl", ("stl",), ".stl"))
register(Format("glb", ("glb",), ".glb"))
register(Format("text", ("xyz", "xyzn", "xyzrgb", "pts", "asc", "txt", "csv", "tsv"), ".text"))
register(Format("ptx", ("ptx",), ".ptx", holds_many=True))
register(Format("bin", ("bin",), ".raw_floats"))
register(Format("npy", ("npy",), ".npy", holds_many=True))
register(Format("npz", ("npz",), ".npy", holds_many=True))
register(Format("hdf5", ("h5", "hdf5"), ".hdf5", holds_many=True, needs_disk=True))
register(Format("parquet", ("parquet",), ".parquet", holds_many=True))
register(Format("arrow", ("arrow", "feather"), ".arrow", holds_many=True))


def format_of(name: str) -> Format | None:
    """Return the format that a file's suffix names, in any case and before any .gz, or None."""
    _, dot, suffix = name.lower().removesuffix(".gz").rpartition(".")
    return FORMATS.get(suffix) if dot else None


def rows_within(rows: range | None, clouds: int) -> range:
    """Resolve a request for some of a file's clouds, or for all of them."""
    if rows is None:
        return range(clouds)
    if rows and rows.stop > clouds:
        raise InputError(f"has no cloud number {rows.stop - 1}: it holds {clouds}")
    return rows


MAX_POINTS = 500_000_000
"""Points in a cloud that is read whole, and vertices or triangles in a mesh."""
MAX_TILED_POINTS = 2**31 - 1
"""Points in a file that streams into tiles, so that row numbers fit 32 bits."""
MAX_CONCAVE_CORNERS = 10_000
"""Corners of one concave face, since the time to cut it up grows with their square."""
MAX_TILES = 1_000_000
MAX_HEADER_BYTES = 1 << 20
"""The text before the first point of a PLY, PCD, OFF, NumPy or delimited file."""
MAX_TITLE_LINES = 10_000
"""Lines above the first point of a delimited file."""
MAX_RECORD_BYTES = 64 << 20
"""A LAS header with its variable-length records."""
MAX_COLUMNS = 4096
"""Values per point."""
MAX_EXPANSION = 2000
"""Bytes of data per byte of a compressed file. Deflate cannot exceed 1,032."""
BLOCK_BYTES = 8 << 20
"""How much is read at once from a file that streams."""


def check_points(points: int, limit: int = MAX_POINTS, what: str = "points") -> None:
    if not 0 <= points <= limit:
        raise InputError(f"claims {points:,} {what}, and the limit is {limit:,}")


def check_columns(columns: int) -> None:
    check_points(columns, MAX_COLUMNS, "values per point")


def check_claim(claim: str, needed: int, available: int, compressed: bool = False) -> None:
    """Refuse a header whose `claim` takes more bytes than the file can supply."""
    if not 0 <= needed <= available * (MAX_EXPANSION if compressed else 1):
        raise InputError(
            f"truncated, or its header is wrong: {claim} would take {needed:,} bytes, "
            f"but there are {max(available, 0):,}"
        )
