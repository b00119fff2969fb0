"""A sampler for a classifier or a segmenter, on clouds without labels that the network knows."""

import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.models.loading import load_task
from pcpipe.synthetic import shapes
from pcpipe.tracking import Tracker, find_model
from support import CLASSES, save

QUICK = {"batch_size": 8}


def save_corpus(folder, place, content=lambda xyz: {"xyz": xyz}):
    random = np.random.default_rng(1)
    for number in range(60):
        xyz = shapes.generate(CLASSES[number % 3], 128, random)
        save(folder / place(number) / f"{number}.npz", content(xyz))
    return folder


def curves(client, trained):
    keys = client.get_run(trained.run_id).data.metrics
    return {key: [m.value for m in client.get_metric_history(trained.run_id, key)] for key in keys}


def split(number):
    return "train" if number < 40 else "val"


def agreement(network, clouds, sampler):
    """The share of clouds whose class stays the same on four of their points."""
    centred = np.array([xyz - xyz.mean(axis=0) for xyz in clouds])
    radii = np.linalg.norm(centred, axis=2).max(axis=1)
    full = torch.from_numpy(centred / radii[:, None, None]).float()
    samples = full.take_along_dim(pcpipe.sample(full, 4, sampler)[..., None], dim=1)
    return (network(samples).argmax(dim=1) == network(full).argmax(dim=1)).double().mean().item()


def test_a_classifier_teaches_alone(net, tmp_path, mlflow_client, capsys):
    network = load_task(find_model(Tracker(), "net", "task").file).network
    random = np.random.default_rng(2)
    unseen = [shapes.generate(name, 128, random) for name in CLASSES for _ in range(100)]
    bare = save_corpus(tmp_path / "bare", split)
    foreign = save_corpus(tmp_path / "foreign", lambda n: f"kind{n % 2}/{split(n)}")

    def train(corpus, epochs, **settings):
        # A recipe without distillation must not leave the sampler without a loss.
        settings |= QUICK | {"distillation_weight": 0}
        return pcpipe.train_sampler(
            corpus, "net", name="bare", res=4, epochs=epochs, settings=settings
        )

    start = agreement(network, unseen, train(bare, 1, learning_rate=0).model)
    for corpus in (foreign, bare):
        capsys.readouterr()
        trained = train(corpus, 8)
        assert "training by distillation alone" in capsys.readouterr().err
        logged = curves(mlflow_client, trained)
        assert "loss/task" not in logged
        assert min(logged["loss/distillation"]) > 0
        assert trained.validation_metric == "agreement"
        # An epoch's loss over 40 clouds is too noisy to show learning.
        assert agreement(network, unseen, trained.model) > start + 0.05

    validation = [cloud.xyz for cloud in pcpipe.read(bare) if cloud.split == "val"]
    by_fps = agreement(network, validation, "fps")
    assert logged["validation/fps_agreement_4"][0] == pytest.approx(by_fps)
    assert 0 < by_fps < 1


@pytest.fixture(scope="module")
def halves(tmp_path_factory):
    def with_parts(xyz):
        return {"xyz": xyz, "pid": (xyz[:, 2] > xyz[:, 2].mean()).astype(int)}

    corpus = save_corpus(tmp_path_factory.mktemp("halves"), split, with_parts)
    settings = QUICK | {"centres": [16, 4], "neighbours": [4, 4], "widths": [8, 16]}
    options = {"preset": "pointnet2-seg-narrow", "epochs": 8, "settings": settings}
    return pcpipe.train_task(corpus, "pointnet2-seg", "halves", **options).model


def test_a_segmenter_teaches_alone_despite_parts_that_it_does_not_know(halves, raw, mlflow_client):
    save_corpus(raw, split, lambda xyz: {"xyz": xyz, "pid": np.full(len(xyz), 7)})
    trained = pcpipe.train_sampler(raw, halves, name="bare", res=[8, 128], epochs=2, settings=QUICK)
    logged = curves(mlflow_client, trained)
    assert "loss/task" not in logged
    assert min(logged["loss/distillation"]) > 0
    few, every = (logged[f"validation/fps_agreement_{size}"][0] for size in (8, 128))
    assert few < every
    assert every > 0.9  # Not 1: reordering the points changes the network's own FPS.


def test_a_layer_inside_a_segmenter_is_taught_too(halves, raw, mlflow_client):
    trained = pcpipe.train_sampler(save_corpus(raw, split), halves, "gcd", "bare", epochs=1)
    logged = curves(mlflow_client, trained)
    assert logged["validation/fps_agreement"] == [1]
    assert logged["loss/total"] == logged["loss/distillation"]
