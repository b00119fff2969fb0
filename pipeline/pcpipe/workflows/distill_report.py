"""What `distill` tells its caller, and MLflow, about a finished dataset."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.cloud import Reject
from pcpipe.corpus import Corpus
from pcpipe.store import tables
from pcpipe.store.stored import StoredDataset
from pcpipe.tracking import Run
from pcpipe.workflows.progress import SHOWN_REJECTS, report_rejects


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
    throughput: dict[str, float]
    input_fingerprint: str | None
    run_id: str | None


def summarise(dataset: StoredDataset, corpus: Corpus, pace: Pace | None = None) -> Distilled:
    manifest = dataset.manifest
    shown = dataset.table(tables.REJECTS).slice(0, SHOWN_REJECTS).to_pylist()
    report_rejects([Reject(**row) for row in shown], manifest.rejects)
    names = dataset.columns(tables.CLOUDS)
    measures = dataset.table(tables.CLOUDS, ["split", *names[names.index("offset") + 1 :]])
    throughput = {}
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
        resolutions=[{"res": size, **_means(measures, size)} for size in manifest.settings.res],
        full=_means(measures, "full"),
        throughput=throughput,
        input_fingerprint=manifest.input_fingerprint,
        run_id=manifest.mlflow_run,
    )


def record(run: Run, result: Distilled, source: str) -> None:
    """Each measure is logged twice: by name, to compare runs, and as a curve over resolution."""
    metrics = {"clouds": result.clouds, "rejected": result.rejected, **result.throughput}
    metrics |= {f"{name}_full": value for name, value in result.full.items()}
    for row in result.resolutions:
        means = {name: value for name, value in row.items() if name != "res"}
        metrics |= {f"{name}_{row['res']}": value for name, value in means.items()}
        run.log({f"by_resolution/{name}": value for name, value in means.items()}, row["res"])
    run.log(metrics)
    run.log_input(source, result.input_fingerprint or "")


def _means(measures: pa.Table, suffix: int | str) -> dict[str, float]:
    """A task's score is also given on the test split alone, as the rest may have trained it."""
    means = {}
    for column in measures.column_names:
        name = column.removesuffix(f"_{suffix}")
        if name != column:
            means[name] = pc.mean(measures[column]).as_py()
            if name not in ("chamfer", "hausdorff"):
                tested = measures[column].filter(pc.equal(measures["split"], "test"))
                means[f"test_{name}"] = pc.mean(tested).as_py()
    return {name: value for name, value in means.items() if value is not None}
