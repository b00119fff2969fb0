"""Carrying values from a sample to other points, each from its nearest point of the sample."""

import sys
from typing import Any

import numpy as np

from pcpipe.cloud import Georeference
from pcpipe.errors import UsageError
from pcpipe.ops.cpu.knn import index, nearest_in
from pcpipe.ops.frames import localise, metres_per_unit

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
        self._tree = index(self._local(xyz))

    def _local(self, xyz: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return ((xyz - self._origin) * self._metres).astype(np.float32)

    def values_at(self, xyz: np.ndarray, otherwise: np.ndarray | None = None) -> np.ndarray:
        """A point that is not finite has no neighbour, and gets `otherwise`, NaN or zero."""
        local = self._local(xyz)
        if not len(local):
            return self._values[:0]
        values = self._values[nearest_in(self._tree, local)]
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
