"""Small LAS files written by laspy, and PDAL as a second reader of them."""

import json
import shutil
import struct
import subprocess

import laspy
import numpy as np
import pytest
from laspy.vlrs.vlrlist import VLRList

UTM = np.array([500_000.0, 4_500_000.0, 100.0])

needs_pdal = pytest.mark.skipif(not shutil.which("pdal"), reason="PDAL is not installed")


def make_las(count=40, point_format=1, extra=(), vlrs=(), evlrs=(), at=UTM):
    """A scan on a 1 cm grid, in the first version that has its point format."""
    header = laspy.LasHeader(point_format=point_format, version="1.4" if evlrs else None)
    header.offsets = at
    header.add_extra_dims(list(extra))
    header.vlrs.extend(vlrs)
    scan = laspy.LasData(header)
    scan.xyz = at + np.random.default_rng(0).random((count, 3)) * 20
    if evlrs:
        scan.evlrs = VLRList(evlrs)
    return scan


def saved(scan, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    scan.write(path)
    return path


def geotiff_records(keys):
    """Floats go in the record of doubles, and codes in the directory itself."""
    entries, doubles = [1, 1, 0, len(keys)], []
    for key, value in sorted(keys.items()):
        if isinstance(value, float):
            entries += [key, 34736, 1, len(doubles)]
            doubles.append(value)
        else:
            entries += [key, 0, 1, value]
    contents = {34735: np.array(entries, "<u2"), 34736: np.array(doubles, "<f8")}
    return [laspy.VLR("LASF_Projection", n, "", v.tobytes()) for n, v in contents.items() if v.size]


def patch(path, offset, format, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into(format, data, offset, *values)
    path.write_bytes(data)
    return path


def pdal(*arguments):
    command = ["pdal", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def pdal_metadata(path):
    return json.loads(pdal("info", "--metadata", path))["metadata"]


def pdal_points(path):
    """Every dimension as PDAL reads it, by PDAL's names."""
    text = path.with_name(f"{path.name}.csv")
    pdal("translate", path, text, "--writers.text.precision=6", "--writers.text.quote_header=false")
    return np.genfromtxt(text, delimiter=",", names=True)
