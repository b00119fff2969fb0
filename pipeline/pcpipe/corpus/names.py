"""What people call the files and folders that hold coordinates, labels, normals and colours."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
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


class Kind(NamedTuple):
    """A kind of per-point attribute."""

    names: re.Pattern[str]
    attribute: str
    widths: tuple[int, ...]
    """The values that it may have for each point."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_LABEL = r"(labels?|masks?|seg(s|ments?|mentations?)?|gt|class(es|ifications?)?)(_ids?)?"
KINDS = (
    Kind(_any_of(rf"ins(t|tances?)?(_({_LABEL}|ids?))?"), "instance", (1,)),
    Kind(
        _any_of(
            rf"((gt|points?|parts?|class|seg|sem[a-z]*)_?)?{_LABEL}",
            r"sem(antics?)?|ground_?truth|annotations?|lidarseg|segment\d+",
        ),
        "label",
        (1,),
    ),
    Kind(_any_of("normals?"), "normal", (3,)),
    Kind(_any_of("colou?rs?|rgba?"), "color", (3, 4)),
    Kind(_any_of("intensit(y|ies)|strength|reflectance|remissions?"), "intensity", (1,)),
    Kind(_any_of("super_?points?"), "superpoint", (1,)),
)

_ANY_KIND = _any_of(*(kind.names.pattern for kind in KINDS))

COORDINATES = _any_of("coord(s|inates)?|xyz|points?|pts|velodyne|lidar|point_?clouds?")
"""A file or folder of this name holds coordinates, so its neighbours are not other clouds."""
MAYBE_COORDINATES = _any_of(
    COORDINATES.pattern, "pos(itions)?|vert(s|ices)?|clouds?|pcd?s?|scans?|sweeps?|data"
)


@lru_cache(maxsize=1024)
def kind_named(word: str) -> Kind | None:
    word = re.sub(r"[-. ]", "_", word)
    return next((kind for kind in KINDS if kind.names.fullmatch(word)), None)


class Subfolders:
    """The subfolders of one folder, indexed so that each soon finds those with its attributes."""

    def __init__(self, names: Iterable[str]) -> None:
        self.has_coordinates = False
        self._by_rest: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        for name in names:
            self.has_coordinates |= bool(COORDINATES.fullmatch(name))
            for word, rest in _cuts(name) if _ANY_KIND.search(name) else ():
                if kind_named(word):
                    self._by_rest[rest].setdefault(name, word)

    def attributes_of(self, name: str) -> dict[str, str]:
        """The folders named as `name` is, but with an attribute's word, and that word for each.

        `labels` could be any folder's, but `train_labels` only that of `train` or `train_data`.
        """
        found: dict[str, str] = {}
        for _, rest in _cuts(name) if self._by_rest else ():
            found = self._by_rest.get(rest, {}) | found
        found.pop(name, None)
        return found


def _cuts(name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each run of a name's words, the longest first, with the words that are left."""
    words = words_in(name)
    for length in range(len(words), -1, -1):
        for start in range(len(words) - length + 1):
            stop = start + length
            yield "_".join(words[start:stop]), (*words[:start], *words[stop:])


def words_in(name: str) -> list[str]:
    return re.split(r"[-_. ]", name.lower())
