"""`distill`: a corpus, through a sampler, into a multi-resolution dataset."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Unpack

import pyarrow as pa

from pcpipe.config.data import ReadFlags
from pcpipe.corpus import spaced
from pcpipe.dataset.first_release import widened_bytes
from pcpipe.dataset.parts import PADDED
from pcpipe.dataset.schema import REJECTS
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import DatasetError, InputError, UsageError
from pcpipe.fs import SharedPath, locate
from pcpipe.report import page
from pcpipe.runtime import Runtime, check_lasting
from pcpipe.shards.commit import (
    Output,
    Receipt,
    check_place,
    claim,
    key_of,
    load_receipts,
    recorded_job,
    swap_in,
)
from pcpipe.shards.plan import DistillJob, Work, find_work, peak_bytes
from pcpipe.shards.process import commit_shard, fetch_shard, sample_shard
from pcpipe.shards.publish import Outline, narrow_colours, repack, stage_dataset
from pcpipe.tracking import Run
from pcpipe.workflows.arguments import (
    Names,
    PathLike,
    Resolutions,
    lasting_tracker,
    load_and_describe,
    sampling_config,
)
from pcpipe.workflows.dataset_page import attach_report
from pcpipe.workflows.dataset_report import Distilled, Pace, summarise
from pcpipe.workflows.distill.padding import TRIED_PIECES, foresee_padding
from pcpipe.workflows.distill.record import record, run_for
from pcpipe.workflows.distill.request import choose_models, fitness, prepare, unsuitability
from pcpipe.workflows.progress import bar, log

MIN_REJECTS_TO_STOP = 20


def distill(
    source: PathLike,
    out: PathLike,
    res: Resolutions = 1024,
    sampler: PathLike | None = None,
    task: Names | None = None,
    *,
    format: str = "zarr",
    split: str | None = None,
    points: str = "real",
    seed: int = 0,
    effort: float | None = None,
    mesh_points: int | None = None,
    max_points: int | None = None,
    attributes: str | Sequence[str] | None = None,
    compress: bool = False,
    overwrite: bool = False,
    update: bool = False,
    max_rejected: float = 0.2,
    device: str = "auto",
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | None = None,
    **reading: Unpack[ReadFlags],
) -> Distilled:
    """Sample every cloud of `source` at each resolution. Calling again finishes what is missing.

    Without `sampler`, this uses the newest one called `sampler`, or FPS if there is none. With
    `task`, each sample is also scored by that network. The sampler `guided` is guided by it, or
    by several, of which the first scores. With `update`, sources that have changed are sampled
    again, the rows of those that have gone are removed, and levels that are missing are added.
    """
    configure = partial(
        sampling_config,
        res=res,
        format=format,
        split=split,
        points=points,
        seed=seed,
        effort=effort,
        mesh_points=mesh_points,
        max_points=max_points,
        attributes=attributes,
        compress=compress,
    )
    config = configure(**reading)
    if not 0 <= max_rejected <= 1:
        raise UsageError(f"--max-rejected is a share from 0 to 1, not {max_rejected}")
    if overwrite and update:
        raise UsageError("--overwrite makes every row again, so it cannot go with --update")
    check_lasting("--out", str(out))
    tracker, root = lasting_tracker(tracking_uri), locate(out)
    check_place(root, locate(source))
    earlier = recorded_job(root, overwrite)
    models = choose_models(sampler, task, device, tracker, earlier, config.effort)
    config = configure(**models.read_flags(reading))
    runtime = Runtime(address, workers, device if models.job_models.needs_torch else None)

    with ExitStack() as held:
        # A cluster lists the corpus. An embedded Ray starts only once the request is known good.
        cluster = runtime.cluster
        if cluster:
            held.enter_context(runtime)
        corpus, models, request = prepare(source, config, models, cluster)
        if earlier is None and (objection := unsuitability(corpus, models, cluster)):
            raise UsageError(objection)
        if not runtime.has_address:
            load_and_describe(models.job_models)
        if cluster is None:
            held.enter_context(runtime)
        output = held.enter_context(claim(root))
        work = find_work(
            output,
            corpus,
            models.job_models_for(corpus),
            request,
            overwrite,
            cluster,
            runtime,
            update,
        )
        most_rejects = max_rejected * max(corpus.size, work.inputs)
        corpus = replace(corpus, sources=[])  # A million are a third of the driver's memory.
        if work.is_needed:
            if work.stale:
                log.info("Updating: %s sources have changed or gone.", f"{work.stale:,}")
            work = _begin_attempt(work, runtime)
            shards = spaced(list(work.missing), TRIED_PIECES)
            pieces = [piece for shard in shards for piece in shard.pieces]
            foresee_padding(work.job.reader, pieces, config, cluster)
        begun = output.unfinished
        if begun is None and work.base and output.finished:
            begun = output.finished.manifest
        run = Run.find(tracker, begun.mlflow_run if begun else None)
        if work.base and not work.is_needed and (run is None or run.is_finished):
            log.info("Nothing to do: every input is in the dataset.")
            return summarise(StoredDataset(root), corpus)
        with run_for(tracker, request, root, run, work.base is not None) as run:
            pins = {"sampler": request.sampler, "task": request.task}
            run.link({role: pin.run_id for role, pin in pins.items() if pin})
            pace = None
            if work.is_needed:
                work = work.recorded_in(run.id)
                pace = _write_dataset(work, output, runtime, most_rejects)
            dataset = StoredDataset(root)
            result = summarise(dataset, corpus, pace)
            record(run, result, str(corpus.reader.root))
            attach_report(run, dataset, result, corpus.reader, cluster)
            run.show_report(page.FILE)
    log.info(fitness(dataset.manifest))
    return result


def _begin_attempt(work: Work, runtime: Runtime) -> Work:
    """Shut out any workers of earlier attempts, and make sure that this one's see the output."""
    job = work.job.attempted()
    if runtime.is_cluster:
        runtime.require(_shared_path(job))
    return replace(work, job=job)


def _shared_path(job: DistillJob) -> SharedPath:
    return SharedPath.of(job.out, "the output", [job.attempt_file])


def _write_dataset(work: Work, output: Output, runtime: Runtime, most_rejects: float) -> Pace:
    """Run the missing shards, and put the dataset in place."""
    started, job, rejects = time.perf_counter(), work.job, _Rejects(most_rejects)
    shared_path = _shared_path(job) if runtime.is_cluster else None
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
    if shared_path:
        runtime.waive(shared_path)  # Publishing removed the attempt's file.
    return Pace(time.perf_counter() - started, clouds, points)


def _publish(work: Work, names: list[str], output: Output, runtime: Runtime, example: str) -> None:
    job = work.job
    before = output.finished if work.base else None

    def receipts() -> Iterator[Receipt]:
        return chain([work.base] if work.base else [], load_receipts(job.out, names))

    outline = Outline.of(receipts(), job.manifest.settings.levels)
    job.check_current()  # A driver that stood still may have lost its lease on an object store.
    if not outline.parts:
        output.discard_staged()
        if len(outline.skipped):
            most = max(outline.skipped["points"].to_pylist())
            raise InputError(
                f"every cloud is left out by --min-points or --drop; the largest has {most:,} "
                "points"
            )
        raise InputError(f"every input was rejected, such as {example}")
    known = len(outline.ids) + len(outline.skipped)
    has_grown = before is None or known > before.manifest.clouds + before.manifest.skipped
    if (
        before
        and not (has_grown or work.stale)
        and _same_rows(outline.rejects, before.table(REJECTS))
    ):
        output.discard_staged()
        return
    repack_all = partial(runtime.each, repack, job)
    if before and work.base and (colours := widened_bytes(before)):
        layout = job.manifest.layouts[PADDED]
        parts = narrow_colours(layout, work.base.parts, outline.ids, colours, repack_all)
        outline = replace(outline, parts=parts + outline.parts[len(parts) :])
        # An open reader would rescale these columns, so it must not follow this append.
        job = replace(job, manifest=job.manifest.model_copy(update={"appended_to": ()}))
    own_files = output.own_files()
    swap = stage_dataset(job, outline, receipts(), own_files, repack_all)
    for file in swap.manifest.tables:
        if file.path not in own_files and (job.out / file.path).exists():
            raise DatasetError(
                f"{job.out / file.path} is not the dataset's own, which now needs that name; move "
                "it, and run this again"
            )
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
