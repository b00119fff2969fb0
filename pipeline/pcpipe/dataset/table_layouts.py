"""Arrow IPC and Parquet: one table for each resolution and part, with a row per cloud."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pcpipe.dataset.parts import Layout, Load, Part
from pcpipe.dataset.schema import NO_LABEL, Field, Rows, attribute_field, fields_of, presence_field

ROW_GROUP = 64


class TableLayout(Layout):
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
        for size in rows.resolutions:
            columns = {n: self._column(arrays[f"r{size}/{n}"]) for n in ("xyz", "index", "count")}
            for attribute in sorted(rows.schema, key=lambda attribute: attribute.stored):
                field, present = attribute_field(size, attribute), arrays[presence_field(attribute)]
                columns[_column_name(field)] = self._column(arrays[field], present)
            yield self._key(size), [self.serialise(pa.table(shared | columns))]

    def read(self, load: Load, part: Part, resolutions: tuple[int, ...], rows: slice) -> Rows:
        arrays: dict[str, np.ndarray] = {}
        for size in resolutions:
            content = load(part.files[self._key(size)])
            table = self.deserialise(content, range(part.length)[rows])
            for attribute in part.schema:
                column = table[_column_name(attribute_field(size, attribute))]
                arrays[presence_field(attribute)] = column.is_valid().to_numpy()
            arrays["label"] = table["label"].fill_null(NO_LABEL).to_numpy()
            for path, field in fields_of([size], part.schema).items():
                if path not in arrays:
                    arrays[path] = _array(table[_column_name(path)], field)
        return Rows(resolutions, part.schema, arrays)

    def _key(self, resolution: int) -> str:
        return f"r{resolution}/part-{{:06d}}.{self.suffix}"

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
            # Apart, the sign and exponent bytes of the coordinates compress well.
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
