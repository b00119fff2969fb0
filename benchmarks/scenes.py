"""Time the scene samplers through `pcpipe.sample` beside fpsample's plain FPS, on one core.

    python benchmarks/scenes.py [--quick] [LAS_FILE ...]

Each file is thinned to 5%, with its `classification` as the labels and 0 ignored. Without files,
a sweep is generated. fpsample gets its best setting for the first cloud.
"""

from functools import partial
from pathlib import Path

import laspy
import numpy as np

import pcpipe
from fps import best_peer
from timing import arguments, print_table, race

SHARE = 20  # One point in this many is kept.
SAMPLERS = ("fps", "density", "labels")


def read(path: str) -> tuple[np.ndarray, np.ndarray]:
    las = laspy.read(path)
    classes = np.array(las.classification, np.int64)
    return (las.xyz - las.xyz.mean(axis=0)).astype(np.float32), np.where(classes, classes, -1)


def generated(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Ground that thins out with range, in winding strips of three classes."""
    random = np.random.default_rng(0)
    ranges, angles = 3 * 25 ** random.random(size), np.linspace(0, 2 * np.pi, size)
    x, y = ranges * np.cos(angles), ranges * np.sin(angles)
    xyz = np.column_stack([x, y, random.normal(0, 0.02, size)]).astype(np.float32)
    return xyz, np.digitize(abs(y - np.sin(x)), [4, 7])


def measure(clouds: dict[str, tuple[np.ndarray, np.ndarray]]) -> list[dict]:
    first, _ = next(iter(clouds.values()))
    setting, peer = best_peer([first], len(first) // SHARE)
    rows = []
    for name, (xyz, classes) in clouds.items():
        count = len(xyz) // SHARE
        sample = partial(pcpipe.sample, xyz, count, attributes={"label": classes})
        ours = (partial(sample, sampler) for sampler in SAMPLERS)
        theirs, *times = race(partial(peer, xyz, n_samples=count), *ours)
        row = {
            "Input": f"{name}, {len(xyz):,} → {count:,}",
            f"fpsample ({setting}), ms": 1e3 * theirs,
        }
        for sampler, seconds in zip(SAMPLERS, times, strict=True):
            row |= {f"{sampler}, ms": 1e3 * seconds, f"{sampler} over fpsample": seconds / theirs}
        rows.append(row)
    return rows


if __name__ == "__main__":
    given = arguments(__doc__, "LAS_FILE")
    files = {Path(path).name: read(path) for path in given.inputs}
    print_table(measure(files or {"generated": generated(30_000 if given.quick else 120_000)}))
