"""Columns that a file does not name are guessed only where its values agree."""

import numpy as np
import pytest

from pcpipe.errors import InputError
from readers.helpers import read_one
from support import save

N = 420
RANDOM = np.random.default_rng(0)
ROOM = RANDOM.random((N, 3)) * [8, 6, 3]
STREET = RANDOM.normal(size=(N, 3)) * [20, 20, 1] - [0, 0, 1]
SURVEY = ROOM + np.array([6e5, 5.2e6, 310])
FRACTION, BYTES, ROWS = RANDOM.random(N), RANDOM.integers(0, 256, (N, 3)), np.arange(N)
NORMALS = STREET / np.linalg.norm(STREET, axis=1, keepdims=True)


def spinning():
    """Sixteen beams that fire low and high by turns, of which the high ones meet nothing near."""
    pitch = np.radians(np.tile(np.c_[-15:0:2, 1:16:2].ravel(), 100))
    yaw = np.linspace(0, 2 * np.pi, 100).repeat(16) + 0.01
    reach = np.where(pitch < 0, -1.7 / np.sin(pitch), 60)
    return reach[:, None] * np.c_[np.cos(yaw), np.sin(yaw), np.tan(pitch)]


def sweep(tmp_path, table, name="velodyne/0.bin", dtype="<f4"):
    return save(tmp_path / name, table.astype(dtype).tobytes())


@pytest.mark.parametrize("xyz", [ROOM, STREET])
@pytest.mark.parametrize(
    "rest",
    [
        np.empty((N, 0)),
        np.c_[BYTES[:, 0], ROWS % 32],
        np.c_[FRACTION, 0 * ROWS],
        np.c_[FRACTION, FRACTION / 2, np.full(N, 1.5e15)],
        np.c_[FRACTION, FRACTION[::-1], np.full(N, -1)],
        BYTES,
        np.c_[STREET[::-1], 0 * ROWS],
        np.c_[FRACTION, BYTES, ROWS % 2],
        np.c_[FRACTION, NORMALS, FRACTION],
        np.c_[FRACTION, NORMALS, BYTES, ROWS % 64, FRACTION[::-1], 0 * ROWS, BYTES[::-1]],
        np.c_[FRACTION, RANDOM.random((N, 12))],
    ],
    ids=[
        "xyz",
        "ring",
        "lag",
        "waymo",
        "flags",
        "colours",
        "radar",
        "eight",
        "normals",
        "sixteen",
        "features",
    ],
)
def test_sweeps_of_another_width_are_refused_until_named(tmp_path, xyz, rest):
    path = sweep(tmp_path, np.c_[xyz, rest])
    with pytest.raises(InputError, match="--columns"):
        read_one(path)
    names = ("x", "y", "z", *"abcdefghijklm"[: rest.shape[1]])
    np.testing.assert_array_equal(read_one(path, columns=names).xyz, xyz.astype("f4"))


@pytest.mark.parametrize(("name", "dtype"), [("a.pcd.bin", "<f4"), ("velodyne/0.bin", "<f8")])
def test_four_columns_under_another_name_or_type_are_refused(tmp_path, name, dtype):
    with pytest.raises(InputError, match="--columns"):
        read_one(sweep(tmp_path, np.c_[STREET, FRACTION], name, dtype))


@pytest.mark.parametrize("brightest", [0, 1, 255, 65535, -20])
@pytest.mark.parametrize("gap", [None, 0, np.nan, np.inf])
@pytest.mark.parametrize("xyz", [ROOM, STREET, SURVEY, spinning()], ids=range(4))
def test_true_sweeps_are_read(tmp_path, xyz, gap, brightest):
    table = np.c_[xyz, np.resize(FRACTION, len(xyz)) * brightest]
    if gap is not None:
        table[1::2, :3] = gap
    np.testing.assert_array_equal(read_one(sweep(tmp_path, table)).xyz, table[:, :3].astype("f4"))


@pytest.fixture(params=["a.txt", "a.npy"])
def write(request, tmp_path):
    def write(*columns):
        path = tmp_path / request.param
        (np.save if path.suffix == ".npy" else np.savetxt)(path, np.column_stack(columns))
        return path

    return write


@pytest.mark.parametrize("xyz", [ROOM, STREET, SURVEY, ROOM / 10], ids=range(4))
@pytest.mark.parametrize(
    "lead",
    [
        ROWS,
        RANDOM.permutation(N),
        ROWS // 100,
        0 * ROWS,
        ROWS * 1e-4,
        np.sort(FRACTION) / 10,
        1.7e9 + FRACTION,
        1.7e18 + ROWS // 16 * 1e5,
        385_000 + FRACTION,
    ],
    ids=["rows", "ids", "frames", "batch", "ticks", "seconds", "epoch", "nanoseconds", "week"],
)
def test_a_time_or_number_never_becomes_x(write, lead, xyz):
    path = write(lead, xyz)
    with pytest.raises(InputError, match="--columns"):
        read_one(path)
    np.testing.assert_array_equal(read_one(path, columns=("t", "x", "y", "z")).xyz, xyz)


def test_a_pixel_never_becomes_x_and_y(write):
    with pytest.raises(InputError, match="--columns"):
        read_one(write(ROWS // 20, ROWS % 20, ROOM))


SORTED = ROOM[np.argsort(ROOM[:, 0])]
GRID = np.c_[ROWS // 20, ROWS % 20, FRACTION]


@pytest.mark.parametrize(
    ("xyz", "rest"),
    [
        (SORTED, FRACTION),
        (SORTED, BYTES),
        (SORTED, NORMALS),
        (GRID, STREET[:, 0]),
        (GRID / 2, STREET[:, 0]),
        (SURVEY, 1.7e9 + ROWS / 7),
        (ROOM + np.array([4.2e6, 1.7e5, 4.78e6]), STREET[:, 0]),
        (np.round(STREET * 1000), ROWS),
    ],
    ids=range(8),
)
def test_sorted_gridded_and_distant_clouds_are_read(write, xyz, rest):
    np.testing.assert_array_equal(read_one(write(xyz, rest)).xyz, xyz)
