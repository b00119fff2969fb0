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
from pcpipe.corpus import CorpusReader, Piece
from pcpipe.corpus.batches import batched
from pcpipe.dataset.parts import Part
from pcpipe.dataset.schema import (
    NO_GRID,
    NO_LABEL,
    REJECTS_SCHEMA,
    SOURCES_SCHEMA,
    XYZ64,
    Attribute,
    Rows,
    attribute_field,
    clouds_schema,
    from_float32,
    joined,
    level_field,
    merged,
    presence_field,
)
from pcpipe.errors import InputError, memory_for
from pcpipe.fs import Location
from pcpipe.fs.remote import HeldLocation, RemoteLocation
from pcpipe.models.scoring import score_samples
from pcpipe.readers import format_of
from pcpipe.samplers.base import CloudBatch, Sample, take_rows
from pcpipe.samplers.run import grouped, run_sampler
from pcpipe.shards.commit import STAGED, Receipt
from pcpipe.shards.plan import DistillJob, Shard, unique_name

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
    """A shard whose last part, and receipt, are still to be written."""

    writer: "_PartWriter"
    clouds: pa.Table
    sources: pa.Table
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
    writer = _PartWriter(job, receipt)
    columns: dict[str, list[Any]] = defaultdict(list)
    rejects: list[Reject] = []
    clouds = job.job_models.readable(reader.read(shard.pieces))
    # A batch has at most one part's rows, as padding can make small tiles far larger.
    batches = batched(clouds, rejects, most=job.manifest.part_rows)
    for group in grouped(batches, sampler.together):
        found = run_sampler(sampler, group, levels, settings.seed, generate=is_generated)
        for batch, samples in zip(group, found, strict=True):
            described = describe(batch, levels, samples)
            if task:
                described |= score(batch, levels, samples, task)
                described["seen"] = job.job_models.seen(batch.clouds).tolist()
            else:
                described["seen"] = [None] * len(batch.clouds)
            for name, values in described.items():
                columns[name] += values
            writer.add(_to_rows(batch, levels, samples, not is_generated), described["id"])

    schema = clouds_schema(levels, task.measures if task else [])
    reasons = [{"source": _as_unicode(r.source), "reason": _as_unicode(r.cause)} for r in rejects]
    sizes = columns["points"]
    return Sampled(
        writer,
        pa.Table.from_pydict({name: columns[name] for name in schema.names}, schema),
        _sources_table(reader, shard.pieces, set(columns["source"]), digests),
        Outcome(receipt, shard.inputs, len(sizes), sum(sizes), reasons),
    )


def commit_shard(job: DistillJob, sampled: Sampled) -> Outcome:
    writer, clouds, sources, outcome = sampled
    writer.flush()
    job.check_current()
    rejects = pa.Table.from_pylist(outcome.rejects, REJECTS_SCHEMA)
    Receipt(clouds, sources, rejects, writer.parts).save(job.out, outcome.receipt)
    return outcome


class _PartWriter:
    """Holds one part's rows, and writes them out when more need the room."""

    def __init__(self, job: DistillJob, name: str) -> None:
        self._job, self._layout, self._name = job, job.manifest.layout, name
        self._pending: list[Rows] = []
        self._ids: list[str] = []
        self.parts: list[Part] = []

    def add(self, rows: Rows, ids: list[str]) -> None:
        if room := self._layout.part_rows - len(self._ids):
            self._pending.append(rows[:room])
            self._ids += ids[:room]
        if len(ids) > room:
            self.flush()
            self.add(rows[room:], ids[room:])

    def flush(self) -> None:
        if self._pending:
            self._job.check_current()
            schema = merged(attribute for rows in self._pending for attribute in rows.schema)
            prefix = f"{STAGED}/{self._name}.{len(self.parts)}"
            rows, self._pending = joined(self._pending, schema), []
            self.parts.append(self._layout.write(self._job.out, prefix, rows, self._ids))
            self._ids = []


def _sources_table(
    reader: CorpusReader, pieces: list[Piece], accepted: set[str], digests: dict[str, str]
) -> pa.Table:
    lines = [
        {
            "source": source.path,
            "stamp": source.version,
            "digest": None if rows.start else digests.get(source.path) or reader.digest(source),
            "annotation": source.annotation,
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
    batch: CloudBatch, levels: tuple[Level, ...], samples: Sequence[Sample], are_real: bool
) -> Rows:
    """Gather the samples' points and attributes. A short sample is padded by repeating it."""
    clouds = batch.clouds
    first = clouds[0].attributes
    schema = merged(Attribute(name, name, v.dtype.name, v.shape[1:]) for name, v in first.items())
    labels = [NO_LABEL if cloud.label is None else cloud.label for cloud in clouds]
    arrays = {"origin": batch.origins, "label": np.array(labels)}
    arrays |= {presence_field(attribute): np.ones(len(clouds), bool) for attribute in schema}
    chosen = {}
    for level, sample in zip(levels, samples, strict=True):
        count = sample.rows.shape[1]
        repeated = slice(None) if count == level.count else np.arange(level.count) % count
        rows = chosen[level] = sample.rows[:, repeated]
        arrays[level_field(level, "count")] = np.full(len(clouds), count)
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
        return Rows(levels, (*schema, XYZ64), arrays | exact)
    return Rows(levels, schema, arrays)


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
    return exact | {presence_field(XYZ64): is_needed} if is_needed.any() else {}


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
    columns["points"] = [batch.points.shape[1]] * len(clouds)
    columns["points_dropped"] = [cloud.dropped for cloud in clouds]
    columns["fingerprint"] = [cloud.content_hash() for cloud in clouds]
    columns["centre"] = (centres / batch.metres + batch.origins).tolist()
    columns["radius"] = radii.tolist()
    for level, sample in zip(levels, samples, strict=True):
        columns[f"chamfer_{level.key}"] = sample.chamfer.tolist()
        columns[f"hausdorff_{level.key}"] = sample.hausdorff.tolist()
    return columns


def score(
    batch: CloudBatch, levels: tuple[Level, ...], samples: Sequence[Sample], task: "Task"
) -> dict[str, list[Any]]:
    """The task's columns of the clouds table: null where the right answer is unknown."""
    measured = score_samples(task, batch, samples)
    return {
        f"{name}_{key}": [None if math.isnan(value) else value for value in values.tolist()]
        for key, measures in zip(("full", *(level.key for level in levels)), measured, strict=True)
        for name, values in measures.items()
    }
