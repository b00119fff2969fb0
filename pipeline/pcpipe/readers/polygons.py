"""Triangles for concave faces, which a fan would overshoot."""

import numpy as np

from pcpipe.ops.jit import helper, kernel


@kernel
def recut_concave(vertices: np.ndarray, fans: np.ndarray, sizes: np.ndarray, limit: int) -> int:
    """Replace, in place, each fan that leaves its face. Faces have `sizes` corners, in order.

    Returns 0, or the size of a concave face with more than `limit` corners, which stops the work.
    """
    first = 0
    for size in sizes:
        if size > 3:
            fan = fans[first : first + size - 2]
            corners = np.empty(size, np.int64)
            corners[0], corners[1] = fan[0, 0], fan[0, 1]
            for corner in range(2, size):
                corners[corner] = fan[corner - 2, 2]
            flat = _flatten(vertices, corners)
            for corner in range(2, size):
                if _turn(flat, 0, corner - 1, corner) < 0:
                    if size > limit:
                        return size
                    _clip_ears(flat, corners, fan)
                    break
        first += max(size - 2, 0)
    return 0


@helper
def _flatten(vertices: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Project a face along the axis nearest its normal, so that it runs anticlockwise."""
    local = np.empty((len(corners), 3))
    for corner in range(len(corners)):
        for axis in range(3):
            local[corner, axis] = vertices[corners[corner], axis]
            local[corner, axis] -= vertices[corners[0], axis]
    largest, u, v = 0.0, 0, 1
    for axis in range(3):
        a, b, area = (axis + 1) % 3, (axis + 2) % 3, 0.0
        for corner in range(1, len(corners)):
            area += (
                local[corner - 1, a] * local[corner, b] - local[corner - 1, b] * local[corner, a]
            )
        if abs(area) > largest:
            largest = abs(area)
            u, v = (a, b) if area > 0 else (b, a)
    for corner in range(len(corners)):
        local[corner, 0], local[corner, 1] = local[corner, u], local[corner, v]
    return local


@helper
def _turn(flat: np.ndarray, a: int, b: int, c: int) -> float:
    """Twice the area of a triangle, positive if it runs anticlockwise."""
    x, y = flat[a, 0], flat[a, 1]
    return (flat[b, 0] - x) * (flat[c, 1] - y) - (flat[b, 1] - y) * (flat[c, 0] - x)


@helper
def _clip_ears(flat: np.ndarray, corners: np.ndarray, triangles: np.ndarray) -> None:
    """Cut off, one by one, corners whose triangle lies within the face."""
    size = len(corners)
    following = np.empty(size, np.int64)
    for corner in range(size):
        following[corner] = (corner + 1) % size
    a, is_tangled = 0, False
    for done in range(size - 2):
        tried = 0
        while not (is_tangled or _is_ear(flat, following, a)):
            a, tried = following[a], tried + 1
            is_tangled = tried == size - done  # A face that crosses itself has no inside.
        b = following[a]
        c = following[b]
        triangles[done, 0], triangles[done, 1] = corners[a], corners[b]
        triangles[done, 2] = corners[c]
        following[a] = c
        a = c


@helper
def _is_ear(flat: np.ndarray, following: np.ndarray, a: int) -> bool:
    """Whether the corner after `a` is convex, with no reflex corner in its triangle."""
    b = following[a]
    c = following[b]
    turn = _turn(flat, a, b, c)
    if turn <= 0:
        return turn == 0
    before, other = c, following[c]
    while other != a:
        # The cut that joins a hole to the outline visits its ends twice.
        is_copy = False
        for own in (a, b, c):
            is_copy |= flat[own, 0] == flat[other, 0] and flat[own, 1] == flat[other, 1]
        sides = _turn(flat, a, b, other), _turn(flat, b, c, other), _turn(flat, c, a, other)
        if min(sides) >= 0 and not is_copy and _turn(flat, before, other, following[other]) <= 0:
            return False
        before, other = other, following[other]
    return True
