"""From every cloud's measures to the rows of a result."""

import math
from collections.abc import Iterator, Sequence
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
)
from pcpipe.evaluation.scores import COSTS, Scores
from pcpipe.models.card import Use
from pcpipe.tasks.intervals import Estimate
from pcpipe.tasks.metrics import Groups, Metric, is_known

Row = dict[str, Any]


class Summary:
    """All rows are over the same clouds: those whose right answer every judge knows."""

    def __init__(
        self, plan: Plan, scores: Scores, metrics: Sequence[Metric], tolerance: float
    ) -> None:
        self.plan, self.scores, self.metrics, self.tolerance = plan, scores, metrics, tolerance
        self.main = metrics[0]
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
        for number, scorer in enumerate(self.plan.scorers):
            cases = [
                (candidate, case)
                for candidate in candidates
                for case in candidate.cases
                if scorer.trained_on in (None, case) and self._values(number, case) is not None
            ]
            figures = [self._figures(number, scorer, case) for _, case in cases]
            for metric in dict.fromkeys(name for each in figures for name in each):
                for (candidate, case), own in zip(cases, figures, strict=True):
                    if metric in own:
                        yield self._row(number, scorer, candidate, case, metric, own[metric])

    def _figures(self, number: int, scorer: Scorer, case: Case) -> dict[str, Estimate]:
        figures = {}
        for metric in self.metrics:
            values = self._values(number, case, metric)
            subtracted = self._full(number, metric) if metric.over_full else 0
            if values is not None and subtracted is not None:
                figures[metric.name] = metric.estimate(values - subtracted, self.groups)
        own, baseline = self._values(number, case), self._baseline(number, scorer, case)
        assert own is not None
        if baseline is not None:
            figures[self.main.name + GAIN] = self.main.difference(own, baseline, self.groups)
        if not scorer.trained_on:
            return figures
        # A guide writes its answer into the points, so a score on its own samples must not lead.
        ordinary = self._on_ordinary_inputs(number, case)
        is_guided = any(candidate.needs_task for candidate in self.plan.candidates)
        return ordinary | figures if is_guided else figures | ordinary

    def _on_ordinary_inputs(self, number: int, case: Case) -> dict[str, Estimate]:
        """A retrained network's scores, and its gains over the one that learned from FPS."""
        fps, figures = Case(BASELINE, case.res), {}
        rival = [scorer.trained_on for scorer in self.plan.scorers].index(fps)
        for ending, inputs in ((ON_FULL, FULL), (ON_FPS, fps)):
            own, rivals = self._values(number, inputs), self._values(rival, inputs)
            assert own is not None
            assert rivals is not None
            figures[self.main.name + ending] = self.main.estimate(own, self.groups)
            if case != fps:
                figures[self.main.name + ending + GAIN] = self.main.difference(
                    own, rivals, self.groups
                )
        return figures

    def _baseline(self, number: int, scorer: Scorer, case: Case) -> np.ndarray | None:
        """What FPS scores in the same place. A backbone's own layers are FPS."""
        if case == FULL or case.sampler == BASELINE:
            return None
        fps = Case(BASELINE, case.res) if case.res else FULL
        if scorer.trained_on:
            number = [each.trained_on for each in self.plan.scorers].index(fps)
        return self._values(number, fps)

    def _full(self, number: int, metric: Metric) -> np.ndarray | None:
        """A retrained network never learned from full clouds, so the main one stands in."""
        return self._values(0 if self.plan.scorers[number].trained_on else number, FULL, metric)

    def _row(
        self,
        number: int,
        scorer: Scorer,
        candidate: Candidate,
        case: Case,
        metric: str,
        figure: Estimate,
    ) -> Row:
        is_own = scorer.shaped(candidate)
        row = {
            "sampler": case.sampler,
            "res": case.res or int(np.median(self.scores.sizes)),
            "protocol": "frozen" if is_own else scorer.protocol,
            "metric": metric,
            **{name: None if math.isnan(x) else x for name, x in figure._asdict().items()},
            "network": scorer.name,
            "own_network": is_own,
            "needs_task": candidate.needs_task,
            "clouds": len(self.uses),
            "trained_clouds": int((self.uses == Use.TRAINED).sum()),
            "selected_clouds": int((self.uses == Use.SELECTED).sum()),
            "placement": "inside" if case != FULL and not case.res else "before",
        }
        return row | self._details(number, case) if metric == self.main.name else row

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
        return {
            "within_tolerance": is_near,
            "ms_per_cloud": None if seconds is None else 1000 * seconds / len(self.is_known),
            "forward_passes": seconds / one_pass if seconds and one_pass else None,
            "bytes_per_cloud": self._cost(case, "bytes"),
            "chamfer": self._cost(case, "chamfer"),
            "hausdorff": self._cost(case, "hausdorff"),
            "by_class": self.main.classes(values, self.groups),
        }

    def _cost(self, case: Case, name: str) -> float | None:
        values = self.scores.column(COSTS, case, name)
        return None if values is None else float(values[self.is_known].mean())

    def _values(self, number: int, case: Case, metric: Metric | None = None) -> np.ndarray | None:
        values = self.scores.column(number, case, (metric or self.main).statistic)
        return None if values is None else values[self.is_known]
