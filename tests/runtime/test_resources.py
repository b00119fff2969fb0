"""How many workers run, and where."""

import resource
import socket

import numpy as np
import psutil
import pytest
import torch

from pcpipe.errors import OutOfMemory, UsageError
from pcpipe.runtime import Runtime, cluster, connection, gpus, pool, threads

GB = 10**9


def threads_used(runtime, **options):
    """Counts the items that are drawn before the first result, which is one for each thread."""
    drawn = []
    next(runtime.map(lambda shared, item: item, None, map(drawn.append, range(99)), **options))
    return len(drawn)


@pytest.mark.parametrize(("need", "expected"), [(0, 8), (GB, 8), (3 * GB, 3), (50 * GB, 1)])
def test_threads_are_limited_by_memory(monkeypatch, need, expected):
    monkeypatch.setattr(threads, "available_memory", lambda: 10 * GB)
    assert threads_used(Runtime("inline", 8, None), memory=need) == expected


@pytest.mark.parametrize(("device", "expected"), [("cpu", 16), ("auto", 4), ("cuda:1", 4)])
def test_few_threads_share_a_card(monkeypatch, device, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert threads_used(Runtime("inline", 16, device)) == expected


@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/job/step", "job", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/docker/unseen",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_cgroup_above_this_one_limits_it(tmp_path, monkeypatch, line, folder, files):
    limit, usage, cache = files
    (tmp_path / folder).mkdir()
    for name, text in ((limit, "1000"), (usage, "900"), ("memory.stat", f"rss 1\n{cache} 300")):
        (tmp_path / folder / name).write_text(text)
    (tmp_path / "own").write_text(f"1:cpu:/\n{line}\n")
    monkeypatch.setattr(threads, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(threads, "OWN_CGROUPS", tmp_path / "own")
    assert threads.available_memory() == 400


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces this limit")
def test_a_limit_on_address_space_counts():
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + GB, before[1]))
    try:
        assert 0 < threads.available_memory() <= GB
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.mark.parametrize("library", [np, torch])
def test_a_failed_allocation_names_the_remedy(library):
    with pytest.raises(OutOfMemory, match="lower --workers"):
        list(Runtime("inline", 1, None).map(lambda _, size: library.empty(size), None, [1 << 56]))


def on_nodes(monkeypatch, *resources):
    nodes = [{"NodeID": "", "Alive": True, "Resources": each} for each in resources]
    lost = {"NodeID": "", "Alive": False, "Resources": {"CPU": 64, "GPU": 8}}
    monkeypatch.setattr("ray.nodes", lambda: [*nodes, lost])


def test_a_need_beyond_every_node_still_gets_the_largest(monkeypatch):
    large, small = {"CPU": 8, "memory": 16 * GB}, {"CPU": 8, "GPU": 1, "memory": 4 * GB}
    on_nodes(monkeypatch, {"memory": 99 * GB}, large, small)
    nodes = cluster.live_nodes()
    assert pool.workers_fitting(nodes, 0, cluster.memory_to_reserve(nodes, 3 * GB)) == 6
    assert pool.workers_fitting(nodes, 0, cluster.memory_to_reserve(nodes, 50 * GB)) == 1
    assert cluster.memory_to_reserve(cluster.live_nodes(with_gpus=True), 50 * GB) == 4 * GB


@pytest.mark.parametrize("has_cuda", [False, True])
def test_a_card_is_used_only_if_torch_can(monkeypatch, has_cuda):
    monkeypatch.setattr(connection, "_is_embedded", True)
    on_nodes(monkeypatch, {"CPU": 2, "GPU": 1})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    assert gpus.gpus_for("auto") == has_cuda


def test_a_machine_that_is_no_node_is_refused_without_asking_ray(monkeypatch):
    monkeypatch.setattr("ray._private.services.find_node_ids", set)
    monkeypatch.setattr("ray.init", None)
    with socket.create_server(("127.0.0.1", 0)) as head:
        runtime = Runtime(f"127.0.0.1:{head.getsockname()[1]}", None, None)
        with pytest.raises(UsageError, match=r"not a node.*ray job submit"), runtime:
            pass
