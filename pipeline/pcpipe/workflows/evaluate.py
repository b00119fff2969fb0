"""`evaluate`: how well a frozen task network does on each sampler's points."""

import json
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from pcpipe.corpus import Corpus
from pcpipe.errors import InputError, UsageError
from pcpipe.evaluation.frozen import PROTOCOL
from pcpipe.evaluation.intervals import wilson
from pcpipe.evaluation.job import EvaluationJob, evaluate_shard
from pcpipe.evaluation.toolkit import Toolkit
from pcpipe.model_file import ModelFile
from pcpipe.runtime import Runtime
from pcpipe.shards.plan import choose_part_rows, plan_shards
from pcpipe.tasks.classification import METRIC
from pcpipe.tracking import find_model, metric_name, newest_version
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
    """Rows of `sampler`, `res`, `protocol`, `metric`, `value`, `low`, `high` and `clouds`."""

    rejected = 0


def evaluate(
    data: PathLike,
    task: PathLike,
    sampler: PathLike | Sequence[PathLike] | None = None,
    res: Resolutions = (32, 64, 128, 256),
    *,
    split: str | None = None,
    seed: int = 0,
    mesh_points: int | None = None,
    columns: Sequence[str] | None = None,
    device: str = "auto",
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | None = None,
) -> Evaluation:
    """Score samplers, and the full cloud, with 95% intervals.

    The defaults are `random`, `fps` and the newest `sampler`, on clouds that were not trained on.
    `split` may also be `all`.
    """
    config = sampling_config(res=res, seed=seed, mesh_points=mesh_points, columns=columns)
    tracker = lasting_tracker(tracking_uri)
    network = find_model(tracker, task, "task")
    if sampler is None:
        sampler = [
            "random",
            "fps",
            *[DEFAULT_SAMPLER] * bool(newest_version(tracker, DEFAULT_SAMPLER)),
        ]
    elif isinstance(sampler, str):
        sampler = [name.strip() for name in sampler.split(",")]
    names = [
        n
        for n in dict.fromkeys(sampler if isinstance(sampler, Sequence) else [sampler])
        if n != "full"
    ]
    samplers = [find_sampler(tracker, name) for name in names]
    toolkit = Toolkit(tuple(each.file for each in samplers), network.file, device)
    corpus, lots_below = _unseen(Corpus.open(data, config), split, toolkit)
    _check_classes(corpus, network.name, network.file)

    job = EvaluationJob(corpus.reader, toolkit, config.res, lots_below)
    shards = list(plan_shards(corpus.sources, choose_part_rows(corpus.sources, config.res, True)))
    results = []
    with Runtime(address, workers, device) as runtime:
        if not runtime.has_address:
            toolkit.load()
        with bar("evaluate", corpus.size, "clouds") as progress:
            for scores in runtime.map(evaluate_shard, job, shards, len(shards)):
                results.append(scores)
                progress.update(scores.inputs)

    rejects = sorted((r for scores in results for r in scores.rejects), key=lambda r: r.source)
    report_rejects(rejects)
    values = np.concatenate([scores.values for scores in results])
    is_known = ~np.isnan(values[:, 0])
    if not is_known.any():
        raise InputError(f"no cloud in {data} could be scored; choose others with --split")
    if unknown := int((~is_known).sum()):
        log.warning(f"Left out {unknown:,} clouds whose class {network.name} does not know.")
    full_size = int(np.median([size for scores in results for size in scores.sizes]))
    cases = [("full", full_size), *product(map(str, names), config.res)]
    rows = Evaluation(
        _row(*case, column) for case, column in zip(cases, values[is_known].T, strict=True)
    )
    rows.rejected = len(rejects)

    params: dict[str, Any] = {
        "task": network.name,
        "samplers": [each.name for each in samplers],
        "res": config.res,
    }
    params |= {"split": split or "unseen", "seed": seed, "data_fingerprint": corpus.fingerprint()}
    with tracker.start("evaluate", network.name, params) as run:
        for row in rows:
            run.log({f"{METRIC}/{metric_name(row['sampler'])}": row["value"]}, step=row["res"])
        run.attach("evaluation.json", json.dumps(rows, indent=2).encode())
    return rows


def _row(sampler: str, resolution: int, scores: np.ndarray) -> dict[str, Any]:
    value = float(scores.mean())
    low, high = wilson(value, len(scores))
    described = {"sampler": sampler, "res": resolution, "protocol": PROTOCOL, "metric": METRIC}
    return described | {"value": value, "low": low, "high": high, "clouds": len(scores)}


def _unseen(corpus: Corpus, split: str | None, toolkit: Toolkit) -> tuple[Corpus, float]:
    """The clouds to score, and the `lot` that they must draw below."""
    if split is not None:
        return corpus if split == "all" else corpus.only(split), 1.0
    if corpus.splits != {None}:
        return corpus.only(
            "val" if "test" not in corpus.splits and "val" in corpus.splits else "test"
        ), 1.0
    files = (toolkit.task_file, *toolkit.sampler_files)
    trained_on = [file.card.data for file in files if isinstance(file, ModelFile)]
    here = {corpus.fingerprint(), str(corpus.reader.root)}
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
