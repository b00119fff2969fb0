"""From the shards' receipts to a dataset that is ready to swap in.

A staged part that is exactly a part of the dataset is only moved. Where rejects, tiles or
differing attributes make them differ, the rows are packed again, so that none is a placeholder.
"""

import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from pcpipe.cloud import distinct_id
from pcpipe.shards.process import DistillJob
from pcpipe.shards.receipt import Receipt
from pcpipe.store import tables
from pcpipe.store.parts import Part, StoredFile
from pcpipe.store.rows import joined
from pcpipe.store.schema import Schema, merged
from pcpipe.store.swap import STAGED, Swap


class Repack(NamedTuple):
    number: int
    slices: list[tuple[Part, slice]]
    ids: list[str]
    schema: Schema


def repack(job: DistillJob, order: Repack) -> tuple[int, Part]:
    layout = job.manifest.layout
    for part, _ in order.slices:
        for file in part.files.values():
            file.check(job.out)  # Damage must not be copied under a fresh checksum.
    pieces = [layout.read(job.out, part, layout.resolutions, rows) for part, rows in order.slices]
    prefix = f"{STAGED}/packed.{order.number}"
    return order.number, layout.write(job.out, prefix, joined(pieces, order.schema), order.ids)


def stage_dataset(
    job: DistillJob,
    receipts: list[Receipt],
    old_files: Iterable[str],
    repack_all: Callable[[Iterator[Repack]], Iterable[tuple[int, Part]]],
) -> Swap:
    """Stage every file of the dataset that the receipts, in order, add up to."""
    clouds = pa.concat_tables(receipt.clouds for receipt in receipts)
    ids = _distinct(clouds["id"])
    staged = [part for receipt in receipts for part in receipt.parts]
    schema = merged(attribute for part in staged for attribute in part.schema)
    parts = _arrange(staged, schema, clouds["id"], ids, job.manifest.part_rows, repack_all)

    moves: dict[str, str] = {}

    def stage(path: str, content: bytes | pa.Buffer) -> StoredFile:
        file = StoredFile.write(job.out, f"{STAGED}/whole.{path.replace('/', '.')}", content)
        moves[file.path] = path
        return StoredFile(path, file.size, file.digest)

    checksums = []
    for number, part in enumerate(parts):
        for key, file in part.files.items():
            moves[file.path] = place = key.format(number)
            checksums.append(asdict(file) | {"path": place, "part": number, "key": key})
    metadata = job.manifest.layout.metadata(len(clouds), schema)
    checksums += map(
        asdict, job.out.each(lambda path: stage(path, metadata[path]), sorted(metadata))
    )

    clouds = clouds.set_column(0, "id", ids).add_column(0, "row", pa.array(np.arange(len(clouds))))
    sources = merged_sources(receipt.sources for receipt in receipts)
    rejects = pa.concat_tables(receipt.rejects for receipt in receipts)
    contents = {
        tables.CLOUDS: clouds,
        tables.REJECTS: rejects,
        tables.SOURCES: sources,
        tables.CHECKSUMS: pa.Table.from_pylist(checksums, tables.CHECKSUMS_SCHEMA),
    }
    totals = {
        "complete": True,
        "clouds": len(clouds),
        "rejects": len(rejects),
        "attributes": schema,
        "input_fingerprint": _fingerprint(sources),
        "tables": tuple(stage(path, tables.to_parquet(table)) for path, table in contents.items()),
    }
    return Swap(
        manifest=job.manifest.model_copy(update=totals),
        moves={staged: place for staged, place in moves.items() if staged != place},
        obsolete=sorted(set(old_files) - set(moves.values())),
    )


def merged_sources(pieces: Iterable[pa.Table]) -> pa.Table:
    """One row for each source that gave clouds, however many shards it spans, sorted by path."""
    firsts = [(name, "first") for name in ("stamp", "digest", "annotation")]
    grouped = pa.concat_tables(pieces).group_by("source", use_threads=False)
    sources = grouped.aggregate([*firsts, ("clouds", "sum")])
    sources = sources.rename_columns(tables.SOURCES_SCHEMA.names)
    return sources.filter(pc.field("clouds") > 0).sort_by("source")


def _arrange(
    staged: list[Part],
    schema: Schema,
    staged_ids: pa.ChunkedArray,
    ids: pa.ChunkedArray,
    part_rows: int,
    repack_all: Callable[[Iterator[Repack]], Iterable[tuple[int, Part]]],
) -> list[Part]:
    starts = [0, *accumulate(part.length for part in staged)]
    parts: dict[int, Part] = {}

    def orders() -> Iterator[Repack]:
        for number, start in enumerate(range(0, len(ids), part_rows)):
            stop = min(start + part_rows, len(ids))
            overlapping = range(bisect.bisect(starts, start) - 1, bisect.bisect_left(starts, stop))
            first = overlapping[0]
            if (
                starts[first : first + 2] == [start, stop]
                and set(staged[first].schema) == set(schema)
                and ids[start:stop].equals(staged_ids[start:stop])
            ):
                parts[number] = staged[first]
                continue
            slices = [
                (staged[i], slice(max(start - starts[i], 0), stop - starts[i])) for i in overlapping
            ]
            yield Repack(number, slices, ids[start:stop].to_pylist(), schema)

    parts.update(list(repack_all(orders())))
    return [parts[number] for number in range(len(parts))]


def _distinct(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    if pc.count_distinct(ids).as_py() == len(ids):
        return ids
    seen = Counter[str]()
    return pa.chunked_array([[distinct_id(name, seen) for name in ids.to_pylist()]])


def _fingerprint(sources: pa.Table) -> str:
    digest = xxhash.xxh3_128()
    for batch in sources.select(["source", "digest"]).to_batches(1 << 16):
        for path, content in zip(*batch.to_pydict().values(), strict=True):
            digest.update(f"{path}\0{content}\0".encode())
    return digest.hexdigest()
