"""A verdict says no more than its intervals, its network and its metric can bear."""

import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.cloud import Cloud, Georeference
from pcpipe.errors import UsageError
from pcpipe.evaluation.verdict import doubt, verdict
from pcpipe.models.card import Card
from pcpipe.models.point_labels import refuse_other_labels
from pcpipe.synthetic import shapes
from pcpipe.tasks.intervals import mean_of_groups, success_rate
from pcpipe.tasks.objective import Targets
from pcpipe.tasks.scenes import is_scene
from pcpipe.tasks.segmentation import Segmentation
from pcpipe.tracking import Tracker, find_model
from support import CLASSES, blob, save


def row(res, metric, **fields):
    common = {"sampler": "s", "protocol": "frozen", "network": "n", "placement": "before"}
    return common | {
        "own_network": True,
        "reads_labels": False,
        "res": res,
        "metric": metric,
        **fields,
    }


def test_the_verdict_follows_the_intervals_and_ignores_a_lucky_small_resolution():
    passes = {8: True, 16: None, 32: True, 64: True, 128: True}
    gains = {8: (0.1, 0.2), 16: (0.01, 0.2), 32: (-0.01, 0.02), 64: (-0.1, -0.01), 128: (-0.1, 0.1)}
    rows = [row(res, "accuracy", value=0.9, within_tolerance=ok) for res, ok in passes.items()]
    rows += [row(res, "accuracy_gain", low=low, high=high) for res, (low, high) in gains.items()]
    assert verdict(rows, 0.02, "accuracy") == [
        "frozen, n: s* is within 2 percentage points of the full cloud from 32 points; "
        "it beats FPS at 8, 16; "
        "FPS is as good at 32; FPS is better at 64; no clear difference from FPS at 128."
    ]


def test_thirty_clouds_cannot_show_one_point_even_if_every_answer_agrees(labelled, net):
    rows = pcpipe.evaluate(labelled, "net", "random", 128, report=False)
    assert rows[0]["value"] == rows[1]["value"]
    assert rows[1]["within_tolerance"] is None
    assert "needs more clouds" in rows.verdict[0]
    assert "no clear difference" in rows.verdict[0]
    lenient = pcpipe.evaluate(labelled, "net", "random", 128, tolerance=0.1, report=False)
    assert lenient.verdict[0].endswith("from 128 points; FPS is as good at 128.")


def test_one_cloud_a_class_gives_intervals_that_cover_the_truth():
    random, classes = np.random.default_rng(0), np.arange(20)
    rates = [success_rate(random.random(20) < 0.7, classes) for _ in range(300)]
    means = [mean_of_groups(random.beta(7, 3, 20), classes, (0, 1)) for _ in range(300)]
    for estimates in (rates, means):
        assert np.mean([each.low <= 0.7 <= each.high for each in estimates]) > 0.92
    assert mean_of_groups(np.ones(5), bounds=(0, 1)).low < 0.6


def test_a_network_that_fails_on_the_full_clouds_gives_no_verdict(net, raw):
    random = np.random.default_rng(5)
    for number in range(30):  # Each shape is filed under the next class.
        xyz = shapes.generate(CLASSES[number % 3], 128, random)
        save(raw / CLASSES[(number + 1) % 3] / f"{number}.npy", xyz)
    rows = pcpipe.evaluate(raw, "net", "fps", 128, tolerance=0.5, report=False)
    (line,) = rows.verdict
    assert line.startswith(f"No verdict from {net.model}")
    assert "up axis" in line
    assert not any(row.get("within_tolerance") for row in rows)


def test_a_users_classifier_must_do_far_better_than_chance():
    card = Card(role="task", architecture="user-classify", settings={}, classes=["c"] * 40)
    assert "up axis" in doubt(card, {"metric": "accuracy", "value": 0.15})
    assert doubt(card, {"metric": "accuracy", "value": 0.77}) is None


@pytest.mark.parametrize(("parts", "label"), [([range(50)], -1), ([range(50)] * 3, 0)])
def test_absent_parts_earn_nothing_unless_they_are_the_classes_own(parts, label):
    targets = Targets(torch.rand(1, 4, 3), torch.tensor([label]), torch.tensor([[0, 0, 1, 1]]))
    always_zero = torch.eye(50)[[0] * 4][None]
    assert Segmentation(parts).measure(always_zero, targets.points, targets)["miou"].item() == 0.25


def test_the_file_type_does_not_make_a_scene():
    las = Georeference(scale=(0.01,) * 3)
    assert not is_scene(Cloud(blob(0), class_name="pole", georeference=las))
    assert not is_scene(Cloud(blob(0)))
    assert is_scene(Cloud(blob(0), georeference=las))
    assert is_scene(Cloud(20 * blob(0), class_name="north", georeference=las))


def test_raw_codes_are_refused_for_a_segmenter_of_numbered_classes():
    card = Card(role="task", architecture="user-segment", settings={}, parts=[list(range(19))])
    refuse_other_labels(card, [Cloud(blob(0, 3), {"label": np.array([0, 18, -1])})])
    with pytest.raises(UsageError, match=r"such as 40, 70.*--label-map"):
        refuse_other_labels(card, [Cloud(blob(0, 3), {"label": np.array([10, 40, 70])})])


def halves(seed, first=0):
    xyz = blob(seed, 32)
    return {"xyz": xyz, "pid": first + (xyz[:, 2] > 0)}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    for seed in range(24):
        place = folder / CLASSES[seed % 2] / ("test" if seed < 4 else "train")
        save(place / f"{seed}.npz", halves(seed, 2 * (seed % 2)))
    return folder


@pytest.fixture(scope="module")
def segmenter(objects):
    settings = {"batch_size": 8, "centres": [16, 4], "neighbours": [4, 4], "widths": [8, 16]}
    options = {"preset": "pointnet2-seg-narrow", "epochs": 3, "settings": settings}
    return pcpipe.train_task(objects, "pointnet2-seg", "two-classes", **options).model


def test_segmenters_are_neither_trained_nor_scored_on_scenes(segmenter, raw):
    for seed in range(6):
        save(raw / f"{seed}.npz", halves(seed) | {"intensity": np.ones(32)})
    with pytest.raises(UsageError, match="looks like a scene"):
        pcpipe.train_task(raw, "pointnet2-seg")
    with pytest.raises(UsageError, match="looks like a scene"):
        pcpipe.train_sampler(raw, segmenter, name="scenes")
    with pytest.raises(UsageError, match="looks like a scene"):
        pcpipe.evaluate(raw, segmenter)


def test_a_pyfunc_segments_as_well_as_evaluate_reported(segmenter, objects):
    import mlflow.pyfunc

    model = mlflow.pyfunc.load_model(f"models:/{segmenter.replace(':', '/')}")
    clouds = [cloud for cloud in pcpipe.read(objects) if cloud.split == "test"]
    points, names = np.array([c.xyz for c in clouds]), [c.class_name for c in clouds]
    answers = model.predict({"points": points, "category": names}).argmax(axis=2)
    parts, ious = find_model(Tracker(), segmenter, "task").file.card.parts, []
    for cloud, answer in zip(clouds, answers, strict=True):
        for part in parts[cloud.label]:
            said, true = answer == part, cloud.attributes["pid"] == part
            ious.append((said & true).sum() / (said | true).sum())
    reported = pcpipe.evaluate(objects, segmenter, [], report=False)[0]["value"]
    assert np.mean(ious) == pytest.approx(reported)
    with pytest.raises(UsageError, match="give the class of each object"):
        model.predict(points)
