"""Voxel and sphere filters of finite clouds, at a given spacing or to an exact count.

For a count, each searches for the coarsest spacing that leaves enough points, and trims what is
left by FPS.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pcpipe.errors import UsageError
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.cpu.lanes import bounds
from pcpipe.ops.jit import as_kernel_input, inlined, kernel

FINEST_BITS = 20  # The search tries no spacing below 2**-20 of the cloud's longest side.
SURPLUS = 1.05  # The search ends once this few points too many are left.
GUESSES = 6
MAX_TRIES = 20

EMPTY = -1
FIRST_TABLE_BITS = 15  # A hash table starts no larger than the cache, and grows as it fills.


def voxel_filter(cloud: np.ndarray, side: ArrayLike, origin: ArrayLike = (0, 0, 0)) -> np.ndarray:
    """For each occupied cell, in order of appearance, the row nearest to the cell's centroid.

    A point of `cloud` [N, 3] is in the cell `floor((point + origin) / side)`, so clouds with their
    own float64 origins share one grid. `side` is one number, or one for each axis.
    """
    sides = np.full(3, side, np.float64)
    if not (np.isfinite(sides) & (sides > 0)).all():
        raise UsageError(f"a voxel's side must be positive and finite, not {side!r}")
    if not len(cloud):
        return np.empty(0, np.int64)
    # A survey's points often lie exactly on cells' borders, where float32 would move them.
    cloud = as_kernel_input(cloud, np.float64 if cloud.dtype == np.float64 else np.float32)
    origin = np.array(origin, np.float64)
    first, last = (np.floor((corner + origin) / sides) for corner in _box(cloud))
    shape = last - first + 1
    if shape.max() < 2**31 and shape.prod() < 2**62:
        keys = _cell_keys(cloud, origin, sides, first, shape.astype(np.int64))
    else:  # An outlier has stretched the grid beyond what an integer can number.
        keys = np.unique(np.floor((cloud + origin) / sides), axis=0, return_inverse=True)[1]
    return _nearest_to_centroids(cloud, *_number_cells(keys, len(cloud)))


def sphere_filter(cloud: np.ndarray, radius: float, kept: np.ndarray | None = None) -> np.ndarray:
    """Going down the rows, keep each that is farther than `radius` from all that are kept so far.

    `kept` [K, 3] are positions that count as kept from the start, such as a neighbouring tile's.
    """
    if not 0 < radius < math.inf:
        raise UsageError(f"a sphere's radius must be positive and finite, not {radius}")
    fixed = 0 if kept is None else len(kept)
    points = as_kernel_input(cloud if kept is None else np.concatenate([kept, cloud]), np.float32)
    return _dart_throwing(points, fixed, float(radius), len(points))[fixed:] - fixed


def voxel_points(cloud: np.ndarray, count: int) -> np.ndarray:
    """`count` rows of a finite float32 `cloud` [N, 3]: those nearest their cells' centroids."""
    cloud = as_kernel_input(cloud, np.float32)
    origin, first, shape = -_box(cloud)[0], np.zeros(3), np.full(3, 2 << FINEST_BITS)
    cell_of = np.empty(0, np.uint32)

    def occupied(side: float, most: int) -> np.ndarray:
        nonlocal cell_of
        keys = _cell_keys(cloud, origin, np.full(3, side), first, shape)
        firsts, cell_of = _number_cells(keys, most)
        return firsts

    firsts = _search(cloud, count, occupied)
    return _trimmed(cloud, _nearest_to_centroids(cloud, firsts, cell_of), count)


def sphere_points(cloud: np.ndarray, count: int) -> np.ndarray:
    """`count` rows of a finite float32 `cloud` [N, 3], no two of them within some radius."""
    cloud = as_kernel_input(cloud, np.float32)
    return _trimmed(cloud, _search(cloud, count, partial(_dart_throwing, cloud, 0)), count)


def _search(cloud: np.ndarray, count: int, keep: Callable[..., np.ndarray]) -> np.ndarray:
    """What `keep(spacing, most)` leaves at the last spacing tried. It may stop at `most`."""
    low, high = _box(cloud)
    extent = float((high - low).max()) or 1.0
    fine, coarse = extent * 2.0**-FINEST_BITS, 2 * extent
    spacing = extent / math.sqrt(count)
    for tries in range(MAX_TRIES):
        kept = keep(spacing, 2 * count)
        if count <= len(kept) <= SURPLUS * count:
            return kept
        fine, coarse = (spacing, coarse) if len(kept) > count else (fine, spacing)
        # On a surface the number goes with the inverse square. Bisect once that has misled.
        guess = spacing * math.sqrt(len(kept) / count / math.sqrt(SURPLUS))
        spacing = guess if tries < GUESSES and fine < guess < coarse else math.sqrt(fine * coarse)
    return keep(fine, len(cloud))


def _trimmed(cloud: np.ndarray, kept: np.ndarray, count: int) -> np.ndarray:
    if len(kept) < count:  # The cloud has too few distinct positions.
        return farthest_points(cloud[None], count, given=kept[None])[0][0]
    return kept[farthest_points(cloud[None, kept], count)[0][0]]


@kernel
def _box(cloud: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners, as float64."""
    low, high, _ = bounds(cloud)
    corners = np.empty((2, 3))
    for axis in range(3):
        corners[0, axis], corners[1, axis] = low[axis], high[axis]
    return corners[0], corners[1]


@kernel
def _cell_keys(
    cloud: np.ndarray, origin: np.ndarray, sides: np.ndarray, first: np.ndarray, shape: np.ndarray
) -> np.ndarray:
    """Each point's flat index in a grid of `shape` cells, which starts at the cell `first`."""
    keys = np.empty(len(cloud), np.int64)
    along_x, along_y = (origin[0], sides[0], first[0]), (origin[1], sides[1], first[1])
    along_z, deep, tall = (origin[2], sides[2], first[2]), shape[1], shape[2]
    for row in range(len(cloud)):
        x, y = _cell(cloud.flat[3 * row], along_x), _cell(cloud.flat[3 * row + 1], along_y)
        keys[row] = (x * deep + y) * tall + _cell(cloud.flat[3 * row + 2], along_z)
    return keys


@inlined
def _cell(coordinate: np.float32, axis: Any) -> np.int32:
    origin, side, first = axis
    return np.int32(np.floor((coordinate + origin) / side) - first)


@inlined
def _hash(key: int, table_bits: int) -> np.uint64:
    """Multiplicative hashing: the top bits of a product depend on every bit of the key."""
    return np.uint64(key * 0x2545F4914F6CDD1D) >> np.uint64(64 - table_bits)


@kernel
def _number_cells(keys: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct key, and each row's number among them. It stops at `most`."""
    firsts, cell_keys = np.empty(most, np.int64), np.empty(most, np.int64)
    cell_of = np.empty(len(keys), np.uint32)
    table_bits, cells, row = 2, 0, 0
    while table_bits < FIRST_TABLE_BITS and 1 << table_bits < 4 * most:
        table_bits += 1
    while row < len(keys):
        table = np.empty(1 << table_bits, np.int32)
        table[:] = EMPTY
        for cell in range(cells):
            table[_slot(table, table_bits, cell_keys, cell_keys[cell])] = cell
        while row < len(keys) and 4 * cells <= len(table):
            key = keys[np.uint64(row)]
            slot = _slot(table, table_bits, cell_keys, key)
            if table[slot] == EMPTY:
                if cells == most:
                    return firsts, cell_of
                table[slot], cell_keys[cells], firsts[cells] = cells, key, row
                cells += 1
            cell_of[np.uint64(row)] = table[slot]
            row += 1
        table_bits += 2
    return firsts[:cells], cell_of


@inlined
def _slot(table: np.ndarray, table_bits: int, cell_keys: np.ndarray, key: int) -> np.uint64:
    """Linear probing: where the table holds the cell with this key, or would put it."""
    slot = _hash(key, table_bits)
    while table[slot] != EMPTY and cell_keys[np.uint32(table[slot])] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return slot


@kernel
def _nearest_to_centroids(cloud: np.ndarray, firsts: np.ndarray, cell_of: np.ndarray) -> np.ndarray:
    """Overwrite each cell's first row with the one nearest to its centroid."""
    cells = np.zeros((len(firsts), 4))  # The sums and the count; later the means and a distance.
    for row in range(len(cloud)):
        cell = cell_of[row]
        for axis in range(3):
            cells[cell, axis] += cloud[row, axis]
        cells[cell, 3] += 1
    for cell in range(len(firsts)):
        for axis in range(3):
            cells[cell, axis] /= cells[cell, 3]
        cells[cell, 3] = np.inf
    for row in range(len(cloud)):
        cell = cell_of[row]
        distance = _squared_distance(cells, cell, (cloud[row, 0], cloud[row, 1], cloud[row, 2]))
        firsts[cell] = row if distance < cells[cell, 3] else firsts[cell]
        cells[cell, 3] = min(distance, cells[cell, 3])
    return firsts


@inlined
def _squared_distance(points: np.ndarray, row: Any, to: Any) -> float:
    dx, dy, dz = points[row, 0] - to[0], points[row, 1] - to[1], points[row, 2] - to[2]
    return dx * dx + dy * dy + dz * dz


@kernel
def _dart_throwing(points: np.ndarray, fixed: int, radius: float, most: int) -> np.ndarray:
    """The first `fixed` rows, then each with no kept point within `radius`. It stops at `most`.

    Kept points are chained in a hash table by cell. A cell is two radii wide, so a ball meets at
    most eight. Cells that share a chain cost a few more distances, and do no other harm.
    """
    table_bits = 2
    while 1 << table_bits < most:
        table_bits += 1
    heads = np.empty(1 << table_bits, np.int32)
    heads[:] = EMPTY
    kept, links = np.empty(most, np.int64), np.empty(most, np.int32)
    positions = np.empty((most, 3), np.float32)
    size, blocker, reach, per_cell = 0, EMPTY, radius * radius, 0.499_999 / radius
    for row in range(len(points)):
        point = np.float64(points[row, 0]), np.float64(points[row, 1]), np.float64(points[row, 2])
        # In a scan, whatever blocked the last point most often blocks this one.
        if blocker != EMPTY and _squared_distance(positions, np.uint32(blocker), point) <= reach:
            continue
        x, y = _two_cells(point[0] * per_cell), _two_cells(point[1] * per_cell)
        z, blocker = _two_cells(point[2] * per_cell), EMPTY
        for corner in range(8 if row >= fixed else 0):
            blocker = heads[_chain(x, y, z, corner, table_bits)]
            while blocker != EMPTY:
                if _squared_distance(positions, np.uint32(blocker), point) <= reach:
                    break
                blocker = links[np.uint32(blocker)]
            if blocker != EMPTY:
                break
        if blocker != EMPTY:
            continue
        if size == most:
            break
        chain = _chain(x, y, z, 0, table_bits)
        positions[size, 0], positions[size, 1], positions[size, 2] = point
        kept[size], links[size], heads[chain] = row, heads[chain], size
        blocker = size if row >= fixed else EMPTY
        size += 1
    return kept[:size]


@inlined
def _two_cells(position: float) -> tuple[int, int]:
    """Along one axis, the cell of a position, and the step to the nearer of its two neighbours."""
    cell = np.floor(min(max(position, -1e18), 1e18))
    return int(cell), 1 if position - cell >= 0.5 else -1


@inlined
def _chain(x: Any, y: Any, z: Any, corner: int, table_bits: int) -> np.uint64:
    """The chain of one of a ball's eight cells. Corner 0 is the cell of its centre."""
    i, j, k = (
        x[0] + x[1] * (corner & 1),
        y[0] + y[1] * (corner >> 1 & 1),
        z[0] + z[1] * (corner >> 2),
    )
    # Cells above one another get adjacent chains, and so share a cache line.
    column = _hash(i * 0x9E3779B1 + j, table_bits)
    return (column + np.uint64(k)) & np.uint64((1 << table_bits) - 1)
