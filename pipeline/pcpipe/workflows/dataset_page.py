"""The report of a dataset, which `distill` attaches to its run and `show` writes."""

from collections.abc import Sequence

from pcpipe.cloud import Georeference
from pcpipe.corpus import CorpusReader, Workers, each
from pcpipe.dataset.schema import CLOUDS, LABELS
from pcpipe.dataset.stored import StoredDataset
from pcpipe.evaluation.plan import short
from pcpipe.evaluation.views import SOURCE_UNITS, unit_of
from pcpipe.fs import Location
from pcpipe.report import page
from pcpipe.report.content import (
    ByClass,
    Chart,
    ClassScores,
    Curve,
    Report,
    Table,
)
from pcpipe.report.view import View, fit_in_a_run
from pcpipe.tasks.metrics import LABEL_MIOU
from pcpipe.tracking import Run
from pcpipe.workflows.dataset_report import (
    FOOTNOTES,
    GEOMETRIC,
    KEPT,
    REVEALS_LABELS,
    Distilled,
    Means,
    Scored,
    class_scores,
    flattery_of,
    label_notes,
    marks_on,
    metric_named,
)
from pcpipe.workflows.dataset_views import views_of, worst_by_class, worst_rows

REREAD_BYTES = 32 << 20  # No more of the sources is read again just to be drawn.
_TITLES = {
    "chamfer": "Mean distance between cloud and sample",
    "hausdorff": "Worst gap of a cloud, on average",
    LABEL_MIOU.name: "Label mIoU",
}


def attach_report(
    run: Run,
    dataset: StoredDataset,
    result: Distilled,
    reader: CorpusReader,
    workers: Workers | None,
) -> None:
    (views,) = each(workers, _worst_views, reader, [dataset.root])
    report = dataset_report(dataset, (result.resolutions, result.full), views, "The worst clouds")
    run.attach(page.FILE, page.to_html(report))
    if dataset.has_table(LABELS):
        run.attach(LABELS, (dataset.root / LABELS).read())


def _worst_views(reader: CorpusReader, root: Location) -> list[View]:
    dataset = StoredDataset(root)
    levels = dataset.manifest.settings.levels
    rows = worst_rows(dataset, levels[0])
    count = fit_in_a_run(dataset.clouds_table["points"].take(rows).to_pylist())
    return views_of(dataset, rows[:count], levels, reader, REREAD_BYTES)


def dataset_report(
    dataset: StoredDataset, means: Means, views: Sequence[View], views_title: str
) -> Report:
    manifest, (sampled, full), scored = dataset.manifest, means, Scored.of(dataset)
    metrics = [name for name in sampled[0] if name not in ("res", KEPT)]
    unit = _unit(dataset)
    flattery = flattery_of(dataset, scored)

    def heading(metric: str) -> str:
        return f"{metric} ({unit})" if metric in GEOMETRIC else metric

    def chart(metric: str) -> Chart:
        values = [row[metric] for row in sampled]
        curve = Curve(
            manifest.sampler.name + marks_on(metric, flattery),
            list(manifest.settings.res),
            values,
            [],
        )
        title, is_score = _TITLES.get(metric, f"Frozen {metric}"), metric_named(metric).is_score
        return Chart(title, heading(metric), [curve], full.get(metric), is_score)

    lines = [
        {"level": short(row["res"])}
        | ({"points kept": f"{row[KEPT]:,.0f}"} if KEPT in row else {})
        | {
            heading(name): metric_named(name).text(row[name])
            + marks_on(name, flattery, row["res"] != "full")
            for name in metrics
            if name in row
        }
        for row in ([*sampled, {"res": "full", **full}] if full else sampled)
    ]
    facts = {"Dataset": str(dataset.root), "Sampler": manifest.sampler.name}
    facts |= {"Task": manifest.task.name} if manifest.task else {}
    facts |= {"Clouds": f"{manifest.clouds:,}", "Rejected": f"{manifest.rejects:,}"}
    notes = [scored.note, *(FOOTNOTES[mark] for mark in flattery)]
    notes += [note for note in label_notes(dataset) if note != REVEALS_LABELS]
    return Report(
        f"{dataset.root.name}, sampled by {manifest.sampler.name}",
        facts,
        notes=[note for note in notes if note],
        charts=[chart(metric) for metric in metrics if f"test_{metric}" not in metrics],
        views_title=views_title,
        views=views,
        by_class=_by_class(dataset, marks_on(LABEL_MIOU.name, flattery)),
        tables=[Table.of("Means over the clouds", lines)],
    )


def _unit(dataset: StoredDataset) -> str:
    places = dataset.table(CLOUDS, ["crs", "geographic"])
    if any(places["geographic"].to_numpy()):
        return "m" if all(places["geographic"].to_numpy()) else SOURCE_UNITS
    units = {unit_of(Georeference(crs)) for crs in places["crs"].unique().to_pylist()}
    return units.pop() if len(units) == 1 else SOURCE_UNITS


def _by_class(dataset: StoredDataset, mark: str) -> list[ByClass]:
    settings, classes = dataset.manifest.settings, {}
    worst, ids = worst_by_class(dataset, settings.levels[0]), dataset.table(CLOUDS, ["id"])["id"]
    for row in class_scores(dataset):
        if (label := row["label"]) not in classes:
            cloud = ids[worst[label]].as_py() if label in worst and len(ids) > 1 else ""
            classes[label] = ClassScores(label, row["name"], row["points"], [], [], None, cloud)
        classes[label].iou.append(row["iou"])
        classes[label].kept.append(row["kept"])
    name, levels = dataset.manifest.sampler.name, list(settings.res)
    return [ByClass(name, "Label IoU", levels, list(classes.values()), mark)] if classes else []
