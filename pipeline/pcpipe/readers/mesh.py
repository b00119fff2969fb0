"""Triangle meshes, and points drawn evenly from their surfaces."""

import hashlib
import math
import re
from dataclasses import dataclass, field

import numpy as np

from pcpipe.cloud import Cloud, hash_points, normals_in
from pcpipe.errors import InputError
from pcpipe.ops.jit import helper, kernel
from pcpipe.readers.base import MAX_CONCAVE_CORNERS

# Anything else may be a label, even if it is stored as a float, so it is never blended.
_SMOOTH = re.compile(
    r"(\w+_)?(red|green|blue|alpha)|[rgbstuv]|texture_[uv]|(color|texcoord)_\d+", re.IGNORECASE
)


@dataclass(slots=True, eq=False)
class Mesh:
    vertices: np.ndarray
    """[V, 3] float32 or float64."""
    triangles: np.ndarray
    """[T, 3] vertex numbers."""
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    """Per-vertex values."""

    def __post_init__(self) -> None:
        for index in (self.triangles.min(), self.triangles.max()) if self.triangles.size else ():
            if not 0 <= index < len(self.vertices):
                raise InputError(
                    f"a face uses vertex {index}, but there are {len(self.vertices):,} vertices"
                )

    @classmethod
    def of_polygons(
        cls,
        vertices: np.ndarray,
        fans: np.ndarray,
        sizes: np.ndarray,
        attributes: dict[str, np.ndarray],
    ) -> "Mesh":
        """Make a mesh of faces with `sizes` corners, given as `fans`, which suit convex ones."""
        mesh = cls(vertices, fans, attributes)
        has_polygons = sizes.max(initial=0) > 3
        if has_polygons and (size := recut_concave(vertices, fans, sizes, MAX_CONCAVE_CORNERS)):
            raise InputError(
                f"a concave face has {size:,} corners, and the limit is "
                f"{MAX_CONCAVE_CORNERS:,}; save the mesh as triangles"
            )
        return mesh

    def vertex_cloud(self) -> Cloud:
        """Return the vertices in the file's order, with their attributes."""
        return Cloud(self.vertices, self.attributes)

    def sample(self, count: int, seed: int, key: str) -> Cloud:
        """Draw points uniformly by area. Without triangles, the vertices are the cloud."""
        if not len(self.triangles):
            return self.vertex_cloud()

        areas = cumulative_areas(self.vertices, self.triangles)
        if not areas[-1] > 0:
            raise InputError("the mesh has no surface: every face has zero or non-finite area")
        digest = hashlib.sha256(f"{seed}/{key}".encode(errors="surrogateescape")).digest()
        draws = np.random.default_rng(int.from_bytes(digest)).random((count, 3))
        xyz, corners, weights = draw_points(self.vertices, self.triangles, areas, draws)
        attributes = self._attributes_at(corners, weights) if self.attributes else {}
        return Cloud(xyz, attributes, fingerprint=hash_points(self.vertices))

    def _attributes_at(self, corners: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
        def blend(name: str) -> np.ndarray:
            return np.einsum("nc,nc...->n...", weights, self.attributes[name][corners])

        blended = {name: blend(name) for name in self.attributes if _SMOOTH.fullmatch(name)}
        for names in normals_in(self.attributes):
            if all(self.attributes[name].dtype.kind == "f" for name in names):
                parts = [blend(name) for name in names]
                length = np.linalg.norm(np.column_stack(parts), axis=1)
                length[length == 0] = 1
                blended |= {n: (part.T / length).T for n, part in zip(names, parts, strict=True)}

        nearest = corners[np.arange(len(corners)), weights.argmax(axis=1)]
        sampled = {name: values[nearest] for name, values in self.attributes.items()}
        for name, values in blended.items():
            sampled[name][:] = values if sampled[name].dtype.kind == "f" else np.rint(values)
        return sampled


def triangulate(starts: np.ndarray, sizes: np.ndarray, step: int) -> np.ndarray:
    """Cut polygons into fans, and return where each triangle's corners are stored, [T, 3].

    A polygon has `size` corners, stored `step` apart from its `start`.
    """
    places = np.empty((int(np.maximum(sizes, 2).sum()) - 2 * len(sizes), 3), np.int64)
    _fill_fans(starts, sizes, step, places)
    return places


# These kernels allocate nothing, as each kind of array that one makes adds to its compilation.
@kernel
def _fill_fans(starts: np.ndarray, sizes: np.ndarray, step: int, places: np.ndarray) -> None:
    count = 0
    for polygon in range(len(starts)):
        first = starts[polygon]
        for corner in range(2, sizes[polygon]):
            places[count, 0] = first
            places[count, 1] = first + (corner - 1) * step
            places[count, 2] = first + corner * step
            count += 1


def cumulative_areas(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Sum the triangles' areas, in an arbitrary unit. One with a non-finite corner has none."""
    areas = np.empty(len(triangles))
    _fill_areas(vertices, triangles, areas)
    return areas


@kernel
def _fill_areas(vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray) -> None:
    largest = 1e-300
    for row in range(len(vertices)):
        for axis in range(3):
            if largest < abs(vertices[row, axis]) < np.inf:
                largest = abs(vertices[row, axis])
    scale = 1 / largest  # Keeps fourth powers of lengths in range, at any size.

    total = 0.0
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ux, uy, uz = _edge(vertices, a, b, scale)
        vx, vy, vz = _edge(vertices, a, c, scale)
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        area = math.sqrt(x * x + y * y + z * z)
        if area < np.inf:
            total += area
        areas[t] = total


@helper
def _edge(vertices: np.ndarray, start: int, end: int, scale: float) -> tuple[float, float, float]:
    return (
        (np.float64(vertices[end, 0]) - vertices[start, 0]) * scale,
        (np.float64(vertices[end, 1]) - vertices[start, 1]) * scale,
        (np.float64(vertices[end, 2]) - vertices[start, 2]) * scale,
    )


def draw_points(
    vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Turn [N, 3] `draws` from [0, 1) into points, their triangles' corners and their weights."""
    xyz = np.empty((len(draws), 3), vertices.dtype)
    corners = np.empty((len(draws), 3), np.int64)
    weights = np.empty((len(draws), 3))
    # A target is above zero and at most the total, so it falls in a triangle with area.
    targets = (1 - draws[:, 0]) * areas[-1]
    found = np.zeros(len(draws), np.int64)
    _fill_points(vertices, triangles, areas, draws, targets, found, (xyz, corners, weights))
    return xyz, corners, weights


@kernel
def _fill_points(
    vertices: np.ndarray,
    triangles: np.ndarray,
    areas: np.ndarray,
    draws: np.ndarray,
    targets: np.ndarray,
    found: np.ndarray,
    results: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    # All the binary searches take each step together, so that none waits for its own last load.
    (xyz, corners, weights), span = results, len(areas)
    while span > 1:
        half = span // 2
        for n in range(len(draws)):
            found[n] += half * (areas[np.uint64(found[n] + half - 1)] < targets[n])
        span -= half
    for n in range(len(draws)):
        # (u, v) is uniform in a square. Where u + v > 1, |1 - u| and |1 - v| fold it back into
        # the triangle, without a branch that would be mispredicted half of the time.
        face, folds = found[n], draws[n, 1] + draws[n, 2] > 1
        u, v = abs(folds - draws[n, 1]), abs(folds - draws[n, 2])
        a, b, c = triangles[face, 0], triangles[face, 1], triangles[face, 2]
        corners[n, 0], corners[n, 1], corners[n, 2] = a, b, c
        weights[n, 0], weights[n, 1], weights[n, 2] = 1 - u - v, u, v
        for axis in range(3):
            origin = np.float64(vertices[a, axis])
            along_b, along_c = vertices[b, axis] - origin, vertices[c, axis] - origin
            xyz[n, axis] = origin + u * along_b + v * along_c


@kernel
def recut_concave(vertices: np.ndarray, fans: np.ndarray, sizes: np.ndarray, limit: int) -> int:
    """Replace, in place, each fan that leaves its face. Faces have `sizes` corners, in order.

    Returns 0, or the size of a concave face with more than `limit` corners, which stops the work.
    """
    first = 0
    for size in sizes:
        if size > 3:
            fan = fans[first : first + size - 2]
            corners = np.empty(size, np.int64)
            corners[0], corners[1] = fan[0, 0], fan[0, 1]
            for corner in range(2, size):
                corners[corner] = fan[corner - 2, 2]
            flat = _flatten(vertices, corners)
            for corner in range(2, size):
                if _turn(flat, 0, corner - 1, corner) < 0:
                    if size > limit:
                        return size
                    _clip_ears(flat, corners, fan)
                    break
        first += max(size - 2, 0)
    return 0


@helper
def _flatten(vertices: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Project a face along the axis nearest its normal, so that it runs anticlockwise."""
    local = np.empty((len(corners), 3))
    for corner in range(len(corners)):
        for axis in range(3):
            local[corner, axis] = vertices[corners[corner], axis]
            local[corner, axis] -= vertices[corners[0], axis]
    largest, u, v = 0.0, 0, 1
    for axis in range(3):
        a, b, area = (axis + 1) % 3, (axis + 2) % 3, 0.0
        for corner in range(1, len(corners)):
            area += (
                local[corner - 1, a] * local[corner, b] - local[corner - 1, b] * local[corner, a]
            )
        if abs(area) > largest:
            largest = abs(area)
            u, v = (a, b) if area > 0 else (b, a)
    for corner in range(len(corners)):
        local[corner, 0], local[corner, 1] = local[corner, u], local[corner, v]
    return local


@helper
def _turn(flat: np.ndarray, a: int, b: int, c: int) -> float:
    """Twice the area of a triangle, positive if it runs anticlockwise."""
    x, y = flat[a, 0], flat[a, 1]
    return (flat[b, 0] - x) * (flat[c, 1] - y) - (flat[b, 1] - y) * (flat[c, 0] - x)


@helper
def _clip_ears(flat: np.ndarray, corners: np.ndarray, triangles: np.ndarray) -> None:
    """Cut off, one by one, corners whose triangle lies within the face."""
    size = len(corners)
    following = np.empty(size, np.int64)
    for corner in range(size):
        following[corner] = (corner + 1) % size
    a, is_tangled = 0, False
    for done in range(size - 2):
        tried = 0
        while not (is_tangled or _is_ear(flat, following, a)):
            a, tried = following[a], tried + 1
            is_tangled = tried == size - done  # A face that crosses itself has no inside.
        b = following[a]
        c = following[b]
        triangles[done, 0], triangles[done, 1] = corners[a], corners[b]
        triangles[done, 2] = corners[c]
        following[a] = c
        a = c


@helper
def _is_ear(flat: np.ndarray, following: np.ndarray, a: int) -> bool:
    """Whether the corner after `a` is convex, with no reflex corner in its triangle."""
    b = following[a]
    c = following[b]
    turn = _turn(flat, a, b, c)
    if turn <= 0:
        return turn == 0
    before, other = c, following[c]
    while other != a:
        # The cut that joins a hole to the outline visits its ends twice.
        is_copy = False
        for own in (a, b, c):
            is_copy |= flat[own, 0] == flat[other, 0] and flat[own, 1] == flat[other, 1]
        sides = _turn(flat, a, b, other), _turn(flat, b, c, other), _turn(flat, c, a, other)
        if min(sides) >= 0 and not is_copy and _turn(flat, before, other, following[other]) <= 0:
            return False
        before, other = other, following[other]
    return True
