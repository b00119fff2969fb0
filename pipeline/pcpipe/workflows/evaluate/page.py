"""The report of an evaluation."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pcpipe.evaluation import verdict as wording
from pcpipe.evaluation.plan import FULL, base_metric
from pcpipe.report.content import Chart, Curve, Report, View
from pcpipe.tasks.metrics import LABEL_MIOU


def evaluation_report(
    rows: Sequence[wording.Row],
    facts: Mapping[str, str],
    views: Sequence[View],
    verdict: Sequence[str],
    notes: Sequence[str],
) -> Report:
    main = wording.main_rows(rows)
    title = f"How few points does {rows[0]['network']} need?"
    return Report(
        "What does thinning cost each class?" if rows[0]["metric"] == LABEL_MIOU.name else title,
        {**facts, "Clouds": f"{rows[0]['clouds']:,}", "Intervals": "95%"},
        findings=verdict,
        notes=[*notes, *wording.footnotes(rows)],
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
            if row["low"] is not None and wording.has_intervals(rows):
                curve.bounds.append((row["low"], row["high"]))
        # A retrained network is compared with the first one.
        reference = full.get(own[0]["network"], full.get(rows[0]["network"]))
        name = own[0]["metric"]
        yield Chart(heading, name, list(curves.values()), reference, base_metric(name).is_score)


def _error_chart(rows: Sequence[wording.Row]) -> Chart:
    errors: dict[str, dict[int | str, float]] = defaultdict(dict)
    for row in rows:
        if row["chamfer"] is not None:
            errors[row["sampler"]][row["res"]] = row["chamfer"]
    curves = [Curve(name, list(own), list(own.values()), []) for name, own in errors.items()]
    return Chart("Mean distance between cloud and sample", "chamfer", curves)
