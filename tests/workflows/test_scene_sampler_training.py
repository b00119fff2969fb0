"""Training samplers on scenes, and using them."""

import numpy as np
import pytest

import pcpipe
from pcpipe.cloud import Cloud
from pcpipe.errors import UsageError
from pcpipe.ops.confusion import confusion
from pcpipe.tracking import Tracker, find_model
from streets import POLE, street, write_street

QUICK = {"epochs": 1, "steps": 150, "batch_size": 128}
WINDOWS = {"epochs": 1, "steps": 2, "points": 400}
BY_HEIGHT = """
import torch

class ByHeight(torch.nn.Module):
    def forward(self, points):
        above = points[..., 2:3] - points[..., 2:3].amin(dim=1, keepdim=True) - 0.5
        return torch.cat([-above, above], dim=2)
"""


def field(seed, size=6400):
    """Even ground, where only intensity shows a stripe of another class, in any direction."""
    random = np.random.default_rng(seed)
    xyz, angle = random.uniform((-20, -20, 0), (20, 20, 0.02), (size, 3)), random.uniform(0, 3)
    is_stripe = abs(xyz[:, :2] @ [np.cos(angle), np.sin(angle)] - random.uniform(-8, 8)) < 3
    intensity = np.where(is_stripe, 900, 100) + random.integers(50, size=size)
    return xyz, intensity, 1 + is_stripe


def label_miou(sampler, xyz, labels, level="5%", **attributes):
    rows = pcpipe.sample(xyz, level, sampler, attributes=attributes)
    return confusion(Cloud(xyz, {"label": labels}), rows).miou


def card_of(model):
    return find_model(Tracker(), model, "sampler").file.card


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    for seed, split in enumerate(["train"] * 4 + ["val", "test"]):
        xyz, intensity, labels = field(seed)
        (folder / split).mkdir(exist_ok=True)
        np.savez(
            folder / split / f"{'abcdef'[seed]}.npz", xyz=xyz, intensity=intensity, label=labels
        )
    return folder


@pytest.fixture(scope="module")
def trained(fields):
    return pcpipe.train_sampler(fields, name="borders", settings=QUICK)


@pytest.fixture(scope="module")
def borders(trained):
    return pcpipe.load_sampler(trained.model)


@pytest.fixture(scope="module")
def unlabelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unlabelled")
    for seed, split in enumerate(["train", "train", "val"]):
        write_street(folder / split / f"{'abc'[seed]}.las", seed, labelled=False)
    return folder


@pytest.fixture(scope="module")
def by_height(tmp_path_factory):
    file = tmp_path_factory.mktemp("own") / "by_height.py"
    file.write_text(BY_HEIGHT)
    options = {"normalise": "centre", "points": 256}
    return pcpipe.add_task(f"{file}:ByHeight", "heights", "segment", **options).model


def test_labelled_scenes_get_importance_which_beats_fps_at_twice_the_points(trained, borders):
    card = card_of(trained.model)
    assert (card.architecture, card.settings["channels"]) == ("importance", ["intensity"])
    assert (card.task, trained.validation_metric) == (None, "label_miou")
    xyz, intensity, labels = field(9)
    ours = label_miou(borders, xyz, labels, intensity=intensity)
    assert ours > label_miou("fps", xyz, labels, "10%")


def test_it_reads_no_labels(borders):
    class Guarded(dict):
        def __getitem__(self, name):
            assert name == "intensity"
            return super().__getitem__(name)

    xyz, intensity, labels = field(9)
    given = [{}, {"label": labels}, {"classification": labels[::-1]}]
    rows = [
        pcpipe.sample(xyz, 300, borders, attributes=a | {"intensity": intensity}) for a in given
    ]
    assert np.array_equal(rows[0], rows[1])
    assert np.array_equal(rows[0], rows[2])
    assert borders.weights(xyz, Guarded(intensity=intensity, label=labels)).std() > 0


def test_turned_shifted_and_tiled_scenes_are_treated_alike(borders):
    xyz, intensity, labels = field(9)
    plain = label_miou(borders, xyz, labels, intensity=intensity)
    gain = plain - label_miou("density", xyz, labels)
    turned = xyz @ np.array([[0.6, 0.8, 0], [-0.8, 0.6, 0], [0, 0, 1]])
    for moved in (turned, xyz + np.array([500_000, 4_000_000, 900])):
        assert label_miou(borders, moved, labels, intensity=intensity) > plain - gain / 3
    whole, tile = borders.weights(xyz, {"intensity": intensity}), xyz[:, 0] > 0
    alone = borders.weights(xyz[tile], {"intensity": intensity[tile]})
    assert np.corrcoef(np.log(whole[tile]), np.log(alone))[0, 1] > 0.6


def test_a_scene_without_its_attributes_is_sampled_by_shape(borders):
    xyz, _, labels = field(9)
    assert label_miou(borders, xyz, labels) > label_miou("random", xyz, labels)


@pytest.mark.parametrize("size", [1, 5, 40])
def test_tiny_scenes_keep_distinct_points(borders, size):
    assert sorted(pcpipe.sample(field(0, size)[0], size, borders)) == list(range(size))


def test_it_distills_tiles_at_every_kind_of_level(trained, fields, tmp_path):
    options = {"sampler": trained.model, "tile": 20}
    pcpipe.distill(fields / "test", tmp_path / "out", res="64,10%,2m", **options)
    counts, shares, spaced = (
        [len(item["xyz"]) for item in pcpipe.open_dataset(tmp_path / "out", res=level)]
        for level in (64, "10%", "2m")
    )
    assert counts == [64] * 4
    assert 640 <= sum(shares) <= 644
    assert all(50 < size < 100 for size in spaced)


def test_unlabelled_scenes_learn_from_the_segmenters_answers(unlabelled, by_height):
    trained = pcpipe.train_sampler(unlabelled, by_height, name="imitator", settings=QUICK)
    assert (trained.validation_metric, card_of(trained.model).task) == ("agreement", by_height)
    xyz, _, codes = street(7)
    ours, random = (
        label_miou(each, xyz, 1 + (codes == POLE)) for each in (trained.model, "random")
    )
    assert ours > random


@pytest.mark.parametrize("method", ["pcdnet", "gcd"])
def test_samplers_of_objects_train_and_run_in_windows(method, unlabelled, by_height):
    def rows(name, rate, level):
        settings = WINDOWS | {"learning_rate": rate}
        trained = pcpipe.train_sampler(unlabelled, by_height, method, name, settings=settings)
        return [pcpipe.sample(street(5)[0], each, trained.model) for each in level]

    learned = rows(f"{method}-windows", 0.01, [2, "10%", 1200])
    assert [len(set(each)) for each in learned] == [2, 120, 1200]
    assert set(learned[1]) != set(rows(f"{method}-still", 0, ["10%"])[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"res": "1024"}, "trains at shares"),
        ({"method": "pcdnet"}, "learns through a segmenter"),
        ({"method": "snet"}, "no method for scenes"),
        ({"settings": {"channels": "label"}}, "holds the answers"),
        ({"settings": {"channels": "colours"}}, "reads colours"),
    ],
)
def test_bad_requests_are_refused_before_training(fields, options, message):
    with pytest.raises(UsageError, match=message):
        pcpipe.train_sampler(fields, **options)


def test_importance_needs_labels_or_a_segmenter(unlabelled):
    with pytest.raises(UsageError, match=r"without --task.*needs point labels"):
        pcpipe.train_sampler(unlabelled, method="importance")
