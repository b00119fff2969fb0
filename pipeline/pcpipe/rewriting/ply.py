"""PLY, in text or in either byte order."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from pcpipe.errors import InputError
from pcpipe.readers.formats.ply import Element, parse_header, point_element
from pcpipe.readers.parsing.cells import Cells
from pcpipe.rewriting.edit import CannotHold, Edit, exactly, lines_at
from pcpipe.writers.ply import TYPES, storable

_ELEMENT = re.compile(rb"(?<=[\r\n])(?=[ \t]*(?:element\s|end_header))")


def obstacle(start: bytes, as_vertices: bool) -> str | None:
    """Why a file that starts so cannot be written again, if it cannot."""
    try:
        _, elements, _ = parse_header(start)
        points = point_element(elements)
    except InputError:  # Reading it gives the cause.
        return None
    if not as_vertices and any(element.name == "face" for element in elements):
        return "it is a mesh, whose samples are not rows of the file"
    if any(map(_has_lists, elements[: elements.index(points) + 1])):
        return "it has lists in or before its vertices"
    return None


def rewrite(data: bytes, edit: Edit) -> bytes:
    is_text, elements, start = parse_header(data)
    points = point_element(elements)
    earlier, properties = elements[: elements.index(points)], points.named()
    place = edit.place_among(list(properties)) if edit.name else 0
    declaration = b""
    if edit.values is not None:
        if edit.values.ndim > 1:
            raise CannotHold(f"a PLY property holds one value of {edit.name} for each point")
        if edit.is_added:
            values = storable(edit.values, edit.name)
            declaration = f"property {TYPES[values.dtype]} {edit.name}".encode()
            values = values.astype(values.dtype.newbyteorder(_byte_order(data[:start])))
        else:
            values = exactly(edit.values, properties[edit.name].dtype, edit.name)
        edit = replace(edit, values=values)

    if is_text:
        skipped = sum(element.count for element in earlier)
        offsets = Cells.scan(data, start).offsets[skipped : skipped + points.count]
        lines = lines_at(data, offsets)
        first, last = offsets[0], offsets[-1] + len(lines[-1])
        body = edit.on_lines(lines, place)
    else:
        first = start + sum(element.count * _record(element).itemsize for element in earlier)
        records = np.frombuffer(data, _record(points), points.count, first)
        last, body = first + records.nbytes, edit.on_records(records).tobytes()

    # Faces, edges and grids name vertices by their numbers, which thinning changes.
    is_alone = edit.rows is not None and any(_has_lists(e) or e.name == "edge" for e in elements)
    opening, *blocks, closing = _ELEMENT.split(data[:start])
    count = points.count if edit.rows is None else len(edit.rows)
    header = opening
    for block in blocks:
        if block.split()[1].decode(errors="replace") == points.name:
            header += re.sub(rb"(element\s+\S+\s+)\d+", rb"\g<1>%d" % count, block, count=1)
            header += declaration + block[len(block.rstrip(b"\r\n")) :][:2] if declaration else b""
        elif not is_alone:
            header += block
    before, after = (b"", b"") if is_alone else (data[start:first], data[last:])
    return b"".join((header, closing, before, body, after))


def _byte_order(header: bytes) -> Literal["<", ">"]:
    return ">" if re.search(rb"format\s+binary_big_endian", header) else "<"


def _has_lists(element: Element) -> bool:
    return any(each.length_dtype is not None for each in element.properties)


def _record(element: Element) -> np.dtype:
    return np.dtype([(name, each.dtype) for name, each in element.named().items()])
