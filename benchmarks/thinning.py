"""LAZ to LAZ at a spacing of 0.5 m: `distill` and `export` together, against PDAL.

    python benchmarks/thinning.py [--quick] [TILE.laz ...]

The corpus is 40 shifted copies, or 4 with --quick, of tiles in metres or else of a generated one.
Times are the CPU time of whole commands, with their start-up. PDAL runs once for each file, as it
has to. It is left out unless `pdal` is on the PATH.
"""

import os
import shutil
import sys
import tempfile
from contextlib import chdir
from itertools import cycle
from pathlib import Path

import laspy

from pcpipe.las.header import Block
from tiles import write_scan
from timing import arguments, cpu_seconds_of, print_table

SPACING = 0.5
FILES, QUICK_FILES = 40, 4
SHIFT = 2000  # Metres, so that no two copies touch.
SAMPLER = "sphere"
"""It follows the same rule as PDAL's `filters.sample`."""
PCPIPE = [sys.executable, "-m", "pcpipe", "--quiet"]


def write_corpus(tiles: list[Path], files: int) -> None:
    os.mkdir("raw")
    for number, path in zip(range(files), cycle(tiles)):
        data = path.read_bytes()
        block = Block.parse(data)
        for axis, steps in enumerate(divmod(number, 8)):
            block.offset[axis] += steps * SHIFT
            block.bounds[2 * axis] += steps * SHIFT
            block.bounds[2 * axis + 1] += steps * SHIFT
        end = Block.waveforms_start.offset  # Every version's header has the fields before this.
        Path(f"raw/{number:02d}.laz").write_bytes(bytes(block)[:end] + data[end:])


def contents(folder: str) -> dict:
    points = size = 0
    for file in Path(folder).glob("*.laz"):
        with laspy.open(file) as reader:
            points, size = points + reader.header.point_count, size + file.stat().st_size
    return {"Points": f"{points:,}", "MB": size / 1e6, "Bytes a point": size / points}


def with_pdal() -> float:
    os.mkdir("pdal")
    options = [
        f"--filters.sample.radius={SPACING}",
        "--writers.las.forward=all",
        "--writers.las.extra_dims=all",
    ]
    names = sorted(os.listdir("raw"))
    return cpu_seconds_of(
        *(["pdal", "translate", f"raw/{n}", f"pdal/{n}", "sample", *options] for n in names)
    )


def with_pcpipe(source: str, out: str) -> tuple[float, float]:
    distill = f"distill --in {source} --out {out}-dataset --res {SPACING}m --sampler {SAMPLER}"
    export = f"export {out}-dataset --to source --out {out}"
    return cpu_seconds_of(PCPIPE + distill.split()), cpu_seconds_of(PCPIPE + export.split())


def main(tiles: list[Path], quick: bool) -> None:
    os.environ.pop("RAY_ADDRESS", None)
    os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{Path.cwd()}/mlflow.db"
    write_corpus(tiles, QUICK_FILES if quick else FILES)
    rows = [{"Tool": "The corpus", **contents("raw")}]
    if theirs := shutil.which("pdal") and with_pdal():
        rows.append({"Tool": "PDAL", **contents("pdal"), "CPU, s": theirs})
    with_pcpipe("raw/00.laz", "warm")  # This compiles the kernels, and makes the store.
    distill, export = with_pcpipe("raw", "thinned")
    times = {"CPU, s": distill + export, "distill": distill, "export": export}
    speed = {"Speed-up": theirs / (distill + export)} if theirs else {}
    print_table([*rows, {"Tool": f"pcpipe, {SAMPLER}", **contents("thinned"), **times, **speed}])


if __name__ == "__main__":
    given = arguments(__doc__, "TILE.laz")
    paths = [Path(path).resolve() for path in given.inputs]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        if not paths:
            write_scan("tile.laz", 1, is_shuffled=False)
        main(paths or [Path("tile.laz")], given.quick)
