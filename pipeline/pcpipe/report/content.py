"""What a report holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pcpipe.report.view import View

OWN_NETWORK = (
    "* This very network guided or trained the sampler, which flatters the score. Other networks "
    "may gain less, or lose: check with --transfer NAME, and with --protocol retrain."
)
SEEN_CLOUDS = "† A model was trained or selected on clouds that were scored, which flatters it."


class Curve(NamedTuple):
    name: str
    levels: list[int | str]
    """Each level's value, in order: a count, or text such as `10%`."""
    values: list[float]
    bounds: list[tuple[float, float]]
    """Each value's interval, or none at all."""


class Chart(NamedTuple):
    """A measure against level."""

    title: str
    axis: str
    """The measure's name, with its unit."""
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


class ClassScores(NamedTuple):
    """How one class of points fared. `iou` and `kept` have a value for each level."""

    label: int
    name: str
    points: int
    iou: list[float]
    kept: list[int]
    full_iou: float | None = None
    """A network's IoU on the full clouds."""
    worst_cloud: str = ""
    """The id of the cloud that holds most of its mistakes."""


class ByClass(NamedTuple):
    """How one sampler treated each class. It is shown as a table and two charts."""

    sampler: str
    """As in `Panel.sampler`, by which a score leads to its picture."""
    measure: str
    levels: list[int | str]
    classes: Sequence[ClassScores]
    mark: str = ""
    """Follows every IoU, if they are flattered."""


@dataclass(frozen=True)
class Report:
    title: str
    facts: Mapping[str, str]
    findings: Sequence[str] = ()
    notes: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    views_title: str = ""
    views: Sequence[View] = ()
    by_class: Sequence[ByClass] = ()
    tables: Sequence[Table] = ()
