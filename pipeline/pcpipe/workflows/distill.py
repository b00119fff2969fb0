"""`distill`: a corpus, through a sampler, into a multi-resolution dataset."""

import time
from collections.abc import Sequence
from dataclasses import asdict

from pcpipe.errors import InputError, UsageError
from pcpipe.runtime import Runtime, check_lasting
from pcpipe.shards.output import Output, check_place, claim, recorded_job
from pcpipe.shards.process import process_shard
from pcpipe.shards.publish import repack, stage_dataset
from pcpipe.shards.receipt import load_receipts
from pcpipe.shards.work import Work, find_work
from pcpipe.storage import Location
from pcpipe.store.stored import StoredDataset
from pcpipe.store.swap import swap_in
from pcpipe.workflows.arguments import PathLike, Resolutions, lasting_tracker, sampling_config
from pcpipe.workflows.distill_report import Distilled, Pace, record, summarise
from pcpipe.workflows.distill_request import prepare
from pcpipe.workflows.progress import bar, log

MIN_REJECTS_TO_STOP = 20


def distill(
    source: PathLike,
    out: PathLike,
    res: Resolutions = 1024,
    sampler: PathLike | None = None,
    task: PathLike | None = None,
    *,
    format: str = "zarr",
    split: str | None = None,
    points: str = "real",
    seed: int = 0,
    mesh_points: int | None = None,
    columns: Sequence[str] | None = None,
    tile: float | None = None,
    overwrite: bool = False,
    max_rejected: float = 0.2,
    device: str = "auto",
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | None = None,
) -> Distilled:
    """Sample every cloud of `source` at each resolution. Calling again finishes what is missing.

    Without `sampler`, this uses the newest one called `sampler`, or FPS if there is none. With
    `task`, each sample is also scored by that network.
    """
    config = sampling_config(
        res=res,
        format=format,
        split=split,
        points=points,
        seed=seed,
        mesh_points=mesh_points,
        columns=columns,
        tile=tile,
    )
    if not 0 <= max_rejected <= 1:
        raise UsageError(f"--max-rejected is a share from 0 to 1, not {max_rejected}")
    check_lasting("--out", str(out))
    tracker, root = lasting_tracker(tracking_uri), Location.of(out)
    check_place(root, Location.of(source))
    earlier = recorded_job(root, overwrite)
    corpus, toolkit, request = prepare(source, config, sampler, task, device, tracker, earlier)
    runtime = Runtime(address, workers, device if toolkit.needs_torch else None)
    if not runtime.has_address:
        toolkit.load()

    with claim(root) as output:
        work = find_work(output, corpus, toolkit, request, overwrite)
        # A job goes on in the run that it began, until that run has its results.
        begun = output.unfinished or (work.base and output.finished and output.finished.manifest)
        run = tracker.find(begun.mlflow_run if begun else None)
        if work.base and not work.sources and (run is None or run.is_finished):
            log.info("Nothing to do: every input is in the dataset.")
            return summarise(StoredDataset(root), corpus)
        params = asdict(config) | {"sampler": request.sampler.name, "out": str(root)}
        params["task"] = request.task and request.task.name
        if run is None or run.is_finished or run.changed_params(params):
            run = tracker.start("distill", root.name, params)
        with run:
            pins = {"sampler": request.sampler, "task": request.task}
            run.link({role: pin.run_id for role, pin in pins.items() if pin})
            pace = None
            if work.sources:
                work = work.recorded_in(run.id)
                with runtime:
                    pace = _write(work, output, runtime, max_rejected * corpus.size)
            result = summarise(StoredDataset(root), corpus, pace)
            record(run, result, str(corpus.reader.root))
    return result


def _write(work: Work, output: Output, runtime: Runtime, most_rejects: float) -> Pace:
    started, job = time.perf_counter(), work.job
    output.begin(job.manifest)
    keys, sizes = [], []
    for key, pieces in work.shards():
        keys.append(key)
        sizes.append(0 if key in work.committed else sum(len(piece.rows) for piece in pieces))
    done = load_receipts(job.out, [key for key in keys if key in work.committed])
    rejected = sum(len(receipt.rejects) for receipt in done)
    example = next((r.rejects.slice(0, 1).to_pylist()[0] for r in done if r.rejects), None)
    del done

    def check_rejects() -> None:
        if example and rejected >= MIN_REJECTS_TO_STOP and rejected > most_rejects:
            raise InputError(
                f"stopped: {rejected:,} inputs were rejected, such as {example['source']}: "
                f"{example['reason']}. Repair them, or raise --max-rejected, and run this again"
            )

    check_rejects()
    total, clouds, points = sum(source.clouds for source in work.sources), 0, 0
    missing = (pieces for key, pieces in work.shards() if key not in work.committed)
    with bar("distill", total, "inputs", total - sum(sizes)) as progress:
        for outcome in runtime.map(process_shard, job, missing, sum(map(bool, sizes))):
            progress.update(outcome.inputs)
            clouds, points = clouds + outcome.clouds, points + outcome.points
            rejected, example = rejected + outcome.rejected, example or outcome.example
            check_rejects()

    receipts = [*([work.base] if work.base else []), *load_receipts(job.out, keys)]
    if example and not any(receipt.clouds for receipt in receipts):
        raise InputError(
            f"every input was rejected, such as {example['source']}: {example['reason']}"
        )
    old_files = [file.path for file in output.finished.files()] if output.finished else []
    swap = stage_dataset(job, receipts, old_files, lambda orders: runtime.map(repack, job, orders))
    swap_in(job.out, swap)
    return Pace(time.perf_counter() - started, clouds, points)
