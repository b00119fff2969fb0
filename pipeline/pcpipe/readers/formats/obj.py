"""Wavefront OBJ geometry. Materials and textures, which are other files, are never opened."""

import re

import numpy as np

from pcpipe.cloud import NORMALS
from pcpipe.colours import COLOURS
from pcpipe.config import ReadOptions
from pcpipe.readers.base import InputFile
from pcpipe.readers.mesh import Mesh
from pcpipe.readers.parsing.cells import Cells


def read(source: InputFile, options: ReadOptions) -> Mesh:
    text = source.read()
    if b"\\" in text:
        text = re.sub(rb"(?<=[\d \t])\\\r?\n", b" ", text)  # A statement goes on in the next line.
    rows = Cells.scan(text, slashes=True)
    vertices, faces = rows.led_by("v"), rows.led_by("f")

    has_colours = len(vertices) > 0 and vertices.widths.min() >= 6
    table = vertices.numbers(6 if has_colours else 3)
    attributes = dict(zip(COLOURS, table[:, 3:].T.copy(), strict=False))
    # In a mesh, normals belong to the corners of faces rather than to vertices.
    if not len(faces) and len(normals := rows.led_by("vn")) == len(vertices):
        attributes |= dict(zip(NORMALS, normals.numbers(3).T.copy(), strict=True))

    triangles = faces.triangles(faces.widths)
    if triangles.min(initial=0) < 0:  # These count back from the latest vertex.
        seen = np.searchsorted(vertices.offsets, faces.offsets)
        triangles += (triangles < 0) * (seen + 1).repeat(np.maximum(faces.widths - 2, 0))[:, None]
    xyz = np.ascontiguousarray(table[:, :3])
    return Mesh.of_polygons(xyz, triangles - 1, faces.widths, attributes)
