"""The manual's commands and examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
from click.testing import CliRunner

import pcpipe
from pcpipe.cli import cli
from pcpipe.workflows.sweep import load_sweep, plan_trials
from streets import POLE, street, write_street
from support import ROOT, TINY_NET, save, save_shapes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# These need a server, a cluster, a GPU or minutes. They are parsed here, and have their own tests.
ONLY_PARSED = re.compile(r" (ui|demo|sweep)\b|--address|--workers|--device cuda|modelnet40/")
# A block that matches this runs in a folder whose corpora are labelled scenes.
ON_SCENES = re.compile(r"\d%|--ignore|--label-map|--tile|propagate --in|\"seg\"")
# A later flag wins.
BRIEFLY = {
    "train-task": "--epochs 1",
    "train-sampler": "--epochs 1",
    "evaluate": "--epochs 1 --effort 0.05",
    "distill": "--overwrite",
}


@pytest.fixture(scope="module")
def setting(tmp_path_factory):
    """A folder and a store with all that the pages take for granted."""
    folder = tmp_path_factory.mktemp("docs")
    raw = save_shapes(folder / "raw", {"train": 4, "test": 1}, points=1024)
    store = {"tracking_uri": f"sqlite:///{tmp_path_factory.mktemp('docs-store')}/m.db"}
    for seed, name in enumerate(("net", "other")):
        pcpipe.train_task(raw, name=name, epochs=1, seed=seed, settings=TINY_NET, **store)
    pcpipe.train_sampler(raw, "net", name="small", epochs=1, **store)
    pcpipe.distill(raw, folder / "sampled", [32, 256, 1024], "fps", **store)
    shutil.copytree(ROOT / "conf", folder / "conf")
    save_scenes(folder / "scenes")
    shutil.copytree(folder / "sampled", folder / "scenes" / "sampled")
    return folder, store["tracking_uri"]


def save_scenes(folder):
    for seed, split in enumerate(["train", "train", "val", "test"]):
        write_street(folder / "raw" / split / f"street-{'abcd'[seed]}.las", seed)
    for name in ("new", "tiles", "survey"):
        write_street(folder / name / "street.las", 4)
    xyz, intensity, codes = street(5)
    sweep = np.column_stack([xyz - xyz.mean(axis=0), intensity / 1000]).astype("f4")
    save(folder / "kitti/sequences/08/velodyne/000000.bin", sweep.tobytes())
    road_or_pole = np.where(codes == POLE, 80, 40).astype("u4")
    save(folder / "kitti/sequences/08/labels/000000.label", road_or_pole.tobytes())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, setting, tmp_path, monkeypatch):
    shutil.copytree(setting[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", setting[1])
    for language, code in BLOCK.findall(page.read_text()):
        monkeypatch.chdir(tmp_path / "scenes" if ON_SCENES.search(code) else tmp_path)
        if code.startswith("# mynet.py"):
            Path("mynet.py").write_text(code)
            model = runpy.run_path("mynet.py")["build"]()
            safetensors.torch.save_file(model.state_dict(), "w.safetensors")
        elif code.startswith("# samplers.yaml"):
            (tmp_path / "samplers.yaml").write_text(code)
            assert plan_trials(load_sweep(tmp_path / "samplers.yaml", False), False, True)[1]
        elif language == "python":
            exec(compile(code, page.name, "exec"), {})
        else:
            for line in re.findall(r"^pcpipe .*", code.replace("\\\n", ""), re.MULTILINE):
                run(line)


def run(line):
    _, name, *arguments = shlex.split(line, comments=True)
    assert cli.commands[name].make_context(name, arguments.copy()).args == []
    if not ONLY_PARSED.search(line):
        done = CliRunner().invoke(cli, [name, *arguments, *BRIEFLY.get(name, "").split()])
        assert done.exit_code == 0, f"{line}\n{done.exception!r}"


@pytest.mark.parametrize("name", cli.commands)
def test_a_commands_help_has_an_example_that_parses(name):
    (example,) = re.findall(r"pcpipe .*", cli.commands[name].epilog)
    assert example in CliRunner().invoke(cli, [name, "--help"]).output
    assert cli.commands[name].make_context(name, shlex.split(example)[2:]).args == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
