"""Kernels that make triangles from polygons, and points from triangles."""

import math

import numpy as np

from pcpipe.ops.jit import kernel


@kernel
def triangulate(starts: np.ndarray, sizes: np.ndarray, step: int) -> np.ndarray:
    """Cut polygons into fans, and return where each triangle's corners are stored, [T, 3].

    A polygon has `size` corners, stored `step` apart from its `start`.
    """
    count = 0
    for size in sizes:
        count += max(size - 2, 0)
    places = np.empty((count, 3), np.int64)
    count = 0
    for polygon in range(len(starts)):
        first = starts[polygon]
        for corner in range(2, sizes[polygon]):
            places[count, 0] = first
            places[count, 1] = first + (corner - 1) * step
            places[count, 2] = first + corner * step
            count += 1
    return places


@kernel
def cumulative_areas(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Sum the triangles' areas, in an arbitrary unit. One with a non-finite corner has none."""
    largest = 1e-300
    for value in vertices.ravel():
        if largest < abs(value) < np.inf:
            largest = abs(value)
    scale = 1 / largest  # Keeps fourth powers of lengths in range, at any size.

    areas = np.empty(len(triangles))
    total = 0.0
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ux, uy, uz = _edge(vertices, a, b, scale)
        vx, vy, vz = _edge(vertices, a, c, scale)
        area = math.sqrt(
            (uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2 + (ux * vy - uy * vx) ** 2
        )
        if area < np.inf:
            total += area
        areas[t] = total
    return areas


@kernel
def _edge(vertices: np.ndarray, start: int, end: int, scale: float) -> tuple[float, float, float]:
    return (
        (np.float64(vertices[end, 0]) - vertices[start, 0]) * scale,
        (np.float64(vertices[end, 1]) - vertices[start, 1]) * scale,
        (np.float64(vertices[end, 2]) - vertices[start, 2]) * scale,
    )


@kernel
def draw_points(
    vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Turn [N, 3] `draws` from [0, 1) into points, their triangles' corners and their weights."""
    xyz = np.empty((len(draws), 3), vertices.dtype)
    corners = np.empty((len(draws), 3), np.int64)
    weights = np.empty((len(draws), 3))
    # A target is above zero and at most the total, so it falls in a triangle with area.
    targets = (1 - draws[:, 0]) * areas[-1]
    # All the binary searches take each step together, so that none waits for its own last load.
    found, span = np.zeros(len(draws), np.int64), len(areas)
    while span > 1:
        half = span // 2
        for n in range(len(draws)):
            found[n] += half * (areas[np.uint64(found[n] + half - 1)] < targets[n])
        span -= half
    for n in range(len(draws)):
        low, folds = found[n], draws[n, 1] + draws[n, 2] > 1
        u, v = abs(folds - draws[n, 1]), abs(folds - draws[n, 2])
        a, b, c = triangles[low, 0], triangles[low, 1], triangles[low, 2]
        corners[n, 0], corners[n, 1], corners[n, 2] = a, b, c
        weights[n, 0], weights[n, 1], weights[n, 2] = 1 - u - v, u, v
        for axis in range(3):
            origin = np.float64(vertices[a, axis])
            along_b, along_c = vertices[b, axis] - origin, vertices[c, axis] - origin
            xyz[n, axis] = origin + u * along_b + v * along_c
    return xyz, corners, weights
