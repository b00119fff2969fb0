"""Time the scene samplers through `pcpipe.sample` beside fpsample's plain FPS, on one core.

    python benchmarks/scenes.py [--quick] [--sampler MODEL] [--task MODEL] [LAS_FILE ...]

Each file is thinned to 5%, with its `classification` as the labels and 0 ignored. Without files,
a sweep is generated. fpsample gets its best setting for the first cloud. `--sampler` adds a trained
one from the MLflow store, and `--task` a segmenter's pass over each whole scene.
"""

import argparse
from functools import partial
from pathlib import Path

import laspy
import numpy as np
import torch

import pcpipe
from fps import best_peer
from pcpipe.models.loading import load_task
from pcpipe.tracking import Tracker, find_model
from timing import print_table, race

SHARE = 20  # One point in this many is kept.
SAMPLERS = ("fps", "density", "labels")
MEASURED = ("intensity", "return_number", "number_of_returns")

Scene = tuple[np.ndarray, dict[str, np.ndarray]]


def read(path: str) -> Scene:
    las = laspy.read(path)
    classes = np.array(las.classification, np.int64)
    attributes = {name: np.array(las[name]) for name in MEASURED}
    xyz = (las.xyz - las.xyz.mean(axis=0)).astype(np.float32)
    return xyz, attributes | {"label": np.where(classes, classes, -1)}


def generated(size: int) -> Scene:
    """Ground that thins out with range, in winding strips of three classes."""
    random = np.random.default_rng(0)
    ranges, angles = 3 * 25 ** random.random(size), np.linspace(0, 2 * np.pi, size)
    x, y = ranges * np.cos(angles), ranges * np.sin(angles)
    xyz = np.column_stack([x, y, random.normal(0, 0.02, size)]).astype(np.float32)
    return xyz, {"label": np.digitize(abs(y - np.sin(x)), [4, 7])}


def measure(clouds: dict[str, Scene], trained: list[str], task: str | None) -> list[dict]:
    first, _ = next(iter(clouds.values()))
    setting, peer = best_peer([first], len(first) // SHARE)
    samplers = {name: pcpipe.load_sampler(name) for name in (*SAMPLERS, *trained)}
    network = load_task(find_model(Tracker(), task, "task").file) if task else None
    rows = []
    for name, (xyz, attributes) in clouds.items():
        count = len(xyz) // SHARE
        sample = partial(pcpipe.sample, xyz, count, attributes=attributes)
        ours = {key: partial(sample, sampler) for key, sampler in samplers.items()}
        if network:
            ours[f"{task} on all points"] = partial(network.segment, xyz, attributes)
        theirs, *times = race(partial(peer, xyz, n_samples=count), *ours.values())
        row = {
            "Input": f"{name}, {len(xyz):,} → {count:,}",
            f"fpsample ({setting}), ms": 1e3 * theirs,
        }
        for key, seconds in zip(ours, times, strict=True):
            row |= {f"{key}, ms": 1e3 * seconds, f"{key} over fpsample": seconds / theirs}
        rows.append(row)
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smaller generated sweep")
    parser.add_argument("--sampler", action="append", default=[], metavar="MODEL")
    parser.add_argument("--task", metavar="MODEL")
    parser.add_argument("inputs", nargs="*", metavar="LAS_FILE")
    given = parser.parse_args()
    torch.set_num_threads(1)
    files = {Path(path).name: read(path) for path in given.inputs}
    files = files or {"generated": generated(30_000 if given.quick else 120_000)}
    print_table(measure(files, given.sampler, given.task))
