"""PCD, as text, binary or compressed."""

import math
import re
import struct
from dataclasses import replace

import lzf
import numpy as np

from pcpipe.readers.formats.pcd import DATA_LINE, compressed_fields, parse_header
from pcpipe.readers.parsing.cells import Cells
from pcpipe.rewriting.edit import Edit, lines_at


def rewrite(data: bytes, edit: Edit) -> bytes:
    line = DATA_LINE.search(data)
    assert line is not None
    header, start, encoding = data[: line.end()], line.end(), line[1].lower()
    record, points = parse_header(data[: line.start()].decode("utf-8-sig", errors="replace"))
    if edit.rows is not None:
        for key, count in (b"WIDTH|POINTS", len(edit.rows)), (b"HEIGHT", 1):
            header = re.sub(rb"(?im)^([ \t]*(?:%b)[ \t]+)\d+" % key, rb"\g<1>%d" % count, header)
    elif edit.values is not None and edit.is_added:
        wider = {"bool": "u1", "float16": "f4"}.get(edit.values.dtype.name, edit.values.dtype)
        edit = replace(edit, values=(values := edit.values.astype(wider)))
        header = _with_field(header, edit.name, values)

    if encoding == b"ascii":
        names, cell = list(record.names or ()), 0
        if edit.values is not None:
            cell = sum(math.prod(record[name].shape) for name in names[: edit.place_among(names)])
            if not edit.is_added:
                edit.fill(np.empty(points, record[edit.name]))  # Its declared type must hold them.
        return header + edit.on_lines(lines_at(data, Cells.scan(data, start).offsets), cell)
    if encoding == b"binary":
        return header + edit.on_records(np.frombuffer(data, record, points, start)).tobytes()
    records = np.empty(points, record)
    for name, field in compressed_fields(data, start, record, points).items():
        records[name] = field
    records = edit.on_records(records)
    body = b"".join(records[name].tobytes() for name in records.dtype.names or ())
    packed = lzf.compress(body, 2 * len(body) + 16)  # Noise grows, and must still fit.
    return header + struct.pack("<II", len(packed), len(body)) + packed


def _with_field(header: bytes, name: str, values: np.ndarray) -> bytes:
    words = {
        b"FIELDS|COLUMNS": name,
        b"SIZE": values.itemsize,
        b"TYPE": values.dtype.kind.upper(),
        b"COUNT": values[0].size,
    }
    for key, word in words.items():
        header = re.sub(rb"(?im)^[ \t]*(%b)[ \t][^\r\n]*" % key, f"\\g<0> {word}".encode(), header)
    return header
