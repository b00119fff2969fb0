"""Jobs from `jobs/` on three Ray nodes, MLflow and S3, while each of their parts is killed.

The bucket holds back a job's writes once it is under way, so no fault can come too late.
"""

import io
import json
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest

import pcpipe
from cluster.services import drivers, is_alive, kill, until
from pcpipe.fs import locate
from pcpipe.shards.commit import key_of
from pcpipe.shards.plan import MOST_ROWS_WITH_NETWORK
from pcpipe.synthetic import shapes
from pcpipe.tracking import Run, Tracker, find_model, newest_version
from support import CLASSES, TINY_NET, content

RAW = "s3://bucket/raw"
SHARDS, DONE = 12, 3  # In all, and before a fault. Two workers hold at most six more.
CLOUDS = SHARDS * MOST_ROWS_WITH_NETWORK
EPOCHS = 5


@pytest.fixture(scope="session")
def corpus(storage):
    """A file for each shard, of which the first is for training."""
    random = np.random.default_rng(0)
    for number in range(SHARDS):
        labels = random.integers(len(CLASSES), size=MOST_ROWS_WITH_NETWORK)
        with h5py.File(buffer := io.BytesIO(), "w") as file:
            file["data"] = [shapes.generate(CLASSES[label], 128, random) for label in labels]
            file["label"] = labels
        (locate(RAW) / f"{'test' if number else 'train'}_{number}.h5").write(buffer.getvalue())
    return RAW


@pytest.fixture(scope="session")
def expected():
    """The hashes of the dataset that one undisturbed process writes, once a test has made it."""
    return {}


class Distillation:
    def __init__(self, name, submit, storage, expected):
        self.name, self.out = name, locate(f"s3://bucket/{name}")
        self.receipts = f"/{name}/.*/receipts/"
        self._submit, self._storage, self._expected = submit, storage, expected

    def start(self):
        flags = "--in", RAW, "--out", self.out, "--res", "8,32", "--task", "net"
        return self._submit("distill.sh", *flags)

    def commits(self):
        """How often each shard has been committed."""
        return Counter(map(shard_of, self._storage.written(self.receipts)))

    def manifest(self):
        return json.loads((self.out / "manifest.json").read())

    def check(self):
        assert content(download(self.out)) == self._expected
        verified = pcpipe.verify(str(self.out), RAW)
        assert (verified.clouds, verified.problems) == (CLOUDS, [])
        assert self.manifest()["sampler"]["name"] == "sampler:1"

        tracker = Tracker()
        named = f"tags.`pcpipe.name` = '{self.name}'"
        (run,) = tracker.client.search_runs([tracker.experiment], named)
        assert (run.info.run_id, run.info.status) == (self.manifest()["mlflow_run"], "FINISHED")
        assert run.data.metrics["clouds"] == CLOUDS


def download(folder):
    for entry in folder.walk():
        (locate(folder.name) / entry.path).write((folder / entry.path).read())
    return Path(folder.name)


def shard_of(receipt):
    return key_of(receipt.rpartition("/")[2])


@pytest.fixture
def task(corpus, mlflow):
    """Like the sampler, it is trained here only if its own test was left out, or failed."""
    if not newest_version(Tracker(), "net"):
        pcpipe.train_task(corpus, name="net", epochs=1, settings=TINY_NET)


@pytest.fixture
def distillation(corpus, task, expected, submit, storage, tmp_path):
    if not newest_version(Tracker(), "sampler"):
        pcpipe.train_sampler(corpus, "net", res=[8, 32], epochs=1)
    if not expected:
        pcpipe.distill(corpus, "undisturbed", [8, 32], task="net", address="inline")
        expected.update(content(Path("undisturbed")))
    return Distillation(tmp_path.name, submit, storage, expected)


def epochs_logged(run):
    return [metric.step for metric in run.tracker.client.get_metric_history(run.id, "loss/total")]


def test_a_job_needs_the_token(submit):
    job = submit("submit.sh", "--version", RAY_AUTH_TOKEN="another")
    assert not job.succeeds()
    assert "Authentication failed" in job.log


def test_training_on_two_nodes_loses_its_driver(corpus, mlflow, nodes, storage, submit):
    flags = ["--data", corpus, "--epochs", EPOCHS, "--workers", 2, "--set", "widths=16,16,64"]
    with storage.holding("/checkpoint-", after=1) as held:
        job = submit("train-task.sh", *flags)
        job.until(lambda: held)
        first, second = nodes.workers("RayTrainWorker")
        assert first.ppid() != second.ppid()
        (driver,) = drivers()
        kill(driver)
    assert not job.succeeds()
    until(lambda: not (is_alive(first) or is_alive(second)))
    run = Run.latest(Tracker(), "train-task", "net")
    assert epochs_logged(run) == [1, 2]

    # It needs every CPU, so the dead job can have kept none.
    assert submit("train-task.sh", *flags, "--resume").succeeds()
    assert find_model(Tracker(), "net", "task").run_id == run.id
    assert run.is_finished
    assert epochs_logged(run).count(1) == 1
    assert set(epochs_logged(run)) == set(range(1, EPOCHS + 1))


def test_training_through_an_outage(corpus, task, mlflow, storage, submit):
    with storage.holding("/checkpoint-", after=1) as held:
        job = submit("train-sampler.sh", "--data", corpus, "--epochs", EPOCHS, "--res", "8,32")
        job.until(lambda: held)
        run = Run.latest(Tracker(), "train-sampler", "sampler")
        assert epochs_logged(run) == [1, 2]
        mlflow.kill()

    job.until(lambda: "Keeping the weights in s3://" in job.log)
    rescued = download(locate(f"s3://bucket/rescued/sampler-{run.id}"))
    mlflow.start()
    assert job.succeeds()
    registered = find_model(Tracker(), "sampler", "sampler")
    assert registered.file == find_model(Tracker(), rescued, "sampler").file
    assert registered.run_id == run.id
    assert run.is_finished
    assert epochs_logged(run) == list(range(1, EPOCHS + 1))


@pytest.mark.parametrize("lost", ["worker", "node"])
def test_distill_loses_a(lost, distillation, nodes, storage):
    with storage.holding(distillation.receipts, after=DONE) as held:
        job = distillation.start()
        receipt, worker = job.until(lambda: held)[0]
        assert worker in nodes.workers("_Worker")
        (kill if lost == "worker" else nodes.kill_node_of)(worker)
        assert distillation.commits().total() == DONE
    assert job.succeeds()
    # The dead worker's receipt never arrived, so another did its shard again.
    assert not storage.written(receipt)
    assert distillation.commits()[shard_of(receipt)] == 1
    until(lambda: nodes.living() == (2 if lost == "worker" else 1))
    distillation.check()


def test_distill_loses_its_driver_twice(distillation, storage):
    with storage.holding(distillation.receipts, after=DONE) as held:
        job = distillation.start()
        job.until(lambda: held)
        (driver,) = drivers()
        kill(driver)
        assert not job.succeeds()
        until(lambda: not any(is_alive(write.sender) for write in held))
        assert distillation.commits().total() == DONE

    # The second gets as far as moving the files into place.
    in_place = f"/{distillation.name}/points.zarr/"
    with storage.holding(in_place, after=DONE) as held:
        job = distillation.start()
        _, driver = job.until(lambda: held)[0]
        assert drivers() == [driver]
        kill(driver)
        assert not job.succeeds()
        assert len(storage.written(in_place)) == DONE
    assert not distillation.manifest()["complete"]

    assert distillation.start().succeeds()
    assert list(distillation.commits().values()) == [1] * SHARDS
    distillation.check()


def test_distill_through_an_outage(distillation, mlflow, storage):
    with storage.holding(distillation.receipts, after=DONE) as held:
        job = distillation.start()
        job.until(lambda: held)
        mlflow.kill()
        assert distillation.commits().total() == DONE
    job.until(lambda: "MLflow does not answer" in job.log)
    assert distillation.manifest()["complete"]
    mlflow.start()
    assert job.succeeds()
    distillation.check()
