"""PLY, PCD and bare sweeps."""

import numpy as np
import pytest

from pcpipe.errors import InputError
from readers import samples
from readers.helpers import XYZ, read_one
from support import save


@pytest.mark.parametrize("name", samples.POINT_FILES)
def test_attributes_keep_their_points_and_dtypes(tmp_path, name):
    cloud = read_one(save(tmp_path / name, samples.POINT_FILES[name]))
    np.testing.assert_array_equal(cloud.xyz, XYZ)
    assert cloud.xyz.dtype == (np.float64 if "ascii" in name else np.float32)
    assert list(cloud.attributes) == ["label", "time"]
    for field, values in cloud.attributes.items():
        np.testing.assert_array_equal(values, samples.records()[field], strict=True)


@pytest.mark.parametrize("name", samples.POINT_FILES)
def test_truncation_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="truncated"):
        read_one(save(tmp_path / name, samples.POINT_FILES[name][:-100]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ply", b"", "empty"),
        ("a.ply", b"ply\nformat ascii 1.0\nelement vertex 0\nend_header\n", "no points"),
        ("a.ply", b"ply\nformat ascii 1.0\nproperty float x\nend_header\n", "line 3"),
        ("a.ply", b"ply\n" + b"comment\n" * 200_000, "no end_header within"),
        ("a.ply", samples.ply_points("ascii", 49), "line 59: more rows"),
        ("a.ply", samples.ply_points("ascii").replace(b" 6 1.1", b" 600 1.1"), "line 11: .*uint8"),
        ("a.pcd", samples.pcd("ascii").replace(b" 6 1.1", b" 6"), "line 8: expected 5"),
        ("a.pcd", samples.pcd("binary").replace(b"x y z", b"a b c"), "no x, y and z"),
    ],
    ids=range(8),
)
def test_faults_name_their_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_one(save(tmp_path / name, content))


def test_pcd_padding_counts_and_nan_rows(tmp_path):
    table = np.arange(14, dtype="<f4").reshape(2, 7)
    table[0, :3] = np.nan
    header = b"FIELDS x y z _ pair _\nSIZE 4 4 4 1 4 1\nTYPE F F F U F U\nCOUNT 1 1 1 4 2 4\n"
    content = header + b"WIDTH 1\nHEIGHT 2\nDATA binary\n" + table.tobytes()
    cloud = read_one(save(tmp_path / "a.pcd", content))
    assert cloud.xyz.tobytes() == table[:, :3].tobytes()
    assert {k: v.tolist() for k, v in cloud.attributes.items()} == {"pair": [[4, 5], [11, 12]]}


@pytest.mark.parametrize("encoding", samples.PLY_ENCODINGS)
def test_ply_points_in_an_element_of_another_name(tmp_path, encoding):
    content = samples.ply_points(encoding).replace(b"element vertex", b"element testing")
    cloud = read_one(save(tmp_path / "a.ply", content))
    np.testing.assert_array_equal(cloud.xyz, XYZ)
    assert list(cloud.attributes) == ["label", "time"]


SWEEP = np.arange(20, dtype="<f4").tobytes()  # Four rows of five, or five of four.


@pytest.mark.parametrize(
    ("name", "columns", "attributes"),
    [
        ("velodyne/0.bin", None, ["intensity"]),
        ("velodyne_points/data/0.bin", None, ["intensity"]),
        ("sweep.pcd.bin", None, ["intensity", "ring"]),
        ("velodyne/0.bin", ("x", "y", "z", "i", "t"), ["i", "t"]),
    ],
)
def test_sweep_columns_come_from_layout_or_option(tmp_path, name, columns, attributes):
    cloud = read_one(save(tmp_path / name, SWEEP), columns=columns)
    assert list(cloud.attributes) == attributes
    assert cloud.xyz[1, 0] == 3 + len(attributes)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("0.bin", SWEEP[:16], "--columns"), ("velodyne/0.bin", SWEEP[:-4], "truncated")],
)
def test_ambiguous_or_truncated_sweep(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_one(save(tmp_path / name, content))
