"""What a dataset holds, and under which names: its tables' columns, and its points' arrays."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pcpipe.colours import full_scale, is_colour, rescaled
from pcpipe.config.level import Level

CLOUDS = "clouds.parquet"
REJECTS = "rejects.parquet"
SOURCES = "sources.parquet"
CHECKSUMS = "checksums.parquet"

_VECTOR = pa.list_(pa.float64(), 3)
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
_REPEATED_BYTES = pa.dictionary(pa.int32(), pa.binary())

REJECTS_SCHEMA = pa.schema({"source": pa.string(), "reason": pa.string()})
SOURCES_SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "stamp": pa.string(),
        "digest": pa.string(),
        "annotation": pa.string(),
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


def clouds_schema(levels: Sequence[Level], scores: Sequence[str]) -> pa.Schema:
    """All columns but `row`, which publishing adds. `scores` names the task's measures."""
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
    measures = ["chamfer", "hausdorff", *scores]
    columns |= {f"{name}_{level.key}": pa.float64() for level in levels for name in measures}
    return pa.schema(columns | {f"{name}_full": pa.float64() for name in scores})


_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")
_DEVICE_NAMES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # On Windows.
_MAX_NAME = 64


@dataclass(frozen=True)
class Attribute:
    """One column of per-point values."""

    name: str
    """As the source calls it."""
    stored: str
    """Its name in the dataset: safe as a path, and distinct even if case is ignored."""
    dtype: str
    shape: tuple[int, ...]
    """The shape of one point's value."""


Schema = tuple[Attribute, ...]

XYZ64 = Attribute("", "xyz64", "float64", (3,))
"""The source's coordinates, for clouds that float32 cannot give back.

Only some clouds have them, so they are merged and packed as an attribute is.
"""


def merged(attributes: Iterable[Attribute]) -> Schema:
    """A schema that holds all of `attributes` exactly. Earlier ones keep their stored names.

    Attributes of one name share a column of a wider dtype. They get a column each if no dtype
    holds them all, if their shapes differ, or if only some are colours with a known range.
    """
    schema: list[Attribute] = []
    distinct = dict.fromkeys(attributes)
    for attribute in (each for each in distinct if each != XYZ64):
        for i, present in enumerate(schema):
            if dtype := _common_dtype(present, attribute):
                schema[i] = replace(present, dtype=dtype)
                break
        else:
            taken = {present.stored.lower() for present in schema}
            schema.append(replace(attribute, stored=_safe_name(attribute.name, taken)))
    return (*schema, XYZ64) if XYZ64 in distinct else tuple(schema)


def _column_for(attribute: Attribute, schema: Schema) -> Attribute:
    """Where `attribute` goes in a schema that it was merged into."""
    return next(column for column in schema if _common_dtype(column, attribute) == column.dtype)


def converted(values: np.ndarray, attribute: Attribute) -> np.ndarray:
    """Cast values to the dtype of `attribute`, rescaling colours so that they look the same."""
    if values.dtype != attribute.dtype and is_colour(attribute.name, attribute.shape):
        return rescaled(values, attribute.dtype)
    return values.astype(attribute.dtype, copy=False)


def _common_dtype(a: Attribute, b: Attribute) -> str | None:
    if (a.name, a.shape, a == XYZ64) != (b.name, b.shape, b == XYZ64):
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
    """The shape of one cloud's value."""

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


def fields_of(levels: Sequence[Level], schema: Schema) -> dict[str, Field]:
    """Every array of a dataset, by its path in the Zarr layout."""
    fields = {"origin": Field("float64", (3,)), "label": Field("int64", ())}
    for level in levels:
        size = level.count
        fields[level_field(level, "xyz")] = Field("float32", (size, 3))
        fields[level_field(level, "index")] = Field("int32", (size,))
        fields[level_field(level, "count")] = Field("int32", ())
        fields |= {attribute_field(level, a): Field(a.dtype, (size, *a.shape)) for a in schema}
    return fields | {presence_field(attribute): Field("bool", ()) for attribute in schema}


@dataclass(frozen=True)
class Rows:
    """Some clouds of a dataset in memory, as arrays with a row for each cloud."""

    levels: tuple[Level, ...]
    schema: Schema
    arrays: dict[str, np.ndarray]
    """One for each of `fields_of`. A missing attribute is zeros."""

    def __len__(self) -> int:
        return len(self.arrays["label"])

    def __getitem__(self, rows: slice) -> "Rows":
        arrays = {field: array[rows] for field, array in self.arrays.items()}
        return Rows(self.levels, self.schema, arrays)


def joined(pieces: Sequence[Rows], schema: Schema) -> Rows:
    """The pieces one after another, under a schema that theirs were merged into."""
    levels, length = pieces[0].levels, sum(map(len, pieces))
    fields = fields_of(levels, schema)
    arrays = {path: np.zeros((length, *field.shape), field.dtype) for path, field in fields.items()}
    plain, start = fields_of(levels, ()), 0
    for piece in pieces:
        rows = slice(start, start + len(piece))
        for path in plain:
            arrays[path][rows] = piece.arrays[path]
        for attribute in piece.schema:
            column = _column_for(attribute, schema)
            # Two of a piece's columns can become one, where a wider dtype holds both.
            present = piece.arrays[presence_field(attribute)]
            arrays[presence_field(column)][rows] |= present
            where = slice(None) if present.all() else present
            for level in levels:
                values = converted(piece.arrays[attribute_field(level, attribute)][where], column)
                arrays[attribute_field(level, column)][rows][where] = values
        start = rows.stop
    return Rows(levels, schema, arrays)


def narrowed(rows: Rows, schema: Schema) -> Rows:
    """Rows as they were under `schema`, before an append added columns or widened them."""
    arrays = {path: rows.arrays[path] for path in fields_of(rows.levels, schema)}
    for attribute in schema:
        for level in rows.levels:
            path = attribute_field(level, attribute)
            arrays[path] = converted(arrays[path], attribute)
    return Rows(rows.levels, schema, arrays)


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


def source_coordinates(
    arrays: dict[str, np.ndarray], level: Level, row: int, grid: Grid
) -> np.ndarray:
    """One row's points [M, 3] as its source had them: in float32 only where that is exact."""
    has_xyz64 = arrays.get(presence_field(XYZ64))
    if has_xyz64 is not None and has_xyz64[row]:
        return arrays[attribute_field(level, XYZ64)][row].copy()
    return from_float32(arrays[level_field(level, "xyz")][row], arrays["origin"][row], grid)
