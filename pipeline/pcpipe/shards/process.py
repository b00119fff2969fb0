"""Sample and commit one shard. Doing so twice, or twice at once, does no harm."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from pcpipe.cloud import Reject
from pcpipe.config.level import Level
from pcpipe.corpus import CorpusReader, Piece, Skipped
from pcpipe.corpus.batches import batched
from pcpipe.dataset.label_counts import counts_column, to_column
from pcpipe.dataset.parts import PADDED, Layout, Part
from pcpipe.dataset.schema import (
    JOINED_COLUMNS,
    NO_GRID,
    NO_LABEL,
    REJECTS_SCHEMA,
    SKIPPED_SCHEMA,
    SOFT_LABEL,
    SOURCES_SCHEMA,
    XYZ64,
    Attribute,
    Rows,
    attribute_field,
    clouds_schema,
    count_column,
    from_float32,
    joined,
    kept_attributes,
    level_field,
    merged,
    point_fields,
    presence_field,
    soft_label,
)
from pcpipe.errors import InputError, memory_for
from pcpipe.fs import Location
from pcpipe.fs.remote import HeldLocation, RemoteLocation
from pcpipe.labels import POINT_LABEL_NAMES
from pcpipe.models.scoring import score_samples
from pcpipe.ops.confusion import Confusion, confusion
from pcpipe.readers import format_of
from pcpipe.samplers.base import CloudBatch, Sample, take_rows
from pcpipe.samplers.run import grouped, run_sampler
from pcpipe.shards.commit import STAGED, Receipt
from pcpipe.shards.plan import DistillJob, Shard, unique_name
from pcpipe.shards.reuse import SampleFinder
from pcpipe.tasks.metrics import SCENE_MIOU

if TYPE_CHECKING:
    from pcpipe.tasks.task import Task

# This much of a shard's remote files is downloaded ahead. The rest is read as it is sampled.
AHEAD_BYTES = 128 << 20


class Fetched(NamedTuple):
    shard: Shard
    reader: CorpusReader
    digests: dict[str, str]
    """The content hashes of the readable sources that begin in this shard, by path."""


def fetch_shard(job: DistillJob, shard: Shard) -> Fetched:
    """Download remote files, many at once. Hashing local ones draws them into the page cache."""
    reader, digests = job.reader, {}
    pieces = [piece for piece in shard.pieces if not piece.source.fault]
    for source, rows in pieces:
        if rows.start == 0:
            with suppress(OSError, InputError):  # Reading it as a cloud reports the cause.
                digests[source.path] = reader.digest(source)
    if not reader.root.is_local:
        reader = replace(reader, held=_download(reader, pieces))
    return Fetched(shard, reader, digests)


def _download(reader: CorpusReader, pieces: list[Piece]) -> dict[str, Location]:
    """The files that are now in memory, by path."""
    held: dict[str, Location] = {}

    def download(path: str) -> None:
        with suppress(OSError, InputError):
            file = reader.file(path)
            if _is_read_from_disk(path):
                with file.on_disk():
                    pass  # The worker keeps its latest downloads.
            elif isinstance(file, RemoteLocation):
                held[path] = HeldLocation(file.url, file.read())

    paths: list[str] = []
    room = AHEAD_BYTES
    for source, rows in pieces:
        fits = source.size <= room
        if _is_read_from_disk(source.path):
            is_wanted = fits or not paths  # Such a file must be downloaded whole in any case.
        else:
            is_wanted = fits and len(rows) == source.clouds
        if is_wanted:
            paths += source.paths
            room -= source.size
    reader.root.each(download, paths)
    return held


def _is_read_from_disk(path: str) -> bool:
    format = format_of(path)
    return format is not None and format.needs_disk


class Sampled(NamedTuple):
    """A shard whose last parts, and receipt, are still to be written."""

    writers: list["_PartWriter"]
    clouds: pa.Table
    sources: pa.Table
    skipped: pa.Table
    outcome: "Outcome"


class Outcome(NamedTuple):
    """The little that travels back to the driver."""

    receipt: str
    inputs: int
    clouds: int
    points: int
    rejects: list[dict[str, str]]


def process_shard(job: DistillJob, shard: Shard) -> Outcome:
    """The three stages in a row. A job overlaps those of different shards."""
    return commit_shard(job, sample_shard(job, fetch_shard(job, shard)))


def sample_shard(job: DistillJob, fetched: Fetched) -> Sampled:
    cut = (
        "pass a smaller --tile" if job.manifest.settings.tile else "cut it into blocks with --tile"
    )
    with memory_for(str(fetched.shard), f"{cut}, lower --workers, or allow more memory"):
        return _sample(job, fetched)


def _sample(job: DistillJob, fetched: Fetched) -> Sampled:
    (shard, reader, digests), settings = fetched, job.manifest.settings
    (sampler,), tasks = job.job_models.load_for_shard()
    task = tasks[0] if tasks else None
    levels, is_generated = settings.levels, settings.points == "generated"
    receipt = unique_name(shard.key)
    writers = [_PartWriter(job, layout, receipt) for layout in job.manifest.layouts.values()]
    columns: dict[str, list[Any]] = defaultdict(list)
    rejects: list[Reject] = []
    skipped: list[Skipped] = []
    clouds = job.job_models.readable(reader.read(shard.pieces, skipped))
    # A batch has at most one part's rows, as padding can make small tiles far larger.
    batches = batched(clouds, rejects, most=job.manifest.part_rows)
    finder = SampleFinder(job.stored, task.measures if task else [])
    for group in grouped(batches, sampler.together):
        reused = finder.find(group)
        new = tuple(level for level in levels if level not in reused[0].samples)
        found = run_sampler(
            sampler, group, new, settings.seed, generate=is_generated, most=settings.max_points
        )
        for batch, made, old in zip(group, found, reused, strict=True):
            by_level = old.samples | dict(zip(new, made, strict=True))
            samples = [by_level[level] for level in levels]
            described = describe(batch, levels, samples) | old.columns
            described |= count_labels(batch, new, made)
            rows = _to_rows(batch, levels, samples, not is_generated, settings.attributes)
            if task:
                classes = job.manifest.soft_classes
                measured = score_samples(task, batch, made, soften=bool(classes))
                if classes:
                    rows = _with_soft_labels(rows, measured[0].pop(SOFT_LABEL), task, classes)
                described |= _score_columns(new, measured)
                described["seen"] = job.job_models.seen(batch.clouds).tolist()
            else:
                described["seen"] = [None] * len(batch.clouds)
            for name, values in described.items():
                columns[name] += values
            for writer in writers:
                writer.add(rows, described["id"])

    accepted = {*columns["source"], *(cloud.source for cloud in skipped)}
    # All of a file's points may lie in tiles that other files own.
    failed = {reject.source for reject in rejects}
    accepted |= {source.path for source, _ in shard.pieces if source.tiles} - failed
    reasons = [{"source": _as_unicode(r.source), "reason": _as_unicode(r.cause)} for r in rejects]
    sizes = columns["points"]
    return Sampled(
        writers,
        _clouds_table(columns, levels, task.measures if task else []),
        _sources_table(reader, shard.pieces, accepted, digests),
        pa.Table.from_pylist([cloud._asdict() for cloud in skipped], SKIPPED_SCHEMA),
        Outcome(receipt, shard.inputs, len(sizes), sum(sizes), reasons),
    )


def commit_shard(job: DistillJob, sampled: Sampled) -> Outcome:
    writers, clouds, sources, skipped, outcome = sampled
    for writer in writers:
        writer.flush()
    parts = [part for writer in writers for part in writer.parts]
    job.check_current()
    rejects = pa.Table.from_pylist(outcome.rejects, REJECTS_SCHEMA)
    Receipt(clouds, sources, rejects, skipped, parts).save(job.out, outcome.receipt)
    return outcome


class _PartWriter:
    """Holds the rows of one part of one series, and writes them out when more need the room."""

    def __init__(self, job: DistillJob, layout: Layout, name: str) -> None:
        self._job, self._layout, self._name = job, layout, f"{name}.r{layout.series}"
        self._pending: list[Rows] = []
        self._ids: list[str] = []
        self._length = self._points = 0
        self.parts: list[Part] = []

    def add(self, rows: Rows, ids: list[str]) -> None:
        layout = self._layout
        rows = layout.kind.of(layout.levels, rows.schema, rows.arrays)
        start = 0
        while start < len(rows):
            if self._length == layout.part_rows or self._points >= layout.part_points:
                self.flush()
            taken = slice(start, start + layout.part_rows - self._length)
            piece = rows[taken]
            self._pending.append(piece)
            self._length += len(piece)
            if layout.stores_ids:
                self._ids += ids[taken]
            if layout.series != PADDED:
                self._points += len(piece.arrays[level_field(layout.levels[0], "index")])
            start = taken.stop

    def flush(self) -> None:
        if self._pending:
            self._job.check_current()
            schema = merged(attribute for rows in self._pending for attribute in rows.schema)
            prefix = f"{STAGED}/{self._name}.{len(self.parts)}"
            rows, self._pending = joined(self._pending, schema), []
            layout = self._layout.fitted(len(rows))
            self.parts.append(layout.write(self._job.out, prefix, rows, self._ids))
            self._ids, self._length, self._points = [], 0, 0


def _clouds_table(
    columns: dict[str, list[Any]], levels: tuple[Level, ...], scores: Sequence[str]
) -> pa.Table:
    """The columns of `clouds_schema`, and those of the others that hold anything."""
    schema = clouds_schema(levels, [name for name in scores if name != SCENE_MIOU.statistic])
    table = pa.Table.from_pydict({name: columns[name] for name in schema.names}, schema)
    for name, values in sorted(columns.items()):
        if name not in schema.names and any(values):
            joined_type = JOINED_COLUMNS.get(name)
            column = pa.array(values, joined_type) if joined_type else to_column(values)
            table = table.append_column(name, column)
    return table


def _sources_table(
    reader: CorpusReader, pieces: list[Piece], accepted: set[str], digests: dict[str, str]
) -> pa.Table:
    lines = [
        {
            "source": source.path,
            "stamp": source.version,
            "digest": None if rows.start else digests.get(source.path) or reader.digest(source),
            "annotation": source.annotation,
            "tiling": source.tiles.signature if source.tiles else None,
            "accepted": source.path in accepted,
        }
        for source, rows in pieces
        # Later shards of the same file may give clouds where this one gave none.
        if source.path in accepted or len(rows) < source.clouds
    ]
    return pa.Table.from_pylist(lines, SOURCES_SCHEMA)


def _as_unicode(text: str) -> str:
    """A file's name need not be valid Unicode, but a table's text must."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _to_rows(
    batch: CloudBatch,
    levels: tuple[Level, ...],
    samples: Sequence[Sample],
    are_real: bool,
    kept: Sequence[str] | None,
) -> Rows:
    """Gather the samples' points, and the attributes `kept`, or all."""
    clouds = batch.clouds
    schema = merged(
        Attribute(name, name, values.dtype.name, values.shape[1:])
        for name, values in kept_attributes(clouds[0], kept).items()
    )
    labels = [NO_LABEL if cloud.label is None else cloud.label for cloud in clouds]
    arrays = {"origin": batch.origins, "label": np.array(labels)}
    arrays |= {presence_field(attribute): np.ones(len(clouds), bool) for attribute in schema}
    chosen = {}
    for level, sample in zip(levels, samples, strict=True):
        width = sample.rows.shape[1]
        # At a count, a short sample is padded by repeating it.
        is_short = level.is_count and width < level.count
        repeated = np.arange(level.count) % width if is_short else slice(None)
        rows = chosen[level] = sample.rows[:, repeated]
        arrays[level_field(level, "count")] = sample.sizes
        arrays[level_field(level, "xyz")] = (
            take_rows(batch.local, rows)
            if sample.moved is None
            else sample.moved[:, repeated] / batch.metres
        )
        index = arrays[level_field(level, "index")] = rows.astype(np.int32)
        for i, cloud in enumerate(clouds):
            if cloud.rows is not None:
                index[i] = cloud.rows[rows[i]]
        for attribute in schema:
            values = [c.attributes[attribute.name][r] for c, r in zip(clouds, rows, strict=True)]
            arrays[attribute_field(level, attribute)] = np.array(values)
    if are_real and (exact := _xyz64(batch, chosen, arrays)):
        schema, arrays = (*schema, XYZ64), arrays | exact
    for level, sample in zip(levels, samples, strict=True):
        if not level.is_count:
            is_real = np.arange(sample.rows.shape[1]) < sample.sizes[:, None]
            for path, field in point_fields(level, schema).items():
                is_full = sample.counts is None
                padded = arrays[path]
                arrays[path] = padded.reshape(-1, *field.shape) if is_full else padded[is_real]
    return Rows(levels, schema, arrays)


def _with_soft_labels(rows: Rows, values: np.ndarray, task: "Task", classes: Sequence[str]) -> Rows:
    """Add `values`, whose columns are the task's classes, in the order of the dataset's."""
    if set(classes) == set(task.classes):  # An append may cost a user's model its corpus's names.
        values = values[:, [task.classes.index(name) for name in classes]]
    schema = (*rows.schema, soft_label(len(classes)))
    return Rows(rows.levels, schema, rows.arrays | {SOFT_LABEL: values.astype(np.float32)})


def _xyz64(
    batch: CloudBatch, chosen: dict[Level, np.ndarray], arrays: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """The float64 coordinates of the clouds that `arrays` cannot restore, if there are any."""
    first = batch.clouds[0]
    grid = first.georeference.scale, first.georeference.offset
    if first.xyz.dtype == np.float32 and grid == NO_GRID:
        return {}
    exact, is_needed = {}, np.zeros(len(batch.clouds), bool)
    for level, rows in chosen.items():
        taken = [cloud.xyz.take(own, axis=0) for cloud, own in zip(batch.clouds, rows, strict=True)]
        source = exact[attribute_field(level, XYZ64)] = np.array(taken, np.float64)
        restored = from_float32(arrays[level_field(level, "xyz")], batch.origins[:, None], grid)
        is_needed |= (restored != source).any(axis=(1, 2))
    if not is_needed.any():
        return {}
    for source in exact.values():
        source[~is_needed] = 0
    return exact | {presence_field(XYZ64): is_needed}


def describe(
    batch: CloudBatch, levels: tuple[Level, ...], samples: Sequence[Sample]
) -> dict[str, list[Any]]:
    """The columns of the clouds table, but for the task's scores."""
    clouds, (centres, radii) = batch.clouds, batch.balls
    columns = {
        name: [getattr(cloud, name) for cloud in clouds]
        for name in ("id", "source", "split", "label", "class_name")
    }
    for name in ("crs", "geographic", "z_metres", "header", "scale", "offset"):
        columns[name] = [getattr(clouds[0].georeference, name)] * len(clouds)
    for name in JOINED_COLUMNS:
        columns[name] = [getattr(cloud, name) or None for cloud in clouds]
    columns["points"] = [batch.points.shape[1]] * len(clouds)
    columns["points_dropped"] = [cloud.dropped for cloud in clouds]
    columns["fingerprint"] = [cloud.content_hash() for cloud in clouds]
    columns["centre"] = (centres / batch.metres + batch.origins).tolist()
    columns["radius"] = radii.tolist()
    for level, sample in zip(levels, samples, strict=True):
        if not level.is_count:
            columns[count_column(level)] = sample.sizes.tolist()
        columns[f"chamfer_{level.key}"] = sample.chamfer.tolist()
        columns[f"hausdorff_{level.key}"] = sample.hausdorff.tolist()
    return columns


def count_labels(
    batch: CloudBatch, levels: tuple[Level, ...], samples: Sequence[Sample]
) -> dict[str, list[Confusion | None]]:
    """What each level's own labels get right of the clouds', or None where there are none."""
    first = batch.clouds[0]  # The clouds of a batch have the same attributes.
    names = [first.labelling.attribute] if first.labelling.attribute else POINT_LABEL_NAMES
    has_labels = any(name in first.attributes for name in names)

    def counted(sample: Sample, i: int) -> Confusion | None:
        nearest = None if sample.nearest is None else sample.nearest[i]
        return confusion(batch.clouds[i], sample.rows_of(i), nearest=nearest)

    return {
        counts_column(level): [
            counted(sample, i) if has_labels else None for i in range(len(batch.clouds))
        ]
        for level, sample in zip(levels, samples, strict=True)
    }


def _score_columns(
    levels: tuple[Level, ...], measured: Sequence[dict[str, np.ndarray]]
) -> dict[str, list[Any]]:
    """The task's columns of the clouds table: null where the right answer is unknown."""
    return {
        f"{name}_{key}": [
            None if isinstance(value, float) and math.isnan(value) else value
            for value in values.tolist()
        ]
        for key, measures in zip(("full", *(level.key for level in levels)), measured, strict=True)
        for name, values in measures.items()
    }
