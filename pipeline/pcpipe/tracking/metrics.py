"""The names of metrics, which every command shares so that their runs compare."""

import re
from collections.abc import Mapping

from pcpipe.config.level import Level, Unit

# MLflow's steps are whole numbers, so each kind of level has a curve in a small enough unit.
_CURVES = {
    Unit.POINTS: ("by_resolution", 1),
    Unit.PERCENT: ("by_basis_points", 100),
    Unit.METRES: ("by_millimetres", 1000),
}

FLATTERY = {
    "*": "by the network that trained or guided the sampler",
    "!": "by points that give the answers away",
    "†": "by clouds that a model was trained or selected on",
}
"""What flatters a score, by the mark that it has in tables."""

Point = tuple[str, float, int]
"""A metric's name, value and step."""


def metric_name(text: str) -> str:
    """MLflow takes only some characters in a metric's name."""
    return re.sub(r"[^\w-]", "_", text)[-100:]


def at_step(figures: Mapping[str, float], step: int = 0) -> list[Point]:
    return [(name, value, step) for name, value in figures.items()]


def at_level(figures: Mapping[str, float], level: Level) -> list[Point]:
    """Each figure twice: named by its level, to compare runs, and on a curve over the levels."""
    named = {f"{name}_{level.key}": value for name, value in figures.items()}
    return at_step(named) + on_curves(figures, level)


def on_curves(figures: Mapping[str, float], level: Level) -> list[Point]:
    named = {curve_name(name, level): value for name, value in figures.items()}
    return at_step(named, round(level.amount * _CURVES[level.unit][1]))


def curve_name(name: str, level: Level) -> str:
    return f"{_CURVES[level.unit][0]}/{name}"
