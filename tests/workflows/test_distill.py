"""Rejects, reruns and overwriting."""

import json
import os
import shutil

import h5py
import numpy as np
import pytest

import pcpipe
from pcpipe.config import DistillConfig
from pcpipe.corpus import Source
from pcpipe.errors import DatasetError, InputError, OutOfMemory, UsageError
from pcpipe.fs import locate
from pcpipe.shards import process
from pcpipe.shards.lock import locked
from pcpipe.shards.plan import peak_bytes
from support import CLASSES, FORMATS, blob, content, items, save, save_blobs, snapshot, table

pytestmark = pytest.mark.usefixtures("small_shards")


@pytest.mark.parametrize("sampler", ["random", "small"])
def test_the_result_does_not_depend_on_the_workers(labelled, tmp_path, small, sampler):
    for workers in (1, 3):
        pcpipe.distill(labelled, tmp_path / str(workers), [4, 16], sampler, "net", workers=workers)
    assert content(tmp_path / "1") == content(tmp_path / "3")


@pytest.mark.parametrize("format", FORMATS)
def test_bad_files_are_rejected_by_name_and_added_once_repaired(raw, out, format):
    save_blobs(raw, 9)
    bad = {
        "001.ply": b"",
        "003.pcd.bin": bytes(41),
        "005.xyz": "0 0 0\n1 \x01 1\n",
        "007b.npy": np.full((5, 3), np.nan),
    }
    for name, data in bad.items():
        save(raw / name, data)
    result = pcpipe.distill(raw, out, 8, format=format)
    reasons = {row["source"]: row["reason"] for row in table(out, "rejects")}
    assert (result.clouds, result.rejected, list(reasons)) == (9, 4, list(bad))
    assert "line 2" in reasons["005.xyz"]

    save(raw / "005.xyz", blob(20))
    save(raw / "000a.npz", {"xyz": blob(21), "new": np.arange(100)})
    assert pcpipe.distill(raw, out, 8, format=format).rejected == 3
    expected = [f"{n:03d}.npy" for n in range(9)] + ["000a.npz", "005.xyz"]
    assert [(row["row"], row["id"]) for row in table(out)] == list(enumerate(expected))
    for seed, item in zip([*range(9), 21, 20], items(out).values(), strict=True):
        np.testing.assert_array_equal(item["xyz"], blob(seed)[item["index"]])
    assert pcpipe.verify(out, raw).problems == []


@pytest.mark.parametrize("format", FORMATS)
def test_bad_rows_and_repeated_names_in_a_file_of_many(raw, out, format):
    data = np.stack([blob(seed) for seed in range(10)])
    data[:4] = np.nan
    raw.mkdir()
    with h5py.File(raw / "a.h5", "w") as file:
        file.update(data=data, name=[b"%d" % (n % 8 if n < 8 else 4) for n in range(10)])
    for _ in range(2):
        assert pcpipe.distill(raw, out, 8, format=format).rejected == 4
        assert list(items(out)) == ["4", "5", "6", "7", "4~2", "4~3"]
    assert pcpipe.verify(out, raw).problems == []


def test_a_name_that_is_not_text_is_rejected(raw, out):
    save(save_blobs(raw, 1) / os.fsdecode(b"caf\xe9.npy"), blob(0))
    for _ in range(2):
        assert pcpipe.distill(raw, out, 8).rejected == 1
    assert table(out, "rejects") == [{"source": r"caf\xe9.npy", "reason": "its name is not UTF-8"}]


def test_a_folder_that_may_not_be_listed_is_rejected(raw, out, monkeypatch):
    for folder in ("open", "locked", "lost+found"):
        save_blobs(raw / folder, 1)

    def scandir(path, real=os.scandir):
        if str(path).startswith(f"{raw}/lo"):
            raise PermissionError
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert pcpipe.distill(raw, out, 8).clouds == 1
    assert [row["source"] for row in table(out, "rejects")] == ["locked/"]


def test_too_many_rejects_stop_the_job_early(raw, out):
    save_blobs(raw, 60)
    for number in range(20):
        save(raw / f"000-{number}.ply", "junk")
    with pytest.raises(
        InputError, match=r"20 inputs were rejected, such as 000-\d+\.ply.*--max-rej"
    ):
        pcpipe.distill(raw, out, 8, workers=1)
    assert 5 <= len(list(out.glob(".pcpipe-work/staged/receipts/*"))) < 15  # Of 20.
    with pytest.raises(DatasetError, match="unfinished"):
        pcpipe.open_dataset(out)
    assert pcpipe.distill(raw, out, 8, max_rejected=0.25).clouds == 60


def test_a_job_that_accepted_nothing_can_be_corrected(raw, out):
    save(raw / "sweep.bin", np.ones((9, 4), "f4").tobytes())
    with pytest.raises(
        InputError, match=r"every input was rejected, such as sweep\.bin.*--columns"
    ):
        pcpipe.distill(raw, out, 8)
    assert pcpipe.distill(raw, out, 8, columns=["x", "y", "z", "i"]).clouds == 1


def test_a_rerun_touches_nothing_even_on_a_copy_of_the_corpus(raw, out, tmp_path):
    first = pcpipe.distill(save_blobs(raw, 5), out, 8)
    before = snapshot(out)
    shutil.copytree(raw, tmp_path / "copy", copy_function=shutil.copy)
    assert pcpipe.distill(tmp_path / "copy", out, 8).run_id == first.run_id
    assert snapshot(out) == before


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (None, {"res": 9}, "res was 8 and is now 9"),
        (None, {"format": "arrow"}, "format was zarr and is now arrow"),
        (None, {"sampler": "random"}, "the sampler was fps and is now random"),
        (lambda raw: save(raw / "001.npy", blob(99)), {}, "001.npy has changed"),
        (lambda raw: (raw / "002.npy").unlink(), {}, "002.npy is gone"),
        (lambda raw: save(raw / "test.txt", "000\n"), {}, "now has class None, split test"),
    ],
)
@pytest.mark.parametrize("is_finished", [True, False])
def test_a_different_request_says_what_changed_until_overwriting(
    raw, out, tmp_path, monkeypatch, change, arguments, message, is_finished
):
    save_blobs(raw, 6)
    if is_finished:
        pcpipe.distill(raw, out, 8)
    else:
        with monkeypatch.context() as patch:
            patch.setattr("pcpipe.workflows.distill.swap_in", None)
            with pytest.raises(TypeError):
                pcpipe.distill(raw, out, 8)
    save(out / "mine.txt", "a user's file")
    before, arguments = snapshot(out), {"res": 8} | arguments
    if change:
        change(raw)
    with pytest.raises(DatasetError, match=message):
        pcpipe.distill(raw, out, **arguments)
    assert snapshot(out) == before

    pcpipe.distill(raw, out, **arguments, overwrite=True)
    pcpipe.distill(raw, tmp_path / "fresh", **arguments)
    save(tmp_path / "fresh" / "mine.txt", "a user's file")
    assert content(out) == content(tmp_path / "fresh")
    assert {p.name for p in out.rglob("*")} == {p.name for p in (tmp_path / "fresh").rglob("*")}


def test_a_failed_overwrite_leaves_the_old_dataset_whole(raw, out, monkeypatch):
    pcpipe.distill(save_blobs(raw, 6), out, 8)
    with monkeypatch.context() as patch:
        patch.setattr(process, "describe", None)
        with pytest.raises(TypeError):
            pcpipe.distill(raw, out, 16, overwrite=True)
    assert pcpipe.verify(out, raw).problems == []
    assert pcpipe.distill(raw, out, 8).resolutions[0]["res"] == 8


@pytest.mark.parametrize("name", ["r8/part-000001.arrow", "checksums.parquet"])
def test_a_damaged_dataset_is_noticed_and_can_be_replaced(raw, out, name):
    pcpipe.distill(save_blobs(raw, 6), out, 8, format="arrow")
    (out / name).unlink()
    with pytest.raises(DatasetError, match=f"{name} is missing"):
        pcpipe.distill(raw, out, 8, format="arrow")
    pcpipe.distill(raw, out, 8, format="arrow", overwrite=True)
    assert pcpipe.verify(out).problems == []


def test_a_new_class_does_not_renumber_the_old_ones(raw, out):
    save(raw / "b" / "x.npy", blob(0))
    pcpipe.distill(raw, out, 8)
    save(raw / "a" / "x.npy", blob(0))
    pcpipe.distill(raw, out, 8)
    assert [(row["class_name"], row["label"]) for row in table(out)] == [("b", 0), ("a", 1)]
    assert pcpipe.open_dataset(out).classes == ("b", "a")


def test_an_output_inside_the_input_is_never_read(raw):
    save_blobs(raw, 3)
    for name in ("one", "one", "two"):
        result = pcpipe.distill(raw, raw / name, 8, format="parquet")
        assert (result.clouds, result.rejected, result.passed_over) == (3, 0, {})


@pytest.mark.parametrize("place", ["raw", ".", "other", "other/manifest.json", "link"])
def test_an_output_that_could_harm_other_files_is_refused(raw, tmp_path, place):
    save_blobs(raw, 1)
    save(tmp_path / "other" / "manifest.json", json.dumps({"format_version": 1}))
    (tmp_path / "link").symlink_to(raw)
    before = snapshot(tmp_path)
    with pytest.raises(UsageError, match="--out"):
        pcpipe.distill(raw, place, 8, overwrite=True)
    assert snapshot(tmp_path) == before


def test_a_second_job_is_refused(raw, out):
    with locked(locate(out)), pytest.raises(DatasetError, match="another job"):
        pcpipe.distill(save_blobs(raw, 1), out, 8)
    assert pcpipe.distill(raw, out, 8).clouds == 1


def test_meshes_get_twice_the_largest_resolution(raw, out):
    save(raw / "a.off", "OFF3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")
    pcpipe.distill(raw, out, [8, 1500])
    assert json.loads((out / "manifest.json").read_text())["settings"]["mesh_points"] == 3000
    (cloud,) = pcpipe.read(raw, mesh_points=3000)
    item = items(out)["a.off"]
    np.testing.assert_allclose(item["xyz"], cloud.xyz[item["index"]], atol=1e-7)


def test_a_submitted_ray_job_needs_lasting_paths(raw, out, monkeypatch):
    save_blobs(raw, 1)
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    with pytest.raises(UsageError, match="give --out a URI or an absolute path"):
        pcpipe.distill(raw, "relative", 8)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    with pytest.raises(UsageError, match="give --tracking-uri"):
        pcpipe.distill(raw, out, 8)


def test_running_out_of_memory_names_the_file_and_the_remedy(raw, out, monkeypatch):
    save(save_blobs(raw, 2) / "large.npy", blob(0, 1000))
    with monkeypatch.context() as patch:
        patch.setattr(process, "run_sampler", lambda *_, **__: np.empty(2**60, "u1"))
        with pytest.raises(OutOfMemory, match=r"large\.npy.*--tile.*--workers"):
            pcpipe.distill(raw, out, 8)
    assert pcpipe.distill(raw, out, 8).clouds == 3


def test_a_workers_need_follows_its_largest_cloud():
    def peak(*sources, **settings):
        return peak_bytes(sources, DistillConfig(**settings))

    scan = Source("scan.las", 30_000_000 * 34, 0)
    assert peak(Source("a.npy", 12_000, 0), scan) > 3e9
    assert peak(scan, tile=50) < 1e9
    assert peak(Source("many.h5", 10**9, 0, clouds=40_000, points=40_000 * 2048)) < 1e6


def test_accented_names_under_an_ascii_locale(raw, out, monkeypatch):
    raw.mkdir()
    with h5py.File(raw / "a.h5", "w") as file:
        file.update(data=[blob(0), blob(1) * np.nan], name=["café".encode(), "thé".encode()])
    save(raw / "labels.csv", "path,label\na.h5,théière\n")
    monkeypatch.setattr(os, "fsencode", lambda text: os.fspath(text).encode("ascii"))
    result = pcpipe.distill(raw, out, 8, "random")
    assert [(row["id"], row["class_name"]) for row in table(out)] == [("café", "théière")]
    assert result.rejected == 1


def test_withheld_points_are_never_sampled(raw, out):
    withheld = (np.arange(100) < 40).astype("u1")
    save(raw / "a.npz", {"xyz": blob(0), "withheld": withheld})
    save(raw / "b.npz", {"xyz": blob(0), "withheld": np.ones(100, "u1")})
    pcpipe.distill(raw, out, 60)
    assert sorted(items(out)["a.npz"]["index"]) == list(range(40, 100))
    assert table(out)[0]["points_dropped"] == 40
    assert table(out, "rejects") == [{"source": "b.npz", "reason": "has only withheld points"}]
    assert pcpipe.verify(out, raw).problems == []


def test_a_corrected_list_of_class_names_is_a_change(raw, out):
    save(raw / "shape_names.txt", "mug\nchair\n")
    with h5py.File(raw / "a.h5", "w") as file:
        file.update(data=[blob(0), blob(1)], label=[0, 1])
    pcpipe.distill(raw, out, 8)
    save(raw / "shape_names.txt", "mug\nchair\nlamp\n")
    assert pcpipe.verify(out, raw).problems == []
    save(raw / "shape_names.txt", "chair\nmug\n")
    assert pcpipe.verify(out, raw).problems == ["the list of class names for a.h5 has changed"]
    with pytest.raises(DatasetError, match="list of class names"):
        pcpipe.distill(raw, out, 8)


def test_mean_scores_leave_out_the_clouds_that_trained_the_network(labelled, net, raw, out):
    trained = sorted((labelled / "mug" / "train").iterdir())[:5]
    for file in trained:
        save(raw / "mug" / f"renamed-{file.name}", np.load(file))
    result = pcpipe.distill(raw, out, 16, "fps", "net")
    assert "trained or selected on all 5" in result.scored_on

    for seed in range(3):  # One of the labels is right, whatever the network says of this cloud.
        save(raw / CLASSES[seed] / "new.npy", blob(0))
    result = pcpipe.distill(raw, out, 16, "fps", "net")
    assert [row["seen"] for row in table(out)] == [True] * 5 + [False] * 3
    assert result.full["accuracy"] == result.resolutions[0]["accuracy"] == pytest.approx(1 / 3)
    assert result.scored == {"unseen": 3, "seen": 5, "unknown": 0}
    assert "leave out 5" in result.scored_on
