"""Sample and commit one shard. Doing so twice, or twice at once, does no harm."""

from collections import defaultdict
from typing import Any, NamedTuple

import pyarrow as pa

from pcpipe.cloud import Reject
from pcpipe.corpus import CorpusReader, Piece
from pcpipe.corpus.stacks import stacked
from pcpipe.evaluation.scoring import grouped, sample_stacks
from pcpipe.shards.fetch import Fetched, fetch_shard
from pcpipe.shards.job import DistillJob, Shard, unshared
from pcpipe.shards.memory import naming_the_file
from pcpipe.shards.receipt import Receipt
from pcpipe.shards.samples import describe, score, to_rows
from pcpipe.shards.turns import Turns
from pcpipe.store import tables
from pcpipe.store.parts import Part
from pcpipe.store.rows import Rows, joined
from pcpipe.store.schema import merged
from pcpipe.store.swap import STAGED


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
    with naming_the_file(fetched.shard, job.manifest.settings):
        return _sample(job, fetched)


def _sample(job: DistillJob, fetched: Fetched) -> Sampled:
    (shard, reader, digests), settings = fetched, job.manifest.settings
    (sampler,), tasks = job.toolkit.load_for_shard()
    task, is_generated = tasks[0] if tasks else None, settings.points == "generated"
    receipt = unshared(shard.key)
    writer = _PartWriter(job, receipt)
    columns: dict[str, list[Any]] = defaultdict(list)
    rejects: list[Reject] = []
    # Small tiles can be padded to far more points than they hold.
    clouds = job.toolkit.readable(reader.read(shard.pieces))
    stacks = Turns(shard.pieces).each(stacked(clouds, rejects, most=job.manifest.part_rows))
    for group in grouped(stacks, sampler.together):
        found = sample_stacks(group, sampler, settings.res, settings.seed, is_generated)
        for stack, samples in zip(group, found, strict=True):
            described = describe(stack, settings.res, samples)
            if task:
                described |= score(stack, settings.res, samples, task)
                described["seen"] = job.toolkit.seen(stack.clouds).tolist()
            else:
                described["seen"] = [None] * len(stack.clouds)
            for name, values in described.items():
                columns[name] += values
            writer.add(to_rows(stack, settings.res, samples, not is_generated), described["id"])

    schema = tables.clouds_schema(settings.res, task.measures if task else [])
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
    rejects = pa.Table.from_pylist(outcome.rejects, tables.REJECTS_SCHEMA)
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
    return pa.Table.from_pylist(lines, tables.SOURCES_SCHEMA)


def _as_unicode(text: str) -> str:
    """A file's name need not be valid Unicode, but a table's text must."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
