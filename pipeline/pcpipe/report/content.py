"""What a report holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

SHOWN_POINTS = 4096  # Of one cloud or sample.
MOST_PANELS = 5  # Beside the full cloud. A browser allows a page few WebGL contexts.
OWN_NETWORK = (
    "* This very network guided or trained the sampler, which flatters the score. Other networks "
    "may gain less, or lose: check with --transfer NAME, and with --protocol retrain."
)


class Curve(NamedTuple):
    name: str
    resolutions: list[int | str]
    """Each level's value, in order: a count, or text such as `10%`."""
    values: list[float]
    bounds: list[tuple[float, float]]
    """Each value's interval, or none at all."""


class Chart(NamedTuple):
    """A metric against resolution."""

    title: str
    metric: str
    curves: Sequence[Curve]
    full: float | None = None
    """Its value on the full clouds."""
    is_score: bool = False
    """Whether it runs from 0 to 1, and is shown as a percentage."""


class Table(NamedTuple):
    title: str
    rows: list[dict[str, str]]
    is_folded: bool = False

    @classmethod
    def of(cls, title: str, rows: Iterable[Mapping[str, str]], is_folded: bool = False) -> "Table":
        """Every row gets every column."""
        rows = list(rows)
        blank = {name: "" for row in rows for name in row}
        return cls(title, [blank | dict(row) for row in rows], is_folded)


class View(NamedTuple):
    """A cloud before and after sampling, in its unit ball."""

    title: str
    caption: str
    before_label: str
    before: np.ndarray
    after: dict[str, np.ndarray]
    is_whole: bool = True
    """Whether `before` is the full cloud, rather than a sample that stands for it."""

    @classmethod
    def of(
        cls,
        title: str,
        caption: str,
        label: str,
        before: np.ndarray,
        after: Mapping[str, np.ndarray],
    ) -> "View":
        panels = {name: _thinned(points) for name, points in list(after.items())[:MOST_PANELS]}
        return cls(title, caption, label, _thinned(before), panels)


@dataclass(frozen=True)
class Report:
    title: str
    facts: Mapping[str, str]
    findings: Sequence[str] = ()
    notes: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    views_title: str = ""
    views: Sequence[View] = ()
    tables: Sequence[Table] = ()


def _thinned(points: np.ndarray) -> np.ndarray:
    """Keep a random few of the points, as a stride would draw stripes through a scan."""
    if len(points) > SHOWN_POINTS:
        points = points[np.random.default_rng(0).choice(len(points), SHOWN_POINTS, replace=False)]
    return points.astype(np.float32)
