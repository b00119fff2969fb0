"""Square blocks of a scan, on a grid anchored at zero.

A cell is a complex number, column + row * 1j. NumPy sorts and searches those by column and then
row, and whole floats cannot overflow.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import OVERLAP, Cloud, Georeference, hash_points
from pcpipe.errors import InputError, UsageError
from pcpipe.readers.base import MAX_TILES

# What a point is to a cell. One of another cell may be in both its overlap and its halo.
OWN, IN_OVERLAP, IN_HALO = 1, 2, 4
NO_USABLE_POINTS = "holds no finite points, or only withheld ones"

_METRES_PER_DEGREE = 111_320.0
_HALO_SLACK = 1.02  # A degree's true length varies, and a halo must not be too narrow.


class Members(NamedTuple):
    """The points of each cell, in ascending order. With a margin, a point is in several cells."""

    cells: np.ndarray
    """Ascending."""
    starts: np.ndarray
    """Cell i has the entries `starts[i]:starts[i + 1]` of `points` and `roles`."""
    points: np.ndarray
    roles: np.ndarray

    def tally(self, mask: np.ndarray) -> np.ndarray:
        """How many of each cell's entries are set in `mask`."""
        return np.add.reduceat(mask, self.starts[:-1], dtype=np.int64)


@dataclass(frozen=True)
class Grid:
    side: float
    """In source units, or metres for longitude and latitude, as `overlap` is."""
    overlap: float = 0.0
    halo: float = 0.0
    """In metres."""
    closes_edges: bool = True
    """Whether points on a file's very edge go with the rest of it, rather than to the next cell."""

    def members(self, cloud: Cloud, extent: np.ndarray) -> Members:
        """Sort some finite points of a file, whose least and greatest x and y are `extent`."""
        x, y = self._own_cells(cloud, extent)
        if self.overlap or self.halo:
            points, x, y, roles = self._with_margins(cloud, x, y)
            order = _order_by_cell(x, y)
            points, roles = points[order], roles[order]
        else:
            points = order = _order_by_cell(x, y)
            roles = np.full(len(order), OWN, np.uint8)
        x, y = x[order], y[order]
        starts = np.flatnonzero(np.r_[True, (x[1:] != x[:-1]) | (y[1:] != y[:-1])])
        self.check_count(len(starts))
        return Members(x[starts] + 1j * y[starts], np.r_[starts, len(order)], points, roles)

    def tile(self, cell: complex, members: Cloud, roles: np.ndarray, prefix: str = "") -> Cloud:
        """Make a cell's members into its tile, with its id, overlap and halo."""
        tile, x, y = members, int(cell.real), int(cell.imag)
        if self.overlap or self.halo:
            inside = np.flatnonzero(roles & (OWN | IN_OVERLAP))
            tile = members.take(inside)
            if self.overlap:
                tile.attributes[OVERLAP] = roles[inside] != OWN
            if self.halo:
                tile.halo = members.take(np.flatnonzero(roles & IN_HALO))
        height = self._height(tile.georeference)
        width = height / float(self._narrowing(np.float64(y), tile.georeference))
        tile.cell = (x * width, y * height, (x + 1) * width, (y + 1) * height)
        tile.id = f"{prefix}x{x}_y{y}"
        if tile.fingerprint is not None:  # The tiles of one mesh are different clouds.
            tile.fingerprint ^= hash_points(np.array([x, y, self.side], float))
        return tile

    def check_count(self, tiles: int) -> None:
        if tiles > MAX_TILES:
            raise InputError(
                f"--tile {self.side:g} makes over {MAX_TILES:,} tiles; pass a larger size"
            )

    def _height(self, place: Georeference) -> float:
        """A cell's side along y, in the units of the coordinates."""
        return self.side / _METRES_PER_DEGREE if place.geographic else self.side

    def _narrowing(self, rows: np.ndarray | np.float64, place: Georeference) -> np.ndarray | float:
        """Each row of cells takes the length of a degree of longitude at its own middle."""
        return np.cos(np.radians((rows + 0.5) * self._height(place))) if place.geographic else 1.0

    def _in_cells(self, cloud: Cloud, axis: int) -> np.ndarray:
        return np.divide(cloud.xyz[:, axis], self._height(cloud.georeference), dtype=np.float64)

    def _own_cells(self, cloud: Cloud, extent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        place = cloud.georeference
        x, y = self._in_cells(cloud, 0), self._in_cells(cloud, 1)
        np.floor(y, out=y)
        if place.geographic:
            x *= self._narrowing(y, place)
        np.floor(x, out=x)
        if self.closes_edges and not place.geographic:
            for axis, cells in enumerate((x, y)):
                rounding = abs(place.scale[axis]) / 2 if place.scale else 0.0
                self._close_edges(cells, cloud.xyz[:, axis], extent[:, axis], rounding)
        return x, y

    def _close_edges(
        self, cells: np.ndarray, values: np.ndarray, extent: np.ndarray, rounding: float
    ) -> None:
        """Where a file ends on a line of the grid, move the points on that line inwards."""
        first, last = np.round(extent / self.side)
        if not extent[1] - extent[0] > 2 * rounding:
            return
        for line, end, cell in ((first, extent[0], first), (last, extent[1], last - 1)):
            if abs(line * self.side - end) <= rounding:
                cells[np.abs(values - line * self.side) <= rounding] = cell

    def _with_margins(self, cloud: Cloud, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        """The point, column, row and role of every membership, by ascending point."""
        place, withheld = cloud.georeference, cloud.withheld()
        metres = self.side * (1.0 if place.geographic else place.unit_lengths[0])
        if self.halo > metres:
            raise UsageError(
                f"--tile {self.side:g} is too small for that spacing to hold across its seams; "
                f"pass at least {self.side * self.halo / metres:g}"
            )
        overlap, halo = self.overlap / self.side, _HALO_SLACK * self.halo / metres
        reach = max(overlap, halo)
        u, v = self._in_cells(cloud, 0), self._in_cells(cloud, 1)
        found = [(np.arange(len(x)), x, y, np.full(len(x), OWN, np.uint8))]
        for north in (-1, 0, 1):
            gap_y = np.abs(v - (y + (north + 0.5))) - 0.5
            near = np.flatnonzero((gap_y <= reach) & (True if withheld is None else ~withheld))
            rows, gap_y = y[near] + north, gap_y[near]
            along = u[near] * self._narrowing(rows, place)
            middle = np.floor(along) if place.geographic else x[near]
            for east in (-1, 0, 1) if north else (-1, 1):
                gap = np.maximum(np.abs(along - (middle + (east + 0.5))) - 0.5, gap_y)
                hits = np.flatnonzero(gap <= reach)
                roles = np.zeros(len(hits), np.uint8)
                for role, width in ((IN_OVERLAP, overlap), (IN_HALO, halo)):
                    if width:
                        roles[gap[hits] <= width] |= role
                found.append((near[hits], middle[hits] + east, rows[hits], roles))
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return [column[order] for column in columns]


def cut_into_tiles(cloud: Cloud, grid: Grid, prefix: str = "") -> Iterator[Cloud]:
    """Yield the tiles of a cloud that is in memory, by x and then y.

    A tile's `rows` ascend. Non-finite points are left out, and so are cells whose points are all
    withheld, which the last tile counts as dropped.
    """
    cloud = cloud.finite()
    withheld = cloud.withheld()
    if not len(cloud.xyz) or (withheld is not None and withheld.all()):
        raise InputError(NO_USABLE_POINTS)
    cloud.dropped = 0  # Those points belong to no tile.
    extent = np.array([[end(cloud.xyz[:, axis]) for axis in (0, 1)] for end in (np.min, np.max)])
    members = grid.members(cloud, extent.astype(np.float64))
    own, usable = own_counts(members, withheld)
    last = np.flatnonzero(usable)[-1]
    for i, (start, stop) in enumerate(pairwise(members.starts.tolist())):
        if usable[i]:
            taken = cloud.take(members.points[start:stop])
            tile = grid.tile(members.cells[i], taken, members.roles[start:stop], prefix)
            tile.dropped = int(own[usable == 0].sum()) if i == last else 0
            yield tile


def own_counts(members: Members, withheld: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """How many points of its own each cell has, and how many of those are not withheld."""
    is_own = members.roles == OWN
    own = members.tally(is_own)
    return own, own if withheld is None else members.tally(is_own & ~withheld[members.points])


def _order_by_cell(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    height = np.ptp(y) + 1
    if (np.ptp(x) + 1) * height > 2**16:
        return np.lexsort((y, x))
    # NumPy sorts 16-bit keys by radix, in linear time.
    return np.argsort(((x - x.min()) * height + (y - y.min())).astype(np.uint16), kind="stable")
