"""PLY points and meshes, in text or in either byte order."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.ops.jit import kernel
from pcpipe.readers.base import (
    MAX_HEADER_BYTES,
    InputFile,
    check_claim,
    check_columns,
    check_points,
)
from pcpipe.readers.columns import cloud_of, distinct, fields_of, find_axes, listing
from pcpipe.readers.mesh import Mesh, triangulate
from pcpipe.readers.parsing.cells import Cells

_END_OF_HEADER = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r)")
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{f"{sign}int{8 * n}": f"{sign or 'i'}{n}" for sign in ("", "u") for n in (1, 2, 4, 8)},
    **{"float": "f4", "double": "f8", "float16": "f2", "float32": "f4", "float64": "f8"},
}
_CORNERS = ("vertex_indices", "vertex_index")
_FANS, _SIZES = " fans", " sizes"  # No property's name starts with a blank.

Fields = dict[str, np.ndarray]


class _Property(NamedTuple):
    name: str
    dtype: np.dtype
    length_dtype: np.dtype | None = None
    """The type of a list's length, or None for a scalar."""


@dataclass
class Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)

    def named(self) -> dict[str, _Property]:
        return dict(zip(distinct(p.name for p in self.properties), self.properties, strict=True))


def read(source: InputFile, options: ReadOptions) -> Cloud | Mesh:
    data = source.read()
    is_text, elements, start = parse_header(data)
    point_element(elements).name = "vertex"
    content = (_read_text if is_text else _read_binary)(data, start, elements)
    if "tristrips" in content and not options.vertices:
        raise InputError("triangle strips are not supported; save faces, or pass --vertices")
    cloud = cloud_of(content["vertex"])
    if "face" not in content or options.vertices:
        return cloud
    if _FANS not in (faces := content["face"]):
        raise InputError("its faces have no vertex_indices")
    return Mesh.of_polygons(cloud.xyz, faces[_FANS], faces[_SIZES], cloud.attributes)


def point_element(elements: list[Element]) -> Element:
    """Return `vertex` or, as some writers name it freely, the one element with coordinates."""
    found = [element for element in elements if element.name == "vertex"]
    found = found or [element for element in elements if find_axes(element.named())]
    if len(found) == 1:
        return found[0]
    if not elements:
        raise InputError("holds no points")
    problem = "more than one" if found else "none"
    names = listing(element.name for element in elements)
    raise InputError(f"{problem} of its elements holds points with x, y and z: {names}")


def parse_header(data: bytes) -> tuple[bool, list[Element], int]:
    """Return whether the body is text, the elements that have any rows, and the body's start."""
    if not data.startswith((b"ply", b"PLY", b"\xef\xbb\xbfply")):
        raise InputError("does not start with 'ply'")
    if not (end := _END_OF_HEADER.search(data, 0, MAX_HEADER_BYTES)):
        raise InputError(f"has no end_header within its first {MAX_HEADER_BYTES:,} bytes")
    order, elements = "", list[Element]()
    for number, raw in enumerate(data[: end.start()].splitlines()[1:], 2):
        line = raw.decode(errors="replace")
        try:
            match line.split():
                case ["format", encoding, _]:
                    order = _BYTE_ORDERS[encoding]
                case ["element", name, count]:
                    elements.append(Element(name, int(count)))
                case ["property", "list", length, kind, name] if _TYPES[length][0] != "f":
                    dtypes = np.dtype(order + _TYPES[kind]), np.dtype(order + _TYPES[length])
                    elements[-1].properties.append(_Property(name, *dtypes))
                case ["property", kind, *words] if words:
                    dtype = np.dtype(order + _TYPES[kind])
                    elements[-1].properties.append(_Property(" ".join(words), dtype))
                case ["format" | "element" | "property", *_]:
                    raise ValueError
        except (LookupError, ValueError):
            raise InputError(f"line {number}: cannot understand {line[:80]!r}") from None
    if not order:
        raise InputError("its header has no format line")
    for element in elements:
        check_points(element.count, what=f"{element.name} rows")
        check_columns(len(element.properties))
    return order == "=", [e for e in elements if e.count and e.properties], end.end()


def _read_text(data: bytes, start: int, elements: list[Element]) -> dict[str, Fields]:
    cells, content, first = Cells.scan(data, start), {}, 0
    for element in elements:
        rows = cells.take(first, element.count, f"{element.name} rows")
        first += element.count
        content[element.name] = _text_fields(rows, element)
    cells.require_end(first)
    return content


def _text_fields(rows: Cells, element: Element) -> Fields:
    properties = element.named()
    axes = find_axes(properties) or ()
    fields = {}
    for name, (_, dtype, length_dtype) in properties.items():
        rows.require(rows.widths > 0, f"{name} is missing")
        if length_dtype is None:
            # Writers declare float and then print survey coordinates that need a double.
            fields[name] = rows.field(0, name, np.dtype(float) if name in axes else dtype)
            rows = rows.after(1)
            continue
        sizes, rows = rows.column(0, np.dtype(np.int64)), rows.after(1)
        rows.require((sizes >= 0) & (sizes <= rows.widths), f"{name} is incomplete")
        if element.name == "face" and name in _CORNERS:
            fields[_FANS], fields[_SIZES] = rows.triangles(sizes), sizes
        rows = rows.after(sizes)
    if element.name == "vertex":
        rows.require(rows.widths == 0, "more values than the header declares")
    return fields


def _read_binary(data: bytes, start: int, elements: list[Element]) -> dict[str, Fields]:
    content = {}
    for element in elements:
        properties = element.named()
        least = [(p.length_dtype or p.dtype).itemsize for p in element.properties]
        claim = f"{element.count:,} {element.name} rows"
        check_claim(claim, element.count * sum(least), len(data) - start)
        if all(p.length_dtype is None for p in element.properties):
            record = np.dtype([(name, p.dtype) for name, p in properties.items()])
            content[element.name] = fields_of(np.frombuffer(data, record, element.count, start))
            start += element.count * record.itemsize
            continue
        layout = np.array(
            [
                (0, 0, p.dtype.itemsize)
                if p.length_dtype is None
                else (p.length_dtype.itemsize, p.length_dtype.str[0] == ">", p.dtype.itemsize)
                for p in element.properties
            ]
        )
        offsets, sizes, start = _locate(np.frombuffer(data, np.uint8), start, element.count, layout)
        if start < 0:
            raise InputError(f"truncated, or its header is wrong: it ends within its {claim}")
        content[element.name] = fields = {}
        for index, (name, (_, dtype, length_dtype)) in enumerate(properties.items()):
            # A value of this type at every byte of the file, to gather from.
            anywhere = np.ndarray(len(data) - dtype.itemsize + 1, dtype, data, strides=(1,))
            if length_dtype is None:
                fields[name] = anywhere[offsets[index]]
            elif element.name == "face" and name in _CORNERS:
                corners = triangulate(offsets[index], sizes[index], dtype.itemsize)
                fields[_FANS], fields[_SIZES] = anywhere[corners].astype(np.int64), sizes[index]
    return content


@kernel
def _locate(
    data: np.ndarray, at: int, count: int, layout: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """Walk rows that hold lists. Returns offsets and lengths [property, row], and the end or -1.

    `layout` gives, per property, its length's bytes, whether that is big-endian, and item bytes.
    """
    offsets = np.empty((len(layout), count), np.int64)
    sizes = np.empty((len(layout), count), np.int64)
    for row in range(count):
        for index in range(len(layout)):
            prefix, is_big_endian = layout[index, 0], layout[index, 1]
            if at + prefix > len(data):
                return offsets, sizes, -1
            size = np.int64(0 if prefix else 1)
            for byte in range(prefix):
                size = size << 8 | np.int64(
                    data[at + (byte if is_big_endian else prefix - 1 - byte)]
                )
            offsets[index, row], sizes[index, row] = at + prefix, size
            at += prefix + size * layout[index, 2]
            if size < 0 or size > len(data) or at > len(data):
                return offsets, sizes, -1
    return offsets, sizes, at
