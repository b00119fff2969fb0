"""Placing a scan or a mesh in its file's common frame."""

from collections.abc import Sequence

import numpy as np

from pcpipe.errors import InputError


def pose_matrix(quaternion: Sequence[float], translation: Sequence[float]) -> np.ndarray:
    """Return the 4x4 matrix of a rotation (w, x, y, z) and then a translation."""
    # Some writers leave an unused rotation as four zeros, which gives the identity here.
    w, x, y, z = np.divide(quaternion, np.linalg.norm(quaternion) or 1)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (w * cross + cross @ cross)
    matrix[:3, 3] = translation
    return matrix


def transform(xyz: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Move the points, in float64. The identity leaves them as they are stored."""
    if not np.isfinite(matrix).all():
        raise InputError("a pose or transform is not finite")
    if np.array_equal(matrix, np.eye(4)):
        return xyz
    with np.errstate(invalid="ignore"):
        moved = xyz @ matrix[:3, :3].T
    moved += matrix[:3, 3]
    return moved
