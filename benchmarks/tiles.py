"""Distill one large LAS file with --tile, on one worker and on two.

    python benchmarks/tiles.py [--million 100] [--shuffled] [--address local] [--workers 1,2]

The scan is a square of terrain with 20 points a square metre, in scan lines that cross every
column of tiles, or shuffled. Times include start-up, indexing, checksums, fsync and MLflow. Memory
is the peak of the largest process, which holds all the workers unless they run on Ray.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import laspy
import numpy as np
import psutil

from timing import print_table

BLOCK = 1_000_000
DENSITY = 20


def write_scan(path: str, blocks: int, is_shuffled: bool) -> None:
    header, random = laspy.LasHeader(point_format=6, version="1.4"), np.random.default_rng(0)
    header.scales, header.offsets = np.full(3, 0.001), np.array([500_000, 5_400_000, 0])
    side = int(1000 * (blocks * BLOCK / DENSITY) ** 0.5)
    points = laspy.ScaleAwarePointRecord.zeros(BLOCK, header=header)
    points.classification = random.choice([2, 5, 6], BLOCK)
    with laspy.open(path, "w", header=header) as writer:
        for block in range(blocks):
            south, north = (0, blocks) if is_shuffled else (block, block + 1)
            points.X = random.integers(side, size=BLOCK)
            points.Y = random.integers(side * south // blocks, side * north // blocks, BLOCK)
            points.Z = 5000 * np.sin(points.X.astype("f4") / 30_000) + random.integers(
                300, size=BLOCK
            )
            writer.write_points(points)


def distill(source: str, *flags: str) -> dict[str, float]:
    shutil.rmtree("out", ignore_errors=True)
    os.sync()
    command = ["-m", "pcpipe", "--quiet", "distill", "--in", source, "--out", "out", "--tile", "50"]
    started = time.perf_counter()
    driver = psutil.Popen([sys.executable, *command, *flags], stdout=subprocess.DEVNULL)
    cpu, peak = {}, 0
    while driver.poll() is None:
        with suppress(psutil.Error):
            for process in (driver, *driver.children(recursive=True)):
                cpu[process.pid] = sum(process.cpu_times()[:2])
                peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if driver.returncode:
        sys.exit(f"failed: {command}")
    seconds = time.perf_counter() - started
    return {"Seconds": seconds, "CPU seconds": sum(cpu.values()), "Peak MB": peak >> 20}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="5 million points")
    parser.add_argument("--million", type=int, default=100)
    parser.add_argument("--shuffled", action="store_true")
    parser.add_argument("--address", default="inline")
    parser.add_argument("--workers", default="1,2")
    parser.add_argument("--res", default="1024")
    options = parser.parse_args()
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    flags, rows = ("--res", options.res, "--sampler", "fps"), []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_scan("small.las", 1, False)
        distill("small.las", *flags)  # Makes the MLflow store, and compiles the kernels.
        write_scan("scan.las", 5 if options.quick else options.million, options.shuffled)
        for workers in options.workers.split(","):
            found = distill("scan.las", *flags, "--address", options.address, "--workers", workers)
            speed_up = rows[0]["Seconds"] / found["Seconds"] if rows else 1.0
            rows.append({"Workers": workers, **found, "Speed-up": speed_up})
    print_table(rows)


if __name__ == "__main__":
    main()
