"""The report of a dataset, which `distill` attaches to its run and `show` writes."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level, parse_levels
from pcpipe.corpus import Corpus, CorpusReader, Piece, Workers, each
from pcpipe.dataset.schema import CLOUDS, LABELS, level_field
from pcpipe.dataset.stored import StoredDataset, normalised
from pcpipe.errors import PcpipeError, memory_for
from pcpipe.fs import Location
from pcpipe.report import page
from pcpipe.report.content import (
    MOST_PANELS,
    OWN_NETWORK,
    Chart,
    Curve,
    Report,
    Table,
    View,
)
from pcpipe.tasks.metrics import LABEL_MIOU
from pcpipe.tracking import Run
from pcpipe.workflows.dataset_report import (
    KEPT,
    Distilled,
    Means,
    Scored,
    class_scores,
    class_table,
    label_notes,
    metric_named,
)

WORST = 6
REREAD_BYTES = 32 << 20  # No more of the sources is read again just to be drawn.
LAZ_RATIO = 8  # About how much larger a LAZ file is once decoded.
_TITLES = {
    "chamfer": "Mean error",
    "hausdorff": "Worst gap of a cloud, on average",
    LABEL_MIOU.name: "Label mIoU",
}
_DESCRIBED = ["row", "id", "source", "class_name", "points", "centre", "radius"]
_PLACED = ["crs", "geographic", "z_metres", "scale", "offset"]


def dataset_report(
    dataset: StoredDataset, means: Means, views: Sequence[View], views_title: str
) -> Report:
    manifest, (sampled, full) = dataset.manifest, means
    metrics = [name for name in sampled[0] if name not in ("res", KEPT)]
    is_own = manifest.is_scored_by_own_network and bool(full)

    def chart(metric: str) -> Chart:
        name = manifest.sampler.name
        if is_own and metric not in _TITLES:
            name += "*"
        curve = Curve(name, list(manifest.settings.res), [row[metric] for row in sampled], [])
        title = _TITLES.get(metric, f"Frozen {metric}")
        return Chart(title, metric, [curve], full.get(metric), metric_named(metric).is_score)

    rows = [*sampled, {"res": "full", **full}] if full else sampled
    lines = [
        {"points": str(row["res"])} | {m: metric_named(m).text(row[m]) for m in metrics if m in row}
        for row in rows
    ]
    facts = {"Dataset": str(dataset.root), "Sampler": manifest.sampler.name}
    facts |= {"Task": manifest.task.name} if manifest.task else {}
    facts |= {"Clouds": f"{manifest.clouds:,}", "Rejected": f"{manifest.rejects:,}"}
    notes = [Scored.of(dataset).note, OWN_NETWORK if is_own else None, *label_notes(dataset)]
    by_class = class_scores(dataset)
    return Report(
        f"{dataset.root.name}, sampled by {manifest.sampler.name}",
        facts,
        notes=[note for note in notes if note],
        charts=[chart(metric) for metric in metrics if f"test_{metric}" not in metrics],
        views_title=views_title,
        views=views,
        tables=[Table.of("Means", lines), *([class_table(by_class)] if by_class else [])],
    )


def worst_rows(dataset: StoredDataset, level: Level, count: int = WORST) -> list[int]:
    """The clouds whose worst gap is the largest share of their radius."""
    columns = dataset.table(CLOUDS, [f"hausdorff_{level.key}", "radius"]).columns
    gaps, radii = (column.to_numpy() for column in columns)
    return np.argsort(-gaps / np.where(radii, radii, 1), kind="stable")[:count].tolist()


def views_of(
    dataset: StoredDataset,
    rows: Sequence[int],
    levels: Sequence[Level],
    reader: CorpusReader | None,
    most_bytes: float = np.inf,
) -> list[View]:
    """Without a `reader`, or past `most_bytes` of sources, the largest sample stands in."""
    levels = parse_levels(levels)[:MOST_PANELS]
    clouds = dataset.table(CLOUDS, [*_DESCRIBED, *_PLACED, f"hausdorff_{levels[0].key}"])
    by_source, views = defaultdict(list), {}
    for described in clouds.take(list(rows)).to_pylist():
        by_source[described["source"]].append(described)
    for path, wanted in by_source.items():
        full = {}
        if reader and (size := _decoded_bytes(reader, path)) <= most_bytes:
            full, most_bytes = _full_clouds(reader, clouds, wanted), most_bytes - size
        for described in wanted:
            views[described["row"]] = _view(dataset, described, levels, full.get(described["row"]))
    return [views[row] for row in rows]


def _view(
    dataset: StoredDataset, described: dict, levels: Sequence[Level], full: np.ndarray | None
) -> View:
    def sample(level: Level) -> np.ndarray:
        rows = dataset.rows(level, range(described["row"], described["row"] + 1))
        xyz = rows.arrays[level_field(level, "xyz")][rows.points_of(level, 0)]
        return normalised(xyz + rows.arrays["origin"][0], described)

    if full is None:
        largest = {level.unit: level for level in dataset.manifest.settings.levels}
        before = max(map(sample, largest.values()), key=len)
    else:
        before = normalised(full, described)
    label = f"{'Largest sample' if full is None else 'Full cloud'}: {len(before):,} points"
    gap = described[f"hausdorff_{levels[0].key}"] / (described["radius"] or 1)
    caption = f"worst gap {gap:.0%} of its radius at {levels[0]}"
    if described["class_name"]:
        caption = f"{described['class_name']}; {caption}"
    after = {}
    for level in levels:
        xyz = sample(level)
        name = f"{level.count:,} points" if level.is_count else f"{level}: {len(xyz):,} points"
        after[name] = xyz
    view = View.of(described["id"], caption, label, before, after)
    return view._replace(is_whole=full is not None)


def _decoded_bytes(reader: CorpusReader, path: str) -> int:
    """Roughly how much work it is to read a source. One that is missing is none."""
    with suppress(PcpipeError, OSError):
        return reader.stored(path).entry().size * (
            LAZ_RATIO if path.lower().endswith(".laz") else 1
        )
    return 0


def _full_clouds(
    reader: CorpusReader, clouds: pa.Table, wanted: list[dict]
) -> dict[int, np.ndarray]:
    """Read the `wanted` clouds of one source again, in one pass, and give them by row.

    Opening only that file spares listing the corpus. Its clouds then have other ids, so each is
    recognised by its size and centre.
    """
    path, is_tiled = wanted[0]["source"], bool(reader.options.tile)
    found: dict[int, np.ndarray] = {}
    offsets: dict[int, float] = defaultdict(lambda: np.inf)
    with suppress(PcpipeError, OSError), memory_for(path):
        corpus = Corpus.open(reader.stored(path).url, reader.options)
        source = corpus.sources[0]
        ranges = {_possible_rows(clouds, each, source.clouds, is_tiled) for each in wanted}
        for item in corpus.reader.read([Piece(source, rows) for rows in ranges]):
            # The first release kept withheld points.
            versions = (item.usable().xyz, item.finite().xyz) if isinstance(item, Cloud) else ()
            for xyz, described in product(versions, wanted):
                if len(xyz) == described["points"]:
                    offset = np.abs(xyz.mean(axis=0, dtype="f8") - described["centre"]).sum()
                    if offset < offsets[described["row"]]:
                        found[described["row"]], offsets[described["row"]] = xyz, offset
        return found
    return {}


def _possible_rows(
    clouds: pa.Table, described: dict[str, Any], total: int, is_tiled: bool
) -> range:
    """Where a cloud can be among its file's `total`, of which some may be absent from the table."""
    if is_tiled:
        return range(total)
    is_sibling = pc.equal(clouds["source"], described["source"]).to_numpy()
    first, absent = int(is_sibling[: described["row"]].sum()), total - int(is_sibling.sum())
    return range(first, min(first + absent + 1, total))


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
    return views_of(dataset, worst_rows(dataset, levels[0]), levels, reader, REREAD_BYTES)
