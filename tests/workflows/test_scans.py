"""Georeferenced scans through tiling, `export`, `verify` and `inspect`."""

import h5py
import laspy
import numpy as np
import pyproj
import pytest
from scipy.spatial import KDTree

import pcpipe
from pcpipe.cloud import NORMAL_NAMES
from pcpipe.errors import UsageError
from support import FORMATS, SHARED, blob, items, needs_shared, save, save_blobs, table


def save_las(path, xyz, epsg, scale):
    header = laspy.LasHeader(point_format=7, version="1.4")
    header.scales, header.offsets = scale, xyz.min(axis=0).round()
    header.add_crs(pyproj.CRS(epsg))
    header.add_extra_dim(laspy.ExtraBytesParams("row", "u4"))
    las = laspy.LasData(header)
    las.xyz, las.row = xyz, np.arange(len(xyz))
    las.classification = np.where(las.row % 2, 2, 6)
    las.gps_time = 3e8 + las.row / 1000
    path.parent.mkdir(exist_ok=True)
    las.write(path)
    return laspy.read(path)


@pytest.fixture
def scan(raw):
    xyz = np.random.default_rng(0).random((6000, 3)) * [29, 19, 2] + [500_000.5, 5_400_000.5, 300]
    return save_las(raw / "site.laz", xyz, 25832, [0.001] * 3)


@pytest.mark.usefixtures("small_shards")
@pytest.mark.parametrize("format", FORMATS)
def test_tiles_index_their_source_file(scan, raw, out, format):
    assert pcpipe.distill(raw, out, 64, tile=10, format=format).clouds == 6
    assert sum(row["points"] for row in table(out)) == 6000
    item = items(out)["site.laz#x50002_y540001"]
    np.testing.assert_array_equal(item["attributes"]["row"], item["index"])
    np.testing.assert_allclose(
        item["xyz"] + item["origin"], scan.xyz[item["index"]], rtol=0, atol=1e-5
    )
    assert set(item["attributes"]["classification"]) == {2, 6}
    assert pcpipe.verify(out, raw).problems == []


def test_laz_export_keeps_records_grid_and_crs(scan, raw, out, tmp_path):
    pcpipe.distill(raw, out, 7000)
    assert pcpipe.export(out, tmp_path / "laz", "laz").files == 1
    exported = laspy.read(tmp_path / "laz" / "site.laz")
    assert exported.header.parse_crs().to_epsg() == 25832
    np.testing.assert_array_equal(exported.header.scales, scan.header.scales)
    np.testing.assert_array_equal(exported.header.offsets, scan.header.offsets)
    np.testing.assert_array_equal(np.sort(exported.points.array, order="row"), scan.points.array)


def test_a_wide_scan_comes_back_on_its_own_grid(raw, out, tmp_path):
    xyz = np.random.default_rng(0).random((500, 3)) * [2000, 2000, 50] + [400, 5_400_000, 0]
    scan = save_las(raw / "wide.las", xyz, 25832, [0.001] * 3)
    pcpipe.distill(raw, out, 500)
    pcpipe.export(out, tmp_path / "laz", "laz")
    exported = laspy.read(tmp_path / "laz" / "wide.laz")
    np.testing.assert_array_equal(np.sort(exported.points.array, order="row"), scan.points.array)


def test_degrees_are_sampled_and_measured_in_metres(raw, out):
    lonlat = np.random.default_rng(0).random((3000, 3)) * [0.01, 0.01, 5] + [24.9, 60.2, 10]
    source = save_las(raw / "a.las", lonlat, 4326, [1e-7, 1e-7, 0.01]).xyz
    pcpipe.distill(raw, out, 100)
    item = items(out)["a.las"]
    np.testing.assert_allclose(
        (item["xyz"] + item["origin"])[:, :2], source[item["index"], :2], rtol=0, atol=1e-9
    )
    metres = np.stack(
        pyproj.Transformer.from_crs(4326, 32635, always_xy=True).transform(*source.T), 1
    )
    gap, best = (
        KDTree(metres[r]).query(metres)[0].max()
        for r in (item["index"], pcpipe.sample(metres, 100))
    )
    assert table(out)[0]["hausdorff_100"] == pytest.approx(gap, rel=0.01)
    assert gap == pytest.approx(best, rel=0.1)
    assert 0.9 < np.linalg.norm(items(out, normalize=True)["a.las"]["xyz"], axis=1).max() < 1.001


@pytest.mark.parametrize("to", ["ply", "laz"])
def test_exported_files_read_back_with_every_attribute(raw, out, tmp_path, to):
    ramp = np.arange(100)
    attributes = {"intensity": ramp / 7, "flag": ramp > 9, "time": ramp + 2**40, "é x": -ramp}
    save(raw / "=1+1" / "train" / "a.npz", {"xyz": blob(0), "wide": np.ones((100, 5))} | attributes)
    save(raw / "=1+1" / "train" / "a.npy", blob(1))
    pcpipe.distill(raw, out, 16)
    pcpipe.export(out, tmp_path / to, to)
    _, cloud = pcpipe.read(tmp_path / to)
    assert (cloud.id, cloud.class_name) == (f"=1+1/train/a~2.{to}", "=1+1")
    rows = pcpipe.sample(blob(0), 16)
    np.testing.assert_allclose(cloud.xyz, blob(0)[rows], atol=1e-7)
    for values in attributes.values():
        assert any(np.array_equal(found, values[rows]) for found in cloud.attributes.values())
    assert "wide_4" in cloud.attributes


def test_ids_cannot_climb_out_of_an_export(raw, out, tmp_path):
    save(raw / "a.npz", {"xyz": np.stack([blob(0)] * 2), "name": ["../../up", "/etc/x"]})
    pcpipe.distill(raw, out, 4)
    pcpipe.export(out, tmp_path / "ply", "ply")
    assert sorted(p.name for p in (tmp_path / "ply").iterdir()) == ["_._.._up.ply", "_etc_x.ply"]
    with pytest.raises(UsageError, match="not empty"):
        pcpipe.export(out, raw, "ply")


def test_hdf5_export_is_laid_out_as_pointnet_expects(labelled, out, tmp_path):
    pcpipe.distill(labelled, out, 16)
    pcpipe.export(out, tmp_path / "h5", "hdf5", normalize=True)
    (listed,) = (tmp_path / "h5" / "test_files.txt").read_text().split()
    expected = list(items(out, split="test", normalize=True).values())
    with h5py.File(listed) as file:
        assert file["data"].dtype == np.float32
        np.testing.assert_allclose(file["data"], [item["xyz"] for item in expected], atol=1e-6)
        assert file["label"][:].tolist() == [[item["label"]] for item in expected]
    describe = lambda path: sorted((c.id, c.class_name, c.split) for c in pcpipe.read(path))  # noqa: E731
    assert describe(tmp_path / "h5") == describe(labelled)


@pytest.mark.parametrize("names", NORMAL_NAMES, ids=lambda names: names[0])
def test_normals_of_any_name_are_exported_where_pointnet_looks(raw, out, tmp_path, names):
    normals = blob(1)
    parts = normals.T if len(names) == 3 else [normals]
    save(raw / "a.npz", {"xyz": blob(0)} | dict(zip(names, parts, strict=True)))
    pcpipe.distill(raw, out, 16)
    pcpipe.export(out, tmp_path / "h5", "hdf5")
    with h5py.File(tmp_path / "h5" / "ply_data_all0.h5") as file:
        assert set(file) == {"data", "name", "count", "normal"}
        np.testing.assert_array_equal(file["normal"][0], normals[pcpipe.sample(blob(0), 16)])


@pytest.mark.parametrize("format", FORMATS)
def test_verify_finds_damage_to_any_file(raw, out, format):
    pcpipe.distill(save_blobs(raw, 2), out, 4, format=format)
    skipped = ("manifest.json", ".pcpipe-lock")
    for file in (f for f in out.rglob("*") if f.is_file() and f.name not in skipped):
        whole = file.read_bytes()
        for damaged in (whole[:-1], bytes([whole[0] ^ 1]) + whole[1:]):
            file.write_bytes(damaged)
            (problem,) = pcpipe.verify(out).problems
            assert str(file) in problem
        file.unlink()
        assert pcpipe.verify(out).problems == [f"{file} is missing"]
        file.write_bytes(whole)


def test_verify_compares_with_the_sources(raw, out, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pcpipe.shards.process.take_rows", lambda values, rows: values[:, :4])
        pcpipe.distill(save_blobs(raw, 1), out, 4)
    save(raw / "new.npy", blob(5))
    assert pcpipe.verify(out, raw).problems == [
        "000.npy does not match its points in 000.npy",
        "new.npy is not in the dataset; run `distill` again to add it",
    ]
    save(raw / "000.npy", blob(9))
    assert pcpipe.verify(out, raw).problems == ["000.npy has changed"]


def test_inspect_foretells_distill_and_writes_nothing(scan, raw, out, tmp_path):
    save_blobs(raw / "cup" / "test", 60)
    save(raw / "bad.npy", "junk")
    save(raw / "photo.jpg", "")
    found = pcpipe.inspect(raw, 512, format="arrow")
    assert [path.name for path in tmp_path.iterdir()] == ["raw"]
    assert (found.formats, found.splits) == ({"npy": 61, "laz": 1}, {"test": 60, "none": 2})
    assert (found.classes, found.passed_over) == (["cup"], {".jpg": 1})
    assert [file["source"] for file in found.unreadable] == ["bad.npy"]
    assert found.attributes["gps_time"] == "float64"
    assert found.points == {"fewest": 100, "median": 100, "most": 6000}
    pcpipe.distill(raw, out, 512, format="arrow")
    written = sum(file.stat().st_size for file in out.rglob("*.arrow"))
    assert found.estimated_bytes == pytest.approx(written, rel=0.1)


@needs_shared
@pytest.mark.parametrize("format", FORMATS)
def test_every_real_file_in_one_dataset(out, tmp_path, format):
    result = pcpipe.distill(SHARED / "formats", out, [32, 256], format=format)
    assert (result.clouds, result.rejected) == (43, 0)
    assert pcpipe.verify(out, SHARED / "formats").problems == []
    for to in ("ply", "laz", "hdf5"):
        pcpipe.export(out, tmp_path / to, to)
        assert len(list(pcpipe.read(tmp_path / to))) == 43
