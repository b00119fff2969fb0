"""`evaluate`: how well a frozen task network does on each sampler's points."""

import json
from collections.abc import Sequence
from typing import Any

from pcpipe.config import TaskConfig
from pcpipe.config.networks import BackboneConfig
from pcpipe.corpus import Corpus
from pcpipe.errors import InputError, UsageError
from pcpipe.evaluation.job import Evaluated, EvaluationJob, evaluate_shard
from pcpipe.evaluation.summary import summarise
from pcpipe.evaluation.toolkit import Toolkit
from pcpipe.model_file import ModelFile
from pcpipe.runtime import Runtime
from pcpipe.shards.plan import choose_part_rows, plan_shards
from pcpipe.tasks.task import make_objective
from pcpipe.tracking import Run, Tracker, find_model, metric_name, newest_version
from pcpipe.workflows.arguments import (
    DEFAULT_SAMPLER,
    PathLike,
    Resolutions,
    find_sampler,
    lasting_tracker,
    sampling_config,
)
from pcpipe.workflows.progress import bar, log, report_rejects


class Evaluation(list[dict[str, Any]]):
    """Rows of `sampler`, `res`, `protocol`, `metric`, `value`, `low`, `high`, and more."""

    rejected = 0


def evaluate(
    data: PathLike,
    task: PathLike,
    sampler: PathLike | Sequence[PathLike] | None = None,
    res: Resolutions = (32, 64, 128, 256),
    *,
    split: str | None = None,
    points: int | None = None,
    seed: int = 0,
    mesh_points: int | None = None,
    columns: Sequence[str] | None = None,
    device: str = "auto",
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | Tracker | None = None,
) -> Evaluation:
    """Score samplers, and the full cloud, with 95% intervals.

    The defaults are `random`, `fps` and the newest `sampler`, on clouds that were not trained on.
    `split` may also be `all`. `points` draws each larger cloud down to that many first.
    """
    config = sampling_config(res=res, seed=seed, mesh_points=mesh_points, columns=columns)
    if points is not None and points < 1:
        raise UsageError(f"--points must be at least 1, not {points}")
    tracker = lasting_tracker(tracking_uri)
    network = find_model(tracker, task, "task")
    names = _sampler_names(sampler, tracker)
    samplers = [find_sampler(tracker, name) for name in names]
    toolkit = Toolkit(tuple(each.file for each in samplers), network.file, device)
    corpus, lots_below = _unseen(Corpus.open(data, config), split, toolkit)
    task_config = network.file.card.config()
    assert isinstance(task_config, TaskConfig)
    if task_config.kind == "classify":
        _check_classes(corpus, network.name, network.file)

    job = EvaluationJob(corpus.reader, toolkit, config.res, lots_below, points)
    with Runtime(address, workers, device) as runtime:
        shards = _run(job, corpus, runtime)
    rejects = [reject for shard in shards for reject in shard.rejects]
    report_rejects(rejects)
    scores = [stack for shard in shards for stack in shard.scores]
    metrics = make_objective(task_config.kind, network.file.card.parts).metrics
    rows = Evaluation(summarise(scores, metrics, list(map(str, names))) if scores else ())
    if not rows:
        raise InputError(f"no cloud in {data} has the labels to be scored; try another --split")
    if unknown := sum(len(stack.categories) for stack in scores) - rows[0]["clouds"]:
        log.warning(f"Left out {unknown:,} clouds whose labels {network.name} does not know.")
    if isinstance(task_config, BackboneConfig) and rows[0]["res"] > 1.5 * task_config.points:
        log.warning(
            f"{network.name} was trained on {task_config.points:,} points, and its neighbourhoods "
            f"are smaller in denser clouds. --points {task_config.points} scores it as trained."
        )
    rows.rejected = len(rejects)

    params: dict[str, Any] = {"task": network.name, "samplers": [each.name for each in samplers]}
    params |= {"res": config.res, "split": split or "unseen", "points": points, "seed": seed}
    with Run.start(tracker, "evaluate", network.name, params) as run:
        run.log_input(str(corpus.reader.root), corpus.fingerprint())
        run.link({"task": network.run_id})
        for row in rows:
            run.log({f"{row['metric']}/{metric_name(row['sampler'])}": row["value"]}, row["res"])
        run.attach("evaluation.json", json.dumps(rows, indent=2).encode())
    return rows


def _sampler_names(
    sampler: PathLike | Sequence[PathLike] | None, tracker: Tracker
) -> list[PathLike]:
    if sampler is None:
        has_trained = newest_version(tracker, DEFAULT_SAMPLER) is not None
        return ["random", "fps", *[DEFAULT_SAMPLER] * has_trained]
    if isinstance(sampler, str):
        sampler = [name.strip() for name in sampler.split(",")]
    names = dict.fromkeys(sampler if isinstance(sampler, Sequence) else [sampler])
    return [name for name in names if name != "full"]


def _run(job: EvaluationJob, corpus: Corpus, runtime: Runtime) -> list[Evaluated]:
    if not runtime.has_address:
        job.toolkit.load()
    rows = choose_part_rows(corpus.sources, job.resolutions, runs_network=True)
    shards, results = list(enumerate(plan_shards(corpus.sources, rows))), []
    with bar("evaluate", corpus.size, "clouds") as progress:
        for result in runtime.map(evaluate_shard, job, shards, len(shards)):
            results.append(result)
            progress.update(result.inputs)
    return sorted(results, key=lambda result: result.number)


def _unseen(corpus: Corpus, split: str | None, toolkit: Toolkit) -> tuple[Corpus, float]:
    """The clouds to score, and the `lot` that they must draw below."""
    if split is not None:
        return corpus if split == "all" else corpus.only(split), 1.0
    if corpus.splits != {None}:
        has_only_validation = "test" not in corpus.splits and "val" in corpus.splits
        return corpus.only("val" if has_only_validation else "test"), 1.0
    files = (toolkit.task_file, *toolkit.sampler_files)
    trained_on = [file.card.data for file in files if isinstance(file, ModelFile)]
    here = {corpus.fingerprint(), corpus.location_hash()}
    limits = [
        d.held_out_below
        for d in trained_on
        if d.held_out_below and here & {d.fingerprint, d.location}
    ]
    if limits:
        log.info("This corpus has no splits, so scoring the clouds that training held out.")
    return corpus, min(limits, default=1.0)


def _check_classes(corpus: Corpus, name: str, network: ModelFile) -> None:
    found = {cloud.category for cloud in corpus.probe()} | set(corpus.reader.classes)
    if not found & set(network.card.classes):
        has = ", ".join(sorted(filter(None, found))[:3]) or "no labels"
        raise UsageError(
            f"{name} knows {', '.join(network.card.classes[:3])}, ..., but the corpus has {has}; "
            "classes are matched by name, from folders, shape_names.txt or a CSV"
        )
