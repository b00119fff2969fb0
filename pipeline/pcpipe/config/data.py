"""Settings for reading corpora and writing datasets."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypedDict

from pcpipe.config.base import MAX_RESOLUTION, Config, within
from pcpipe.config.level import HALO_SPACINGS, Level, parse_levels
from pcpipe.errors import UsageError
from pcpipe.labels import Labelling, LabelMap, codes_in


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Config):
    """How files become clouds."""

    mesh_points: int = within(2048, 1, 2 * MAX_RESOLUTION)
    """Surface samples drawn from each mesh."""
    seed: int = within(0, 0, 2**32 - 1)
    columns: tuple[str, ...] | None = None
    """Column names, x, y and z among them, for `.bin`, text and arrays that do not name theirs."""
    organised: bool = False
    """Whether an array [H, W, C] is one cloud, such as a depth frame, rather than H clouds."""
    vertices: bool = False
    """Whether a mesh gives its vertices, rather than samples of its surface."""
    tile: float | None = within(None, 1e-9)
    """Side of the square blocks that a scan is cut into: source units, or metres for degrees."""
    overlap: float = within(0.0, 0)
    """How far a tile reaches into its neighbours, in the units of `tile`."""
    min_points: int = within(0, 0)
    """Clouds with fewer usable points of their own are left out, and counted."""
    labels: str | None = None
    """The attribute with each point's label, where it has none of the usual names."""
    label_map: LabelMap | None = None
    ignore: tuple[int | str, ...] = ()
    """Source codes that are neither scored nor learned. A class's name stands for its codes."""
    drop: tuple[int | str, ...] = ()
    """Source codes, or class names, whose points are removed before sampling."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tile and self.overlap > self.tile:
            raise UsageError(f"--overlap {self.overlap:g} is wider than --tile {self.tile:g}")
        # However they were spelled, the same codes are the same setting.
        object.__setattr__(self, "ignore", self.labelling.ignore)
        object.__setattr__(self, "drop", self.labelling.drop)

    @property
    def halo(self) -> float:
        """How many metres around a tile are read, so that a spacing holds across its seams."""
        return 0.0

    @cached_property
    def labelling(self) -> Labelling:
        ignore = codes_in(self.ignore, self.label_map, "--ignore")
        drop = codes_in(self.drop, self.label_map, "--drop")
        return Labelling(self.labels, self.label_map, ignore, drop, bool(self.tile))


class ReadFlags(TypedDict, total=False):
    """The `ReadOptions` that every function which reads a corpus takes as keywords."""

    columns: Sequence[str] | None
    organised: bool
    vertices: bool
    tile: float | None
    overlap: float | None
    min_points: int | None
    labels: str | None
    label_map: str | os.PathLike[str] | Mapping[Any, Any] | LabelMap | None
    ignore: int | str | Sequence[int | str] | None
    drop: int | str | Sequence[int | str] | None


@dataclass(frozen=True, kw_only=True)
class DistillConfig(ReadOptions):
    """Everything, besides the inputs and the models, that a dataset's content depends on."""

    res: tuple[int | str, ...] = (1024,)
    """Each level's `Level.value`, in order."""
    max_points: int | None = within(None, 1)
    """The most points that a level keeps of one cloud."""
    attributes: tuple[str, ...] | None = None
    """The attributes to store. None stores them all."""
    compress: bool = False
    format: Literal["zarr", "arrow", "parquet"] = "zarr"
    split: str | None = None
    """Take only this split of the corpus."""
    points: Literal["real", "generated"] = "real"
    """Whether a sampler's moved points are matched back to the source's own."""
    effort: float = within(1.0, 0.01, 100)
    """How long the guided sampler searches. Its time grows about in proportion."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.res:
            raise UsageError("--res needs a level, such as 1024, 10% or 0.25m")
        object.__setattr__(self, "res", tuple(level.value for level in parse_levels(self.res)))
        if self.attributes:
            object.__setattr__(self, "attributes", tuple(sorted(set(self.attributes))))

    @property
    def halo(self) -> float:
        spacings = (float(level.amount) for level in self.levels if level.is_spacing)
        return HALO_SPACINGS * max(spacings, default=0.0)

    @property
    def levels(self) -> tuple[Level, ...]:
        """`res`, which holds the values that a manifest stores, as levels."""
        return tuple(map(Level.parse, self.res))
