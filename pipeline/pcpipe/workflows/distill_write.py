"""Running a job's missing shards, and putting the dataset in place."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain

import pyarrow as pa

from pcpipe.errors import InputError
from pcpipe.runtime import Runtime
from pcpipe.shards.output import Output
from pcpipe.shards.packing import repack
from pcpipe.shards.process import process_shard
from pcpipe.shards.publish import Outline, stage_dataset
from pcpipe.shards.receipt import Receipt, load_receipts
from pcpipe.shards.work import Work
from pcpipe.store import tables
from pcpipe.store.swap import swap_in
from pcpipe.workflows.distill_report import Pace
from pcpipe.workflows.progress import bar

MIN_REJECTS_TO_STOP = 20


def write_dataset(work: Work, output: Output, runtime: Runtime, most_rejects: float) -> Pace:
    started, job, rejects = time.perf_counter(), work.job, _Rejects(most_rejects)
    output.begin(job.manifest)
    sizes = {key: sum(len(piece.rows) for piece in pieces) for key, pieces in work.shards()}
    done = [key for key in sizes if key in work.committed]
    for key in done:
        rejects.add(work.committed[key])

    clouds = points = 0
    missing = (pieces for key, pieces in work.shards() if key not in work.committed)
    with (
        bar("distill", sum(sizes.values()), "inputs", sum(sizes[key] for key in done)) as progress,
        # Whatever happens, work must stop before the lock on the output is given up.
        closing(runtime.map(process_shard, job, missing, len(sizes) - len(done))) as outcomes,
    ):
        for outcome in outcomes:
            progress.update(outcome.inputs)
            clouds, points = clouds + outcome.clouds, points + outcome.points
            rejects.add(outcome.rejects)

    work.sources.clear()  # A million of them are a third of the driver's memory.
    _publish(work, list(sizes), output, runtime, rejects.example)
    return Pace(time.perf_counter() - started, clouds, points)


def _publish(work: Work, keys: list[str], output: Output, runtime: Runtime, example: str) -> None:
    job, before = work.job, output.finished if work.base else None

    def receipts() -> Iterator[Receipt]:
        return chain([work.base] if work.base else [], load_receipts(job.out, keys))

    outline = Outline.of(receipts())
    if not outline.parts:
        output.discard_staged()
        raise InputError(f"every input was rejected, such as {example}")
    has_grown = before is None or len(outline.ids) > before.manifest.clouds
    if before and not has_grown and _same_rows(outline.rejects, before.table(tables.REJECTS)):
        output.discard_staged()
        return
    repack_all = partial(runtime.map, repack, job)
    swap_in(job.out, stage_dataset(job, outline, receipts(), output.own_files(), repack_all))


def _same_rows(a: pa.Table, b: pa.Table) -> bool:
    order = [(name, "ascending") for name in a.column_names]
    return a.sort_by(order).equals(b.sort_by(order))


@dataclass
class _Rejects:
    """Stops a job that rejects too much: its settings, or its corpus, are probably wrong."""

    most: float
    count: int = 0
    example: str = ""

    def add(self, rejects: list[dict[str, str]]) -> None:
        self.count += len(rejects)
        if rejects and not self.example:
            self.example = "{source}: {reason}".format(**rejects[0])
        if self.count >= MIN_REJECTS_TO_STOP and self.count > self.most:
            raise InputError(
                f"stopped: {self.count:,} inputs were rejected, such as {self.example}. Repair "
                "them, or raise --max-rejected, and run this again"
            )
