"""`distill`: a corpus, through a sampler, into a multi-resolution dataset."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Unpack

from pcpipe.config.data import ReadFlags
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.fs import locate
from pcpipe.models.card import GUIDED
from pcpipe.report import page
from pcpipe.runtime import Runtime, check_lasting
from pcpipe.shards.resume import check_place, claim, find_work, recorded_job
from pcpipe.tracking import Run
from pcpipe.workflows.arguments import (
    Names,
    PathLike,
    Resolutions,
    lasting_tracker,
    sampling_config,
)
from pcpipe.workflows.distill.report import Distilled, attach_report, record, summarise
from pcpipe.workflows.distill.request import choose_models, prepare, unsuitability
from pcpipe.workflows.distill.write import begin_attempt, write_dataset
from pcpipe.workflows.progress import log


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
    tile: float | None = None,
    overwrite: bool = False,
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
    by several, of which the first scores.
    """
    config = sampling_config(
        res=res,
        format=format,
        split=split,
        points=points,
        seed=seed,
        effort=effort,
        mesh_points=mesh_points,
        tile=tile,
        **reading,
    )
    if not 0 <= max_rejected <= 1:
        raise UsageError(f"--max-rejected is a share from 0 to 1, not {max_rejected}")
    check_lasting("--out", str(out))
    tracker, root = lasting_tracker(tracking_uri), locate(out)
    check_place(root, locate(source))
    earlier = recorded_job(root, overwrite)
    models = choose_models(sampler, task, device, tracker, earlier, config.effort)
    runtime = Runtime(address, workers, device if models.job_models.needs_torch else None)

    with ExitStack() as held:
        # A cluster lists the corpus. An embedded Ray starts only once the request is known good.
        cluster = held.enter_context(runtime) if runtime.is_cluster else None
        corpus, request = prepare(source, config, models, cluster)
        if earlier is None and (objection := unsuitability(corpus, models, cluster)):
            raise UsageError(objection)
        if not runtime.has_address:
            models.job_models.load()
        if cluster is None:
            held.enter_context(runtime)
        output = held.enter_context(claim(root))
        work = find_work(output, corpus, models.job_models_for(corpus), request, overwrite, cluster)
        most_rejects = max_rejected * corpus.size
        corpus = replace(corpus, sources=[])  # A million are a third of the driver's memory.
        if work.keys:
            work = begin_attempt(work, runtime)
        # A job goes on in the run that it began, until that run has its results.
        begun = output.unfinished or (work.base and output.finished and output.finished.manifest)
        run = Run.find(tracker, begun.mlflow_run if begun else None)
        if work.base and not work.keys and (run is None or run.is_finished):
            log.info("Nothing to do: every input is in the dataset.")
            return summarise(StoredDataset(root), corpus)
        params = asdict(config) | {"sampler": request.sampler.name, "out": str(root)}
        params["task"] = request.task and request.task.name
        if run is None or run.is_finished or run.changed_params(params):
            run = Run.start(tracker, "distill", root.name, params)
        with run:
            pins = {"sampler": request.sampler, "task": request.task}
            run.link({role: pin.run_id for role, pin in pins.items() if pin}, page.FILE)
            pace = None
            if work.keys:
                work = work.recorded_in(run.id)
                pace = write_dataset(work, output, runtime, most_rejects)
            dataset = StoredDataset(root)
            result = summarise(dataset, corpus, pace)
            record(run, result, str(corpus.reader.root))
            attach_report(run, dataset, result, corpus.reader, cluster)
            # The guided sampler has no run, but its network does.
            maker = request.task if request.sampler.name == GUIDED else request.sampler
            run.announce(f"Dataset made from it: {root}", [maker.run_id if maker else None])
    return result
