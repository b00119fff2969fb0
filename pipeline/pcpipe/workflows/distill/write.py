"""Running a job's missing shards, and putting the dataset in place."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import pyarrow as pa

from pcpipe.dataset import tables
from pcpipe.dataset.first_release import widened_bytes
from pcpipe.errors import InputError
from pcpipe.fs.landmarks import SharedPath
from pcpipe.runtime import Runtime
from pcpipe.shards.plan import DistillJob, peak_bytes
from pcpipe.shards.process import commit_shard, fetch_shard, sample_shard
from pcpipe.shards.publish import Outline, narrow_colours, repack, stage_dataset
from pcpipe.shards.receipt import Receipt, key_of, load_receipts
from pcpipe.shards.resume import Output, Work
from pcpipe.shards.swap import swap_in
from pcpipe.workflows.distill.report import Pace
from pcpipe.workflows.progress import bar

MIN_REJECTS_TO_STOP = 20


def begin_attempt(work: Work, runtime: Runtime) -> Work:
    """Shut out any workers of earlier attempts, and make sure that this one's see the output."""
    job = work.job.attempted()
    runtime.require(_shared_path(job))
    return replace(work, job=job)


def _shared_path(job: DistillJob) -> SharedPath:
    return SharedPath.of(job.out, "the output", [job.attempt_file])


def write_dataset(work: Work, output: Output, runtime: Runtime, most_rejects: float) -> Pace:
    started, job, rejects = time.perf_counter(), work.job, _Rejects(most_rejects)
    shared_path = _shared_path(job)
    output.begin(job.manifest)
    receipts = {key_of(name): name for name in work.committed}
    for found in work.committed.values():
        rejects.add(found)

    clouds = points = 0
    done = work.inputs - sum(shard.inputs for shard in work.missing)
    files = sum(len(shard.pieces) for shard in work.missing)
    sources = (piece.source for shard in work.missing for piece in shard.pieces)
    memory = peak_bytes(sources, job.manifest.settings)
    shards = (work.missing.popleft() for _ in range(len(work.missing)))
    outcomes = runtime.map(
        sample_shard, job, shards, files, fetch=fetch_shard, store=commit_shard, memory=memory
    )
    # Whatever happens, work must stop before the lock on the output is given up.
    with bar("distill", work.inputs, "inputs", done) as progress, closing(outcomes):
        for outcome in outcomes:
            receipts[key_of(outcome.receipt)] = outcome.receipt
            progress.update(outcome.inputs)
            clouds, points = clouds + outcome.clouds, points + outcome.points
            rejects.add(outcome.rejects)

    _publish(work, [receipts[key] for key in work.keys], output, runtime, rejects.example)
    runtime.waive(shared_path)  # Publishing removed the attempt's file.
    return Pace(time.perf_counter() - started, clouds, points)


def _publish(work: Work, names: list[str], output: Output, runtime: Runtime, example: str) -> None:
    job, before = work.job, output.finished if work.base else None

    def receipts() -> Iterator[Receipt]:
        return chain([work.base] if work.base else [], load_receipts(job.out, names))

    outline = Outline.of(receipts())
    job.check_current()  # A driver that stood still may have lost its lease on an object store.
    if not outline.parts:
        output.discard_staged()
        raise InputError(f"every input was rejected, such as {example}")
    has_grown = before is None or len(outline.ids) > before.manifest.clouds
    if before and not has_grown and _same_rows(outline.rejects, before.table(tables.REJECTS)):
        output.discard_staged()
        return
    repack_all = partial(runtime.each, repack, job)
    if before and (colours := widened_bytes(before)):
        parts = narrow_colours(before.parts, outline.ids, colours, repack_all)
        outline = replace(outline, parts=parts + outline.parts[len(parts) :])
        # An open reader would rescale these columns, so it must not follow this append.
        job = replace(job, manifest=job.manifest.model_copy(update={"appended_to": ()}))
    swap = stage_dataset(job, outline, receipts(), output.own_files(), repack_all)
    job.check_current()
    swap_in(job.out, swap)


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
