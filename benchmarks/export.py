"""Time `export` beside plain scripts that convert the same Zarr dataset.

    python benchmarks/export.py [--quick]

Both sides are calls in Python, with their imports done. The scripts, in `peer_commands.py`, write
only coordinates and labels, give no file a temporary name, and do not wait for the disk.
"""

import logging
import os
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import chdir

import numpy as np

import clouds
import pcpipe
import peer_commands
from timing import arguments, print_table

POINTS = 1024
CLOUDS = {"ply": 10_000, "hdf5": 10_000, "laz": 1_000}
TRIES = 3


def write_dataset(count: int) -> str:
    if not os.path.exists(dataset := f"sampled-{count}"):
        shapes = np.resize(clouds.generate("object", POINTS, 100), (count, POINTS, 3))
        np.savez("raw.npz", data=shapes, label=np.arange(count) % 40)
        pcpipe.distill("raw.npz", dataset, POINTS, "random", tracking_uri="sqlite:///mlflow.db")
    return dataset


def seconds(
    export: Callable[[str, str, str], object], dataset: str, to: str
) -> tuple[float, float]:
    """CPU time and wall time. Each call has a new folder, as deleting files slows making them."""
    started = time.process_time(), time.perf_counter()
    export(dataset, uuid.uuid4().hex, to)
    return time.process_time() - started[0], time.perf_counter() - started[1]


def measure(to: str, count: int) -> dict:
    dataset = write_dataset(count)
    sides = pcpipe.export, peer_commands.export
    ours, theirs = np.min([[seconds(s, dataset, to) for s in sides] for _ in range(TRIES)], axis=0)
    return {
        "To": to,
        "Clouds": f"{count:,}",
        "pcpipe, CPU s": ours[0],
        "Script, CPU s": theirs[0],
        "Speed-up": theirs[0] / ours[0],
        "In wall time": theirs[1] / ours[1],
    }


if __name__ == "__main__":
    share = 10 if arguments(__doc__).quick else 1
    logging.getLogger("pcpipe").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        print_table([measure(to, count // share) for to, count in CLOUDS.items()])
