"""Holding a spacing across the seams between tiles, though no tile sees another's sample.

A *band* runs along each edge, half a spacing to either side. Both tiles have all of its points,
as their own or in their halo, and thin it in an order that positions alone decide. So they agree on
its picks. What the bands leave of two tiles lies over a spacing apart, and each thins that alone.

The northern and southern bands come first, since a row of tiles need not line up with the next.
They are cut into pieces a spacing long, and even pieces go before odd ones. No choice then depends
on a point that lies more than `config.level.HALO_SPACINGS` from the tile.
"""

from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.ops.frames import metres_per_unit
from pcpipe.ops.jit import inlined, kernel

SLACK = 1.001  # Covers rounding, and a degree's change of length across a band.


class Surroundings(NamedTuple):
    """A tile's points, followed by those of its halo."""

    xyz: np.ndarray
    """[N + H, 3] float64, in source units."""
    is_core: np.ndarray
    cloud: Cloud

    @classmethod
    def of(cls, cloud: Cloud) -> "Surroundings | None":
        """Returns None for a cloud that has no neighbours."""
        if cloud.cell is None or cloud.halo is None or not len(cloud.halo.xyz):
            return None
        xyz = np.concatenate([cloud.xyz, cloud.halo.xyz], dtype=np.float64)
        is_core, core = np.zeros(len(xyz), bool), cloud.core()
        is_core[: len(cloud.xyz)] = True if core is None else core
        return cls(xyz, is_core, cloud)

    @property
    def cell(self) -> tuple[float, float, float, float]:
        assert self.cloud.cell
        return self.cloud.cell

    def in_agreed_order(self, rows: np.ndarray, axis: int = 0) -> np.ndarray:
        """Sort ascending `rows` by position, along `axis` first, as every tile would.

        Of two points in one place, the first is that of the tile whose half-open cell holds it.
        """
        xyz, (_, _, east, north) = self.xyz[rows], self.cell
        yields = self.is_core[rows] & ((xyz[:, 0] >= east) | (xyz[:, 1] >= north))
        keys = ~self.is_core[rows], yields, xyz[:, 2], xyz[:, 1 - axis], xyz[:, axis]
        return rows[np.lexsort(keys)]


def unit_lengths(cloud: Cloud, latitude: float) -> np.ndarray:
    """Metres per source unit along each axis. The latitude matters only to degrees."""
    if cloud.georeference.geographic:
        return metres_per_unit(cloud.georeference, latitude)
    flat, height = cloud.georeference.unit_lengths
    return np.array([flat, flat, height])


def thin_bands(around: Surroundings, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows that the four bands keep, and a mask of all the points in the bands."""
    xyz, (west, south, east, north) = around.xyz, around.cell
    half, picks = SLACK * spacing / 2, np.empty(0, np.int64)
    in_bands = np.zeros(len(xyz), bool)
    for edge in (south, north):
        lengths = unit_lengths(around.cloud, edge)
        band = np.flatnonzero(abs(xyz[:, 1] - edge) <= half / lengths[1])
        in_bands[band] = True
        band = around.in_agreed_order(band)
        is_odd = np.floor(xyz[band, 0] * lengths[0] / (SLACK * spacing)) % 2 == 1
        even = _thin_along(0, xyz, lengths, band[~is_odd], band[:0], spacing)
        odd = _thin_along(0, xyz, lengths, band[is_odd], even, spacing)
        picks = np.concatenate([picks, even, odd])
    lengths, across = unit_lengths(around.cloud, (south + north) / 2), picks
    for edge in (west, east):
        band = np.flatnonzero(abs(xyz[:, 0] - edge) <= half / lengths[0])
        band = band[~in_bands[band] & (xyz[band, 1] > south) & (xyz[band, 1] < north)]
        in_bands[band] = True
        band = around.in_agreed_order(band, axis=1)
        near = across[abs(xyz[across, 0] - edge) <= 3 * half / lengths[0]]
        picks = np.concatenate([picks, _thin_along(1, xyz, lengths, band, near, spacing)])
    return picks, in_bands


def _thin_along(
    axis: int,
    xyz: np.ndarray,
    lengths: np.ndarray,
    rows: np.ndarray,
    kept: np.ndarray,
    spacing: float,
) -> np.ndarray:
    """Of `rows`, which ascend along `axis`, keep each that is clear of all that are kept."""
    kept = kept[np.argsort(xyz[kept, axis])]
    return rows[_sweep(xyz[rows] * lengths, xyz[kept] * lengths, axis, spacing)]


@kernel
def _sweep(points: np.ndarray, kept: np.ndarray, axis: int, spacing: float) -> np.ndarray:
    """Unlike the sphere filter this works in float64, and so needs no origin to agree on."""
    is_picked, picks = np.zeros(len(points), np.bool_), np.empty_like(points)
    made = first_pick = first_kept = 0
    for row in range(len(points)):
        point = points[row]
        while first_pick < made and point[axis] - picks[first_pick, axis] > spacing:
            first_pick += 1
        while first_kept < len(kept) and point[axis] - kept[first_kept, axis] > spacing:
            first_kept += 1
        if _is_clear(point, picks[first_pick:made], axis, spacing) and _is_clear(
            point, kept[first_kept:], axis, spacing
        ):
            picks[made, 0], picks[made, 1], picks[made, 2] = point[0], point[1], point[2]
            is_picked[row] = True
            made += 1
    return is_picked


@inlined
def _is_clear(point: np.ndarray, others: np.ndarray, axis: int, spacing: float) -> bool:
    for i in range(len(others)):
        if others[i, axis] - point[axis] > spacing:
            break
        dx, dy, dz = others[i, 0] - point[0], others[i, 1] - point[1], others[i, 2] - point[2]
        if dx * dx + dy * dy + dz * dz <= spacing * spacing:
            return False
    return True
