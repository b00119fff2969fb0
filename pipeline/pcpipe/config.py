"""Every setting, with its default and its meaning."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How files become clouds."""

    mesh_points: int = 2048
    """Surface samples drawn from each mesh."""
    seed: int = 0
    columns: tuple[str, ...] | None = None
    """Column names, x, y and z among them, for `.bin`, text and arrays that do not name theirs."""
    tile: float | None = None
    """Side of the square blocks that a scan is cut into, in source units or, for degrees, metres."""
