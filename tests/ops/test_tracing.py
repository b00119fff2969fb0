import io

import pytest
import torch

import pcpipe
from pcpipe.errors import UsageError
from pcpipe.layers import pooled_mlp
from pcpipe.ops.neighbours import ball_query, knn, match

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


def with_a_sampler_object(points):
    return pcpipe.sample(points, 8, pcpipe.load_sampler("fps"))


@pytest.mark.parametrize(
    ("capture", "function"),
    [
        (traced, with_a_sampler_object),
        (exported, with_a_sampler_object),
        (traced, lambda points: torch.from_numpy(pcpipe.sample(points.numpy(), 8))),
        (traced, lambda points: pcpipe.sample(points, points.shape[1] // 2)),
        (traced, lambda points: pcpipe.nn.GCD().eval()(points, 8)),
        (exported, lambda points: pcpipe.nn.GCD().eval()(points, 8)),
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


def test_the_operators_agree_with_their_declarations():
    all_rows(points := clouds(0))
    torch.library.opcheck(torch.ops.pcpipe.sample, (points[0], 8, "fps", 0))
    torch.library.opcheck(torch.ops.pcpipe.knn, (points[:, :4], points, 2))
