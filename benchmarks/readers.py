"""Time each reader beside the best library for its format, on generated files.

    python benchmarks/readers.py [--quick] [FORMAT ...]

Needs the `bench` and `e57` extras. Times are the least of several, in CPU seconds. Both
sides end with arrays of points, so for a mesh both sample its surface.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import h5py
import laspy
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet
import pye57
import trimesh
from pypcd4 import Encoding, PointCloud

from pcpipe.config import ReadOptions
from pcpipe.fs import locate
from pcpipe.readers import read_file
from timing import arguments, cpu_seconds, print_table

POINTS, QUICK_POINTS = 700_000, 50_000
REPEATS = 3


class Case(NamedTuple):
    file: str
    write: Callable[[str], Any]
    peer: str
    peer_read: Callable[[str], Any]


def cases(quick: bool) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    xyz = rng.normal(size=(QUICK_POINTS if quick else POINTS, 3)).cumsum(axis=0).astype(np.float32)
    sphere = trimesh.creation.icosphere(5 if quick else 7)  # 20,480 or 327,680 triangles.
    table = pa.table(dict(zip("xyz", xyz.T, strict=True)))

    def load(path: str) -> Any:
        if path.endswith(("binary.ply", "ascii.ply")):
            return trimesh.load(path, process=False)
        return trimesh.load_mesh(path, process=False).sample(ReadOptions().mesh_points)

    for name, shape, settings in (
        ("mesh.off", sphere, {}),
        ("mesh.obj", sphere, {}),
        ("mesh.stl", sphere, {}),
        ("mesh.glb", sphere, {}),
        ("mesh.ply", sphere, {}),
        ("binary.ply", trimesh.PointCloud(xyz), {}),
        ("ascii.ply", trimesh.PointCloud(xyz), {"encoding": "ascii"}),
    ):
        yield Case(name, lambda p, s=shape, k=settings: s.export(p, **k), "trimesh", load)
    for encoding in (Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED):
        yield Case(
            f"{encoding.value}.pcd",
            lambda path, e=encoding: PointCloud.from_xyz_points(xyz).save(path, e),
            "pypcd4",
            lambda path: PointCloud.from_path(path).numpy(("x", "y", "z")),
        )
    for name in ("scan.las", "scan.laz"):
        yield Case(name, lambda path: write_las(path, xyz), "laspy", read_las)
    yield Case(
        "scan.e57",
        lambda path: write_e57(path, xyz),
        "pye57",
        lambda path: pye57.E57(path).read_scan(0, ignore_missing_fields=True),
    )
    yield Case(
        "points.csv",
        lambda path: np.savetxt(path, xyz, "%.6f", ",", header="x,y,z", comments=""),
        "pyarrow.csv",
        lambda path: np.column_stack(pa.csv.read_csv(path).columns),
    )
    yield Case("points.xyz", lambda path: np.savetxt(path, xyz, "%.6f"), "numpy", np.loadtxt)
    yield Case("points.npy", lambda path: np.save(path, xyz), "numpy", np.load)
    yield Case(
        "clouds.h5",
        lambda path: write_hdf5(path, xyz.reshape(-1, 100, 3)),
        "h5py",
        lambda path: list(zip(*(array[:] for array in h5py.File(path).values()), strict=True)),
    )
    for name, write, read in (
        ("points.parquet", pa.parquet.write_table, pa.parquet.read_table),
        ("points.arrow", pa.feather.write_feather, pa.feather.read_table),
    ):
        yield Case(
            name,
            lambda path, write=write: write(table, path),
            "pyarrow",
            lambda path, read=read: np.column_stack(read(path).columns),
        )


def write_las(path: str, xyz: np.ndarray) -> None:
    scan = laspy.create(point_format=3)
    scan.x, scan.y, scan.z = xyz.T
    scan.gps_time = np.arange(len(xyz)) * 1e-5
    scan.write(path)


def read_las(path: str) -> list[np.ndarray]:
    scan = laspy.read(path)
    return [scan.xyz, *(np.array(scan[n]) for n in list(scan.point_format.dimension_names)[3:])]


def write_e57(path: str, xyz: np.ndarray) -> None:
    with pye57.E57(path, "w") as file:
        file.write_scan_raw({f"cartesian{a}": v for a, v in zip("XYZ", xyz.T, strict=True)})


def write_hdf5(path: str, clouds: np.ndarray) -> None:
    with h5py.File(path, "w") as file:
        file["data"], file["label"] = clouds, np.zeros((len(clouds), 1), np.uint8)


def read_with_pcpipe(path: str) -> list[Any]:
    return list(read_file(locate(path), ReadOptions()))


def main(quick: bool, suffixes: list[str]) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(quick):
            if suffixes and not case.file.endswith(tuple(suffixes)):
                continue
            case.write(path := f"{folder}/{case.file}")
            ours, theirs = (
                cpu_seconds(partial(f, path), REPEATS) for f in (read_with_pcpipe, case.peer_read)
            )
            peer = {"Library": case.peer, "Library, ms": 1e3 * theirs, "Speed-up": theirs / ours}
            rows.append({"File": case.file, "pcpipe, ms": 1e3 * ours, **peer})
    print_table(rows)


if __name__ == "__main__":
    given = arguments(__doc__, "FORMAT")
    main(given.quick, given.inputs)
