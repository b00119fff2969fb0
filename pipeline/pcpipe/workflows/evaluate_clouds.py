"""Which clouds an evaluation scores, and which it retrains on."""

from collections.abc import Iterator
from typing import NamedTuple

from pcpipe.corpus import Corpus
from pcpipe.errors import UsageError
from pcpipe.evaluation.plan import Plan
from pcpipe.model_file import Use

MOST_RETRAINING_POINTS = 1 << 28  # All cases' samples are held in memory: 3 GiB.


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
    points = training.corpus.size * sum(case.res or 0 for case in plan.sampled)
    if points > MOST_RETRAINING_POINTS:
        raise UsageError(
            f"retraining would hold {points:,} sampled points, and the limit is "
            f"{MOST_RETRAINING_POINTS:,}; ask for fewer samplers or resolutions at a time"
        )
    return training


def check_classes(corpus: Corpus, plan: Plan) -> None:
    """Of the networks that name a cloud's class, or that a user says must be told it."""
    cards = ((judge, judge.file.card) for judge in plan.judges)
    judges = [
        judge
        for judge, card in cards
        if card.task_config().kind == "classify" or card.settings.get("categories")
    ]
    if not judges:
        return
    found = {cloud.category for cloud in corpus.probe()} | set(corpus.reader.classes)
    for judge in judges:
        known = judge.file.card.classes
        if found.isdisjoint(known):
            has = ", ".join(sorted(filter(None, found))[:3]) or "no labels"
            raise UsageError(
                f"{judge.name} knows {len(known)} classes, {', '.join(known[:3])}, ..., but the "
                f"corpus has {has}; classes are matched by name, from folders, shape_names.txt or "
                "a CSV, and `add-task` takes them with --classes"
            )
