"""OFF meshes, with ModelNet's habit of gluing the counts to the keyword."""

import re

import numpy as np

from pcpipe.cloud import NORMALS
from pcpipe.colours import COLOURS
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.base import MAX_HEADER_BYTES, InputFile, check_points
from pcpipe.readers.mesh import Mesh
from pcpipe.readers.parsing.cells import Cells

_KEYWORD = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#[^\r\n]*+)*+(ST)?(C)?(N)?(C)?OFF(\s*BINARY)?")


def read(source: InputFile, options: ReadOptions) -> Mesh:
    text = source.read()
    if not (keyword := _KEYWORD.match(text, 0, MAX_HEADER_BYTES)):
        raise InputError("does not start with OFF, COFF or NOFF")
    has_texture, colour_first, has_normals, colour_last, is_binary = keyword.groups()
    if is_binary:
        raise InputError("binary OFF is not supported; save it as text")
    rows = Cells.scan(text, keyword.end())
    counts = rows.take(0, 1, "line of counts")
    counts.numbers(2)
    vertex_count, face_count = (int(counts.column(i, np.dtype(np.int64))[0]) for i in (0, 1))
    check_points(vertex_count, what="vertices")
    check_points(face_count, what="faces")
    vertices = rows.take(1, vertex_count, "vertices")
    faces = rows.take(1 + vertex_count, face_count, "faces")

    end = 1 + vertex_count + face_count
    if (rows.widths[end:] > 3).any():  # Edges may follow, but no further faces.
        rows.require_end(end)

    names = list(NORMALS) if has_normals else []
    texture = ["s", "t"] if has_texture else []
    if (colour_first or colour_last) and vertex_count:
        channels = int(vertices.widths.min()) - 3 - len(names) - len(texture)
        names += [*COLOURS, "alpha"][:channels] if channels >= 3 else []
    names += texture
    table = vertices.numbers(3 + len(names))
    attributes = {name: table[:, i].copy() for i, name in enumerate(names, 3)}
    sizes = faces.column(0, np.dtype(np.int64))
    fans = faces.after(1).triangles(sizes)
    return Mesh.of_polygons(np.ascontiguousarray(table[:, :3]), fans, sizes, attributes)
