"""Which clouds an evaluation scores, and which it retrains on."""

from typing import NamedTuple

from pcpipe.corpus import Corpus
from pcpipe.errors import UsageError
from pcpipe.evaluation.plan import Plan
from pcpipe.model_file import ModelFile
from pcpipe.store import manifest
from pcpipe.training.spool import TEST_SHARE
from pcpipe.workflows.progress import log

MOST_RETRAINING_POINTS = 1 << 28  # All cases' samples are held in memory: 3 GiB.


class Subset(NamedTuple):
    corpus: Corpus
    lots: tuple[float, float] = (0.0, 1.0)
    """Only the clouds whose `lot` is in this range."""


def unseen(corpus: Corpus, split: str | None, plan: Plan) -> Subset:
    """A given split, or else the clouds that no model was trained on."""
    if split is not None:
        return Subset(corpus if split == "all" else corpus.only(split))
    if corpus.splits != {None}:
        has_only_validation = "test" not in corpus.splits and "val" in corpus.splits
        return Subset(corpus.only("val" if has_only_validation else "test"))
    files = (*plan.toolkit.task_files, *plan.toolkit.sampler_files)
    trained_on = [file.card.data for file in files if isinstance(file, ModelFile)]
    here = {corpus.fingerprint(), corpus.location_hash()}
    # A dataset does not say which corpus it came from, but its clouds draw the same lots.
    is_dataset = corpus.sources[0].path == manifest.FILE
    limits = [
        data.held_out_below
        for data in trained_on
        if data and data.held_out_below and (is_dataset or data.fingerprint in here)
    ]
    if limits:
        log.info("There are no splits, so scoring the clouds that training held out.")
    return Subset(corpus, (0.0, min(limits, default=1.0)))


def divide(whole: Corpus, scored: Subset, plan: Plan) -> tuple[Subset, Subset]:
    """The clouds to retrain on, and those to score, which are never the same."""
    if whole.splits == {None}:
        held_out = scored.lots[1] if scored.lots[1] < 1 else TEST_SHARE
        training, scored = Subset(whole, (held_out, 1.0)), Subset(whole, (0.0, held_out))
    else:
        name = whole.training_split
        if name in (scored.corpus.reader.splits or whole.splits):
            raise UsageError("retraining uses the train split, so --split must name another")
        training = Subset(whole.only(name))
    points = training.corpus.size * sum(case.res or 0 for case in plan.sampled)
    if points > MOST_RETRAINING_POINTS:
        raise UsageError(
            f"retraining would hold {points:,} sampled points, and the limit is "
            f"{MOST_RETRAINING_POINTS:,}; ask for fewer samplers or resolutions at a time"
        )
    return training, scored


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
