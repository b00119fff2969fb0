"""What `evaluate` tells its caller, and MLflow."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pcpipe.corpus import Corpus
from pcpipe.evaluation import verdict as wording
from pcpipe.evaluation.plan import FULL, base_metric
from pcpipe.report import page
from pcpipe.report.content import Chart, Curve, Report, View
from pcpipe.tracking import Run, Tracker, metric_name
from pcpipe.workflows.arguments import Named
from pcpipe.workflows.evaluate.request import Comparison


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
    task, source, samplers = (
        comparison.guides[0],
        str(corpus.reader.root),
        comparison.samplers.values(),
    )
    params = params | {
        "task": [each.name for each in comparison.guides],
        "transfer": [each.name for each in comparison.others],
        "samplers": [s.name if isinstance(s, Named) else str(s.root) for s in samplers],
        "res": comparison.config.res,
        "effort": comparison.config.effort,
    }
    makers = (s.run_id if isinstance(s, Named) else s.manifest.mlflow_run for s in samplers)
    with Run.start(tracker, "evaluate", task.name, params) as run:
        run.log_input(source, corpus.fingerprint())
        run.link({"task": task.run_id}, None if views is None else page.FILE)
        run.announce(f"Evaluation under {task.name}", [task.run_id, *makers])
        _log_curves(run, rows)
        run.attach("evaluation.json", json.dumps(rows, indent=2).encode())
        if views is not None:
            facts = {"Data": source, "Split": params["split"]}
            run.attach(page.FILE, page.to_html(_report(rows, facts, views)))
    return run.id


def _log_curves(run: Run, rows: Evaluation) -> None:
    """Log a curve over resolution for each metric, sampler and network."""
    by_resolution: dict[int, dict[str, float]] = defaultdict(dict)
    for row in rows:
        key = f"{row['metric']}/{metric_name(row['sampler'])}"
        if row["network"] != rows[0]["network"]:
            network = "" if row["protocol"] == "retrain" else f"_{metric_name(row['network'])}"
            key = f"{row['protocol']}{network}/{key}"
        if row["own_network"]:
            key += "_own_network"
        by_resolution[row["res"]][key] = row["value"]
    for size, metrics in by_resolution.items():
        run.log(metrics, size)


def _report(rows: Evaluation, facts: Mapping[str, str], views: Sequence[View]) -> Report:
    main = wording.main_rows(rows)
    return Report(
        f"How few points does {rows[0]['network']} need?",
        {**facts, "Clouds": f"{rows[0]['clouds']:,}", "Intervals": "95%"},
        findings=rows.verdict,
        notes=[*rows.notes, *wording.footnotes(rows)],
        charts=[chart for chart in (*_score_charts(rows), _error_chart(main)) if chart.curves],
        views_title="The worst clouds",
        views=views,
        tables=[*wording.score_tables(rows), wording.cost_table(rows), *wording.class_tables(rows)],
    )


def _score_charts(rows: Sequence[wording.Row]) -> Iterator[Chart]:
    """A chart for each section, of the metric that it leads with."""
    main = wording.main_rows(rows)
    full = {row["network"]: row["value"] for row in main if row["sampler"] == FULL.sampler}
    sampled = (row for row in rows if row["sampler"] != FULL.sampler)
    for heading, own in wording.sections(sampled).items():
        curves: dict[str, Curve] = {}
        for row in wording.main_rows(own):
            curve = curves.setdefault(wording.label(row), Curve(wording.label(row), [], [], []))
            curve.resolutions.append(row["res"])
            curve.values.append(row["value"])
            if row["low"] is not None:
                curve.bounds.append((row["low"], row["high"]))
        # A retrained network is compared with the first one.
        reference = full.get(own[0]["network"], full.get(rows[0]["network"]))
        name = own[0]["metric"]
        yield Chart(heading, name, list(curves.values()), reference, base_metric(name).is_score)


def _error_chart(rows: Sequence[wording.Row]) -> Chart:
    errors: dict[str, dict[int, float]] = defaultdict(dict)
    for row in rows:
        if row["chamfer"] is not None:
            errors[row["sampler"]][row["res"]] = row["chamfer"]
    curves = [Curve(name, list(own), list(own.values()), []) for name, own in errors.items()]
    return Chart("Mean distance between cloud and sample", "chamfer", curves)
