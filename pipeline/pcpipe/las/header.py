"""A LAS file's public header block and variable-length records (VLRs)."""

import ctypes
import io
import struct
from collections.abc import Iterator
from ctypes import c_char, c_double, c_uint8, c_uint16, c_uint32, c_uint64
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, Self

from pcpipe.errors import InputError

RecordKey = tuple[bytes, int]
"""A record's user id and record id."""

PROJECTION = b"LASF_Projection"
WKT = (PROJECTION, 2112)
EXTRA_BYTES = (b"LASF_Spec", 4)
LASZIP = (b"laszip encoded", 22204)
BYTE_COLOURS = (b"pcpipe", 1)
"""Says that the source's 16-bit colour fields held 8-bit values. It is stored but not exported."""

# Bits of the global encoding, and of the point format.
STANDARD_GPS_TIME, INTERNAL_WAVEFORMS, CRS_IS_WKT = 1, 2, 16
COMPRESSED = 0x80

MAX_EXTENDED_RECORD_BYTES = 1 << 20
"""A larger record is bulk data, which is too much to store with every cloud."""

_BLOCK_BYTES = (227, 227, 227, 235, 375, 393)  # By minor version.
_VLR, _EVLR = struct.Struct("<2x16sHH32s"), struct.Struct("<2x16sHQ32s")
_WAVEFORMS, _LASTOOLS_INDEX = (b"LASF_Spec", 65535), (b"LAStools", 30)
_FIRST_VERSION_POINT_SIGNATURE = b"\xdd\xcc"


class Block(ctypes.LittleEndianStructure):
    """The public header block of LAS 1.5. Those of earlier versions are prefixes of it."""

    _layout_, _pack_ = "ms", 1
    _fields_ = (
        ("signature", c_char * 4),
        ("file_source_id", c_uint16),
        ("global_encoding", c_uint16),
        ("project_id", c_uint8 * 16),
        ("major", c_uint8),
        ("minor", c_uint8),
        ("system", c_char * 32),
        ("software", c_char * 32),
        ("day", c_uint16),
        ("year", c_uint16),
        ("block_bytes", c_uint16),
        ("points_start", c_uint32),
        ("vlr_count", c_uint32),
        ("point_format", c_uint8),
        ("point_bytes", c_uint16),
        ("legacy_count", c_uint32),
        ("legacy_by_return", c_uint32 * 5),
        ("scale", c_double * 3),
        ("offset", c_double * 3),
        ("bounds", c_double * 6),  # The maximum and then the minimum, of each axis in turn.
        ("waveforms_start", c_uint64),
        ("evlrs_start", c_uint64),
        ("evlr_count", c_uint32),
        ("count", c_uint64),
        ("by_return", c_uint64 * 15),
        ("gps_time_bounds", c_double * 2),
        ("gps_time_offset", c_uint16),
    )

    @classmethod
    def parse(cls, data: bytes) -> Self:
        if len(data) < _BLOCK_BYTES[0] or not data.startswith(b"LASF"):
            raise InputError("does not start with a LAS header")
        major, minor = data[24:26]
        if major != 1 or minor >= len(_BLOCK_BYTES):
            raise InputError(f"is LAS {major}.{minor}, and pcpipe reads 1.0 to 1.5")
        (length,) = struct.unpack_from("<H", data, cls.block_bytes.offset)
        own = data[: min(length, _BLOCK_BYTES[minor])]
        return cls.from_buffer_copy(own.ljust(ctypes.sizeof(cls), b"\0"))

    @property
    def format(self) -> int:
        """The point format's number, without the bits that mark compression."""
        return self.point_format & 0x3F

    def copy(self) -> Self:
        return type(self).from_buffer_copy(bytes(self))


class Record(NamedTuple):
    key: RecordKey
    data: bytes
    description: bytes = b""
    is_extended: bool = False
    """Whether it follows the points, as an EVLR."""

    def encode(self) -> bytes:
        head = _EVLR if self.is_extended else _VLR
        return head.pack(*self.key, len(self.data), self.description) + self.data


@dataclass(frozen=True)
class Header:
    """All of a LAS file but its points."""

    block: Block
    records: tuple[Record, ...]

    @classmethod
    def read(cls, stream: BinaryIO, block: Block, size: int) -> Self:
        """Read the records that `block` announces, but for waveforms, indexes and bulk data."""
        vlrs = _read_records(stream, block.block_bytes, block.vlr_count, block.points_start, False)
        evlrs = _read_records(stream, block.evlrs_start, block.evlr_count, size, True)
        return cls(block, (*vlrs, *evlrs))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls.read(io.BytesIO(data), Block.parse(data), len(data))

    def to_bytes(self) -> bytes:
        """An uncompressed LAS file without points, and so without counts or bounds."""
        block = self.block.copy()
        block.point_format = block.format
        block.global_encoding &= ~INTERNAL_WAVEFORMS
        block.count = block.legacy_count = block.waveforms_start = 0
        for array in (block.legacy_by_return, block.by_return, block.bounds, block.gps_time_bounds):
            ctypes.memset(array, 0, ctypes.sizeof(array))
        blank = Header(block, tuple(record for record in self.records if record.key != LASZIP))
        return blank.before_points(0) + blank.after_points()

    def find(self, key: RecordKey) -> bytes | None:
        """The data of the last such record, since an EVLR supersedes a VLR."""
        return next((record.data for record in reversed(self.records) if record.key == key), None)

    def before_points(self, points_bytes: int) -> bytes:
        """The block and the VLRs, for a file whose points take `points_bytes` in all."""
        block = self.block.copy()
        vlrs = [record.encode() for record in self.records if not record.is_extended]
        body = b"".join(vlrs) + (_FIRST_VERSION_POINT_SIGNATURE if block.minor == 0 else b"")
        block.block_bytes = _BLOCK_BYTES[block.minor]
        block.points_start = block.block_bytes + len(body)
        block.vlr_count, block.evlr_count = len(vlrs), len(self.records) - len(vlrs)
        block.evlrs_start = block.points_start + points_bytes if block.evlr_count else 0
        return bytes(block)[: block.block_bytes] + body

    def after_points(self) -> bytes:
        return b"".join(record.encode() for record in self.records if record.is_extended)


def _read_records(
    stream: BinaryIO, start: int, count: int, end: int, is_extended: bool
) -> Iterator[Record]:
    head = _EVLR if is_extended else _VLR
    for _ in range(count):
        if start + head.size > end:
            if not is_extended and count * head.size <= end:
                return  # Some writers count a record that they have removed.
            raise InputError(
                f"truncated, or its header is wrong: it lacks some of {count:,} records"
            )
        stream.seek(start)
        user, number, length, description = head.unpack(stream.read(head.size))
        key = (user.partition(b"\0")[0], number)
        start += head.size + length
        is_about_layout = key in (_WAVEFORMS, _LASTOOLS_INDEX) or key[0] == b"copc"
        if is_about_layout or length > MAX_EXTENDED_RECORD_BYTES:
            continue
        if start > end:
            raise InputError("truncated, or its header is wrong: a record runs past its end")
        yield Record(key, stream.read(length), description, is_extended)
