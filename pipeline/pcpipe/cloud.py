"""The record that readers produce and everything else consumes."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

POINT_LABEL_NAMES = ("pid", "label", "seg", "labels", "classification")
NORMALS = ("nx", "ny", "nz")
E57_NORMALS = ("nor:normalX", "nor:normalY", "nor:normalZ")
NORMAL_NAMES = (
    NORMALS,
    ("normal_x", "normal_y", "normal_z"),
    E57_NORMALS,
    ("normal",),
    ("normals",),
    ("NORMAL",),
)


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
    header: bytes | None = None
    """A LAS source's header and records, which an export carries over."""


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
    fingerprint: int | None = None
    """A 64-bit hash of what the points were drawn from, where that is a mesh or a larger cloud."""

    @property
    def category(self) -> str | None:
        """What labels are matched by: the class's name or, where it has none, its number."""
        return self.class_name or (None if self.label is None else str(self.label))

    def content_hash(self) -> int:
        """Identify a finite cloud by its content, through copies, renames and datasets."""
        return hash_points(self.xyz) if self.fingerprint is None else self.fingerprint

    def point_labels(self, name: str | None = None) -> np.ndarray | None:
        """The attribute `name`, or the first with a usual name, as int64 with -1 for unknown."""
        for candidate in [name] if name else POINT_LABEL_NAMES:
            values = self.attributes.get(candidate)
            if values is not None and values.ndim == 1 and values.dtype.kind in "iub":
                return np.maximum(values.astype(np.int64), -1)
        return None

    def take(self, rows: np.ndarray) -> "Cloud":
        """Return the given points with their attributes, remembering their source rows."""
        return replace(
            self,
            xyz=self.xyz[rows],
            attributes={name: values[rows] for name, values in self.attributes.items()},
            rows=rows if self.rows is None else self.rows[rows],
        )

    def places_of(self, rows: np.ndarray) -> np.ndarray | None:
        """Where some rows of the source are in this cloud, or None if one is not there."""
        if self.rows is None:
            return rows if ((rows >= 0) & (rows < len(self.xyz))).all() else None
        order = np.argsort(self.rows, kind="stable")
        places = order.take(np.searchsorted(self.rows, rows, sorter=order), mode="clip")
        return places if np.array_equal(self.rows[places], rows) else None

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

    @property
    def cause(self) -> str:
        return self.reason if self.row is None else f"cloud {self.row}: {self.reason}"

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


def hash_points(xyz: np.ndarray) -> int:
    """An unsigned 64-bit hash of coordinates, whichever float type holds them."""
    content = np.ascontiguousarray(xyz, np.float64)
    return int.from_bytes(hashlib.sha256(content.data).digest()[:8])


def normals_in(attributes: Mapping[str, np.ndarray]) -> Iterator[tuple[str, ...]]:
    """The names of each set of normals: three attributes [N], or one [N, 3]."""
    for names in NORMAL_NAMES:
        shape = (3,) if len(names) == 1 else ()
        if all(name in attributes and attributes[name].shape[1:] == shape for name in names):
            yield names


def distinct_id(name: str, seen: Counter[str]) -> str:
    """Keep a name's first use, and number its repeats `name~2`, `name~3` and so on."""
    unique = name
    while unique in seen:
        seen[name] += 1
        unique = f"{name}~{seen[name]}"
    seen[unique] = 1
    return unique


def lot(id: str) -> float:
    """A number from 0 to 1 that an id always draws, for splits that need no list."""
    return int.from_bytes(hashlib.blake2b(os.fsencode(id), digest_size=6).digest()) / 2**48
