"""Cutting a scene into upright windows that each hold the same number of points."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    rows: np.ndarray
    """The points that a network sees, in the scene's order."""
    is_core: np.ndarray
    """Which of them it answers for. The rest are the margin, which neighbouring windows share."""


def windows(points: np.ndarray, size: int, margin: float, fit: bool = False) -> Iterator[Window]:
    """Windows of `size` rows, whose cores hold each of `points` [N, 3] once.

    The share `margin` of each, or more, is context. A scene of up to `size` points is one window.
    With `fit`, windows are smaller than `size` where that leaves them enough context.
    """
    count = len(points)
    pieces = 1 if count <= size else math.ceil(count / max(1, int(size * (1 - margin))))
    if fit and pieces > 1:
        size = min(size, math.ceil(math.ceil(count / pieces) / (1 - margin)))
    return _split(points[:, :2], np.arange(count), np.zeros(0, np.int64), pieces, size)


def _split(
    xy: np.ndarray, core: np.ndarray, others: np.ndarray, pieces: int, size: int
) -> Iterator[Window]:
    """Halve `core` across its longer side, as a k-d tree does, until it makes a single window.

    Each half takes along only the nearest of the `others`, so the time grows as N log N.
    """
    own = xy[core]
    low, high = own.min(axis=0), own.max(axis=0)
    wanted = size - len(core) if pieces == 1 else max(size, len(core))
    if len(others) > wanted:
        around = xy[others]
        distances = np.square(around - around.clip(low, high)).sum(axis=1)
        others = others[np.argsort(distances, kind="stable")[:wanted]]
    if pieces == 1:
        rows = np.concatenate([core, others])
        order = np.argsort(rows)
        yield Window(rows[order], order < len(core))
        return
    half = pieces // 2
    ordered = core[np.argsort(own[:, np.argmax(high - low)], kind="stable")]
    first, second = np.split(ordered, [len(core) * half // pieces])
    yield from _split(xy, first, np.concatenate([second, others]), half, size)
    yield from _split(xy, second, np.concatenate([first, others]), pieces - half, size)
