"""The report of an evaluation."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pcpipe.evaluation import verdict as wording
from pcpipe.evaluation.plan import BASELINE, FULL, base_metric
from pcpipe.evaluation.views import SOURCE_UNITS
from pcpipe.report.content import SEEN_CLOUDS, ByClass, Chart, ClassScores, Curve, Report, Table
from pcpipe.report.view import View
from pcpipe.tasks.metrics import LABEL_MIOU
from pcpipe.workflows.evaluate.report import seen_mark

Rows = Sequence[wording.Row]


def evaluation_report(
    rows: Rows,
    facts: Mapping[str, str],
    views: Sequence[View],
    verdict: Sequence[str],
    notes: Sequence[str],
) -> Report:
    main, first = wording.main_rows(rows), rows[0]
    # The pictures show the answers of the first network, so only its scores can lead to them.
    drawn = [row for row in main if row["network"] == first["network"]]
    mark = seen_mark(first)
    units = {view.unit for view in views}
    unit = units.pop() if len(units) == 1 else SOURCE_UNITS
    charts = [chart._replace(title=chart.title + mark) for chart in _score_charts(rows)]
    scores = [table._replace(title=table.title + mark) for table in wording.score_tables(rows)]
    classes = [Table(each.title + mark, each.rows, True) for each in wording.class_tables(rows)]
    title = f"How few points does {first['network']} need?"
    return Report(
        "What does thinning cost each class?" if first["metric"] == LABEL_MIOU.name else title,
        {**facts, "Clouds": f"{first['clouds']:,}", "Intervals": "95%"},
        findings=verdict,
        notes=[*notes, *wording.footnotes(rows), *([SEEN_CLOUDS] if mark else [])],
        charts=[chart for chart in (*charts, _error_chart(main, unit)) if chart.curves],
        views_title="The worst clouds",
        views=[_marked(view, drawn, mark) for view in views],
        by_class=list(_by_class(drawn, mark)),
        tables=[*scores, _with_unit(wording.cost_table(rows), unit), *classes],
    )


def _marked(view: View, rows: Rows, mark: str) -> View:
    """Mark a view's flattered scores, as the tables do."""
    marks = {row["sampler"]: _marks(row) for row in rows}
    panels = []
    for panel in view.panels:
        own = marks.get(panel.sampler, "")
        panels.append(panel._replace(sampler=panel.sampler + own, score=panel.score + own + mark))
    return replace(view, panels=panels)


def _marks(row: wording.Row) -> str:
    return wording.label(row).removeprefix(row["sampler"])


def _with_unit(costs: Table, unit: str) -> Table:
    names = {name: f"{name} ({unit})" for name in ("chamfer", "hausdorff")}
    rows = [{names.get(name, name): cell for name, cell in row.items()} for row in costs.rows]
    return costs._replace(rows=rows)


def _by_class(rows: Rows, mark: str) -> Iterator[ByClass]:
    if "classes" not in rows[0]:
        return
    by_sampler = defaultdict(list)
    for row in rows:
        by_sampler[wording.label(row)].append(row)
    by_labels = rows[0]["metric"] == LABEL_MIOU.name
    full = by_sampler.pop(FULL.sampler, None)
    for sampler in sorted(by_sampler, key=lambda name: name in ("random", BASELINE)):
        own = by_sampler[sampler]
        classes = [
            ClassScores(
                each["label"],
                each["name"],
                each["points"],
                [row["classes"][i]["iou"] for row in own],
                [row["classes"][i]["kept"] for row in own],
                full[0]["classes"][i]["iou"] if full and not by_labels else None,
            )
            for i, each in enumerate(own[0]["classes"])
        ]
        measure = "Label IoU" if by_labels else f"IoU of {rows[0]['network']}"
        yield ByClass(sampler, measure, [row["res"] for row in own], classes, _marks(own[0]) + mark)


def _score_charts(rows: Rows) -> Iterator[Chart]:
    """A chart for each section, of the metric that it leads with."""
    main = wording.main_rows(rows)
    full = {row["network"]: row["value"] for row in main if row["sampler"] == FULL.sampler}
    sampled = (row for row in rows if row["sampler"] != FULL.sampler)
    for heading, own in wording.sections(sampled).items():
        curves: dict[str, Curve] = {}
        for row in wording.main_rows(own):
            curve = curves.setdefault(wording.label(row), Curve(wording.label(row), [], [], []))
            curve.levels.append(row["res"])
            curve.values.append(row["value"])
            if row["low"] is not None and wording.has_intervals(rows):
                curve.bounds.append((row["low"], row["high"]))
        # A retrained network is compared with the first one.
        reference = full.get(own[0]["network"], full.get(rows[0]["network"]))
        name = own[0]["metric"]
        is_score = base_metric(name).is_score
        axis = name if is_score else f"{name} (in the unit ball)"
        yield Chart(heading, axis, list(curves.values()), reference, is_score)


def _error_chart(rows: Rows, unit: str) -> Chart:
    errors: dict[str, dict[int | str, float]] = defaultdict(dict)
    for row in rows:
        if row["chamfer"] is not None:
            errors[row["sampler"]][row["res"]] = row["chamfer"]
    curves = [Curve(name, list(own), list(own.values()), []) for name, own in errors.items()]
    return Chart("Mean distance between cloud and sample", f"chamfer ({unit})", curves)
