"""A part is a run of a dataset's rows. These are its files, in each storage format."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import google_crc32c
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from pcpipe.config.level import Level
from pcpipe.dataset.schema import (
    NO_LABEL,
    XYZ64,
    Field,
    Rows,
    Schema,
    attribute_field,
    fields_of,
    level_field,
    presence_field,
)
from pcpipe.errors import DatasetError
from pcpipe.fs import Location

ZARR_GROUP = "points.zarr"
CHUNK_BYTES = 1 << 18
ABSENT_CHUNK = 2**64 - 1
ROW_GROUP = 64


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

    levels: tuple[Level, ...]
    part_rows: int

    is_mapped: ClassVar[bool] = True
    """Whether reading a local part is free until its values are touched."""

    @abstractmethod
    def encode(self, rows: Rows, ids: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
        """Each file of a part: its key, and the buffers that make it up."""

    @abstractmethod
    def read(self, load: Load, part: Part, levels: tuple[Level, ...], rows: slice) -> Rows:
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


class ZarrLayout(Layout):
    """Zarr v3, with one shard file for each array and part.

    Chunks are not compressed (coordinates shrink by under a tenth), so a shard file is the array's
    own bytes followed by an index. Writing that directly is many times faster than a call for each
    chunk, and lets `open_dataset` map it. The metadata comes from the zarr library.
    """

    def encode(self, rows: Rows, ids: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
        for key, field in fields_of(rows.levels, rows.schema).items():
            if _is_xyz64(key) and not rows.arrays[presence_field(XYZ64)].any():
                continue  # Zarr reads an absent shard as zeros.
            chunk_rows = self._chunk_rows(field)
            chunks, chunk_bytes = math.ceil(len(rows) / chunk_rows), chunk_rows * field.nbytes
            values = (
                np.ascontiguousarray(rows.arrays[key], _little_endian(field)).reshape(-1).view("u1")
            )
            # The index has each chunk's offset and length, and ends in its own checksum.
            index = np.full((self.part_rows // chunk_rows, 2), ABSENT_CHUNK, "<u8")
            index[:chunks] = [(chunk * chunk_bytes, chunk_bytes) for chunk in range(chunks)]
            checksum = google_crc32c.value(index.tobytes()).to_bytes(4, "little")
            padding = bytes(chunks * chunk_bytes - values.nbytes)
            yield _zarr_key(key, field), [values, padding, index.tobytes(), checksum]

    def read(self, load: Load, part: Part, levels: tuple[Level, ...], rows: slice) -> Rows:
        arrays = {}
        for key, field in fields_of(levels, part.schema).items():
            count, file = part.length * math.prod(field.shape), _zarr_key(key, field)
            if _is_xyz64(key) and file not in part.files:
                values = np.broadcast_to(0.0, count)
            else:
                values = np.frombuffer(load(part.files[file]), _little_endian(field), count)
            arrays[key] = values.reshape(part.length, *field.shape)[rows]
        return Rows(levels, part.schema, arrays)

    def metadata(self, length: int, schema: Schema) -> dict[str, bytes]:
        import zarr

        documents: dict[str, Any] = {}
        group = zarr.create_group(documents, zarr_format=3)
        for key, field in fields_of(self.levels, schema).items():
            group.create_array(
                key,
                shape=(length, *field.shape),
                dtype=field.dtype,
                shards=(self.part_rows, *field.shape),
                chunks=(self._chunk_rows(field), *field.shape),
                compressors=None,
                chunk_key_encoding={"name": "default", "separator": "."},
                dimension_names=_dimension_names(key, field),
            )
        return {f"{ZARR_GROUP}/{path}": document.to_bytes() for path, document in documents.items()}

    def _chunk_rows(self, field: Field) -> int:
        """A power of two, as `part_rows` is, so that chunks tile a shard."""
        fitting = max(1, CHUNK_BYTES // field.nbytes)
        return min(self.part_rows, 1 << (fitting.bit_length() - 1))


def _is_xyz64(array: str) -> bool:
    return array.startswith("r") and array.partition("/")[2] == XYZ64.stored


def _zarr_key(array: str, field: Field) -> str:
    return f"{ZARR_GROUP}/{array}/c.{{}}" + ".0" * len(field.shape)


def _little_endian(field: Field) -> np.dtype:
    return np.dtype(field.dtype).newbyteorder("<")


def _dimension_names(key: str, field: Field) -> list[str]:
    """Xarray needs one name for each length, so they carry the resolution or the attribute."""
    group, name = key.split("/")[0], key.split("/")[-1]
    if key == "origin":
        return ["cloud", "axis"]
    if (key == f"{group}/xyz" and field.shape) or _is_xyz64(key):
        return ["cloud", f"{group}_point", "axis"]
    channels = (f"{name}_channel{i or ''}" for i in range(len(field.shape) - 1))
    return ["cloud", f"{group}_point", *channels][: 1 + len(field.shape)]


class TableLayout(Layout):
    """Arrow IPC and Parquet: one table for each level and part, with a row for each cloud."""

    suffix: ClassVar[str]

    @abstractmethod
    def serialise(self, table: pa.Table) -> pa.Buffer: ...

    @abstractmethod
    def deserialise(self, content: pa.Buffer, rows: range) -> pa.Table: ...

    def encode(self, rows: Rows, ids: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
        arrays = rows.arrays
        shared = {
            "id": pa.array(ids, pa.string()),
            "origin": self._column(arrays["origin"]),
            "label": pa.array(arrays["label"], mask=arrays["label"] == NO_LABEL),
        }
        for level in rows.levels:
            names = "xyz", "index", "count"
            columns = {name: self._column(arrays[level_field(level, name)]) for name in names}
            for attribute in sorted(rows.schema, key=lambda attribute: attribute.stored):
                field, present = (
                    attribute_field(level, attribute),
                    arrays[presence_field(attribute)],
                )
                columns[_column_name(field)] = self._column(arrays[field], present)
            yield self._key(level), [self.serialise(pa.table(shared | columns))]

    def read(self, load: Load, part: Part, levels: tuple[Level, ...], rows: slice) -> Rows:
        arrays: dict[str, np.ndarray] = {}
        for level in levels:
            content = load(part.files[self._key(level)])
            table = self.deserialise(content, range(part.length)[rows])
            for attribute in part.schema:
                column = table[_column_name(attribute_field(level, attribute))]
                arrays[presence_field(attribute)] = column.is_valid().to_numpy()
            arrays["label"] = table["label"].fill_null(NO_LABEL).to_numpy()
            for path, field in fields_of([level], part.schema).items():
                if path not in arrays:
                    arrays[path] = _array(table[_column_name(path)], field)
        return Rows(levels, part.schema, arrays)

    def _key(self, level: Level) -> str:
        return level_field(level, "part-{:06d}." + self.suffix)

    def _column(self, values: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
        """Nested lists of fixed size, null where not `present`."""
        column = pa.array(values.reshape(-1))
        for axis in range(values.ndim - 1, 0, -1):
            mask = None if axis > 1 or present is None or present.all() else pa.array(~present)
            column = pa.FixedSizeListArray.from_arrays(column, values.shape[axis], mask=mask)
        return column


def _column_name(field: str) -> str:
    return field.partition("/")[2] or field


def _array(column: pa.ChunkedArray, field: Field) -> np.ndarray:
    values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    for _ in field.shape:
        values = values.flatten()  # Skips the nulls.
    present = values.to_numpy(zero_copy_only=False)
    present = present.reshape(len(values) // math.prod(field.shape), *field.shape)
    if not column.null_count:
        return present
    array = np.zeros((len(column), *field.shape), field.dtype)
    array[column.is_valid().to_numpy()] = present
    return array


class ArrowLayout(TableLayout):
    suffix = "arrow"

    def serialise(self, table: pa.Table) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        return sink.getvalue()

    def deserialise(self, content: pa.Buffer, rows: range) -> pa.Table:
        return pa.ipc.open_file(content).read_all().slice(rows.start, len(rows))


class ParquetLayout(TableLayout):
    suffix = "parquet"
    is_mapped = False

    def serialise(self, table: pa.Table) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        pq.write_table(
            table,
            sink,
            row_group_size=ROW_GROUP,
            compression="zstd",
            use_dictionary=False,
            write_statistics=["id", "label"],
            # The coordinates' sign and exponent bytes compress well once they are kept apart.
            use_byte_stream_split=[
                f"{name}.list.element.list.element" for name in ("xyz", "xyz64")
            ],
        )
        return sink.getvalue()

    def deserialise(self, content: pa.Buffer, rows: range) -> pa.Table:
        groups = range(rows.start // ROW_GROUP, math.ceil(rows.stop / ROW_GROUP))
        # No thread pool: one that a DataLoader's worker inherits through fork has no threads.
        table = pq.ParquetFile(content, pre_buffer=False).read_row_groups(groups, use_threads=False)
        return table.slice(rows.start % ROW_GROUP, len(rows))


LAYOUTS: dict[str, type[Layout]] = {
    "zarr": ZarrLayout,
    "arrow": ArrowLayout,
    "parquet": ParquetLayout,
}
