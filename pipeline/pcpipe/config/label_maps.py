"""Reading label maps, and the built-in ones."""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from pcpipe.errors import UsageError
from pcpipe.labels import LabelClass, LabelMap

# The benchmark's 19 classes, in the order of its numbers from 1. Codes from 252 are moving things.
_SEMANTICKITTI = {
    "car": (10, 252),
    "bicycle": (11,),
    "motorcycle": (15,),
    "truck": (18, 258),
    "other-vehicle": (13, 16, 20, 256, 257, 259),
    "person": (30, 254),
    "bicyclist": (31, 253),
    "motorcyclist": (32, 255),
    "road": (40, 60),
    "parking": (44,),
    "sidewalk": (48,),
    "other-ground": (49,),
    "building": (50,),
    "fence": (51,),
    "vegetation": (70,),
    "trunk": (71,),
    "terrain": (72,),
    "pole": (80,),
    "traffic-sign": (81,),
}
# LAS 1.4's standard classes. 8 and 12 have these meanings in point formats 0 to 5.
_ASPRS = {
    1: "unclassified",
    2: "ground",
    3: "low-vegetation",
    4: "medium-vegetation",
    5: "high-vegetation",
    6: "building",
    7: "low-noise",
    8: "model-key-point",
    9: "water",
    10: "rail",
    11: "road-surface",
    12: "overlap",
    13: "wire-guard",
    14: "wire-conductor",
    15: "transmission-tower",
    16: "wire-connector",
    17: "bridge-deck",
    18: "high-noise",
    19: "overhead-structure",
    20: "ignored-ground",
    21: "snow",
    22: "temporal-exclusion",
}
BUILT_IN = {
    "semantickitti": LabelMap(
        tuple(LabelClass(n, *each) for n, each in enumerate(_SEMANTICKITTI.items(), 1)),
        ignored=(0, 1, 52, 99),
    ),
    "asprs": LabelMap(
        tuple(LabelClass(code, name, (code,)) for code, name in _ASPRS.items()),
        ignored=(0,),
        keeps_others=True,
    ),
}
_IGNORED_NAMES = ("", "ignore", "ignored")


def load_label_map(given: str | os.PathLike[str] | Mapping[Any, Any]) -> LabelMap:
    """A built-in map by its name, or one from a YAML, JSON or CSV file or from a dictionary."""
    if isinstance(given, str) and given.lower() in BUILT_IN:
        return BUILT_IN[given.lower()]
    origin = "the label map" if isinstance(given, Mapping) else f"the label map {given}"
    try:
        label_map = _interpret(given if isinstance(given, Mapping) else _read(Path(given)))
    except OSError as error:
        raise UsageError(
            f"cannot read {origin}: {error.strerror}; give a file, {' or '.join(BUILT_IN)}"
        ) from None
    except (ValueError, yaml.YAMLError, csv.Error) as error:
        raise UsageError(f"cannot use {origin}: {' '.join(str(error).split())}") from None
    if not label_map.classes:
        raise UsageError(f"{origin} names no class")
    return label_map


class _Pairs(list[tuple[Any, Any]]):
    """A mapping's entries with any repeated keys, which a dictionary would hide."""


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, so that `010` is not octal and a class `no` is not false."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        return _Pairs(self.construct_pairs(node, deep=True))


def _read(file: Path) -> Any:
    content = file.read_bytes()
    if file.suffix.lower() == ".json":
        return json.loads(content, object_pairs_hook=_Pairs)
    if file.suffix.lower() != ".csv":
        return yaml.load(content, _Loader)
    lines = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), skipinitialspace=True)
    rows = [row for row in lines if any(row)]
    if any(len(row) < 2 for row in rows):
        raise ValueError("each line must hold a code and a name, with a comma between them")
    has_header = bool(rows) and not any(map(_is_code, rows[0][:2]))
    return _Pairs((row[0], row[1]) for row in rows[has_header:])


def _entries(document: Any) -> list[tuple[Any, Any]]:
    if isinstance(document, Mapping):
        return list(document.items())
    if isinstance(document, _Pairs):
        return document
    if isinstance(document, list) and all(isinstance(name, str) for name in document):
        return list(enumerate(document))
    raise ValueError("it must give codes and their classes, as in `40: road` or `road: [40, 60]`")


def _interpret(document: Any) -> LabelMap:
    entries = _entries(document)
    if "learning_map" in (sections := dict(entries)):
        return _from_learning_map(sections)
    if all(_is_code(key) for key, _ in entries):
        pairs = [(_code(code), _name(name)) for code, name in entries]
    else:
        pairs = [
            (_code(code), _name(name))
            for name, codes in entries
            for code in (codes if type(codes) in (list, tuple) else [codes])
        ]
    groups = _grouped(pairs)
    ignored = groups.pop("", ())
    if groups and all(map(_is_code, groups)):  # Codes to numbers, as in a bare `learning_map`.
        ignored += tuple(code for name in groups if int(name) < 0 for code in groups[name])
        classes = [LabelClass(int(n), n, codes) for n, codes in groups.items() if int(n) >= 0]
    else:
        classes = [LabelClass(codes[0], name, codes) for name, codes in groups.items()]
    return LabelMap(tuple(sorted(classes, key=lambda each: each.number)), tuple(sorted(ignored)))


def _from_learning_map(sections: dict[Any, Any]) -> LabelMap:
    """SemanticKITTI's form, where a class is named after the code that `learning_map_inv` gives."""

    def section(name: str) -> dict[int, Any]:
        return {_code(key): value for key, value in _entries(sections.get(name, {}))}

    names, inverse = section("labels"), section("learning_map_inv")
    skipped = {n for n, flag in section("learning_ignore").items() if str(flag).lower() == "true"}
    numbered = _interpret(sections["learning_map"])
    classes, ignored = [], list(numbered.ignored)
    for each in numbered.classes:
        if each.number in skipped:
            ignored += each.codes
        else:
            code = _code(inverse.get(each.number, each.codes[0]))
            classes.append(replace(each, name=str(names.get(code, each.name))))
    return LabelMap(tuple(classes), tuple(sorted(ignored)))


def _grouped(pairs: Iterable[tuple[int, str]]) -> dict[str, tuple[int, ...]]:
    names: dict[int, str] = {}
    for code, name in pairs:
        if names.setdefault(code, name) != name:
            raise ValueError(f"code {code} is both {names[code]!r} and {name!r}")
    groups: dict[str, tuple[int, ...]] = {}
    for code, name in sorted(names.items()):
        name = name if code >= 0 else ""  # A negative code always means that a point has no label.
        groups[name] = (*groups.get(name, ()), code)
    return groups


def _is_code(value: Any) -> bool:
    return str(value).strip().removeprefix("-").isdecimal()


def _code(value: Any) -> int:
    if not _is_code(value) or abs(int(value)) >= 2**63:
        raise ValueError(f"{value!r} is not a code, which is a whole number")
    return int(value)


def _name(value: Any) -> str:
    """A class's name, which is empty for the codes that are ignored."""
    if isinstance(value, list | Mapping):
        raise ValueError(f"{value!r} is not the name of a class")
    name = "" if value is None else str(value).strip()
    return "" if name.lower() in (*_IGNORED_NAMES, "null", "~") else name
