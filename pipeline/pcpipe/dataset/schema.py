"""Which per-point attributes a dataset holds, and under which names."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import COLOUR_NAMES

_CHANNELS = {"alpha", *(name for names in COLOUR_NAMES if len(names) == 3 for name in names)}


def is_colour(name: str, shape: tuple[int, ...]) -> bool:
    """Whether an attribute, with this shape for each point, is a colour or one of its channels."""
    if not shape:
        return name.lower() in _CHANNELS
    return shape in ((3,), (4,)) and (name.lower(),) in COLOUR_NAMES


def full_scale(dtype: np.dtype | str) -> int | None:
    """The value of white, or None for a dtype that does not say."""
    dtype = np.dtype(dtype)
    return 1 if dtype.kind == "f" else {"uint8": 255, "uint16": 65_535}.get(dtype.name)


def rescaled(values: np.ndarray, dtype: np.dtype | str) -> np.ndarray:
    """The same colours in another dtype. Widening them, and then going back, loses nothing."""
    before, after = full_scale(values.dtype), full_scale(dtype)
    if before and after and before != after:
        values = values.astype(np.float64) * after / before
        if after > 1:
            values = np.rint(np.nan_to_num(values)).clip(0, after)
    return values.astype(dtype, copy=False)


_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")
_DEVICE_NAMES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # On Windows.
_MAX_NAME = 64


@dataclass(frozen=True)
class Attribute:
    name: str
    """As the source calls it."""
    stored: str
    """Safe as a path, and distinct whatever the case."""
    dtype: str
    shape: tuple[int, ...]
    """Of one point's value."""


Schema = tuple[Attribute, ...]

XYZ64 = Attribute("", "xyz64", "float64", (3,))
"""The source's coordinates, for clouds that float32 cannot give back.

Only some clouds have them, so they are merged and packed as an attribute is.
"""


def merged(attributes: Iterable[Attribute]) -> Schema:
    """A schema that holds all of `attributes` exactly. Earlier ones keep their stored names.

    Namesakes share a column of a wider dtype. Those that none can hold, or whose shapes differ,
    get a column each. So do colours in a dtype that does not give their range.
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


def column_for(attribute: Attribute, schema: Schema) -> Attribute:
    """Where `attribute` goes in a schema that it was merged into."""
    return next(column for column in schema if _common_dtype(column, attribute) == column.dtype)


def converted(values: np.ndarray, attribute: Attribute) -> np.ndarray:
    """Values from a namesake of `attribute`, in its dtype and with their meaning kept."""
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
    stored, copy = f"{stem}_" if _DEVICE_NAMES.fullmatch(stem) else stem, 1
    while stored.lower() in taken:
        copy += 1
        stored = f"{stem}_{copy}"
    return stored


NO_LABEL = -1


class Field(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    """Of one row's value."""

    @property
    def nbytes(self) -> int:
        return np.dtype(self.dtype).itemsize * math.prod(self.shape)


def attribute_field(resolution: int, attribute: Attribute) -> str:
    folder = "" if attribute == XYZ64 else "attributes/"
    return f"r{resolution}/{folder}{attribute.stored}"


def presence_field(attribute: Attribute) -> str:
    return "has_xyz64" if attribute == XYZ64 else f"has_attribute/{attribute.stored}"


def fields_of(resolutions: Sequence[int], schema: Schema) -> dict[str, Field]:
    """Every array of a dataset, by its path in the Zarr layout."""
    fields = {"origin": Field("float64", (3,)), "label": Field("int64", ())}
    for size in resolutions:
        fields[f"r{size}/xyz"] = Field("float32", (size, 3))
        fields[f"r{size}/index"] = Field("int32", (size,))
        fields[f"r{size}/count"] = Field("int32", ())
        fields |= {attribute_field(size, a): Field(a.dtype, (size, *a.shape)) for a in schema}
    return fields | {presence_field(attribute): Field("bool", ()) for attribute in schema}


@dataclass(frozen=True)
class Rows:
    resolutions: tuple[int, ...]
    schema: Schema
    arrays: dict[str, np.ndarray]
    """One for each of `fields_of`. A missing attribute is zeros."""

    def __len__(self) -> int:
        return len(self.arrays["label"])

    def __getitem__(self, rows: slice) -> "Rows":
        arrays = {field: array[rows] for field, array in self.arrays.items()}
        return Rows(self.resolutions, self.schema, arrays)


def joined(pieces: Sequence[Rows], schema: Schema) -> Rows:
    """The pieces one after another, under a schema that theirs were merged into."""
    resolutions, length = pieces[0].resolutions, sum(map(len, pieces))
    fields = fields_of(resolutions, schema)
    arrays = {path: np.zeros((length, *field.shape), field.dtype) for path, field in fields.items()}
    plain, start = fields_of(resolutions, ()), 0
    for piece in pieces:
        rows = slice(start, start + len(piece))
        for path in plain:
            arrays[path][rows] = piece.arrays[path]
        for attribute in piece.schema:
            column = column_for(attribute, schema)
            # Two of a piece's columns can become one, where a wider dtype holds both.
            present = piece.arrays[presence_field(attribute)]
            arrays[presence_field(column)][rows] |= present
            where = slice(None) if present.all() else present
            for size in resolutions:
                values = piece.arrays[attribute_field(size, attribute)]
                arrays[attribute_field(size, column)][rows][where] = converted(
                    values[where], column
                )
        start = rows.stop
    return Rows(resolutions, schema, arrays)


def narrowed(rows: Rows, schema: Schema) -> Rows:
    """Rows as they were under `schema`, before an append added columns or widened them."""
    arrays = {path: rows.arrays[path] for path in fields_of(rows.resolutions, schema)}
    for attribute in schema:
        for size in rows.resolutions:
            path = attribute_field(size, attribute)
            arrays[path] = converted(arrays[path], attribute)
    return Rows(rows.resolutions, schema, arrays)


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
    arrays: dict[str, np.ndarray], resolution: int, row: int, grid: Grid
) -> np.ndarray:
    """One row's points [M, 3] as its source had them: in float32 only where that is exact."""
    has_xyz64 = arrays.get(presence_field(XYZ64))
    if has_xyz64 is not None and has_xyz64[row]:
        return arrays[attribute_field(resolution, XYZ64)][row].copy()
    return from_float32(arrays[f"r{resolution}/xyz"][row], arrays["origin"][row], grid)
