"""Which per-point attributes a dataset holds, and under which names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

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


def merged(attributes: Iterable[Attribute]) -> Schema:
    """A schema that holds all of `attributes` exactly. Earlier ones keep their stored names.

    Namesakes share a column of a wider dtype. Those that none can hold, or whose shapes differ,
    get a column each.
    """
    schema: list[Attribute] = []
    for attribute in dict.fromkeys(attributes):
        for i, present in enumerate(schema):
            if dtype := _common_dtype(present, attribute):
                schema[i] = replace(present, dtype=dtype)
                break
        else:
            taken = {present.stored.lower() for present in schema}
            schema.append(replace(attribute, stored=_safe_name(attribute.name, taken)))
    return tuple(schema)


def column_for(attribute: Attribute, schema: Schema) -> Attribute:
    """Where `attribute` goes in a schema that it was merged into."""
    return next(column for column in schema if _common_dtype(column, attribute) == column.dtype)


def _common_dtype(a: Attribute, b: Attribute) -> str | None:
    if (a.name, a.shape) != (b.name, b.shape):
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
