"""Running an evaluation's shards."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level
from pcpipe.corpus import Corpus, Piece
from pcpipe.errors import UsageError
from pcpipe.evaluation.job import EvaluationJob
from pcpipe.evaluation.plan import Plan
from pcpipe.models.card import GUIDED, Guidance, Use
from pcpipe.runtime import Runtime
from pcpipe.shards.plan import MOST_PARTS, Shard, choose_part_rows, peak_bytes, plan_shards
from pcpipe.workflows.evaluate.kept import KeptShards
from pcpipe.workflows.evaluate.pace import Pace, Timed, paced
from pcpipe.workflows.progress import bar, log

SEARCHED_ROWS = 16
WORTH_KEEPING_SECONDS = 1.0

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


def with_labels(corpus: Corpus, scored: Subset, split: str | None) -> tuple[Subset, list[Cloud]]:
    """The clouds to score, and a few of them. Benchmarks withhold the labels of `test`."""
    probe = scored.corpus.probe()
    has_labels = any(cloud.labelling.find(cloud.attributes) for cloud in probe)
    if has_labels or split is not None or not {"test", "val"} <= corpus.splits:
        return scored, probe
    scored = unseen(corpus, "val")
    return scored, scored.corpus.probe()


def unsure(plan: Plan) -> Iterator[str]:
    """A note for each model whose training clouds cannot be told by their content."""
    for name, card in plan.cards:
        if card.data and card.data.trained is None:
            yield (
                f"{name} is too old to record its training clouds, so they are presumed from "
                "splits and ids. Train it again to have them known by content."
            )
        elif card.labelling and card.labelling["is_tiled"]:
            continue  # It knows its tiles by their content, and their scans by path as well.
        elif card.data and card.data.trained and card.data.trained.ids_without_content:
            yield (
                f"{name} learned from a dataset that is too old to record its sources' content, so "
                "those clouds are known by id, and would be missed if renamed."
            )


def check_classes(corpus: Corpus, plan: Plan) -> None:
    """Refuse a corpus with none of the classes that a network predicts, or must be told."""
    from pcpipe.tasks.task import KINDS  # This imports torch.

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


def _run_shard(shared: tuple[ShardFunction, EvaluationJob, str], shard: Shard) -> Timed:
    function, job, pace = shared
    job.plan.job_models.load_for_shard()  # Loading is no part of the pace.
    return paced(pace, shard, partial(function, job, shard.pieces))


@dataclass(frozen=True)
class Runner:
    runtime: Runtime
    points: int | None
    workers: int | None = None
    """How many shards run at once, if that is known."""
    _kept: list[KeptShards] = field(default_factory=list)

    def over_shards(
        self, function: ShardFunction, plan: Plan, clouds: Subset, title: str
    ) -> Iterator[Any]:
        """Yield what `function` makes of each shard's pieces, in the corpus's order."""
        corpus, is_tiled = clouds.corpus, bool(clouds.corpus.reader.options.tile)
        job = EvaluationJob(corpus.reader, plan, clouds.allowed, self.points)
        levels = [case.level for case in plan.sampled if case.level] or [Level.of(1)]
        rows = choose_part_rows(corpus.sources, levels, plan.job_models.needs_torch, is_tiled)
        # Without splits, the clouds that models saw are left out only as the shards read them.
        skips = corpus.splits == {None} and any(card.data for _, card in plan.cards)
        if searches := _searches(plan):
            rows = min(rows, _searched_rows(corpus.size, skips))
        planned = enumerate(plan_shards(corpus.sources, rows, is_tiled))
        shards = [Shard(str(number), pieces) for number, pieces in planned]

        kept = KeptShards(job, corpus.sources, title, rows)
        self._kept.append(kept)
        arrived = kept.load()
        missing = [shard for shard in shards if shard.key not in arrived]
        if done := sum(shard.inputs for shard in shards if shard.key in arrived):
            log.info(f"Going on from an interrupted run, which finished {done:,} clouds.")
        memory = peak_bytes(corpus.sources, corpus.reader.options)
        workers = self.workers and min(self.workers, len(missing))
        with bar(title, corpus.size, "clouds", done) as progress:
            pace = Pace(progress, searches, workers, skips)
            results = self.runtime.map(
                _run_shard, (function, job, pace.name), missing, len(corpus.sources), memory=memory
            )
            with closing(results):
                for shard in shards:
                    while shard.key not in arrived:
                        finished, result, seconds = next(results)
                        arrived[finished.key] = result
                        if searches or seconds >= WORTH_KEEPING_SECONDS:
                            kept.save(finished.key, result)
                        pace.report(finished, finished.inputs, seconds)
                    yield arrived.pop(shard.key)

    def finish(self) -> None:
        """Remove what was kept for a rerun."""
        for kept in self._kept:
            kept.remove()


def _searches(plan: Plan) -> int:
    """How many guided samples each cloud takes."""
    guided = (each for each in plan.candidates if isinstance(each.source, Guidance))
    return sum(len(each.levels) for each in guided if each.name == GUIDED)


def _searched_rows(clouds: int, skips: bool) -> int:
    """Searches are slow, so a shard has about one batch of them, unless that makes very many."""
    rows = SEARCHED_ROWS * (8 if skips else 1)
    return rows * math.ceil(clouds / rows / MOST_PARTS)
