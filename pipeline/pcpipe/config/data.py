"""Settings for reading corpora and writing datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from pcpipe.config.base import MAX_RESOLUTION, Config, within
from pcpipe.config.level import Level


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


class ReadFlags(TypedDict, total=False):
    """The `ReadOptions` that every function which reads a corpus takes as keywords."""

    columns: Sequence[str] | None
    organised: bool
    vertices: bool


@dataclass(frozen=True, kw_only=True)
class DistillConfig(ReadOptions):
    """Everything, besides the inputs and the models, that a dataset's content depends on."""

    res: tuple[int, ...] = within((1024,), 1, MAX_RESOLUTION)
    format: Literal["zarr", "arrow", "parquet"] = "zarr"
    split: str | None = None
    """Take only this split of the corpus."""
    points: Literal["real", "generated"] = "real"
    """Whether a sampler's moved points are matched back to the source's own."""
    effort: float = within(1.0, 0.01, 100)
    """How long the guided sampler searches. Its time grows about in proportion."""

    @property
    def levels(self) -> tuple[Level, ...]:
        """`res`, which holds the values that a manifest stores, as levels."""
        return tuple(map(Level.parse, self.res))
