"""Read, sample and commit one shard. Doing so twice, or twice at once, gives the same files."""

import os
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import xxhash

from pcpipe.cloud import Reject
from pcpipe.corpus import CorpusReader, Piece
from pcpipe.corpus.stacks import stacked
from pcpipe.evaluation.frozen import sample_stack
from pcpipe.evaluation.toolkit import Toolkit
from pcpipe.shards.receipt import Receipt
from pcpipe.shards.samples import describe, score, to_rows
from pcpipe.shards.turns import Turns
from pcpipe.storage import Location
from pcpipe.store import tables
from pcpipe.store.manifest import Manifest
from pcpipe.store.parts import Part
from pcpipe.store.rows import Rows, joined
from pcpipe.store.schema import merged
from pcpipe.store.swap import STAGED


@dataclass(frozen=True)
class DistillJob:
    """What all shards share."""

    reader: CorpusReader
    toolkit: Toolkit
    out: Location
    manifest: Manifest

    def key(self, pieces: list[Piece]) -> str:
        """Names a shard by all that its result depends on, so a stale one is never reused."""
        manifest = self.manifest
        models = [pin and pin.identity for pin in (manifest.sampler, manifest.task)]
        shared = (manifest.settings, models, manifest.part_rows, manifest.classes)
        digest = xxhash.xxh3_128(repr(shared).encode())
        for source, rows in pieces:
            described = (source.path, source.version, source.annotation, source.classes, rows)
            digest.update(os.fsencode(repr(described)))
        return digest.hexdigest()


class Outcome(NamedTuple):
    """The little that travels back to the driver."""

    inputs: int
    clouds: int
    points: int
    rejects: list[dict[str, str]]


def process_shard(job: DistillJob, pieces: list[Piece]) -> Outcome:
    settings, key = job.manifest.settings, job.key(pieces)
    (sampler,), task = job.toolkit.load_for_shard()
    writer, turns = _PartWriter(job, key), Turns(pieces)
    columns: dict[str, list[Any]] = defaultdict(list)
    rejects: list[Reject] = []
    # Small tiles can be padded to far more points than they hold.
    for stack in turns.each(stacked(job.reader.read(pieces), rejects, most=job.manifest.part_rows)):
        is_generated = settings.points == "generated"
        samples = sample_stack(stack, sampler, settings.res, settings.seed, is_generated)
        described = describe(stack, settings.res, samples)
        if task:
            described |= score(stack, settings.res, samples, task)
        for name, values in described.items():
            columns[name] += values
        writer.add(to_rows(stack, settings.res, samples), described["id"])
    writer.flush()
    with turns.turn():
        sources = _sources_table(job.reader, pieces, set(columns["source"]))

    schema = tables.clouds_schema(settings.res, task.measures if task else [])
    reasons = [{"source": _printable(r.source), "reason": _printable(r.cause)} for r in rejects]
    receipt = Receipt(
        pa.Table.from_pydict({name: columns[name] for name in schema.names}, schema),
        sources,
        pa.Table.from_pylist(reasons, tables.REJECTS_SCHEMA),
        writer.parts,
    )
    receipt.save(job.out, key)
    inputs, sizes = sum(len(piece.rows) for piece in pieces), columns["points"]
    return Outcome(inputs, len(sizes), sum(sizes), reasons)


class _PartWriter:
    """Writes rows out as soon as they fill a part."""

    def __init__(self, job: DistillJob, key: str) -> None:
        self._out, self._layout, self._key = job.out, job.manifest.layout, key
        self._pending: list[Rows] = []
        self._ids: list[str] = []
        self.parts: list[Part] = []

    def add(self, rows: Rows, ids: list[str]) -> None:
        room = self._layout.part_rows - len(self._ids)
        self._pending.append(rows[:room])
        self._ids += ids[:room]
        if len(ids) >= room:
            self.flush()
        if len(ids) > room:
            self.add(rows[room:], ids[room:])

    def flush(self) -> None:
        if self._pending:
            schema = merged(attribute for rows in self._pending for attribute in rows.schema)
            prefix = f"{STAGED}/{self._key}.{len(self.parts)}"
            rows = joined(self._pending, schema)
            self.parts.append(self._layout.write(self._out, prefix, rows, self._ids))
            self._pending, self._ids = [], []


def _sources_table(reader: CorpusReader, pieces: list[Piece], accepted: set[str]) -> pa.Table:
    rows = [
        {
            "source": source.path,
            "stamp": source.version,
            "digest": reader.digest(source) if rows.start == 0 else None,
            "annotation": source.annotation,
            "accepted": source.path in accepted,
        }
        for source, rows in pieces
        # Later shards of the same file may give clouds where this one gave none.
        if source.path in accepted or len(rows) < source.clouds
    ]
    return pa.Table.from_pylist(rows, tables.SOURCES_SCHEMA)


def _printable(text: str) -> str:
    """A file's name need not be valid Unicode, but a table's text must."""
    return os.fsencode(text).decode(errors="backslashreplace")
