"""`export`: where its files go, what they keep, and how it goes on after an interruption."""

import os
from itertools import count

import h5py
import laspy
import numpy as np
import pytest

import pcpipe
from las_files import geotiff_records, make_las, saved
from pcpipe.errors import UsageError
from support import blob, items, save, save_blobs, table


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def interrupt(monkeypatch, writes, *arguments):
    replace, calls = os.replace, count()

    def limited(*paths):
        if next(calls) >= writes:
            raise KeyboardInterrupt
        replace(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", limited)
        with pytest.raises(KeyboardInterrupt):
            pcpipe.export(*arguments)


@pytest.mark.parametrize("writes", [0, 1, 3])
def test_an_interrupted_export_goes_on(raw, out, tmp_path, monkeypatch, writes):
    pcpipe.distill(save_blobs(raw, 5), out, 4)
    pcpipe.export(out, tmp_path / "whole", "ply")
    interrupt(monkeypatch, writes, out, folder := tmp_path / "ply", "ply")
    save(folder / f".{'a' * 32}.partial", "of a killed write")
    done = {path: path.stat().st_ino for path in folder.glob("*.ply")}
    assert pcpipe.export(out, folder, "ply").files == 5
    assert contents(folder) == contents(tmp_path / "whole")
    assert {path: path.stat().st_ino for path in done} == done


def test_a_file_that_a_power_cut_emptied_is_written_again(raw, out, tmp_path, monkeypatch):
    pcpipe.distill(save_blobs(raw, 5), out, 4)
    pcpipe.export(out, tmp_path / "whole", "ply")
    interrupt(monkeypatch, 3, out, folder := tmp_path / "ply", "ply")
    next(folder.glob("*.ply")).write_bytes(b"")
    pcpipe.export(out, folder, "ply")
    assert contents(folder) == contents(tmp_path / "whole")


def test_two_exports_are_never_mixed(raw, out, tmp_path, monkeypatch):
    pcpipe.distill(save_blobs(raw, 5), out, [4, 8])
    interrupt(monkeypatch, 3, out, folder := tmp_path / "ply", "ply")
    before = contents(folder)
    with pytest.raises(UsageError, match="unfinished export with another --res"):
        pcpipe.export(out, folder, "ply", 4)
    pcpipe.distill(raw, out, [4, 8], "random", overwrite=True)
    with pytest.raises(UsageError, match="unfinished export with another dataset"):
        pcpipe.export(out, folder, "ply")
    assert contents(folder) == before


def test_a_users_folder_is_left_as_it_was(raw, out):
    pcpipe.distill(save_blobs(raw, 1), out, 4)
    before = contents(raw)
    for target in (raw, raw / "000.npy"):
        with pytest.raises(UsageError, match="not empty"):
            pcpipe.export(out, target, "ply")
    assert contents(raw) == before


def test_classes_and_splits_that_no_folder_gave_are_kept(raw, out, tmp_path):
    save(raw / "shape_names.txt", "cup\nmug\n")
    with h5py.File(raw / "ply_data_train0.h5", "w") as file:
        file["data"], file["label"] = np.stack([blob(0), blob(1)]), [[1], [0]]
    pcpipe.distill(raw, out, 4)
    pcpipe.export(out, tmp_path / "ply", "ply")
    assert [(c.id, c.class_name, c.split) for c in pcpipe.read(tmp_path / "ply")] == [
        ("cup/train/ply_data_train0_1.ply", "cup", "train"),
        ("mug/train/ply_data_train0_0.ply", "mug", "train"),
    ]


@pytest.mark.usefixtures("small_shards")
def test_hdf5_holds_each_clouds_own_values(raw, out, tmp_path):
    """The first part is copied as it is stored. The others mix attributes, or lie far away."""
    for seed in range(11):
        cloud = {"xyz": blob(seed, 5 + seed) + (np.float64(1e6) if seed == 9 else 0)}
        cloud |= {} if seed == 6 else {"normals": blob(seed + 20, 5 + seed)}
        save(raw / f"{seed:02d}_{'test' if seed % 3 else 'train'}.npz", cloud)
    rows = (f"{path.name},a,{path.stem[3:]}\n" for path in raw.iterdir())
    pcpipe.distill(save(raw / "all.csv", "path,label,split\n" + "".join(rows)), out, 8)
    pcpipe.export(out, tmp_path / "h5", "hdf5")
    expected = items(out, exact=True)
    for path in (tmp_path / "h5").glob("*.h5"):
        with h5py.File(path) as file:
            for i, name in enumerate(file["name"]):
                item = expected.pop(name.decode())
                np.testing.assert_array_equal(file["data"][i], item["xyz"])
                np.testing.assert_array_equal(file["normal"][i], *item["attributes"].values())
                assert (file["count"][i], *file["label"][i]) == (item["count"], item["label"])
    assert not expected


def test_a_scan_comes_back_whole_but_for_its_withheld_points(raw, out, tmp_path):
    scan = make_las(vlrs=geotiff_records({1024: 1, 3072: 32115, 3076: 9003}))
    scan.x = np.r_[0, scan.x[1:]]  # Far from the rest, so that float32 cannot hold them all.
    scan.intensity, scan.withheld = np.arange(40), np.arange(40) >= 35
    saved(scan, raw / "a.las")
    pcpipe.distill(raw, out, 64)
    assert table(out)[0]["points_dropped"] == 5
    pcpipe.export(out, tmp_path / "laz", "laz")
    exported = laspy.read(tmp_path / "laz" / "a.laz")
    assert exported.vlrs[0].record_data_bytes() == scan.vlrs[0].record_data_bytes()
    ordered = np.sort(exported.points.array, order="intensity")
    np.testing.assert_array_equal(ordered, scan.points.array[:35])
