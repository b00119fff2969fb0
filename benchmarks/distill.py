"""Time the whole `pcpipe distill` command, and measure its memory.

    python benchmarks/distill.py peer CORPUS COPIES   copies of OFF or HDF5 files, beside a script
    python benchmarks/distill.py hdf5 [CLOUDS]        100,000 generated objects, beside a script
    python benchmarks/distill.py workers [CLOUDS]     PCDNet, on one Ray worker and on two
    python benchmarks/distill.py scale                10,000 to a million small files
    python benchmarks/distill.py tile                 one LAS file of 20 million points

Times are wall seconds on all cores, with start-up, errors, checksums, fsync and MLflow.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import laspy
import numpy as np

from pcpipe.synthetic import shapes
from timing import print_table

START = Path.cwd()
RESOLUTIONS = "32,256,1024"
FILE_CLOUDS = 2048  # As in PointNet's ModelNet40 files.


def run(*command) -> tuple[float, float]:
    """Wall seconds, and the largest process's peak memory in MB. Writes `out` afresh."""
    shutil.rmtree("out", ignore_errors=True)
    os.sync()
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def distill(*flags) -> tuple[float, float]:
    return run("-m", "pcpipe", "--quiet", "distill", "--in", "raw", "--out", "out", *flags)


def peer(corpus: str, copies: str) -> list[dict]:
    files = [file for pattern in ("*.off", "*.h5") for file in (START / corpus).rglob(pattern)]
    Path("raw").mkdir()
    for copy in range(int(copies)):
        for number, file in enumerate(files):
            shutil.copyfile(file, f"raw/{copy}-{number}{file.suffix}")
    return [{"Files": len(files) * int(copies), **race()}]


def race() -> dict:
    script = (START / __file__).with_name("peer_distill.py")
    pairs = [(distill("--res", RESOLUTIONS)[0], run(script, "raw", "out")[0]) for _ in range(3)]
    ours, theirs = map(min, zip(*pairs, strict=True))
    return {"pcpipe, s": ours, "Script, s": theirs, "Speed-up": theirs / ours}


def write_objects(clouds: int) -> None:
    """Uncompressed HDF5 files of labelled objects of 2,048 points. The files are all alike."""
    random, names = np.random.default_rng(0), list(shapes.CLASSES)
    labels = random.integers(len(names), size=FILE_CLOUDS)
    data = np.array([shapes.generate(names[label], 2048, random) for label in labels], np.float32)
    Path("raw").mkdir()
    for start in range(0, clouds, FILE_CLOUDS):
        with h5py.File(f"raw/{start:07d}.h5", "w") as file:
            file.update(data=data[: clouds - start], label=labels[: clouds - start])


def hdf5(clouds: str = "100000") -> list[dict]:
    write_objects(int(clouds))
    return [{"Clouds": f"{int(clouds):,}", **race()}]


def workers(clouds: str = "65536", address: str = "local") -> list[dict]:
    """The sampler is barely trained, as its speed does not depend on how good it is."""
    write_objects(int(clouds))
    with h5py.File("raw/0000000.h5") as file:
        np.savez("few.npz", data=file["data"][:64], label=file["label"][:64])
    training = ("--data", "few.npz", "--method", "pcdnet", "--name", "timed", "--epochs", 1)
    run("-m", "pcpipe", "--quiet", "train-sampler", *training, "--device", "cpu")
    flags = ("--res", RESOLUTIONS, "--sampler", "timed", "--device", "cpu")
    run("-m", "pcpipe", "--quiet", "distill", "--in", "few.npz", "--out", "out", *flags)
    one, two = (distill(*flags, "--address", address, "--workers", n)[0] for n in (1, 2))
    return [{"Address": address, "One, s": one, "Two, s": two, "Speed-up": one / two}]


def scale() -> list[dict]:
    rows, written, random = [], 0, np.random.default_rng(0)
    for clouds in (10_000, 100_000, 1_000_000):
        for number in range(written, clouds):
            folder = Path(f"raw/{number // 1000:04d}/velodyne")
            if number % 1000 == 0:
                folder.mkdir(parents=True)
            random.random((128, 4), np.float32).tofile(folder / f"{number:07d}.bin")
        written = clouds
        evict(Path("raw"))
        seconds, memory = distill("--res", "32")
        rows.append({"Files": f"{clouds:,}", "Seconds": seconds, "Peak MB": round(memory)})
    return rows


def evict(folder: Path) -> None:
    """From the page cache, which would otherwise hold the small corpora but not the large."""
    os.sync()
    for parent, _, names in os.walk(folder):
        for name in names:
            descriptor = os.open(f"{parent}/{name}", os.O_RDONLY)
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
            os.close(descriptor)


def tile() -> list[dict]:
    header, random = laspy.LasHeader(point_format=3), np.random.default_rng(0)
    header.scales, header.offsets = np.full(3, 0.001), np.array([500_000, 5_400_000, 0])
    Path("raw").mkdir()
    with laspy.open("raw/scan.las", "w", header=header) as writer:
        for _ in range(20):
            points = laspy.ScaleAwarePointRecord.zeros(1_000_000, header=header)
            points.X, points.Y, points.Z = random.integers(
                0, [[10**6], [10**6], [10**4]], (3, 10**6)
            )
            writer.write_points(points)
    seconds, memory = distill("--res", "1024,4096", "--tile", "50")
    return [{"Points": "20,000,000", "Tiles": 400, "Seconds": seconds, "Peak MB": round(memory)}]


if __name__ == "__main__":
    case, *arguments = sys.argv[1:]
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        np.save("one.npy", np.eye(3))  # Makes the MLflow store, and compiles the kernels.
        run("-m", "pcpipe", "--quiet", "distill", "--in", "one.npy", "--out", "out")
        cases = {each.__name__: each for each in (peer, hdf5, workers, scale, tile)}
        print_table(cases[case](*arguments))
