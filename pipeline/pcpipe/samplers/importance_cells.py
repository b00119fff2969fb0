"""Dividing a scene into cells of a few points, and describing the surroundings of each.

The `density` sampler picks *anchors*, and a cell holds the points nearest to one. Only a cell's
sums are kept. Sums add up, so wider neighbourhoods cost no further pass over the points. No feature
depends on where a neighbourhood lies, on which way it faces about z, or on anything outside it.
"""

from typing import NamedTuple

import numpy as np

from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.ops.jit import as_kernel_input, inlined, kernel
from pcpipe.samplers.density import density_weights

CELL_POINTS = 16  # On average. Smaller cells cost more, and kept the labels no better.
NEIGHBOURS = 7  # A neighbourhood joins this many cells, or groups of cells.
GROWTH = 5  # A group joins about this many of those of the scale before.
SCALES = 5  # The cell, its neighbourhood, and the neighbourhoods of three sizes of group.
FIRST_UPRIGHT = 3  # From this scale on, groups are upright columns, so they reach the ground.
SHAPE_FEATURES = 12
ATTRIBUTE_FEATURES = 2

# The columns of a table of sums. After the count come x, y, z, xx, yy, zz, xy, xz and yz. Each
# attribute then has two columns, for its values and their squares.
LOW, HIGH, COUNT, FIRST, SECOND, ATTRIBUTES = 0, 1, 2, 3, 6, 12
# Features are logarithms. These are added first, so that differences within noise stay small.
NOISE_LENGTH, NOISE_AREA = 0.02, 1e-5  # In metres and square metres.
FINE_RATIO, COARSE_RATIO = 2e-3, 0.05


class Cells(NamedTuple):
    weights: np.ndarray
    """[N] each point's weight in the `density` sampler."""
    of_points: np.ndarray
    """[N] each point's cell."""
    features: np.ndarray
    """[cells, SCALES, F] float32: the shape's, then each attribute's, which are 0 if it is flat."""


def describe(points: np.ndarray, columns: np.ndarray) -> Cells:
    """The cells of finite `points` [N, 3], in metres with z up, with attributes [N, A]."""
    points = as_kernel_input(points, np.float32)
    weights, count = density_weights(points), -(-len(points) // CELL_POINTS)
    anchors = points[farthest_points(points[None], count, weights=weights[None])[0][0]]
    of_points = _nearest(points, anchors, 1).ravel()
    cells = point_sums(points, as_kernel_input(columns, np.float32), of_points, count)

    groups, group_of = cells, np.arange(count)
    scales = [(groups, group_of)]
    for scale in range(1, SCALES):
        if scale == FIRST_UPRIGHT:
            anchors = anchors * np.array([1, 1, 0], np.float32)
        if scale > 1:  # The first picks of FPS are an even sample of the later ones.
            finer, anchors = anchors, anchors[: -(-len(anchors) // GROWTH)]
            parents = _nearest(finer, anchors, 1).ravel()
            groups = _joined(groups, np.arange(len(finer)), parents, len(anchors))
            group_of = parents[group_of]
        near = _nearest(anchors, anchors, min(NEIGHBOURS, len(anchors)))
        around = np.arange(len(anchors)).repeat(near.shape[1])
        scales.append((_joined(groups, near.ravel(), around, len(anchors)), group_of))

    width = SHAPE_FEATURES + ATTRIBUTE_FEATURES * columns.shape[1]
    features = np.ones((count, SCALES, width), np.float32)
    for scale, (sums, members) in enumerate(scales):
        compare(cells, sums, members, *scales[-1], features, scale)
    return Cells(weights, of_points, np.log(features, out=features))


def centred(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Swap each of the distinct `rows` for the most central of the points that are nearest to it.

    FPS picks the tips and rims of things, from where a pick also answers for their neighbours.
    This is one step of Lloyd's algorithm, kept to real points.
    """
    points = as_kernel_input(points, np.float32)
    of_points = _nearest(points, points[rows], 1).ravel()
    of_points[rows] = np.arange(len(rows))  # Otherwise copies of a point would leave cells empty.
    return _most_central(points, of_points, len(rows))


@kernel
def _most_central(points: np.ndarray, cells: np.ndarray, count: int) -> np.ndarray:
    means, sizes = np.zeros((count, 3)), np.zeros(count)
    for i in range(len(points)):
        sizes[cells[i]] += 1
        for axis in range(3):
            means[cells[i], axis] += points[i, axis]
    for cell in range(count):
        for axis in range(3):
            means[cell, axis] /= sizes[cell]
    rows, least = np.empty(count, np.int64), np.full(count, np.inf)
    for i in range(len(points)):
        cell, distance = cells[i], 0.0
        for axis in range(3):
            distance += (points[i, axis] - means[cell, axis]) ** 2
        if distance < least[cell]:
            rows[cell], least[cell] = i, distance
    return rows


def _nearest(queries: np.ndarray, points: np.ndarray, k: int) -> np.ndarray:
    return nearest_rows(queries[None], points[None], k)[0]


@kernel
def point_sums(
    points: np.ndarray, columns: np.ndarray, cells: np.ndarray, count: int
) -> np.ndarray:
    """The table of `count` cells. It is float64, as a variance is a small difference of sums."""
    sums = np.zeros((count, ATTRIBUTES + 2 * columns.shape[1]))
    for cell in range(count):
        sums[cell, LOW], sums[cell, HIGH] = np.inf, -np.inf
    for i in range(len(points)):
        x, y, z = np.float64(points[i, 0]), np.float64(points[i, 1]), np.float64(points[i, 2])
        cell, terms = cells[i], (1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z)
        sums[cell, LOW], sums[cell, HIGH] = min(sums[cell, LOW], z), max(sums[cell, HIGH], z)
        for j in range(len(terms)):
            sums[cell, COUNT + j] += terms[j]
        for j in range(columns.shape[1]):
            value = abs(np.float64(columns[i, j]))
            sums[cell, ATTRIBUTES + 2 * j] += value
            sums[cell, ATTRIBUTES + 2 * j + 1] += value * value
    return sums


@kernel
def _joined(sums: np.ndarray, parts: np.ndarray, wholes: np.ndarray, count: int) -> np.ndarray:
    """A table of `count` rows, in which row `wholes[i]` takes in row `parts[i]` of `sums`."""
    joined = np.zeros((count, sums.shape[1]))
    for whole in range(count):
        joined[whole, LOW], joined[whole, HIGH] = np.inf, -np.inf
    for i in range(len(parts)):
        part, whole = parts[i], wholes[i]
        joined[whole, LOW] = min(joined[whole, LOW], sums[part, LOW])
        joined[whole, HIGH] = max(joined[whole, HIGH], sums[part, HIGH])
        for j in range(COUNT, sums.shape[1]):
            joined[whole, np.uint64(j)] += sums[part, np.uint64(j)]
    return joined


@kernel
def compare(
    cells: np.ndarray,
    sums: np.ndarray,
    members: np.ndarray,
    widest: np.ndarray,
    in_widest: np.ndarray,
    features: np.ndarray,
    scale: int,
) -> None:
    """Fill one `scale` of `features`, at which cell `i` has the neighbourhood `sums[members[i]]`.

    Scanners' intensities differ by factors of 50 and more, so attributes are measured against
    their mean in the `widest` neighbourhood.
    """
    for cell in range(len(cells)):
        own, around, out = cells[cell], sums[members[cell]], features[cell, scale]
        wide = widest[in_widest[cell]]
        if not (own[COUNT] and around[COUNT]):  # Only coincident anchors leave one empty.
            continue
        _shape(own, around, out)
        for j in range(0, len(own) - ATTRIBUTES, 2):
            usual = wide[ATTRIBUTES + j] / wide[COUNT]
            if usual > 0:
                mean = around[ATTRIBUTES + j] / (around[COUNT] * usual)
                square = around[ATTRIBUTES + j + 1] / (around[COUNT] * usual * usual)
                out[SHAPE_FEATURES + j] = (mean + COARSE_RATIO) / (1 + COARSE_RATIO)
                out[SHAPE_FEATURES + j + 1] = 1 + max(square - mean * mean, 0) / FINE_RATIO


@inlined
def _shape(own: np.ndarray, around: np.ndarray, out: np.ndarray) -> None:
    """The form of a neighbourhood, and a cell's place in it, with no eigenvector to find.

    On a surface, the adjugate of the covariance, over its own trace, is close to n nᵀ for the
    normal n. The covariance's trace, that trace and the determinant give the three eigenvalues'
    sizes in turn.
    """
    share, own_share = 1 / around[COUNT], 1 / own[COUNT]
    x, y, z = around[FIRST] * share, around[FIRST + 1] * share, around[FIRST + 2] * share
    xx = max(around[SECOND] * share - x * x, 0) + NOISE_AREA
    yy = max(around[SECOND + 1] * share - y * y, 0) + NOISE_AREA
    zz = max(around[SECOND + 2] * share - z * z, 0) + NOISE_AREA
    xy, xz = around[SECOND + 3] * share - x * y, around[SECOND + 4] * share - x * z
    yz = around[SECOND + 5] * share - y * z
    nxx, nyy, nzz = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    nxy, nxz, nyz = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
    trace, unit = xx + yy + zz, 1 / max(nxx + nyy + nzz, NOISE_AREA * NOISE_AREA)
    height = own[FIRST + 2] * own_share
    dx, dy, dz = own[FIRST] * own_share - x, own[FIRST + 1] * own_share - y, height - z
    off_plane = nxx * dx * dx + nyy * dy * dy + nzz * dz * dz
    off_plane += 2 * (nxy * dx * dy + nxz * dx * dz + nyz * dy * dz)

    out[0] = around[COUNT]
    out[1] = trace  # The squares of its length, its width, its thickness and its height.
    out[2] = 1 / (unit * trace)
    out[3] = max((xx * nxx + xy * nxy + xz * nxz) * unit, 0) + NOISE_AREA
    out[4] = zz
    out[5] = max(nzz * unit, 0) + COARSE_RATIO  # How level it is, and how steep.
    out[6] = max((nxx + nyy) * unit, 0) + FINE_RATIO
    out[7] = max(nzz, 0) / (xx + yy) + NOISE_AREA  # Its squared width as seen from above.
    out[8] = max(height - around[LOW], 0) + NOISE_LENGTH
    out[9] = max(around[HIGH] - height, 0) + NOISE_LENGTH
    out[10] = max(off_plane * unit, 0) + 10 * NOISE_AREA
    out[11] = (dx * dx + dy * dy) / (xx + yy) + COARSE_RATIO  # How near the rim the cell is.
