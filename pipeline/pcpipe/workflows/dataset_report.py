"""A finished dataset's errors and worst clouds, as `distill` logs them and `show` draws them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.cloud import Cloud
from pcpipe.corpus import Corpus, CorpusReader, Piece
from pcpipe.corpus.batches import usable
from pcpipe.dataset import tables
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import PcpipeError, memory_for
from pcpipe.evaluation.verdict import OWN_NETWORK
from pcpipe.ops.frames import metres_per_unit
from pcpipe.report.content import MOST_PANELS, Chart, Curve, Report, Table, View, figure

WORST = 6
GEOMETRIC = ("chamfer", "hausdorff")
_TITLES = {"chamfer": "Mean error", "hausdorff": "Worst gap of a cloud, on average"}
_DESCRIBED = ["row", "id", "source", "class_name", "points", "points_dropped", "centre", "radius"]
_PLACED = ["crs", "geographic", "z_metres", "scale", "offset"]

Means = tuple[list[dict[str, Any]], dict[str, float]]
"""The measures at each resolution, and on the full clouds."""


def mean_measures(dataset: StoredDataset) -> Means:
    names = dataset.columns(tables.CLOUDS)
    measures = dataset.table(tables.CLOUDS, ["split", "seen", *names[names.index("offset") + 1 :]])
    sampled = [{"res": size, **_means(measures, size)} for size in dataset.manifest.settings.res]
    return sampled, _means(measures, "full")


def _means(measures: pa.Table, suffix: int | str) -> dict[str, float]:
    """A task's score leaves out clouds that a model saw, and is also given on the test split."""
    means = {}
    for column in measures.column_names:
        name = column.removesuffix(f"_{suffix}")
        if name == column:
            continue
        if name in GEOMETRIC:
            means[name] = pc.mean(measures[column]).as_py()
            continue
        scored = measures.select([column, "split", "seen"]).filter(pc.field(column).is_valid())
        unseen = scored.filter(pc.invert(scored["seen"].fill_null(False)))
        means[name] = pc.mean((unseen if len(unseen) else scored)[column]).as_py()
        means[f"test_{name}"] = pc.mean(unseen.filter(pc.field("split") == "test")[column]).as_py()
    return {name: value for name, value in means.items() if value is not None}


class Scored(NamedTuple):
    """How many clouds have a task score, by whether a model was trained or selected on them."""

    unseen: int = 0
    seen: int = 0
    unknown: int = 0
    """The first release did not record it."""

    @classmethod
    def of(cls, dataset: StoredDataset) -> "Scored":
        scores = [name for name in dataset.columns(tables.CLOUDS) if name.endswith("_full")]
        if not scores:
            return cls()
        clouds = dataset.table(tables.CLOUDS, ["seen", scores[0]])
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


def dataset_report(
    dataset: StoredDataset, means: Means, views: Sequence[View], views_title: str
) -> Report:
    manifest, (sampled, full) = dataset.manifest, means
    metrics = [name for name in sampled[0] if name != "res"]
    is_own = manifest.is_scored_by_own_network and bool(full)

    def chart(metric: str) -> Chart:
        name = manifest.sampler.name + "*" * (is_own and metric not in GEOMETRIC)
        curve = Curve(name, list(manifest.settings.res), [row[metric] for row in sampled], [])
        return Chart(_TITLES.get(metric, f"Frozen {metric}"), metric, [curve], full.get(metric))

    lines = [
        {"points": str(row["res"])} | {m: figure(m, row[m]) for m in metrics if m in row}
        for row in (*sampled, *([{"res": "full", **full}] if full else []))
    ]
    facts = {"Dataset": str(dataset.root), "Sampler": manifest.sampler.name}
    facts |= {"Task": manifest.task.name} if manifest.task else {}
    facts |= {"Clouds": f"{manifest.clouds:,}", "Rejected": f"{manifest.rejects:,}"}
    notes = [Scored.of(dataset).note, OWN_NETWORK if is_own else None]
    return Report(
        f"{dataset.root.name}, sampled by {manifest.sampler.name}",
        facts,
        notes=[note for note in notes if note],
        charts=[chart(metric) for metric in metrics if f"test_{metric}" not in metrics],
        views_title=views_title,
        views=views,
        tables=[Table.of("Means", lines)],
    )


def worst_rows(dataset: StoredDataset, size: int, count: int = WORST) -> list[int]:
    """Those whose worst gap is the largest share of their radius."""
    columns = dataset.table(tables.CLOUDS, [f"hausdorff_{size}", "radius"]).columns
    gaps, radii = (column.to_numpy() for column in columns)
    return np.argsort(-gaps / np.where(radii, radii, 1), kind="stable")[:count].tolist()


def views_of(
    dataset: StoredDataset,
    rows: Sequence[int],
    resolutions: Sequence[int],
    reader: CorpusReader | None,
    most_bytes: float = np.inf,
) -> Iterator[View]:
    """Without a `reader`, or for a source over `most_bytes`, the largest sample stands for it."""
    gap, largest = f"hausdorff_{resolutions[0]}", dataset.resolution(None)
    clouds = dataset.table(tables.CLOUDS, [*_DESCRIBED, *_PLACED, gap])
    for described in clouds.take(list(rows)).to_pylist():
        centre, radius = np.array(described["centre"]), described["radius"] or 1
        scale = metres_per_unit(tables.georeference_of(described), centre[1]) / radius
        samples = {
            size: (_sample(dataset, described["row"], size) - centre) * scale
            for size in (*resolutions[:MOST_PANELS], largest)
        }
        label, before = f"Largest sample: {len(samples[largest]):,} points", samples[largest]
        source = _source(reader, clouds, described, most_bytes) if reader else None
        if source is not None:
            label, before = f"Full cloud: {len(source):,} points", (source - centre) * scale
        caption = f"worst gap {described[gap] / radius:.0%} of its radius at {resolutions[0]:,}"
        caption = "; ".join(filter(None, (described["class_name"], caption)))
        after = {f"{size:,} points": samples[size] for size in resolutions[:MOST_PANELS]}
        view = View.of(described["id"], caption, label, before, after)
        yield view._replace(is_whole=source is not None)


def _sample(dataset: StoredDataset, row: int, size: int) -> np.ndarray:
    part, place = divmod(row, dataset.manifest.part_rows)
    arrays = dataset.read(part, size, slice(place, place + 1)).arrays
    return arrays[f"r{size}/xyz"][0, : arrays[f"r{size}/count"][0]] + arrays["origin"][0]


def _source(
    reader: CorpusReader, clouds: pa.Table, described: dict[str, Any], most_bytes: float
) -> np.ndarray | None:
    """Opening just its file spares listing the corpus. There its id differs, but not its centre."""
    with suppress(PcpipeError, OSError), memory_for(described["source"]):
        file = reader.stored(described["source"])
        if file.entry().size > most_bytes:
            return None
        corpus = Corpus.open(file.url, reader.options)
        source = corpus.sources[0]
        rows = _possible_rows(clouds, described, source.clouds, bool(reader.options.tile))
        # The first release dropped no withheld points.
        keep_withheld = not described["points_dropped"]
        items = usable(corpus.reader.read([Piece(source, rows)]), keep_withheld)
        found = (item.xyz for item in items if isinstance(item, Cloud))
        return min(
            (xyz for xyz in found if len(xyz) == described["points"]),
            key=lambda xyz: np.abs(xyz.mean(axis=0, dtype="f8") - described["centre"]).sum(),
            default=None,
        )
    return None


def _possible_rows(
    clouds: pa.Table, described: dict[str, Any], total: int, is_tiled: bool
) -> range:
    """Where a cloud can be among its file's `total`, of which some may be absent from the table."""
    if is_tiled:
        return range(total)
    is_sibling = pc.equal(clouds["source"], described["source"]).to_numpy()
    first, absent = int(is_sibling[: described["row"]].sum()), total - int(is_sibling.sum())
    return range(first, min(first + absent + 1, total))
