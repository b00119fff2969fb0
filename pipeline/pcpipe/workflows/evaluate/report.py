"""What `evaluate` tells its caller, and MLflow."""

import io
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pcpipe.config.level import Level
from pcpipe.corpus import Corpus
from pcpipe.evaluation import verdict as wording
from pcpipe.evaluation.plan import FULL
from pcpipe.report import page
from pcpipe.report.view import View
from pcpipe.tracking import Run, Tracker, metric_name
from pcpipe.workflows.arguments import Named
from pcpipe.workflows.evaluate.page import evaluation_report
from pcpipe.workflows.evaluate.request import Comparison

LOGGED_CLASSES = 64  # As metrics. The attached table has them all.
_SCENE_SETTINGS = (
    "tile",
    "overlap",
    "min_points",
    "max_points",
    "labels",
    "label_map",
    "ignore",
    "drop",
)


class Evaluation(list[dict[str, Any]]):
    """Rows of `sampler`, `res`, `protocol`, `metric`, `value`, `low`, `high`, and more."""

    rejected = 0
    notes: Sequence[str] = ()
    """Remarks on the clouds that were scored or left out."""
    verdict: Sequence[str] = ()
    run_id = ""


def record(
    tracker: Tracker,
    comparison: Comparison,
    params: dict[str, Any],
    corpus: Corpus,
    rows: Evaluation,
    views: Sequence[View] | None,
) -> str:
    """Log a run, with a report unless `views` is None, and return its id."""
    name, source = rows[0]["network"], str(corpus.reader.root)
    task_run = next((guide.run_id for guide in comparison.guides), None)
    samplers, config = comparison.samplers.values(), comparison.config
    params = params | {
        "task": [each.name for each in comparison.guides],
        "transfer": [each.name for each in comparison.others],
        "samplers": [s.name if isinstance(s, Named) else str(s.root) for s in samplers],
        "res": config.res,
        "effort": config.effort,
    }
    params |= {key: value for key in _SCENE_SETTINGS if (value := getattr(config, key))}
    makers = (s.run_id if isinstance(s, Named) else s.manifest.mlflow_run for s in samplers)
    with Run.start(tracker, "evaluate", name, params) as run:
        run.log_input(source, corpus.fingerprint())
        run.link({"task": task_run}, None if views is None else page.FILE)
        run.announce(f"Evaluation under {name}", [task_run, *makers])
        _log_curves(run, rows)
        run.attach("evaluation.json", json.dumps(rows, indent=2).encode())
        if "classes" in rows[0]:
            run.attach("labels.parquet", _class_table(rows))
        if views is not None:
            facts = {"Data": source, "Split": params["split"]}
            run.attach(
                page.FILE,
                page.to_html(evaluation_report(rows, facts, views, rows.verdict, rows.notes)),
            )
    return run.id


def _log_curves(run: Run, rows: Evaluation) -> None:
    """Log a curve over counts for each metric, sampler and network, and for each class's IoU.

    A step is a whole number, so a share or a spacing goes into the metric's name instead.
    """
    by_step: dict[int, dict[str, float]] = defaultdict(dict)
    for row in rows:
        is_count = isinstance(row["res"], int)
        level = "" if is_count else f"_{Level.parse(row['res']).key}"
        start, end = "", f"{level}/{metric_name(row['sampler'])}"
        if row["network"] != rows[0]["network"]:
            network = "" if row["protocol"] == "retrain" else f"_{metric_name(row['network'])}"
            start = f"{row['protocol']}{network}/"
        if row["own_network"]:
            end += "_own_network"
        if row["reads_labels"]:
            end += "_reads_labels"
        metrics = by_step[row["res"] if is_count else 0]
        metrics[f"{start}{row['metric']}{end}"] = row["value"]
        for each in row.get("classes", ())[:LOGGED_CLASSES]:
            name = metric_name(each["name"])[-40:]
            name = name if name == str(each["label"]) else f"{each['label']}_{name}"
            metrics[f"{start}iou{end}/{name}"] = each["iou"]
    for step, metrics in by_step.items():
        run.log(metrics, step)


def _class_table(rows: Evaluation) -> bytes:
    """A dataset's `labels.parquet`, for every sampler and network."""
    lines = [
        {"network": row["network"], "sampler": row["sampler"], "res": key, **each}
        for row in wording.main_rows(rows)
        for key in [FULL.sampler if row["sampler"] == FULL.sampler else Level.parse(row["res"]).key]
        for each in row["classes"]
    ]
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(lines), file)
    return file.getvalue()
