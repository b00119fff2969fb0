"""Whatever stops a job, and whenever, the same command then gives an undisturbed run's files."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import pcpipe
from pcpipe.errors import DatasetError, StorageError
from pcpipe.fs.local import LocalLocation
from pcpipe.runtime.threads import Stages
from pcpipe.shards import process
from pcpipe.workflows import distill as workflow
from support import PCPIPE, blob, content, save, save_blobs


class Killed(BaseException):
    pass


def die_at(patch, step):
    """From the `step`-th change to the disk on, no change happens, as after kill -9."""
    steps = itertools.count()
    for name in ("write", "move", "remove"):
        change = getattr(LocalLocation, name)

        def guarded(*arguments, change=change, **options):
            if next(steps) >= step:
                raise Killed
            return change(*arguments, **options)

        patch.setattr(LocalLocation, name, guarded)


def check_whole_or_refused(out):
    try:
        problems = pcpipe.verify(out).problems
    except DatasetError as error:
        problems = [] if "unfinished" in str(error) else [error]
    assert problems == []


@pytest.mark.usefixtures("small_shards")
@pytest.mark.parametrize(
    ("job", "format"), [("new", "zarr"), ("append", "arrow"), ("overwrite", "arrow")]
)
def test_death_at_every_step(raw, out, tmp_path, monkeypatch, job, format):
    save_blobs(raw, 5)
    start = tmp_path / "start"
    start.mkdir()
    if job != "new":
        pcpipe.distill(raw, start, [4, 8] if job == "overwrite" else 8, "random", format=format)
    save(raw / "001.ply", "junk")
    save(raw / "new.npy", blob(9))

    def run():
        overwrite = job == "overwrite"
        return pcpipe.distill(raw, out, 8, "random", format=format, overwrite=overwrite, workers=1)

    def reset():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(start, out)

    reset()
    run()
    expected = content(out)
    for step in itertools.count(1):
        reset()
        with monkeypatch.context() as patch:
            die_at(patch, step)
            try:
                run()
                break
            except Killed:
                pass
        if job != "new" or (out / "manifest.json").exists():
            check_whole_or_refused(out)
        run()
        assert content(out) == expected, step
    assert step > 15


@pytest.mark.parametrize("job", ["new", "update", "level"])
def test_death_at_every_step_of_an_unpadded_level(raw, out, tmp_path, monkeypatch, job):
    monkeypatch.setattr("pcpipe.shards.plan.MOST_ROWS", 2)
    monkeypatch.setattr("pcpipe.dataset.manifest.PART_POINTS", 32)
    monkeypatch.setattr(workflow, "attach_report", lambda *arguments: None)
    for seed in range(3):
        save(raw / f"{seed}.npz", {"xyz": blob(seed, 160), "label": np.arange(160) % 3})
    start, format = tmp_path / "start", "zarr" if job == "new" else "parquet"
    start.mkdir()

    def run(place=out):
        options = {"format": format, "attributes": "none", "update": job != "new", "workers": 1}
        res = "5%,10%" if job == "level" and place == out else "10%"
        return pcpipe.distill(raw, place, res, "random", **options)

    if job != "new":
        run(start)
        save(raw / "0.npz", {"xyz": blob(9, 50), "label": np.arange(50) % 2})
    shutil.copytree(start, out)
    run()
    expected = content(out)
    assert "labels.parquet" in expected
    for step in itertools.count(1, 5 if job == "level" else 1):  # Its steps are an overwrite's.
        shutil.rmtree(out)
        shutil.copytree(start, out)
        with monkeypatch.context() as patch:
            die_at(patch, step)
            try:
                run()
                break
            except Killed:
                pass
        if (out / "manifest.json").exists():
            check_whole_or_refused(out)
        run()
        assert content(out) == expected, step
    assert step > 15


@pytest.mark.usefixtures("small_shards")
def test_a_full_disk_is_no_reject_and_finished_shards_are_kept(raw, out, tmp_path, monkeypatch):
    pcpipe.distill(save_blobs(raw, 12), tmp_path / "undisturbed", 8)
    real = os.fsync

    def fsync(descriptor):
        if any(out.glob(".pcpipe-work/staged/receipts/[!.]*")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        patch.setattr(Stages, "depth", 1)
        with pytest.raises(StorageError, match="No space left"):
            pcpipe.distill(raw, out, 8, workers=1)
    pace = pcpipe.distill(raw, out, 8).throughput
    assert round(pace["clouds_per_second"] * pace["seconds"]) == 8
    assert content(out) == content(tmp_path / "undisturbed")


@pytest.mark.usefixtures("small_shards")
@pytest.mark.parametrize("pattern", ["staged/*.0.0", "staged/receipts/*"])
def test_damaged_staging_is_made_again(raw, out, tmp_path, monkeypatch, pattern):
    pcpipe.distill(save_blobs(raw, 12), tmp_path / "undisturbed", 8)
    with monkeypatch.context() as patch:
        patch.setattr("pcpipe.workflows.distill.swap_in", None)
        with pytest.raises(TypeError):
            pcpipe.distill(raw, out, 8)
    next(out.glob(f".pcpipe-work/{pattern}")).write_bytes(b"cut")
    pcpipe.distill(raw, out, 8)
    assert content(out) == content(tmp_path / "undisturbed")


@pytest.mark.usefixtures("small_shards")
@pytest.mark.parametrize("is_fenced", [True, False])
def test_a_dead_jobs_workers_do_not_harm_the_rerun(raw, out, tmp_path, monkeypatch, is_fenced):
    """They wake just before the swap, with other bytes: as from another kind of device."""
    save(save_blobs(raw, 9) / "001.ply", "junk")  # So that parts are repacked.
    pcpipe.distill(raw, tmp_path / "undisturbed", 8)
    leftovers = []

    def remember_and_die(job, fetched):
        leftovers.append((job, fetched.shard))
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(workflow, "sample_shard", remember_and_die)
        with pytest.raises(Killed):
            pcpipe.distill(raw, out, 8)

    def wake_then_swap(root, swap, swap_in=workflow.swap_in):
        for job, shard in leftovers:
            job = replace(job, job_models=replace(job.job_models, sampler_files=("random",)))
            if is_fenced:
                with pytest.raises(DatasetError, match="taken over"):
                    process.process_shard(job, shard)
            else:  # It had just passed that check.
                process.process_shard(replace(job, attempt=None), shard)
        swap_in(root, swap)

    monkeypatch.setattr(workflow, "swap_in", wake_then_swap)
    pcpipe.distill(raw, out, 8)
    assert leftovers
    assert content(out) == content(tmp_path / "undisturbed")


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_real_signal(raw, out, tmp_path, mlflow_client, stop, code):
    save(raw / "a.npy", np.random.default_rng(0).random((12_000, 256, 3), np.float32))
    pcpipe.distill(raw, tmp_path / "undisturbed", 200)
    command = [*PCPIPE, "distill", "--in", raw, "--out", out, "--res", "200", "--workers", "1"]
    # A shell's background jobs inherit an ignored SIGINT, which Python would leave ignored.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as job:
        while job.poll() is None and not any(out.glob(".pcpipe-work/staged/receipts/[!.]*")):
            time.sleep(0.002)
        job.send_signal(stop)
        assert "Traceback" not in job.communicate()[1]
    assert job.returncode == code
    result = pcpipe.distill(raw, out, 200)
    assert content(out) == content(tmp_path / "undisturbed")
    runs = mlflow_client.search_runs(["1"], f"params.out = '{out}'")
    assert [(run.info.run_id, run.info.status) for run in runs] == [(result.run_id, "FINISHED")]


def test_each_step_of_a_swap_is_flushed_before_the_next(raw, out, monkeypatch):
    steps = []

    def record(name):
        change = getattr(LocalLocation, name)

        def recorded(location, *arguments):
            is_marker = location.name in ("swap.json", "manifest.json")
            steps.append(location.name if is_marker else name)
            return change(location, *arguments)

        monkeypatch.setattr(LocalLocation, name, recorded)

    for name in ("write", "move", "remove", "sync"):
        record(name)
    pcpipe.distill(save_blobs(raw, 2), out, 8)
    order = " ".join(step for step, _ in itertools.groupby(steps))
    assert "sync swap.json sync manifest.json sync move sync manifest.json sync remove" in order
