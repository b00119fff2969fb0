"""The geometry of a binary glTF scene. Textures and other files are never opened."""

import json
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.limits import check_claim, check_points
from pcpipe.readers.mesh import Mesh
from pcpipe.readers.pose import pose_matrix, transform
from pcpipe.readers.source import Source

Json = dict[str, Any]

_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6


def read(source: Source, options: ReadOptions) -> Mesh:
    document, buffer = _chunks(source.read())
    for extension in document.get("extensionsRequired", ()):
        if "compression" in extension or "instancing" in extension:
            raise InputError(f"needs {extension}, which is not supported; export it without")
    placed = [
        (primitive, matrix)
        for mesh, matrix in _instances(document)
        for primitive in document["meshes"][mesh]["primitives"]
        if "POSITION" in primitive["attributes"]
    ]
    surfaces = [part for part in placed if part[0].get("mode", _TRIANGLES) >= _TRIANGLES]
    placed = surfaces or [part for part in placed if part[0].get("mode") == _POINTS]
    if not placed:
        raise InputError("holds no triangles or points")
    counts = [accessor["count"] for accessor in document["accessors"]]
    check_points(sum(counts[p["attributes"]["POSITION"]] for p, _ in placed), what="vertices")
    check_points(sum(counts[p["indices"]] // 3 for p, _ in placed if "indices" in p), what="faces")
    return _join([_primitive(document, buffer, *part) for part in placed])


def _chunks(data: bytes) -> tuple[Json, memoryview]:
    if not data.startswith(b"glTF\2\0\0\0"):
        raise InputError("is not binary glTF of version 2")
    chunks, at = dict[bytes, memoryview](), 12
    while at + 8 <= len(data) and len(chunks) < 2:
        length, kind = struct.unpack_from("<I4s", data, at)
        check_claim("a chunk", length, len(data) - at - 8)
        chunks[kind] = memoryview(data)[at + 8 : at + 8 + length]
        at += 8 + length
    return json.loads(bytes(chunks[b"JSON"])), chunks.get(b"BIN\0", memoryview(b""))


def _instances(document: Json) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each use of a mesh in the scene, with its transform."""
    if not document.get("scenes"):
        yield from ((mesh, np.eye(4)) for mesh in range(len(document.get("meshes", ()))))
        return
    roots = document["scenes"][document.get("scene", 0)].get("nodes", ())
    pending, seen = [(root, np.eye(4)) for root in roots], set()
    while pending:
        index, matrix = pending.pop()
        if index in seen:
            raise InputError(f"node {index} appears twice in its scene")
        seen.add(index)
        node = document["nodes"][index]
        if "matrix" in node:
            matrix = matrix @ np.reshape(node["matrix"], (4, 4)).T
        else:
            x, y, z, w = node.get("rotation", (0, 0, 0, 1))
            pose = pose_matrix((w, x, y, z), node.get("translation", (0, 0, 0)))
            matrix = matrix @ (pose * [*node.get("scale", (1, 1, 1)), 1])
        if "mesh" in node:
            yield node["mesh"], matrix
        pending += [(child, matrix) for child in node.get("children", ())]


def _primitive(document: Json, buffer: memoryview, primitive: Json, matrix: np.ndarray) -> Mesh:
    attributes = {
        name: _accessor(document, buffer, index) for name, index in primitive["attributes"].items()
    }
    vertices = attributes.pop("POSITION")
    if vertices.shape[1:] != (3,) or any(len(a) != len(vertices) for a in attributes.values()):
        raise InputError("a primitive's attributes do not match its positions")
    vertices = transform(vertices.astype(np.float32, copy=False), matrix)
    if "NORMAL" in attributes and not np.array_equal(matrix[:3, :3], np.eye(3)):
        normals = attributes["NORMAL"] @ np.linalg.pinv(matrix[:3, :3])
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        attributes["NORMAL"] = (normals / np.where(lengths, lengths, 1)).astype(np.float32)

    if "indices" in primitive:
        indices = _accessor(document, buffer, primitive["indices"]).astype(np.int64)
    else:
        indices = np.arange(len(vertices))
    mode = primitive.get("mode", _TRIANGLES)
    if mode in (_STRIP, _FAN):
        first = indices[:-2] if mode == _STRIP else np.full_like(indices[2:], indices[0])
        indices = np.column_stack([first, indices[1:-1], indices[2:]])
    return Mesh(vertices, indices[: 0 if mode == _POINTS else None].reshape(-1, 3), attributes)


def _accessor(document: Json, buffer: memoryview, index: int) -> np.ndarray:
    def load(place: Json, component: int, count: int, width: int) -> np.ndarray:
        view, dtype = document["bufferViews"][place["bufferView"]], np.dtype(_DTYPES[component])
        if "uri" in document["buffers"][view["buffer"]]:
            raise InputError("its geometry is in another file; export a self-contained GLB")
        start = view.get("byteOffset", 0) + place.get("byteOffset", 0)
        stride = max(view.get("byteStride", 0), width * dtype.itemsize)
        end = start + (count - 1) * stride + width * dtype.itemsize
        check_claim(f"accessor {index}", end, len(buffer))
        return np.ndarray((count, width), dtype, buffer, start, (stride, dtype.itemsize)).copy()

    accessor = document["accessors"][index]
    if "bufferView" not in accessor:
        raise InputError(f"accessor {index} has no data")
    component, width = accessor["componentType"], _WIDTHS[accessor["type"]]
    values = load(accessor, component, accessor["count"], width)
    if sparse := accessor.get("sparse"):
        rows = load(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
        values[rows[:, 0]] = load(sparse["values"], component, sparse["count"], width)
    if accessor.get("normalized"):
        values = np.maximum(values / np.float32(np.iinfo(values.dtype).max), -1)
    return values[:, 0] if width == 1 else values


def _join(parts: list[Mesh]) -> Mesh:
    """Make one mesh, with the attributes that any part has. They are zero in the other parts."""
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    triangles = [part.triangles + first for part, first in zip(parts, firsts, strict=False)]
    attributes = {}
    for name in dict.fromkeys(name for part in parts for name in part.attributes):
        found = [(i, p.attributes[name]) for i, p in enumerate(parts) if name in p.attributes]
        shape = min(values.shape[1:] for _, values in found)  # RGB, where only some have RGBA.
        joined = np.zeros((firsts[-1], *shape), np.result_type(*{v.dtype for _, v in found}))
        for i, values in found:
            joined[firsts[i] : firsts[i + 1]] = values[:, : shape[0]] if shape else values
        attributes[name] = joined
    return Mesh(np.concatenate([p.vertices for p in parts]), np.concatenate(triangles), attributes)
