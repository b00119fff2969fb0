"""The geometry of a binary glTF scene. Textures and other files are never opened."""

import json
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.base import InputFile, check_claim, check_points
from pcpipe.readers.mesh import Mesh
from pcpipe.readers.pose import pose_matrix, transform

Json = dict[str, Any]

_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6


class _Instance(NamedTuple):
    """One use of a mesh in the scene."""

    mesh: Json
    matrix: np.ndarray
    weights: Sequence[float] = ()
    """The weights of its morph targets."""
    joints: np.ndarray | None = None
    """[J, 4, 4], from the pose in which a skin was bound to its place in the scene."""


def read(source: InputFile, options: ReadOptions) -> Mesh:
    document, buffer = _chunks(source.read())
    for extension in document.get("extensionsRequired", ()):
        if "compression" in extension or "instancing" in extension:
            raise InputError(f"needs {extension}, which is not supported; export it without")
    placed = [
        (primitive, instance)
        for instance in _instances(document, buffer)
        for primitive in instance.mesh["primitives"]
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


def _instances(document: Json, buffer: memoryview) -> Iterator[_Instance]:
    if not document.get("scenes"):
        for mesh in document.get("meshes", ()):
            yield _Instance(mesh, np.eye(4), mesh.get("weights", ()))
        return
    matrices = _node_matrices(document)
    for index, matrix in matrices.items():
        node = document["nodes"][index]
        if "mesh" in node:
            mesh = document["meshes"][node["mesh"]]
            skin = document["skins"][node["skin"]] if "skin" in node else None
            joints = _joints(document, buffer, skin, matrices) if skin else None
            yield _Instance(mesh, matrix, node.get("weights", mesh.get("weights", ())), joints)


def _joints(
    document: Json, buffer: memoryview, skin: Json, matrices: dict[int, np.ndarray]
) -> np.ndarray:
    if not matrices.keys() >= set(skin["joints"]):
        raise InputError("a skin has joints that are not in the scene")
    joints = np.array([matrices[joint] for joint in skin["joints"]])
    if "inverseBindMatrices" not in skin:
        return joints
    unbind = _accessor(document, buffer, skin["inverseBindMatrices"])[: len(joints)]
    return joints @ unbind.reshape(-1, 4, 4).swapaxes(1, 2)


def _node_matrices(document: Json) -> dict[int, np.ndarray]:
    """Return the transform of each node in the scene, by its number."""
    roots = document["scenes"][document.get("scene", 0)].get("nodes", ())
    pending, matrices = [(root, np.eye(4)) for root in roots], {}
    while pending:
        index, matrix = pending.pop()
        if index in matrices:
            raise InputError(f"node {index} appears twice in its scene")
        node = document["nodes"][index]
        if "matrix" in node:
            matrix = matrix @ np.reshape(node["matrix"], (4, 4)).T
        else:
            x, y, z, w = node.get("rotation", (0, 0, 0, 1))
            pose = pose_matrix((w, x, y, z), node.get("translation", (0, 0, 0)))
            matrix = matrix @ (pose * [*node.get("scale", (1, 1, 1)), 1])
        matrices[index] = matrix
        pending += [(child, matrix) for child in node.get("children", ())]
    return matrices


def _primitive(document: Json, buffer: memoryview, primitive: Json, instance: _Instance) -> Mesh:
    attributes = {
        name: _accessor(document, buffer, index) for name, index in primitive["attributes"].items()
    }
    shape = attributes["POSITION"].shape
    if shape[1:] != (3,) or any(len(values) != shape[0] for values in attributes.values()):
        raise InputError("a primitive's attributes do not match its positions")
    for weight, target in zip(instance.weights, primitive.get("targets", ()), strict=False):
        if not weight:
            continue
        for name in target.keys() & {"POSITION", "NORMAL"} & attributes.keys():
            shift = _accessor(document, buffer, target[name], zeros=shape[0])
            attributes[name] = attributes[name] + np.float32(weight) * shift

    vertices = attributes.pop("POSITION").astype(np.float32, copy=False)
    if instance.joints is not None and "JOINTS_0" in attributes:
        matrix = _skin_matrices(attributes, instance.joints)  # The node's own does not apply.
        vertices = np.einsum("vij,vj->vi", matrix[:, :3, :3], vertices) + matrix[:, :3, 3]
    else:
        matrix = instance.matrix
        vertices = transform(vertices, matrix)
    linear = matrix[..., :3, :3]
    if "NORMAL" in attributes and (any(instance.weights) or not np.array_equal(linear, np.eye(3))):
        normals = np.einsum("...i,...ij->...j", attributes["NORMAL"], np.linalg.pinv(linear))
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
    elif mode == _POINTS:
        indices = indices[:0]
    return Mesh(vertices, indices.reshape(-1, 3), attributes)


def _skin_matrices(attributes: dict[str, np.ndarray], joints: np.ndarray) -> np.ndarray:
    """Return each vertex's transform [V, 4, 4], the weighted mean of its joints'."""
    blend = np.zeros((len(attributes["JOINTS_0"]), 4, 4))
    for name in (name for name in attributes if name.startswith("JOINTS_")):
        weights = attributes[name.replace("JOINTS", "WEIGHTS")]
        for joint, weight in zip(attributes[name].T, weights.T, strict=True):
            blend += weight[:, None, None] * joints[joint]
    totals = blend[:, 3:, 3:]  # Quantised weights do not quite sum to one.
    return np.where(totals, blend / np.where(totals, totals, 1), np.eye(4))


def _accessor(
    document: Json, buffer: memoryview, index: int, zeros: int | None = None
) -> np.ndarray:
    """Load an accessor. One of length `zeros` may store only what differs from zero."""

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
    component, width = accessor["componentType"], _WIDTHS[accessor["type"]]
    if "bufferView" in accessor:
        values = load(accessor, component, accessor["count"], width)
    elif accessor["count"] == zeros:
        values = np.zeros((accessor["count"], width), _DTYPES[component])
    else:
        raise InputError(f"accessor {index} has no data")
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
