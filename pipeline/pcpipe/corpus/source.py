"""One file of a corpus."""

from dataclasses import dataclass, fields
from enum import Enum
from operator import attrgetter
from typing import Any, NamedTuple

import xxhash


class Encoding(Enum):
    """How a companion stores its values."""

    NPY = "a NumPy array"
    NPZ = "the array `data` of a NumPy archive"
    TEXT = "a line for each point"
    UINT8 = "bare bytes"
    INT64 = "bare 64-bit integers"
    RAW = "bare whole numbers, as wide as the file's size shows"
    KITTI = "32-bit words, with the class in the lower half and the instance in the upper"
    PLY = "a property of another PLY file's vertices"
    OBJECT = "a copy of the points of one object, in a file named after its class"
    NAMES = "a JSON list with a name for each cloud"


class Companion(NamedTuple):
    """A file that holds an attribute of a source's points, or the names of its clouds."""

    path: str
    """Relative to the corpus, or absolute if it lies outside."""
    size: int
    stamp: int | str
    attribute: str
    encoding: Encoding


@dataclass(slots=True)
class Source:
    path: str
    """Relative to the corpus."""
    size: int
    stamp: int | str
    split: str | None = None
    class_name: str | None = None
    clouds: int = 1
    """How many the file holds, before any tiling."""
    points: int | None = None
    """In all of them, where a header was read."""
    row_splits: tuple[str | None, ...] = ()
    """The splits that the file itself gives its clouds."""
    columns: tuple[str, ...] | None = None
    """What the corpus's layout says that the columns are."""
    classes: tuple[str, ...] = ()
    """The names of the numeric labels inside the file."""
    has_numeric_labels: bool = False
    vertices: bool = False
    """Whether the corpus's layout says that a mesh's vertices are the data."""
    companions: tuple[Companion, ...] = ()
    fault: str | None = None
    """Why it cannot be read, if that is already known."""

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A driver sends millions, and this pickles several times as fast as the default."""
        return Source, _values(self)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def paths(self) -> list[str]:
        """Of every file that reading it opens."""
        return [self.path, *(companion.path for companion in self.companions)]

    @property
    def version(self) -> str:
        """Changes whenever the content does, and sometimes when it does not."""
        version = f"{self.size}:{self.stamp}"
        for companion in self.companions:
            version += f":{companion.size}:{companion.stamp}"
        return version

    @property
    def placement(self) -> str:
        return f"class {self.class_name}, split {self.split}"

    @property
    def annotation(self) -> str:
        """What the corpus, rather than the file, says about its clouds."""
        return self.annotation_by(self.classes) if self.has_numeric_labels else self.placement

    def annotation_by(self, names: tuple[str, ...]) -> str:
        """The annotation, if `names` were the list that names its numeric labels."""
        if not names:
            return self.placement
        digest = xxhash.xxh3_64_hexdigest("\n".join(names).encode())
        return f"{self.placement}, {len(names)} class names ({digest})"


_values = attrgetter(*(field.name for field in fields(Source)))


class Piece(NamedTuple):
    """Consecutive clouds of one source."""

    source: Source
    rows: range

    @classmethod
    def whole(cls, source: Source) -> "Piece":
        return cls(source, range(source.clouds))
