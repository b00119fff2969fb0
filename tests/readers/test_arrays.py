"""NumPy and HDF5 files."""

import h5py
import numpy as np
import pytest

from pcpipe.cloud import Reject
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.fs import locate
from pcpipe.readers import arrays, count_clouds
from readers import samples
from readers.helpers import XYZ, read_all, read_one

BATCH = np.random.default_rng(0).normal(size=(7, 40, 3)).astype(np.float32)


def write_hdf5(path, **datasets):
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file.create_dataset(name, data=values, compression="gzip" if np.ndim(values) else None)


@pytest.fixture(params=[".npz", ".h5"])
def write(request, tmp_path):
    def write(**named):
        path = tmp_path / f"a{request.param}"
        (np.savez_compressed if request.param == ".npz" else write_hdf5)(path, **named)
        return path

    return write


@pytest.mark.parametrize(
    ("array", "dtype"),
    [
        (XYZ, "f8"),
        (XYZ.astype(">f4"), "f4"),
        (XYZ.astype("f2"), "f4"),
        (np.asfortranarray(XYZ), "f8"),
        (XYZ.T.copy(), "f8"),
        (XYZ[None], "f8"),
        (samples.records(">"), "f4"),
    ],
)
def test_npy_layouts(tmp_path, array, dtype):
    np.save(tmp_path / "a.npy", array)
    xyz = read_one(tmp_path / "a.npy").xyz
    np.testing.assert_array_equal(xyz, XYZ.astype(dtype), strict=True)
    assert xyz.flags.c_contiguous


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((3, 8)), "which axis.*--columns"),
        (np.zeros((50, 2)), "shape"),
        (np.zeros(30), "shape"),
        (np.zeros((0, 3)), "no points"),
        (np.array([{"x": 1}]), "pickled"),
        (np.zeros((5, 3), complex), "must be numbers"),
    ],
)
def test_npy_refusals(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        read_all(tmp_path / "a.npy")


@pytest.mark.parametrize("rows", [None, range(2, 6), range(6, 7), range(0)])
def test_batches_in_small_blocks(write, monkeypatch, rows):
    monkeypatch.setattr(arrays, "BLOCK_BYTES", 2000)
    parts = np.arange(280, dtype=np.int16).reshape(7, 40)
    names = np.array([f"shape{n}".encode() for n in range(7)])
    path = write(data=BATCH, label=np.arange(7)[:, None], name=names, pid=parts, normal=-BATCH)
    assert count_clouds(locate(path), ReadOptions())[:2] == (7, 280)
    for row, cloud in zip(range(7) if rows is None else rows, read_all(path, rows), strict=True):
        assert (cloud.id, cloud.label) == (f"shape{row}", row)
        np.testing.assert_array_equal(cloud.xyz, BATCH[row], strict=True)
        np.testing.assert_array_equal(cloud.attributes["pid"], parts[row], strict=True)
        np.testing.assert_array_equal(cloud.attributes["normal"], -BATCH[row])


def test_labels_per_point_and_extra_channels(write):
    data = np.concatenate([BATCH, BATCH + 5], axis=2)
    cloud = read_all(write(data=data, label=np.ones((7, 40), np.uint8)))[3]
    assert cloud.label is None
    assert list(cloud.attributes) == ["column_4", "column_5", "column_6", "label"]
    np.testing.assert_array_equal(cloud.attributes["column_5"], data[3, :, 4])


def test_one_cloud_with_its_label(write):
    cloud = read_one(write(pos=XYZ, label=4, seg=samples.LABELS))
    assert (cloud.label, list(cloud.attributes)) == (4, ["seg"])


def test_axes_stored_apart(write):
    np.testing.assert_array_equal(read_one(write(**dict(zip("xyz", XYZ.T, strict=True)))).xyz, XYZ)


def test_a_bad_label_rejects_its_row_alone(write):
    items = read_all(write(data=BATCH[:3], label=[1.0, np.nan, 2.0]), range(1, 3))
    assert items[0] == Reject("", "the label nan is not a whole number", 1)
    assert items[1].label == 2


def test_unknown_arrays_are_listed(write):
    with pytest.raises(InputError, match=r"\(one, two\)"):
        read_all(write(one=XYZ, two=XYZ))


@pytest.mark.parametrize("how", ["link", "storage", "virtual"])
def test_hdf5_never_reaches_other_files(tmp_path, how):
    other = str(tmp_path / "other.h5")
    write_hdf5(other, data=XYZ)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if how == "link":
            file["data"] = h5py.ExternalLink(other, "data")
        elif how == "storage":
            file.create_dataset("data", (5, 3), "f4", external=[(other, 0, 60)])
        else:
            layout = h5py.VirtualLayout(XYZ.shape, XYZ.dtype)
            layout[:] = h5py.VirtualSource(other, "data", XYZ.shape)
            file.create_virtual_dataset("data", layout)
    with pytest.raises(InputError, match="not followed"):
        read_all(tmp_path / "a.h5")


FRAME = np.arange(12 * 40 * 3, dtype=np.float32).reshape(12, 40, 3)


@pytest.mark.parametrize("frame", [FRAME, FRAME.transpose(2, 0, 1), np.asfortranarray(FRAME)])
def test_an_organised_frame_is_one_cloud_row_by_row(tmp_path, frame):
    np.save(tmp_path / "a.npy", frame)
    (cloud,) = read_all(tmp_path / "a.npy", organised=True)
    np.testing.assert_array_equal(cloud.xyz, FRAME.reshape(-1, 3))


def test_a_batch_of_organised_frames_keeps_its_masks(write):
    masks = np.arange(2 * 12 * 40).reshape(2, 12, 40)
    path = write(points=np.stack([FRAME, FRAME + 1]), mask=masks, label=np.array([3, 4]))
    (cloud,) = read_all(path, range(1, 2), organised=True)
    np.testing.assert_array_equal(cloud.xyz, FRAME.reshape(-1, 3) + 1)
    assert (cloud.label, cloud.attributes["mask"].tolist()) == (4, masks[1].ravel().tolist())
    with pytest.raises(InputError, match="--organised"):
        read_all(path)
