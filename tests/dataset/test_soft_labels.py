import json
import logging
import shutil

import numpy as np
import pyarrow.dataset
import pytest
import torch
import xarray

import pcpipe
from pcpipe.errors import UsageError
from pcpipe.tasks.classification import Classification
from pcpipe.tasks.objective import Targets
from pcpipe.training.data import _soft_labels
from pcpipe.workflows.distill import request
from support import CLASSES, TINY_NET, blob, items, save


@pytest.fixture(scope="module")
def teacher(net):
    return pcpipe.load_sampler("critical", task="net").guides[0].task


def assert_taught(teacher, dataset, raw, res):
    data = pcpipe.open_dataset(dataset, res)
    columns = [teacher.classes.index(name) for name in data.soft_classes]
    clouds = {cloud.id: cloud.xyz.astype("f4") for cloud in pcpipe.read(raw)}
    assert len(data) == len(clouds)
    for item in data:
        wanted = (teacher.predict(clouds[item["id"]][None])[0, columns] / 2).softmax(0)
        np.testing.assert_allclose(item["soft_label"], wanted, atol=1e-4)


@pytest.mark.parametrize("format", ["zarr", "arrow", "parquet"])
def test_they_last_through_appends_and_updates(teacher, raw, out, format, small_shards):
    def distill(**options):
        pcpipe.distill(raw, out, [3, "50%"], "fps", "net", format=format, **options)

    # The corpus has the teacher's last class first.
    for seed in range(5):
        save(raw / teacher.classes[-1] / f"{seed}.npy", blob(seed, 20 + seed))
    distill()
    for seed in range(5, 9):
        save(raw / teacher.classes[0] / f"{seed}.npy", blob(seed, 30))
    distill()
    save(raw / teacher.classes[-1] / "1.npy", blob(9, 40))
    distill(update=True)
    for res in (3, "50%"):
        assert_taught(teacher, out, raw, res)
    assert not pcpipe.verify(out, raw).problems

    data = pcpipe.open_dataset(out, 3)
    assert data.soft_classes[: len(data.classes)] == data.classes
    assert pcpipe.collate([data[0], data[1]])["soft_label"].shape == (2, 3)
    if format == "zarr":
        stored = xarray.open_zarr(out / "points.zarr", consolidated=False)["soft_label"].values
    else:
        stored = (
            pyarrow.dataset.dataset(out / "r3", format=format).to_table()["soft_label"].to_pylist()
        )
    assert np.array_equal(stored, [item["soft_label"] for item in data])


def test_a_dataset_that_was_made_without_them_goes_on_without(net, raw, out, monkeypatch):
    save(raw / "a.npy", blob(0))
    with monkeypatch.context() as patch:
        patch.setattr(request, "_soft_classes", lambda *_: ())
        pcpipe.distill(raw, out, 4, "fps", "net")
    save(raw / "b.npy", blob(1))
    pcpipe.distill(raw, out, 4, "fps", "net")
    assert ["soft_label" in item for item in items(out).values()] == [False, False]
    pcpipe.distill(raw, out, 4, "fps", "net", overwrite=True)
    assert all("soft_label" in item for item in items(out).values())


def test_a_network_learns_from_them_unless_told_not_to(labelled, net, out):
    """With the columns' names rotated, a network that follows them must be mostly wrong."""
    pcpipe.distill(labelled, out, 16, "critical", "net")
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["soft_classes"] = np.roll(manifest["soft_classes"], 1).tolist()
    (out / "manifest.json").write_text(json.dumps(manifest))

    def accuracy(**settings):
        settings |= TINY_NET | {"learning_rate": 0.01}
        pcpipe.train_task(out, name="pupil", epochs=8, settings=settings)
        return pcpipe.evaluate(labelled, "pupil", "fps", 16, report=False)[1]["value"]

    assert accuracy() < 0.5 < accuracy(soft_labels=False)


def test_a_class_that_the_teacher_lacks_is_learned_from_its_label():
    stored, labels = np.array([[0.2, 0.2, 0.6]] * 2, "f4"), np.array([0, 2])
    soft = _soft_labels(stored, ["gone", "b", "a"], ["a", "b", "new"], labels)
    np.testing.assert_allclose(soft, [[0.75, 0.25, 0], [0, 0, 0]])
    output, plain = torch.eye(3)[:2], Targets(None, torch.from_numpy(labels))
    taught = plain._replace(soft_labels=torch.from_numpy(soft))
    is_same = Classification().loss(output, None, taught) == Classification().loss(
        output, None, plain
    )
    assert is_same.tolist() == [False, True]


def test_guided_points_are_refused_for_training_wherever_they_go(
    labelled, net, raw, out, tmp_path, caplog
):
    for name in CLASSES:
        shutil.copytree(labelled / name / "test", raw / name)
    with caplog.at_level(logging.INFO, "pcpipe"):
        pcpipe.distill(raw, out, 8, "guided", "net", effort=0.1)
    assert "but not for training" in caplog.text
    pcpipe.export(out, tmp_path / "files", "ply")
    pcpipe.distill(tmp_path / "files", tmp_path / "again", 4, "fps")
    for data in (out, tmp_path / "files", tmp_path / "again"):
        with pytest.raises(UsageError, match=r"sampled by `guided`.*--allow-leak"):
            pcpipe.train_task(data)
    assert pcpipe.train_task(out, name="pupil", epochs=1, settings=TINY_NET, allow_leak=True)
