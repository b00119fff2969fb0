"""Small files of the formats that pcpipe parses itself, as bytes."""

import json
import struct

import lzf
import numpy as np

from readers.helpers import XYZ

LABELS = np.tile(np.array([2, 6], np.uint8), len(XYZ) // 2)
# A unit square, and a triangle above it.
VERTICES = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1]], np.float32)
POLYGONS = [[0, 1, 2, 3], [0, 1, 4]]
TRIANGLES = [[0, 1, 2], [0, 2, 3], [0, 1, 4]]


def lines(rows, prefix=""):
    return "".join(prefix + " ".join(map(str, row)) + "\n" for row in rows).encode()


def records(order="<"):
    dtype = [*((axis, f"{order}f4") for axis in "xyz"), ("label", "u1"), ("time", f"{order}f8")]
    return np.rec.fromarrays([*XYZ.T, LABELS, np.arange(len(XYZ)) + 0.1], dtype)


def ply_points(encoding, count=None):
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex {count or len(XYZ)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        "property uchar label\nproperty double time\nend_header\n"
    )
    table = records(">" if "big" in encoding else "<")
    return header.encode() + (lines(table.tolist()) if encoding == "ascii" else table.tobytes())


def ply_mesh(encoding):
    header = (
        f"ply\nformat {encoding} 1.0\nelement face 2\nproperty uchar flag\n"
        "property list ushort int vertex_indices\nproperty list uchar float texcoord\n"
        "element vertex 5\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
    ).encode()
    faces = [[9, len(polygon), *polygon, 1, 0.5] for polygon in POLYGONS]
    if encoding == "ascii":
        return header + lines(faces) + lines(VERTICES)
    order = ">" if "big" in encoding else "<"
    body = b"".join(struct.pack(f"{order}BH{face[1]}iBf", *face) for face in faces)
    return header + body + VERTICES.astype(f"{order}f4").tobytes()


def pcd(encoding, count=None):
    header = (
        "VERSION .7\nFIELDS x y z label time\nSIZE 4 4 4 1 8\nTYPE F F F U F\n"
        f"POINTS {count or len(XYZ)}\nDATA {encoding}\n"
    ).encode()
    table = records()
    if encoding != "binary_compressed":
        return header + (lines(table.tolist()) if encoding == "ascii" else table.tobytes())
    body = b"".join(table[name].tobytes() for name in table.dtype.names)
    packed = lzf.compress(body, 2 * len(body))
    return header + struct.pack("<II", len(packed), len(body)) + packed


def off(header="OFF\n5 2 0\n"):
    return header.encode() + lines(VERTICES) + lines([len(p), *p] for p in POLYGONS)


def obj():
    return (
        b"mtllib absent.mtl\n"
        + lines(VERTICES, "v ")
        + b"vt 0 0\nf 1/1 2/1 3/1 4/1\nf -5//1 -4//1 \\\n -1//1\n"
    )


def stl_text():
    facet = b"facet normal 0 0 0\nouter loop\n%bendloop\nendfacet\n"
    facets = (facet % lines(VERTICES[triangle], " vertex ") for triangle in TRIANGLES)
    return b"solid a\n" + b"".join(facets) + b"endsolid a\n"


def stl_binary(count=3):
    facets = (bytes(12) + VERTICES[triangle].tobytes() + bytes(2) for triangle in TRIANGLES)
    return b"solid, but binary".ljust(80) + struct.pack("<I", count) + b"".join(facets)


def glb(count=5, buffer=None, **changes):
    interleaved = np.hstack([VERTICES, np.tile(np.float32([1, 0, 0]), (5, 1))]).tobytes()
    buffer = buffer or interleaved + np.uint32(TRIANGLES).tobytes()
    vectors = {"bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3"}
    indices = {"bufferView": 1, "componentType": 5125, "count": 9, "type": "SCALAR"}
    document = {
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2}]}],
        "accessors": [vectors, vectors | {"byteOffset": 12}, indices],
        "bufferViews": [{"buffer": 0, "byteStride": 24}, {"buffer": 0, "byteOffset": 120}],
        "buffers": [{"byteLength": len(buffer)}],
    }
    chunks = ((b"JSON", json.dumps(document | changes).encode()), (b"BIN\0", buffer))
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


PLY_ENCODINGS = ("ascii", "binary_little_endian", "binary_big_endian")
PCD_ENCODINGS = ("ascii", "binary", "binary_compressed")
POINT_FILES = {
    **{f"{encoding}.ply": ply_points(encoding) for encoding in PLY_ENCODINGS},
    **{f"{encoding}.pcd": pcd(encoding) for encoding in PCD_ENCODINGS},
}
MESH_FILES = {
    **{f"mesh_{encoding}.ply": ply_mesh(encoding) for encoding in PLY_ENCODINGS},
    "plain.off": off(),
    "glued.off": off("OFF5 2 0\n"),
    "commented.OFF": off("\ufeff# by hand\r\nOFF\r\n\r\n# counts\r\n5 2\r\n"),
    "a.obj": obj(),
    "text.stl": stl_text(),
    "binary.stl": stl_binary(),
    "a.glb": glb(),
}
