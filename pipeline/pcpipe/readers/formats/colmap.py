"""COLMAP's sparse points, as points3D.txt or points3D.bin. Their tracks are left out."""

import re
import struct

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.colours import COLOURS
from pcpipe.errors import InputError
from pcpipe.readers.base import check_claim, check_points
from pcpipe.readers.columns import AXES, cloud_of, fields_of

_POINT = np.dtype(
    [
        ("point3d_id", "<i8"),
        *((axis, "<f8") for axis in AXES),
        *((colour, "u1") for colour in COLOURS),
        ("error", "<f8"),
    ]
)
_COUNT = struct.Struct("<Q")
_TRACK_ITEM_BYTES = 8
_HEADER = re.compile(rb"POINT3D_ID, X, Y, Z, R, G, B, ERROR")
_CLAIM = re.compile(rb"# Number of points: (\d+)")
_HEADER_BYTES = 512


def is_text(text: bytes) -> bool:
    return bool(_HEADER.search(text, 0, _HEADER_BYTES))


def read_text(text: bytes) -> Cloud:
    from pcpipe.readers.parsing.cells import Cells  # Binary files need not load numba.

    rows, names = Cells.scan(text), _POINT.names or ()
    if claim := _CLAIM.search(text, 0, _HEADER_BYTES):
        rows.take(0, int(claim[1]), "points")
    is_complete = (rows.widths >= len(names)) & (rows.widths % 2 == 0)
    rows.require(is_complete, "expected COLMAP's id, x, y, z, colour, error and pairs of a track")
    return cloud_of({name: rows.column(index, _POINT[name]) for index, name in enumerate(names)})


def read_binary(data: bytes) -> Cloud:
    count, at = int.from_bytes(data[: _COUNT.size], "little"), _COUNT.size
    check_claim(f"{count:,} points", count * (_POINT.itemsize + _COUNT.size), len(data) - at)
    check_points(count)
    records = bytearray()
    for _ in range(count):
        track = at + _POINT.itemsize
        records += data[at:track]
        length = int.from_bytes(data[track : track + _COUNT.size], "little")
        at = track + _COUNT.size + length * _TRACK_ITEM_BYTES
    if at != len(data):
        raise InputError(f"truncated, or not COLMAP's: {count:,} points do not fill the file")
    return cloud_of(fields_of(np.frombuffer(records, _POINT)))
