"""LAS, LAZ and COPC, once the header's claims have been checked."""

import ctypes
import multiprocessing
import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

import lazrs
import numpy as np

from pcpipe.cloud import Cloud, Georeference
from pcpipe.colours import COLOURS
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.las.header import BYTE_COLOURS, COMPRESSED, LASZIP, Block, Header, Record
from pcpipe.las.points import PointLayout, standard_layout
from pcpipe.ops.jit import kernel
from pcpipe.readers.base import (
    BLOCK_BYTES,
    MAX_POINTS,
    MAX_RECORD_BYTES,
    MAX_TILED_POINTS,
    InputFile,
    check_claim,
    check_points,
)
from pcpipe.readers.crs import las_georeference

_CHUNK_BYTES = 4 * BLOCK_BYTES
_UNCHUNKED, _LAYERED = 1, 3  # LASzip's compressors.


class _Records(NamedTuple):
    """A file's point records, once its claims about them have been checked."""

    total: int
    can_seek: bool
    """Whether reading may start anywhere, at little cost."""
    blocks: Callable[[range], Iterator[np.ndarray]]
    """Yields some rows, in blocks, so that a header's count never decides an allocation."""


class LasFile:
    """An open file, of which any rows can be read."""

    def __init__(self, header: Header, records: _Records) -> None:
        self.header, self._layout = header, PointLayout.of(header)
        self.count, self.can_seek, self.blocks = records
        self.record_bytes = self._layout.dtype.itemsize
        self.is_compressed = bool(header.block.point_format & COMPRESSED)

    @cached_property
    def georeference(self) -> Georeference:
        return las_georeference(self.header)

    @property
    def extent(self) -> np.ndarray:
        """The least x and y, and the greatest, as the header has them."""
        east, west, north, south, _, _ = self.header.block.bounds
        return np.array([[west, south], [east, north]])

    @property
    def dimensions(self) -> tuple[tuple[str, str, tuple[int, ...]], ...]:
        """Each attribute's name, type and shape."""
        attributes = self.cloud(np.zeros(1, self._layout.dtype)).attributes
        return tuple(sorted((name, v.dtype.str, v.shape[1:]) for name, v in attributes.items()))

    def cloud(
        self, records: np.ndarray, only: Iterable[str] | None = None, has_byte_colours: bool = False
    ) -> Cloud:
        """The points of some records, with all their attributes or `only` some."""
        layout, place = self._layout, self.georeference
        records, xyz = records.view(layout.dtype), np.empty((len(records), 3))
        scales, offsets = np.array(place.scale), np.array(place.offset)
        _to_coordinates(layout.coordinates(records), scales, offsets, xyz)
        if only is None:
            attributes = layout.attributes(records)
        else:
            attributes = {name: layout.dimensions[name].read(records) for name in only}
        cloud = Cloud(xyz, attributes, georeference=place)
        return _with_byte_colours(cloud, self.header) if has_byte_colours else cloud

    def brightest(self, fields: np.ndarray | dict[str, np.ndarray]) -> int:
        """The greatest colour value among some records or attributes, or 0 without colours."""
        if "red" not in standard_layout(self.header.block.format).dimensions:
            return 0
        return max(int(fields[name].max()) for name in COLOURS)


def read(source: InputFile, options: ReadOptions) -> Cloud:
    with open_file(source, MAX_POINTS) as las:
        cloud, *rest = chunks = [las.cloud(records) for records in las.blocks(range(las.count))]
    if rest:
        attributes = {
            name: np.concatenate([chunk.attributes.pop(name) for chunk in chunks])
            for name in list(cloud.attributes)
        }
        cloud = replace(cloud, xyz=np.concatenate([c.xyz for c in chunks]), attributes=attributes)
    has_bytes = 0 < las.brightest(cloud.attributes) <= 255
    return _with_byte_colours(cloud, las.header) if has_bytes else cloud


@kernel
def _to_coordinates(
    raw: np.ndarray, scales: np.ndarray, offsets: np.ndarray, xyz: np.ndarray
) -> None:
    """One pass over the records, where numpy makes six."""
    for row in range(len(raw)):
        for axis in range(3):
            xyz[row, axis] = raw[row, axis] * scales[axis] + offsets[axis]


def _with_byte_colours(cloud: Cloud, header: Header) -> Cloud:
    """LAS asks for 16-bit colours, but many files hold 8-bit ones. The dtype must tell which."""
    cloud.attributes |= {name: cloud.attributes[name].astype(np.uint8) for name in COLOURS}
    marked = replace(header, records=(*header.records, Record(BYTE_COLOURS, b"")))
    return replace(cloud, georeference=replace(cloud.georeference, header=marked.to_bytes()))


@contextmanager
def opened(source: InputFile, limit: int) -> Iterator[tuple[Header, Iterator[np.ndarray]]]:
    """Give a file's header, and its point records some at a time."""
    with open_file(source, limit) as las:
        yield las.header, las.blocks(range(las.count))


@contextmanager
def open_file(source: InputFile, limit: int) -> Iterator[LasFile]:
    """Open a file of at most `limit` points."""
    size = source.location.size()
    with source.open() as stream, _rust_panics_as_errors():
        block = Block.parse(stream.read(ctypes.sizeof(Block)))
        check_claim("the header", block.points_start, size)
        check_points(block.points_start, MAX_RECORD_BYTES, "bytes of header")
        header = Header.read(stream, block, size)
        read_points = _compressed_points if block.point_format & COMPRESSED else _plain_points
        yield LasFile(header, read_points(stream, header, size, limit))


def _claimed(block: Block) -> int:
    return block.count or block.legacy_count


def _blanks(count: int, header: Header) -> Iterator[np.ndarray]:
    """Arrays that have room for `count` records in all."""
    dtype = PointLayout.of(header).dtype
    step = max(_CHUNK_BYTES // dtype.itemsize, 1)
    return (np.empty(min(step, count - start), dtype) for start in range(0, count, step))


def _check_count(count: int, limit: int) -> None:
    if not count:
        raise InputError("holds no points")
    check_points(count, limit)


def _stale_count(claimed: int) -> InputError:
    return InputError(
        f"its header's count of {claimed:,} points is too small for the data that follow it; "
        "write the file again, or repair its header"
    )


def _plain_points(stream: BinaryIO, header: Header, size: int, limit: int) -> _Records:
    count = _count_plain_points(stream, header, size)
    _check_count(count, limit)

    def blocks(rows: range) -> Iterator[np.ndarray]:
        stream.seek(header.block.points_start + rows.start * header.block.point_bytes)
        for points in _blanks(len(rows), header):
            room = points.view(np.uint8).data
            while room:
                if not (length := stream.readinto(room)):  # type: ignore[attr-defined]
                    raise InputError("was cut short while it was being read")
                room = room[length:]
            yield points

    return _Records(count, True, blocks)


def _count_plain_points(stream: BinaryIO, header: Header, size: int) -> int:
    """A writer that was stopped, or that appended, leaves more records than the header counts."""
    block, claimed = header.block, _claimed(header.block)
    start, length = block.points_start, PointLayout.of(header).dtype.itemsize
    check_claim(f"{claimed:,} points", claimed * length, size - start)
    end = start + claimed * length
    later = (block.waveforms_start, block.evlrs_start, size)
    surplus, spare = divmod(min(place for place in later if place >= end) - end, length)
    if not surplus:
        return claimed
    first, last = (_bytes_at(stream, end + row * length, length) for row in (0, surplus - 1))
    if not any(first + last):  # It is padding.
        return claimed
    xyz = np.frombuffer(first[:12] + last[:12], "<i4").reshape(2, 3) * block.scale + block.offset
    high, low = np.reshape(block.bounds, (3, 2)).T
    are_inside = ((low - block.scale <= xyz) & (xyz <= high + block.scale)).all()
    if spare or not (are_inside or claimed == 0):
        raise _stale_count(claimed)
    return claimed + surplus


def _compressed_points(stream: BinaryIO, header: Header, size: int, limit: int) -> _Records:
    block, count = header.block, _claimed(header.block)
    if not (description := header.find(LASZIP)):
        raise InputError("is marked as compressed, but has no LASzip record")
    if lazrs.LazVlr(description).item_size() != block.point_bytes:
        raise InputError("its header and its LASzip record disagree on the size of a point")

    def decompress(decompressor: Any, count: int) -> Iterator[np.ndarray]:
        for points in _blanks(count, header):
            decompressor.decompress_many(points.view(np.uint8))
            yield points

    def start_at(kind: Any, row: int, seeks: bool) -> Any:
        stream.seek(block.points_start)
        decompressor = kind(stream, description)
        if seeks and row:
            decompressor.seek(row)
        else:
            deque(decompress(decompressor, row), maxlen=0)
        return decompressor

    (compressor,) = struct.unpack_from("<H", description)
    if compressor == _UNCHUNKED:
        _check_count(count, limit)
        # LASzip 1 wrote no chunk size. lazrs then looks for a table of chunks, and panics.
        description = description[:12] + struct.pack("<I", MAX_TILED_POINTS) + description[16:]

        def from_start(rows: range) -> Iterator[np.ndarray]:
            return decompress(start_at(lazrs.LasZipDecompressor, rows.start, False), len(rows))

        return _Records(count, False, from_start)

    table_head, listed = _read_chunk_table(stream, block.points_start, description, size)
    chunks = [(points, length) for points, length in listed if length >= block.point_bytes]
    if count > (held := sum(points for points, _ in chunks)):
        raise InputError(f"claims {count:,} points, but holds at most {held:,}")
    before_last = sum(points for points, _ in chunks[:-1])
    if chunks and compressor == _LAYERED:  # Such a chunk has its count after its first point.
        last = block.points_start + 8 + sum(length for _, length in chunks[:-1])
        in_last = _integer_at(stream, last + block.point_bytes, 4)
        if count > before_last + in_last:
            raise InputError(f"claims {count:,} points, but holds {before_last + in_last:,}")
        count = min(before_last + in_last, held)
    if chunks and count <= before_last:
        raise _stale_count(count)
    _check_count(count, limit)

    # Parallel decoding holds whole chunks, and its threads do not survive a fork.
    is_small = max(points for points, _ in chunks) * block.point_bytes <= _CHUNK_BYTES
    is_parallel = len(chunks) > 1 and is_small and multiprocessing.parent_process() is None
    # Where chunks have no count, only a serial decoder shows whether the last has points to spare.
    is_fixed = not lazrs.LazVlr(description).uses_variable_size_chunks()
    is_uncounted = compressor != _LAYERED and is_fixed

    # Where chunks vary in size, as COPC's do, lazrs seeks to the wrong point.
    def blocks(rows: range) -> Iterator[np.ndarray]:
        done = rows.start
        if is_parallel and done < (stop := min(rows.stop, before_last if is_uncounted else count)):
            yield from decompress(
                start_at(lazrs.ParLasZipDecompressor, done, is_fixed), stop - done
            )
            done = stop
        if done < rows.stop:
            serial = start_at(lazrs.LasZipDecompressor, done, is_fixed)
            yield from decompress(serial, rows.stop - done)
            if is_uncounted and rows.stop == count and chunks == listed:
                serial.read_raw_bytes_into(following := bytearray(len(table_head) + 4))
                if table_head not in following:
                    raise _stale_count(count)

    return _Records(count, is_small and is_fixed, blocks)


def _read_chunk_table(
    stream: BinaryIO, start: int, description: bytes, size: int
) -> tuple[bytes, list[tuple[int, int]]]:
    """Return the table's first bytes, and the most points and the bytes of each chunk.

    It is checked first because lazrs trusts it, and a failed allocation there ends the process.
    """
    table = _integer_at(stream, start, 8)
    if table == -1:  # Written to a pipe, so the table's place comes last.
        table = _integer_at(stream, size - 8, 8)
    table = max(table, start)
    check_claim("the compressed points", table + 8, size)
    count = _integer_at(stream, table + 4, 4)
    check_claim(f"{count:,} chunks", count * 8, size)
    stream.seek(start)
    chunks = lazrs.read_chunk_table(stream, lazrs.LazVlr(description))
    check_claim("the chunks", sum(length for _, length in chunks), size)
    return _bytes_at(stream, table, 8), chunks


def _bytes_at(stream: BinaryIO, offset: int, length: int) -> bytes:
    stream.seek(offset)
    return stream.read(length)


def _integer_at(stream: BinaryIO, offset: int, length: int) -> int:
    return int.from_bytes(_bytes_at(stream, offset, length), "little", signed=True)


@contextmanager
def _rust_panics_as_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # It cannot be imported.
            raise
        raise InputError(f"its compressed points are damaged: {error}") from error
