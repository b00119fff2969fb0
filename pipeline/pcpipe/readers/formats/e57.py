"""E57 files, a posed cloud per scan.

This uses pye57's binding of libE57 directly. Its `read_scan` narrows colours to bytes and drops
times and normals, and its `E57` class can delete a file that it fails to open.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from pcpipe.cloud import E57_NORMALS, Cloud, Georeference, Reject
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError, UsageError
from pcpipe.readers.base import Contents, InputFile, check_claim, check_points, rows_within
from pcpipe.readers.crs import describe_crs
from pcpipe.readers.pose import pose_matrix, transform

try:
    from pye57 import libe57
except ImportError as error:
    raise UsageError("reading E57 needs an extra: pip install 'pcpipe[e57]'") from error

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_INTEGERS = [np.dtype(code) for code in ("u1", "i1", "u2", "i2", "u4", "i4", "i8")]


def count(source: InputFile, options: ReadOptions) -> Contents:
    with _open(source) as file:
        sizes = [scan["points"].childCount() for scan in _scans(file)]
        return Contents(len(sizes), sum(sizes))


def read(source: InputFile, options: ReadOptions, rows: range | None) -> Iterator[Cloud | Reject]:
    size = source.location.size()
    with _open(source) as file:
        root, scans = file.root(), _scans(file)
        crs = root["coordinateMetadata"].value() if root.isDefined("coordinateMetadata") else ""
        place = describe_crs(crs)
        # E57 coordinates are metres, whatever the CRS that the file names.
        georeference = Georeference(place.crs if place else None)
        for row in rows_within(rows, len(scans)):
            try:
                cloud = _posed(_read_fields(file, scans[row]["points"], size), _pose(scans[row]))
            except InputError as error:
                if len(scans) == 1:
                    raise
                yield Reject("", str(error), row)
            else:
                cloud.georeference = georeference
                yield cloud


@contextmanager
def _open(source: InputFile) -> Iterator[Any]:
    with source.location.on_disk() as path:
        with open(path, "rb") as stream:
            if stream.read(8) != b"ASTM-E57":
                raise InputError("does not start with an E57 header")
        with closing(libe57.ImageFile(path, "r")) as file:
            yield file


def _scans(file: Any) -> list[Any]:
    scans = file.root()["data3D"]
    return [scans[index] for index in range(scans.childCount())]


def _read_fields(file: Any, points: Any, file_size: int) -> dict[str, np.ndarray]:
    count, prototype = points.childCount(), libe57.StructureNode(points.prototype())
    check_claim(f"{count:,} points", count // 8, file_size)  # At a bit each.
    check_points(count)
    if not count:
        raise InputError("holds no points")
    names = [prototype.get(index).elementName() for index in range(prototype.childCount())]
    dtypes = {name: dtype for name in names if (dtype := _dtype(prototype[name])) is not None}
    # The binding mistakes the size of 32-bit integers, so those are read as long long.
    fields = {
        name: np.empty(count, dtype if dtype.char in "bBhHfd" else "q")
        for name, dtype in dtypes.items()
    }
    buffers = libe57.VectorSourceDestBuffer()
    for name, values in fields.items():
        buffers.append(libe57.SourceDestBuffer(file, name, values, count, True, True))
    with closing(points.reader(buffers)) as reader:
        if (held := reader.read()) != count:
            raise InputError(f"claims {count:,} points, but holds {held:,}")
    return {name: values.astype(dtypes[name], copy=False) for name, values in fields.items()}


def _dtype(node: Any) -> np.dtype | None:
    if isinstance(node, libe57.IntegerNode):
        low, high = node.minimum(), node.maximum()
        return next(d for d in _INTEGERS if np.iinfo(d).min <= low and high <= np.iinfo(d).max)
    if isinstance(node, libe57.FloatNode) and node.precision() == libe57.E57_SINGLE:
        return np.dtype(np.float32)
    return (
        np.dtype(float) if isinstance(node, libe57.FloatNode | libe57.ScaledIntegerNode) else None
    )


def _pose(scan: Any) -> np.ndarray:
    def number(path: str, default: float) -> float:
        return scan[path].value() if scan.isDefined(path) else default

    rotation = [number(f"pose/rotation/{part}", float(part == "w")) for part in "wxyz"]
    return pose_matrix(rotation, [number(f"pose/translation/{axis}", 0) for axis in "xyz"])


def _posed(fields: dict[str, np.ndarray], pose: np.ndarray) -> Cloud:
    states = {kind: fields.pop(f"{kind}InvalidState", None) for kind in ("cartesian", "spherical")}
    is_cartesian = all(name in fields for name in _CARTESIAN)
    if not is_cartesian and not all(name in fields for name in _SPHERICAL):
        raise InputError("the scan has neither Cartesian nor spherical coordinates")
    state = states["cartesian" if is_cartesian else "spherical"]
    if state is not None and state.any():
        if not (valid := np.flatnonzero(state == 0)).size:
            raise InputError("holds no valid points")
        fields = {name: values[valid] for name, values in fields.items()}

    if is_cartesian:
        axes = [fields.pop(name) for name in _CARTESIAN]
    else:
        distance, azimuth, elevation = (fields.pop(name).astype(float) for name in _SPHERICAL)
        flat = distance * np.cos(elevation)
        axes = [flat * np.cos(azimuth), flat * np.sin(azimuth), distance * np.sin(elevation)]
    is_single = all(axis.dtype == np.float32 for axis in axes)
    xyz = np.stack(axes, axis=1, dtype=np.float32 if is_single else np.float64)
    if all(name in fields for name in E57_NORMALS):
        turned = pose[:3, :3] @ [fields[name] for name in E57_NORMALS]
        fields |= {n: v.astype(fields[n].dtype) for n, v in zip(E57_NORMALS, turned, strict=True)}
    return Cloud(transform(xyz, pose), fields)
