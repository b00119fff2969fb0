"""`evaluate`: how few points a task network needs, and whether a sampler does better than FPS."""

from collections.abc import Iterator, Sequence
from typing import Unpack

from pcpipe.cloud import Cloud
from pcpipe.config.data import ReadFlags
from pcpipe.config.networks import BackboneConfig
from pcpipe.corpus import Corpus
from pcpipe.corpus.batches import check_labels
from pcpipe.errors import InputError, UsageError
from pcpipe.evaluation.job import evaluate_shard, evaluate_stored
from pcpipe.evaluation.plan import FULL, Plan, Scorer
from pcpipe.evaluation.scores import Scores
from pcpipe.evaluation.summary import Summary
from pcpipe.evaluation.verdict import Row, deployment, doubt, main_rows, recommendation, verdict
from pcpipe.labels import Labelling
from pcpipe.runtime import Runtime, available_cpus
from pcpipe.tracking import Tracker
from pcpipe.workflows.arguments import (
    Names,
    PathLike,
    Resolutions,
    lasting_tracker,
    load_and_describe,
)
from pcpipe.workflows.evaluate.record import record
from pcpipe.workflows.evaluate.report import Evaluation
from pcpipe.workflows.evaluate.request import Comparison, chosen_protocols
from pcpipe.workflows.evaluate.run import Runner, check_classes, unseen, unsure, with_labels
from pcpipe.workflows.progress import log, report_rejects

FEW_GROUPS = 5  # With fewer, an interval says more about their number than about the samplers.


def evaluate(
    data: PathLike,
    task: Names | None = None,
    sampler: Names | None = None,
    res: Resolutions | None = None,
    *,
    protocol: Names | None = None,
    transfer: Names = (),
    retrain_net: str | None = None,
    epochs: int | None = None,
    seeds: int | None = None,
    tolerance: float | None = None,
    effort: float | None = None,
    split: str | None = None,
    points: int | None = None,
    max_points: int | None = None,
    allow_leak: bool = False,
    seed: int = 0,
    mesh_points: int | None = None,
    report: bool = True,
    device: str = "auto",
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | Tracker | None = None,
    **reading: Unpack[ReadFlags],
) -> Evaluation:
    """Score samplers, FPS and the full cloud, with 95% intervals and a `.verdict`.

    Without `task`, the score is label mIoU, which needs point labels but no network. The defaults
    are `random`, `fps` and the newest `sampler`, on clouds that were not trained on.
    A sampler may be a dataset made from `data`. If `data` is a dataset, the default is to score
    it as it is. `transfer` names other networks to score with; the protocol `retrain` trains fresh
    ones, with each of `seeds` seeds: by default three for scenes, and otherwise one.
    `split` may also be `all`. `points` draws each larger cloud down to that many first.
    `allow_leak` insists on using samples whose points give the answers away.
    """
    tracker = lasting_tracker(tracking_uri)
    settings = {
        "res": res,
        "seed": seed,
        "mesh_points": mesh_points,
        "max_points": max_points,
        **reading,
    }
    comparison = Comparison.find(
        tracker, data, task or (), transfer, sampler, effort=effort, **settings
    )
    protocols = chosen_protocols(protocol, bool(comparison.others))
    if seeds is not None and (seeds < 1 or "retrain" not in protocols):
        raise UsageError("--seeds must be at least 1, and is for --protocol retrain")
    _check(comparison, data, protocols, points, tolerance)

    with Runtime(address, workers, device if comparison.needs_torch else None) as runtime:
        corpus = Corpus.open(data, comparison.config, runtime.cluster)
        scored = unseen(corpus, split)
        if comparison.uses_labels:
            scored, probe = with_labels(corpus, scored, split)
            comparison = comparison.for_corpus(probe)
        plan = comparison.plan(corpus, device)
        runner = Runner(runtime, points, workers or (None if runtime.cluster else available_cpus()))
        notes = _check_networks(comparison, plan, corpus, "retrain" in protocols, allow_leak)
        if comparison.uses_labels:
            _check_labels(probe, plan)
        if plan.scorers:
            check_classes(scored.corpus, plan)
        if not runtime.has_address:
            load_and_describe(plan.job_models)
        if "retrain" in protocols and plan.sampled:
            from pcpipe.workflows.evaluate import retrain  # This imports torch.

            training = retrain.to_retrain_on(corpus, scored, plan)
            first = plan.scorers[0]
            recipe = retrain.fresh_recipe(first, training.corpus, retrain_net, epochs, seed, device)
            plan = retrain.with_retrained(runner, plan, training, recipe, seeds)
        function = evaluate_stored if comparison.is_alone else evaluate_shard
        scores = Scores.joined(runner.over_shards(function, plan, scored, "evaluate"))
        runner.finish()

    rows = _summarise(plan, scores, tolerance, data, comparison.config.labelling)
    if split is None and (splits := scored.corpus.reader.splits) and "classes" in rows[0]:
        notes.append(f"Scored the {next(iter(splits))} split. --split names another, or `all`.")
    rows.notes = [*notes, *rows.notes]
    if comparison.is_alone:
        rows.verdict = [f"To compare with FPS and the full clouds: --data CORPUS --sampler {data}"]
    params = {"protocols": protocols, "split": split or "unseen", "points": points, "seed": seed}
    views = [example.view for example in scores.worst] if report else None
    rows.run_id = record(tracker, comparison, params, scored.corpus, rows, views)
    return rows


def _check(
    comparison: Comparison,
    data: PathLike,
    protocols: Sequence[str],
    points: int | None,
    tolerance: float | None,
) -> None:
    if "retrain" in protocols and not comparison.guides:
        raise UsageError("the protocol retrain needs a network to retrain: --task NAME")
    if comparison.is_alone and ("retrain" in protocols or not comparison.classifies):
        raise UsageError(f"this needs the full clouds too; pass --data CORPUS --sampler {data}")
    if points is not None and (points < 1 or comparison.has_datasets):
        raise UsageError("--points must be at least 1, and cannot be used with a dataset")
    if tolerance is not None and not 0 <= tolerance < 1:
        raise UsageError(f"--tolerance is a share, as in 0.01 for one point, not {tolerance}")


def _check_networks(
    comparison: Comparison, plan: Plan, corpus: Corpus, retrains: bool, allow_leak: bool
) -> list[str]:
    """Refuse scores that cannot be had, or would mislead. Return a note on each leak allowed."""
    leaks = list(comparison.leaks(retrains))
    if plan.scorers and corpus.is_revealing_export:
        network = plan.scorers[0].name
        leaks.append(
            f"the points of {corpus.reader.root} give the answers away, which flatters {network}"
        )
    if leaks and not allow_leak:
        raise UsageError(f"{leaks[0]}; use another sampler, or insist with --allow-leak")
    return [f"Mind that {leak}." for leak in leaks]


def _check_labels(probe: Sequence[Cloud], plan: Plan) -> None:
    """Refuse labels that cannot be scored, by a few clouds and before any long work."""
    needs = [f"the sampler {each.name}" for each in plan.candidates if each.reads_labels]
    needs += [each.name for each in plan.scorers if each.file.card.segments_scenes]
    check_labels(probe, next(iter(needs), None) if plan.scorers else "evaluate without --task")
    plan.job_models.check_point_labels(probe)


def _summarise(
    plan: Plan, scores: Scores, tolerance: float | None, data: PathLike, labelling: Labelling
) -> Evaluation:
    report_rejects(scores.rejects)
    if tolerance is None:
        tolerance = plan.metrics[0].tolerance
    rows = Evaluation(Summary(plan, scores, tolerance, labelling).rows())
    if scores.left_out and not scores.categories:
        raise InputError(
            f"the models were trained or selected on all {scores.left_out:,} clouds to score in "
            f"{data}; use other clouds, or pass --split all for scores that are marked as flattered"
        )
    classes = [each["label"] for each in rows[0].get("classes", ())] if rows else []
    if scores.skipped and not scores.categories:
        raise InputError(f"every cloud to score in {data} has too few points; lower --min-points")
    if not rows or (classes and labelling.is_unclassified(scores.attributes, max(classes))):
        raise InputError(f"no cloud in {data} has the labels to be scored; try another --split")
    if unknown := len(scores.categories) - rows[0]["clouds"]:
        cause = (
            "that have no labels to score" if classes else "whose labels a network does not know"
        )
        log.warning(f"Left out {unknown:,} clouds {cause}.")
    rows.rejected, rows.notes = len(scores.rejects), list(_notes(plan, rows, scores))
    if 0 in classes and not labelling.map:
        hint = "Code 0 is scored as a class. If it means unlabelled, pass --ignore 0."
        rows.notes = [*rows.notes, hint]
    refusals = _withhold(plan, rows)
    for warning in (*rows.notes, *refusals.values()):
        log.warning(warning)
    trusted = [row for row in rows if _reference(row, rows) not in refusals]
    rows.verdict = [*refusals.values(), *verdict(trusted, tolerance, rows[0]["metric"])]
    if rows[0]["network"] not in refusals:
        rows.verdict = [
            *rows.verdict,
            *recommendation(rows, tolerance),
            *deployment(rows, tolerance),
        ]
    return rows


def _reference(row: Row, rows: Evaluation) -> str:
    """A retrained network is compared with the first one, and so stands or falls with it."""
    return rows[0]["network"] if row["protocol"] == "retrain" else row["network"]


def _full_rows(plan: Plan, rows: Evaluation) -> Iterator[tuple[Scorer, Row]]:
    full = {row["network"]: row for row in main_rows(rows) if row["sampler"] == FULL.sampler}
    return ((scorer, full[scorer.name]) for scorer in plan.scorers if scorer.name in full)


def _withhold(plan: Plan, rows: Evaluation) -> dict[str, str]:
    """For each network that fails on the full clouds, the line that replaces its verdict."""
    refusals = {
        scorer.name: f"No verdict from {scorer.name}: {cause}."
        for scorer, row in _full_rows(plan, rows)
        if (cause := doubt(scorer.file.card, row))
    }
    for row in rows:
        if "within_tolerance" in row and _reference(row, rows) in refusals:
            row["within_tolerance"] = None
    return refusals


def _notes(plan: Plan, rows: Evaluation, scores: Scores) -> Iterator[str]:
    """What a reader must know about the clouds that were scored."""
    clouds, trained, selected = (
        rows[0][k] for k in ("clouds", "trained_clouds", "selected_clouds")
    )
    if scores.left_out:
        yield f"Left out {scores.left_out:,} clouds that a model was trained or selected on."
    if scores.skipped:
        yield f"Left out {len(scores.skipped):,} clouds that have too few points."
    if trained:
        yield f"A model was trained on {trained:,} of the {clouds:,} clouds, which flatters it."
    if selected:
        yield (
            f"{selected:,} of the {clouds:,} clouds are validation clouds (val) that chose a "
            "model's best epoch, which flatters it a little. A test split would be unseen."
        )
    if (groups := rows[0].get("groups", FEW_GROUPS)) == 1:
        yield (
            "The figures are exact for these clouds. They come from a single scan or sequence, so "
            "no interval can say how others would fare."
        )
    elif groups < FEW_GROUPS:
        yield (
            f"The figures are exact for these clouds. They come from only {groups} scans or "
            "sequences, so the intervals, which speak for other scans, are wide."
        )
    yield from unsure(plan)
    for scorer, row in _full_rows(plan, rows):
        config = scorer.file.card.task_config()
        is_windowed = scorer.file.card.segments_scenes
        if (
            isinstance(config, BackboneConfig)
            and not is_windowed
            and row["res"] > 1.5 * config.points
        ):
            yield (
                f"{scorer.name} was trained on {config.points:,} points, and its neighbourhoods "
                f"are smaller in denser clouds. --points {config.points} scores it as trained."
            )
