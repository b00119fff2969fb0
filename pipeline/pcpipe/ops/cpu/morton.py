"""Sorting points along a Morton (Z-order) curve, which keeps neighbours in space together."""

from typing import Any, NamedTuple

import numpy as np

from pcpipe.ops.cpu.lanes import aligned_floats, bounds, prefetch
from pcpipe.ops.jit import helper, inlined, kernel

NO_ROW = np.int32(2**31 - 1)
UNSORTED = 2**31  # The grain that leaves any cloud in its own order.
MAX_BITS = 12  # With more cells, the places that one pass writes to would not stay in the cache.
LOOK_AHEAD = 12  # How many points ahead of a write to prefetch.
CELLS_PER_GRAIN = 16  # Most cells of a grid over a surface are empty.


class _Grid(NamedTuple):
    """Working memory for one pass of a counting sort."""

    cells: np.ndarray
    """Each point's cell, numbered along x, then y, then z."""
    curve: np.ndarray
    """The cells, along a Z curve."""
    ends: np.ndarray
    """Where each cell's points end in the new order."""


@kernel
def arrange(cloud: np.ndarray, multiple: int, grain: int) -> tuple[Any, Any, int, float]:
    """Copy the finite rows of a float32 `cloud` [N, 3], along a Z curve in runs of `grain`.

    Returns the points and their rows, padded to a `multiple` with the last point and
    `NO_ROW`; how many are real; and the largest magnitude of a coordinate.
    """
    points, rows = _room_for(-(-len(cloud) // multiple) * multiple)
    size = len(cloud)
    low, high, is_finite = bounds(cloud)
    if not is_finite:
        size = _copy_finite(cloud, points, rows)
        low, high, _ = bounds(points[:size])
    if size > grain:
        _sort(cloud, is_finite, (low, high), points[:size], rows, grain)
    elif is_finite:
        _copy(cloud, points)
        for row in range(size):
            rows[row] = row

    room = -(-size // multiple) * multiple
    for place in range(size, room):
        rows[place] = NO_ROW
        for axis in range(3):
            points[place, axis] = points[size - 1, axis]
    return points[:room], rows[:room], size, max(-min(low), max(high))


@helper
def _room_for(size: int) -> tuple[np.ndarray, np.ndarray]:
    memory = aligned_floats(4 * size)
    return memory[: 3 * size].reshape(size, 3), memory[3 * size :].view(np.int32)


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(source.size):
        target.flat[i] = source.flat[i]


@inlined
def _copy_finite(cloud: np.ndarray, points: np.ndarray, rows: np.ndarray) -> int:
    size = 0
    for row in range(len(cloud)):
        x, y, z = cloud[row, 0], cloud[row, 1], cloud[row, 2]
        points[size, 0], points[size, 1], points[size, 2], rows[size] = x, y, z, row
        size += np.isfinite(x) & np.isfinite(y) & np.isfinite(z)
    return size


@helper
def _sort(
    cloud: np.ndarray, is_whole: bool, box: Any, points: np.ndarray, rows: np.ndarray, grain: int
) -> None:
    """Sort `points` and `rows` down to runs of about `grain`. With `is_whole`, fill them as well.

    Each crowded cell is sorted again within its own box, so an outlier or a dense cluster costs
    one more pass rather than the quality of the order.
    """
    size = len(points)
    most_cells = 1 << _depth(size, grain)
    grid = _Grid(
        aligned_floats(size // 2 + 1).view(np.uint16),
        np.empty(most_cells, np.uint16),
        np.empty(most_cells, np.uint32),
    )
    spare_points, spare_rows = points[:0], rows[:0]
    # Pending runs are disjoint and longer than `grain`, which bounds their number.
    runs = np.empty((size // grain + 1, 2), np.int64)
    runs[0, 0], runs[0, 1], pending = 0, size, 1
    while pending:
        pending -= 1
        begin, end = runs[pending, 0], runs[pending, 1]
        source = cloud
        if not is_whole:
            if len(spare_rows) < end - begin:
                spare_points, spare_rows = _room_for(min(2 * (end - begin), size))
            _copy(points[begin:end], spare_points)
            _copy(rows[begin:end], spare_rows)
            source = spare_points[: end - begin]
            box = bounds(source)[:2]
        cells = _encode(source, box, _depth(end - begin, grain), grid)

        filled = begin
        for cell in grid.curve[:cells]:
            count = np.int64(grid.ends[cell])
            grid.ends[cell] = filled
            if grain < count < end - begin:
                runs[pending, 0], runs[pending, 1] = filled, filled + count
                pending += 1
            filled += count
        for i in range(end - begin):
            cell = grid.cells[i]
            place = grid.ends[cell]
            grid.ends[cell] = place + 1
            x, y, z = source.flat[3 * i], source.flat[3 * i + 1], source.flat[3 * i + 2]
            points[place, 0], points[place, 1], points[place, 2] = x, y, z
            rows[place] = i if is_whole else spare_rows[i]
            # The processor cannot follow so many streams; unaided, this loop is thrice as slow.
            prefetch(points, 3 * (place + LOOK_AHEAD))
            prefetch(rows, place + LOOK_AHEAD)
        is_whole = False


@inlined
def _depth(size: int, grain: int) -> int:
    """How many bits of the Morton code one pass sorts by."""
    depth = 1
    while depth < MAX_BITS and grain << depth < CELLS_PER_GRAIN * size:
        depth += 1
    return depth


@inlined
def _encode(points: np.ndarray, box: Any, depth: int, grid: _Grid) -> int:
    """Lay a grid of `2**depth` cells over the box, and count each cell's points in `grid.ends`."""
    (x0, y0, z0), (x1, y1, z1) = box
    wide, deep, tall = np.float64(x1) - x0, np.float64(y1) - y0, np.float64(z1) - z0
    # Each bit halves the cells' longest side, so flat and thin clouds waste none.
    nx = ny = nz = 1
    halved = 0  # The axis of each halving, two bits apiece, with the last in the lowest bits.
    for _ in range(depth):
        if wide / nx >= max(deep / ny, tall / nz):
            nx, halved = 2 * nx, halved << 2
        elif deep / ny >= tall / nz:
            ny, halved = 2 * ny, halved << 2 | 1
        else:
            nz, halved = 2 * nz, halved << 2 | 2

    # The curve doubles with each bit: itself, then itself moved along that bit's axis.
    grid.curve[0], steps = 0, (1, nx, nx * ny)
    for bit in range(depth):
        axis, second_half = halved >> 2 * bit & 3, grid.curve[1 << bit :]
        for i in range(1 << bit):
            second_half[i] = grid.curve[i] + steps[axis]
        steps = steps[0] << (axis == 0), steps[1] << (axis == 1), steps[2] << (axis == 2)

    for i in range(len(points)):
        x = _cell(points.flat[3 * i] - x0, wide, nx)
        y = _cell(points.flat[3 * i + 1] - y0, deep, ny)
        z = _cell(points.flat[3 * i + 2] - z0, tall, nz)
        grid.cells[i] = x + nx * (y + ny * z)
    for cell in range(1 << depth):
        grid.ends[cell] = 0
    for i in range(len(points)):
        grid.ends[grid.cells[i]] += 1
    return 1 << depth


@inlined
def _cell(offset: np.float32, side: float, cells: int) -> np.int32:
    position, last = offset * np.float32(cells / side), np.float32(cells - 1)
    return np.int32(position if position < last else last)  # Also where a flat side gives NaN.
