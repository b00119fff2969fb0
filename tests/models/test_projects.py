"""Models among the rest of their projects: scripts, neighbours, and MLflow's own records."""

import importlib
import os
import random
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.errors import UsageError
from pcpipe.models import loading
from pcpipe.tracking import Tracker, find_model
from runtime import test_ray
from support import blob, content, save

NET = """
import torch
{top}
class Net(torch.nn.Module):
    def forward(self, x):
        {inside}
        return GAIN * x.amax(1)
"""


def write(file, top="GAIN = 2", inside=""):
    return f"{save(Path(file), NET.format(top=top, inside=inside))}:Net"


def add(reference):
    return pcpipe.add_task(reference, "project", normalise="none", points=16).model


def gain(name):
    loading.load_task.cache_clear()
    task = loading.load_task(find_model(Tracker(), name, "task").file)
    return round(float(task.predict(blob(0)[None])[0, 0] / blob(0)[:, 0].max()), 3)


def test_a_script_changes_nothing_for_its_caller(capsys, monkeypatch):
    top = """
import argparse, os, random, numpy
parser = argparse.ArgumentParser()
parser.add_argument("--gain", default=2)
GAIN = parser.parse_args().gain
print("imported")
torch.manual_seed(1), random.seed(1), numpy.random.seed(1)
torch.set_num_threads(5), torch.set_grad_enabled(False), torch.set_default_dtype(torch.float64)
os.chdir("/")
"""

    def state():
        modes = torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype()
        of_numpy = np.random.get_state()[1].tolist()  # noqa: NPY002
        draws = torch.get_rng_state().tolist(), of_numpy, random.getstate()
        return modes, draws, os.getcwd(), sys.argv.copy(), sys.path.copy()

    monkeypatch.setattr(sys, "argv", ["pcpipe", "--json"])
    name = add(write("net.py"))
    before = state()
    assert gain(add(write("script.py", top, "print('called')"))) == gain(name) == 2
    assert state() == before
    assert not capsys.readouterr().out


def test_a_sibling_is_stored_even_if_imported_already_and_edits_do_not_reach_it(monkeypatch):
    sibling = save(Path("utils/sibling.py").resolve(), "GAIN = 2")
    top = f"import sys; sys.path.insert(0, {str(sibling.parent)!r})\nfrom sibling import GAIN"
    monkeypatch.syspath_prepend(sibling.parent)
    imported = importlib.import_module("sibling")
    name = add(write("models/net.py", top))
    assert sys.modules.pop("sibling") is imported
    sibling.write_text("GAIN = 30")
    assert gain(name) == 2


def test_imports_inside_forward_are_stored_and_kept_apart():
    names = []
    for value in (2, 3):
        save(Path("project/utils.py"), f"GAIN = {value}")
        names.append(add(write("project/net.py", "", "from utils import GAIN")))
        shutil.rmtree("project")
    assert list(map(gain, names)) == [2, 3]
    assert "utils" not in sys.modules


def test_neighbours_hide_libraries_but_only_from_the_model():
    libraries = {name: importlib.import_module(name) for name in ("click", "code", "statistics")}
    save(Path("click.py"), "GAIN = 4")
    assert gain(add(write("code.py", "from click import GAIN"))) == 4
    write("net.py", "from click import GAIN")
    assert gain(add("net:Net")) == 4
    assert {name: sys.modules[name] for name in libraries} == libraries
    save(Path("other/statistics.py"), "GAIN = 4")
    with pytest.raises(UsageError, match="Python's own statistics hides"):
        add(write("other/net.py", "from statistics import GAIN"))


def test_an_installed_factory():
    arguments = {"start_dim": 1}
    added = pcpipe.add_task("torch.nn:Flatten", "project", arguments=arguments, points=4)
    assert "12 class scores" in added.findings[0]


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("GAIN = int(open('gain.txt').read())", "--include, and have it found from __file__"),
        ("import sys; sys.exit(2)", r"it exits \(net\.py, line 3\); put its script under"),
        ("torch.manual_seed(0)\ndef Net(): return torch.nn.Linear(3, 3)", "random"),
    ],
)
def test_what_would_fail_elsewhere_is_refused(top, message):
    save(Path("gain.txt"), "2")
    source = NET.format(top=top, inside="") if "def" not in top else f"import torch\n{top}"
    with pytest.raises(UsageError, match=message):
        add(f"{save(Path('net.py'), source)}:Net")


@pytest.mark.filterwarnings("ignore")
def test_a_logged_model_by_any_uri_in_another_store(store, tmp_path, monkeypatch):
    import mlflow.pytorch
    from mlflow.models import ModelSignature
    from mlflow.types import Schema, TensorSpec

    write("logged_net.py")
    any_size = ModelSignature(Schema([TensorSpec(np.dtype("f4"), (-1, -1, 3))]))
    experiment = Tracker().client.create_experiment("own", (tmp_path / "artifacts").as_uri())
    with monkeypatch.context() as patch, mlflow.start_run(experiment_id=experiment) as run:
        patch.syspath_prepend(tmp_path)
        info = mlflow.pytorch.log_model(
            importlib.import_module("logged_net").Net(),
            name="model",
            registered_model_name="theirs",
            serialization_format="pickle",
            signature=any_size,
            pip_requirements=[],
        )
    del sys.modules["logged_net"]
    Tracker().client.set_registered_model_alias("theirs", "best", "1")
    uris = ["models:/theirs/1", "models:/theirs/latest", "models:/theirs@best", info.model_uri]
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/default.db")
        added = [
            pcpipe.add_task(uri, "project", normalise="none", tracking_uri=store).model
            for uri in (*uris, f"runs:/{run.info.run_id}/model")
        ]
    assert not (tmp_path / "default.db").exists()
    Path("logged_net.py").unlink()
    assert set(map(gain, added)) == {2}
    assert find_model(Tracker(), added[0], "task").file.card.settings["points"] == 1024
    with pytest.raises(UsageError, match="log it with code_paths"):
        add("models:/theirs/1")
    with pytest.raises(UsageError, match="has no version Production"):
        add("models:/theirs/Production")
    with pytest.raises(UsageError, match=r"theirs:1 is not a pcpipe model.*add-task"):
        find_model(Tracker(), "theirs", "task")


@test_ray.pytestmark
def test_ray_workers_need_no_source_folder(labelled, tmp_path):
    save(Path("project/utils/gains.py"), "GAIN = 2")
    top = "import os, sys; sys.path.append(os.path.dirname(__file__) + '/../utils')\n"
    name = add(write("project/models/net.py", top + "from gains import GAIN"))
    shutil.rmtree("project")
    flags = f"--res 4 --sampler guided --task {name} --effort 0.1 --split test --workers 1"
    command = f"pcpipe distill --in {shlex.quote(str(labelled))} --out ray {flags} --address local"
    test_ray.isolated(command, tmp_path / "home")
    pcpipe.distill(labelled, "inline", 4, "guided", name, effort=0.1, split="test")
    assert content(tmp_path / "ray") == content(tmp_path / "inline")
