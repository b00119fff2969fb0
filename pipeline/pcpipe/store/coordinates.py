"""Restoring the source's coordinates from those that a dataset holds."""

from collections.abc import Sequence

import numpy as np

from pcpipe.store.rows import attribute_field, presence_field
from pcpipe.store.schema import XYZ64

Grid = tuple[Sequence[float] | None, Sequence[float] | None]
"""The scale and offset by which a source, such as a LAS file, stored coordinates as integers."""

NO_GRID: Grid = (None, None)


def from_float32(xyz: np.ndarray, origin: np.ndarray, grid: Grid) -> np.ndarray:
    """`xyz + origin`, moved to the nearest point of the source's grid if it has one.

    Where this is not the source's value to the last bit, the dataset also holds `XYZ64`.
    """
    scale, offset = grid
    if scale and offset and all(scale):
        return np.rint((xyz + origin - offset) / scale) * scale + offset
    return xyz + origin if origin.any() else xyz.copy()


def source_coordinates(
    arrays: dict[str, np.ndarray], resolution: int, row: int, grid: Grid
) -> np.ndarray:
    """One row's points [M, 3] as its source had them: in float32 only where that is exact."""
    has_xyz64 = arrays.get(presence_field(XYZ64))
    if has_xyz64 is not None and has_xyz64[row]:
        return arrays[attribute_field(resolution, XYZ64)][row].copy()
    return from_float32(arrays[f"r{resolution}/xyz"][row], arrays["origin"][row], grid)
