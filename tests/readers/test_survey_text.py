"""Leica's PTX, and COLMAP's sparse points."""

import struct

import numpy as np
import pytest

from pcpipe.cloud import Reject
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.fs import locate
from pcpipe.readers import count_clouds
from readers.helpers import read_all, read_one
from support import save

# A quarter turn about z, and then a shift.
POSE = "10 20 30\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 20 30 1\n"
SCAN = f"3\n1\n{POSE}1 0 0 0.25 255 0 9\n0 0 0 0.5\n0 2 1 0.75 1 2 3\n"
POSED = [[10, 21, 30], [np.nan] * 3, [8, 20, 31]]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_ptx_scans_are_posed_and_missing_returns_are_nan(tmp_path, ending):
    text = SCAN + SCAN.replace("10 20 30", "10 20 40") + "\n"
    path = save(tmp_path / "a.ptx", text.replace("\n", ending).encode())
    assert count_clouds(locate(path), ReadOptions())[:2] == (2, 6)
    first, second = read_all(path)
    np.testing.assert_array_equal(first.xyz, POSED)
    np.testing.assert_array_equal(second.xyz, np.add(POSED, [0, 0, 10]))
    np.testing.assert_array_equal(read_all(path, range(1, 2))[0].xyz, second.xyz)
    np.testing.assert_array_equal(first.attributes["red"], np.uint8([255, 0, 1]), strict=True)
    assert first.attributes["intensity"][[0, 2]].tolist() == [0.25, 0.75]


def test_a_damaged_ptx_scan_is_rejected_alone_by_its_line(tmp_path):
    good, bad = read_all(save(tmp_path / "a.ptx", SCAN + SCAN.replace("0.75", "oops")))
    assert len(good.xyz) == 3
    assert isinstance(bad, Reject)
    assert bad.reason.startswith("line 26")


@pytest.mark.parametrize("text", [SCAN[:20], SCAN.rpartition("0 2 1")[0], "99999\n999" + SCAN[3:]])
def test_a_truncated_ptx_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"truncated|line"):
        read_one(save(tmp_path / "a.ptx", text))


COLMAP_TEXT = (
    b"# 3D point list with one line of data per point:\n"
    b"#   POINT3D_ID, X, Y, Z, R, G, B, ERROR, TRACK[] as (IMAGE_ID, POINT2D_IDX)\n"
    b"# Number of points: 2, mean track length: 1.5\n"
    b"9 1.5 2 3 255 0 7 0.5 1 4\n4 4 5 6.5 1 2 3 0.25 1 5 2 8\n"
)
COLMAP_BINARY = (
    struct.pack("<Q", 2)
    + struct.pack("<Q3d3BdQ2I", 9, 1.5, 2, 3, 255, 0, 7, 0.5, 1, 1, 4)
    + struct.pack("<Q3d3BdQ4I", 4, 4, 5, 6.5, 1, 2, 3, 0.25, 2, 1, 5, 2, 8)
)


@pytest.mark.parametrize(("suffix", "content"), [("txt", COLMAP_TEXT), ("bin", COLMAP_BINARY)])
def test_colmap_points(tmp_path, suffix, content):
    path = tmp_path / f"points3D.{suffix}"
    cloud = read_one(save(path, content))
    assert cloud.xyz.tolist() == [[1.5, 2, 3], [4, 5, 6.5]]
    assert [values[0] for values in cloud.attributes.values()] == [9, 255, 0, 7, 0.5]
    with pytest.raises(InputError):
        read_one(save(path, content[:-3]))
