"""What is said of a finished dataset: its mean measures, and what flatters them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.cloud import Reject
from pcpipe.config.level import Level
from pcpipe.corpus import Corpus
from pcpipe.dataset.label_counts import counts_column, total_of
from pcpipe.dataset.schema import CLOUDS, LABELS, REJECTS
from pcpipe.dataset.stored import StoredDataset
from pcpipe.report.content import OWN_NETWORK, SEEN_CLOUDS, Table
from pcpipe.tasks.metrics import LABEL_MIOU, SCENE_MIOU, Metric, metric_of
from pcpipe.workflows.progress import SHOWN_REJECTS, log, report_rejects

GEOMETRIC = ("chamfer", "hausdorff")
KEPT = "kept"
REVEALS_LABELS = (
    "These points were chosen by their classes, so they give the answers away: no network may be "
    "trained or scored on them."
)
FOOTNOTES = {"*": OWN_NETWORK, "!": f"! {REVEALS_LABELS}", "†": SEEN_CLOUDS}
"""Why a score with each mark is flattered."""

Means = tuple[list[dict[str, Any]], dict[str, float]]
"""The measures at each resolution, and on the full clouds."""


def mean_measures(dataset: StoredDataset) -> Means:
    names, settings = dataset.columns(CLOUDS), dataset.manifest.settings
    names = [
        n for n in names[names.index("offset") + 1 :] if not n.startswith(LABEL_MIOU.statistic)
    ]
    measures = dataset.table(CLOUDS, ["split", "seen", "points", *names])
    # Tiles count by their points, or the slivers at a scan's edge would flatter the errors.
    weights = measures["points"].to_numpy() if settings.tile else None
    by_class, sampled = class_scores(dataset), []
    for level in settings.levels:
        row: dict[str, Any] = {"res": level.value, **_means(measures, level.key, weights)}
        if scores := [each["iou"] for each in by_class if each["res"] == level.key]:
            row[LABEL_MIOU.name] = float(np.mean(scores))
        sampled.append(row)
    return sampled, _means(measures, "full", weights)


def class_scores(dataset: StoredDataset) -> list[dict[str, Any]]:
    """The rows of `labels.parquet`, if the points have labels."""
    return dataset.table(LABELS).to_pylist() if dataset.has_table(LABELS) else []


def class_table(by_class: list[dict[str, Any]]) -> Table:
    """A line for each class, with its IoU and its points kept at each level."""
    lines: dict[int, dict[str, str]] = {}
    for row in by_class:
        line = lines.setdefault(
            row["label"], {"class": row["name"], "points": f"{row['points']:,}"}
        )
        line[str(Level.parse(row["res"]))] = f"{row['iou']:.1%} ({row['kept']:,})"
    return Table.of("Label IoU by class (and points kept)", lines.values())


def _means(measures: pa.Table, suffix: str, weights: np.ndarray | None) -> dict[str, float]:
    """A task's score leaves out clouds that a model saw, and is also given on the test split."""
    means = {}
    for column in measures.column_names:
        name = column.removesuffix(f"_{suffix}")
        if name == column:
            continue
        if name == "count":
            means[KEPT] = pc.mean(measures[column]).as_py()
            continue
        if name in GEOMETRIC:
            values = measures[column].to_numpy()
            means[name] = float(np.average(values, weights=weights))
            continue
        scored = measures.select([column, "split", "seen"]).filter(pc.field(column).is_valid())
        unseen = scored.filter(pc.invert(scored["seen"].fill_null(False)))
        chosen = {
            "": unseen if len(unseen) else scored,
            "test_": unseen.filter(pc.field("split") == "test"),
        }
        for prefix, clouds in chosen.items():
            if len(clouds) and name != SCENE_MIOU.statistic:
                means[prefix + name] = metric_named(name).value(clouds[column].to_numpy())
            elif len(clouds) and not np.isnan(miou := total_of(clouds[column]).miou):
                means[prefix + SCENE_MIOU.name] = miou
    return means


def metric_named(name: str) -> Metric:
    return LABEL_MIOU if name == LABEL_MIOU.name else metric_of(name.removeprefix("test_"))


class Scored(NamedTuple):
    """How many clouds have a task score, by whether a model was trained or selected on them."""

    unseen: int = 0
    seen: int = 0
    unknown: int = 0
    """The first release did not record it."""

    @classmethod
    def of(cls, dataset: StoredDataset) -> "Scored":
        scores = [name for name in dataset.columns(CLOUDS) if name.endswith("_full")]
        if not scores:
            return cls()
        clouds = dataset.table(CLOUDS, ["seen", scores[0]])
        flags = clouds["seen"].filter(clouds[scores[0]].is_valid())
        seen = pc.sum(flags, min_count=0).as_py()
        return cls(len(flags) - seen - flags.null_count, seen, flags.null_count)

    @property
    def note(self) -> str | None:
        """What a reader of the mean scores must know."""
        notes = []
        if self.seen and not (self.unseen or self.unknown):
            notes.append(
                f"The models were trained or selected on all {self.seen:,} scored clouds, so these "
                "scores say nothing about new ones."
            )
        elif self.seen:
            notes.append(
                f"The scores are of {self.unseen + self.unknown:,} clouds, and leave out "
                f"{self.seen:,} that the models were trained or selected on."
            )
        if self.unknown:
            notes.append(
                f"An earlier pcpipe scored {self.unknown:,} of the clouds, and those may have "
                "trained the models."
            )
        return " ".join(notes) or None


def label_notes(dataset: StoredDataset) -> list[str]:
    """What a reader of label mIoU must know."""
    manifest = dataset.manifest
    notes = [REVEALS_LABELS] if manifest.reveals_labels else []
    if dataset.has_table(LABELS):
        column = counts_column(manifest.settings.levels[0])
        if left_out := dataset.table(CLOUDS, [column])[column].null_count:
            notes.append(
                f"Label mIoU leaves out {left_out:,} of the {manifest.clouds:,} clouds, which have "
                "no point labels or were stored by an earlier pcpipe."
            )
    return notes


def flattery_of(dataset: StoredDataset, scored: Scored) -> str:
    """The marks of `FOOTNOTES` that some of a dataset's scores bear."""
    applies = {
        "*": dataset.manifest.is_scored_by_own_network and any(scored),
        "!": dataset.manifest.reveals_labels,
        "†": scored.seen and not (scored.unseen or scored.unknown),
    }
    return "".join(mark for mark in FOOTNOTES if applies[mark])


def marks_on(name: str, flattery: str, is_sampled: bool = True) -> str:
    """Those of a dataset's marks that one measure bears, on samples or on the full clouds."""
    is_score = name not in ("res", KEPT, *GEOMETRIC)
    is_task = is_score and name != LABEL_MIOU.name
    applies = {"*": is_task and is_sampled, "!": is_score and is_sampled, "†": is_task}
    return "".join(mark for mark in flattery if applies[mark])


class Pace(NamedTuple):
    """The speed of one call. Shards that an earlier call finished do not count."""

    seconds: float
    clouds: int
    points: int


@dataclass(frozen=True)
class Distilled:
    sampler: str
    out: str
    clouds: int
    rejected: int
    skipped: int
    """Clouds that had too few points, which `skipped.parquet` lists."""
    passed_over: dict[str, int]
    """Files of unknown type, by suffix."""
    resolutions: list[dict[str, Any]]
    """For each `res`, the mean `chamfer`, `hausdorff`, `label_miou` and any task scores.

    A share or spacing also has the mean number of points `kept`.
    """
    labels: list[dict[str, Any]]
    """The rows of `labels.parquet`: for each level and class, its `points`, `kept` and `iou`."""
    label_notes: list[str]
    full: dict[str, float]
    """The task's scores on the full clouds."""
    scored: dict[str, int]
    """Scored clouds that no model was trained or selected on (`unseen`), `seen` and `unknown`."""
    scored_on: str | None
    """Says which clouds the scores leave out, or that they include training clouds."""
    own_network: bool
    """Whether the task network guided or trained the sampler, which flatters its scores."""
    flattery: str
    """A mark for each cause: `*` that network, `!` points chosen by class, `†` training clouds."""
    throughput: dict[str, float]
    input_fingerprint: str | None
    run_id: str | None

    @property
    def notes(self) -> list[str]:
        """What a reader must know, besides the footnotes of `flattery`."""
        notes = (*self.label_notes, self.scored_on)
        return [note for note in notes if note and note != REVEALS_LABELS]


def summarise(dataset: StoredDataset, corpus: Corpus, pace: Pace | None = None) -> Distilled:
    manifest = dataset.manifest
    shown = dataset.table(REJECTS).slice(0, SHOWN_REJECTS).to_pylist()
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
        skipped=manifest.skipped,
        passed_over=dict(sorted(corpus.passed_over.items())),
        resolutions=resolutions,
        labels=class_scores(dataset),
        label_notes=label_notes(dataset),
        full=full,
        scored=scored._asdict(),
        scored_on=scored.note,
        own_network=manifest.is_scored_by_own_network,
        flattery=flattery_of(dataset, scored),
        throughput=throughput,
        input_fingerprint=manifest.input_fingerprint,
        run_id=manifest.mlflow_run,
    )
