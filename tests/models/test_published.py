"""Published code, unchanged: its constructors, devices, extensions, inputs, axes and FPS calls."""

import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch.testing import assert_close

import pcpipe
from models import zoo
from pcpipe.errors import UsageError
from pcpipe.models import loading
from pcpipe.models.user.isolation import is_users
from pcpipe.models.user.weights import load_weights
from pcpipe.nn import GCD
from pcpipe.ops.frames import normalise
from pcpipe.tracking import Tracker, find_model
from support import ROOT, blob, save

MODELS = ROOT / "tests" / "models" / "published.py"
CLOUDS = torch.from_numpy(normalise(np.array([blob(seed, 32) for seed in range(3)])))


def add(model, **options):
    reference = model if ":" in model else f"{MODELS}:{model}"
    return pcpipe.add_task(reference, "published", **{"points": 32} | options)


def load(added):
    return loading.load_task(find_model(Tracker(), added.model, "task").file)


def test_a_constructor_gets_an_args_object_and_a_module():
    arguments = {"k": 2, "width": 3, "shift": 1, "encoder": "nn.Sequential(Gain(gain=5))"}
    network = load(add("Configured", arguments=arguments)).network
    assert_close(network(CLOUDS), 30 * CLOUDS.amax(1) + 1)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("Configured", {}, "needs --arg encoder=VALUE"),
        ("Configured", {"arguments": {"encoder": "Gain()"}}, "--arg k=VALUE --arg width=VALUE$"),
        (
            "Configured",
            {"arguments": {"args.k": 1, "encoder": "Gain()"}},
            "--arg args.width=VALUE$",
        ),
        ("Configured", {"arguments": {"encoder": "Lost()"}}, r"write MODULE\.Lost"),
        ("OddlyNamed", {}, "as in --inputs x,pos,batch$"),
        ("OnGraph", {}, "builds no graph"),
        ("OnDict", {}, "a dictionary with coord.*runs with --channels for 3 more values"),
        ("Sparse", {"kind": "scene"}, "KeyError: 'grid_coord'.*runs with --grid"),
        ("Broken", {}, r"a Data with pos \[64, 3\].*curvature.*line \d+\)$"),
    ],
)
def test_an_error_names_only_a_flag_that_helps(model, options, message):
    with pytest.raises(UsageError, match=message):
        add(model, **options)


def test_code_that_names_cuda_runs_on_the_cpu_and_leaves_torch_as_it_was():
    before = torch.cuda.FloatTensor, torch.cuda.set_device
    assert_close(load(add("OnCuda")).network(CLOUDS), 2 * CLOUDS.amax(1))
    assert (torch.cuda.FloatTensor, torch.cuda.set_device) == before


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("PosFirst", {}),
        ("FeaturesFirst", {}),
        ("OnlyFeatures", {}),
        ("OnData", {}),
        ("OnDict", {}),
        ("OddlyNamed", {"inputs": "pos,x,batch"}),
    ],
)
def test_packed_models_get_turned_points_and_normals(model, options):
    task = load(add(model, channels="normals", axes="-x,z,y", **options))
    normals = CLOUDS.flip(1) / 2
    seen = task.predict(CLOUDS.numpy(), [{"normals": own} for own in normals.numpy()])
    turned = torch.cat([v[..., [0, 2, 1]] * torch.tensor([-1, 1, 1]) for v in (CLOUDS, normals)], 2)
    assert_close(seen, torch.cat([turned.amin(1), turned.amax(1)], 1))


def test_an_autoencoder_answers_in_the_corpuss_axes():
    options = {"kind": "reconstruct", "axes": "y,-z,x", "normalise": "centre"}
    assert_close(load(add("Gain", **options)).predict(CLOUDS.numpy() * 3 + 5), CLOUDS)


def test_windows_keep_the_scenes_grid_and_know_their_place_in_the_room():
    random = np.random.default_rng(0)
    xyz = (random.random((400, 3)) * [8, 2, 1] + [3.1, 0, 0]).astype("f4")
    answers = load(add("Sparse", kind="scene", grid=0.25, points=64)).segment(xyz[:150], {})
    # A point that shares a cell takes its nearest neighbour's answer, which may be of another.
    assert (answers == xyz[:150, 2] // 0.25 % 2).mean() > 0.9
    options = {"kind": "scene", "channels": "room-xyz", "layout": "B,3,N", "normalise": "floor"}
    answers = load(add("ByPlace", **options)).segment(xyz, {})
    assert (answers == (xyz[:, 0] > (xyz[:, 0].min() + xyz[:, 0].max()) / 2)).all()


def test_a_label_map_may_name_only_some_of_the_outputs():
    options = {"classes": "ceiling,floor,wall", "label_map": {"floor": [2], "wall": [6]}}
    task = load(add("Gain", kind="scene", **options))
    assert task.segment(np.eye(3, dtype="f4"), {}).tolist() == [0, 2, 6]
    assert task.config.is_differentiable


def test_a_real_pyg_network_scores_as_it_does_by_itself():
    source = """
import torch
from torch_geometric import nn

class Pointwise(nn.MessagePassing):
    def forward(self, edges, x):
        return self.propagate(edges, x=x)

    def message(self, x_j):
        return x_j

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.edges, self.smooth = nn.DynamicEdgeConv(nn.MLP([6, 8]), k=3), Pointwise("mean")

    def forward(self, data):
        data = data.clone()
        x = self.edges(data.pos, data.batch)
        x = self.smooth(nn.radius_graph(data.pos, 0.5, data.batch, loop=True), x)
        rows = nn.fps(data.pos, data.batch, 0.5, random_start=False)
        return nn.global_max_pool(x[rows] + data.pos[rows, :1], data.batch[rows])
"""
    weight, bias = torch.randn(8, 6, generator=torch.Generator().manual_seed(0)), torch.zeros(8)
    state = {"edges.nn.lins.0.weight": weight, "edges.nn.lins.0.bias": bias}
    safetensors.torch.save_file(state, "w.safetensors")
    added = add(f"{save(Path('net.py'), source)}:Net", weights="w.safetensors")
    assert b"_propagate" not in find_model(Tracker(), added.model, "task").file.code
    assert "net_Pointwise_propagate" not in sys.modules
    for cloud, output in zip(CLOUDS, load(added).network(CLOUDS), strict=True):
        distances = torch.cdist(cloud, cloud)
        offsets = cloud[distances.topk(3, largest=False).indices] - cloud[:, None]
        x = (torch.cat([cloud[:, None].expand(-1, 3, -1), offsets], 2) @ weight.T).amax(1)
        near = (distances < 0.5).float()
        x = near @ x / near.sum(1, keepdim=True) + cloud[:, :1]
        assert_close(output, x[pcpipe.sample(cloud, 16)].amax(0))


def test_a_library_is_known_by_its_installers_record_wherever_it_lies(tmp_path):
    save(tmp_path / "libs/some-1.0.dist-info/RECORD", "some/__init__.py,,\n")
    assert not is_users(str(tmp_path / "libs/some/layers.py"))
    assert not is_users(str(tmp_path / "checkout/torch_geometric/nn/conv.py"))
    assert is_users(str(tmp_path / "libs/mine/layers.py"))


def test_a_checkout_with_an_unbuilt_extension_and_a_greedy_package():
    save(Path("repo/models/__init__.py"), "import spconv_that_is_absent")
    save(Path("repo/models/parts.py"), "import torch\nclass Head(torch.nn.Flatten): pass")
    utilities = """
import torch
from _ext import pointnet2

class Ball(torch.autograd.Function):
    @staticmethod
    def forward(ctx, *arguments):
        return pointnet2.ball_query_wrapper(*arguments)

ball_query = grouping_operation = Ball.apply

def changed_grouping(xyz):
    return 2 * grouping_operation(xyz.mT, ball_query(9.0, 1, xyz, xyz[:, :1]))
"""
    save(Path("repo/utils/pointnet2_utils.py"), utilities)
    net = """
import torch
from ..utils.pointnet2_utils import changed_grouping

class Net(torch.nn.Sequential):
    def __init__(self, head):
        super().__init__(head)

    def forward(self, x):
        return super().forward(changed_grouping(x))
"""
    added = add(f"{save(Path('repo/models/net.py'), net)}:Net", arguments={"head": "Head()"})
    assert_close(load(added).network(CLOUDS), 2 * CLOUDS[:, 0])
    assert "repo" not in sys.modules


def test_a_wrappers_prefix_does_not_stop_a_checkpoint():
    trained, wrapper = zoo.Plain(), torch.nn.ModuleDict({"net": zoo.Plain()})
    torch.save({f"module.{key}": value for key, value in trained.state_dict().items()}, "w.pt")
    load_weights(wrapper, Path("w.pt"))
    assert_close(wrapper["net"].state_dict(), trained.state_dict())


@pytest.mark.parametrize("style", ["own", "pointnet2", "pytorch3d", "packed"])
def test_gcd_stands_in_for_fps_as_in_a_built_in_network(style):
    task = load(add("Levels", arguments={"style": style}, axes="y,z,-x"))
    assert task.config.fps_calls == 2
    torch.manual_seed(0)
    layer = GCD().eval()
    usual, moved = task.network(CLOUDS), task.network.predict(CLOUDS, sampling=layer).output
    expected = layer.cascade(CLOUDS, [8, 4])[-1][..., [1, 2, 0]] * torch.tensor([1, 1, -1])
    assert_close(moved, expected.flatten(1))
    assert torch.autograd.grad(moved.sum(), layer.output.weight)[0].any()
    assert task.network(CLOUDS).equal(usual)


def test_gcd_trains_and_is_scored_inside_a_users_network(labelled):
    names = ["chair", "lamp", "mug", *"abcdefghi"]
    name = add("Levels", arguments={"style": "pointnet2"}, classes=names).model
    trained = pcpipe.train_sampler(labelled, name, method="gcd", name="in-theirs", epochs=1)
    rows = pcpipe.evaluate(labelled, name, trained.model, report=False)
    assert rows[1]["placement"] == "inside"


@pytest.fixture
def spikes(raw):
    """Clouds that reach out along one of six directions, in folders that sort in another order."""
    directions = np.r_[np.eye(3), -np.eye(3)]
    for number in range(6 * 4):
        cloud = np.r_[normalise(blob(number, 31)[None])[0], 5 * directions[[number % 6]]]
        save(raw / "edcbaf"[number % 6] / f"{number}.npy", cloud.astype("f4"))
    return raw


@pytest.mark.parametrize(
    ("options", "said", "axes", "classes"),
    [
        ({"classes": "e,d,c,b,a,f"}, "No other axes", "x,y,z", "edcbaf"),
        ({"classes": "b,c,d,e,f,a"}, "--axes=-x,z,y it is 100.0%, so it was", "-x,z,y", "bcdefa"),
        ({"classes": "b,c,d,e,f,a", "axes": "x,y,z"}, "flags were kept", "x,y,z", "bcdefa"),
        ({"classes": "d,e,c,b,a,f"}, "pass --classes e,d,c,b,a,f", "x,y,z", "decbaf"),
    ],
)
def test_labelled_clouds_show_which_axes_and_classes_fit(spikes, options, said, axes, classes):
    added = add("LongestAxis", check_on=spikes, **options)
    task = load(added)
    assert said in " ".join(added.findings)
    assert (",".join(task.config.axes), "".join(task.classes)) == (axes, classes)


def test_a_classifier_in_alphabetical_order_is_given_its_names(tmp_path):
    clouds = [np.r_[0.1 * blob(number, 31), 9 * np.eye(3)[[number % 3]]] for number in range(30)]
    save(tmp_path / "set/all.npz", {"data": np.array(clouds), "label": np.arange(30) % 3})
    save(tmp_path / "set/shape_names.txt", "b\nc\na\n")
    source = "import torch\nclass Net(torch.nn.Module):\n    def forward(self, x):\n"
    model = save(Path("net.py"), source + "        return x.amax(1)[:, [2, 0, 1]]")
    assert load(add(f"{model}:Net", check_on=tmp_path / "set")).classes == ["a", "b", "c"]


def test_labelled_scenes_show_which_frame_fits_and_which_codes_do_not(raw):
    source = "import torch\nclass Net(torch.nn.Module):\n    def forward(self, x):\n"
    source += "        return torch.stack([2 - x[..., 2], x[..., 2] - 2], 2)"
    model = f"{save(Path('net.py'), source)}:Net"
    xyz = np.random.default_rng(0).random((2000, 3)) * [50, 50, 8] + 100
    save(raw / "scene.npz", {"xyz": xyz, "label": (xyz[:, 2] > 102).astype("i4")})
    assert load(add(model, kind="scene", points=128, check_on=raw)).config.normalise == "floor"
    save(raw / "scene.npz", {"xyz": xyz, "label": np.full(2000, 7)})
    with pytest.raises(UsageError, match="labels do not match"):
        add(model, kind="scene", check_on=raw)
