"""Two processes over gloo, without Ray, against one process."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from pcpipe.config import METHODS, NETWORKS
from pcpipe.config.loading import resolve
from pcpipe.synthetic import shapes
from pcpipe.training.checkpoint import Checkpoint
from pcpipe.training.distributed import ProcessGroup
from pcpipe.training.job import TrainingJob, run_training
from pcpipe.workflows.train.session import Inputs
from support import CLASSES, TINY_NET, save

MEMBER = """
import pickle, sys, time, torch
from pathlib import Path
from pcpipe.errors import PcpipeError
from pcpipe.runtime import rendezvous
from pcpipe.training.job import run_training
from pcpipe.training.distributed import ProcessGroup

def from_leader(value):
    if group.rank == 0:
        Path("draft").write_bytes(pickle.dumps(value))
        Path("draft").rename("address")
    while not Path("address").exists():
        time.sleep(0.05)
    return pickle.loads(Path("address").read_bytes())

def outcome(job):
    try:
        return list(run_training(job, group))
    except PcpipeError as error:
        return str(error)

torch.set_num_threads(1)
group = ProcessGroup(int(sys.argv[1]), 2)
rendezvous.join(group, "127.0.0.1", from_leader, with_gpus=False)
jobs = pickle.loads(Path(f"jobs-{group.rank}").read_bytes())
outcomes = {case: outcome(job) for case, job in jobs.items()}
Path(f"outcomes-{group.rank}").write_bytes(pickle.dumps(outcomes))
torch.distributed.destroy_process_group()
"""

# Odd batches split unevenly. Training blows up rounding errors, whatever their source, so most
# cases take no steps and compare the sum of all gradients, which SGD keeps as its momentum.
COMMON = {"epochs": 1, "batch_size": 9, "points": 48, "precision": "float32"}
COMMON |= {"optimiser": "sgd", "learning_rate": 0, "schedule": "constant", "weight_decay": 0}
TEACHER = {"epochs": 12, "optimiser": "adam", "learning_rate": 0.02}
NOISY = {"dropout": 0.3, "jitter": 0.01, "rotate": "z", "stretch": 1.2, "shift": 0.1}
SEGMENTER = {"centres": [16, 4], "neighbours": [4, 4], "widths": [8, 16]}
SCENES = {
    "windows": 18,
    "widths": [8, 16],
    "strides": [1, 4],
    "neighbours": [4, 4],
    "blocks": [1, 1],
    "levels": "100%",
}
TRANSFORMS = {"transforms": True, "learning_rate": 1e-3, "batch_size": 17}
NETWORK_CASES = {
    "a summed penalty": ("pointnet", "pointnet", TINY_NET | TRANSFORMS),
    "pointnet": (
        "pointnet",
        "pointnet",
        TINY_NET | NOISY | {"batch_size": 9, "learning_rate": 0.003},
    ),
    "one cloud for a worker": ("pointnet", "pointnet", {"batch_size": 3}),
    "segmenter": ("pointnet2-seg", "pointnet2-seg-narrow", SEGMENTER | NOISY),
    "scenes": ("scenenet", "scenenet-narrow", SCENES | NOISY),
}
SAMPLER_CASES = {
    # Enough steps for the selection probabilities to change.
    "pcdnet": ("pcdnet", "pointnet", {"epochs": 7, "batch_size": 5, "learning_rate": 1e-6}),
    "samplenet": ("samplenet", "pointnet", {}),
    "basisnet": ("basisnet", "pointnet", {"learned_points": 4, "widths": [16], "fewest_steps": 1}),
    "gcd": ("gcd", "pointnet", {"placement": "before", "convex_neighbours": 4}),
    "gcd inside": ("gcd", "segmenter", {"placement": "inside", "convex_neighbours": 4}),
    "unlabelled": ("pcdnet", "segmenter", {"neighbours": 4}),
}


def job_for(folder, architecture, config, task=None):
    inputs = Inputs.open(folder, {}, config.points)
    return TrainingJob(
        architecture=architecture,
        config=config,
        corpus=inputs.corpus,
        data=inputs.data,
        hold_out_test=False,
        device="cpu",
        task=task,
    )


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """The events of each case: of one process, and of each of two."""
    folder, random = tmp_path_factory.mktemp("group"), np.random.default_rng(0)
    for number in range(54):
        name = CLASSES[number % 3]
        xyz = shapes.generate(name, 48, random)
        cloud = {"xyz": xyz, "pid": (xyz[:, 2] > xyz[:, 2].mean()).astype(int)}
        save(folder / "raw" / name / ("train" if number < 36 else "val") / f"{number}.npz", cloud)
        save(folder / "bare" / f"{number}.npy", xyz)

    jobs = {}
    for case, (net, preset, settings) in NETWORK_CASES.items():
        config = resolve(NETWORKS, net, preset, None, COMMON | settings)
        jobs[case] = job_for(folder / "raw", net, config)
    alone = {case: list(run_training(job)) for case, job in jobs.items()}
    teachers = {
        case: list(run_training(replace(jobs[case], config=replace(jobs[case].config, **TEACHER))))
        for case in ("pointnet", "segmenter")
    }
    for case, (method, task, settings) in SAMPLER_CASES.items():
        config = resolve(METHODS, method, None, None, COMMON | {"res": [4, 8, 16]} | settings)
        corpus = folder / ("bare" if case == "unlabelled" else "raw")
        jobs[case] = job_for(corpus, method, config, teachers[task][-1])
        alone[case] = list(run_training(jobs[case]))

    rough = replace(jobs["segmenter"].config, precision="bfloat16")
    jobs["bfloat16"] = replace(jobs["segmenter"], config=rough)
    for rank in range(2):
        corpus = jobs["pointnet"].corpus
        partial = replace(corpus, sources=corpus.sources[rank:])
        jobs["unequal"] = replace(jobs["pointnet"], corpus=partial)
        save(folder / f"jobs-{rank}", pickle.dumps(jobs))
    members = [subprocess.Popen([sys.executable, "-c", MEMBER, rank], cwd=folder) for rank in "01"]
    try:
        assert [member.wait(300) for member in members] == [0, 0]
    finally:
        for member in members:
            member.kill()
    return alone, *(pickle.loads((folder / f"outcomes-{rank}").read_bytes()) for rank in range(2))


def last_state(events):
    return Checkpoint.from_bytes(events[-2].checkpoint)


def gradients(events):
    return torch.cat([value.flatten() for _, value in sorted(last_state(events).optimiser.items())])


@pytest.mark.parametrize("case", [*NETWORK_CASES, *SAMPLER_CASES])
def test_two_workers_match_one(outcomes, case):
    alone, first, second = (outcome[case] for outcome in outcomes)
    assert first[0] == alone[0]
    for ours, theirs in zip(first[1:-1], alone[1:-1], strict=True):
        expected = theirs.metrics | {"epoch_seconds": ours.metrics["epoch_seconds"]}
        assert ours.metrics == pytest.approx(expected, rel=1e-3, abs=1e-6)
    close = {"rtol": 1e-3, "atol": 1e-4, "equal_nan": True}
    torch.testing.assert_close(last_state(first).module, last_state(alone).module, **close)
    ours, theirs = gradients(first), gradients(alone)
    # A rounding error can tip a ReLU or a maximum, and so move a few of the gradients.
    # SampleNet's move by up to 2% when one process merely reorders its batches.
    assert (ours - theirs).norm() < (0.1 if case == "samplenet" else 0.02) * theirs.norm()
    assert first[-2].checkpoint == second[-2].checkpoint


def test_two_workers_in_bfloat16_stay_near_one_in_float32(outcomes):
    exact, rough = outcomes[0]["segmenter"], outcomes[1]["bfloat16"]
    assert rough[1].metrics["loss/total"] == pytest.approx(exact[1].metrics["loss/total"], rel=0.02)
    assert torch.cosine_similarity(gradients(rough), gradients(exact), dim=0) > 0.8


def test_the_workers_agree_on_the_selection_probabilities(outcomes):
    first, second = (last_state(each["pcdnet"]).module for each in outcomes[1:])
    probabilities = first["schedule.probabilities"]
    assert len(probabilities.unique()) == 3
    assert torch.equal(probabilities, second["schedule.probabilities"])


def test_workers_that_read_different_clouds_stop(outcomes):
    for outcome in outcomes[1:]:
        assert "the workers read different clouds" in outcome["unequal"]


@pytest.mark.parametrize(("count", "size"), [(7, 2), (5, 5), (64, 3), (9, 8)])
def test_shares_cover_a_batch_evenly(count, size):
    shares = [range(count)[ProcessGroup(rank, size).share(count)] for rank in range(size)]
    assert [row for share in shares for row in share] == list(range(count))
    assert {len(share) for share in shares} <= {count // size, -(-count // size)}
