"""Lining staged parts up as the dataset's own.

A staged part that is exactly a part of the dataset is only moved. Where rejects, tiles or
differing attributes make them differ, the rows are packed again, so that none is a placeholder.
"""

import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa

from pcpipe.shards.job import DistillJob, unshared
from pcpipe.store.first_release import as_bytes, with_bytes
from pcpipe.store.parts import Part, StoredFile
from pcpipe.store.rows import joined
from pcpipe.store.schema import Schema
from pcpipe.store.swap import STAGED


class Repack(NamedTuple):
    number: int
    slices: list[tuple[Part, slice]]
    ids: list[str]
    schema: Schema
    byte_colours: Schema = ()
    """Columns to narrow to uint8 as they are, rather than by rescaling."""


RepackAll = Callable[[Iterator[Repack]], Iterable[tuple[int, Part]]]
"""Runs `repack` on each order, wherever the job runs."""


def repack(job: DistillJob, order: Repack) -> tuple[int, Part]:
    layout = job.manifest.layout
    # Damage must not be copied under a fresh checksum.
    load = partial(StoredFile.check, root=job.out)
    pieces = [layout.read(load, part, layout.resolutions, rows) for part, rows in order.slices]
    pieces = [as_bytes(piece, order.byte_colours) for piece in pieces]
    job.check_current()
    prefix = unshared(f"{STAGED}/packed.{order.number}")
    return order.number, layout.write(job.out, prefix, joined(pieces, order.schema), order.ids)


def narrow_colours(
    parts: list[Part], ids: pa.ChunkedArray, colours: Schema, repack_all: RepackAll
) -> list[Part]:
    """Stage the parts of a dataset from the first release again, with `colours` in uint8."""

    def orders() -> Iterator[Repack]:
        start = 0
        for number, part in enumerate(parts):
            own, schema = ids.slice(start, part.length), with_bytes(part.schema, colours)
            yield Repack(number, [(part, slice(None))], own.to_pylist(), schema, colours)
            start += part.length

    narrowed = dict(repack_all(orders()))
    return [narrowed[number] for number in range(len(parts))]


def arrange(
    staged: list[Part],
    schema: Schema,
    staged_ids: pa.ChunkedArray,
    ids: pa.ChunkedArray,
    part_rows: int,
    repack_all: RepackAll,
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
