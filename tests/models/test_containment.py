"""What a user's model does to the process ends with its script, or with its call."""

import logging
import multiprocessing
import os
import random
import signal
import textwrap
import warnings

import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.config.user import UserConfig
from pcpipe.models import loading
from pcpipe.models.user import code
from pcpipe.tracking import Tracker, find_model

IN_EITHER = """
os.environ["CUDA_VISIBLE_DEVICES"] = "3"
os.environ.pop("KEPT", None)
os.chdir("..")
torch.backends.cuda.matmul.allow_tf32 = True
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
torch.backends.cudnn.deterministic = True
torch.backends.cudnn.enabled = False
torch.set_num_threads(3)
torch.set_default_dtype(torch.float64)
torch.manual_seed(0)
np.random.seed(0)
random.seed(0)
"""
AT_THE_TOP = """
os.environ["GAIN"] = "2"
torch.set_default_device("meta")
torch.set_grad_enabled(False)
torch.set_autocast_enabled("cpu", True)
torch.use_deterministic_algorithms(True, warn_only=True)
np.seterr(all="raise")
warnings.simplefilter("ignore")
logging.basicConfig(level=logging.DEBUG, force=True)
multiprocessing.set_start_method("spawn", force=True)
signal.signal(signal.SIGINT, signal.SIG_IGN)
"""
SCRIPT = f"""
import logging, multiprocessing, os, random, signal, warnings
import numpy as np, torch
{IN_EITHER}{AT_THE_TOP}
class Net(torch.nn.Module):
    def forward(self, x):
{textwrap.indent(IN_EITHER, " " * 8)}
        return x.amax(1) * float(os.environ.get("GAIN", 1))
"""


def state():
    cudnn = torch.backends.cudnn
    return (
        [os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "KEPT", "GAIN")],
        (os.getcwd(), torch.get_num_threads(), torch.get_default_dtype(), torch.empty(0).device),
        (torch.backends.cuda.matmul.allow_tf32, torch.are_deterministic_algorithms_enabled()),
        (cudnn.allow_tf32, cudnn.benchmark, cudnn.deterministic, cudnn.enabled),
        (torch.is_grad_enabled(), torch.is_autocast_enabled("cpu"), np.geterr()),
        (torch.get_rng_state().tolist(), random.getstate()),
        np.random.get_state()[1].tolist(),  # noqa: NPY002
        (warnings.filters[0], logging.root.level, list(logging.root.handlers)),
        (multiprocessing.get_start_method(allow_none=True), signal.getsignal(signal.SIGINT)),
    )


def test_the_process_is_as_it_was_after_loading_and_calling(tmp_path, monkeypatch):
    monkeypatch.setenv("KEPT", "yes")
    (tmp_path / "rude.py").write_text(SCRIPT)
    name = pcpipe.add_task("rude.py:Net", "rude", points=16).model
    file, points = find_model(Tracker(), name, "task").file, torch.rand(2, 16, 3)
    before = state()
    assert before[0][1:] == ["yes", None]
    task = loading.load_task(file)
    assert state() == before
    assert task.network(points).equal(2 * points.amax(1))
    assert state() == before


class NamesItsDevice(torch.nn.Module):
    def forward(self, x):
        return (x.float() @ torch.eye(3, device=x.device)).amax(1)


@pytest.mark.filterwarnings("ignore")
def test_an_exported_graph_moves_to_the_device_that_it_runs_on(tmp_path):
    (tmp_path / "saved" / "data").mkdir(parents=True)
    program = torch.export.export(NamesItsDevice(), (torch.rand(2, 16, 3),))
    torch.export.save(program, tmp_path / "saved" / "data" / "model.pt2")
    config, bundle = code.collect_folder(tmp_path / "saved", UserConfig(), lambda built: None)
    model = code.build(config, bundle, torch.device("meta")).model
    assert model(torch.empty(2, 16, 3, device="meta")).is_meta
