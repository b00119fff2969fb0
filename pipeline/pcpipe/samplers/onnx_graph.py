"""A learned sampler as an ONNX graph of standard operators, which runs without pcpipe.

Torch exports the network. It records FPS and neighbour searches as pcpipe's own operators, and this
module spells those out.
"""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from pcpipe.errors import UsageError
from pcpipe.samplers.learned import LearnedSampler

try:
    import onnx
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass
    from onnxscript import FLOAT, INT64, script
    from onnxscript import opset18 as op
except ImportError as error:
    raise UsageError("writing ONNX needs an extra: pip install 'pcpipe[onnx]'") from error

OPSET = 18
MANY_QUERIES = 256
EXAMPLE_POINTS = 4096  # Enough that no network takes its path for tiny clouds.


def to_onnx(sampler: LearnedSampler, resolutions: Sequence[int]) -> onnx.ModelProto:
    """A graph from `points` [clouds, points, 3] to `rows_M` [clouds, M] for each ascending M."""
    example = torch.zeros(2, resolutions[-1] + EXAMPLE_POINTS, 3)
    try:
        with _quietly(), torch.no_grad():
            program = torch.onnx.export(
                _Rows(sampler, resolutions).eval(),
                (example,),
                input_names=["points"],
                output_names=[f"rows_{size}" for size in resolutions],
                dynamic_shapes=[{0: "clouds", 1: "size"}],
                opset_version=OPSET,
                custom_translation_table={
                    torch.ops.pcpipe.knn.default: _knn,
                    torch.ops.pcpipe.farthest_points.default: _farthest_points,
                },
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        if isinstance(error.__cause__, UsageError):  # The network has said why it refuses.
            raise error.__cause__ from None
        raise
    assert program is not None
    # Each node's metadata holds a stack trace, with the paths of this machine.
    ClearMetadataAndDocStringPass()(program.model)
    return program.model_proto


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own deprecations, and of packages that are not needed here."""
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.setLevel(level)


class _Rows(nn.Module):
    def __init__(self, sampler: LearnedSampler, resolutions: Sequence[int]) -> None:
        super().__init__()
        self.network, self.sampler, self.resolutions = sampler.network, sampler, resolutions

    def forward(self, points: Tensor) -> list[Tensor]:
        return self.sampler.matched(points, self.resolutions)


def _squared_distances(queries: Any, clouds: Any) -> Any:
    """[B, Q, N], an axis at a time, as runtimes are slow to broadcast over a short last axis."""
    columns = (op.Slice(queries, [axis], [axis + 1], [2]) for axis in range(3))
    lines = (op.Unsqueeze(op.Gather(clouds, axis, axis=2), [1]) for axis in range(3))
    dx, dy, dz = map(op.Sub, columns, lines)
    return op.Sum(op.Mul(dx, dx), op.Mul(dy, dy), op.Mul(dz, dz))


def _knn(queries: Any, clouds: Any, k: int, mark: bool = False) -> Any:
    if queries.shape[1] < MANY_QUERIES:
        distances = _squared_distances(queries, clouds)
    else:  # Less each query's square, they are one product, which rounds little in the unit ball.
        columns = op.Transpose(clouds, perm=[0, 2, 1])
        columns = op.Concat(op.Mul(columns, -2.0), op.ReduceSumSquare(columns, [1]), axis=1)
        distances = op.MatMul(op.Pad(queries, [0, 1], 1.0, [2]), columns)
    return op.ArgMin(distances, axis=2) if k == 1 else op.TopK(distances, [k], largest=0)[1]


def _farthest_points(
    clouds: Any, count: int, given: Any = None, weights: Any = None, known_finite: bool = False
) -> Any:
    """The `given` rows are placed all at once, so that the loop runs only for the missing ones."""
    blank = op.Unsqueeze(op.Expand(0, op.Shape(clouds, end=1)), [1])
    given = blank if given is None else given
    is_same = op.Equal(op.Unsqueeze(given, [2]), op.Unsqueeze(given, [1]))
    first = op.ArgMax(op.Cast(is_same, to=FLOAT.dtype), axis=2, keepdims=0)
    is_new = op.Equal(first, _numbers(given))
    ranks = op.CumSum(op.Cast(is_new, to=INT64.dtype), 1)
    # Repeats and surplus rows go to a spare column at either end.
    places = op.Min(op.Where(is_new, ranks, 0), count + 1)
    rows = op.ScatterElements(op.Tile(blank, [1, count + 2]), places, given, axis=1)
    rows, filled = op.Slice(rows, [1], [count + 1], [1]), op.ReduceMax(ranks, [1])

    picked = op.GatherND(clouds, op.Unsqueeze(given, [2]), batch_dims=1)
    gaps = op.ReduceMin(_squared_distances(picked, clouds), [1], keepdims=0)
    gaps = op.ScatterElements(gaps, given, op.Expand(-1.0, op.Shape(given)), axis=1)
    missing = op.Max(op.Sub(count, op.ReduceMin(filled, keepdims=0)), 0)
    axes = op.Transpose(clouds, perm=[0, 2, 1])
    return _complete(axes, gaps, rows, filled, missing, _numbers(gaps), _numbers(rows))


def _numbers(table: Any) -> Any:
    """0, 1, 2 and so on, for each column of `table`."""
    return op.Range(0, op.Gather(op.Shape(table), 1), 1)


@script()
def _complete(
    axes: FLOAT,
    gaps: FLOAT,
    picks: INT64,
    filled: INT64,
    missing: INT64,
    points: INT64,
    places: INT64,
) -> INT64:
    """FPS's loop over `axes` [B, 3, N]. A negative gap marks a point that is picked already.

    No variable may be called `rows`, as the loop numbers its names, and would repeat an output's.
    """
    for _step in range(missing):
        pick = op.ArgMax(gaps, axis=1)
        picks = op.Where(op.Equal(places, filled), pick, picks)
        filled = filled + 1
        offsets = axes - op.GatherElements(
            axes, op.Tile(op.Unsqueeze(pick, [1]), [1, 3, 1]), axis=2
        )
        nearer = op.Min(gaps, op.ReduceSum(offsets * offsets, [1], keepdims=0))
        gaps = op.Where(op.Equal(points, pick), -1.0, nearer)
    return picks
