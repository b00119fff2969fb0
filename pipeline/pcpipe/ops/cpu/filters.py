"""Voxel and sphere filters with exact counts.

Each searches for the coarsest spacing that leaves enough points, and trims what is left by FPS.
"""

import math
from collections.abc import Callable

import numpy as np

from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.cpu.gaps import catch_up, leaf_blocks_for, note_row, open_gaps
from pcpipe.ops.cpu.lanes import WIDTH, bounds
from pcpipe.ops.cpu.tree import build_tree
from pcpipe.ops.jit import as_kernel_input, kernel

AXIS_BITS = 21  # Three cell numbers fit one int64, and the finest spacing is 2**-20 of the cloud.
SURPLUS = 1.05  # The search ends once this few points too many are left.
GUESSES = 6
MAX_TRIES = 20


def voxel_points(cloud: np.ndarray, count: int) -> np.ndarray:
    """`count` rows of a finite float32 `cloud` [N, 3]: those nearest their cells' centroids."""
    cloud = as_kernel_input(cloud, np.float32)
    firsts, side = _search(cloud, count, lambda *arguments: _number_cells(*arguments)[0])
    return _trimmed(cloud, voxel_filter(cloud, side, len(firsts)), count)


def sphere_points(cloud: np.ndarray, count: int) -> np.ndarray:
    """`count` rows of a finite float32 `cloud` [N, 3], no two of them within some radius."""
    cloud = as_kernel_input(cloud, np.float32)
    return _trimmed(cloud, _search(cloud, count, sphere_filter)[0], count)


def _search(
    cloud: np.ndarray, count: int, keep: Callable[..., np.ndarray]
) -> tuple[np.ndarray, float]:
    """What `keep(cloud, spacing, most)` leaves, and the spacing. It may give up at `most` rows."""
    extent = float(np.ptp(cloud.T.astype(np.float64, order="C"), axis=1).max()) or 1.0
    fine, coarse = extent * 2.0 ** (1 - AXIS_BITS), 2 * extent
    spacing = extent / math.sqrt(count)
    for tries in range(MAX_TRIES):
        kept = keep(cloud, spacing, 2 * count)
        if count <= len(kept) <= SURPLUS * count:
            return kept, spacing
        fine, coarse = (spacing, coarse) if len(kept) > count else (fine, spacing)
        # On a surface the number goes with the inverse square. Bisect once that has misled.
        guess = spacing * math.sqrt(len(kept) / count / math.sqrt(SURPLUS))
        spacing = guess if tries < GUESSES and fine < guess < coarse else math.sqrt(fine * coarse)
    return keep(cloud, fine, len(cloud)), fine


def _trimmed(cloud: np.ndarray, kept: np.ndarray, count: int) -> np.ndarray:
    if len(kept) < count:  # The cloud has too few distinct positions.
        return farthest_points(cloud[None], count, given=kept[None])[0][0]
    return kept[farthest_points(cloud[None, kept], count)[0][0]]


@kernel
def _number_cells(cloud: np.ndarray, side: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The first row in each occupied cell, and each row's cell; unfinished past `most` cells."""
    low, keys = bounds(cloud)[0], np.empty(len(cloud), np.int64)
    for row in range(len(cloud)):
        key = 0
        for axis in range(3):
            offset = cloud.flat[3 * row + axis] - np.float64(low[axis])
            key = key << AXIS_BITS | int(offset / side)
        keys[row] = key

    table_bits = 2
    while 1 << table_bits < 4 * most:
        table_bits += 1
    table, cell_at = np.full(1 << table_bits, -1, np.int64), np.empty(1 << table_bits, np.uint32)
    firsts, cell_of, cells = np.empty(most, np.int64), np.zeros(len(cloud), np.uint32), 0
    for row in range(len(cloud)):
        key = keys[row]
        slot = (key * 0x2545F4914F6CDD1D) >> (64 - table_bits) & (len(table) - 1)
        while table[slot] != key:
            if table[slot] != -1:
                slot = (slot + 1) & (len(table) - 1)
            elif cells == most:
                return firsts, cell_of
            else:
                table[slot], cell_at[slot], firsts[cells] = key, cells, row
                cells += 1
        cell_of[row] = cell_at[slot]
    return firsts[:cells], cell_of


@kernel
def voxel_filter(cloud: np.ndarray, side: float, most: int) -> np.ndarray:
    """For each of at most `most` cells, in order of appearance, the row nearest its centroid."""
    nearest, cell_of = _number_cells(cloud, side, most)
    centroids = np.zeros((len(nearest), 4))
    for row in range(len(cloud)):
        for axis in range(3):
            centroids[cell_of[row], axis] += cloud[row, axis]
        centroids[cell_of[row], 3] += 1
    for cell in range(len(nearest)):
        for axis in range(3):
            centroids[cell, axis] /= centroids[cell, 3]

    distances = np.full(len(nearest), np.inf)
    for row in range(len(cloud)):
        cell, distance = cell_of[row], 0.0
        for axis in range(3):
            distance += (cloud[row, axis] - centroids[cell, axis]) ** 2
        if distance < distances[cell]:
            nearest[cell], distances[cell] = row, distance
    return nearest


@kernel
def sphere_filter(cloud: np.ndarray, radius: float, most: int) -> np.ndarray:
    """Going down the rows, each that is farther than `radius` from all those kept before it."""
    leaf_blocks = leaf_blocks_for(len(cloud))
    tree = build_tree(cloud, 1, leaf_blocks, leaf_blocks * WIDTH)
    places = np.empty(len(cloud), np.int32)
    for place in range(tree.size):
        places[tree.rows[place]] = place
    gaps, kept, size = open_gaps(tree, most, None), np.empty(most, np.int64), 0
    reach = (radius * tree.scale) ** 2
    for row in range(len(cloud)):
        place = places[row]
        if size < most and gaps.of_points[place] > reach:
            catch_up(tree, gaps, place // (leaf_blocks * WIDTH), size)
            if gaps.of_points[place] > reach:
                note_row(tree, gaps, size, cloud, row)
                kept[size] = row
                size += 1
    return kept[:size]
