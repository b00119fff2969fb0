"""A project folder that is moved or copied with its store."""

import shutil
from pathlib import Path

import pytest
from mlflow.artifacts import download_artifacts

from pcpipe.tracking import Run, Tracker, find_model, register


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty") / "a%20b?c #d"
    _ = Tracker(f"{folder}/mlflow.db").client
    assert list(folder.parent.iterdir()) == [folder]
    return folder / "mlflow.db"


@pytest.fixture
def network(net):
    return find_model(Tracker(), "net", "task").file


@pytest.fixture
def tracker_in(monkeypatch, network):
    def tracker_in(project):
        monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
        monkeypatch.chdir(project)
        return Tracker()

    return tracker_in


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("has_plain_paths", [False, True], ids=["current", "version 0.1"])
@pytest.mark.parametrize("name", ["renamed", "a%20b?c #d é"])
def test_a_copy_stands_alone(tmp_path, empty_database, tracker_in, network, name, has_plain_paths):
    original, copy = tmp_path / "original", tmp_path / name
    (original / ".pcpipe").mkdir(parents=True)
    shutil.copy(empty_database, original / ".pcpipe")
    tracker = tracker_in(original)
    if has_plain_paths:
        tracker.client.create_experiment("pcpipe", str(original / ".pcpipe/artifacts"))
    with Run.start(tracker, "train-task", "mine", {}) as run:
        run.save_checkpoint(b"first")
        register(run, "mine", network)
    shutil.copytree(original, copy)
    before = files(original)

    tracker = tracker_in(copy)
    with Run.find(tracker, run.id) as resumed:
        resumed.save_checkpoint(b"second")
    with Run.start(tracker, "train-task", "mine", {}) as new:
        register(new, "mine", network)
    assert files(original) == before
    shutil.rmtree(original)
    assert resumed.fetch("checkpoint") == b"second"
    assert Tracker(tracker.uri).database == tracker.database

    tracker = tracker_in(copy.rename(tmp_path / "moved"))
    for model in ("mine:1", "mine:2", f"runs:/{run.id}/model"):
        assert find_model(tracker, model, "task").file.hash == network.hash
    plain = download_artifacts(run_id=run.id, artifact_path="model", tracking_uri=tracker.uri)
    assert Path(plain, "MLmodel").is_file()
    assert [path.name for path in tmp_path.iterdir()] == ["moved"]


@pytest.mark.parametrize("with_artifacts", [False, True])
def test_another_database_follows_only_its_artifacts(tmp_path, empty_database, with_artifacts):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir(), new.mkdir()
    with Run.start(Tracker(str(shutil.copy(empty_database, old / "my.db"))), "a", "b", {}) as run:
        run.save_checkpoint(b"weights")
    shutil.copy(old / "my.db", new)
    if with_artifacts:
        (old / "artifacts").rename(new / "artifacts")
    assert Run(Tracker(f"{new}/my.db"), run.id).fetch("checkpoint") == b"weights"
