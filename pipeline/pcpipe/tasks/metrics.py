"""The metrics of every kind of task. They need no torch, so stored results can be read cheaply.

Scoring has two steps. A task first measures a statistic of each cloud, which is a number or a
`Confusion`, and NaN or None where the right answer is unknown. Batches, shards and workers only
concatenate these. At the end, a metric reduces the statistics [clouds, ...] to one figure.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pcpipe.ops.confusion import Confusion
from pcpipe.tasks.intervals import Estimate, jackknife, mean_of_groups, paired_rates, success_rate


class Groups(NamedTuple):
    """The class and the source of each cloud, by which a metric may weight or resample them."""

    classes: np.ndarray
    sources: np.ndarray
    """Clouds that are not independent share one: a sequence's sweeps, or a scan's tiles."""


@dataclass(frozen=True)
class Metric:
    """The mean of a score from 0 to 1. Subclasses reduce their statistics in other ways."""

    name: str
    statistic: str
    by_class: bool = False
    """Whether to average within each class first."""
    over_full: bool = False
    """Whether to subtract the statistic of the full cloud."""

    is_score: ClassVar[bool] = True
    """Whether it runs from 0 to 1 and higher is better. Otherwise it is an error."""
    tolerance: ClassVar[float] = 0.01
    """How much a sample may lose by default, in the sense of `is_within`."""

    def value(self, statistics: np.ndarray) -> float:
        """The figure over these clouds, whatever their classes."""
        return float(statistics.mean())

    def estimate(self, statistics: np.ndarray, groups: Groups) -> Estimate:
        bounds = (0.0, 1.0) if self.is_score else None
        return mean_of_groups(statistics, groups.classes if self.by_class else None, bounds)

    def difference(self, statistics: np.ndarray, others: np.ndarray, groups: Groups) -> Estimate:
        """The paired difference from `others`, which were measured on the same clouds."""
        return mean_of_groups(statistics - others, bounds=(-1.0, 1.0) if self.is_score else None)

    def is_within(
        self, statistics: np.ndarray, full: np.ndarray, groups: Groups, tolerance: float
    ) -> bool | None:
        """Whether at most `tolerance` is lost, or None if the interval is too wide to tell."""
        return self.difference(statistics, full, groups).is_at_least(-tolerance)

    def classes(self, statistics: np.ndarray, groups: Groups) -> dict[str, float]:
        """The figure for each class."""
        names, sizes = np.unique(groups.classes, return_counts=True)
        runs = np.split(statistics[groups.classes.argsort(kind="stable")], sizes.cumsum()[:-1])
        return {str(name): self.value(run) for name, run in zip(names, runs, strict=True) if name}

    def chance(self, classes: int) -> float:
        """What a network scores by guessing."""
        return 0.0

    def text(self, value: float, is_signed: bool = False) -> str:
        sign = "+" if is_signed else ""
        return f"{value:{sign}.1%}" if self.is_score else f"{value:{sign}.4g}"

    def caption(self, statistic: np.ndarray) -> str:
        """A few words on how one cloud fared."""
        return f"{self.statistic} {self.value(statistic[None]):.3g}"


class Rate(Metric):
    """The share of clouds that are answered rightly. Its intervals are binomial."""

    def estimate(self, statistics: np.ndarray, groups: Groups) -> Estimate:
        return success_rate(statistics, groups.classes if self.by_class else None)

    def difference(self, statistics: np.ndarray, others: np.ndarray, groups: Groups) -> Estimate:
        return paired_rates(statistics, others)

    def chance(self, classes: int) -> float:
        return 1 / max(2, classes)

    def caption(self, statistic: np.ndarray) -> str:
        if np.isnan(statistic):
            return "class unknown"
        return "right" if statistic else "wrong"


class Distance(Metric):
    """A mean error. It has no natural scale, so its tolerance is a share of the full cloud's."""

    is_score = False
    tolerance = 0.1

    def is_within(
        self, statistics: np.ndarray, full: np.ndarray, groups: Groups, tolerance: float
    ) -> bool | None:
        return self.difference(full * (1 + tolerance), statistics, groups).is_at_least(0)


class SceneMIoU(Metric):
    """The mean IoU of one confusion matrix, summed over all the points of all the clouds."""

    def value(self, statistics: np.ndarray) -> float:
        return Confusion.total(statistics[is_known(statistics)]).miou

    def estimate(self, statistics: np.ndarray, groups: Groups) -> Estimate:
        value = self.value(statistics)
        if self._is_certain(statistics):
            return Estimate(value, value, value)
        return jackknife(value, *_left_out(statistics, groups), (0.0, 1.0), _one_point(statistics))

    def difference(self, statistics: np.ndarray, others: np.ndarray, groups: Groups) -> Estimate:
        value = self.value(statistics) - self.value(others)
        if _keeps_all(statistics) and _keeps_all(others):
            return Estimate(value, value, value)
        by_group, by_cloud = map(
            np.subtract, _left_out(statistics, groups), _left_out(others, groups)
        )
        return jackknife(value, by_group, by_cloud, (-1.0, 1.0), _one_point(statistics))

    def caption(self, statistic: Any) -> str:
        value = self.value(confusions([statistic]))
        return "no labels" if np.isnan(value) else f"mIoU {value:.1%}"

    def _is_certain(self, statistics: np.ndarray) -> bool:
        """The true labels of whole clouds score 1 on any scan, so there is nothing to estimate."""
        return self is LABEL_MIOU and _keeps_all(statistics)


def confusions(each: Iterable[Confusion | None]) -> np.ndarray:
    """The statistics of a `SceneMIoU`: an object for each cloud."""
    return np.fromiter(each, object)


def _keeps_all(statistics: np.ndarray) -> bool:
    points, kept = Confusion.total(statistics).counts[:, :2].T
    return np.array_equal(points, kept)


def _one_point(statistics: np.ndarray) -> float:
    """About what one wrong point would cost, which gives width where all the sources agree."""
    return 1 / int(Confusion.total(statistics).counts[:, 0].sum())


def _left_out(statistics: np.ndarray, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
    """The mIoU without each source in turn, and without each cloud."""
    by_source = defaultdict(list)
    for source, counts in zip(groups.sources, statistics, strict=True):
        by_source[source].append(counts)
    whole = Confusion.total(statistics)
    return whole.miou_without(map(Confusion.total, by_source.values())), whole.miou_without(
        statistics
    )


CLASS_METRICS = Rate("accuracy", "accuracy"), Rate("class_accuracy", "accuracy", by_class=True)
PART_METRICS = Metric("instance_miou", "miou"), Metric("class_miou", "miou", by_class=True)
SHAPE_METRICS = (
    Distance("reconstruction_chamfer", "reconstruction_chamfer"),
    Distance("chamfer_increase", "reconstruction_chamfer", over_full=True),
    Distance("hausdorff_increase", "reconstruction_hausdorff", over_full=True),
)
SCENE_MIOU = SceneMIoU("miou", "confusion")
LABEL_MIOU = SceneMIoU("label_miou", "label_confusion")
METRICS = {
    metric.name: metric
    for metric in (*CLASS_METRICS, *PART_METRICS, *SHAPE_METRICS, SCENE_MIOU, LABEL_MIOU)
}


def metric_of(statistic: str) -> Metric:
    """The metric that reduces a column of a dataset. Those that no task measures are distances."""
    own = (metric for metric in METRICS.values() if metric.statistic == statistic)
    return next(own, Distance(statistic, statistic))


def is_known(statistics: np.ndarray) -> np.ndarray:
    """[clouds] whether each cloud has a right answer to be scored by."""
    if statistics.dtype == object:
        return np.array([each is not None and each.counts.any() for each in statistics], bool)
    return np.asarray(~np.isnan(statistics).any(axis=tuple(range(1, statistics.ndim))))
