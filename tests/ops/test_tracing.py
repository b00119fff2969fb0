import copy
import io
import shutil

import pytest
import safetensors.torch
import torch

import pcpipe
from pcpipe import api, ops
from pcpipe.api import operators
from pcpipe.errors import PcpipeError, UsageError
from pcpipe.layers import pooled_mlp
from pcpipe.ops.neighbours import ball_query, knn, match
from pcpipe.samplers.builtin import FarthestPoints
from support import ROOT

TRAINED = ROOT / "tests/fixtures/v1/pcdnet"
UNNAMED = FarthestPoints()

pytestmark = [
    pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]


class Calling(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, points):
        return self.function(points)


def clouds(seed, batch=2, size=50):
    return torch.rand(batch, size, 3, generator=torch.Generator().manual_seed(seed))


def traced(module):
    saved = io.BytesIO()
    torch.jit.save(torch.jit.trace(module, clouds(0)), saved)
    return torch.jit.load(io.BytesIO(saved.getvalue()))


def exported(module):
    sizes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    return torch.export.export(module, (clouds(0),), dynamic_shapes=[sizes]).module()


def compiled(module, fullgraph=True):
    torch.compiler.reset()
    module = torch.compile(module, backend="aot_eager", fullgraph=fullgraph)
    module(clouds(0))
    return module


def all_rows(points):
    queries = points[:, :4] + 0.1
    return torch.cat(
        [
            pcpipe.sample(points, 8),
            pcpipe.sample(points, 8, "random", seed=3),
            match(queries, points, 8),
            knn(queries, points, 2).flatten(1),
            ball_query(queries, points, 0.3, 2).flatten(1),
        ],
        dim=1,
    )


@pytest.mark.parametrize("capture", [traced, exported, compiled])
def test_a_captured_graph_finds_the_rows_of_later_inputs(capture):
    graph = capture(Calling(all_rows))
    for later in (clouds(1), clouds(2, batch=3, size=70)):
        assert graph(later).equal(all_rows(later))


@pytest.mark.parametrize("capture", [traced, exported])
def test_a_captured_fused_layer_pools_later_inputs(capture):
    layer = pooled_mlp((3, 8, 16)).eval()
    with torch.no_grad():
        torch.testing.assert_close(capture(layer)(clouds(1)), layer(clouds(1)))


def with_options(points):
    flat, (batch, size, _) = points.flatten(0, 1), points.shape
    lengths = torch.arange(batch) * 9 + 5
    results = [
        pcpipe.sample(points, 8, start=3, weights=points[..., 0]),
        pcpipe.sample(points, 8, start="random", lengths=lengths, pad=True),
        pcpipe.sample(points, lengths // 2),
        pcpipe.sample(points, "10%", pcpipe.load_sampler("voxel")),
        pcpipe.sample(flat, "0.5m", offsets=torch.arange(batch + 1) * size),
        pcpipe.sample(flat, 4, batch=torch.arange(batch * size) // size),
        *pcpipe.sample([points[0], points[1, :20]], 6),
        ops.farthest_points(points, 4, start=1, lengths=lengths),
        *ops.knn(points[:, :3], points, 4, lengths=lengths),
        *ops.ball_query(points[:, :3], points, 0.4, 6),
        ops.interpolate(points[:, :3] + 0.1, points, points),
        ops.chamfer(points[:, :3], points),
        ops.hausdorff(points[:, :3], points),
    ]
    return [result.flatten() for result in results]


@pytest.mark.parametrize("capture", [exported, compiled])
def test_a_captured_graph_takes_every_option_and_operation(capture):
    graph, later = capture(Calling(with_options)), clouds(2, batch=3, size=70)
    torch.testing.assert_close(graph(later), with_options(later))


@pytest.mark.parametrize("capture", [traced, exported, compiled])
def test_a_captured_gcd_picks_its_statistics_by_each_size(capture):
    layer = pcpipe.nn.GCD()
    layer(clouds(3), 8), layer(clouds(4, size=400) * 3, 8)
    module = Calling(lambda points: layer(points, 8))
    module.layer = layer.eval()
    graph = capture(module)
    for later in (clouds(1), clouds(2, batch=3, size=300)):
        torch.testing.assert_close(graph(later), module(later))


def test_a_compiled_gcd_trains_as_an_eager_one():
    eager = pcpipe.nn.GCD()
    twin = copy.deepcopy(eager)
    torch.compiler.reset()
    for layer in (eager, torch.compile(twin, backend="aot_eager", fullgraph=True)):
        for seed in range(2):
            layer(clouds(seed), 8).square().sum().backward()
    torch.testing.assert_close(twin.state_dict(), eager.state_dict())
    torch.testing.assert_close(twin.output.weight.grad, eager.output.weight.grad)


@pytest.mark.parametrize("capture", [exported, compiled])
@pytest.mark.parametrize("by_name", [False, True])
def test_a_captured_graph_runs_a_trained_sampler(capture, by_name):
    sampler = str(TRAINED) if by_name else pcpipe.load_sampler(TRAINED)
    graph, later = capture(Calling(lambda x: pcpipe.sample(x, 8, sampler))), clouds(1, size=70)
    assert graph(later).equal(pcpipe.sample(later, 8, sampler))


def test_a_saved_graph_loads_its_sampler_again_unless_that_has_changed(tmp_path):
    sampler, saved = pcpipe.load_sampler(shutil.copytree(TRAINED, tmp_path / "m")), io.BytesIO()
    module = Calling(lambda points: pcpipe.sample(points, 8, sampler))
    torch.export.save(torch.export.export(module, (clouds(0),)), saved)
    api.LOADED.clear()
    graph = torch.export.load(io.BytesIO(saved.getvalue())).module()
    assert graph(clouds(1)).equal(module(clouds(1)))

    weights = safetensors.torch.load((tmp_path / "m/weights.safetensors").read_bytes())
    doubled = {name: 2 * weight for name, weight in weights.items()}
    safetensors.torch.save_file(doubled, tmp_path / "m/weights.safetensors")
    api.LOADED.clear()
    operators._loaded.cache_clear()
    with pytest.raises(PcpipeError, match="no longer the sampler"):
        graph(clouds(1))


def with_a_sampler_object(points):
    return pcpipe.sample(points, 8, UNNAMED)


@pytest.mark.parametrize(
    ("capture", "function"),
    [
        (traced, with_a_sampler_object),
        (exported, with_a_sampler_object),
        (traced, lambda points: torch.from_numpy(pcpipe.sample(points.numpy(), 8))),
        (traced, lambda points: pcpipe.sample(points, points.shape[1] // 2)),
    ],
)
def test_what_a_graph_would_freeze_is_refused(capture, function):
    with pytest.raises(UsageError, match="cannot be traced or exported"):
        capture(Calling(function))


def test_onnx_export_names_the_operator_that_it_lacks():
    module = Calling(lambda points: pcpipe.sample(points, 8))
    with pytest.raises(RuntimeError, match="pcpipe::sample"):
        torch.onnx.export(module, (clouds(0),), io.BytesIO(), dynamo=False)


def test_compile_runs_the_rest_between_its_graphs():
    layer = pcpipe.nn.GCD().eval()

    def both(points):
        return layer(points, 8), with_a_sampler_object(points)

    torch.testing.assert_close(compiled(Calling(both), fullgraph=False)(clouds(1)), both(clouds(1)))


POINTS, LEARNED = clouds(0, size=12), clouds(1, size=5).requires_grad_()
CALLS = [
    ("sample", (POINTS[0], 8, "fps", 0)),
    ("sample", (POINTS, 0, "fps", 0, "0.5m")),
    ("farthest_points", (POINTS, 4, torch.tensor([[1], [2]]), POINTS[..., 0])),
    ("knn", (POINTS[:, :4], POINTS, 2)),
    ("ball_query", (POINTS[:, :4], POINTS, 0.4, 3, True)),
    ("interpolate", (LEARNED, POINTS, POINTS.clone().requires_grad_())),
    ("chamfer", (LEARNED, POINTS)),
    ("hausdorff", (LEARNED, POINTS)),
]


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_an_operator_agrees_with_its_declaration(name, arguments):
    torch.library.opcheck(getattr(torch.ops.pcpipe, name), arguments)
