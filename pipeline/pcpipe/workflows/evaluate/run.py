"""Running an evaluation's shards, and first any retraining."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pcpipe.config.level import Level
from pcpipe.corpus import Corpus, Piece
from pcpipe.errors import UsageError
from pcpipe.evaluation.job import EvaluationJob
from pcpipe.evaluation.plan import Case, Plan, Scorer
from pcpipe.models.card import CloudSet, Use
from pcpipe.runtime import Runtime
from pcpipe.shards.plan import Shard, choose_part_rows, peak_bytes, plan_shards
from pcpipe.tasks.task import KINDS
from pcpipe.training.data import without_test_share
from pcpipe.training.retraining import Recipe, Sampled, collect_shard, retrain
from pcpipe.workflows.progress import bar, report_rejects

MOST_RETRAINING_POINTS = 1 << 28  # All cases' samples are held in memory: 3 GiB.
# Threads train one network at a time. From this many clouds times epochs, Ray is worth starting.
PARALLEL_FROM = 50_000

ShardFunction = Callable[[EvaluationJob, list[Piece]], Any]


class Subset(NamedTuple):
    corpus: Corpus
    allowed: Use
    """Only the clouds that no model made more use of than this."""


def unseen(corpus: Corpus, split: str | None) -> Subset:
    """A given split, or else the test clouds. Seen clouds count only where they are asked for."""
    if split is None and corpus.splits != {None}:
        has_only_validation = "test" not in corpus.splits and "val" in corpus.splits
        split = "val" if has_only_validation else "test"
    allowed = {"all": Use.TRAINED, "train": Use.TRAINED, "val": Use.SELECTED}
    chosen = corpus if split in (None, "all") else corpus.only(split)
    return Subset(chosen, allowed.get(split or "", Use.UNSEEN))


def unsure(plan: Plan) -> Iterator[str]:
    """A note for each model whose training clouds cannot be told by their content."""
    for name, card in plan.cards:
        if card.data and card.data.trained is None:
            yield (
                f"{name} is too old to record its training clouds, so they are presumed from "
                "splits and ids. Train it again to have them known by content."
            )
        elif card.data and card.data.trained and card.data.trained.ids_without_content:
            yield (
                f"{name} learned from a dataset that is too old to record its sources' content, so "
                "those clouds are known by id, and would be missed if renamed."
            )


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


def check_classes(corpus: Corpus, plan: Plan) -> None:
    """Refuse a corpus with none of the classes that a network predicts, or must be told."""
    cards = ((scorer, scorer.file.card) for scorer in plan.scorers)
    scorers = [
        scorer
        for scorer, card in cards
        if KINDS[card.task_config().kind].labels_clouds or card.settings.get("categories")
    ]
    if not scorers:
        return
    found = {cloud.category for cloud in corpus.probe()} | set(corpus.reader.classes)
    for scorer in scorers:
        known = scorer.file.card.classes
        if found.isdisjoint(known):
            has = ", ".join(sorted(filter(None, found))[:3]) or "no labels"
            raise UsageError(
                f"{scorer.name} knows {len(known)} classes, {', '.join(known[:3])}, ..., but the "
                f"corpus has {has}; classes are matched by name, from folders, shape_names.txt or "
                "a CSV, and `add-task` takes them with --classes"
            )


def _run_shard(shared: tuple[ShardFunction, EvaluationJob], shard: Shard) -> dict[str, Any]:
    function, job = shared
    return {shard.key: function(job, shard.pieces)}


@dataclass(frozen=True)
class Runner:
    runtime: Runtime
    points: int | None

    def over_shards(
        self, function: ShardFunction, plan: Plan, clouds: Subset, title: str
    ) -> Iterator[Any]:
        """Yield what `function` makes of each shard's pieces, in the corpus's order."""
        corpus = clouds.corpus
        job = EvaluationJob(corpus.reader, plan, clouds.allowed, self.points)
        levels = [case.level for case in plan.sampled if case.level] or [Level.of(1)]
        rows = choose_part_rows(corpus.sources, levels, runs_network=True)
        planned = enumerate(plan_shards(corpus.sources, rows))
        shards = [Shard(str(number), pieces) for number, pieces in planned]
        memory = peak_bytes(corpus.sources, corpus.reader.options)
        results = self.runtime.map(
            _run_shard, (function, job), shards, len(corpus.sources), memory=memory
        )
        arrived: dict[str, Any] = {}
        with closing(results), bar(title, corpus.size, "clouds") as progress:
            for shard in shards:
                while shard.key not in arrived:
                    arrived.update(next(results))
                progress.update(shard.inputs)
                yield arrived.pop(shard.key)

    def with_retrained(self, plan: Plan, clouds: Subset, recipe: Recipe) -> Plan:
        """`plan` with a retrained scorer for each sampler and level.

        Without splits, they leave a share of the clouds to be scored.
        """
        collected = list(self.over_shards(collect_shard, plan, clouds, "sample for training"))
        report_rejects([reject for shard in collected for reject in shard.rejects])
        if not any(runs for shard in collected for runs in shard.samples.values()):
            raise UsageError("there are no clouds to retrain on; a dataset needs its train split")
        first = Sampled.joined(
            [run for shard in collected for run in shard.samples[plan.sampled[0]]]
        )
        rows = np.sort(without_test_share(first.uses, first.draws, clouds.corpus.splits == {None}))
        retrained_on = CloudSet.of(first.keys[rows])
        del first

        def samples_of(case: Case) -> Sampled:
            runs = [run for shard in collected for run in shard.samples.pop(case)]
            return Sampled.joined(runs).take(rows)

        items = ((case, samples_of(case)) for case in plan.sampled)
        if len(plan.sampled) > 1 and clouds.corpus.size * recipe.config.epochs >= PARALLEL_FROM:
            self.runtime.prefer_processes()
        files = {}
        with bar("retrain", len(plan.sampled), "networks") as progress:
            for case, file in self.runtime.each(retrain, recipe, items, on_device=True):
                files[case] = file
                progress.update()
        name = f"a fresh {recipe.architecture}"
        fresh = (Scorer(name, files[case], "retrain", case) for case in plan.sampled)
        return replace(plan, scorers=(*plan.scorers, *fresh), retrained_on=retrained_on)
