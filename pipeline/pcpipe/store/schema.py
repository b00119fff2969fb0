"""Which per-point attributes a dataset holds, and under which names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from pcpipe.store.colours import full_scale, is_colour, rescaled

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
