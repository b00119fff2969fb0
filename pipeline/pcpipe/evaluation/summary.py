"""Reducing the statistics of every cloud to the rows of a result."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from pcpipe.evaluation.plan import (
    BASELINE,
    FULL,
    GAIN,
    ON_FPS,
    ON_FULL,
    Candidate,
    Case,
    Plan,
    Scorer,
    TrueLabels,
    bounds_of,
)
from pcpipe.evaluation.scores import COSTS, Scores
from pcpipe.labels import Labelling
from pcpipe.models.card import Use
from pcpipe.ops.confusion import Confusion
from pcpipe.tasks.intervals import Estimate, over_seeds
from pcpipe.tasks.metrics import Groups, Metric, SceneMIoU, is_known

Row = dict[str, Any]


class Summary:
    """All rows are over the same clouds: those whose right answer every scorer knows."""

    def __init__(self, plan: Plan, scores: Scores, tolerance: float, labelling: Labelling) -> None:
        self.plan, self.scores, self.tolerance = plan, scores, tolerance
        self.main, self.labelling = plan.metrics[0], labelling
        self.scorers: Sequence[Scorer | TrueLabels] = plan.scorers or [TrueLabels()]
        self.is_known = np.ones(len(scores.categories), bool)
        for (_, _, statistic), runs in scores.columns.items():
            if statistic == self.main.statistic:
                self.is_known &= is_known(np.concatenate(runs))
        classes, sources = np.array(scores.categories, str), np.array(scores.sources, object)
        self.groups = Groups(classes[self.is_known], sources[self.is_known])
        self.uses = np.array(scores.uses, int)[self.is_known]

    def rows(self) -> Iterator[Row]:
        if not self.is_known.any():
            return
        candidates = [Candidate(FULL.sampler, "", ()), *self.plan.candidates]
        for number, scorer in enumerate(self.scorers):
            if scorer.repeat:
                continue
            cases = [
                (candidate, case)
                for candidate in candidates
                for case in candidate.cases
                if scorer.trained_on in (None, case) and self._values(number, case) is not None
            ]
            figures = [[self._figures(n, case) for n in self._repeats(number)] for _, case in cases]
            for metric in dict.fromkeys(name for each in figures for name in each[0]):
                for (candidate, case), own in zip(cases, figures, strict=True):
                    if metric in own[0]:
                        yield self._row(number, candidate, case, metric, [x[metric] for x in own])

    def _repeats(self, number: int) -> list[int]:
        """A scorer, and those that differ from it only in their seed."""
        case = self.scorers[number].trained_on
        return [n for n, x in enumerate(self.scorers) if x.trained_on == case] if case else [number]

    def _figures(self, number: int, case: Case) -> dict[str, Estimate]:
        figures = {}
        for metric in self.plan.metrics:
            values = self._values(number, case, metric)
            if values is not None and metric.over_full:
                full = self._full(number, metric)
                values = None if full is None else values - full
            if values is not None:
                figures[metric.name] = metric.estimate(values, self.groups)
        # A backbone's own layers are FPS, so a layer inside it is compared with the full cloud.
        fps = Case(BASELINE, case.level) if case.level else FULL
        scorer, origins = self.scorers[number], [(x.trained_on, x.repeat) for x in self.scorers]
        rival = origins.index((fps, scorer.repeat)) if scorer.trained_on else number

        def add_gain(name: str, own: np.ndarray | None, rivals: np.ndarray | None) -> None:
            if case != fps and own is not None and rivals is not None:
                figures[name + GAIN] = self.main.difference(own, rivals, self.groups)

        add_gain(self.main.name, self._values(number, case), self._values(rival, fps))
        if not scorer.trained_on:
            return figures
        # A retrained network is also scored on ordinary inputs, against the one trained on FPS.
        on_own_samples, figures = figures, {}
        for ending, inputs in ((ON_FULL, FULL), (ON_FPS, fps)):
            if (own := self._values(number, inputs)) is None:
                continue
            figures[self.main.name + ending] = self.main.estimate(own, self.groups)
            add_gain(self.main.name + ending, own, self._values(rival, inputs))
        # A guide writes its answer into the points, so a score on its own samples must not lead.
        is_guided = any(candidate.needs_task for candidate in self.plan.candidates)
        return figures | on_own_samples if is_guided else on_own_samples | figures

    def _full(self, number: int, metric: Metric) -> np.ndarray | None:
        """A retrained network never learned from full clouds, so the main one stands in."""
        return self._values(0 if self.scorers[number].trained_on else number, FULL, metric)

    def _row(
        self, number: int, candidate: Candidate, case: Case, metric: str, by_seed: list[Estimate]
    ) -> Row:
        scorer, metrics = self.scorers[number], {each.name: each for each in self.plan.metrics}
        figure = over_seeds(by_seed, bounds_of(metric, metrics))
        is_own = scorer.flatters(candidate)
        row = {
            "sampler": case.sampler,
            "res": case.level.value if case.level else int(np.median(self.scores.sizes)),
            "protocol": "frozen" if is_own else scorer.protocol,
            "metric": metric,
            **{name: None if math.isnan(x) else x for name, x in figure._asdict().items()},
            "network": scorer.name,
            "own_network": is_own,
            "needs_task": candidate.needs_task,
            "reads_labels": candidate.reads_labels,
            "clouds": len(self.uses),
            "trained_clouds": int((self.uses == Use.TRAINED).sum()),
            "selected_clouds": int((self.uses == Use.SELECTED).sum()),
            "placement": "inside" if case != FULL and not case.level else "before",
        }
        if len(by_seed) > 1:
            row["by_seed"] = [each.value for each in by_seed]
        if metric != self.main.name:
            return row
        return row | _pooled([self._details(each, case) for each in self._repeats(number)])

    def _details(self, number: int, case: Case) -> Row:
        values, full = self._values(number, case), self._full(number, self.main)
        assert values is not None
        is_near: bool | None = None
        if case == FULL:
            is_near = True
        elif full is not None:
            is_near = self.main.is_within(values, full, self.groups, self.tolerance)
        seconds = None if case == FULL else self.scores.seconds.get(case)
        one_pass = self.scores.seconds.get(FULL)
        details = {
            "within_tolerance": is_near,
            "ms_per_cloud": None if seconds is None else 1000 * seconds / len(self.is_known),
            "forward_passes": seconds / one_pass if seconds and one_pass else None,
            "points_per_cloud": self._cost(case, "points"),
            "bytes_per_cloud": self._cost(case, "bytes"),
            "chamfer": self._cost(case, "chamfer", by_points=self.labelling.is_tiled),
            "hausdorff": self._cost(case, "hausdorff", by_points=self.labelling.is_tiled),
        }
        if not isinstance(self.main, SceneMIoU):
            return details | {"by_class": self.main.classes(values, self.groups)}
        classes = Confusion.total(values).rows()
        classes = [{"name": self.labelling.name_of(each["label"]), **each} for each in classes]
        if cost := self.scorers[number].cost:
            details |= {f"training_{name}": value for name, value in cost._asdict().items()}
        return details | {
            "by_class": {each["name"]: each["iou"] for each in classes},
            "classes": classes,
            "network_ms_per_cloud": self._cost(case, "network_ms", number),
            "network_bytes": self.scores.peaks.get((number, case)),
            "groups": len(set(self.groups.sources)),
        }

    def _cost(
        self, case: Case, name: str, number: int = COSTS, by_points: bool = False
    ) -> float | None:
        """A mean over clouds or, so that slivers of tiles do not dilute it, over their points."""
        values = self.scores.column(number, case, name)
        if values is None:
            return None
        weights = np.array(self.scores.sizes)[self.is_known] if by_points else None
        return float(np.average(values[self.is_known], weights=weights))

    def _values(self, number: int, case: Case, metric: Metric | None = None) -> np.ndarray | None:
        values = self.scores.column(number, case, (metric or self.main).statistic)
        return None if values is None else values[self.is_known]


def _pooled(by_seed: Sequence[Any]) -> Any:
    """Details over seeds: the mean of numbers that differ, and None where findings do."""
    first = by_seed[0]
    if all(each == first for each in by_seed):
        return first
    if isinstance(first, dict):
        return {key: _pooled([each[key] for each in by_seed]) for key in first}
    if isinstance(first, list):
        return [_pooled(each) for each in zip(*by_seed, strict=True)]
    return fmean(by_seed) if all(type(each) in (int, float) for each in by_seed) else None
