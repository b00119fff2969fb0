"""One cloud and its samples, ready to be drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

MOST_KEPT = 2_000_000
MOST_DROPPED = 600_000
RUN_POINTS = 260_000
"""Every run stores a report, so it takes further clouds only while they all fit in this many."""
RIGHT = -1


class PointClass(NamedTuple):
    label: int
    name: str
    points: int


class Panel(NamedTuple):
    """The full cloud or one sample, as a mask over the points of its view."""

    sampler: str
    level: int | str | None
    """None for the full cloud."""
    points: int
    """How many it has, of which fewer may be drawn."""
    score: str
    gap: float
    """The farthest that any point of the cloud lies from it."""
    is_kept: np.ndarray
    mistakes: np.ndarray | None
    """[N] `RIGHT`, or the place in `View.classes` of the wrong class that a point is given."""

    @property
    def title(self) -> str:
        if self.level is None:
            return "Full cloud"
        level = f"{self.level:,} points" if isinstance(self.level, int) else self.level
        return f"{self.sampler}, {level}"

    @property
    def caption(self) -> str:
        points = "" if self.points == self.level else f"{self.points:,} points"
        return ", ".join(filter(None, [points, self.score]))


@dataclass(frozen=True, eq=False)
class View:
    """The points that any panel shows. They are held once, however many panels there are."""

    title: str
    caption: str
    is_scene: bool
    unit: str
    xyz: np.ndarray
    """[N, 3] float32, around the middle of the cloud."""
    altitude: float
    """The true height of that middle."""
    is_source: np.ndarray
    """[N] false for the points that a sampler generated."""
    values: dict[str, np.ndarray]
    """Any of `class` (places in `classes`), `intensity` and `colour` ([N, 3] bytes)."""
    classes: Sequence[PointClass]
    panels: Sequence[Panel]

    @property
    def is_whole(self) -> bool:
        """Whether it has the full cloud, and not just the samples."""
        return self.panels[0].level is None

    def within_limits(self) -> "View":
        """Thin a huge cloud at random, so that a larger sample never looks sparser than a smaller.

        All samples lose the same share of their points, and the full cloud keeps all that they do.
        """
        samples = [panel.is_kept for panel in self.panels if panel.level is not None]
        is_kept = np.logical_or.reduce(samples)
        kept = int(is_kept.sum())
        kept_share = min(1, MOST_KEPT / max(kept, 1))
        dropped_share = min(kept_share, MOST_DROPPED / max(len(is_kept) - kept, 1))
        if dropped_share == 1:
            return self
        draws = np.random.default_rng(0).random(len(is_kept), np.float32)
        rows = np.flatnonzero((draws < dropped_share) | (is_kept & (draws < kept_share)))
        panels = [
            panel._replace(
                is_kept=panel.is_kept[rows],
                mistakes=None if panel.mistakes is None else panel.mistakes[rows],
            )
            for panel in self.panels
        ]
        values = {name: each[rows] for name, each in self.values.items()}
        return replace(
            self, xyz=self.xyz[rows], is_source=self.is_source[rows], values=values, panels=panels
        )


def fit_in_a_run(sizes: Sequence[int]) -> int:
    """How many of the first clouds, of these sizes, a run's report draws. That is at least one."""
    return max(1, int((np.cumsum(sizes) <= RUN_POINTS).sum()))
