"""Time the first `distill` after an install: no kernel is compiled, and there is no MLflow store.

    python benchmarks/cold.py [CORPUS [OTHER]]

The default corpus is 50 generated OFF meshes. OTHER is the `pipeline` folder of another version of
pcpipe, which is timed in turn. Times are the least CPU time of two runs of the whole command.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

import pcpipe
from timing import cpu_seconds_of, print_table

MESHES, TRIES = 50, 2


def write_meshes(folder: Path) -> Path:
    for seed in range(MESHES):
        vertices = np.random.default_rng(seed).normal(size=(1000, 3))
        vertices /= np.linalg.norm(vertices, axis=1, keepdims=True)
        faces = ConvexHull(vertices).simplices
        with (folder / f"{seed}.off").open("w") as file:
            file.write(f"OFF\n{len(vertices)} {len(faces)} 0\n")
            np.savetxt(file, vertices, "%.6f")
            np.savetxt(file, faces, "3 %d %d %d")
    return folder


def first_and_second(corpus: Path, source: Path) -> list[float]:
    command = [sys.executable, "-m", "pcpipe", "--quiet", "distill", "--in", str(corpus)]
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {
            "PYTHONPATH": str(source),
            "NUMBA_CACHE_DIR": empty,
            "MLFLOW_TRACKING_URI": f"sqlite:///{empty}/mlflow.db",
        }
        return [
            cpu_seconds_of(
                [*command, "--out", out, "--res", "32,256,1024"], cwd=empty, env=environment
            )
            for out in ("first", "second")
        ]


if __name__ == "__main__":
    given = [Path(each).resolve() for each in sys.argv[1:]]
    sources = [Path(pcpipe.__file__).parents[1], *given[1:]]
    with tempfile.TemporaryDirectory() as scratch:
        meshes = given[0] if given else write_meshes(Path(scratch))
        times = np.min([[first_and_second(meshes, s) for s in sources] for _ in range(TRIES)], 0)
    print_table(
        [
            {"Version": source, "First, CPU s": first, "Second, CPU s": second}
            for source, (first, second) in zip(sources, times, strict=True)
        ]
    )
