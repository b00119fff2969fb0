"""What `evaluate` tells MLflow."""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pcpipe.config.level import Level
from pcpipe.corpus import Corpus
from pcpipe.evaluation import verdict as wording
from pcpipe.evaluation.plan import FULL
from pcpipe.evaluation.verdict import Row
from pcpipe.report import page
from pcpipe.report.view import View
from pcpipe.tasks.metrics import LABEL_MIOU
from pcpipe.tracking import Run, Tracker, metric_name
from pcpipe.tracking.metrics import FLATTERY, Point, at_level, at_step, curve_name, on_curves
from pcpipe.tracking.registry import NAME
from pcpipe.workflows.arguments import Named
from pcpipe.workflows.evaluate.page import evaluation_report
from pcpipe.workflows.evaluate.report import Evaluation, seen_mark
from pcpipe.workflows.evaluate.request import Comparison

LOGGED_CLASSES = 64  # As metrics. The attached table has them all.
_FLAGS = {"own_network": "*", "reads_labels": "!"}
_COSTS = ("chamfer", "hausdorff", "ms_per_cloud")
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


def record(
    tracker: Tracker,
    comparison: Comparison,
    params: dict[str, Any],
    corpus: Corpus,
    rows: Evaluation,
    views: Sequence[View] | None,
) -> str:
    """Log a run, with a report unless `views` is None, and return its id."""
    network, source, config = rows[0]["network"], corpus.reader.root, comparison.config
    samplers = {
        given: each.name if isinstance(each, Named) else str(each.root)
        for given, each in comparison.samplers.items()
    }
    params = params | {
        "task": [each.name for each in comparison.guides],
        "transfer": [each.name for each in comparison.others],
        "samplers": list(samplers.values()),
        "res": config.res,
        "effort": config.effort,
    }
    params |= {key: value for key in _SCENE_SETTINGS if (value := getattr(config, key))}
    names = _short_names({row["sampler"]: row["sampler"] for row in rows} | samplers)
    title = f"{', '.join(names[given] for given in samplers) or FULL.sampler} at "
    title += f"{','.join(map(str, config.levels))} on {source.name}"
    title += f" under {network}" if comparison.guides else ""
    used = [each.run_id for each in (*comparison.guides, *comparison.others)]
    for each in comparison.samplers.values():
        used.append(each.run_id if isinstance(each, Named) else each.manifest.mlflow_run)
    with Run.start(tracker, "evaluate", network, params, title) as run:
        run.log_input(str(source), corpus.fingerprint())
        run.link({"task": used[0] if comparison.guides else None}, used)
        if mark := seen_mark(rows[0]):
            run.mark(mark)
        flagged = [flag for flag in _FLAGS if any(row[flag] for row in rows)]
        causes = [f"_{flag}, {FLATTERY[_FLAGS[flag]]}" for flag in flagged]
        run.caution([FLATTERY[mark], *causes] if mark else causes)
        run.log_points(_side_by_side(rows, _stable_names(names)))
        run.attach("evaluation.json", json.dumps(rows, indent=2).encode())
        if "classes" in rows[0]:
            run.attach("labels.parquet", _class_table(rows))
        if views is not None:
            facts = {"Data": str(source), "Split": params["split"]}
            report = evaluation_report(rows, facts, views, rows.verdict, rows.notes)
            run.attach(page.FILE, page.to_html(report))
            run.show_report(page.FILE)
        _log_each_sampler(run, rows, names, config.levels)
        run.remark([*rows.notes, *wording.footnotes(rows)])
    return run.id


def _short_names(names: Mapping[str, str]) -> dict[str, str]:
    """A dataset or a model in a folder goes by the end of its path, if that tells it apart."""
    ends = {key: name if ":/" in name else name.rpartition("/")[2] for key, name in names.items()}
    return _where_distinct(ends, names)


def _stable_names(names: Mapping[str, str]) -> dict[str, str]:
    """A model goes without its version, so that evaluations of two versions line up."""
    bare = {key: re.sub(rf"^({NAME}):\d+$", r"\1", name) for key, name in names.items()}
    return {key: metric_name(name) for key, name in _where_distinct(bare, names).items()}


def _where_distinct(short: Mapping[str, str], long: Mapping[str, str]) -> dict[str, str]:
    uses = Counter(name for name, _ in {(short[key], long[key]) for key in long})
    return {key: short[key] if uses[short[key]] == 1 else long[key] for key in long}


def _level(row: Row) -> Level | None:
    """None for the full clouds, which a layer inside a network is given too."""
    is_full = row["sampler"] == FULL.sampler or row["placement"] == "inside"
    return None if is_full else Level.parse(row["res"])


def _side_by_side(rows: Evaluation, samplers: Mapping[str, str]) -> Iterator[Point]:
    """Every figure, named by its level and sampler. Those at counts also form curves."""
    networks = _stable_names(_short_names({row["network"]: row["network"] for row in rows}))
    for row in rows:
        start, end = "", f"/{samplers[row['sampler']]}"
        if row["network"] != rows[0]["network"]:
            network = "" if row["protocol"] == "retrain" else f"_{networks[row['network']]}"
            start = f"{row['protocol']}{network}/"
        end += "".join(f"_{flag}" for flag in _FLAGS if row[flag])
        if isinstance(row["res"], int):
            yield f"{start}{row['metric']}{end}", row["value"], row["res"]
        if level := _level(row):
            end = f"_{level.key}{end}"
            yield f"{start}{row['metric']}{end}", row["value"], 0
        for each in row.get("classes", ())[:LOGGED_CLASSES]:
            name = metric_name(each["name"])[-40:]
            name = name if name == str(each["label"]) else f"{each['label']}_{name}"
            yield f"{start}iou{end}/{name}", each["iou"], 0


def _log_each_sampler(
    run: Run, rows: Evaluation, names: Mapping[str, str], levels: Sequence[Level]
) -> None:
    """A nested run for each sampler and network, with the metrics' names that `distill` has."""
    cases: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for row in rows:
        cases[names[row["sampler"]], row["network"]].append(row)
    for (sampler, network), own in cases.items():
        points = []
        for row in own:
            figures = {name: row[name] for name in _COSTS if row.get(name) is not None}
            figures[row["metric"]] = row["value"]
            if level := _level(row):
                points += at_level(figures, level)
            else:  # A flat line, for the others to be held against.
                points += at_step({f"{name}_full": value for name, value in figures.items()})
                score = {row["metric"]: row["value"]}
                points += [point for each in levels for point in on_curves(score, each)]
        name = sampler if own[0]["metric"] == LABEL_MIOU.name else f"{sampler} under {network}"
        params = {"sampler": sampler, "task": network, "protocol": own[0]["protocol"]}
        run.log_nested(name, points, _marks(own[0]), params)
    for curve in dict.fromkeys(curve_name(rows[0]["metric"], level) for level in levels):
        run.show_chart(f"Chart {curve.partition('/')[0].replace('_', ' ')}", curve)
    run.show_comparison("Table by level")


def _marks(row: Row) -> str:
    """A guide writes its answer into the points, and a network retrained on them reads it."""
    is_led = row["protocol"] == "retrain" and row["needs_task"]
    return "*" * row["own_network"] + "!" * (row["reads_labels"] or is_led) + seen_mark(row)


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
