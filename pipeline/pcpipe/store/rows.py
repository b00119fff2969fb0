"""Consecutive rows of a dataset, in memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcpipe.store.schema import XYZ64, Attribute, Schema, column_for, converted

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
