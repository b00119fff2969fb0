"""Generated furniture and tableware, so that the demo needs no download.

Several classes differ only in a small part, such as a handle, which an even sample often misses.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

Random = np.random.Generator


class Surface(NamedTuple):
    area: float
    draw: Callable[[Random, int], np.ndarray]


def _box(centre: tuple[float, float, float], sides: tuple[float, float, float]) -> Surface:
    faces = np.prod(sides) / np.array(sides)

    def draw(random: Random, count: int) -> np.ndarray:
        points = random.uniform(-0.5, 0.5, (count, 3))
        across = random.choice(3, count, p=faces / faces.sum())
        points[np.arange(count), across] = random.choice([-0.5, 0.5], count)
        return points * sides + centre

    return Surface(2 * faces.sum(), draw)


def _cone(bottom: tuple[float, float], top: tuple[float, float]) -> Surface:
    """The band between two circles around the z axis, each given as (radius, height)."""
    (r0, z0), (r1, z1) = bottom, top

    def draw(random: Random, count: int) -> np.ndarray:
        along, angle = random.random(count), random.uniform(0, 2 * np.pi, count)
        if r0 != r1:  # Wider circles have more room.
            along = (np.sqrt(r0**2 + along * (r1**2 - r0**2)) - r0) / (r1 - r0)
        radius = r0 + along * (r1 - r0)
        return np.stack([radius * np.cos(angle), radius * np.sin(angle), z0 + along * (z1 - z0)], 1)

    return Surface(np.pi * (r0 + r1) * np.hypot(r1 - r0, z1 - z0), draw)


def _stand(random: Random, width: float, depth: float, height: float) -> list[Surface]:
    leg = random.uniform(0.03, 0.07)
    corners = [(x * (width - leg), y * (depth - leg)) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
    top = _box((0, 0, height), (width, depth, random.uniform(0.03, 0.08)))
    return [top, *(_box((x, y, height / 2), (leg, leg, height)) for x, y in corners)]


def _table(random: Random, rails: bool = False) -> list[Surface]:
    width, depth, height = random.uniform((1.0, 0.6, 0.6), (1.8, 1.0, 1.0))
    level = height * random.uniform(0.2, 0.5)
    bars = [_box((0, y * depth, level), (width, 0.04, 0.04)) for y in (-0.47, 0.47)]
    return _stand(random, width, depth, height) + (bars if rails else [])


def _chair(random: Random, arms: bool = False) -> list[Surface]:
    width, depth, height, back = random.uniform((0.7, 0.7, 0.6, 0.6), (1.1, 1.0, 0.9, 1.1))
    rests = [_box((x * width, 0, height + 0.35), (0.05, depth, 0.04)) for x in (-0.5, 0.5)]
    backrest = _box((0, depth / 2, height + back / 2), (width, 0.05, back))
    return [*_stand(random, width, depth, height), backrest, *(rests if arms else [])]


def _cup(random: Random, handle: bool = False) -> list[Surface]:
    base, rim, height, reach = random.uniform((0.3, 0.4, 0.7, 0.2), (0.45, 0.55, 1.3, 0.35))
    grip = [_box((rim + reach / 2, 0, z * height), (reach, 0.06, 0.04)) for z in (0.3, 0.75)]
    grip.append(_box((rim + reach, 0, 0.525 * height), (0.04, 0.06, 0.45 * height)))
    return [_cone((0, 0), (base, 0)), _cone((base, 0), (rim, height)), *(grip if handle else [])]


def _vessel(random: Random, flared: bool = False) -> list[Surface]:
    body, neck, shoulder, top = random.uniform((0.25, 0.07, 0.6, 1.2), (0.45, 0.13, 1.0, 1.5))
    outline = [(0, 0), (body, 0), (body, shoulder), (neck, shoulder + 0.2), (neck, top)]
    lip = (neck + random.uniform(0.1, 0.18), top + 0.08)
    if flared:
        outline.append(lip)
    return [_cone(*band) for band in pairwise(outline)]


def _lamp(random: Random) -> list[Surface]:
    foot, shade, height = random.uniform((0.2, 0.25, 0.9), (0.4, 0.5, 1.8))
    pole = _cone((0.03, 0), (0.03, height))
    return [_cone((0, 0), (foot, 0)), pole, _cone((shade, height - 0.35), (shade / 2, height))]


def _shelf(random: Random) -> list[Surface]:
    width, depth, height = random.uniform((0.7, 0.25, 0.9), (1.3, 0.5, 1.8))
    levels = np.linspace(0, height, random.integers(3, 6))
    walls = [_box((x * width, 0, height / 2), (0.03, depth, height)) for x in (-0.5, 0.5)]
    return walls + [_box((0, 0, level), (width, depth, 0.03)) for level in levels]


CLASSES: dict[str, Callable[[Random], list[Surface]]] = {
    "armchair": partial(_chair, arms=True),
    "bottle": _vessel,
    "chair": _chair,
    "cup": _cup,
    "lamp": _lamp,
    "mug": partial(_cup, handle=True),
    "shelf": _shelf,
    "table": _table,
    "vase": partial(_vessel, flared=True),
    "workbench": partial(_table, rails=True),
}


def generate(name: str, count: int, random: Random) -> np.ndarray:
    """`count` points, uniform by area and in random order, on a new shape of the class `name`."""
    surfaces = CLASSES[name](random)
    areas = np.array([surface.area for surface in surfaces])
    counts = random.multinomial(count, areas / areas.sum())
    points = np.concatenate([s.draw(random, n) for s, n in zip(surfaces, counts, strict=True)])
    return random.permutation(points).astype(np.float32)
