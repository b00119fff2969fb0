"""What a file of many clouds says about each: its name, label, class and split."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

from pcpipe.cloud import Cloud, Reject
from pcpipe.readers.base import Contents

COORDINATE_KEYS = (
    *("xyz", "points", "point_cloud", "pointcloud", "point_set", "pc", "pos", "positions"),
    *("position", "coords", "coord", "vertices", "data", "arr_0"),
)
_KEYS = {
    "id": ("id", "name", "ids", "names"),
    "label": ("label", "labels", "class", "category", "y"),
    "class_name": ("class_name", "class_names", "category"),
    "split": ("split",),
}


def find_key(names: Iterable[str], candidates: Iterable[str]) -> str | None:
    """Return the name that matches the earliest candidate, in any case."""
    by_lower_case = {name.lower(): name for name in names}
    return next((by_lower_case[key] for key in candidates if key in by_lower_case), None)


def identity_keys(names: Iterable[str]) -> dict[str, str]:
    """Map fields of `Cloud` to the columns, of one value per cloud, that fill them."""
    names = list(names)
    return {field: key for field, keys in _KEYS.items() if (key := find_key(names, keys))}


def identify(
    clouds: Iterable[Cloud | str], first_row: int, columns: Mapping[str, list[Any]]
) -> Iterator[Cloud | Reject]:
    """Fill in each cloud from `columns`, by field. A string is the reason to reject its row."""
    ids, classes, splits = (
        map(_text, columns[field]) if field in columns else repeat(None)
        for field in ("id", "class_name", "split")
    )
    rows = zip(clouds, ids, columns.get("label", repeat(None)), classes, splits, strict=False)
    for row, (cloud, name, label, class_name, split) in enumerate(rows, first_row):
        if isinstance(cloud, str):
            yield Reject("", cloud, row)
            continue
        if isinstance(label, str | bytes):
            label, class_name = None, class_name or _text(label)
        elif isinstance(label, float) and not label.is_integer():
            yield Reject("", f"the label {label} is not a whole number", row)
            continue
        cloud.id, cloud.class_name, cloud.split = name or "", class_name, split
        cloud.label = None if label is None or label == -1 else int(label)  # -1 marks "none".
        yield cloud


def summarise(clouds: int, points: int, columns: Mapping[str, list[Any]]) -> Contents:
    """Sum up a file from the same `columns` that `identify` takes."""
    labels = (label for label in columns.get("label", ()) if isinstance(label, str | bytes))
    names = set(filter(None, map(_text, {*columns.get("class_name", ()), *labels})))
    splits = dict.fromkeys(map(_text, columns.get("split", ())))
    numbers = (label for label in columns.get("label", ()) if isinstance(label, int | float))
    whole = sorted({int(label) for label in numbers if label >= 0 and label % 1 == 0})
    has_labels = bool(names) or "label" in columns
    return Contents(clouds, points, tuple(splits), tuple(sorted(names)), has_labels, tuple(whole))


def _text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if value is None else str(value)
