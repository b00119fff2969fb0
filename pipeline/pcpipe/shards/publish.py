"""From the shards' receipts to a dataset that is ready to swap in.

The receipts are read twice, a few at a time, so the driver never holds all of their tables.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash

from pcpipe.cloud import distinct_id
from pcpipe.config.level import Level
from pcpipe.dataset.first_release import as_bytes, with_bytes
from pcpipe.dataset.label_counts import counts_column, labels_table, total_of
from pcpipe.dataset.parts import Layout, Part, StoredFile, overlapping
from pcpipe.dataset.schema import (
    CHECKSUMS,
    CHECKSUMS_SCHEMA,
    CLOUDS,
    LABELS,
    REJECTS,
    REJECTS_SCHEMA,
    SKIPPED,
    SKIPPED_SCHEMA,
    SOURCES,
    XYZ64,
    Schema,
    count_column,
    joined,
    merged,
    offsets_of,
)
from pcpipe.labels import LAS_LABELS, Labelling
from pcpipe.ops.confusion import Confusion
from pcpipe.shards.commit import STAGED, Receipt, Swap
from pcpipe.shards.plan import DistillJob, unique_name

_ROW_GROUP = 1 << 15
_DICTIONARY_BYTES = 1 << 30  # Past this, Parquet would repeat a value for every row.


class Repack(NamedTuple):
    """An order to write part `number` of a series from slices of staged parts."""

    layout: Layout
    number: int
    slices: list[tuple[Part, slice]]
    ids: list[str]
    schema: Schema
    byte_colours: Schema = ()
    """Columns to narrow to uint8 as they are, rather than by rescaling."""


RepackAll = Callable[[Iterator[Repack]], Iterable[tuple[int, Part]]]
"""Runs `repack` on each order, wherever the job runs."""


def repack(job: DistillJob, order: Repack) -> tuple[int, Part]:
    layout = order.layout
    # Damage must not be copied under a fresh checksum.
    load = partial(StoredFile.check, root=job.out)
    pieces = [layout.read(load, part, layout.levels, rows) for part, rows in order.slices]
    pieces = [as_bytes(piece, order.byte_colours) for piece in pieces]
    job.check_current()
    prefix = unique_name(f"{STAGED}/packed.{order.number}")
    return order.number, layout.write(job.out, prefix, joined(pieces, order.schema), order.ids)


def narrow_colours(
    layout: Layout, parts: list[Part], ids: pa.ChunkedArray, colours: Schema, repack_all: RepackAll
) -> list[Part]:
    """Stage the parts of a dataset from the first release again, with `colours` in uint8."""

    def orders() -> Iterator[Repack]:
        start = 0
        for number, part in enumerate(parts):
            rows, schema = part.rows, with_bytes(part.schema, colours)
            own, kept = ids.slice(start, len(rows)).to_pylist(), slice(rows.start, rows.stop)
            yield Repack(layout, number, [(part, kept)], own, schema, colours)
            start += len(rows)

    narrowed = dict(repack_all(orders()))
    return [narrowed[number] for number in range(len(parts))]


def _arrange(
    layout: Layout,
    cuts: list[int],
    staged: list[Part],
    schema: Schema,
    staged_ids: pa.ChunkedArray,
    ids: pa.ChunkedArray,
    repack_all: RepackAll,
) -> list[Part]:
    """Line the staged parts of one series up as the dataset's own, which begin at `cuts`.

    One that is exactly a part of the dataset is kept. Where rejects, tiles or differing attributes
    make them differ, the rows are packed again, so that none is a placeholder.
    """
    starts = [0, *accumulate(len(part.rows) for part in staged)]
    parts: dict[int, Part] = {}

    def orders() -> Iterator[Repack]:
        for number, (start, stop) in enumerate(pairwise(cuts)):
            slices = overlapping(staged, starts, start, stop)
            first, rows = slices[0]
            own = slice(start, stop) if layout.stores_ids else slice(0, 0)
            if (
                (rows.start, rows.stop, stop - start) == (0, first.length, first.length)
                and _may_become(first, number)
                and first.capacity == layout.part_rows
                and set(first.schema) == set(schema)
                and ids[own].equals(staged_ids[own])
            ):
                parts[number] = first
            else:
                yield Repack(layout, number, slices, ids[own].to_pylist(), schema)

    parts.update(list(repack_all(orders())))
    return [parts[number] for number in range(len(parts))]


def _may_become(part: Part, number: int) -> bool:
    """A swap repeats its moves after a kill, so none may start from another's destination."""
    files = part.files.items()
    return all(f.path.startswith(STAGED) or f.path == key.format(number) for key, f in files)


@dataclass(frozen=True)
class Outline:
    """What the first reading of the receipts keeps."""

    ids: pa.ChunkedArray
    parts: list[Part]
    rejects: pa.Table
    skipped: pa.Table
    accepted_late: list[str]
    """Sources that gave clouds in a shard other than their first."""
    offsets: dict[str, np.ndarray]
    """By the key of each unpadded level, where each cloud's points begin."""
    columns: pa.Schema
    """Those of the clouds table that any receipt has."""
    labels: dict[Level, Confusion]
    """The sum of each level's label counts, if any cloud has labels."""
    has_las: bool

    @classmethod
    def of(cls, receipts: Iterable[Receipt], levels: Sequence[Level]) -> "Outline":
        ids, parts, rejects, skipped, late = [], [], [], [], []
        columns, has_las = pa.schema([]), False
        labels: dict[Level, Confusion] = {}
        counts: dict[Level, list[int]] = {level: [] for level in levels if not level.is_count}
        for receipt in receipts:
            # Copies, as a slice would keep the whole receipt in memory.
            ids.append(pa.array(receipt.clouds["id"].to_pylist(), pa.string()))
            rejects += receipt.rejects.to_pylist()
            skipped += receipt.skipped.to_pylist()
            parts += receipt.parts
            columns = pa.unify_schemas([columns, receipt.clouds.schema])
            has_las |= receipt.clouds["header"].null_count < len(receipt.clouds)
            for level in levels:
                if counts_column(level) in receipt.clouds.column_names:
                    total = total_of(receipt.clouds[counts_column(level)])
                    labels[level] = (
                        Confusion.total([labels[level], total]) if level in labels else total
                    )
            for level, own in counts.items():
                own += receipt.clouds[count_column(level)].to_pylist()
            is_late = pc.field("digest").is_null() & pc.field("accepted")
            late += receipt.sources.filter(is_late)["source"].to_pylist()
        return cls(
            pa.chunked_array(ids, pa.string()),
            parts,
            pa.Table.from_pylist(rejects, REJECTS_SCHEMA),
            pa.Table.from_pylist(skipped, SKIPPED_SCHEMA),
            late,
            {level.key: offsets_of(own) for level, own in counts.items()},
            columns,
            labels,
            has_las,
        )


def stage_dataset(
    job: DistillJob,
    outline: Outline,
    receipts: Iterator[Receipt],
    old_files: Iterable[str],
    repack_all: RepackAll,
) -> Swap:
    """Stage every file of the dataset that the receipts, in order, add up to."""
    ids = _distinct(outline.ids)
    schema = merged(attribute for part in outline.parts for attribute in part.schema)
    moves: dict[str, str] = {}

    def stage(file: tuple[str, bytes | pa.Buffer]) -> StoredFile:
        path, content = file
        staged = StoredFile.write(job.out, f"{STAGED}/whole.{path.replace('/', '+')}", content)
        moves[staged.path] = path
        return StoredFile(path, staged.size, staged.digest)

    checksums = []
    metadata: dict[str, bytes] = {}
    for name, layout in job.manifest.layouts.items():
        offsets = outline.offsets.get(name)
        layout, cuts = layout.planned(len(ids), offsets)
        staged = [part for part in outline.parts if part.series == name]
        parts = _arrange(layout, cuts, staged, schema, outline.ids, ids, repack_all)
        for number, part in enumerate(parts):
            for key, file in part.files.items():
                moves[file.path] = place = key.format(number)
                checksums.append(asdict(file) | {"path": place, "part": number, "key": key})
        metadata |= layout.metadata(schema, len(ids), offsets)
    checksums += map(asdict, job.out.each(stage, sorted(metadata.items())))

    clouds, sources, fingerprint = _describe(receipts, ids, outline)
    contents = {
        CLOUDS: clouds,
        REJECTS: _to_parquet(outline.rejects),
        SOURCES: sources,
        CHECKSUMS: _to_parquet(pa.Table.from_pylist(checksums, CHECKSUMS_SCHEMA)),
    }
    if len(outline.skipped):
        contents[SKIPPED] = _to_parquet(outline.skipped)
    if len(labels := _labels(outline, schema, job.manifest.settings.labelling)):
        contents[LABELS] = _to_parquet(labels)
    totals = {
        "complete": True,
        "clouds": len(ids),
        "rejects": len(outline.rejects),
        "skipped": len(outline.skipped),
        "attributes": tuple(attribute for attribute in schema if attribute.is_sources),
        "has_xyz64": XYZ64 in schema,
        "input_fingerprint": fingerprint,
        "tables": tuple(map(stage, contents.items())),
    }
    return Swap(
        manifest=job.manifest.model_copy(update=totals),
        moves={staged: place for staged, place in moves.items() if staged != place},
        obsolete=sorted(set(old_files) - set(moves.values())),
    )


def _labels(outline: Outline, schema: Schema, labelling: Labelling) -> pa.Table:
    """The scores by class. Only all of its tiles together show that a LAS corpus has no classes."""
    names = [attribute.name for attribute in schema]
    if outline.has_las:  # Its classes are scored even if they are not stored.
        names.append(LAS_LABELS)
    highest = max((total.classes.max(initial=0) for total in outline.labels.values()), default=0)
    is_unclassified = labelling.is_tiled and labelling.is_unclassified(names, highest)
    return labels_table({} if is_unclassified else outline.labels, labelling)


def _describe(
    receipts: Iterator[Receipt], ids: pa.ChunkedArray, outline: Outline
) -> tuple[pa.Buffer, pa.Buffer, str]:
    """The clouds and sources tables, and a fingerprint that ignores the sources' order."""
    clouds, sources = TableWriter(), TableWriter()
    is_late = pc.field("source").isin(pa.array(outline.accepted_late, pa.string()))
    is_kept = pc.field("digest").is_valid() & (pc.field("accepted") | is_late)
    start = fingerprint = 0
    for receipt in receipts:
        stop = start + len(receipt.clouds)
        described = _with_columns(receipt.clouds, outline.columns).set_column(
            0, "id", ids[start:stop]
        )
        clouds.add(described.add_column(0, "row", pa.array(np.arange(start, stop))))
        kept = receipt.sources.filter(is_kept).drop_columns("accepted")
        sources.add(kept)
        for row in kept.select(["source", "digest"]).to_pylist():
            fingerprint ^= xxhash.xxh3_128_intdigest(f"{row['source']}\0{row['digest']}".encode())
        start = stop
    return clouds.finish(), sources.finish(), f"{fingerprint:032x}"


def _with_columns(clouds: pa.Table, schema: pa.Schema) -> pa.Table:
    present = clouds.column_names
    columns = [
        clouds[f.name] if f.name in present else pa.nulls(len(clouds), f.type) for f in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)


def _distinct(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Number the ids that repeat. Hashes show cheaply that none does, as is usual."""
    hashes = np.fromiter(
        (hash(name) for chunk in ids.chunks for name in chunk.to_pylist()), np.int64
    )
    if np.diff(np.sort(hashes)).all():
        return ids
    seen = Counter[str]()
    return pa.chunked_array([[distinct_id(name, seen) for name in ids.to_pylist()]])


class TableWriter:
    """Builds a Parquet file in memory from many small tables, holding one row group of them."""

    def __init__(self) -> None:
        self._sink = pa.BufferOutputStream()
        self._writer: pq.ParquetWriter | None = None
        self._pending: list[pa.RecordBatch] = []
        self._length = 0

    def add(self, table: pa.Table) -> None:
        self._writer = self._writer or pq.ParquetWriter(
            self._sink,
            table.schema,
            compression="zstd",
            dictionary_pagesize_limit=_DICTIONARY_BYTES,
        )
        for batch in table.to_batches():
            if self._length >= _ROW_GROUP:
                self._flush()
            self._pending.append(batch)
            self._length += len(batch)

    def finish(self) -> pa.Buffer:
        assert self._writer is not None
        self._flush()
        self._writer.close()
        return self._sink.getvalue()

    def _flush(self) -> None:
        assert self._writer is not None
        # Parquet stores a repeated value once only if all batches share one dictionary.
        table = pa.Table.from_batches(self._pending, self._writer.schema).unify_dictionaries()
        self._writer.write_table(table, 2 * _ROW_GROUP)
        self._pending, self._length = [], 0


def _to_parquet(table: pa.Table) -> pa.Buffer:
    writer = TableWriter()
    writer.add(table)
    return writer.finish()
