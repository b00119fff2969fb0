"""Parts as Arrow IPC or Parquet: one table for each level and part, with a row for each cloud."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pcpipe.config.level import Level
from pcpipe.dataset.parts import GROUP_POINTS, ROW_GROUP, Layout, Load, Part, changes
from pcpipe.dataset.schema import (
    NO_LABEL,
    SOFT_LABEL,
    Field,
    Rows,
    attribute_field,
    fields_of,
    level_field,
    offsets_of,
    per_point,
    point_fields,
    presence_field,
)

_BATCH_ROWS = b"batch_rows"


class TableLayout(Layout):
    suffix: ClassVar[str]
    stores_ids = True

    @abstractmethod
    def serialise(self, table: pa.Table, group: int) -> pa.Buffer:
        """A file from which `group` rows can be decoded at a time."""

    @abstractmethod
    def deserialise(self, content: pa.Buffer, rows: range) -> pa.Table: ...

    def fitted(self, length: int) -> Self:
        return self

    def planned(self, clouds: int, offsets: np.ndarray | None) -> tuple[Self, list[int]]:
        if offsets is None:
            return super().planned(clouds, offsets)
        by_points, by_clouds = offsets[:-1] // self.part_points, np.arange(clouds) // self.part_rows
        return self, [*changes(by_points + by_clouds).tolist(), clouds]

    def encode(self, rows: Rows, ids: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
        arrays = rows.arrays
        shared = {
            "id": pa.array(ids, pa.string()),
            "origin": _fixed_lists(arrays["origin"]),
            "label": pa.array(arrays["label"], mask=arrays["label"] == NO_LABEL),
        }
        if SOFT_LABEL in arrays:
            shared[SOFT_LABEL] = _fixed_lists(arrays[SOFT_LABEL])
        for level in rows.levels:
            columns = {
                name: _column(rows, level, level_field(level, name)) for name in ("xyz", "index")
            }
            counts = arrays[level_field(level, "count")]
            columns["count"] = pa.array(counts)
            for attribute in sorted(per_point(rows.schema), key=lambda attribute: attribute.stored):
                path, present = attribute_field(level, attribute), arrays[presence_field(attribute)]
                absent = None if present.all() else ~present
                columns[_column_name(path)] = _column(rows, level, path, absent)
            group = ROW_GROUP if level.is_count else math.ceil(GROUP_POINTS / max(counts.mean(), 1))
            yield self._key(level), [self.serialise(pa.table(shared | columns), group)]

    def read(self, load: Load, part: Part, levels: tuple[Level, ...], rows: slice) -> Rows:
        arrays: dict[str, np.ndarray] = {}
        for level in levels:
            content = load(part.files[self._key(level)])
            table = self.deserialise(content, range(part.length)[rows])
            for attribute in per_point(part.schema):
                column = table[_column_name(attribute_field(level, attribute))]
                arrays[presence_field(attribute)] = column.is_valid().to_numpy()
            arrays["label"] = table["label"].fill_null(NO_LABEL).to_numpy()
            if not level.is_count:
                counts = table["count"].to_numpy()
                for path, field in point_fields(level, part.schema).items():
                    arrays[path] = _array(table[_column_name(path)], field, counts)
            for path, field in fields_of([level], part.schema).items():
                if path not in arrays:
                    arrays[path] = _array(table[_column_name(path)], field)
        return Rows(levels, part.schema, arrays)

    def _key(self, level: Level) -> str:
        return level_field(level, "part-{:06d}." + self.suffix)


def _column(rows: Rows, level: Level, path: str, absent: np.ndarray | None = None) -> pa.Array:
    """A list of each cloud's values, or null where they are `absent`."""
    values, mask = rows.arrays[path], None if absent is None else pa.array(absent)
    if level.is_count:
        return _fixed_lists(values, mask)
    counts = rows.arrays[level_field(level, "count")]
    if absent is not None:  # Parquet allows a null no values.
        values, counts = values[np.repeat(~absent, counts)], np.where(absent, 0, counts)
    offsets = pa.array(offsets_of(counts), pa.int32())
    return pa.ListArray.from_arrays(offsets, _fixed_lists(values), mask=mask)


def _fixed_lists(values: np.ndarray, mask: pa.Array | None = None) -> pa.Array:
    column = pa.array(values.reshape(-1))
    for axis in range(values.ndim - 1, 0, -1):
        own = mask if axis == 1 else None
        column = pa.FixedSizeListArray.from_arrays(column, values.shape[axis], mask=own)
    return column


def _column_name(field: str) -> str:
    return field.partition("/")[2] or field


def _array(column: pa.ChunkedArray, field: Field, counts: np.ndarray | None = None) -> np.ndarray:
    """A column with zeros for its nulls. Given their `counts`, its lists are laid end to end."""
    values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if counts is not None:
        values = values.flatten()
    for _ in field.shape:
        values = values.flatten()  # Skips the nulls.
    present = values.to_numpy(zero_copy_only=False)
    present = present.reshape(len(values) // math.prod(field.shape), *field.shape)
    if not column.null_count:
        return present
    is_valid = np.repeat(column.is_valid().to_numpy(), 1 if counts is None else counts)
    array = np.zeros((len(is_valid), *field.shape), field.dtype)
    array[is_valid] = present
    return array


def _groups(rows: range, group: int) -> range:
    return range(rows.start // group, math.ceil(rows.stop / group))


# These use no thread pool: one that a DataLoader's worker inherits through fork has no threads.
class ArrowLayout(TableLayout):
    suffix = "arrow"

    def serialise(self, table: pa.Table, group: int) -> pa.Buffer:
        sink, codec = pa.BufferOutputStream(), "zstd" if self.compress else None
        options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
        schema = table.schema.with_metadata({_BATCH_ROWS: str(group)}) if codec else table.schema
        with pa.ipc.new_file(sink, schema, options=options) as writer:
            writer.write_table(table, group if codec else None)
        return sink.getvalue()

    def deserialise(self, content: pa.Buffer, rows: range) -> pa.Table:
        file = pa.ipc.open_file(content, options=pa.ipc.IpcReadOptions(use_threads=False))
        if not self.compress:
            return file.read_all().slice(rows.start, len(rows))
        group = int(file.schema.metadata[_BATCH_ROWS])
        table = pa.Table.from_batches(map(file.get_batch, _groups(rows, group)), file.schema)
        return table.slice(rows.start % group, len(rows))


class ParquetLayout(TableLayout):
    """Always compressed, as it must be decoded in any case."""

    suffix = "parquet"

    @property
    def is_mapped(self) -> bool:
        return False

    def serialise(self, table: pa.Table, group: int) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        pq.write_table(
            table,
            sink,
            row_group_size=group,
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
        file = pq.ParquetFile(content, pre_buffer=False)
        group = file.metadata.row_group(0).num_rows
        table = file.read_row_groups(_groups(rows, group), use_threads=False)
        return table.slice(rows.start % group, len(rows))
