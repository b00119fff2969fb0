"""The protocol `retrain`: a fresh network for each sampler and level."""

from dataclasses import replace
from typing import Any

import numpy as np

from pcpipe.config import NETWORKS
from pcpipe.config.loading import kind_of_preset, resolve
from pcpipe.config.networks import SceneNetConfig
from pcpipe.corpus import Corpus
from pcpipe.errors import UsageError
from pcpipe.evaluation.plan import BASELINE, Case, Plan, Scorer
from pcpipe.models.card import CloudSet, Use
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.run import run_sampler
from pcpipe.tasks.task import KINDS
from pcpipe.training.data import without_test_share
from pcpipe.training.retraining import Item, Recipe, collect_shard, retrain, retrain_item
from pcpipe.training.scene_retraining import collect_scenes, retrain_on_scenes
from pcpipe.workflows.arguments import given
from pcpipe.workflows.evaluate.run import Runner, Subset
from pcpipe.workflows.progress import bar, report_rejects
from pcpipe.workflows.train.scenes import fitted

MOST_RETRAINING_POINTS = 1 << 28  # All cases' samples are held in memory: 3 GiB.
# Threads train one network at a time. From this many clouds times epochs, Ray is worth starting.
PARALLEL_FROM = 50_000
OBJECT_POINTS = 256  # Those of a typical sample of an object.
SCENE_SEEDS = 3  # Few scenes leave much to the luck of training.
SCENE_WINDOWS = 1 / 8  # Of the recipe's in each epoch, since samples are about that much smaller.


def fresh_recipe(
    task: Scorer, corpus: Corpus, preset: str | None, epochs: int | None, seed: int, device: str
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
        if isinstance(config, SceneNetConfig):
            config = fitted(replace(config, part_labels=None), corpus.probe(), (), is_sampled=True)
    if isinstance(config, SceneNetConfig):
        windows = max(config.batch_size, round(SCENE_WINDOWS * config.windows))
        config = replace(config, windows=windows, levels=("100%",), samplers=(BASELINE,), grid=0)
    # Never the first network's seed, which would start this one from the same weights.
    config = replace(config, **given(epochs=epochs, seed=(config.seed + seed + 1) % 2**32))
    return Recipe(architecture, config, card, device)


def to_retrain_on(whole: Corpus, scored: Subset, plan: Plan) -> Subset:
    """The clouds that fresh networks may learn from. Those that they do are never scored."""
    training = Subset(whole, Use.TRAINED)
    if whole.splits != {None}:
        name = whole.training_split
        if name in (taken := scored.corpus.reader.splits or whole.splits):
            raise UsageError("retraining uses the train split, so --split must name another")
        # Scenes are too few to spare some of `train` for choosing the best epoch.
        validating = {"val"} - taken if plan.segments_scenes else ()
        training = Subset(whole.only(name, *validating), Use.TRAINED)
    points = training.corpus.size * _points_a_cloud(training.corpus, plan)
    if points > MOST_RETRAINING_POINTS:
        raise UsageError(
            f"retraining would hold {points:,} sampled points, and the limit is "
            f"{MOST_RETRAINING_POINTS:,}; ask for fewer samplers or resolutions at a time"
        )
    return training


def _points_a_cloud(corpus: Corpus, plan: Plan) -> int:
    """About how many all cases keep together. A few scenes show what a share or a spacing keeps."""
    levels = [case.level for case in plan.sampled if case.level]
    if not plan.segments_scenes:
        return sum(level.count for level in levels)
    batches = [CloudBatch.of([cloud]) for cloud in corpus.probe()]
    found = run_sampler(BUILT_IN[BASELINE], batches, levels, measure=False, most=plan.max_points)
    return sum(sample.rows.size for samples in found for sample in samples) // len(batches)


def with_retrained(
    runner: Runner, plan: Plan, clouds: Subset, recipe: Recipe, seeds: int | None
) -> Plan:
    """`plan` with a retrained scorer for each sampler, level and seed.

    Without splits, they leave a share of the clouds to be scored.
    """
    is_for_scenes = plan.segments_scenes
    collect = collect_scenes if is_for_scenes else collect_shard
    collected = list(runner.over_shards(collect, plan, clouds, "sample for training"))
    report_rejects([reject for shard in collected for reject in shard.rejects])
    if not any(runs for shard in collected for runs in shard.samples.values()):
        raise UsageError("there are no clouds to retrain on; a dataset needs its train split")

    def samples_of(case: Case) -> Any:
        runs = [run for shard in collected for run in shard.samples[case]]
        return runs[0].joined(runs)

    first = samples_of(plan.sampled[0])
    rows = np.sort(without_test_share(first.uses, first.draws, clouds.corpus.splits == {None}))
    if not len(rows):
        raise UsageError("no training cloud has the labels to retrain on")
    retrained_on = CloudSet.of(first.keys[rows])
    del first

    repeats = range(seeds or (SCENE_SEEDS if is_for_scenes else 1))
    wanted = [(case, repeat) for case in plan.sampled for repeat in repeats]
    items = (Item(case, repeat, samples_of(case).take(rows)) for case, repeat in wanted)
    size = recipe.config.epochs * clouds.corpus.size
    if isinstance(config := recipe.config, SceneNetConfig):  # A window counts as several objects.
        size = config.epochs * config.windows * config.points // OBJECT_POINTS
    if len(wanted) > 1 and size >= PARALLEL_FROM:
        runner.runtime.prefer_processes()
    shared, done = (retrain_on_scenes if is_for_scenes else retrain, recipe), {}
    with bar("retrain", len(wanted), "networks") as progress:
        for key, retrained in runner.runtime.each(retrain_item, shared, items, on_device=True):
            done[key] = retrained
            progress.update()
    name = f"a fresh {recipe.architecture}"
    fresh = (Scorer(name, done[key].file, "retrain", *key, done[key].cost) for key in wanted)
    return replace(plan, scorers=(*plan.scorers, *fresh), retrained_on=retrained_on)
