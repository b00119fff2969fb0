"""LAS, LAZ and COPC, through laspy, once the header's claims have been checked."""

import multiprocessing
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO

import laspy
import lazrs
import numpy as np
from laspy.vlrs.vlrlist import VLRList

from pcpipe.cloud import Cloud
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.ops.jit import kernel
from pcpipe.readers.columns import native
from pcpipe.readers.crs import las_georeference
from pcpipe.readers.limits import (
    BLOCK_BYTES,
    MAX_POINTS,
    MAX_RECORD_BYTES,
    MAX_TILED_POINTS,
    check_claim,
    check_points,
)
from pcpipe.readers.source import Source

_CHUNK_BYTES = 4 * BLOCK_BYTES
_RECORD_HEADER_BYTES = 54
_EXTENDED_RECORD_HEADER = struct.Struct("<2x16s2xQ32x")


def read(source: Source, options: ReadOptions) -> Cloud:
    # In chunks, so that a LAZ header's count never decides the size of an allocation.
    first, *rest = chunks = list(read_chunks(source, MAX_POINTS))
    if not rest:
        return first
    attributes = {
        name: np.concatenate([chunk.attributes.pop(name) for chunk in chunks])
        for name in list(first.attributes)
    }
    return replace(first, xyz=np.concatenate([c.xyz for c in chunks]), attributes=attributes)


def read_chunks(source: Source, limit: int = MAX_TILED_POINTS) -> Iterator[Cloud]:
    size = source.location.size()
    with source.open() as stream, _rust_panics_as_errors():
        header = _read_header(stream, size)
        points, record_bytes = header.point_count, header.point_format.size
        if not points:
            raise InputError("holds no points")
        if header.are_points_compressed:
            backend = _choose_decompressor(stream, header, size)
        else:
            backend = None
            room = size - header.offset_to_point_data
            check_claim(f"{points:,} points", points * record_bytes, room)
        check_points(points, limit)
        georeference = las_georeference(header, _projection_records(stream, header, size))
        stream.seek(0)
        reader = laspy.LasReader(stream, closefd=False, laz_backend=backend, read_evlrs=False)
        for records in reader.chunk_iterator(_CHUNK_BYTES // record_bytes):
            # Every point format starts with X, Y and Z.
            raw = np.ndarray((len(records), 3), "<i4", records.array, strides=(record_bytes, 4))
            xyz = np.empty(raw.shape)
            _to_coordinates(raw, header.scales, header.offsets, xyz)
            names = list(records.point_format.dimension_names)[3:]
            attributes = {name: native(np.asarray(records[name])) for name in names}
            yield Cloud(xyz, attributes, georeference=georeference)


@kernel
def _to_coordinates(
    raw: np.ndarray, scales: np.ndarray, offsets: np.ndarray, xyz: np.ndarray
) -> None:
    """One pass over the records, where numpy makes six."""
    for row in range(len(raw)):
        for axis in range(3):
            xyz[row, axis] = raw[row, axis] * scales[axis] + offsets[axis]


def _read_header(stream: BinaryIO, size: int) -> laspy.LasHeader:
    start = stream.read(104)
    if len(start) < 104 or not start.startswith(b"LASF"):
        raise InputError("does not start with a LAS header")
    length, records = struct.unpack_from("<II", start, 96)
    check_claim("the header", length, size)
    check_points(length, MAX_RECORD_BYTES, "bytes of header")
    check_claim(f"{records:,} header records", records * _RECORD_HEADER_BYTES, length)
    stream.seek(0)
    return laspy.LasHeader.read_from(stream)


def _projection_records(stream: BinaryIO, header: laspy.LasHeader, size: int) -> list[laspy.VLR]:
    """Return the records about the CRS. Other extended records can hold gigabytes of waveforms."""
    records, at = header.vlrs.get_by_id("LASF_Projection"), header.start_of_first_evlr
    for _ in range(header.number_of_evlrs):
        check_claim("an extended record", at + _EXTENDED_RECORD_HEADER.size, size)
        stream.seek(at)
        user, length = _EXTENDED_RECORD_HEADER.unpack(stream.read(_EXTENDED_RECORD_HEADER.size))
        if user.startswith(b"LASF_Projection") and length < min(size, MAX_RECORD_BYTES):
            stream.seek(at)
            records += VLRList.read_from(stream, 1, extended=True)
        at += _EXTENDED_RECORD_HEADER.size + length
    return records


def _choose_decompressor(stream: BinaryIO, header: laspy.LasHeader, size: int) -> laspy.LazBackend:
    """Check the table of chunks, which lazrs trusts: a failed allocation there ends the process."""
    start = header.offset_to_point_data
    table = _integer_at(stream, start, 8)
    if table == -1:  # Written to a pipe, so the table's place comes last.
        table = _integer_at(stream, size - 8, 8)
    description = header.vlrs[header.vlrs.index("LasZipVlr")].record_data
    if description.startswith(b"\1\0"):  # The oldest compressor has no chunks.
        return laspy.LazBackend.Lazrs
    check_claim("the compressed points", max(table, start) + 8, size)
    count = _integer_at(stream, max(table, start) + 4, 4)
    check_claim(f"{count:,} chunks", count * 8, size)
    stream.seek(start)
    chunks = lazrs.read_chunk_table(stream, lazrs.LazVlr(description))
    check_claim("the chunks", sum(length for _, length in chunks), size)
    if header.point_count > (held := sum(points for points, _ in chunks)):
        raise InputError(f"claims {header.point_count:,} points, but holds at most {held:,}")
    # Parallel decoding holds whole chunks, and its threads do not survive a fork.
    is_small = max(points for points, _ in chunks) * header.point_format.size <= _CHUNK_BYTES
    if is_small and multiprocessing.parent_process() is None:
        return laspy.LazBackend.LazrsParallel
    return laspy.LazBackend.Lazrs


def _integer_at(stream: BinaryIO, offset: int, length: int) -> int:
    stream.seek(offset)
    return int.from_bytes(stream.read(length), "little", signed=True)


@contextmanager
def _rust_panics_as_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # It cannot be imported.
            raise
        raise InputError(f"its compressed points are damaged: {error}") from error
