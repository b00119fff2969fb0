"""`export --to source`, `kitti` and `pointcept`, and `propagate`, from end to end."""

import os
import shutil

import laspy
import numpy as np
import pytest
from scipy.spatial import cKDTree

import pcpipe
from fs.test_s3 import bucket, server, upload  # noqa: F401
from las_files import UTM, geotiff_records, make_las, needs_pdal, pdal_points, saved
from pcpipe import propagate, propagate_files
from pcpipe.errors import DatasetError, PcpipeError, UsageError
from pcpipe.readers.formats import las as las_reader
from support import blob, items, save, snapshot

POINTS = 400


def survey(path, point_format=1, at=UTM):
    """A scan whose intensity is its row number."""
    height = laspy.ExtraBytesParams("height", "i2", scales=[0.1], offsets=[0])
    crs = geotiff_records({1024: 1, 3072: 32631})
    scan = make_las(POINTS, point_format, [height], crs, at=at)
    scan.intensity, scan.classification = np.arange(POINTS), 2 + (scan.x > at[0] + 10)
    scan.withheld, scan.synthetic = np.arange(POINTS) >= 390, np.arange(POINTS) % 2
    scan.height = np.arange(POINTS) / 10
    return laspy.read(saved(scan, path))


def sweeps(raw, labelled=True):
    sequence = raw / "sequences/08"
    for frame in (0, 5):
        table = np.c_[blob(frame, POINTS) * 20, np.linspace(0, 1, POINTS)].astype("<f4")
        save(sequence / f"velodyne/{frame:06d}.bin", table.tobytes())
        words = np.where(table[:, 0] > 0, 40, 10) + (np.arange(POINTS) << 16)
        if labelled:
            save(sequence / f"labels/{frame:06d}.label", words.astype("<u4").tobytes())
    save(sequence / "poses.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n" * 6)
    save(sequence / "calib.txt", "Tr: 1 0 0 0 0 1 0 0 0 0 1 0\n")
    return sequence


def sweep(sequence, frame="000005"):
    table = np.fromfile(sequence / f"velodyne/{frame}.bin", "<f4").reshape(-1, 4)
    return table, np.fromfile(sequence / f"labels/{frame}.label", "<u4")


@pytest.mark.parametrize("options", [{}, {"tile": 8}, {"tile": 8, "overlap": 2}])
def test_las_comes_back_without_its_corpus(raw, out, tmp_path, options):
    scans = {
        name: survey(raw / name, n, UTM + 99 * n) for name, n in [("a.las", 3), ("b/c.laz", 6)]
    }
    pcpipe.distill(raw, out, "25%", **options)
    shutil.rmtree(raw)
    assert pcpipe.export(out, tmp_path / "thin", "source").files == 2
    assert snapshot(tmp_path / "thin").keys() == scans.keys()
    for name, scan in scans.items():
        thin = laspy.read(tmp_path / "thin" / name)
        rows = thin.intensity.astype(int)
        assert (np.diff(rows) > 0).all()
        assert 60 < len(rows) < 120
        np.testing.assert_array_equal(thin.points.array, scan.points.array[rows])
        assert thin.header.version == scan.header.version
        assert thin.header.are_points_compressed == name.endswith("laz")
        assert thin.header.parse_crs() == scan.header.parse_crs()
        np.testing.assert_allclose(thin.header.mins, thin.xyz.min(axis=0), rtol=0, atol=1e-6)


def test_tiles_that_span_files_go_back_to_each(raw, out, tmp_path):
    scans = {f"{n}.laz": survey(raw / f"{n}.laz", at=np.add(UTM, [20 * n, 0, 0])) for n in range(3)}
    pcpipe.distill(raw, out, "100%", tile=15, overlap=2)
    pcpipe.export(out, tmp_path / "thin", "source")
    for name, scan in scans.items():
        thin = laspy.read(tmp_path / "thin" / name)
        np.testing.assert_array_equal(thin.points.array, scan.points.array[:390])


def test_dimensions_that_the_dataset_lacks_come_from_the_corpus(raw, out, tmp_path):
    survey(raw / "a.laz")
    pcpipe.distill(raw, tmp_path / "full", "25%")
    pcpipe.export(tmp_path / "full", tmp_path / "expected", "source")
    pcpipe.distill(raw, out, "25%", attributes=["classification"])
    moved = raw.rename(tmp_path / "moved")
    with pytest.raises(UsageError, match="say where it is with --in"):
        pcpipe.export(out, tmp_path / "thin", "source")
    pcpipe.export(out, tmp_path / "thin", "source", source=moved)
    assert snapshot(tmp_path / "thin") == snapshot(tmp_path / "expected")
    survey(moved / "a.laz", at=UTM + 1)
    with pytest.raises(DatasetError, match=r"a\.laz has changed"):
        pcpipe.export(out, tmp_path / "other", "source", source=moved)


@pytest.mark.parametrize("below", ["", "sequences/08/velodyne"])
def test_kitti_keeps_its_tree(raw, out, tmp_path, below):
    sequence = sweeps(raw)
    pcpipe.distill(raw / below, out, "10%")
    pcpipe.export(out, tmp_path / "thin", "source")
    thin = tmp_path / "thin" / ("" if below else "sequences/08")
    assert snapshot(thin).keys() == snapshot(sequence).keys()
    assert snapshot(thin)["poses.txt"] == snapshot(sequence)["poses.txt"]
    rows = np.sort(list(items(out).values())[1]["index"])
    for kept, whole in zip(sweep(thin), sweep(sequence), strict=True):
        np.testing.assert_array_equal(kept, whole[rows])

    propagate_files(raw / below, tmp_path / "thin", "label", tmp_path / "back")
    table, words = sweep(tmp_path / "back" / thin.relative_to(tmp_path / "thin"))
    places = cKDTree(sweep(thin)[0][:, :3]).query(table[:, :3])[1]
    np.testing.assert_array_equal(table, sweep(sequence)[0])
    np.testing.assert_array_equal(words & 0xFFFF, sweep(thin)[1][places] & 0xFFFF)
    np.testing.assert_array_equal(words >> 16, np.arange(POINTS))


def test_scenes_of_several_sequences_keep_their_names(raw, out, tmp_path):
    sweeps(raw)
    pcpipe.distill(raw, out, 8, label_map="semantickitti")
    pcpipe.export(out, tmp_path / "scenes", "pointcept")
    scene = tmp_path / "scenes/train/sequences_08_velodyne_000005"
    car_or_road = np.where(np.load(scene / "label.npy") == 10, 0, 8)
    np.testing.assert_array_equal(np.load(scene / "segment.npy"), car_or_road)


def test_sweeps_without_labels_get_them(raw, tmp_path):
    sweeps(raw, labelled=False)
    truth = sweep(sweeps(tmp_path / "answers"))[1]
    propagate_files(raw, tmp_path / "answers", "label", tmp_path / "back")
    np.testing.assert_array_equal(sweep(tmp_path / "back/sequences/08")[1], truth & 0xFFFF)


def test_a_form_that_cannot_be_written_is_refused_first(raw, out, tmp_path):
    survey(raw / "a.las")
    save(raw / "batch.npy", np.stack([blob(0), blob(1)]))
    pcpipe.distill(raw, out, 8)
    with pytest.raises(UsageError, match=r"batch\.npy cannot be written.*several.*pointcept"):
        pcpipe.export(out, tmp_path / "thin", "source")
    assert not (tmp_path / "thin").exists()


def test_any_dataset_converts(raw, out, tmp_path):
    scan = survey(raw / "val/a.laz", 3)
    pcpipe.distill(raw, out, "25%", ignore=[3])
    rows = np.sort(items(out)["val/a.laz"]["index"])
    for to in ("kitti", "pointcept", "hdf5", "ply", "laz"):
        pcpipe.export(out, tmp_path / to, to, "25%")

    table, words = sweep(sequence := tmp_path / "kitti/sequences/08", "000000")
    shift = np.loadtxt(sequence / "poses.txt").reshape(3, 4)[:, 3]
    np.testing.assert_allclose(table[:, :3] + shift, scan.xyz[rows], rtol=0, atol=1e-5)
    np.testing.assert_array_equal(table[:, 3], rows)
    np.testing.assert_array_equal(words, scan.classification[rows])
    assert len(list(pcpipe.read(tmp_path / "kitti"))) == 1

    scene = {file.stem: np.load(file) for file in (tmp_path / "pointcept/val/a").iterdir()}
    np.testing.assert_allclose(scene["coord"] + scene["origin"], scan.xyz[rows], rtol=0, atol=1e-5)
    np.testing.assert_array_equal(scene["segment"], np.where(words == 3, -1, 2))
    assert (scene["color"].shape, scene["strength"].shape) == ((98, 3), (98, 1))

    for to in ("hdf5", "ply", "laz"):
        (cloud,) = pcpipe.read(tmp_path / to)
        np.testing.assert_array_equal(cloud.xyz, scan.xyz[rows])
    for to in ("pointcept", "ply"):
        propagate_files(raw, tmp_path / to, "classification", tmp_path / f"from-{to}")
    assert snapshot(tmp_path / "from-pointcept") == snapshot(tmp_path / "from-ply")


@pytest.mark.parametrize("from_dataset", [False, True])
def test_every_row_gets_its_nearest_value(raw, out, tmp_path, monkeypatch, from_dataset):
    scan = survey(raw / "a.laz")
    pcpipe.distill(raw, out, "10%", tile=8)
    pcpipe.export(out, tmp_path / "thin", "source")
    monkeypatch.setattr(las_reader, "_CHUNK_BYTES", 3000)
    propagate_files(raw, out if from_dataset else tmp_path / "thin", "classification", "back")
    thin, back = laspy.read(tmp_path / "thin/a.laz"), laspy.read("back/a.laz")
    scan.classification = thin.classification[cKDTree(thin.xyz).query(scan.xyz)[1]]
    np.testing.assert_array_equal(back.points.array, scan.points.array)
    np.testing.assert_array_equal(back.header.maxs, scan.header.maxs)


@needs_pdal
def test_an_attribute_that_las_lacks_is_added(raw, tmp_path):
    scan, scores = survey(raw / "a.laz", 6), np.linspace(0, 1, POINTS, dtype="f4")
    save(tmp_path / "scores.npz", {"points": scan.xyz, "score": scores})
    propagate_files(raw / "a.laz", "scores.npz", "score", tmp_path / "back")
    points = pdal_points(tmp_path / "back/a.laz")
    np.testing.assert_allclose(points["score"], scores, atol=1e-6)
    np.testing.assert_allclose(points["height"], scan.height)


@pytest.mark.parametrize("code", [32, 256, -1, 2.5])
def test_a_value_that_does_not_fit_is_an_error(raw, tmp_path, code):
    scan = survey(raw / "a.las")
    save(tmp_path / "thin/a.npz", {"points": scan.xyz, "classification": np.full(POINTS, code)})
    with pytest.raises(PcpipeError, match=rf"a\.las: its classification.*cannot hold.*{code}"):
        propagate_files(raw, tmp_path / "thin", "classification", tmp_path / "back")
    assert not list((tmp_path / "back").glob("*.las"))


def test_every_file_is_accounted_for(raw, tmp_path):
    for name in ("raw/a", "raw/only", "thin/a", "thin/b", "thin/spare"):
        survey(tmp_path / f"{name}.las")
    save(raw / "b.las", (raw / "a.las").read_bytes()[:-99])
    with pytest.raises(UsageError, match="no attribute 'label'; it has intensity"):
        propagate_files(raw, "thin", "label", "back")
    with pytest.raises(UsageError, match="is inside"):
        propagate_files(raw, "thin", "classification", raw / "back")
    result = propagate_files(raw, "thin", "classification", "back")
    assert [reject.source for reject in result.rejects] == ["b.las", "only.las", "spare.las"]
    assert (result.files, os.listdir("back")) == (1, ["a.las"])


@pytest.mark.parametrize("renames", range(1, 6))
def test_an_interrupted_job_goes_on(raw, tmp_path, monkeypatch, renames):
    sweeps(raw)
    propagate_files(raw, raw, "label", "whole")
    replace, allowed = os.replace, iter(range(renames))

    def limited(*paths):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        replace(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", limited)
        with pytest.raises(KeyboardInterrupt):
            propagate_files(raw, raw, "label", "back")
    if renames > 1:
        with pytest.raises(UsageError, match="another --attribute"):
            propagate_files(raw, raw, "instance", "back")
    assert propagate_files(raw, raw, "label", "back").files == 2
    assert snapshot(tmp_path / "back") == snapshot(tmp_path / "whole") == snapshot(raw)


def test_arrays_far_from_zero():
    xyz = blob(0, 500, "float64") / 100 + UTM
    sample, values = xyz[:50].copy(), np.arange(100.0).reshape(50, 2)
    expected = values[cKDTree(sample).query(xyz)[1]]
    xyz[7, 0] = expected[7] = np.nan
    np.testing.assert_array_equal(propagate(values, sample, xyz), expected)
    with pytest.raises(UsageError, match="the sample 50 points"):
        propagate(values[1:], sample, xyz)


def test_from_s3_to_s3(bucket, raw, out, tmp_path):  # noqa: F811
    sweeps(raw)
    survey(raw / "a.laz")
    pcpipe.distill(remote := upload(raw, bucket / "raw"), out, "10%")
    pcpipe.export(out, str(bucket / "thin"), "source")
    pcpipe.export(out, tmp_path / "thin", "source", source=raw)
    propagate_files(remote, str(bucket / "thin"), "intensity", str(bucket / "back"))
    propagate_files(raw, "thin", "intensity", "back")
    for target in (str(bucket / "kitti"), "kitti"):
        pcpipe.export(out, target, "kitti")
    for name in ("thin", "back", "kitti"):
        found = {
            entry.path: (bucket / name / entry.path).read() for entry in (bucket / name).walk()
        }
        assert found == {p: (tmp_path / name / p).read_bytes() for p in snapshot(tmp_path / name)}
