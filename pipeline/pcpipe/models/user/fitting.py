"""Scoring a user's model on a few labelled clouds, to find the axes, frame and classes it knows.

A *case* is one object, or one window of a scene. A model's answers to it are a table that counts,
for each true class and each of its outputs, the points or objects that got that output.
"""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import bdtrc

from pcpipe.cloud import Cloud
from pcpipe.config.user import METRIC_FRAMES, SCALED_FRAMES, UserConfig
from pcpipe.errors import UsageError
from pcpipe.tasks.task import Task

SIGNIFICANCE = 0.01  # Of a sign test over the cases. It is strict, as dozens of ways are tried.
LEAST_GAIN = 0.03
USUAL_CASES = 120
MATCH_DISCOUNT = 2 / 3  # Outputs are likelier to be in a named order than in any other.
# The share of the cases that each round scores. A quarter of the ways go on to the next.
ROUNDS = (1 / 8, 3 / 8, 1)
# A scene has no front, so only the axis that points up is in question.
UP_AXES = (("x", "y", "z"), ("x", "z", "-y"), ("z", "x", "y"))

Order = tuple[int, ...]
"""For each output, the true class that it stands for, or -1 for none."""


class Case(NamedTuple):
    cloud: Cloud
    """Float32 points. A window is in metres."""
    truth: np.ndarray
    """The true class, from 0 up, of the cloud [1] or of each point [N], where -1 is unknown."""


class Way(NamedTuple):
    config: UserConfig
    order: str
    """The name of the order that its outputs are read in."""
    score: float
    """The mean over the classes of the share that is answered rightly."""


class Fit(NamedTuple):
    given: Way
    best: Way
    """It is `given`, unless another way is clearly better."""
    chosen: Way
    """The best way that has a named order, and leaves the stated settings as they are."""
    matched: Order | None
    """The order that the answers suggest, if it beats all named ones. `best` is scored in it."""


def rotations() -> list[tuple[str, ...]]:
    """The 24 values of `axes` that turn a cloud without mirroring it."""
    found = []
    for order, signs in itertools.product(
        itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)
    ):
        if np.linalg.det(np.eye(3)[list(order)]) * math.prod(signs) > 0:
            named = zip(order, signs, strict=True)
            found.append(tuple(("-" if sign < 0 else "") + "xyz"[axis] for axis, sign in named))
    return found


class Fitting:
    """Tries ways of calling one model. The first of the named `orders` is the one given."""

    def __init__(
        self,
        task_for: Callable[[UserConfig], Task],
        cases: Sequence[Case],
        orders: Mapping[str, Order],
    ) -> None:
        self._task_for, self._cases, self._orders = task_for, cases, orders
        self.usual = min(len(cases), USUAL_CASES)
        """How many cases give a score. The rest only decide between two close ways."""
        self._given_order = next(iter(orders))
        self._outputs = len(orders[self._given_order])
        self._classes = 1 + max(int(case.truth.max()) for case in cases)
        self._tables: dict[tuple[object, ...], list[np.ndarray]] = {}

    def fit(self, config: UserConfig, stated: Collection[str]) -> Fit:
        """`stated` may hold `axes`, `normalise` and `classes`."""
        given, found = self._way(config, [self._given_order]), self._search(config, ())
        best = self._if_better(self._way(found, self._orders), given)
        usual, matched = self._orders[best.order], None
        held_out = self._held_out_scores(self._answers(found), usual)
        if _is_clearly_better(held_out, self._scores(self._answers(best.config), usual), 0.05):
            matched = _matched(self._answers(found).sum(axis=0), usual)
            best = Way(found, given.order, float(held_out.sum()))
        own = self._search(config, stated)
        orders = [given.order] if matched or "classes" in stated else self._orders
        return Fit(given, best, self._if_better(self._way(own, orders), given), matched)

    def _search(self, config: UserConfig, fixed: Collection[str]) -> UserConfig:
        """For objects, choose the axes, then the frame, and under a new frame the axes again."""

        def vary(start: UserConfig, **choices: Sequence[Any]) -> UserConfig:
            free = {name: values for name, values in choices.items() if name not in fixed}
            changes = (
                dict(zip(free, each, strict=True)) for each in itertools.product(*free.values())
            )
            ways = (replace(start, **change) for change in changes)
            return self._race(start, [way for way in ways if way != start])

        if config.kind == "scene":
            # A wrong axis can make up for a wrong height, so the two are chosen together.
            frames = METRIC_FRAMES if config.voxel_size else (*SCALED_FRAMES, *METRIC_FRAMES)
            return vary(config, axes=UP_AXES, normalise=frames)
        turned = vary(config, axes=rotations())
        framed = vary(turned, normalise=(*SCALED_FRAMES, "centre", "none"))
        return turned if framed is turned else vary(framed, axes=rotations())

    def _race(self, start: UserConfig, rivals: list[UserConfig]) -> UserConfig:
        """The best of the `rivals`, by successive halving, if it is clearly better than `start`."""
        if not rivals:
            return start
        for share in ROUNDS:
            count = max(4, round(share * self.usual))
            rivals.sort(key=lambda each: -self._merit(each, count).sum())
            if share < 1:
                del rivals[max(2, math.ceil(len(rivals) / 4)) if len(rivals) > 2 else 1 :]
        if not _is_clearly_better(self._merit(rivals[0], count), self._merit(start, count)):
            return start
        # A cloud that faces backwards fools a model in only some classes, so more cases decide.
        while len(rivals) > 1 and count < len(self._cases):
            if _is_clearly_better(self._merit(rivals[0], count), self._merit(rivals[1], count)):
                break
            count *= 2
            rivals.sort(key=lambda each: -self._merit(each, count).sum())
        return rivals[0]

    def _merit(self, config: UserConfig, count: int) -> np.ndarray:
        """The first cases' scores in whichever order suits them best, known or not."""
        tables = self._answers(config, count)
        named = max((self._scores(tables, order) for order in self._orders.values()), key=np.sum)
        matched = self._held_out_scores(tables, self._orders[self._given_order])
        return max(named, MATCH_DISCOUNT * matched, key=np.sum)

    def _way(self, config: UserConfig, orders: Collection[str]) -> Way:
        tables = self._answers(config)
        scores = {name: self._scores(tables, self._orders[name]) for name in orders}
        name = max(scores, key=lambda name: scores[name].sum())
        if not _is_clearly_better(scores[name], scores[self._given_order]):
            name = self._given_order
        return Way(config, name, float(scores[name].sum()))

    def _if_better(self, way: Way, given: Way) -> Way:
        own, others = (
            self._scores(self._answers(w.config), self._orders[w.order]) for w in (way, given)
        )
        return way if _is_clearly_better(own, others) else given

    def _answers(self, config: UserConfig, count: int | None = None) -> np.ndarray:
        """[cases, classes, outputs] for the first cases, weighted so that the classes are equal."""
        count = min(count or self.usual, len(self._cases))
        known = self._tables.setdefault((config.axes, config.normalise), [])
        if waiting := self._cases[len(known) : count]:
            task = self._task_for(config)
            try:
                known.extend(self._table(task, case) for case in waiting)
            except UsageError:
                if len(self._tables) == 1:  # This is the way that was given, which must work.
                    raise
                known.extend(np.zeros((count - len(known), self._classes, self._outputs)))
        tables = np.array(known[:count])
        totals = np.zeros(self._classes)
        for case in self._cases[:count]:
            totals += np.bincount(case.truth[case.truth >= 0], minlength=self._classes)
        return tables / (totals.clip(min=1) * np.count_nonzero(totals))[:, None]

    def _table(self, task: Task, case: Case) -> np.ndarray:
        cloud, table = case.cloud, np.zeros((self._classes, self._outputs))
        if task.segments_scenes:
            answers = task.segment(cloud.xyz, cloud.attributes)
        else:
            scores = task.predict(cloud.xyz[None], [cloud.attributes], [cloud.category or ""])
            best = scores.argmax(dim=-1).masked_fill(scores.isnan().any(dim=-1), -1)
            answers = best.flatten().numpy()
        counts = (case.truth >= 0) & (answers >= 0)
        np.add.at(table, (case.truth[counts], answers[counts]), 1)
        return table

    def _held_out_scores(self, tables: np.ndarray, usual: Order) -> np.ndarray:
        """Each case's score in the order that suits all the other cases best."""
        total = tables.sum(axis=0)
        return np.array(
            [self._scores(own[None], _matched(total - own, usual))[0] for own in tables]
        )

    @staticmethod
    def _scores(tables: np.ndarray, order: Order) -> np.ndarray:
        """Each case's share of the score."""
        outputs = np.flatnonzero(np.array(order) >= 0)
        return tables[:, np.array(order)[outputs], outputs].sum(axis=1)


def _matched(table: np.ndarray, usual: Order) -> Order:
    """The order with the most right answers in `table`, which in a tie stays with the `usual`."""
    is_usual = np.arange(len(table))[:, None] == np.array(usual)
    classes, outputs = linear_sum_assignment(table + 1e-9 * is_usual, maximize=True)
    order = np.full(len(usual), -1)
    order[outputs] = classes
    return tuple(order.tolist())


def _is_clearly_better(scores: np.ndarray, others: np.ndarray, level: float = SIGNIFICANCE) -> bool:
    gains = scores - others
    wins, losses = (gains > 1e-12).sum(), (gains < -1e-12).sum()
    return bool(gains.sum() >= LEAST_GAIN and bdtrc(wins - 1, wins + losses, 0.5) < level)
