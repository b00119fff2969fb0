"""What a dataset holds, and under which names: its tables' columns, and its points' arrays."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise, starmap
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from pcpipe.cloud import OVERLAP, Cloud
from pcpipe.colours import full_scale, is_colour, rescaled
from pcpipe.config.level import Level

CLOUDS = "clouds.parquet"
REJECTS = "rejects.parquet"
SOURCES = "sources.parquet"
CHECKSUMS = "checksums.parquet"
LABELS = "labels.parquet"
SKIPPED = "skipped.parquet"

_VECTOR = pa.list_(pa.float64(), 3)
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
_REPEATED_BYTES = pa.dictionary(pa.int32(), pa.binary())

REJECTS_SCHEMA = pa.schema({"source": pa.string(), "reason": pa.string()})
SKIPPED_SCHEMA = pa.schema({"source": pa.string(), "id": pa.string(), "points": pa.int64()})
JOINED_COLUMNS = {"sources": pa.list_(pa.string()), "source_starts": pa.list_(pa.int64())}
"""What the clouds table adds if a tile joins several files."""
SOURCES_SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "stamp": pa.string(),
        "digest": pa.string(),
        "annotation": pa.string(),
        "tiling": pa.string(),  # The `Tiles.signature` of a LAS file whose tiles may join others.
        "accepted": pa.bool_(),  # Only in receipts; a dataset lists just the accepted.
    }
)
CHECKSUMS_SCHEMA = pa.schema(
    {
        "path": pa.string(),
        "size": pa.int64(),
        "digest": pa.string(),
        "part": pa.int64(),
        "key": pa.string(),
    }
)


def count_column(level: Level) -> str:
    """The column of the clouds table that says how many points an unpadded level keeps."""
    return f"count_{level.key}"


def clouds_schema(levels: Sequence[Level], scores: Sequence[str]) -> pa.Schema:
    """The columns of every shard. `scores` names those of the task's measures that are numbers."""
    columns = {
        "id": pa.string(),
        "source": pa.string(),
        "split": pa.string(),
        "label": pa.int64(),
        "class_name": pa.string(),
        "points": pa.int64(),
        "points_dropped": pa.int64(),
        "fingerprint": pa.uint64(),
        "seen": pa.bool_(),
        "centre": _VECTOR,
        "radius": pa.float64(),
        "crs": _REPEATED_TEXT,
        "geographic": pa.bool_(),
        "z_metres": pa.float64(),
        "header": _REPEATED_BYTES,
        "scale": pa.list_(pa.float64()),
        "offset": pa.list_(pa.float64()),
    }
    columns |= {count_column(level): pa.int64() for level in levels if not level.is_count}
    measures = ["chamfer", "hausdorff", *scores]
    columns |= {f"{name}_{level.key}": pa.float64() for level in levels for name in measures}
    return pa.schema(columns | {f"{name}_full": pa.float64() for name in scores})


_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")
_DEVICE_NAMES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # On Windows.
_MAX_NAME = 64


@dataclass(frozen=True)
class Attribute:
    """One column of per-point values or, for `soft_label`, of per-cloud ones."""

    name: str
    """As the source calls it."""
    stored: str
    """Its name in the dataset: safe as a path, and distinct even if case is ignored."""
    dtype: str
    shape: tuple[int, ...]
    """The shape of one point's value."""

    @property
    def is_per_cloud(self) -> bool:
        return (self.name, self.stored) == ("", SOFT_LABEL)

    @property
    def is_sources(self) -> bool:
        """Whether it is an attribute of the sources, rather than a column that pcpipe adds."""
        return not (self == XYZ64 or self.is_per_cloud)


Schema = tuple[Attribute, ...]

XYZ64 = Attribute("", "xyz64", "float64", (3,))
"""The source's coordinates, for clouds that float32 cannot give back.

Only some clouds have them, so they are merged and packed as an attribute is.
"""

SOFT_LABEL = "soft_label"


def soft_label(classes: int) -> Attribute:
    """A classifier's softened probabilities for each full cloud. All clouds have them, or none."""
    return Attribute("", SOFT_LABEL, "float32", (classes,))


def per_point(schema: Schema) -> Schema:
    return tuple(attribute for attribute in schema if not attribute.is_per_cloud)


def kept_attributes(cloud: Cloud, names: Collection[str] | None) -> dict[str, np.ndarray]:
    """The attributes that `--attributes` asks for. A tile always keeps the mark of its overlap."""
    if names is None:
        return cloud.attributes
    return {name: v for name, v in cloud.attributes.items() if name in names or name == OVERLAP}


def merged(attributes: Iterable[Attribute]) -> Schema:
    """A schema that holds all of `attributes` exactly. Earlier ones keep their stored names.

    Attributes of one name share a column of a wider dtype. They get a column each if no dtype
    holds them all, if their shapes differ, or if only some are colours with a known range.
    """
    schema: list[Attribute] = []
    distinct = dict.fromkeys(attributes)
    for attribute in (each for each in distinct if each.is_sources):
        for i, present in enumerate(schema):
            if dtype := _common_dtype(present, attribute):
                schema[i] = replace(present, dtype=dtype)
                break
        else:
            taken = {present.stored.lower() for present in schema}
            schema.append(replace(attribute, stored=_safe_name(attribute.name, taken)))
    return (*schema, *(each for each in distinct if not each.is_sources))


def _column_for(attribute: Attribute, schema: Schema) -> Attribute:
    """Where `attribute` goes in a schema that it was merged into."""
    return next(column for column in schema if _common_dtype(column, attribute) == column.dtype)


def converted(values: np.ndarray, attribute: Attribute) -> np.ndarray:
    """Cast values to the dtype of `attribute`, rescaling colours so that they look the same."""
    if values.dtype != attribute.dtype and is_colour(attribute.name, attribute.shape):
        return rescaled(values, attribute.dtype)
    return values.astype(attribute.dtype, copy=False)


def _common_dtype(a: Attribute, b: Attribute) -> str | None:
    if not (a.is_sources and b.is_sources):
        return a.dtype if a == b else None
    if (a.name, a.shape) != (b.name, b.shape):
        return None
    if is_colour(a.name, a.shape) and bool(full_scale(a.dtype)) != bool(full_scale(b.dtype)):
        return None
    common = np.promote_types(a.dtype, b.dtype)
    rounds_integers = common.kind == "f" and {a.dtype, b.dtype} & {"int64", "uint64"}
    return None if rounds_integers else common.name


def _safe_name(name: str, taken: set[str]) -> str:
    # Zarr reserves names that start with two underscores.
    stem = re.sub("^__+", "_", _UNSAFE.sub("_", name))[:_MAX_NAME] or "_"
    stored = f"{stem}_" if _DEVICE_NAMES.fullmatch(stem) else stem
    copy = 1
    while stored.lower() in taken:
        copy += 1
        stored = f"{stem}_{copy}"
    return stored


NO_LABEL = -1


class Field(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    """The shape of one row: a cloud's value or, at an unpadded level, a point's."""

    @property
    def nbytes(self) -> int:
        return np.dtype(self.dtype).itemsize * math.prod(self.shape)


def level_field(level: Level, name: str) -> str:
    return f"r{level.key}/{name}"


def attribute_field(level: Level, attribute: Attribute) -> str:
    folder = "" if attribute == XYZ64 else "attributes/"
    return level_field(level, folder + attribute.stored)


def presence_field(attribute: Attribute) -> str:
    return "has_xyz64" if attribute == XYZ64 else f"has_attribute/{attribute.stored}"


def point_fields(level: Level, schema: Schema) -> dict[str, Field]:
    """The arrays of a level that hold a value for each point."""
    own = (level.count,) if level.is_count else ()
    return {
        level_field(level, "xyz"): Field("float32", (*own, 3)),
        level_field(level, "index"): Field("int32", own),
    } | {attribute_field(level, a): Field(a.dtype, (*own, *a.shape)) for a in per_point(schema)}


def fields_of(levels: Sequence[Level], schema: Schema) -> dict[str, Field]:
    """Every array of some rows, by its path in the Zarr layout."""
    fields = {"origin": Field("float64", (3,)), "label": Field("int64", ())}
    fields |= {a.stored: Field(a.dtype, a.shape) for a in schema if a.is_per_cloud}
    for level in levels:
        fields |= point_fields(level, ())
        fields[level_field(level, "count")] = Field("int32", ())
        fields |= point_fields(level, schema)
    return fields | {presence_field(a): Field("bool", ()) for a in per_point(schema)}


def offsets_of(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where runs of these lengths begin if they are laid end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


@dataclass(frozen=True)
class Rows:
    """Some clouds of a dataset in memory.

    An array has a row for each cloud, but for the `point_fields` of an unpadded level.
    """

    levels: tuple[Level, ...]
    schema: Schema
    arrays: dict[str, np.ndarray]
    """One for each of `fields`. A missing attribute is zeros."""

    fields = staticmethod(fields_of)

    def __len__(self) -> int:
        return len(self.arrays["label"])

    def __getitem__(self, rows: slice) -> Self:
        arrays = {path: array[rows] for path, array in self.arrays.items()}
        start, stop, _ = rows.indices(len(self))
        for level, offsets in self.offsets.items():
            for path in point_fields(level, self.schema):
                arrays[path] = self.arrays[path][offsets[start] : offsets[stop]]
        return replace(self, arrays=arrays)

    @cached_property
    def offsets(self) -> dict[Level, np.ndarray]:
        """For each unpadded level, where each cloud's points begin."""
        unpadded = (level for level in self.levels if not level.is_count)
        return {level: offsets_of(self.arrays[level_field(level, "count")]) for level in unpadded}

    @cached_property
    def is_moved(self) -> np.ndarray:
        """Whether each cloud's `xyz` differs from its source's, by an origin or by rounding."""
        has_xyz64 = self.arrays.get(presence_field(XYZ64), False)
        return np.asarray(self.arrays["origin"].any(axis=1) | has_xyz64)

    def points_of(self, level: Level, i: int) -> slice | tuple[int, slice]:
        """What indexes the points of cloud `i`, without padding, in any of the `point_fields`."""
        if level.is_count:
            return i, slice(self.arrays[level_field(level, "count")][i])
        return slice(*self.offsets[level][i : i + 2].tolist())

    def points(self, level: Level) -> Iterable[slice | tuple[int, slice]]:
        """`points_of` each cloud in turn."""
        if level.is_count:
            return enumerate(map(slice, self.arrays[level_field(level, "count")].tolist()))
        return starmap(slice, pairwise(self.offsets[level].tolist()))

    @classmethod
    def of(cls, levels: tuple[Level, ...], schema: Schema, arrays: dict[str, np.ndarray]) -> Self:
        """Pick the arrays that belong to `levels` and `schema` from among more."""
        return cls(levels, schema, {path: arrays[path] for path in cls.fields(levels, schema)})


class PointRows(Rows):
    """A run of one unpadded level's points, which may begin and end within a cloud."""

    @staticmethod
    def fields(levels: Sequence[Level], schema: Schema) -> dict[str, Field]:
        return point_fields(levels[0], schema)

    def __len__(self) -> int:
        return len(self.arrays[level_field(self.levels[0], "index")])

    def __getitem__(self, rows: slice) -> Self:
        return replace(self, arrays={path: array[rows] for path, array in self.arrays.items()})


def joined(pieces: Sequence[Rows], schema: Schema) -> Rows:
    """The pieces one after another, under a schema that theirs were merged into."""
    kind, levels = type(pieces[0]), pieces[0].levels
    per_cloud = tuple(attribute for attribute in schema if attribute.is_per_cloud)
    arrays = {
        path: np.concatenate([piece.arrays[path] for piece in pieces], dtype=field.dtype)
        for path, field in kind.fields(levels, per_cloud).items()
    }
    # An array that all pieces have tells how many rows each gives to the attributes beside it.
    beside: dict[str, Callable[[Attribute], str]] = {
        level_field(level, "index"): partial(attribute_field, level) for level in levels
    }
    if "label" in arrays:
        beside["label"] = presence_field
    fields = kind.fields(levels, schema)
    for guide, path_of in beside.items():
        for path in map(path_of, per_point(schema)):
            arrays[path] = np.zeros((len(arrays[guide]), *fields[path].shape), fields[path].dtype)
    columns = {a: _column_for(a, schema) for a in {a for piece in pieces for a in piece.schema}}
    for guide, path_of in beside.items():
        start = 0
        for piece in pieces:
            stop = start + len(piece.arrays[guide])
            for attribute in per_point(piece.schema):
                column, values = columns[attribute], piece.arrays[path_of(attribute)]
                if guide != "label":
                    values = converted(values, column)
                # Two of a piece's columns can become one, where a wider dtype holds both. A cloud
                # has zeros in at least one of them, so their bits can simply be combined.
                bits = f"u{min(values.itemsize, 8)}"
                target = arrays[path_of(column)][start:stop].view(bits)
                target |= values.view(bits)
            start = stop
    return kind(levels, schema, arrays)


def narrowed(rows: Rows, schema: Schema) -> Rows:
    """Rows as they were under `schema`, before an append added columns or widened them."""
    narrow = Rows.of(rows.levels, schema, rows.arrays)
    for attribute in per_point(schema):
        for level in rows.levels:
            path = attribute_field(level, attribute)
            narrow.arrays[path] = converted(narrow.arrays[path], attribute)
    return narrow


Grid = tuple[Sequence[float] | None, Sequence[float] | None]
"""The scale and offset by which a source, such as a LAS file, stored coordinates as integers."""

NO_GRID: Grid = (None, None)


def from_float32(xyz: np.ndarray, origin: np.ndarray, grid: Grid) -> np.ndarray:
    """`xyz + origin`, moved to the nearest point of the source's grid if it has one.

    Where this is not the source's value to the last bit, the dataset also holds `XYZ64`.
    """
    scale, offset = grid
    if scale and offset and all(scale):
        return np.rint((xyz + origin - offset) / scale) * scale + offset
    return xyz + origin if origin.any() else xyz.copy()


def source_coordinates(rows: Rows, i: int, own: Any, grid: Grid) -> np.ndarray:
    """The points `own` of cloud `i` as its source had them: in float32 only where that is exact."""
    arrays, level = rows.arrays, rows.levels[0]
    has_xyz64 = arrays.get(presence_field(XYZ64))
    if has_xyz64 is not None and has_xyz64[i]:
        return arrays[attribute_field(level, XYZ64)][own].copy()
    return from_float32(arrays[level_field(level, "xyz")][own], arrays["origin"][i], grid)
