import itertools
import threading

import pytest

import pcpipe
from pcpipe.runtime import Runtime, choice, pool
from pcpipe.runtime.cluster import Node
from support import save_blobs


def test_items_are_drawn_only_as_workers_free_up():
    drawn, started = itertools.count(), threading.Barrier(3)
    items = (next(drawn) for _ in range(300))
    with Runtime(None, 3, None) as runtime:
        results = runtime.map(lambda shared, item: (started.wait(10), shared + item)[1], 1, items)
        first = next(results)
        assert next(drawn) == 3
        assert len({first, *results}) == 300


@pytest.mark.parametrize(
    ("address", "files", "cpus", "starts"),
    [
        (None, 10**6, 16, True),
        (None, 10**4, 16, False),
        (None, 10**6, 2, False),
        ("inline", 10**9, 16, False),
    ],
)
def test_ray_is_chosen_before_any_work_for_many_files(monkeypatch, address, files, cpus, starts):
    done = []

    def start(runtime, address):
        assert not done
        done.append("Ray")

    monkeypatch.setattr(choice, "available_cpus", lambda: cpus)
    monkeypatch.setattr(Runtime, "_start_ray", start)
    with Runtime(address, None, None) as runtime:
        list(runtime.map(lambda shared, item: done.append(item), None, range(3), files))
    assert ("Ray" in done) == starts


def test_a_worker_computes_one_item_while_others_are_fetched_and_stored():
    together, computing, stage_of = threading.Barrier(3), threading.Lock(), {}
    computed = threading.Event()

    def fetch(shared, item):
        if item == 1:
            assert computed.wait(10)
        if item == 2:
            stage_of[together.wait(10)] = "fetch"
        return item

    def compute(shared, item):
        assert computing.acquire(blocking=False)
        if item == 1:
            stage_of[together.wait(10)] = "compute"
        computing.release()
        computed.set()
        return shared * item

    def store(shared, result):
        if result == 0:
            stage_of[together.wait(10)] = "store"
        return result + 1

    with Runtime("inline", 1, None) as runtime:
        results = runtime.map(compute, 10, range(3), fetch=fetch, store=store)
        assert sorted(results) == [1, 11, 21]
    assert sorted(stage_of.values()) == ["compute", "fetch", "store"]


@pytest.mark.parametrize(
    ("nodes", "most", "sharing", "fitting"),
    [
        ([Node(16, 1)], None, 4, 4),
        ([Node(16, 8), Node(16, 1)], None, 2, 18),
        ([Node(64, 8)], 8, 1, 8),
        ([Node(2, 4)], None, 1, 2),
    ],
)
def test_workers_share_gpus_without_leaving_any_idle(nodes, most, sharing, fitting):
    assert pool.sharing_a_gpu(nodes, most) == sharing
    assert pool.workers_fitting(nodes, sharing) == fitting


def test_a_worker_that_joins_after_publishing_passes_the_checks(raw, out, monkeypatch):
    were_published = []

    def each_on_a_new_worker(runtime, *arguments, each=Runtime.each):
        for check in runtime._checks:
            check()
        were_published.append((out / "clouds.parquet").exists())
        return each(runtime, *arguments)

    monkeypatch.setattr(Runtime, "_start_ray", lambda runtime, address: None)
    monkeypatch.setattr(choice, "check_nodes", lambda checks: None)
    monkeypatch.setattr(Runtime, "each", each_on_a_new_worker)
    assert pcpipe.distill(save_blobs(raw, 3), out, 8, address="auto").clouds == 3
    assert any(were_published)
