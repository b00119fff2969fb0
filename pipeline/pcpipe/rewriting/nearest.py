"""Carrying values from a sample to other points, each from its nearest point of the sample."""

import sys
from typing import Any

import numpy as np

from pcpipe.cloud import Georeference
from pcpipe.errors import UsageError
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.ops.frames import localise, metres_per_unit

LARGE_SAMPLE = 4_000_000
"""Our search is faster, but indexes the sample anew for each chunk; SciPy's tree lasts."""

_NOWHERE = Georeference()


class Nearest:
    """A sample and its values, which any number of chunks of points may then ask for."""

    def __init__(
        self, xyz: np.ndarray, values: np.ndarray, georeference: Georeference = _NOWHERE
    ) -> None:
        is_finite = np.isfinite(xyz).all(axis=1)
        if not is_finite.any():
            raise UsageError("the sample has no finite point to take values from")
        xyz, self._values = xyz[is_finite], values[is_finite]
        # The search is in float32, so both sides are moved to the sample's own origin.
        self._origin = localise(xyz[None])[1][0]
        self._metres = metres_per_unit(georeference, xyz[0, 1])
        self._points, self._tree = self._local(xyz), None
        if len(xyz) >= LARGE_SAMPLE:
            from scipy.spatial import KDTree

            self._tree = KDTree(self._points, balanced_tree=False, compact_nodes=False)

    def _rows(self, local: np.ndarray) -> np.ndarray:
        if self._tree is None:
            return nearest_rows(local[None], self._points[None], 1)[0, :, 0]
        return self._tree.query(np.nan_to_num(local, posinf=0, neginf=0))[1]

    def _local(self, xyz: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return ((xyz - self._origin) * self._metres).astype(np.float32)

    def values_at(self, xyz: np.ndarray, otherwise: np.ndarray | None = None) -> np.ndarray:
        """A point that is not finite has no neighbour, and gets `otherwise`, NaN or zero."""
        local = self._local(xyz)
        if not len(local):
            return self._values[:0]
        values = self._values[self._rows(local)]
        if not np.isfinite(local).all():
            is_lost = ~np.isfinite(local).all(axis=1)
            if otherwise is not None and otherwise.shape == values.shape:
                values = values.astype(np.result_type(values, otherwise))
                values[is_lost] = otherwise[is_lost]
            else:
                values[is_lost] = np.nan if values.dtype.kind == "f" else 0
        return values


def propagate(values: Any, sample_xyz: Any, xyz: Any) -> Any:
    """Give each point of `xyz` [N, 3] the `values` [M, ...] of its nearest in `sample_xyz` [M, 3].

    Returns [N, ...]: an array, or for a tensor of values a tensor on the same device. A point that
    is not finite gets NaN, or zero if the values are not floats.
    """
    sample_xyz, xyz = _as_points(sample_xyz, "sample_xyz"), _as_points(xyz, "xyz")
    is_tensor = _is_tensor(values)
    values = values if is_tensor else np.asarray(values)
    if tuple(values.shape[:1]) != (len(sample_xyz),):
        raise UsageError(
            f"values has shape {list(values.shape)}, and the sample {len(sample_xyz):,} points"
        )
    if not is_tensor:
        return Nearest(sample_xyz, values).values_at(xyz)
    torch = sys.modules["torch"]
    found = Nearest(sample_xyz, np.arange(len(values))).values_at(xyz, np.full(len(xyz), -1))
    rows = torch.from_numpy(found).to(values.device)
    carried = values[rows]
    carried[rows < 0] = torch.nan if values.is_floating_point() else 0
    return carried


def _is_tensor(array: Any) -> bool:
    torch = sys.modules.get("torch")  # A tensor can exist only once its owner has imported torch.
    return torch is not None and isinstance(array, torch.Tensor)


def _as_points(points: Any, name: str) -> np.ndarray:
    points = np.asarray(points.detach().cpu().double() if _is_tensor(points) else points)
    if points.shape[1:] != (3,) or points.dtype.kind not in "fiu":
        raise UsageError(f"{name} must be numbers [N, 3], not {points.dtype} {list(points.shape)}")
    return points
