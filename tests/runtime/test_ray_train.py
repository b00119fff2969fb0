"""Training on Ray Train, with real processes in a network namespace that has only loopback."""

import shlex
from dataclasses import dataclass

import pytest

import pcpipe
from pcpipe.errors import PcpipeError, UsageError
from pcpipe.runtime import Runtime, trainers
from pcpipe.runtime.cluster import Node
from pcpipe.runtime.controller import Ended
from pcpipe.training.loop import Epoch
from runtime.tracing import addresses, assert_stayed_on_loopback, traced
from support import isolated, needs_isolation

EPOCHS = 14
# Steps so small that rounding errors cannot grow.
SETTINGS = {"batch_size": 27, "optimiser": "sgd", "learning_rate": 1e-5, "precision": "float32"}
OPTIONS = {
    "method": "pcdnet",
    "name": "pair",
    "res": [4, 8],
    "epochs": EPOCHS,
    "settings": SETTINGS,
}

# Workers run at most three epochs ahead of their driver, so each kill finds them at work.
DRIVER = f"""
import sys, psutil, pcpipe
from pcpipe.tracking import Run
from pcpipe.training.checkpoint import Checkpoint

def save_and_kill(run, content, save=Run.save_checkpoint):
    save(run, content)
    driver, epoch = psutil.Process(), Checkpoint.from_bytes(content).epoch
    if epoch in (2, 8):
        own = [p for p in driver.children(recursive=True) if p.status() != "zombie"]
        workers = [p for p in own if "RayTrainWorker" in str(p.cmdline())]
        print(len(workers), "at work", file=sys.__stdout__, flush=True)
        workers[-1].kill()
    if epoch == 7:
        driver.kill()

Run.save_checkpoint = save_and_kill
place = dict(workers=2) if sys.argv[2] == "first" else dict(address="local", resume=True)
print(pcpipe.train_sampler(sys.argv[1], "net", **{OPTIONS}, **place).run_id)
"""

MEMBER = """
import sys, torch
from pcpipe.runtime import rendezvous
from pcpipe.training.distributed import ProcessGroup

def broadcast(address):
    with open("pipe", "w" if address else "r") as pipe:
        if address:
            print(*address, file=pipe)
        host, port = address or pipe.read().split()
    return host, int(port)

group = ProcessGroup(int(sys.argv[1]), 2)
rendezvous.join(group, "192.0.2.1", broadcast, with_gpus=False)
assert group.gather(group.rank) == [0, 1]
torch.distributed.destroy_process_group()
"""


@pytest.mark.cluster
@needs_isolation
def test_killed_workers_and_drivers_end_in_one_run_and_stay_on_loopback(
    labelled, net, mlflow_client, tmp_path
):
    (tmp_path / "driver.py").write_text(DRIVER)
    driver = f"python driver.py {shlex.quote(str(labelled))}"
    # The trace lasts as long as any process, so it also shows that none outlives its driver.
    done = isolated(traced(f"{driver} first || [ $? = 137 ]; {driver} second"), tmp_path / "home")
    *killings, run_id = done.stdout.splitlines()
    assert killings == ["2 at work", "1 at work"]
    assert done.stderr.count("Restarting the workers from the last checkpoint") == 2

    unbroken = pcpipe.train_sampler(labelled, "net", **OPTIONS).run_id
    for key in ("loss/total", "loss/projection", "selection/probability_4"):
        ours, theirs = (mlflow_client.get_metric_history(run, key) for run in (run_id, unbroken))
        assert [metric.step for metric in ours] == list(range(1, EPOCHS + 1))
        assert [m.value for m in ours] == pytest.approx([m.value for m in theirs], rel=1e-3)
    assert_stayed_on_loopback()


@needs_isolation
def test_on_a_cluster_the_workers_listen_at_their_nodes_address_only(tmp_path):
    (tmp_path / "member.py").write_text(MEMBER)
    members = "mkfifo pipe; python member.py 1 & python member.py 0; wait $!"
    # Torch looks up its peers' names. With no name server listed, that stays on loopback.
    setup = "ip address add 192.0.2.1/32 dev lo label lo:1; mount --bind /dev/null /etc/resolv.conf"
    isolated(f"{setup}; {traced(members)}", tmp_path / "home")
    bound = addresses("bind")
    assert len(bound) >= 3  # The store, and each worker.
    assert {str(ip) for ip, _ in bound} == {"192.0.2.1"}


@dataclass
class Job:
    checkpoint: bytes | None = None


def test_only_failures_without_progress_count(monkeypatch):
    lost, full, epoch = Ended("lost"), Ended("timed out", lacked_room=True), Epoch(1, {}, b"one")
    attempts = iter([[lost], [lost], [epoch, lost], [full], [full], [lost], [lost]])
    started = []

    def attempt(job, scale):
        started.append((job.checkpoint, scale.cpus))
        yield from next(attempts)

    monkeypatch.setattr(trainers, "_attempt", attempt)
    monkeypatch.setattr(trainers, "live_nodes", lambda: [Node(8)] * (2 if len(started) < 4 else 1))
    with pytest.raises(PcpipeError, match=r"failed 3 times at one epoch \(lost\).*--resume"):
        list(trainers.Trainers("auto", 2, "cpu").run(Job()))
    assert started == [(None, 8)] * 3 + [(b"one", 8)] + [(b"one", 4)] * 3


@pytest.mark.parametrize(
    ("nodes", "workers", "gpus", "expected"),
    [
        ([(0, 0), (16, 0), (8, 0)], 1, 0, 16),
        ([(0, 0), (16, 0), (8, 0)], 3, 0, 8),
        ([(2, 0)], 5, 0, 1),
        ([(64, 0), (32, 4), (12, 1)], 2, 1, 8),
    ],
)
def test_workers_take_the_cpus_that_fit(nodes, workers, gpus, expected):
    assert trainers.cpus_each([Node(*node) for node in nodes], workers, gpus) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "at least 1"),
        ({"workers": 33}, "cannot share a batch of 32"),
        ({"workers": 2, "address": "inline"}, "need Ray"),
        ({"workers": 2, "device": "cuda:1"}, "cannot share cuda:1"),
    ],
)
def test_impossible_groups_are_refused_at_once(labelled, options, message):
    with pytest.raises(UsageError, match=message):
        pcpipe.train_task(labelled, **options)


def test_the_variable_that_rules_ray_out_does_so_as_the_flag_does(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "inline")
    with pytest.raises(UsageError, match="need Ray"):
        trainers.Trainers(None, 2, "cpu")
    assert not Runtime(None, 2, None).has_address
