"""What pcpipe leaves as it was in the program that calls it."""

import logging
import os
import signal
import sys

import pytest
import torch

import pcpipe
from pcpipe.shards import process
from pcpipe.tracking import Run, Tracker
from pcpipe.workflows import distill as workflow
from support import TINY_NET, save_blobs


def test_settings_of_the_process_outlast_a_job(labelled, caplog, mlflow_client):
    def state():
        variables = {k: v for k, v in os.environ.items() if k.startswith(("MLFLOW", "RAY"))}
        level, handler = logging.getLogger("mlflow").level, signal.getsignal(signal.SIGTERM)
        return variables, level, handler, torch.get_rng_state().tolist(), torch.get_num_threads()

    caplog.set_level(logging.INFO, "mlflow")
    before = state()
    pcpipe.train_task(labelled, name="guest", epochs=1, settings=TINY_NET)
    assert state() == before
    assert "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR" not in os.environ


def test_messages_reach_the_applications_handlers_and_show_once(raw, out, capsys, monkeypatch):
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("app: %(message)s"))
    monkeypatch.setattr(logging.root, "handlers", [handler])
    pcpipe.distill(save_blobs(raw, 2), out, 8, "fps")
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "Sampler" in line)
    assert line.startswith("app: ")


@pytest.mark.usefixtures("small_shards")
def test_sigterm_ends_the_run_as_killed_and_the_job_resumes(raw, out, monkeypatch, mlflow_client):
    def commit_and_terminate(*arguments):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        os.kill(os.getpid(), signal.SIGTERM)
        return process.commit_shard(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(workflow, "commit_shard", commit_and_terminate)
        with pytest.raises(SystemExit, match="143"):
            pcpipe.distill(save_blobs(raw, 20), out, 8, "fps")
    run = Run.latest(Tracker(), "distill", "out")
    assert mlflow_client.get_run(run.id).info.status == "KILLED"
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    result = pcpipe.distill(raw, out, 8, "fps")
    assert (result.clouds, result.run_id) == (20, run.id)
