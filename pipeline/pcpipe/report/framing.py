"""Where the camera starts. It is orthographic, and z is up."""

from typing import NamedTuple

import numpy as np

from pcpipe.report.view import View

PROBES = 20_000
ELEVATION = np.radians(35)
OBLIQUE = np.radians(25)  # Seen square on, walls and rows of poles would hide each other.


class Framing(NamedTuple):
    centre: np.ndarray
    axes: np.ndarray
    """[3, 3] the directions of right, of up, and towards the camera."""
    reach: np.ndarray
    """Half the width and half the height that must be in the picture."""


def framing_of(view: View) -> Framing:
    """An object fits however it is turned. A scene lies across the picture, and fills it.

    Most of a sweep's width is a few far returns, so those and any outliers are left outside.
    """
    if not view.is_scene:
        radius = float(np.linalg.norm(view.xyz, axis=1).max(initial=0)) or 1.0
        return Framing(np.zeros(3), _axes(OBLIQUE), np.full(2, 1.02 * radius))
    xyz = probes(view.xyz)
    low, high = _bulk(xyz)
    flat = xyz.clip(low, high)[:, :2]
    flat = flat - flat.mean(axis=0)
    x, y = np.linalg.eigh(flat.T @ flat).eigenvectors[:, -1]
    axes = _axes(np.arctan2(y, x) % np.pi + OBLIQUE)
    low, high = _bulk(xyz @ axes.T)
    reach = (high - low)[:2] / 2
    return Framing((low + high) / 2 @ axes, axes, 1.02 * reach if reach.any() else np.ones(2))


def spacing_of(view: View) -> float:
    """About how far apart neighbouring points are, taking the cloud for a flat surface."""
    low, high = _bulk(probes(view.xyz))
    _, width, length = np.sort(high - low)
    count = max(len(view.xyz), 1)
    return float(max(np.sqrt(width * length / count), length / count)) or 1.0


def probes(values: np.ndarray) -> np.ndarray:
    """A few of the values, which are enough for percentiles."""
    if not len(values):  # A sliver of a tile may keep nothing.
        return np.zeros((1, *values.shape[1:]))
    return values[:: 1 + len(values) // PROBES].astype(np.float64)


def _axes(azimuth: float) -> np.ndarray:
    right = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    back = np.cos(ELEVATION) * np.cross(right, [0, 0, 1]) + [0, 0, np.sin(ELEVATION)]
    return np.array([right, np.cross(back, right), back])


def _bulk(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The box of the points, less those that lie well outside the middle nine tenths."""
    least, low, high, most = np.percentile(xyz, [0, 5, 95, 100], axis=0)
    margin = 0.2 * (high - low)
    return np.maximum(least, low - margin), np.minimum(most, high + margin)
