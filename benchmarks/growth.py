"""Time `distill` as a job grows: a file of more clouds, an append, and an update.

    python benchmarks/growth.py [--quick]

Times are the CPU time of calls in Python, each beside a smaller job or a fresh run.
"""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import clouds
import pcpipe
from timing import arguments, print_table, seconds_of

POINTS = 1024


def seconds(source: str, out: str, res: int | str, sampler: str = "fps", **options: bool) -> float:
    return seconds_of(
        partial(pcpipe.distill, source, out, res, sampler, address="inline", **options)
    )


def objects(count: int) -> np.ndarray:
    shapes = np.resize(clouds.generate("object", POINTS, 100), (count, POINTS, 3))
    return shapes * np.random.default_rng(0).uniform(0.5, 1, (count, 1, 3)).astype(np.float32)


def larger_files(count: int) -> Iterator[dict]:
    def write_parquet(path: str, data: np.ndarray) -> None:
        points = pa.FixedSizeListArray.from_arrays(data.ravel(), 3)
        pq.write_table(pa.table({"xyz": pa.FixedSizeListArray.from_arrays(points, POINTS)}), path)

    writers = {"parquet": write_parquet, "npz": lambda p, data: np.savez_compressed(p, data=data)}
    for suffix, write in writers.items():
        times = []
        for size in (10, count, 3 * count):  # The first only warms up.
            write(path := f"{size}.{suffix}", objects(size))
            times.append(seconds(path, f"{suffix}-{size}", 32))
        yield row(f"One .{suffix} of {3 * count:,} clouds", times[2], f"{count:,} clouds", times[1])


def append(count: int) -> dict:
    os.mkdir("mixed")
    np.save("mixed/scan.npy", clouds.generate("tile", 3_000_000)[0])
    seconds("mixed", "appended", 256)
    for number, cloud in enumerate(objects(count)):
        np.save(f"mixed/{number}.npy", cloud)
    times = seconds("mixed", "appended", 256), seconds("mixed", "fresh", 256)
    files = [sum(p.is_file() for p in Path(out).rglob("*")) for out in ("appended", "fresh")]
    job = f"{count:,} small clouds after a large scan, giving {files[0]} files"
    return row(job, times[0], f"A fresh run, giving {files[1]}", times[1])


def updates(count: int) -> Iterator[dict]:
    def write_sweep(number: int, seed: int) -> None:
        xyz = clouds.rings(60_000, np.random.default_rng(seed)).astype(np.float32)
        np.savez(f"sweeps/{number}.npz", xyz=xyz, label=(xyz[:, :2] // 4 % 3 @ [1, 3]).astype("u1"))

    os.mkdir("sweeps")
    for number in range(count):
        write_sweep(number, number)
    for sampler in ("fps", "labels"):
        run = partial(seconds, "sweeps", sampler, sampler=sampler)
        run("5%,10%")
        added, fresh = (run("2%,5%,10%", **{flag: True}) for flag in ("update", "overwrite"))
        yield row(f"`{sampler}`: 2% added to 5% and 10% of {count} sweeps", added, "Afresh", fresh)
        write_sweep(0, count + len(sampler))
        yield row(f"`{sampler}`: one sweep changed", run("2%,5%,10%", update=True), "Afresh", fresh)
        shutil.rmtree(sampler)


def row(job: str, spent: float, beside: str, other: float) -> dict:
    return {
        "Job": job,
        "CPU s": spent,
        "Beside": beside,
        "Its CPU s": other,
        "Ratio": spent / other,
    }


if __name__ == "__main__":
    share = 10 if arguments(__doc__).quick else 1
    logging.getLogger("pcpipe").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{scratch}/mlflow.db"
        print_table([*larger_files(5000 // share), append(2000 // share), *updates(60 // share)])
