"""Seeded results that no refactoring may change.

After a deliberate change, `PCPIPE_REPIN=1 pytest tests/test_pinned.py` records the new ones.
"""

import json
import os

import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.synthetic import shapes
from support import CLASSES, ROOT, TINY_NET, save

PINS = ROOT / "tests" / "fixtures" / "pinned.json"
V1 = ROOT / "tests" / "fixtures" / "v1"
METHODS = ["basisnet", "pcdnet", "gcd", "snet", "samplenet"]
FLOAT32 = {"precision": "float32"}  # The default depends on the processor.
ROUNDING = 0.01  # Processors order their sums differently, and training amplifies that.


def pinned(name, value):
    """The recorded value, which is `value` itself when recording."""
    pins = json.loads(PINS.read_text())
    if os.environ.get("PCPIPE_REPIN"):
        pins[name] = value
        lines = (f"  {json.dumps(key)}: {json.dumps(pins[key])}" for key in sorted(pins))
        PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return pins[name]


def losses(client, trained):
    history = client.get_metric_history(trained.run_id, "loss/total")
    return [round(metric.value, 5) for metric in history]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Enough test clouds to tell a sampler that has learned from a lucky one."""
    folder, random = tmp_path_factory.mktemp("pinned"), np.random.default_rng(0)
    for split, count in {"train": 32, "val": 8, "test": 100}.items():
        for name in CLASSES:
            clouds = np.array([shapes.generate(name, 128, random) for _ in range(count)])
            save(folder / name / split / "clouds.npy", clouds)
    return folder


@pytest.fixture(scope="module")
def network(corpus):
    settings = TINY_NET | FLOAT32 | {"learning_rate": 0.003}
    return pcpipe.train_task(corpus, name="pinned", epochs=6, settings=settings)


def train(corpus, network, method, epochs, **settings):
    settings |= FLOAT32 | {"batch_size": 16}
    return pcpipe.train_sampler(
        corpus, network.model, method, f"pinned-{method}", res=8, epochs=epochs, settings=settings
    )


@pytest.fixture(scope="module")
def untrained(corpus, network):
    return {method: train(corpus, network, method, 1, learning_rate=0) for method in METHODS}


def test_a_networks_loss_curve(network, mlflow_client):
    curve = losses(mlflow_client, network)
    assert curve == pytest.approx(pinned("loss/pointnet", curve), rel=ROUNDING)


@pytest.mark.parametrize("method", METHODS)
def test_a_methods_loss_curve(corpus, network, method, mlflow_client):
    curve = losses(mlflow_client, train(corpus, network, method, 3, learning_rate=3e-4))
    assert curve == pytest.approx(pinned(f"loss/{method}", curve), rel=ROUNDING)


@pytest.mark.parametrize("method", METHODS)
def test_a_method_beats_its_starting_point_on_unseen_clouds(corpus, network, untrained, method):
    start, end = untrained[method].model, train(corpus, network, method, 12).model
    rows = pcpipe.evaluate(corpus, network.model, [start, end], 8, report=False)
    accuracy = {row["sampler"]: row["value"] for row in rows if row["metric"] == "accuracy"}
    assert accuracy[end] > accuracy[start] + 0.05


@pytest.mark.parametrize("name", ["fps", "random", "voxel", "sphere", "guided", *METHODS])
def test_a_samplers_picks(name, untrained):
    cloud = shapes.generate("chair", 500, np.random.default_rng(1))
    if name == "guided":
        sampler = pcpipe.load_sampler(name, task=V1 / "pointnet", effort=0.1)
    else:
        sampler = untrained[name].model if name in METHODS else name
    rows = pcpipe.sample(cloud, 8, sampler).tolist()
    assert rows == pinned(f"picks/{name}", rows)


def test_a_pickled_model_that_holds_gcd_gives_what_it_gave():
    """The pickle names modules of the first release, so those paths are stored data."""
    model = torch.load(V1 / "model-with-gcd.pt", weights_only=False)
    cloud = torch.rand(4, 64, 3, generator=torch.Generator().manual_seed(1))[:1]
    output = model["head"](model["sampling"](cloud, 16)).mean(dim=(0, 1))
    assert output.tolist() == pytest.approx([-0.2564, 0.3097], abs=1e-4)
