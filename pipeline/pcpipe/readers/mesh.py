"""Triangle meshes, and points drawn evenly from their surfaces."""

import hashlib
import re
from dataclasses import dataclass, field

import numpy as np

from pcpipe.cloud import Cloud, hash_points, normals_in
from pcpipe.errors import InputError
from pcpipe.readers.limits import MAX_CONCAVE_CORNERS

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
        if sizes.max(initial=0) > 3:
            from pcpipe.readers.polygons import recut_concave  # This loads numba.

            if size := recut_concave(vertices, fans, sizes, MAX_CONCAVE_CORNERS):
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
        from pcpipe.readers.triangles import cumulative_areas, draw_points  # These load numba.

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
