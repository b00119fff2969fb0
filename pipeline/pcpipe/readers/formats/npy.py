"""NumPy's .npy and .npz, read a slice at a time and never unpickled."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.arrays import ArrayClouds
from pcpipe.readers.base import BLOCK_BYTES, MAX_HEADER_BYTES, Contents, InputFile, check_claim
from pcpipe.readers.bookmark import bookmarked


def count(source: InputFile, options: ReadOptions) -> Contents:
    with _clouds(source, options) as clouds:
        return clouds.count()


def read(source: InputFile, options: ReadOptions, rows: range | None) -> Iterator[Cloud | Reject]:
    with bookmarked(_clouds, source, options, rows) as clouds:
        yield from clouds.read(rows)


class _StoredArray:
    """An array in a stream. `np.load` can map only a local, uncompressed file."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        is_first_version = npy_format.read_magic(stream) == (1, 0)
        if not is_first_version:
            length = int.from_bytes(stream.read(4), "little")
            check_claim("the header", length, min(size, MAX_HEADER_BYTES))
            stream.seek(npy_format.MAGIC_LEN)
        read_header = (
            npy_format.read_array_header_1_0
            if is_first_version
            else npy_format.read_array_header_2_0
        )
        self.shape, self._is_fortran, self.dtype = read_header(stream, MAX_HEADER_BYTES)
        self._stream, self._start = stream, stream.tell()
        if min(self.shape, default=0) < 0:
            raise InputError(f"its header gives the impossible shape {self.shape}")
        if not self.dtype.hasobject:
            needed = math.prod(self.shape) * self.dtype.itemsize
            check_claim(f"an array of shape {self.shape}", needed, size - self._start)

    def __getitem__(self, rows: Any) -> np.ndarray:
        if self._is_fortran:
            return self._transposed.T[rows]
        if rows is ...:
            return self._read(0, self.shape)
        row_shape = self.shape[1:]
        return self._read(rows.start * math.prod(row_shape), (rows.stop - rows.start, *row_shape))

    @cached_property
    def _transposed(self) -> np.ndarray:
        return self._read(0, self.shape[::-1])

    def _read(self, first: int, shape: tuple[int, ...]) -> np.ndarray:
        self._stream.seek(self._start + first * self.dtype.itemsize)
        data = np.empty(math.prod(shape) * self.dtype.itemsize, np.uint8)
        for start in range(0, len(data), BLOCK_BYTES):
            block = data[start : start + BLOCK_BYTES]
            if self._stream.readinto(block.data) != len(block):  # type: ignore[attr-defined]
                raise InputError("truncated: an array ends early")
        return data.view(self.dtype).reshape(shape)


@contextmanager
def _clouds(source: InputFile, options: ReadOptions) -> Iterator[ArrayClouds]:
    size = source.location.size()
    with ExitStack() as stack:
        stream = stack.enter_context(source.open())
        if source.location.name.lower().endswith(".npy"):
            arrays = {"points": _StoredArray(stream, size)}
        else:
            archive, arrays = stack.enter_context(zipfile.ZipFile(stream)), {}
            for member in archive.infolist():
                if member.filename.endswith(".npy"):
                    check_claim(member.filename, member.file_size, size, member.compress_type > 0)
                    opened = stack.enter_context(archive.open(member))
                    arrays[member.filename[:-4]] = _StoredArray(opened, member.file_size)
        plain = {key: array for key, array in arrays.items() if not array.dtype.hasobject}
        if arrays and not plain:
            raise InputError("holds pickled objects, which could run code; save a numeric array")
        yield ArrayClouds(plain, options)
