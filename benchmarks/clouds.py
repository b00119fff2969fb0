"""Clouds to time: generated ones, which strain a spatial index in different ways, or real ones."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

import pcpipe
from pcpipe.synthetic import shapes

BATCH_POINTS = 20_000
BEAMS = 64
SENSOR_HEIGHT = 1.7


def an_object(size: int, random: np.random.Generator) -> np.ndarray:
    return shapes.generate(random.choice(list(shapes.CLASSES)), size, random)


def clusters(size: int, random: np.random.Generator) -> np.ndarray:
    """Twenty clumps, a hundred to ten thousand times smaller than the scene."""
    centres, widths = random.random((20, 3)) * 100, 10 ** random.uniform(-2, 0, (20, 1))
    member = random.integers(20, size=size)
    return centres[member] + widths[member] * random.normal(size=(size, 3))


def rings(size: int, random: np.random.Generator) -> np.ndarray:
    """A spinning LiDAR's sweep of the ground and of walls around it, beam by beam."""
    beam, turn = np.divmod(np.arange(size) * BEAMS / size, 1)
    pitch, heading = np.radians(2 - 27 * beam / BEAMS), 2 * np.pi * turn
    wall = random.uniform(8, 80, 40)[(40 * turn).astype(int)]
    ground = SENSOR_HEIGHT / np.maximum(-np.tan(pitch), 1e-9)
    reach = np.minimum(wall, ground) + random.normal(0, 0.02, size)
    return reach[:, None] * np.stack([np.cos(heading), np.sin(heading), np.tan(pitch)], axis=1)


def tile(size: int, random: np.random.Generator) -> np.ndarray:
    return random.random((size, 3)) * [1000, 1000, 10]


def duplicates(size: int, random: np.random.Generator) -> np.ndarray:
    """Each position about ten times over."""
    return an_object(size // 10, random)[random.integers(size // 10, size=size)]


KINDS: dict[str, Callable[[int, np.random.Generator], np.ndarray]] = {
    "object": an_object,
    "clusters": clusters,
    "rings": rings,
    "tile": tile,
    "duplicates": duplicates,
}


def generate(kind: str, size: int, count: int | None = None) -> np.ndarray:
    """Float32 clouds [count, size, 3]. By default, too many for a processor to learn by heart."""
    random, count = np.random.default_rng(size), count or max(1, BATCH_POINTS // size)
    return np.array([KINDS[kind](size, random) for _ in range(count)], np.float32)


def load(path: str) -> list[np.ndarray]:
    """The finite points of the first 50 clouds of a real file or folder."""
    return [cloud.finite().xyz for cloud in islice(pcpipe.read(path), 50)]


def sampling_cases(
    counts: dict[int, tuple[int, ...]], files: list[str]
) -> Iterator[tuple[str, Sequence[np.ndarray], int]]:
    """A name, clouds and a count to keep: for each `FILE:COUNT`, or else for each kind and size."""
    for argument in files:
        path, _, count = argument.rpartition(":")
        yield path.rpartition("/")[2], load(path), int(count)
    for size in () if files else counts:
        for kind in KINDS:
            batch = generate(kind, size)
            yield from ((kind, batch, count) for count in counts[size])
