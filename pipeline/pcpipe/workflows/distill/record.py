"""What `distill` tells MLflow."""

from dataclasses import asdict
from typing import Any

from pcpipe.config.level import Level
from pcpipe.dataset.manifest import Manifest
from pcpipe.fs import Location
from pcpipe.tracking import Run, Tracker, metric_name
from pcpipe.tracking.metrics import at_level, at_step
from pcpipe.workflows.dataset_report import Distilled

MOST_CLASS_METRICS = 256  # More are probably instances. The attached table still has them all.


def run_for(
    tracker: Tracker, request: Manifest, root: Location, begun: Run | None, is_append: bool
) -> Run:
    """A job goes on in the run that it began, until that run has its results."""
    config, sampler = request.settings, request.sampler.name
    params: dict[str, Any] = asdict(config) | {"sampler": sampler, "out": str(root)}
    if config.label_map:  # The manifest has all of it.
        params["label_map"] = f"{len(config.label_map.classes)} classes"
    params["task"] = request.task.name if request.task else None
    if begun and not begun.is_finished and not begun.changed_params(params):
        return begun
    title = f"{root.name} by {sampler} at {','.join(map(str, config.levels))}"
    return Run.start(tracker, "distill", root.name, params, title + (", again" * is_append))


def record(run: Run, result: Distilled, source: str) -> None:
    metrics = {"clouds": result.clouds, "rejected": result.rejected, **result.throughput}
    metrics |= {f"{name}_full": value for name, value in result.full.items()}
    if result.full:
        metrics |= {f"clouds_{name}": count for name, count in result.scored.items()}
    if result.skipped:
        metrics["skipped"] = result.skipped
    if len({row["label"] for row in result.labels}) <= MOST_CLASS_METRICS:
        for row in result.labels:
            metrics[f"label_iou_{row['res']}/{metric_name(row['name'])}"] = row["iou"]
    if result.full or result.labels:  # First, so that no score is ever there unmarked.
        run.mark(result.flattery)
    points = at_step(metrics)
    for row in result.resolutions:
        means = {name: value for name, value in row.items() if name != "res"}
        points += at_level(means, Level.parse(row["res"]))
    run.log_points(points)
    own_network = "true" if result.own_network else None
    run.tag({"pcpipe.own_network": own_network, "pcpipe.scored_on": result.scored_on})
    run.remark(result.notes)
    run.log_input(source, result.input_fingerprint or "")
