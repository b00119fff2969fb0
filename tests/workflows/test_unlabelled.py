"""A sampler for a classifier or a segmenter, on clouds without labels that the network knows."""

import numpy as np
import pytest
import torch

import pcpipe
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


def test_a_classifier_teaches_alone(net, tmp_path, mlflow_client, capsys):
    bare = save_corpus(tmp_path / "bare", split)
    foreign = save_corpus(tmp_path / "foreign", lambda n: f"kind{n % 2}/{split(n)}")
    for corpus in (foreign, bare):
        # A recipe without distillation must not leave the sampler without a loss.
        settings = QUICK | {"distillation_weight": 0}
        trained = pcpipe.train_sampler(
            corpus, "net", name="bare", res=4, epochs=8, settings=settings
        )
        assert "training by distillation alone" in capsys.readouterr().err
        logged = curves(mlflow_client, trained)
        assert "loss/task" not in logged
        assert logged["loss/distillation"][-1] < logged["loss/distillation"][0]
        assert trained.validation_metric == "agreement"

    task, agreed = pcpipe.models.loading.load_task(find_model(Tracker(), "net", "task").file), []
    for cloud in (cloud for cloud in pcpipe.read(bare) if cloud.split == "val"):
        centred = cloud.xyz - cloud.xyz.mean(axis=0)
        full = torch.from_numpy(centred / np.linalg.norm(centred, axis=1).max()).float()
        sample = full[pcpipe.sample(full, 4)]
        # `task.predict` would move the sample into a ball of its own.
        agreed.append(
            bool(task.network(sample[None]).argmax() == task.network(full[None]).argmax())
        )
    assert 0 < logged["validation/fps_agreement_4"][0] == pytest.approx(np.mean(agreed))
    assert not all(agreed)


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
