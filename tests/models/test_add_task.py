import argparse
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch

import pcpipe
from models import zoo
from pcpipe.cloud import Cloud
from pcpipe.errors import UsageError
from pcpipe.models import loading
from pcpipe.ops.frames import enclosing_balls, normalise
from pcpipe.tracking import Tracker, find_model
from support import CLASSES, ROOT, blob, cli, items, save, table

ZOO = ROOT / "tests" / "models" / "zoo.py"


@pytest.fixture(scope="module")
def data(labelled):
    clouds = list(pcpipe.read(labelled))
    points = torch.from_numpy(normalise(np.array([cloud.xyz for cloud in clouds])))
    is_test = torch.tensor([cloud.split == "test" for cloud in clouds])
    return points, torch.tensor([cloud.label for cloud in clouds]), is_test


@pytest.fixture(scope="module")
def trained(data):
    points, labels, is_test = data
    torch.manual_seed(0)
    model = zoo.Plain()
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(60):
        optimiser.zero_grad()
        torch.nn.functional.nll_loss(model(points[~is_test].mT)[0], labels[~is_test]).backward()
        optimiser.step()
    return model.eval()


@pytest.fixture(scope="module")
def weights(trained, tmp_path_factory):
    file = tmp_path_factory.mktemp("weights") / "w.safetensors"
    safetensors.torch.save_file(trained.state_dict(), file)
    return file


@pytest.fixture(scope="module")
def mine(weights):
    return pcpipe.add_task(f"{ZOO}:Plain", "mine", weights=weights, layout="B,3,N")


def add(model, weights=None, **options):
    options = {"layout": "BCN", "points": 64} | options
    return pcpipe.add_task(f"{ZOO}:{model}", "other", weights=weights, **options).model


def load(name):
    return loading.load_task(find_model(Tracker(), name, "task").file)


@torch.no_grad()
def test_it_scores_as_the_model_does_and_guides(labelled, mine, trained, data):
    points, labels, is_test = data
    right = trained(points[is_test].mT)[0].argmax(1) == labels[is_test]
    full, guided, fps = pcpipe.evaluate(labelled, "mine", "guided", 4, effort=0.3)[:3]
    assert full["value"] == pytest.approx(right.float().mean()) == guided["value"]
    assert fps["value"] < full["value"] - 0.1
    assert guided["own_network"]


def test_it_trains_a_sampler_with_labels_or_without(labelled, mine, raw):
    for number, cloud in enumerate(pcpipe.read(labelled / "mug")):
        save(raw / f"{number}.npy", cloud.xyz)
    for corpus, metric in ((labelled, "accuracy"), (raw, "agreement")):
        trained = pcpipe.train_sampler(corpus, "mine", name="for-mine", res=8, epochs=1)
        assert trained.validation_metric == metric
    assert pcpipe.evaluate(labelled, "mine", "for-mine", 8, report=False)[1]["own_network"]


@pytest.mark.parametrize(
    ("model", "options", "sees_pooling", "is_pointwise"),
    [
        ("Plain", {}, True, True),
        ("Pooled", {}, True, True),
        ("Packed", {}, True, True),
        ("Segmented", {}, True, True),
        ("Turned", {}, True, False),
        ("Averaged", {}, False, False),
        ("Mixed", {}, True, False),
        ("Aside", {}, False, False),
        ("Looping", {}, False, False),
        ("DrawingWithNumpy", {}, False, False),
        ("Neighbourly", {}, False, False),
        ("Squeezed", {}, True, True),
        ("Drawing", {}, False, False),
        ("Rounded", {"gradients": False}, False, False),
        ("Ambiguous", {"output": "scores"}, True, True),
    ],
)
def test_any_model_guides_better_than_fps(
    data, weights, model, options, sees_pooling, is_pointwise
):
    sampler = pcpipe.load_sampler("guided", task=add(model, weights, **options), effort=0.2)
    (guide,), clouds = sampler.guides, data[0][::40]
    assert (guide.pooling is not None, guide.is_pointwise) == (sees_pooling, is_pointwise)
    full = guide.network(clouds).softmax(1)

    def kept(rows):
        sample = clouds.take_along_dim(rows[..., None], dim=1)
        return (guide.network(sample).log_softmax(1) * full).sum()

    rows = pcpipe.sample(clouds, 5, sampler)
    assert kept(rows) > kept(pcpipe.sample(clouds, 5))
    assert pcpipe.sample(clouds[2], 5, sampler).equal(rows[2])


def test_the_fewest_points_are_found_and_made_up(weights):
    added = pcpipe.add_task(f"{ZOO}:Neighbourly", "other", weights=weights, layout="BCN")
    assert "20 points or more" in " ".join(added.findings)
    network, cloud = load(added.model).network, torch.from_numpy(blob(0, 5))[None]
    assert network(cloud).equal(network(cloud.repeat(1, 4, 1)))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("Plain", {"layout": "BNC"}, r"zoo\.py, line \d+\)\. It runs with --layout B,3,N"),
        ("Plain", {"kind": "segment"}, r"must give \[B, N, parts\].*gave 0: \[4, 3\]"),
        ("Plain", {"classes": "a,b"}, "2 names, but the model gives 3"),
        ("Plain", {"arguments": {"classes": 5}}, "does not fit the model; check --arg"),
        ("Plain", {"weights": None}, "random weights; pass --weights"),
        ("Plain", {"weights": "absent.pt"}, r"cannot read the weights in absent\.pt"),
        ("Missing", {}, "has no attribute 'Missing'"),
        ("Detached", {}, "gradients do not reach"),
        ("Rounded", {}, "gradients do not reach.*zero"),
        ("Sociable", {}, "with the rest of its batch"),
        ("Ambiguous", {}, r"features: \[4, 40\], scores: \[4, 3\]; choose one with --output"),
        ("Echo", {}, "has the unknown head"),
        ("Viewing", {"layout": "BNC"}, "mixes up the coordinates.*--layout B,3,N"),
        ("Plain", {"axes": "x,y,-y"}, "--axes takes x, y and z once each"),
        ("Plain", {"inputs": "edges"}, "--inputs takes one of tensor, data, dict"),
        ("Halves", {"weights": None, "kind": "segment"}, "with --category-input"),
    ],
)
def test_a_failed_check_says_why(weights, model, options, message):
    with pytest.raises(UsageError, match=message):
        add(model, **{"weights": weights} | options)


def test_a_model_that_guesses_its_layout_never_gets_three_points(weights, trained):
    cloud = torch.from_numpy(blob(0, 3))[None]
    assert torch.allclose(load(add("Guessing", weights)).network(cloud), trained(cloud.mT)[0])


def test_as_many_parts_as_points_are_not_taken_for_them():
    network = load(add("FiftyParts", kind="segment", layout="BNC", points=50)).network
    cloud = torch.from_numpy(blob(0, 50))[None]
    assert network(cloud).equal(cloud[..., 2:] * torch.arange(50))


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16"])
def test_probabilities_of_any_precision_become_scores(weights, trained, data, dtype):
    network = load(add("shares_in", weights, arguments={"dtype": dtype})).network
    clouds = data[0][::20]
    assert torch.allclose(network(clouds).softmax(1), trained(clouds.mT)[0].exp(), atol=0.1)


def test_a_class_that_is_ruled_out_does_not_stop_the_search(weights, data):
    sampler = pcpipe.load_sampler("guided", task=add("Masked", weights), effort=0.2)
    assert not pcpipe.sample(data[0][::40], 5, sampler).equal(pcpipe.sample(data[0][::40], 5))


def test_nan_is_a_wrong_answer_and_not_the_first_class(weights):
    task, points = load(add("Standardised", weights)), blob(0)[None]
    targets = task.targets(points, [Cloud(points[0], class_name="0")], enclosing_balls(points))
    assert task.measure(targets, np.zeros((1, 4, 3), "f4"))["accuracy"] == 0


def test_a_reconstruction_of_nan_is_scored_as_a_poor_one():
    network = load(add("Stretched", kind="reconstruct", layout="BNC")).network
    assert network(torch.zeros(1, 8, 3)).isfinite().all()


def test_a_traced_model_is_put_in_evaluation_mode(weights, trained, data):
    clouds = data[0][:4]
    assert torch.allclose(load(add("traced", weights)).network(clouds), trained(clouds.mT)[0])


def test_models_without_weights_are_told_apart():
    names = add("Echo", layout="BNC"), add("Shrunk", kind="reconstruct", layout="BNC")
    assert len({find_model(Tracker(), name, "task").file.identity for name in names}) == 2


def test_guiding_under_the_callers_own_modes(weights, data):
    clouds, name = data[0][::40], add("Turned", weights, points=65)
    with torch.inference_mode(), torch.autocast("cpu"):
        sampler = pcpipe.load_sampler("guided", task=name, effort=0.1)
        rows = pcpipe.sample(clouds, 5, sampler)
        assert not torch.is_grad_enabled()
    assert rows.equal(pcpipe.sample(clouds, 5, sampler))


def test_a_pyfunc_takes_attributes_as_columns_and_builds_its_model_once(capsys):
    import mlflow.pyfunc

    source = ZOO.read_text() + "\nprint('imported')"
    file = save(Path("loud.py"), source)
    added = pcpipe.add_task(f"{file}:Echo", "other", channels="normals,intensity/100", points=64)
    model = mlflow.pyfunc.load_model(f"models:/{added.model.replace(':', '/')}")
    capsys.readouterr()
    cloud = np.hstack([blob(0), np.tile([0, 0.6, 0.8, 50], (100, 1))])
    for _ in range(2):
        assert model.predict(cloud)[0, -4:] == pytest.approx([0, 0.6, 0.8, 0.5])
    assert capsys.readouterr().err.count("imported") == 1
    with pytest.raises(UsageError, match="x, y, z, nx, ny, nz, intensity"):
        model.predict(cloud[:, :3])
    with pytest.raises(UsageError, match="finite points"):
        model.predict(cloud * np.nan)


def test_a_lightning_checkpoint(trained, mine, monkeypatch):
    class AttributeDict(dict):
        __qualname__, __module__ = "AttributeDict", "absent_lightning"

    state = {f"net._orig_mod.{key}": value for key, value in trained.state_dict().items()}
    extras = {"hyper_parameters": AttributeDict(root=Path("data"), weights=np.ones(3))}
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "absent_lightning", SimpleNamespace(AttributeDict=AttributeDict))
        torch.save({"state_dict": state | {"loss.weight": torch.ones(3)}, **extras}, "last.ckpt")
        twice = state | {f"average.{key}": value for key, value in state.items()}
        torch.save({"state_dict": twice}, "twice.ckpt")
    assert find_model(Tracker(), add("Plain", "last.ckpt"), "task").file.identity == (
        find_model(Tracker(), "mine", "task").file.identity
    )
    with pytest.raises(UsageError, match="several sets of weights"):
        add("Plain", "twice.ckpt")


def test_a_model_without_gradients_cannot_train_a_sampler(labelled, weights):
    with pytest.raises(UsageError, match="no gradients"):
        pcpipe.train_sampler(labelled, add("Detached", weights, gradients=False), name="never")


def test_checkpoints_as_scripts_save_them_but_no_code(trained, mine, tmp_path):
    state = {f"module.{key}": value for key, value in trained.state_dict().items()}
    extras = {"best": np.float64(0.9), "args": argparse.Namespace(lr=1), "optimizer": {"state": {}}}
    torch.save({"model_state_dict": state, **extras}, "checkpoint.pth")
    assert find_model(Tracker(), add("Plain", "checkpoint.pth"), "task").file.identity == (
        find_model(Tracker(), "mine", "task").file.identity
    )

    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    torch.save({"model": Trap()}, "trap.pth")
    with pytest.raises(UsageError, match="could run code"):
        add("Plain", "trap.pth")
    assert not (tmp_path / "sprung").exists()


def test_the_code_goes_with_the_model_and_namesakes_do_not_clash(tmp_path):
    names = []
    for gain in (2, 3):
        project = tmp_path / f"project{gain}"
        save(project / "nets" / "__init__.py", "")
        save(project / "nets" / "base.py", ZOO.read_text())
        save(project / "helpers" / "gain.py", f"GAIN = {gain}")
        save(project / "secret.py", "KEY = 1")
        source = "from helpers.gain import GAIN\nfrom .base import Echo\n"
        source += "class Net(Echo):\n    def forward(self, x): return GAIN * super().forward(x)\n"
        names.append(
            pcpipe.add_task(f"{save(project / 'nets' / 'net.py', source)}:Net", "other").model
        )
        shutil.rmtree(project)
    twice, thrice = (load(name).predict(blob(0)[None]) for name in names)
    assert torch.allclose(3 * twice, 2 * thrice)
    assert b"KEY" not in find_model(Tracker(), names[0], "task").file.code
    assert not {"nets", "helpers"} & set(sys.modules)


def test_code_in_a_strangers_folder_does_not_run_unasked(labelled, mine, tmp_path):
    find_model(Tracker(), "mine", "task").file.save(tmp_path / "copy")
    assert pcpipe.evaluate(labelled, tmp_path / "copy", [], report=False)
    elsewhere = f"sqlite:///{tmp_path}/empty.db"
    with pytest.raises(UsageError, match="holds Python code"):
        pcpipe.evaluate(labelled, tmp_path / "copy", [], tracking_uri=elsewhere)
    assert load(pcpipe.add_task(tmp_path / "copy", "other").model).config.layout == "BCN"


@pytest.mark.parametrize("frame", ["ball", "cube", "centre", "none"])
def test_it_gets_the_frame_that_it_asked_for(frame):
    cloud = blob(0) * 7 + 100
    centred = cloud - cloud.mean(axis=0)
    wanted = {
        "ball": centred / np.linalg.norm(centred, axis=1).max(),
        "cube": centred / np.abs(centred).max(),
        "centre": centred,
        "none": cloud,
    }[frame]
    seen = load(add("Echo", layout="BNC", normalise=frame)).predict(cloud[None])[0]
    assert seen.numpy() == pytest.approx(np.r_[wanted.min(0), wanted.max(0)], abs=1e-3)


def test_channels_follow_their_points_everywhere(raw, out):
    # Echo's largest output is the largest of its last two channels, which only one point has.
    for number in range(12):
        name, channel = ("6", "nz") if number % 2 else ("7", "intensity")
        values = dict.fromkeys(("nx", "ny", "nz", "intensity"), np.zeros(50))
        values[channel] = np.where(np.arange(50) == 17, 9 if channel == "nz" else 900, 0)
        rows = np.column_stack(
            [blob(number, 50) * np.r_[[[1]] * 17, [[0]], [[1]] * 32], *values.values()]
        )
        text = "\n".join(",".join(map(str, row)) for row in rows)
        save(raw / name / f"{number}.csv", f"x,y,z,{','.join(values)}\n{text}")
    save(raw / "6" / "bare.npy", blob(0, 50))
    names = [f"other{i}" for i in range(12)] + ["6", "7"]
    name = add("Echo", layout="BNC", channels="normals,intensity/100", classes=names)
    result = pcpipe.distill(raw, out, 3, "guided", name, effort=0.2)
    assert all(17 in item["index"] for item in items(out).values())
    assert result.resolutions[0]["accuracy"] == result.full["accuracy"] == 1
    assert "reads normals, but the cloud has no" in table(out, "rejects")[0]["reason"]
    pcpipe.distill(raw, "generated", 3, "guided", name, effort=0.2, points="generated")
    assert [17 in item["index"] for item in items(Path("generated")).values()] == [True] * 12
    assert pcpipe.evaluate(raw, name, "fps", 3, split="all", report=False)[1]["value"] < 0.5
    assert pcpipe.train_sampler(raw, name, name="with-channels", res=4, epochs=1).rejected == 1


def test_segmenters_and_autoencoders(raw):
    for number in range(6):
        cloud = blob(number, 200)
        parts = (cloud[:, 2] > cloud[:, 2].mean()).astype("i4")
        save(raw / CLASSES[number % 2] / f"{number}.npz", {"xyz": cloud, "label": parts})
    options = {"kind": "segment", "layout": "BNC", "category_input": True}
    name = add("Halves", parts={"chair": [0, 1], "lamp": [0, 1]}, **options)
    full, guided, fps = pcpipe.evaluate(raw, name, "guided", 6, effort=0.3, report=False)[:3]
    assert full["value"] == 1
    assert guided["value"] > fps["value"] + 0.05
    # Without its classes' parts, the third part, which is never there, must earn nothing.
    unsorted = add("Halves", classes="chair,lamp", **options)
    assert pcpipe.evaluate(raw, unsorted, "fps", 6, report=False)[1]["value"] == fps["value"]

    shrunk = load(add("Shrunk", kind="reconstruct", layout="BNC", normalise="centre"))
    assert shrunk.predict(blob(0)[None]) == pytest.approx(normalise(blob(0)[None]) / 2, abs=1e-6)


@pytest.mark.parametrize("form", ["pickle", "pt2"])
@pytest.mark.filterwarnings("ignore")
def test_an_mlflow_model(trained, data, form, tmp_path):
    import mlflow.pytorch

    class First(torch.nn.Module):
        def __init__(self, model):
            super().__init__()
            self.points, self.head = model.points, model.head

        def forward(self, x):
            return self.head(self.points(x.mT).amax(2))

    clouds, model = data[0][:4], First(trained).eval()
    options = {
        "serialization_format": form,
        "pip_requirements": [],
        "input_example": clouds.numpy(),
    }
    mlflow.pytorch.save_model(model, tmp_path / "saved", **options)
    added = pcpipe.add_task((tmp_path / "saved").as_uri(), "other")
    assert ("exactly 128 points" in " ".join(added.findings)) == (form == "pt2")
    for size in (8, 128):
        assert torch.allclose(
            load(added.model).network(clouds[:1, :size]), model(clouds[:1, :size]), atol=1e-5
        )


def test_the_contracts_command(tmp_path):
    save(tmp_path / "mynet.py", ZOO.read_text() + "\ndef build(): print(1); return Echo()")
    safetensors.torch.save_file({}, "w.safetensors")
    flags = "--model mynet.py:build --weights w.safetensors --kind classify --name plain --json"
    done = cli("add-task", *flags.split())
    assert (done.returncode, set(done.stderr.split())) == (0, {"1"})
    assert json.loads(done.stdout)["model"] == "plain:1"


def test_classes_in_the_wrong_order_are_pointed_out(labelled, mine, weights, capsys):
    for name, is_wrong in ("mine", False), (add("Plain", weights, classes="lamp,mug,chair"), True):
        pcpipe.evaluate(labelled, name, [], report=False)
        assert ("hardly better than chance" in capsys.readouterr().err) == is_wrong
