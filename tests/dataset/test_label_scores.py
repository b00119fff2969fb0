"""What `distill` says of point labels, of what it leaves out, and of padding."""

import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial import KDTree

import pcpipe
from pcpipe.cli import datasets
from pcpipe.errors import DatasetError, InputError, UsageError
from support import blob, items, save, save_blobs, table


def save_scene(path, seed, size=400):
    xyz = blob(seed, size)
    label = np.digitize(xyz[:, 0], [-1, 0, 1, 2.2]) * 10
    save(path, {"xyz": xyz, "label": label, "intensity": xyz[:, 1]})


def expected_scores(raw, out, res):
    """Each class's points, kept points and IoU, from one confusion matrix that SciPy fills."""
    truth, answers, kept = [], [], []
    for name, item in items(out, res).items():
        source = np.load(raw / name)
        if "label" in source:
            own = source["label"][item["index"]]
            truth.append(source["label"])
            answers.append(own[KDTree(item["xyz"]).query(source["xyz"])[1]])
            kept.append(own)
    truth, answers, kept = map(np.concatenate, (truth, answers, kept))
    truth, answers = truth[truth != 0], answers[truth != 0]
    return {
        code: (
            (truth == code).sum(),
            (kept == code).sum(),
            ((truth == code) & (answers == code)).sum()
            / ((truth == code) | (answers == code)).sum(),
        )
        for code in np.unique(truth)
    }


@pytest.mark.usefixtures("small_shards")
def test_label_miou_covers_every_append(raw, out, mlflow_client):
    save(raw / "plain.npz", {"xyz": blob(99)})
    assert not pcpipe.distill(raw, out, [16, "10%"], ignore=0).labels
    assert not (out / "labels.parquet").exists()
    for seeds in (range(5), range(5, 7)):
        for seed in seeds:
            save_scene(raw / f"{seed}.npz", seed)
        result = pcpipe.distill(raw, out, [16, "10%"], ignore=0)
        metrics = mlflow_client.get_run(result.run_id).data.metrics
        for means, key in zip(result.resolutions, ("16", "10pct"), strict=True):
            expected = expected_scores(raw, out, key)
            rows = (row for row in table(out, "labels") if row["res"] == key)
            assert {r["label"]: (r["points"], r["kept"], r["iou"]) for r in rows} == expected
            miou = np.mean([iou for _, _, iou in expected.values()])
            assert means["label_miou"] == metrics[f"label_miou_{key}"] == pytest.approx(miou)
    assert "leaves out 1 of the 8 clouds" in result.label_notes[0]
    assert pcpipe.verify(out, raw).problems == []


def test_the_terminal_has_a_table_by_class(raw, out):
    save_scene(raw / "a.npz", 0)
    flags = ["--in", str(raw), "--out", str(out), "--res", "100%", "--attributes", "intensity"]
    lines = CliRunner().invoke(datasets.distill, flags, catch_exceptions=False).stdout.splitlines()
    points = (np.load(raw / "a.npz")["label"] == 20).sum()
    assert ["20", str(points), "100.0%", f"({points})"] in [line.split() for line in lines]
    assert list(items(out)["a.npz"]["attributes"]) == ["intensity"]
    assert pcpipe.verify(out, raw).problems == []


def test_tiles_count_each_point_once_and_slivers_dilute_nothing(raw, out):
    xyz = np.random.default_rng(0).random((2000, 3)) * [20, 10, 1]
    strays = [[45 + 30 * i, 5, 0] for i in range(8)]
    xyz = np.concatenate([xyz, strays]).astype("f4")
    save(raw / "a.npz", {"xyz": xyz, "label": (xyz[:, 1] > 5) + 2})
    result = pcpipe.distill(raw, out, "10%", tile=10, overlap=2, attributes="none")
    assert sum(row["points"] for row in result.labels) == len(xyz)
    full = [row["chamfer_10pct"] for row in table(out) if row["points"] > 1]
    assert result.resolutions[0]["chamfer"] == pytest.approx(np.mean(full), rel=0.02)
    assert pcpipe.verify(out, raw).problems == []


def test_small_clouds_are_listed_rather_than_rejected(raw, out):
    save(raw / "small.npy", blob(0, 5))
    with pytest.raises(InputError, match="left out by --min-points"):
        pcpipe.distill(raw, out, "10%", min_points=10)
    save_blobs(raw, 2)
    pcpipe.distill(raw, out, "10%", min_points=10)
    save(raw / "tiny.npy", blob(0, 3))
    result = pcpipe.distill(raw, out, "10%", min_points=10)
    assert (result.clouds, result.skipped, result.rejected) == (2, 2, 0)
    assert [row["points"] for row in table(out, "skipped")] == [5, 3]
    assert pcpipe.verify(out, raw).problems == []


def test_a_dataset_says_if_its_points_give_the_labels_away(raw, out, tmp_path):
    def reveals(source, place, sampler):
        pcpipe.distill(source, place, "20%", sampler)
        return json.loads((place / "manifest.json").read_text())["reveals_labels"]

    save_scene(raw / "a.npz", 0)
    assert reveals(raw, out, "labels")
    assert reveals(out, tmp_path / "again", "random")
    assert not reveals(raw, tmp_path / "fair", "random")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attributes": "intensty"}, "names 'intensty'"),
        ({"labels": "class"}, "--labels class names no attribute"),
        ({"sampler": "labels"}, "--sampler labels needs point labels"),
    ],
)
def test_wrong_names_are_refused_before_anything_is_written(raw, out, options, message):
    with pytest.raises(UsageError, match=message):
        pcpipe.distill(save_blobs(raw, 2), out, "10%", **options)
    assert not out.exists()


def test_a_users_own_table_of_labels_is_never_replaced(raw, out):
    pcpipe.distill(save_blobs(raw, 1), out, 8)
    own = save(out / "labels.parquet", "mine")
    save_scene(raw / "a.npz", 0)
    with pytest.raises(DatasetError, match="not the dataset's own"):
        pcpipe.distill(raw, out, 8)
    assert own.read_text() == "mine"


def test_padding_is_foreseen(raw, out, caplog):
    pcpipe.distill(save_blobs(raw, 3), out, [64, 400])
    (notice,) = (message for message in caplog.messages if "padding" in message)
    assert "75% of --res 400" in notice
    assert "--res 100% --max-points 400" in notice
    padded = items(out, 400)
    shutil.rmtree(out)
    pcpipe.distill(raw, out, "100%", max_points=400)
    for name, item in items(out).items():
        np.testing.assert_array_equal(item["index"], padded[name]["index"][:100])


def test_small_clouds_after_a_large_scan_make_as_few_files_as_a_fresh_run(
    raw, out, tmp_path, monkeypatch
):
    monkeypatch.setattr("pcpipe.shards.plan.INPUT_BYTES", 100_000)
    save(raw / "a.npy", blob(0, 10_000))
    pcpipe.distill(raw, out, 8)
    opened = pcpipe.open_dataset(out)
    save(raw / "b.npy", np.random.default_rng(0).random((200, 16, 3), np.float32))
    for place in (out, tmp_path / "fresh"):
        pcpipe.distill(raw, place, 8)
    assert len(table(out, "checksums")) == len(table(tmp_path / "fresh", "checksums"))
    np.testing.assert_equal(opened[0], items(tmp_path / "fresh")["a.npy"])
    assert pcpipe.verify(out, raw).problems == []
