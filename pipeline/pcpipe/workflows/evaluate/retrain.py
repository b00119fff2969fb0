"""The protocol `retrain`: a fresh network for each sampler and level."""

from dataclasses import replace

import numpy as np

from pcpipe.config import NETWORKS
from pcpipe.config.loading import kind_of_preset, resolve
from pcpipe.corpus import Corpus
from pcpipe.errors import UsageError
from pcpipe.evaluation.plan import Case, Plan, Scorer
from pcpipe.models.card import CloudSet, Use
from pcpipe.tasks.task import KINDS
from pcpipe.training.data import without_test_share
from pcpipe.training.retraining import Recipe, Sampled, collect_shard, retrain
from pcpipe.workflows.arguments import given
from pcpipe.workflows.evaluate.run import Runner, Subset
from pcpipe.workflows.progress import bar, report_rejects

MOST_RETRAINING_POINTS = 1 << 28  # All cases' samples are held in memory: 3 GiB.
# Threads train one network at a time. From this many clouds times epochs, Ray is worth starting.
PARALLEL_FROM = 50_000


def fresh_recipe(
    task: Scorer, preset: str | None, epochs: int | None, seed: int, device: str
) -> Recipe:
    """The task network's own architecture and settings or, for a user's model, a built-in one's."""
    card, config = task.file.card, task.file.card.task_config()
    architecture = card.architecture
    if preset or architecture not in NETWORKS:
        preset = preset or KINDS[config.kind].default_preset
        architecture = kind_of_preset(preset, NETWORKS) or preset
        fresh = resolve(NETWORKS, architecture, preset, None, {})
        if fresh.kind != config.kind:
            raise UsageError(f"{preset} cannot {config.kind}; check --retrain-net")
        config = replace(fresh, part_labels=config.part_labels)
    # Never the first network's seed, which would start this one from the same weights.
    config = replace(config, **given(epochs=epochs, seed=(config.seed + seed + 1) % 2**32))
    return Recipe(architecture, config, card, device)


def to_retrain_on(whole: Corpus, scored: Subset, plan: Plan) -> Subset:
    """The clouds that fresh networks may learn from. Those that they do are never scored."""
    training = Subset(whole, Use.TRAINED)
    if whole.splits != {None}:
        name = whole.training_split
        if name in (scored.corpus.reader.splits or whole.splits):
            raise UsageError("retraining uses the train split, so --split must name another")
        training = Subset(whole.only(name), Use.TRAINED)
    points = training.corpus.size * sum(case.level.count for case in plan.sampled if case.level)
    if points > MOST_RETRAINING_POINTS:
        raise UsageError(
            f"retraining would hold {points:,} sampled points, and the limit is "
            f"{MOST_RETRAINING_POINTS:,}; ask for fewer samplers or resolutions at a time"
        )
    return training


def with_retrained(runner: Runner, plan: Plan, clouds: Subset, recipe: Recipe) -> Plan:
    """`plan` with a retrained scorer for each sampler and level.

    Without splits, they leave a share of the clouds to be scored.
    """
    collected = list(runner.over_shards(collect_shard, plan, clouds, "sample for training"))
    report_rejects([reject for shard in collected for reject in shard.rejects])
    if not any(runs for shard in collected for runs in shard.samples.values()):
        raise UsageError("there are no clouds to retrain on; a dataset needs its train split")
    first = Sampled.joined([run for shard in collected for run in shard.samples[plan.sampled[0]]])
    rows = np.sort(without_test_share(first.uses, first.draws, clouds.corpus.splits == {None}))
    retrained_on = CloudSet.of(first.keys[rows])
    del first

    def samples_of(case: Case) -> Sampled:
        runs = [run for shard in collected for run in shard.samples.pop(case)]
        return Sampled.joined(runs).take(rows)

    items = ((case, samples_of(case)) for case in plan.sampled)
    if len(plan.sampled) > 1 and clouds.corpus.size * recipe.config.epochs >= PARALLEL_FROM:
        runner.runtime.prefer_processes()
    files = {}
    with bar("retrain", len(plan.sampled), "networks") as progress:
        for case, file in runner.runtime.each(retrain, recipe, items, on_device=True):
            files[case] = file
            progress.update()
    name = f"a fresh {recipe.architecture}"
    fresh = (Scorer(name, files[case], "retrain", case) for case in plan.sampled)
    return replace(plan, scorers=(*plan.scorers, *fresh), retrained_on=retrained_on)
