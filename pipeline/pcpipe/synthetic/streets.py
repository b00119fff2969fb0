"""Generated sweeps of a street, cast as a spinning LiDAR would see it.

Casting rays gives what makes real sweeps hard to thin: most points lie near the sensor, and the
small things that matter have few.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

CLASSES = {1: "road", 2: "sidewalk", 3: "building", 4: "tree", 5: "car", 6: "pole", 7: "person"}
ROAD, SIDEWALK, BUILDING, TREE, CAR, POLE, PERSON = CLASSES

_SENSOR = np.array([0.0, 0.0, 1.8])
# No ray is parallel to a box's face, so casting never divides by zero.
_ELEVATIONS = np.radians(np.linspace(-24, 12.1, 64))
_AZIMUTHS = (np.arange(1024) + 0.5) * 2 * np.pi / 1024
_REACH = 60.0
_RANGE_NOISE = 0.01

Triple = tuple[float, float, float]


class _Box(NamedTuple):
    code: int
    foot: Triple  # The middle of the bottom face.
    sides: Triple
    mean_depth: float = 0.0  # How far a ray goes into foliage before a leaf returns it.


def generate(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The points of one sweep of a new street, in metres, and the code of each."""
    up, around = (each.ravel() for each in np.meshgrid(_ELEVATIONS, _AZIMUTHS))
    rays = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    ranges, codes = np.full(len(up), _REACH), np.zeros(len(up), np.uint8)
    for box in _street(random):
        distance = _cast(rays, box, random)
        nearer = distance < ranges
        ranges[nearer], codes[nearer] = distance[nearer], box.code
    xyz = _SENSOR + (rays * random.normal(ranges, _RANGE_NOISE)).T
    return xyz[codes > 0], codes[codes > 0]


def _cast(rays: np.ndarray, box: _Box, random: np.random.Generator) -> np.ndarray:
    """How far each ray of `[3, N]` travels to the box, or infinity if it misses."""
    low = np.subtract(box.foot, np.multiply(box.sides, (0.5, 0.5, 0))) - _SENSOR
    near, far = low[:, None] / rays, (low + box.sides)[:, None] / rays
    enters, leaves = np.minimum(near, far).max(axis=0), np.maximum(near, far).min(axis=0)
    if box.mean_depth:
        enters += random.exponential(box.mean_depth, len(enters))
    return np.where((enters > 0) & (enters <= leaves), enters, np.inf)


def _street(random: np.random.Generator) -> Iterator[_Box]:
    """A street along x, with the sensor in the middle of the road."""

    def along(spacing: float) -> np.ndarray:
        places = np.arange(-_REACH, _REACH, spacing)
        return places + random.uniform(0, spacing / 3, len(places))

    kerb = random.uniform(4.5, 6)
    yield _Box(ROAD, (0, 0, -1), (2 * _REACH, 2 * kerb, 1))
    for side in (-1, 1):
        yield _Box(SIDEWALK, (0, side * (kerb + 10), -1), (2 * _REACH, 20, 1.12))
        for x in along(18):
            wall, width, height = random.uniform((5, 10, 6), (8, 16, 14))
            yield _Box(BUILDING, (x, side * (kerb + wall + 5), 0), (width, 10, height))
        for x in along(21):
            crown, y = random.uniform(2.5, 4), side * (kerb + 3)
            yield _Box(TREE, (x, y, 0), (0.3, 0.3, 3))
            yield _Box(TREE, (x, y, 2.6), (crown, crown, crown), mean_depth=1.5)
        for x in along(16):
            yield _Box(CAR, (x, side * (kerb - 1.1), 0.2), (4.3, 1.8, 0.7))
            yield _Box(CAR, (x - 0.2, side * (kerb - 1.1), 0.9), (2.3, 1.6, 0.55))
        for x in along(19):
            yield _Box(POLE, (x + 5, side * (kerb + 0.4), 0), (0.14, 0.14, 6))
        for x in along(25):
            yield _Box(PERSON, (x, side * (kerb + random.uniform(1, 4)), 0), (0.35, 0.45, 1.85))
