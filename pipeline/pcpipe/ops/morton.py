"""Ordering points so that neighbours in the order are neighbours in space."""

import numpy as np

from pcpipe.ops.jit import inlined, kernel

MAX_BITS = 15  # The cell counts of one pass stay in the processor's cache.


@kernel
def sort_spatially(points: np.ndarray, order: np.ndarray, grain: int) -> None:
    """Permute `order`, rows of finite `points`, along a Z curve, down to runs of about `grain`.

    Each crowded cell is sorted again within its own box, so an outlier or a dense cluster costs
    one more pass rather than the quality of the order.
    """
    codes = np.empty(len(order), np.uint16)
    unsorted = np.empty_like(order)
    most_cells = min(1 << MAX_BITS, 4 * len(order))
    cell_ends = np.empty(most_cells, np.int32)
    tables = np.empty((3, most_cells), np.uint16)
    # Pending runs are disjoint and longer than `grain`, which bounds their number.
    runs = np.empty((len(order) // grain + 1, 2), np.int64)
    runs[0, 0], runs[0, 1] = 0, len(order)
    pending = 1
    while pending:
        pending -= 1
        begin, end = runs[pending, 0], runs[pending, 1]
        run = order[begin:end]
        cells = _encode(points, run, tables, codes)
        for cell in range(cells):
            cell_ends[cell] = 0
        for i in range(len(run)):
            cell_ends[codes[i]] += 1
            unsorted[i] = run[i]
        filled = 0
        for cell in range(cells):
            size = cell_ends[cell]
            cell_ends[cell] = filled
            if size > grain and size < len(run):
                runs[pending, 0], runs[pending, 1] = begin + filled, begin + filled + size
                pending += 1
            filled += size
        for i in range(len(run)):
            run[np.uint32(cell_ends[codes[i]])] = unsorted[i]
            cell_ends[codes[i]] += 1


@inlined
def _encode(points: np.ndarray, rows: np.ndarray, tables: np.ndarray, codes: np.ndarray) -> int:
    """Write each row's cell number in a grid over the rows' box, and return the cell count."""
    x0 = y0 = z0 = np.float32(np.inf)
    x1 = y1 = z1 = np.float32(-np.inf)
    for i in range(len(rows)):
        x, y, z = points[rows[i], 0], points[rows[i], 1], points[rows[i], 2]
        x0, y0, z0 = min(x0, x), min(y0, y), min(z0, z)
        x1, y1, z1 = max(x1, x), max(y1, y), max(z1, z)
    wide, deep, tall = np.float64(x1) - x0, np.float64(y1) - y0, np.float64(z1) - z0

    # Each bit halves the cells' longest side, so flat and thin clouds waste none. A table maps a
    # cell's position along one axis to that axis's bits of the code.
    depth = 1
    while depth < MAX_BITS and 1 << depth < len(rows):
        depth += 1
    nx = ny = nz = 1
    tables[0, 0] = tables[1, 0] = tables[2, 0] = 0
    for bit in range(depth - 1, -1, -1):
        if wide / nx >= max(deep / ny, tall / nz):
            axis, size, nx = 0, nx, 2 * nx
        elif deep / ny >= tall / nz:
            axis, size, ny = 1, ny, 2 * ny
        else:
            axis, size, nz = 2, nz, 2 * nz
        for cell in range(2 * size - 1, -1, -1):
            tables[axis, cell] = tables[axis, cell >> 1] | (cell & 1) << bit

    # Just under the cell count, so that the far face of the box falls in the last cell.
    sx = 0.99999 * nx / wide if wide else 0.0
    sy = 0.99999 * ny / deep if deep else 0.0
    sz = 0.99999 * nz / tall if tall else 0.0
    for i in range(len(rows)):
        codes[i] = (
            tables[0, np.uint32((np.float64(points[rows[i], 0]) - x0) * sx)]
            | tables[1, np.uint32((np.float64(points[rows[i], 1]) - y0) * sy)]
            | tables[2, np.uint32((np.float64(points[rows[i], 2]) - z0) * sz)]
        )
    return 1 << depth
