"""A part is a run of a dataset's rows, stored as a few files.

The padded levels share one series of parts. Each unpadded level has a series of its own, which is
cut by points, so that no part outgrows memory however much its clouds keep.
"""

import bisect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import xxhash

from pcpipe.config.level import Level
from pcpipe.dataset.schema import Rows, Schema, joined
from pcpipe.errors import DatasetError
from pcpipe.fs import Location

ZARR_GROUP = "points.zarr"
PADDED = ""
"""The name of the padded levels' series. An unpadded level's is its key."""
MOST_CLOUDS = 1 << 16
"""The most clouds in a part that has no padded level."""
ROW_GROUP = 64
GROUP_POINTS = 1 << 15
"""Compressed tables are decoded `ROW_GROUP` clouds at a time or, unpadded, this many points."""


@dataclass(frozen=True, slots=True)
class StoredFile:
    path: str
    """Relative to the dataset."""
    size: int
    digest: str
    """XXH3-128, in hexadecimal."""

    @classmethod
    def write(cls, root: Location, path: str, *pieces: Any) -> "StoredFile":
        (root / path).write(*pieces)
        digest = xxhash.xxh3_128()
        for piece in pieces:
            digest.update(piece)
        return cls(path, sum(memoryview(piece).nbytes for piece in pieces), digest.hexdigest())

    def load(self, root: Location) -> pa.Buffer:
        """The file's bytes, mapped rather than read where it is local."""
        location = root / self.path
        try:
            if location.is_local:
                with pa.memory_map(location.url) as mapped:
                    content = mapped.read_buffer()
            else:
                content = pa.py_buffer(location.read())
        except FileNotFoundError:
            raise DatasetError(f"{location} is missing") from None
        if content.size != self.size:
            raise DatasetError(f"{location} has {content.size:,} bytes, not {self.size:,}")
        return content

    def check(self, root: Location) -> pa.Buffer:
        """`load`, after reading every byte to compare the checksum."""
        content = self.load(root)
        if xxhash.xxh3_128_hexdigest(content) != self.digest:
            raise DatasetError(f"{root / self.path} does not match its checksum")
        return content


Load = Callable[[StoredFile], pa.Buffer]
"""Gives a file's bytes, having made sure that they are the ones that were meant."""


@dataclass(frozen=True)
class Part:
    length: int
    schema: Schema
    files: dict[str, StoredFile]
    """By key: the file's place in a finished dataset, with braces for the part's number."""
    series: str = PADDED
    capacity: int = 0
    """The `part_rows` of the layout that wrote it."""
    window: tuple[int, int] | None = None
    """Where the rows that an update keeps begin and end, unless it keeps them all."""

    @property
    def rows(self) -> range:
        return range(*self.window) if self.window else range(self.length)


@dataclass(frozen=True)
class Layout(ABC):
    """One storage format, for one series of parts."""

    levels: tuple[Level, ...]
    part_rows: int
    part_points: int = 0
    """About how many points a part of an unpadded level holds."""
    compress: bool = False

    kind: ClassVar[type[Rows]] = Rows
    stores_ids: ClassVar[bool] = False

    @abstractmethod
    def encode(self, rows: Rows, ids: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
        """Each file of a part: its key, and the buffers that make it up."""

    @abstractmethod
    def read(self, load: Load, part: Part, levels: tuple[Level, ...], rows: slice) -> Rows:
        """Some rows of a part. The arrays may be read-only."""

    @property
    def series(self) -> str:
        return next((level.key for level in self.levels if not level.is_count), PADDED)

    @property
    def is_mapped(self) -> bool:
        """Whether reading a local part is free until its values are touched."""
        return not self.compress

    def has_gaps(self, part: Part) -> bool:
        """Whether a part leaves out runs of zeros, so that reading across them makes a copy."""
        return False

    def fitted(self, length: int) -> Self:
        """The layout of a series of `length` rows, which need not make room for many more."""
        if self.levels and self.series == PADDED:
            return self
        return replace(self, part_rows=min(self.part_rows, 1 << (length - 1).bit_length()))

    def planned(self, clouds: int, offsets: np.ndarray | None) -> tuple[Self, list[int]]:
        """The layout of a whole series, and the first row of each part, then the number of rows.

        An unpadded level gives its clouds' `offsets`.
        """
        length = clouds if offsets is None else int(offsets[-1])
        return self.fitted(length), [*range(0, length, self.part_rows), length]

    def metadata(self, schema: Schema, clouds: int, offsets: np.ndarray | None) -> dict[str, bytes]:
        """The files, by path, that describe the whole series to the format's own readers."""
        return {}

    def read_run(
        self, load: Load, slices: Sequence[tuple[Part, slice]], levels: tuple[Level, ...]
    ) -> Rows:
        """Rows that may lie in several parts of one schema. Only then are they copied."""
        pieces = [self.read(load, part, levels, rows) for part, rows in slices]
        return pieces[0] if len(pieces) == 1 else joined(pieces, pieces[0].schema)

    def write(self, root: Location, prefix: str, rows: Rows, ids: Sequence[str]) -> Part:
        """Store a part under temporary names that start with `prefix`."""
        encoded = dict(self.encode(rows, ids))

        def store(file: tuple[int, list[Any]]) -> StoredFile:
            return StoredFile.write(root, f"{prefix}.{file[0]}", *file[1])

        files = dict(zip(encoded, root.each(store, enumerate(encoded.values())), strict=True))
        return Part(len(rows), rows.schema, files, self.series, self.part_rows)


def overlapping(
    parts: Sequence[Part], starts: Sequence[int], start: int, stop: int
) -> list[tuple[Part, slice]]:
    """The slices of `parts`, which begin at `starts`, that hold rows `start` to `stop`."""
    slices = []
    for i in range(bisect.bisect(starts, start) - 1, bisect.bisect_left(starts, stop)):
        rows = parts[i].rows[max(start - starts[i], 0) : stop - starts[i]]
        slices.append((parts[i], slice(rows.start, rows.stop)))
    return slices


def changes(values: np.ndarray) -> np.ndarray:
    """The places at which a run of equal numbers begins. None of them may be negative."""
    return np.flatnonzero(np.diff(values, prepend=-1))
