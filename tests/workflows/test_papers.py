"""Each kind of task, each method and each placement, through the workflows."""

import numpy as np
import pytest

import pcpipe
from pcpipe.errors import UsageError
from pcpipe.synthetic import shapes
from pcpipe.tracking import Run, Tracker, find_model
from support import CLASSES, items, save, table

QUICK = {"batch_size": 8}


def card(name, role):
    return find_model(Tracker(), name, role).file.card


def by_case(rows, metric):
    return {(row["sampler"], row["res"]): row for row in rows if row["metric"] == metric}


@pytest.fixture(scope="module")
def unlabelled(tmp_path_factory):
    clouds = [
        shapes.generate(name, 128, np.random.default_rng(n)) for n, name in enumerate(CLASSES * 30)
    ]
    return save(tmp_path_factory.mktemp("unlabelled") / "all.npy", np.stack(clouds))


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Each class has an upper and a lower part of its own."""
    folder, random = tmp_path_factory.mktemp("parts"), np.random.default_rng(0)
    for label, name in enumerate(CLASSES):
        for number in range(24):
            xyz = shapes.generate(name, 100 + number, random)
            pid = 2 * label + (xyz[:, 2] > xyz[:, 2].mean())
            save(
                folder / name / ("train" if number % 4 else "test") / f"{number}.npz",
                {"xyz": xyz, "pid": pid},
            )
    return folder


@pytest.mark.parametrize("method", ["gcd", "snet", "samplenet"])
def test_methods_honour_any_resolution(labelled, net, out, method):
    pcpipe.train_sampler(labelled, "net", method, method, res=[4, 8], epochs=1, settings=QUICK)
    pcpipe.distill(labelled, out, [3, 50], method, split="test")
    assert all(
        len(set(item["index"])) == res for res in (3, 50) for item in items(out, res).values()
    )


def test_an_unlabelled_corpus_trains_an_autoencoder_first(unlabelled, out, capsys):
    trained = pcpipe.train_sampler(unlabelled, name="blank", res=8, epochs=8, settings=QUICK)
    assert "first training the network ae" in capsys.readouterr().err
    assert card("blank-task", "task").architecture == "ae"
    assert card("blank", "sampler").settings["simplification_weight"] < 0.01
    rows = pcpipe.evaluate(unlabelled, "blank-task", "fps,blank", [8, 128])
    errors, increases = by_case(rows, "reconstruction_chamfer"), by_case(rows, "chamfer_increase")
    assert increases["fps", 128]["value"] == pytest.approx(0, abs=1e-7)
    expected = errors["blank", 8]["value"] - errors["full", 128]["value"]
    assert increases["blank", 8]["value"] == pytest.approx(expected)
    result = pcpipe.distill(unlabelled, out, 8, trained.model, "blank-task")
    mean = np.mean([row["reconstruction_chamfer_8"] for row in table(out) if not row["seen"]])
    assert result.resolutions[0]["reconstruction_chamfer"] == pytest.approx(mean)


def test_the_best_epoch_of_an_autoencoder_has_the_least_error(unlabelled, mlflow_client):
    trained = pcpipe.train_task(
        unlabelled, "foldingnet", preset="foldingnet-narrow", epochs=4, settings=QUICK
    )
    errors = [m.value for m in mlflow_client.get_metric_history(trained.run_id, "validation/score")]
    assert trained.validation_score == min(errors) < max(errors)


def test_segmentation_with_gcd_inside_and_before(parts, labelled, out):
    net = pcpipe.train_task(
        parts, "pointnext-seg", preset="pointnext-seg-narrow", epochs=20, settings=QUICK
    )
    assert card(net.model, "task").parts == [[0, 1], [2, 3], [4, 5], [0, 1, 2, 3, 4, 5]]
    pcpipe.train_sampler(parts, net.model, "gcd", "within", epochs=1, settings=QUICK)
    before = QUICK | {"placement": "before"}
    pcpipe.train_sampler(parts, net.model, "gcd", "ahead", res=8, epochs=1, settings=before)
    rows = pcpipe.evaluate(parts, net.model, "fps,within,ahead", 8)
    scores = by_case(rows, "instance_miou")
    full, fps, within, ahead = scores.values()
    assert full["value"] > 0.8
    assert full["value"] > fps["value"] > 0.3
    assert (within["placement"], within["res"], ahead["placement"]) == (
        "inside",
        full["res"],
        "before",
    )
    gain, _ = by_case(rows, "instance_miou_gain").values()
    assert gain["value"] == pytest.approx(within["value"] - full["value"])
    assert 0 < gain["high"] - gain["low"] < within["high"] - within["low"]

    pcpipe.distill(parts, out, [5, 40], "within", net.model)
    assert all(len(set(item["index"])) == 5 for item in items(out, 5).values())
    with pytest.raises(UsageError, match="no whole-number attribute"):
        pcpipe.train_task(labelled, "pointnext-seg")


def test_a_backbone_trains_together_with_gcd(labelled, net):
    settings = QUICK | {"sampling": "gcd"}
    trained = pcpipe.train_task(
        labelled, "pointnext", preset="pointnext-narrow", epochs=8, settings=settings
    )
    assert pcpipe.evaluate(labelled, trained.model, [])[0]["value"] > 0.8
    with pytest.raises(UsageError, match="no FPS layers"):
        pcpipe.train_sampler(labelled, "net", "gcd", settings={"placement": "inside"})


SWEEP = """
networks:
  tiny: {net: pointnet, widths: [8, 8, 16], epochs: 1}
all_samplers: {method: pcdnet, epochs: 1, res: 4}
samplers: {plain: {}, still: {learning_rate: 0}}
seeds: [0, 1]
baselines: [fps]
res: [4]
metrics: [accuracy]
"""


def test_a_sweep_nests_its_runs_and_resumes(labelled, tmp_path, monkeypatch, mlflow_client):
    file = save(tmp_path / "trial.yaml", SWEEP)

    def fail_late(*arguments, train=pcpipe.train_sampler, **options):
        if arguments[3] == "trial.tiny.still.1":
            raise KeyboardInterrupt
        return train(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr("pcpipe.workflows.sweep.train_sampler", fail_late)
        with pytest.raises(KeyboardInterrupt):
            pcpipe.sweep(file, labelled, address="inline", workers=1)
    rows = pcpipe.sweep(file, labelled, address="inline", workers=1)
    cases = [("full", 0), ("fps", 0), ("plain", 0), ("plain", 1), ("still", 0), ("still", 1)]
    assert [(row["sampler"], row["seed"]) for row in rows] == cases
    assert pcpipe.sweep(file, labelled, address="inline") == rows
    parent = Run.latest(Tracker(), "sweep", "trial").id
    children = mlflow_client.search_runs(["1"], f"tags.`mlflow.parentRunId` = '{parent}'")
    assert len(children) == 2 * 5  # Each model was trained once, and scored once.
