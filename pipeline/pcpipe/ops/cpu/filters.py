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
from pcpipe.ops.jit import as_kernel_input, helper, inlined, kernel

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
    grid = np.empty((2, 3))
    grid[0], grid[1] = origin, side
    if not all(0 < each < math.inf for each in grid[1].tolist()):
        raise UsageError(f"a voxel's side must be positive and finite, not {side!r}")
    if not len(cloud):
        return np.empty(0, np.int64)
    # A survey's points often lie exactly on cells' borders, where float32 would move them.
    cloud = as_kernel_input(cloud, np.float64 if cloud.dtype == np.float64 else np.float32)
    rows, cell_of = np.empty(len(cloud), np.int64), np.empty(len(cloud), np.uint32)
    if not (cells := _occupied(cloud, grid, rows, cell_of)):
        # An outlier has stretched the grid beyond what an integer can number.
        keys = np.unique(np.floor((cloud + grid[0]) / grid[1]), axis=0, return_inverse=True)[1]
        cells = _number_cells(keys, rows, cell_of)
    _move_to_centroids(cloud, rows[:cells], cell_of)
    return rows[:cells].copy()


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
    corners = _corners(cloud)
    origin, cell_of = -corners[0], np.empty(len(cloud), np.uint32)

    def occupied(side: float, most: int) -> np.ndarray:
        firsts = np.empty(most, np.int64)
        return firsts[: _occupied_from(cloud, origin, side, firsts, cell_of)]

    rows = _search(corners, len(cloud), count, occupied)
    _move_to_centroids(cloud, rows, cell_of)
    return _trimmed(cloud, rows, count)


def sphere_points(cloud: np.ndarray, count: int) -> np.ndarray:
    """`count` rows of a finite float32 `cloud` [N, 3], no two of them within some radius."""
    cloud = as_kernel_input(cloud, np.float32)
    rows = _search(_corners(cloud), len(cloud), count, partial(_dart_throwing, cloud, 0))
    return _trimmed(cloud, rows, count)


def _search(
    corners: np.ndarray, size: int, count: int, keep: Callable[..., np.ndarray]
) -> np.ndarray:
    """What `keep(spacing, most)` leaves at the last spacing tried. It may stop at `most`."""
    extent = max((corners[1] - corners[0]).tolist()) or 1.0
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
    return keep(fine, size)


def _trimmed(cloud: np.ndarray, kept: np.ndarray, count: int) -> np.ndarray:
    if len(kept) < count:  # The cloud has too few distinct positions.
        return farthest_points(cloud[None], count, given=kept[None])[0][0]
    return kept[farthest_points(cloud.take(kept, axis=0)[None], count)[0][0]]


@kernel
def _corners(cloud: np.ndarray) -> np.ndarray:
    """The low and high corners [2, 3], as float64."""
    low, high, _ = bounds(cloud)
    corners = np.empty((2, 3))
    for axis in range(3):
        corners[0, axis], corners[1, axis] = low[axis], high[axis]
    return corners


@kernel
def _occupied(cloud: np.ndarray, grid: np.ndarray, firsts: np.ndarray, cell_of: np.ndarray) -> int:
    """`_number_cells` of a `grid` [2, 3], an origin and sides. Returns 0 if it is too large."""
    ends = _corners(cloud)
    for axis in range(3):
        for end in range(2):
            ends[end, axis] = np.floor((ends[end, axis] + grid[0, axis]) / grid[1, axis])
    wide, deep = ends[1, 0] - ends[0, 0] + 1, ends[1, 1] - ends[0, 1] + 1
    tall = ends[1, 2] - ends[0, 2] + 1
    if not (wide < 2**31 and deep < 2**31 and tall < 2**31 and wide * deep * tall < 2**62):
        return 0
    x, y = (grid[0, 0], grid[1, 0], ends[0, 0]), (grid[0, 1], grid[1, 1], ends[0, 1])
    keys = _cell_keys(cloud, (x, y, (grid[0, 2], grid[1, 2], ends[0, 2])), int(deep), int(tall))
    return _number_cells(keys, firsts, cell_of)


@kernel
def _occupied_from(
    cloud: np.ndarray, origin: np.ndarray, side: float, firsts: np.ndarray, cell_of: np.ndarray
) -> int:
    """`_number_cells` of the cubes that a search tries, which start at the cloud's low corner."""
    axes = (origin[0], side, 0.0), (origin[1], side, 0.0), (origin[2], side, 0.0)
    across = np.int64(2 << FINEST_BITS)
    return _number_cells(_cell_keys(cloud, axes, across, across), firsts, cell_of)


@helper
def _cell_keys(cloud: np.ndarray, axes: Any, deep: Any, tall: Any) -> np.ndarray:
    """Each point's flat index in a grid. Each of the `axes` has an origin, side and first cell."""
    keys = np.empty(len(cloud), np.int64)
    along_x, along_y, along_z = axes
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
def _number_cells(keys: np.ndarray, firsts: np.ndarray, cell_of: np.ndarray) -> int:
    """Fill in the first row of each distinct key, and each row's number among them.

    Returns how many there are. It stops once `firsts` is full.
    """
    most = len(firsts)
    cell_keys = np.empty(most, np.int64)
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
                    return cells
                table[slot], cell_keys[cells], firsts[cells] = cells, key, row
                cells += 1
            cell_of[np.uint64(row)] = table[slot]
            row += 1
        table_bits += 2
    return cells


@inlined
def _slot(table: np.ndarray, table_bits: int, cell_keys: np.ndarray, key: int) -> np.uint64:
    """Linear probing: where the table holds the cell with this key, or would put it."""
    slot = _hash(key, table_bits)
    while table[slot] != EMPTY and cell_keys[np.uint32(table[slot])] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return slot


@kernel
def _move_to_centroids(cloud: np.ndarray, rows: np.ndarray, cell_of: np.ndarray) -> None:
    """Overwrite each cell's row with the one nearest to its centroid.

    A scan's neighbouring rows mostly share a cell, whose values then stay in registers.
    """
    cells = np.zeros((len(rows), 4))  # The sums and the count; later the means and a distance.
    cell, x, y, z, count = cell_of[0], 0.0, 0.0, 0.0, 0.0
    for row in range(len(cloud)):
        if cell_of[row] != cell:
            cell = cell_of[row]
            x, y, z, count = cells[cell, 0], cells[cell, 1], cells[cell, 2], cells[cell, 3]
        x, y, z, count = x + cloud[row, 0], y + cloud[row, 1], z + cloud[row, 2], count + 1
        cells[cell, 0], cells[cell, 1], cells[cell, 2], cells[cell, 3] = x, y, z, count
    for i in range(len(rows)):
        for axis in range(3):
            cells[i, axis] /= cells[i, 3]
        cells[i, 3] = np.inf
    least, nearest = np.inf, rows[cell]
    for row in range(len(cloud)):
        if cell_of[row] != cell:
            cell = cell_of[row]
            least, nearest = cells[cell, 3], rows[cell]
        distance = _squared_distance(cells, cell, (cloud[row, 0], cloud[row, 1], cloud[row, 2]))
        nearest = row if distance < least else nearest
        least = min(distance, least)
        cells[cell, 3], rows[cell] = least, nearest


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
