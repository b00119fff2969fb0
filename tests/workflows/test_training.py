"""Training, the registry, evaluation and what MLflow records."""

import json
import shutil

import mlflow.pyfunc
import numpy as np
import pytest
import torch
from scipy.stats import binomtest

import pcpipe
from pcpipe.errors import UsageError
from pcpipe.tracking import Run, Tracker, find_model
from pcpipe.training.checkpoint import Checkpoint
from support import TINY_NET, blob, save, save_shapes, table


def stored(name, role):
    return find_model(Tracker(), name, role).file


def history(client, run_id, key):
    return [metric.value for metric in client.get_metric_history(run_id, key)]


def test_the_classifier_keeps_its_best_epoch(net, mlflow_client):
    scores = history(mlflow_client, net.run_id, "validation/accuracy")
    assert len(scores) == 12
    assert scores[net.best_epoch - 1] == net.validation_score == max(scores) > 0.8
    params = mlflow_client.get_run(net.run_id).data.params
    assert (params["widths"], params["points"], params["epochs"]) == ("16,16,64", "128", "12")


def test_a_samplers_run_has_every_curve(labelled, net, mlflow_client):
    options = {"res": [4, 8], "epochs": 6, "settings": {"batch_size": 8}}
    small = pcpipe.train_sampler(labelled, "net", "pcdnet", "curves", **options)
    run = mlflow_client.get_run(small.run_id)
    terms = ("total", "task", "distillation", "simplification", "projection", "move")
    curves = ("validation/accuracy", "validation/fps_accuracy", "selection/probability")
    expected = [f"loss/{term}" for term in terms] + [f"{c}_{m}" for c in curves for m in (4, 8)]
    assert all(len(history(mlflow_client, small.run_id, key)) == 6 for key in expected)
    assert run.data.metrics["selection/probability_4"] != 0.5
    assert (run.data.params["task"], run.data.tags["pcpipe.task_run"]) == ("net:1", net.run_id)


def test_test_clouds_do_not_reach_training(labelled, raw):
    shutil.copytree(labelled, raw)
    for file in raw.glob("*/test/*"):
        save(file, blob(0))
    trained = [
        pcpipe.train_task(d, name="blind", epochs=1, settings=TINY_NET) for d in (labelled, raw)
    ]
    assert stored(trained[0].model, "task").weights == stored(trained[1].model, "task").weights


@pytest.mark.parametrize("role", ["task", "sampler"])
def test_a_resumed_run_ends_as_an_unbroken_one(labelled, net, monkeypatch, mlflow_client, role):
    def train(**options):
        options = {"name": f"resumed-{role}", "epochs": 5} | options
        if role == "task":
            return pcpipe.train_task(labelled, settings=TINY_NET | {"dropout": 0.2}, **options)
        return pcpipe.train_sampler(
            labelled, "net", res=[4, 8], settings={"batch_size": 8}, **options
        )

    def interrupt_after_two(run, content, save=Run.save_checkpoint):
        save(run, content)
        if Checkpoint.from_bytes(content).epoch == 2:
            raise KeyboardInterrupt

    unbroken = train()
    with monkeypatch.context() as patch:
        patch.setattr(Run, "save_checkpoint", interrupt_after_two)
        with pytest.raises(KeyboardInterrupt):
            train()
    with pytest.raises(UsageError, match="epochs was 5 and is now 6"):
        train(resume=True, epochs=6)
    killed = Run.latest(Tracker(), f"train-{role}", f"resumed-{role}")
    resumed = train(resume=True)
    assert resumed.run_id == killed.id != unbroken.run_id
    assert stored(resumed.model, role) == stored(unbroken.model, role)
    losses = [history(mlflow_client, run.run_id, "loss/total") for run in (resumed, unbroken)]
    assert losses[0] == losses[1]


def test_the_default_path_from_raw_to_sampled(labelled, tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert pcpipe.distill(labelled, "before", 8).sampler == "fps"
    assert pcpipe.train_sampler(labelled, epochs=1).model == "sampler:1"
    assert "first training the network pointnet" in capsys.readouterr().err
    assert pcpipe.distill(labelled, "after", 8).sampler == "sampler:1"
    assert capsys.readouterr().err.startswith("Sampler: sampler:1")

    pcpipe.train_sampler(labelled, "sampler-task", epochs=1, seed=1)
    assert pcpipe.distill(labelled, "before", 8).sampler == "fps"
    assert pcpipe.distill(labelled, "after", 8).sampler == "sampler:1"
    assert pcpipe.distill(labelled, "after", 8, overwrite=True).sampler == "sampler:2"
    assert {path.name for path in tmp_path.iterdir()} == {".pcpipe", "before", "after"}

    save(tmp_path / "scans" / "velodyne" / "0.bin", np.ones((50, 4), "f4").tobytes())
    with pytest.raises(UsageError, match="trained on objects, and these look like scans"):
        pcpipe.distill("scans", "sampled", 8)
    assert pcpipe.distill("scans", "sampled", 8, "sampler").clouds == 1


def test_every_way_to_name_a_model(small, mlflow_client, tmp_path):
    mlflow_client.set_registered_model_alias("small", "best", "1")
    folder = mlflow.artifacts.download_artifacts("models:/small/1", dst_path=str(tmp_path / "m"))
    names = ["small", "small:1", "small@best", "models:/small/1", "models:/small@best", folder]
    names += ["models:/small/latest", f"runs:/{small.run_id}/model", tmp_path / "m/data/pcpipe"]
    assert len({stored(name, "sampler").hash for name in names}) == 1
    suffixes = {file.suffix for file in (tmp_path / "m").rglob("*") if file.is_file()}
    assert suffixes <= {"", ".json", ".safetensors", ".txt", ".yaml"}
    save(tmp_path / "m/data/pcpipe/weights.safetensors", b"junk")
    for name, message in {
        "smal": "no sampler 'smal'; did you mean 'small'",
        "models:/nope/1": "no sampler 'models:/nope/1'",
        "small:7": "no version 7; its newest version is 1",
        "small@worst": "no alias 'worst'",
        "net": "is a task network, not a sampler",
        str(tmp_path): "not a pcpipe model",
        folder: "damaged",
    }.items():
        with pytest.raises(UsageError, match=message):
            pcpipe.load_sampler(name)


@pytest.mark.parametrize("size", [20, 700])
def test_pyfunc_takes_any_number_of_points(small, monkeypatch, size):
    monkeypatch.setenv("MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "false")
    clouds = np.stack([blob(0, size), blob(1, size)])
    rows = mlflow.pyfunc.load_model("models:/small/1").predict(clouds, params={"res": 11})
    np.testing.assert_array_equal(rows, pcpipe.sample(clouds, 11, "small"))
    classifier = mlflow.pyfunc.load_model("models:/net/1")
    assert classifier.predict(clouds).shape == (2, 3)
    np.testing.assert_allclose(
        classifier.predict(clouds * 9.0 + 4), classifier.predict(clouds), atol=1e-3
    )


def test_distill_records_its_errors_scores_and_links(labelled, out, small, mlflow_client):
    result = pcpipe.distill(labelled, out, [4, 16], "small", "net")
    run, clouds = mlflow_client.get_run(result.run_id), table(out)
    manifest = json.loads((out / "manifest.json").read_text())
    for name in ("chamfer_4", "hausdorff_16"):
        assert run.data.metrics[name] == pytest.approx(np.mean([row[name] for row in clouds]))
    unseen = [row for row in clouds if row["split"] == "test"]
    for name in ("accuracy_4", "accuracy_full"):
        assert run.data.metrics[name] == pytest.approx(np.mean([row[name] for row in unseen]))
    tested = pcpipe.evaluate(labelled, "net", "small", 4)[1]["value"]
    assert run.data.metrics["test_accuracy_4"] == pytest.approx(tested)
    assert run.data.metrics["clouds_per_second"] > 0
    assert run.data.tags["pcpipe.sampler_run"] == small.run_id
    assert run.inputs.dataset_inputs[0].dataset.digest == manifest["input_fingerprint"]
    assert manifest["mlflow_run"] == result.run_id
    assert manifest["sampler"]["hash"] == stored("small", "sampler").hash


def test_evaluate_agrees_with_a_plain_computation(labelled, net):
    full, *rows = pcpipe.evaluate(labelled, "net", "fps,random", [4, 500])[:5]
    assert [(row["sampler"], row["res"]) for row in (full, *rows)] == [
        ("full", 128), ("fps", 4), ("fps", 500), ("random", 4), ("random", 500),
    ]  # fmt: skip
    assert rows[1]["value"] == rows[3]["value"] == full["value"] > rows[0]["value"]

    task, right = pcpipe.models.loading.load_task(stored("net", "task")), 0
    for cloud in (cloud for cloud in pcpipe.read(labelled) if cloud.split == "test"):
        centred = cloud.xyz - cloud.xyz.mean(axis=0)
        sample = centred[pcpipe.sample(cloud.xyz, 4)] / np.linalg.norm(centred, axis=1).max()
        right += int(task.network(torch.from_numpy(sample[None])).argmax() == cloud.label)
    interval = binomtest(right, 30).proportion_ci(method="wilson")
    assert [rows[0][key] for key in ("value", "low", "high")] == pytest.approx(
        [right / 30, *interval]
    )


def test_evaluate_can_draw_the_clouds_down_first(labelled, net):
    full, fps, *_ = pcpipe.evaluate(labelled, "net", "fps", 64, points=3)
    assert full["res"] == 3
    assert full["value"] == fps["value"] < pcpipe.evaluate(labelled, "net", [])[0]["value"]


def test_labels_are_matched_by_name(labelled, raw, net):
    shutil.copytree(labelled / "mug", raw / "mug")
    save(raw / "aardvark" / "test" / "a.npy", blob(0))
    full, _ = pcpipe.evaluate(raw, "net", [])
    assert (full["clouds"], full["value"] > 0.7) == (10, True)
    shutil.rmtree(raw / "mug")
    with pytest.raises(UsageError, match="but the corpus has aardvark"):
        pcpipe.evaluate(raw, "net")


def test_a_ragged_corpus_without_splits_is_tested_on_held_out_clouds(raw, capsys):
    save_shapes(raw, {"": 20}, points=90)
    save(raw / "mug" / "tiny.npy", blob(0, 7))
    save(raw / "mug" / "large.npy", blob(0, 3000))
    save(raw / "mug" / "bad.npy", "junk")
    assert pcpipe.train_task(raw, name="unsplit", epochs=1, settings=TINY_NET).rejected == 1
    assert "Training on 50 clouds, and validating on 5" in capsys.readouterr().err
    assert pcpipe.evaluate(raw, "unsplit", "fps", 8)[0]["clouds"] == 62 - 55
    assert pcpipe.evaluate(raw, "unsplit", "fps", 8, split="all")[0]["clouds"] == 62
