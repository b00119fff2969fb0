import copy

import pytest
import torch

from pcpipe.config import NETWORKS, loading
from pcpipe.config.networks import BackboneConfig
from pcpipe.errors import UsageError
from pcpipe.models.loading import new_network
from pcpipe.nn import GCD

BACKBONES = [name for name, config in NETWORKS.items() if issubclass(config, BackboneConfig)]
CLASSES, PARTS, POINTS = 5, 7, 160


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def narrow(name, **overrides):
    config = loading.resolve(NETWORKS, name, f"{name}-narrow", None, overrides)
    return new_network(name, config, list(map(str, range(CLASSES))), [range(PARTS)])


def cloud(size=POINTS, batch=3):
    return torch.rand(batch, size, 3) - 0.5


def backward(output):
    (output * torch.randn_like(output)).sum().backward()


def has_gradient(tensor):
    return tensor.grad is not None and tensor.grad.isfinite().all() and tensor.grad.any()


@pytest.mark.parametrize(
    ("name", "millions"),
    {
        "pointnet2": 1.48,
        "pointcnn": 0.60,
        "pointmlp": 13.2,
        "pointnext": 1.37,
        "ae": 1.77,
        "foldingnet": 0.29,
    }.items(),
)
def test_parameter_counts_are_the_published_ones(name, millions):
    with torch.device("meta"):
        network = NETWORKS.build(name, NETWORKS[name](), 40, 0)
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(millions * 1e6, rel=0.02)


@pytest.mark.parametrize("name", NETWORKS)
@torch.no_grad()
def test_full_size_presets_give_outputs_of_their_kind(name):
    config = loading.resolve(NETWORKS, name, None, None, {})
    output = NETWORKS.build(name, config, CLASSES, PARTS).eval()(cloud(20, batch=2))
    points = {"ae": 2048, "foldingnet": 2025}.get(name)
    shapes = {"classify": (CLASSES,), "segment": (20, PARTS), "reconstruct": (points, 3)}
    shapes["scene"] = shapes["segment"]
    assert output.shape == (2, *shapes[config.kind])


@pytest.mark.parametrize("size", [1, 2, 9, 33])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_frozen_network_passes_gradients_to_a_cloud_of_any_size(name, size):
    points = cloud(size).requires_grad_()
    output = narrow(name).eval().requires_grad_(False)(points)
    backward(output)
    assert output.isfinite().all()
    assert points.grad.isfinite().all()
    assert points.grad.any() or size == 1  # A lone point has no offsets.


@pytest.mark.parametrize(
    ("name", "overrides"),
    [(name, {}) for name in NETWORKS]
    + [("pointnext", {"sampling": layer, "up_axis": "z"}) for layer in ("gcd", "asnl", "apes")],
)
@torch.no_grad()
def test_inference_repeats_and_ignores_the_rest_of_the_batch(name, overrides):
    network, points = narrow(name, **overrides), cloud()
    network(points)  # Moves the running statistics off their start.
    together = network.eval()(points)
    assert torch.equal(together, network(points))
    torch.testing.assert_close(network(points[1:2]), together[1:2])


@pytest.mark.parametrize("name", NETWORKS)
def test_every_weight_trains_in_bfloat16(name):
    network = narrow(name)
    with torch.autocast("cpu", torch.bfloat16):
        output = network(cloud(), torch.tensor([0, 1, 4]))
    backward(output)
    assert not [key for key, weight in network.named_parameters() if not has_gradient(weight)]
    assert output.dtype == torch.float32 or NETWORKS[name].kind != "reconstruct"


@pytest.mark.parametrize("generation", ["convex", "residual", "direct"])
@pytest.mark.parametrize("name", BACKBONES)
def test_the_task_gradient_reaches_gcd_in_a_frozen_backbone(name, generation):
    network, gcd = narrow(name).eval().requires_grad_(False), GCD(generation)
    before = copy.deepcopy(network.state_dict())
    prediction = network.predict(cloud(), sampling=gcd)
    backward(prediction.output)
    assert prediction.penalty is None
    assert all(has_gradient(weight) for weight in gcd.parameters() if weight.ndim == 2)
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("name", BACKBONES)
@torch.no_grad()
def test_gcd_with_one_neighbour_is_fps(name):
    network, points = narrow(name).eval(), cloud()
    inside = network.predict(points, sampling=GCD(convex_neighbours=1)).output
    torch.testing.assert_close(inside, network(points))


@pytest.mark.parametrize(
    ("sampling", "attention"),
    [("gcd", "global"), ("asnl", "global"), ("apes", "global"), ("apes", "local")],
)
@pytest.mark.parametrize("name", BACKBONES)
def test_a_sampling_layer_trains_with_its_backbone(name, sampling, attention):
    network = narrow(name, sampling=sampling, apes_attention=attention)
    with torch.autocast("cpu", torch.bfloat16):
        output = network(cloud())
    backward(output)
    weights = [w for key, w in network.named_parameters() if key.startswith("sampling.")]
    assert weights
    assert all(has_gradient(weight) for weight in weights if weight.ndim == 2)
    assert network.eval()(cloud(5)).isfinite().all()


def test_the_chamfer_term_is_the_penalty():
    points, penalties = cloud(), []
    for weight in (1.0, 0.2):
        torch.manual_seed(0)
        network = narrow("pointnext", sampling="gcd", chamfer_weight=weight)
        penalties.append(network.predict(points).penalty)
    torch.testing.assert_close(penalties[1], 0.2 * penalties[0])
    penalties[1].backward()
    assert has_gradient(network.sampling.output.weight)


@pytest.mark.parametrize("name", ["pointnet2-seg", "pointmlp-seg", "pointnext-seg"])
@torch.no_grad()
def test_segmenters_read_the_category_if_there_is_one(name):
    network, points = narrow(name).eval(), cloud(batch=2)
    told, untold = network(points, torch.tensor([-1, 2])), network(points)
    assert torch.equal(told[0], untold[0])
    assert not torch.equal(told[1], untold[1])


def test_stage_settings_must_agree_in_length():
    with pytest.raises(UsageError, match=r"radii needs 2, not \(0.1,\)"):
        narrow("pointnet2", radii="0.1")


def test_a_name_must_fit_its_settings():
    with pytest.raises(UsageError, match="'ae' with the settings of PointNetConfig"):
        NETWORKS.build("ae", NETWORKS["pointnet"](), CLASSES, PARTS)
