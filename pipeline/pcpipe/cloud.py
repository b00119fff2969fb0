"""The record that readers produce and everything else consumes."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from pcpipe.labels import IGNORED, Labelling

UNKNOWN_CONTENT = 0
"""The `Cloud.fingerprint` of a sample whose dataset does not say what it was drawn from."""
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
OVERLAP = "tile_overlap"
"""The attribute that is true for the points which a tile borrows from its neighbours."""
_HASHED_ROWS = 1 << 16
_USUAL_LABELLING = Labelling()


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

    @property
    def unit_lengths(self) -> tuple[float, float]:
        """Metres per unit of x and y, and of z. Without a CRS, the units count as metres.

        Degrees have no one length, so they give NaN: see `ops.frames.metres_per_unit`.
        """
        if self.geographic:
            return math.nan, self.z_metres
        return _unit_lengths(self.crs) if self.crs else (1.0, 1.0)


@lru_cache
def _unit_lengths(wkt: str) -> tuple[float, float]:
    import pyproj

    crs = pyproj.CRS(wkt)
    lengths = [axis.unit_conversion_factor for axis in crs.axis_info] or [1.0]
    if crs.is_geographic:  # The file's values were too large to be the degrees that it claimed.
        lengths[:2] = 1.0, 1.0
    if crs.is_vertical and not crs.is_compound:
        return 1.0, lengths[0]
    # A CRS that says nothing of heights has them in the unit of x and y.
    return lengths[0], lengths[-1]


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
    """How many points `finite` and `usable` removed."""
    fingerprint: int | None = None
    """A 64-bit hash of what the points were drawn from, where that is a mesh or a larger cloud."""
    labelling: Labelling = _USUAL_LABELLING
    """How the point labels among `attributes` are read."""
    group: str = ""
    """What it must share a split with: its sequence, the scan that it is a tile of, or its id."""
    sources: tuple[str, ...] = ()
    """For a tile that joins several files, all of them, with `source` first."""
    source_starts: tuple[int, ...] = ()
    """`rows` then count through those files in turn, and each file's first row has this number."""
    cell: tuple[float, float, float, float] | None = None
    """A tile's west, south, east and north edges, in the units of `xyz`."""
    halo: "Cloud | None" = None
    """The points of other tiles near its edges, with which a spacing holds across seams."""
    soft_label: Mapping[str, float] | None = None
    """For a dataset's sample, a classifier's softened probabilities on the full cloud, by class."""

    @property
    def category(self) -> str | None:
        """What labels are matched by: the class's name or, where it has none, its number."""
        return self.class_name or (None if self.label is None else str(self.label))

    def content_hash(self) -> int:
        """Identify a finite cloud by its content, through copies, renames and datasets."""
        return hash_points(self.xyz) if self.fingerprint is None else self.fingerprint

    def seed(self, seed: int) -> int:
        """Mix a job's seed with the id, so that draws do not depend on where a cloud is sampled."""
        import xxhash

        return xxhash.xxh3_64_intdigest(self.id.encode(errors="surrogateescape"), seed)

    def core(self) -> np.ndarray | None:
        """A mask of the points that are its own, or None if it has borrowed none."""
        borrowed = self.attributes.get(OVERLAP)
        return None if borrowed is None else borrowed == 0

    def classes(self) -> np.ndarray | None:
        """Each point's class, after mapping and ignoring: see `Labelling.classes`."""
        return self.labelling.classes(self.attributes)

    def point_labels(self, name: str | None = None) -> np.ndarray | None:
        """The codes in attribute `name`, or the first with a usual name, with -1 for unknown."""
        found = Labelling(name or self.labelling.attribute).find(self.attributes)
        return None if found is None else np.maximum(found[1], IGNORED)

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
        return self._keep(is_finite[:, 0] & is_finite[:, 1] & is_finite[:, 2])

    def usable(self) -> "Cloud":
        """Return the points that may be sampled: finite, not withheld and of no dropped code."""
        cloud = self.finite()
        if (withheld := cloud.withheld()) is not None:
            cloud = cloud._keep(~withheld)
        if (dropped := cloud.labelling.dropped(cloud.attributes)) is not None:
            cloud = cloud._keep(~dropped)
        if cloud.halo is not None:
            cloud = replace(cloud, halo=replace(cloud.halo, labelling=cloud.labelling).usable())
        return cloud

    def withheld(self) -> np.ndarray | None:
        """A mask of the points with LAS's mark for deletion, or None if no point has it."""
        flags = self.attributes.get("withheld")
        return flags == 1 if flags is not None and flags.ndim == 1 and flags.any() else None

    def _keep(self, mask: np.ndarray) -> "Cloud":
        kept = self.take(np.flatnonzero(mask))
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
    import xxhash  # Here, so that networks and kernels run without it.

    digest = xxhash.xxh3_64()
    for start in range(0, len(xyz), _HASHED_ROWS):
        digest.update(np.ascontiguousarray(xyz[start : start + _HASHED_ROWS], np.float64).data)
    return digest.intdigest()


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


def id_fraction(id: str) -> float:
    """Hash an id to a uniform number from 0 to 1, which places a cloud in a split with no list."""
    name = id.encode(errors="surrogateescape")
    return int.from_bytes(hashlib.blake2b(name, digest_size=6).digest()) / 2**48
