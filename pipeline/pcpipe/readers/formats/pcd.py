"""The Point Cloud Library's PCD, as text, binary or compressed."""

import re
import struct

import lzf
import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.base import (
    MAX_HEADER_BYTES,
    InputFile,
    check_claim,
    check_columns,
    check_points,
)
from pcpipe.readers.columns import cloud_of, distinct, fields_of, find_axes

DATA_LINE = re.compile(rb"^[ \t]*DATA[ \t]+(\w+)[ \t]*\r?\n", re.MULTILINE | re.IGNORECASE)
_PADDING = re.compile(r"_(_\d+)?")
_MAX_LZF_EXPANSION = 88  # Three bytes can stand for 264.


def read(source: InputFile, options: ReadOptions) -> Cloud:
    data = source.read()
    if not (line := DATA_LINE.search(data, 0, MAX_HEADER_BYTES)):
        raise InputError(f"has no DATA line within its first {MAX_HEADER_BYTES:,} bytes")
    record, points = parse_header(data[: line.start()].decode("utf-8-sig", errors="replace"))
    readers = {b"ascii": _text, b"binary": _binary, b"binary_compressed": compressed_fields}
    if not (reader := readers.get(line[1].lower())):
        raise InputError(f"unknown encoding: DATA {line[1][:40].decode()}")
    fields = reader(data, line.end(), record, points)
    return cloud_of({name: v for name, v in fields.items() if not _PADDING.fullmatch(name)})


def parse_header(text: str) -> tuple[np.dtype, int]:
    header = {words[0].upper(): words[1:] for words in map(str.split, text.splitlines()) if words}
    names = distinct(header.get("FIELDS") or header.get("COLUMNS", ()))
    sizes, kinds, counts = (
        header.get(key, [default] * len(names))
        for key, default in (("SIZE", "4"), ("TYPE", "F"), ("COUNT", "1"))
    )
    if not 0 < len(names) == len(sizes) == len(kinds) == len(counts):
        raise InputError("its header's FIELDS, SIZE, TYPE and COUNT differ in length or are absent")
    check_columns(sum(abs(int(count)) for count in counts))
    fields = []
    for name, size, kind, count in zip(names, sizes, kinds, map(int, counts), strict=True):
        if not re.fullmatch("[IU][1248]|F[248]", kind.upper() + size):
            raise InputError(f"the field {name} has the unknown TYPE {kind} with SIZE {size}")
        if count:
            fields.append((name, f"<{kind.lower()}{size}", (count,) if count > 1 else ()))

    width, height = (int(header.get(key, ["1"])[0]) for key in ("WIDTH", "HEIGHT"))
    if "POINTS" not in header and "WIDTH" not in header:
        raise InputError("its header has neither POINTS nor WIDTH")
    points = int(header["POINTS"][0]) if "POINTS" in header else width * height
    check_points(points)
    if not points:
        raise InputError("holds no points")
    return np.dtype(fields), points


def _text(data: bytes, start: int, record: np.dtype, points: int) -> dict[str, np.ndarray]:
    from pcpipe.readers.parsing.cells import Cells  # Binary files need not load numba.

    cells = Cells.scan(data, start)
    rows = cells.take(0, points, "points")
    cells.require_end(points)
    names = record.names or ()
    counts = [record[name].itemsize // record[name].base.itemsize for name in names]
    rows.require(rows.widths == sum(counts), f"expected {sum(counts)} numbers")
    axes, fields, first = find_axes(names) or (), {}, 0
    for name, count in zip(names, counts, strict=True):
        dtype = np.dtype(float) if name in axes else record[name].base
        columns = [rows.field(first + index, name, dtype) for index in range(count)]
        fields[name] = np.column_stack(columns) if count > 1 else columns[0]
        first += count
    return fields


def _binary(data: bytes, start: int, record: np.dtype, points: int) -> dict[str, np.ndarray]:
    check_claim(f"{points:,} points", points * record.itemsize, len(data) - start)
    return fields_of(np.frombuffer(data, record, points, start))


def compressed_fields(
    data: bytes, start: int, record: np.dtype, points: int
) -> dict[str, np.ndarray]:
    check_claim("the sizes of the compressed data", 8, len(data) - start)
    packed, size = struct.unpack_from("<II", data, start)
    check_claim("the compressed data", packed, len(data) - start - 8)
    check_claim(f"{points:,} points", points * record.itemsize, size)
    check_claim("the unpacked data", size, packed * _MAX_LZF_EXPANSION)
    body = lzf.decompress(data[start + 8 : start + 8 + packed], size)
    if body is None or len(body) != size:
        raise InputError("its compressed data is damaged")
    # Each field is stored whole, one after another.
    return {
        name: np.frombuffer(body, dtype, points, offset * points)
        for name, (dtype, offset, *_) in (record.fields or {}).items()
    }
