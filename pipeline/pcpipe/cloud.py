"""The record that readers produce and everything else consumes."""

from dataclasses import dataclass, field, replace

import numpy as np


@dataclass(frozen=True, slots=True)
class Georeference:
    """Where a cloud lies on Earth, and the integer grid that its file stored it on."""

    crs: str | None = None
    """The coordinate reference system, as WKT."""
    geographic: bool = False
    """Whether x and y are longitude and latitude, in degrees."""
    z_metres: float = 1.0
    """Metres per unit of z, for geographic clouds."""
    scale: tuple[float, ...] | None = None
    offset: tuple[float, ...] | None = None


@dataclass(slots=True, eq=False)
class Cloud:
    """One object or scan, with its rows as stored."""

    xyz: np.ndarray
    """[N, 3] float32, or float64 where float32 cannot hold the source. May be non-finite."""
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    """Numeric per-point values by name, each [N, ...] in its own dtype."""
    id: str = ""
    source: str = ""
    """The file's path, relative to the corpus."""
    label: int | None = None
    class_name: str | None = None
    split: str | None = None
    georeference: Georeference = Georeference()
    rows: np.ndarray | None = None
    """Each point's row number in the source, when the cloud is a subset of it."""
    dropped: int = 0
    """How many non-finite points `finite` removed."""

    def take(self, rows: np.ndarray) -> "Cloud":
        """Return the given points with their attributes, remembering their source rows."""
        return replace(
            self,
            xyz=self.xyz[rows],
            attributes={name: values[rows] for name, values in self.attributes.items()},
            rows=rows if self.rows is None else self.rows[rows],
        )

    def finite(self) -> "Cloud":
        """Return the cloud without the points that have a NaN or infinite coordinate."""
        is_finite = np.isfinite(self.xyz)
        if is_finite.all():
            return self
        kept = self.take(np.flatnonzero(is_finite[:, 0] & is_finite[:, 1] & is_finite[:, 2]))
        kept.dropped += len(self.xyz) - len(kept.xyz)
        return kept


@dataclass(frozen=True, slots=True)
class Reject:
    """An input that could not be read: a whole file, or one row of a file of many clouds."""

    source: str
    reason: str
    row: int | None = None
