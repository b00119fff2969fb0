"""STL meshes, as binary or text."""

import re

import numpy as np

from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.base import InputFile, check_claim, check_points
from pcpipe.readers.mesh import Mesh
from pcpipe.readers.parsing.cells import Cells

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
# Binary files may start with "solid" too, but not go on with a facet.
_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*solid[^\r\n]*[\r\n]\s*(facet|endsolid)", re.IGNORECASE)


def read(source: InputFile, options: ReadOptions) -> Mesh:
    data = source.read()
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    size = _HEADER_BYTES + count * _FACET.itemsize
    if size != len(data) and _TEXT.match(data):
        vertices = _text_vertices(data)
    else:
        check_claim(f"{count:,} triangles", size, len(data))
        check_points(count, what="triangles")
        if len(data) - size >= 2 * _FACET.itemsize and not (len(data) - size) % _FACET.itemsize:
            raise InputError(f"its header claims {count:,} triangles, but it holds more")
        corners = np.frombuffer(data, _FACET, count, _HEADER_BYTES)["corners"]
        vertices = corners.astype(np.float32, order="C").reshape(-1, 3)
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _text_vertices(text: bytes) -> np.ndarray:
    rows = Cells.scan(text)
    if not len(rows[-1:].led_by("endsolid")):
        raise InputError("truncated: it does not end with endsolid")
    vertices, facets = rows.led_by("vertex"), rows.led_by("facet")
    firsts = np.searchsorted(vertices.offsets, facets.offsets)
    facets.require(np.diff(firsts, append=len(vertices)) == 3, "a facet needs three vertices")
    return np.ascontiguousarray(vertices.numbers(3))
