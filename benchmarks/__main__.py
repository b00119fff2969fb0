"""Time pcpipe beside its peers, and print Markdown tables.

    python -m benchmarks [--quick] [NAME ...]        by default, every suite
    python -m benchmarks NAME --with ARGUMENT ...    real files, as the suite's script describes

Inputs are generated. Each suite runs in a process of its own, and needs the `bench` extra.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pcpipe
from pcpipe.synthetic import shapes


class Suite(NamedTuple):
    title: str
    full: tuple[str, ...] = ("",)
    """The arguments of each run of its script."""
    quick: tuple[str, ...] = ("--quick",)


SUITES = {
    "fps": Suite("Exact FPS, beside fpsample"),
    "neighbours": Suite("kNN and Chamfer distance, beside SciPy"),
    "packed": Suite("Packed searches, beside torch_cluster"),
    "scenes": Suite("The density and labels samplers, beside fpsample"),
    "segmenters": Suite("A segmenter of scenes, on full scenes and on samples"),
    "tiles": Suite("One large LAS file, on one worker and on two", quick=("--million 5",)),
    "thinning": Suite("LAZ to LAZ at a spacing, beside PDAL"),
    "builtin": Suite("The random, voxel and sphere samplers, beside numpy and SciPy"),
    "readers": Suite("Each reader, beside its format's library"),
    "loader": Suite("A shuffled epoch, beside a .npy file per cloud"),
    "commands": Suite("Start-up and each command, beside plain scripts"),
    "export": Suite("`export` to PLY, HDF5 and LAZ, beside plain scripts"),
    "growth": Suite("Larger files, appends and updates, beside fresh runs"),
    "startup": Suite("Small, warm commands"),
    "cold": Suite("The first `distill` after an install", quick=("",)),
    "distill": Suite("`distill` at scale", ("hdf5", "workers", "tile", "scale"), ("hdf5 5000",)),
    "scheduling": Suite("Handing out shards on Ray", quick=("2000",)),
    "pcdnet": Suite("PCDNet sampling, beside plain PyTorch", ("sampler",), ("sampler",)),
    "guided": Suite("The guided sampler, beside its network"),
    "samplers": Suite("Every sampler's cost, and PCDNet's training step", quick=("",)),
    "networks": Suite("Training steps, beside plain PyTorch"),
}


def train_stand_in(folder: str) -> dict[str, str]:
    """Register a barely trained `sampler`, as fast as any, and return what selects its store."""
    random, names = np.random.default_rng(0), list(shapes.CLASSES)
    labels = np.arange(64) % len(names)
    data = np.array([shapes.generate(names[label], 1024, random) for label in labels])
    np.savez(corpus := f"{folder}/shapes.npz", data=data, label=labels)
    store = f"sqlite:///{folder}/mlflow.db"
    options = {"epochs": 1, "address": "inline", "tracking_uri": store}
    task = pcpipe.train_task(corpus, preset="pointnet-narrow", **options)
    pcpipe.train_sampler(corpus, task.model, **options)
    return {"MLFLOW_TRACKING_URI": store}


def run(name: str, quick: bool, given: list[str] | None) -> bool:
    """Whether the suite succeeded."""
    suite, script = SUITES[name], Path(__file__).with_name(f"{name}.py")
    runs = [given] if given else [each.split() for each in (suite.quick if quick else suite.full)]
    print(f"## {suite.title}\n", flush=True)
    started, succeeded = time.perf_counter(), True
    with tempfile.TemporaryDirectory() as scratch:
        store = train_stand_in(scratch) if name == "pcdnet" and not given else {}
        for words in runs:
            print(f"`{' '.join(['python', f'benchmarks/{script.name}', *words])}`\n", flush=True)
            finished = subprocess.run([sys.executable, script, *words], env=os.environ | store)
            succeeded &= finished.returncode == 0
    print(f"{name} took {time.perf_counter() - started:.0f} s.", file=sys.stderr)
    return succeeded


def main() -> None:
    listed = "\n".join(f"  {name:<12}{suite.title}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"suites:\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--quick", action="store_true", help="smaller inputs: a few minutes in all")
    parser.add_argument(
        "--with", dest="given", nargs=argparse.REMAINDER, help="a script's arguments"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]!r}; choose from {', '.join(SUITES)}")
    if options.given and len(options.names) != 1:
        parser.error("--with is for one suite; name exactly one")
    logging.getLogger("pcpipe").setLevel(logging.WARNING)
    names = options.names or SUITES
    if failed := [name for name in names if not run(name, options.quick, options.given)]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
