"""The files of a part, and what every storage format must do with them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pyarrow as pa
import xxhash

from pcpipe.dataset.schema import Rows, Schema
from pcpipe.errors import DatasetError
from pcpipe.fs import Location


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


@dataclass(frozen=True)
class Layout(ABC):
    """One storage format, for one dataset."""

    resolutions: tuple[int, ...]
    part_rows: int

    is_mapped: ClassVar[bool] = True
    """Whether reading a local part is free until its values are touched."""

    @abstractmethod
    def encode(self, rows: Rows, ids: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
        """Each file of a part: its key, and the buffers that make it up."""

    @abstractmethod
    def read(self, load: Load, part: Part, resolutions: tuple[int, ...], rows: slice) -> Rows:
        """Some rows of a part. The arrays may be read-only."""

    def metadata(self, length: int, schema: Schema) -> dict[str, bytes]:
        """The files, by path, that describe the whole dataset to the format's own readers."""
        return {}

    def write(self, root: Location, prefix: str, rows: Rows, ids: Sequence[str]) -> Part:
        """Store a part under temporary names that start with `prefix`."""
        encoded = dict(self.encode(rows, ids))

        def store(file: tuple[int, list[Any]]) -> StoredFile:
            return StoredFile.write(root, f"{prefix}.{file[0]}", *file[1])

        stored = root.each(store, enumerate(encoded.values()))
        return Part(len(rows), rows.schema, dict(zip(encoded, stored, strict=True)))
