"""What people call the files and folders that hold coordinates, labels, normals and colours."""

import re
from functools import lru_cache
from typing import NamedTuple


class Kind(NamedTuple):
    """A kind of per-point attribute."""

    names: re.Pattern[str]
    attribute: str
    widths: tuple[int, ...]
    """The values that it may have for each point."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_LABEL = r"(labels?|masks?|seg(s|ments?|mentations?)?|gt|class(es|ifications?)?)(_ids?|\d+)?"
KINDS = (
    Kind(_any_of(rf"ins(t|tances?)?(_({_LABEL}|ids?))?"), "instance", (1,)),
    Kind(
        _any_of(
            rf"((gt|points?|parts?|class|seg|sem[a-z]*)_?)?{_LABEL}",
            "sem(antics?)?|ground_?truth|annotations?|lidarseg",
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


def has_attribute_word(name: str) -> bool:
    return _ANY_KIND.search(name) is not None


def words_in(name: str) -> list[str]:
    return re.split(r"[-_. ]", name.lower())
