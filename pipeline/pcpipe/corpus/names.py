"""The words that people use in paths for splits, coordinates, labels, normals and colours."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_SPELLINGS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def canonical(name: str) -> str:
    """Unicode spells an accented letter in two ways that look the same, and macOS uses both."""
    return unicodedata.normalize("NFC", name)


def split_named(word: str) -> str | None:
    """The split that a whole folder name or table cell spells."""
    return _SPELLINGS.get(word.lower())


def standard_split(name: str | None) -> str | None:
    """A user's name for a split, respelled if it is one of the usual three."""
    return (split_named(name) or name) if name else None


def split_within(name: str) -> str | None:
    """The one split among the words of a file name, as in `ply_data_train0.h5`."""
    splits = set(filter(None, map(split_named, re.findall("[A-Za-z]+", name))))
    return splits.pop() if len(splits) == 1 else None


class AttributeKind(NamedTuple):
    """A kind of per-point attribute."""

    names: re.Pattern[str]
    attribute: str
    widths: tuple[int, ...]
    """The numbers of columns that it may have."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_LABEL = r"(labels?|masks?|seg(s|ments?|mentations?)?|gt|class(es|ifications?)?)(_ids?)?"
KINDS = (
    AttributeKind(_any_of(rf"ins(t|tances?)?(_({_LABEL}|ids?))?"), "instance", (1,)),
    AttributeKind(
        _any_of(
            rf"((gt|points?|parts?|class|seg|sem[a-z]*)_?)?{_LABEL}",
            r"sem(antics?)?|ground_?truth|annotations?|lidarseg|segment\d+",
        ),
        "label",
        (1,),
    ),
    AttributeKind(_any_of("normals?"), "normal", (3,)),
    AttributeKind(_any_of("colou?rs?|rgba?"), "color", (3, 4)),
    AttributeKind(_any_of("intensit(y|ies)|strength|reflectance|remissions?"), "intensity", (1,)),
    AttributeKind(_any_of("super_?points?"), "superpoint", (1,)),
)

ANY_KIND = _any_of(*(kind.names.pattern for kind in KINDS))

COORDINATES = _any_of("coord(s|inates)?|xyz|points?|pts|velodyne|lidar|point_?clouds?")
"""A file or folder of this name holds coordinates, so its neighbours are not other clouds."""
MAYBE_COORDINATES = _any_of(
    COORDINATES.pattern, "pos(itions)?|vert(s|ices)?|clouds?|pcd?s?|scans?|sweeps?|data"
)


@lru_cache(maxsize=1024)
def kind_named(word: str) -> AttributeKind | None:
    word = re.sub(r"[-. ]", "_", word)
    return next((kind for kind in KINDS if kind.names.fullmatch(word)), None)
