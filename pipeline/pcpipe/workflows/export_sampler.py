"""`export-sampler`: a trained sampler as an ONNX file, for use outside Python."""

from dataclasses import dataclass

from pcpipe.config import SamplerConfig
from pcpipe.config.level import parse_levels
from pcpipe.errors import UsageError
from pcpipe.fs import locate
from pcpipe.models import loading
from pcpipe.models.card import GUIDED
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.tracking import Tracker, find_model
from pcpipe.workflows.arguments import PathLike, Resolutions

SUFFIX = ".onnx"


@dataclass(frozen=True)
class ExportedSampler:
    model: str
    out: str
    outputs: list[str]
    """The names of the graph's outputs, one for each resolution."""


def export_sampler(
    sampler: PathLike,
    out: PathLike,
    *,
    res: Resolutions | None = None,
    tracking_uri: str | None = None,
) -> ExportedSampler:
    """Write a trained sampler of objects as one ONNX file, replacing any that is at `out`.

    Its input `points` is float32 [clouds, points, 3], in any frame. For each M in `res`, by default
    the trained resolutions, the output `rows_M` [clouds, M] is what `pcpipe.sample` would give.
    """
    target = locate(out)
    if not target.name.lower().endswith(SUFFIX):
        raise UsageError(f"{target} must be a file that ends in {SUFFIX}")
    if sampler in BUILT_IN or sampler == GUIDED:
        raise UsageError(f"{sampler} is not a trained sampler; make one with `train-sampler`")
    model = find_model(Tracker(tracking_uri), sampler, "sampler")
    config = model.file.card.config()
    assert isinstance(config, SamplerConfig)
    if config.levels:
        raise UsageError(
            f"{model.name} samples scenes, and only samplers of objects have an export"
        )
    levels = parse_levels(config.res if res is None else res)
    if not all(level.is_count for level in levels):
        raise UsageError("an exported sampler keeps fixed numbers of points, such as --res 16,32")

    from pcpipe.samplers.onnx_graph import to_onnx  # It needs the extra.

    loaded = loading.load_sampler(model.file)
    assert isinstance(loaded, LearnedSampler)
    graph = to_onnx(loaded, sorted({level.count for level in levels}))
    graph.metadata_props.add(key="pcpipe.hash", value=model.file.hash)
    target.write(graph.SerializeToString())
    return ExportedSampler(model.name, str(target), [output.name for output in graph.graph.output])
