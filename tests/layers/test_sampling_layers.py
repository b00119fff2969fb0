import re
from pathlib import Path

import pytest
import torch

from pcpipe.errors import UsageError
from pcpipe.layers.apes import EdgeSampling
from pcpipe.layers.asnl import AdaptiveSampling
from pcpipe.nn import GCD, FarthestPoints
from pcpipe.ops.neighbours import gather, knn

MANUAL = Path(__file__).parents[2] / "docs" / "networks.md"


@pytest.fixture
def cloud():
    torch.manual_seed(0)
    return torch.rand(4, 256, 3) - 0.5


def test_the_example_in_the_manual():
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    exec(example, names := {})
    assert names["fine"].shape == (8, 256, 3)
    assert names["coarse"].shape == (8, 64, 3)
    assert all(weight.grad is not None for weight in names["layer"].parameters())


def test_parameter_count():
    assert sum(weight.numel() for weight in GCD().parameters()) == 78_856


def test_points_are_convex_blends_of_the_neighbours_of_fps_seeds(cloud):
    layer = GCD()
    centres = layer.downsample(cloud, 32, layer.cache(cloud))
    rows, weights = centres.blend
    assert torch.equal(rows, knn(FarthestPoints()(cloud, 32), cloud, 8))
    assert (weights > 0).all()
    torch.testing.assert_close(weights.sum(dim=2), torch.ones(4, 32))
    torch.testing.assert_close(centres.points, (weights[:, :, None] @ gather(cloud, rows))[:, :, 0])


@pytest.mark.parametrize("generation", ["convex", "residual"])
def test_starting_near_fps_and_able_to_learn(cloud, generation):
    layer = GCD(generation, near_fps=True)
    with torch.autocast("cpu", torch.bfloat16):
        moved = layer(cloud, 32)
    moved.square().sum().backward()
    assert moved.dtype == torch.float32
    assert (moved - FarthestPoints()(cloud, 32)).abs().max() < 0.02
    assert layer.output.weight.grad.any()


@torch.no_grad()
def test_each_level_infers_as_it_trained(cloud):
    layer = GCD()
    for _ in range(100):  # Settles the cloud encoder's statistics, which every step updates.
        layer.cache(cloud)
    trained = layer.cascade(cloud, [128, 64])
    reloaded = GCD().eval()
    reloaded.load_state_dict(layer.state_dict())
    inferred = reloaded.cascade(cloud, [128, 64])
    # A tiny move can change the next level's seeds, so that level starts from the same points.
    inferred[1] = reloaded(trained[0], 64, reloaded.cache(cloud))
    torch.testing.assert_close(inferred, trained, rtol=0, atol=3e-3)  # Variances are unbiased.


@torch.no_grad()
def test_an_untrained_size_takes_the_nearest_trained_statistics(cloud):
    layer = GCD()
    layer.cascade(cloud, [128, 32])
    before, means = layer.eval()(cloud, 4), layer.patch_encoder.norms[0].means
    means[1] += 1  # The statistics for half of the points.
    assert torch.equal(layer(cloud, 4), before)
    means[3] += 1  # Those for an eighth.
    assert not torch.equal(layer(cloud, 4), before)


def test_a_cascade_goes_down_to_one_point(cloud):
    counts = [256, 100, 50, 20, 7, 3, 2, 1]
    levels = GCD().eval().cascade(cloud, counts)
    assert [level.shape[1] for level in levels] == counts
    assert all(level.abs().max() <= 0.5 for level in levels)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda cloud: GCD("concave"), "not 'concave'"),
        (lambda cloud: GCD(convex_neighbours=0), "convex_neighbours must be at least 1"),
        (lambda cloud: GCD()(cloud.mT, 2), r"\[B, N, 3\], not \[4, 3, 256\]"),
        (lambda cloud: GCD()(cloud, 0), "count must be at least 1"),
        (lambda cloud: GCD()(cloud, 300), "300 points from a cloud with 256"),
    ],
)
def test_misuse_is_named(cloud, misuse, message):
    with pytest.raises(UsageError, match=message):
        misuse(cloud)


def test_adaptive_sampling_blends_points_and_features_within_each_patch(cloud):
    features = torch.randn(4, 256, 6)
    centres = AdaptiveSampling(6)(cloud, features, 16)
    rows = knn(gather(cloud, centres.seeds), cloud, 12)
    for blended, values in ((centres.points, cloud), (centres.seed_features, features)):
        low, high = gather(values, rows).aminmax(dim=2)
        assert ((low < blended) & (blended < high)).all()


def test_local_edge_sampling_attends_to_differences_from_the_centre(cloud):
    layer, features = EdgeSampling(6, "local").double(), torch.randn(4, 256, 6).double()
    embedded = layer.embed(features)
    rows = torch.cdist(embedded, embedded).topk(32, largest=False).indices
    _, keys, values = layer.project(gather(embedded, rows) - embedded[:, :, None]).chunk(3, dim=3)
    queries = layer.project(embedded)[:, :, None, :128]
    weights = (queries @ keys.mT / 128**0.5).softmax(dim=3)
    seeds = weights[:, :, 0].std(dim=2).topk(16).indices
    centres = layer.float()(cloud, features.float(), 16)
    expected = features + layer.double().output(weights @ values)[:, :, 0]
    assert torch.equal(centres.points, gather(cloud, seeds))
    torch.testing.assert_close(centres.seed_features, gather(expected, seeds).float())
