"""Time small, warm commands, whose cost is mostly starting, beside other versions of pcpipe.

    python benchmarks/startup.py [--quick] [FOLDER ...]

Each FOLDER is the `pipeline` folder of another version. The versions take turns, each with its own
MLflow store. Times are the least of several tries, on ten files of 2,048 points. The last row only
imports MLflow and opens a store, which any command that records a run must do.
"""

import compileall
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import clouds
import pcpipe
from timing import arguments, cpu_seconds_of, print_table

FILES = 10
DISTILL = "-m pcpipe -q distill --in ../raw --res 32,256,1024 --out"
COMMANDS = {
    "distill": f"{DISTILL} out",
    "export": "-m pcpipe -q export sampled --to ply --out out",
    "verify": "-m pcpipe -q verify sampled",
    "MLflow alone": "-c __import__('mlflow').MlflowClient('sqlite:///.pcpipe/mlflow.db')",
}


def seconds(command: str, source: Path, folder: Path) -> tuple[float, float]:
    """The CPU and wall time of Python with these arguments, and this version of pcpipe."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    environment = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"}
    environment["PYTHONPATH"] = os.pathsep.join([str(source), os.environ.get("PYTHONPATH", "")])
    environment["MLFLOW_DISABLE_TELEMETRY"] = "true"
    started = time.perf_counter()
    cpu = cpu_seconds_of([sys.executable, *command.split()], cwd=folder, env=environment)
    return cpu, time.perf_counter() - started


def main(scratch: Path, others: list[str], tries: int) -> None:
    (scratch / "raw").mkdir()
    for number, cloud in enumerate(clouds.generate("object", 2048, FILES)):
        np.save(scratch / "raw" / f"{number}.npy", cloud)
    sources = {"This version": Path(pcpipe.__file__).parents[1]}
    sources |= {other: Path(other).absolute() for other in others}
    places = {name: (path, Path(tempfile.mkdtemp(dir=scratch))) for name, path in sources.items()}
    for source, folder in places.values():
        compileall.compile_dir(source / "pcpipe", quiet=1)  # As an installation does.
        seconds(f"{DISTILL} sampled", source, folder)
    rows = []
    for title, command in COMMANDS.items():
        turns = [[seconds(command, *place) for place in places.values()] for _ in range(tries)]
        for name, (cpu, wall) in zip(places, np.min(turns, axis=0), strict=True):
            rows.append({"Command": title, "Version": name, "CPU, s": cpu, "Wall, s": wall})
    print_table(rows)


if __name__ == "__main__":
    given = arguments(__doc__, "FOLDER")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), given.inputs, 1 if given.quick else 3)
