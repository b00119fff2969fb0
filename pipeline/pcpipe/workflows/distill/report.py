"""What `distill` tells its caller, and MLflow, about a finished dataset."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pcpipe.cloud import Reject
from pcpipe.corpus import Corpus, CorpusReader
from pcpipe.corpus.workers import Workers, each
from pcpipe.dataset import tables
from pcpipe.dataset.stored import StoredDataset
from pcpipe.fs import Location
from pcpipe.report import page
from pcpipe.report.content import View
from pcpipe.tracking import Run
from pcpipe.workflows.dataset_report import (
    Scored,
    dataset_report,
    mean_measures,
    views_of,
    worst_rows,
)
from pcpipe.workflows.progress import SHOWN_REJECTS, log, report_rejects

REREAD_BYTES = 32 << 20  # A larger source is not read again just to be drawn.


class Pace(NamedTuple):
    """Of one call. Shards that an earlier call finished do not count."""

    seconds: float
    clouds: int
    points: int


@dataclass(frozen=True)
class Distilled:
    sampler: str
    out: str
    clouds: int
    rejected: int
    passed_over: dict[str, int]
    """Files of unknown type, by suffix."""
    resolutions: list[dict[str, Any]]
    """For each `res`, the mean `chamfer`, `hausdorff` and any task scores."""
    full: dict[str, float]
    """The task's scores on the full clouds."""
    scored: dict[str, int]
    """Scored clouds that no model was trained or selected on (`unseen`), `seen` and `unknown`."""
    scored_on: str | None
    """Says which clouds the scores leave out, or that they include training clouds."""
    own_network: bool
    """Whether the task network guided or trained the sampler, which flatters its scores."""
    throughput: dict[str, float]
    input_fingerprint: str | None
    run_id: str | None


def summarise(dataset: StoredDataset, corpus: Corpus, pace: Pace | None = None) -> Distilled:
    manifest = dataset.manifest
    shown = dataset.table(tables.REJECTS).slice(0, SHOWN_REJECTS).to_pylist()
    report_rejects([Reject(**row) for row in shown], manifest.rejects)
    resolutions, full = mean_measures(dataset)
    if manifest.task and not full:
        log.info("No scores: the clouds have no labels that %s knows.", manifest.task.name)
    scored, throughput = Scored.of(dataset), {}
    if pace and pace.clouds:
        throughput["seconds"] = pace.seconds
        throughput["clouds_per_second"] = pace.clouds / pace.seconds
        throughput["points_per_second"] = pace.points / pace.seconds
    return Distilled(
        sampler=manifest.sampler.name,
        out=str(dataset.root),
        clouds=manifest.clouds,
        rejected=manifest.rejects,
        passed_over=dict(sorted(corpus.passed_over.items())),
        resolutions=resolutions,
        full=full,
        scored=scored._asdict(),
        scored_on=scored.note,
        own_network=manifest.is_scored_by_own_network,
        throughput=throughput,
        input_fingerprint=manifest.input_fingerprint,
        run_id=manifest.mlflow_run,
    )


def record(run: Run, result: Distilled, source: str) -> None:
    """Each measure is logged twice: by name, to compare runs, and as a curve over resolution."""
    metrics = {"clouds": result.clouds, "rejected": result.rejected, **result.throughput}
    metrics |= {f"{name}_full": value for name, value in result.full.items()}
    if result.full:
        metrics |= {f"clouds_{name}": count for name, count in result.scored.items()}
    for row in result.resolutions:
        means = {name: value for name, value in row.items() if name != "res"}
        metrics |= {f"{name}_{row['res']}": value for name, value in means.items()}
        run.log({f"by_resolution/{name}": value for name, value in means.items()}, row["res"])
    run.log(metrics)
    run.tag({"pcpipe.own_network": "true" if result.own_network else None})
    run.tag({"pcpipe.scored_on": result.scored_on})
    run.log_input(source, result.input_fingerprint or "")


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


def _worst_views(reader: CorpusReader, root: Location) -> list[View]:
    dataset = StoredDataset(root)
    resolutions = dataset.manifest.settings.res
    rows = worst_rows(dataset, resolutions[0])
    return list(views_of(dataset, rows, resolutions, reader, REREAD_BYTES))
