"""A resolution: how much of a cloud a sample keeps."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from functools import cached_property

from pcpipe.config.base import MAX_RESOLUTION
from pcpipe.errors import UsageError

HALO_SPACINGS = 4
"""How many spacings around a tile must be read for a spacing to hold across its seams."""

_SPELLING = re.compile(r"(\d+\.?\d*|\.\d+)\s*(%|pct|m|)")


class Unit(IntEnum):
    """What a level's amount is measured in. Levels sort in this order."""

    POINTS = 0
    PERCENT = 1
    METRES = 2


_UNITS = {"": Unit.POINTS, "%": Unit.PERCENT, "pct": Unit.PERCENT, "m": Unit.METRES}


@dataclass(frozen=True)
class Level:
    """A count (`1024`), a share of each cloud (`10%`), or a spacing (`0.25m`).

    Levels sort by kind, and within a kind from the fewest points to the most.
    """

    amount: Decimal
    """A decimal, so that 7% of 100 points is exactly 7, and each level has exactly one key."""
    unit: Unit

    @classmethod
    def of(cls, count: int) -> "Level":
        """The level that keeps `count` points."""
        return cls(Decimal(int(count)), Unit.POINTS)

    @classmethod
    def parse(cls, value: "Level | int | str") -> "Level":
        """Read a level as a user writes it, or from its key."""
        if isinstance(value, Level):
            return value
        if match := _SPELLING.fullmatch(str(value).strip()):
            amount, unit = Decimal(match[1]), _UNITS[match[2]]
            most = {Unit.POINTS: MAX_RESOLUTION, Unit.PERCENT: 100, Unit.METRES: math.inf}[unit]
            if 0 < amount <= most and (unit != Unit.POINTS or amount == int(amount)):
                return cls(amount, unit)
        raise UsageError(
            f"{value!r} is not a level: give a count from 1 to {MAX_RESOLUTION}, a share up to "
            "100%, or a spacing such as 0.25m"
        )

    @cached_property
    def key(self) -> str:
        """Its name in paths, columns and metrics: `1024`, `10pct` or `0.25m`."""
        return str(self).replace("%", "pct")

    @property
    def value(self) -> int | str:
        """Its form in manifests, JSON and results: a plain integer for a count, else its text."""
        return self.count if self.unit == Unit.POINTS else str(self)

    @property
    def is_count(self) -> bool:
        """Whether it asks the same number of points of every cloud."""
        return self.unit == Unit.POINTS

    @property
    def is_spacing(self) -> bool:
        return self.unit == Unit.METRES

    @property
    def count(self) -> int:
        """The number of points, for work that needs the same number from every cloud."""
        if self.unit != Unit.POINTS:
            raise UsageError(f"this needs a number of points, such as 1024, not {self}")
        return int(self.amount)

    def count_for(self, points: int) -> int:
        """How many points it keeps of a cloud that has `points` usable ones.

        A spacing is refused, as its count depends on where the points lie.
        """
        if self.unit == Unit.PERCENT:
            return math.ceil(self.amount * points / 100)
        return min(self.count, points)

    def __str__(self) -> str:
        return f"{self.amount.normalize():f}" + ("", "%", "m")[self.unit]

    def __lt__(self, other: "Level") -> bool:
        if self.unit == other.unit == Unit.METRES:  # A wider spacing keeps fewer points.
            return self.amount > other.amount
        return (self.unit, self.amount) < (other.unit, other.amount)


def parse_levels(values: Level | int | str | Iterable[Level | int | str]) -> list[Level]:
    """Read one level, several, or text with commas. They come back distinct and in order."""
    if isinstance(values, str):
        values = values.split(",")
    elif not isinstance(values, Iterable):
        values = [values]
    return sorted({Level.parse(value) for value in values})
