"""Point labels: which attribute holds them, and which class each of its codes stands for.

A *code* is the number that a source stores for a point. A *class* is what is scored and learned.
Without a label map, each code is its own class.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from pcpipe.errors import InputError, UsageError

IGNORED = -1
"""The class of a point that is neither scored nor learned."""
LAS_LABELS = "classification"
POINT_LABEL_NAMES = (
    "pid",
    "label",
    "seg",
    "labels",
    "segment",
    "segment20",
    "sem_class",
    LAS_LABELS,
)
_LAS_UNCLASSIFIED = 1  # LAS's codes up to this one say only that a point has no class.
_TABLE_CODES = 1 << 16  # Codes below this are looked up in a table, which is faster than sorting.


@dataclass(frozen=True)
class LabelClass:
    number: int
    name: str
    codes: tuple[int, ...]


@dataclass(frozen=True)
class LabelMap:
    """Named classes, in the order of their numbers, and the codes that make up each."""

    classes: tuple[LabelClass, ...]
    ignored: tuple[int, ...] = ()
    keeps_others: bool = False
    """Whether a code that is not listed is its own class, rather than an error."""


@dataclass(frozen=True)
class Labelling:
    """How a corpus's point labels are read. `ignore` and `drop` hold the source's own codes."""

    attribute: str | None = None
    """None finds it by its name."""
    map: LabelMap | None = None
    ignore: tuple[int, ...] = ()
    drop: tuple[int, ...] = ()
    is_tiled: bool = False

    def find(self, attributes: Mapping[str, np.ndarray]) -> tuple[str, np.ndarray] | None:
        """The attribute that holds the labels, and its codes as integers.

        Floats serve if they are whole numbers, with NaN for unknown.
        """
        for name in [self.attribute] if self.attribute else POINT_LABEL_NAMES:
            values = attributes.get(name)
            if values is None or values.shape[1:] not in ((), (1,)):
                continue
            values = values.reshape(-1)
            if values.dtype.kind == "f":
                values = np.where(np.isnan(values), IGNORED, values.astype(np.float64))
                if not ((values == values.round()) & (abs(values) < 2**53)).all():
                    continue
            return name, values.astype(np.int64)
        return None

    def classes(self, attributes: Mapping[str, np.ndarray]) -> np.ndarray | None:
        """Each point's class as int64, with `IGNORED` among them, or None if there are no labels.

        Raises `InputError` for a code that the map lacks.
        """
        found = self.find(attributes)
        if found is None:
            return None
        name, codes = found
        # One tile of a classified file may well hold a single class.
        if not self.is_tiled and self.is_unclassified([name], int(codes.max(initial=0))):
            return None
        present, places = distinct(codes)
        return np.array(self._classes_of(present.tolist()), np.int64)[places]

    def is_unclassified(self, attributes: Collection[str], highest: int) -> bool:
        """Whether labels up to `highest`, among such attributes, only mark unclassified LAS."""
        if self.attribute or highest > _LAS_UNCLASSIFIED:
            return False
        if self.map and not self.map.keeps_others:
            return False
        return [name for name in POINT_LABEL_NAMES if name in attributes] == [LAS_LABELS]

    def dropped(self, attributes: Mapping[str, np.ndarray]) -> np.ndarray | None:
        """A mask of the points to remove before sampling, or None if there are none."""
        found = self.find(attributes) if self.drop else None
        if found is None:
            return None
        mask = np.isin(found[1], self.drop)
        return mask if mask.any() else None

    def name_of(self, number: int) -> str:
        """A class's name or, where it has none, its number."""
        named = self.map.classes if self.map else ()
        return next((each.name for each in named if each.number == number), str(number))

    def _classes_of(self, codes: list[int]) -> list[int]:
        known: dict[int, int] = {}
        if self.map:
            known |= {code: each.number for each in self.map.classes for code in each.codes}
            known |= dict.fromkeys(self.map.ignored, IGNORED)
        known |= dict.fromkeys((*self.ignore, *self.drop), IGNORED)
        missing = [str(code) for code in codes if code >= 0 and code not in known]
        if missing and self.map and not self.map.keeps_others:
            listed = ",".join(missing[:12]) + (",..." if len(missing) > 12 else "")
            raise InputError(
                f"has label codes that --label-map lacks ({listed}); add them to the map, or to "
                "--ignore"
            )
        return [known.get(code, max(code, IGNORED)) for code in codes]


def distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct integers in order, and each value's place among them."""
    if not len(values) or values.min() < IGNORED or values.max() >= _TABLE_CODES:
        return np.unique(values, return_inverse=True)
    shifted = values - IGNORED
    is_present = np.bincount(shifted) > 0
    return np.flatnonzero(is_present) + IGNORED, (np.cumsum(is_present) - 1)[shifted]


def codes_in(
    given: Collection[int | str], label_map: LabelMap | None, flag: str
) -> tuple[int, ...]:
    """Resolve codes and the names of a map's classes into distinct codes, in order."""
    named = {each.name: each.codes for each in label_map.classes} if label_map else {}
    codes: set[int] = set()
    for value in given:
        try:
            codes.add(int(value))
        except ValueError:
            if (name := str(value).strip()) not in named:
                names = ", ".join(named) or "which need a --label-map"
                raise UsageError(
                    f"{flag} takes label codes or class names ({names}), not {value!r}"
                ) from None
            codes.update(named[name])
    return tuple(sorted(codes))
