import os

import hypothesis
import pytest

import pcpipe
import pcpipe.tracking  # Turns MLflow's telemetry off, before any test imports MLflow.
from pcpipe.shards import plan
from support import TINY_NET, save_shapes

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime would report its use to its makers.

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# These files take a minute or more. Started last, they would leave the other core idle at the end.
SLOW_FILES = {"test_ray.py", "test_wheel.py", "test_interruptions.py", "test_docs.py"}


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in SLOW_FILES)


@pytest.fixture(scope="session", autouse=True)
def store(tmp_path_factory):
    """One MLflow store for the session, as making one takes seconds. It has no `sampler`."""
    os.environ.pop("RAY_ADDRESS", None)
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    uri = os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{tmp_path_factory.mktemp('store')}/m.db"
    return uri


@pytest.fixture(autouse=True)
def _work_in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def mlflow_client(store):
    return pcpipe.tracking.Tracker(store).client


@pytest.fixture
def raw(tmp_path):
    return tmp_path / "raw"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def small_shards(monkeypatch):
    """Four clouds to a shard, so that small corpora have several."""
    monkeypatch.setattr(plan, "MOST_ROWS", 4)
    monkeypatch.setattr(plan, "MOST_ROWS_WITH_NETWORK", 4)


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    return save_shapes(tmp_path_factory.mktemp("labelled"), {"train": 30, "test": 10})


@pytest.fixture(scope="session")
def net(labelled):
    settings = TINY_NET | {"learning_rate": 0.01}
    return pcpipe.train_task(labelled, name="net", epochs=12, settings=settings)


@pytest.fixture(scope="session")
def small(labelled, net):
    settings = {"batch_size": 8}
    return pcpipe.train_sampler(
        labelled, "net", name="small", res=[4, 8], epochs=6, settings=settings
    )
