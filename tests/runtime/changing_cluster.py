"""Jobs on real Ray nodes that come and go. `test_ray.py` runs this in a network namespace."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import pytest
import ray
import torch
from ray.cluster_utils import Cluster

import pcpipe
from pcpipe.corpus import corpus
from pcpipe.errors import PcpipeError, UsageError
from pcpipe.fs.local import LocalLocation
from pcpipe.runtime import Runtime, gpus, pool
from support import ROOT, blob, content, save, save_blobs, until

HERE = "/proc/self/cwd"  # One path that is another folder in each process.
SMALL = {"object_store_memory": 80 << 20}


@pytest.fixture(scope="module")
def nodes_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("nodes")


@pytest.fixture(scope="module")
def add_node(nodes_folder):
    """The head has no CPU, as under KubeRay."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pcpipe.runtime.cluster.POLL_SECONDS", 0.2)
        nodes = Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": False, **SMALL})
        ray.init(nodes.address, logging_level="ERROR", log_to_driver=False)

        def add(**resources):
            before = os.getcwd()
            os.chdir(nodes_folder)
            node = nodes.add_node(**resources, **SMALL)
            os.chdir(before)
            return node.node_id, lambda: nodes.remove_node(node, allow_graceful=False)

        yield add
        ray.shutdown()
        nodes.shutdown()


def demand():
    """What the autoscaler is told that work is waiting for."""
    from ray.autoscaler.v2.sdk import get_cluster_resource_state

    state = get_cluster_resource_state(ray._private.worker.global_worker.gcs_client)
    return [dict(each.request.resources_bundle) for each in state.pending_resource_requests]


def test_a_job_grows_from_no_nodes_and_outlives_a_worker_and_a_node(add_node):
    class Model:
        def __reduce__(self):
            return lambda: os.urandom(8), ()  # Each unpickling gives another value.

    def work(model, item):
        time.sleep(0.02)
        return item, model, os.getpid(), ray.get_runtime_context().get_node_id()

    results, drawn, enough = [], [], threading.Event()

    def items():
        while not enough.is_set():
            drawn.append(len(drawn))
            yield drawn[-1]

    def run():
        with Runtime("auto", None, None) as runtime:
            for result in runtime.map(work, Model(), items()):
                results.append(result)

    def pids(node):
        return list(dict.fromkeys(pid for _, _, pid, where in results[:] if where == node))

    with ThreadPoolExecutor() as threads:
        job = threads.submit(run)
        try:
            until(lambda: demand() == [{"CPU": 1}])
            first, remove_first = add_node(num_cpus=1)
            until(lambda: pids(first) and demand() == [{"CPU": 1}])
            os.kill(pids(first)[0], 9)
            until(lambda: len(pids(first)) == 2)
            second, _ = add_node(num_cpus=2)
            until(lambda: len(pids(second)) == 2)
            remove_first()
            assert len(drawn) - len(results) <= 20
        finally:
            enough.set()
        job.result()
    assert sorted(item for item, *_ in results) == drawn
    loaded = {(model, pid) for _, model, pid, _ in results}
    assert len(loaded) == len({pid for _, pid in loaded}) >= 4
    until(lambda: ray.available_resources().get("CPU") == 2 and not demand())


def test_work_that_kills_every_worker_ends_the_job(add_node, monkeypatch):
    monkeypatch.setattr(pool, "MOST_LOSSES", 1)
    with Runtime("auto", 1, None) as runtime, pytest.raises(PcpipeError, match="lost 2 workers"):
        list(runtime.map(lambda shared, item: os._exit(1), None, [0]))


@pytest.mark.usefixtures("small_shards")
def test_only_workers_read_the_corpus_and_write_the_rows(add_node, raw, out, monkeypatch):
    for folder in ("cup/train", "cup/test", "mug"):
        save_blobs(raw / folder, 3)
    save(raw / "mug" / "bad.npy", "junk")
    with h5py.File(raw / "many.h5", "w") as file:
        file["data"] = [blob(seed) for seed in range(6)]
    pcpipe.distill(raw, "inline", 8)

    def read(file, real=LocalLocation.read):
        assert not file.url.endswith((".npy", ".h5"))
        return real(file)

    monkeypatch.setattr(LocalLocation, "read", read)
    monkeypatch.setattr(corpus, "count_clouds", None)
    monkeypatch.setattr("pcpipe.dataset.parts.Layout.write", None)
    assert pcpipe.distill(raw, out, 8, address="auto").rejected == 1
    assert content(out) == content(Path("inline"))
    table = save(raw / "list.csv", "path,label\nmug/001.npy,b\nmug/gone.npy,b\nmug/000.npy,a\n")
    listed = pcpipe.distill(table, "listed", 8, address="auto")
    assert (listed.clouds, listed.rejected) == (2, 1)
    table.unlink()
    save(raw / "mug" / "000.npy", blob(99))
    with pytest.raises(PcpipeError, match=r"mug/000\.npy has changed"):
        pcpipe.distill(raw, out, 8, address="auto")


def test_a_path_that_workers_do_not_share_is_refused(add_node, raw, out, nodes_folder):
    save_blobs(raw, 2)
    with pytest.raises(UsageError, match=r"node .* the input .*raw does not exist; use a disk"):
        pcpipe.distill(f"{HERE}/raw", out, 8, address="auto")
    save(save_blobs(nodes_folder / "raw", 2) / "001.npy", blob(7))
    with pytest.raises(UsageError, match=r"the input .* is not the driver's: .*001\.npy differs"):
        pcpipe.distill(f"{HERE}/raw", out, 8, address="auto")
    assert not out.exists()
    (nodes_folder / "out").mkdir()
    with pytest.raises(UsageError, match=r"the output .* is not the driver's.*s3://"):
        pcpipe.distill(raw, f"{HERE}/out", 8, address="auto")
    assert not (out / "manifest.json").exists()


def test_a_store_that_workers_do_not_share_is_refused(add_node, raw, store, nodes_folder):
    Path("own.db").write_bytes(Path(store.removeprefix("sqlite:///")).read_bytes())
    sweep = ROOT / "conf/sweeps/classification.yaml"
    with pytest.raises(UsageError, match=r"MLflow store is out of reach.*http://HOST"):
        pcpipe.sweep(sweep, save_blobs(raw, 2), address="auto", tracking_uri=f"{HERE}/own.db")
    assert not (nodes_folder / "own.db").exists()


def test_cuda_summons_a_gpu_node_whose_gpu_the_workers_share(add_node, monkeypatch):
    def work(shared, item):
        Path(shared, str(os.getpid())).touch()
        while len(os.listdir(shared)) < 2:  # Both must hold the GPU at once.
            time.sleep(0.01)
        context = ray.get_runtime_context()
        gpus = context.get_assigned_resources()["GPU"], os.environ["CUDA_VISIBLE_DEVICES"]
        return context.get_node_id(), *gpus

    def run():
        with Runtime("auto", None, "cuda") as runtime:
            return list(runtime.map(work, os.getcwd(), range(8)))

    with monkeypatch.context() as patch:
        patch.setattr(gpus, "GPU_WAIT_SECONDS", 0)
        with pytest.raises(UsageError, match="no GPU joined"):
            run()
    with ThreadPoolExecutor() as threads:
        job = threads.submit(run)
        until(lambda: {"CPU": 1, "GPU": 1} in demand())
        node, _ = add_node(num_cpus=2, num_gpus=1)  # Ray takes the count on trust.
        assert job.result() == [(node, 0.5, "0")] * 8
    assert gpus.gpus_for("auto") == torch.backends.cuda.is_built()
    with pytest.raises(UsageError, match="use --device cuda, not cuda:1"):
        gpus.gpus_for("cuda:1")


def test_workers_that_each_need_a_nodes_memory_do_not_share_one(add_node):
    def work(shared, item):
        return ray.get_runtime_context().get_node_id(), os.getpid()

    with Runtime("auto", None, None) as runtime:
        workers = set(runtime.map(work, None, range(40), memory=1 << 50))
    assert len(workers) == len({node for node, _ in workers})
