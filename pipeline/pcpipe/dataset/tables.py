"""The Parquet tables beside a dataset's points."""

from collections.abc import Iterator, Sequence
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq

from pcpipe.cloud import Georeference

CLOUDS = "clouds.parquet"
REJECTS = "rejects.parquet"
SOURCES = "sources.parquet"
CHECKSUMS = "checksums.parquet"

_ROW_GROUP = 1 << 15
_DICTIONARY_BYTES = 1 << 30  # Past this, Parquet would repeat a value for every row.
_VECTOR = pa.list_(pa.float64(), 3)
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
_REPEATED_BYTES = pa.dictionary(pa.int32(), pa.binary())

REJECTS_SCHEMA = pa.schema({"source": pa.string(), "reason": pa.string()})
SOURCES_SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "stamp": pa.string(),
        "digest": pa.string(),
        "annotation": pa.string(),
        "accepted": pa.bool_(),  # Only in receipts; a dataset lists just the accepted.
    }
)
CHECKSUMS_SCHEMA = pa.schema(
    {
        "path": pa.string(),
        "size": pa.int64(),
        "digest": pa.string(),
        "part": pa.int64(),
        "key": pa.string(),
    }
)


def clouds_schema(resolutions: Sequence[int], scores: Sequence[str]) -> pa.Schema:
    """All columns but `row`, which is added last of all. `scores` names the task's measures."""
    columns = {
        "id": pa.string(),
        "source": pa.string(),
        "split": pa.string(),
        "label": pa.int64(),
        "class_name": pa.string(),
        "points": pa.int64(),
        "points_dropped": pa.int64(),
        "fingerprint": pa.uint64(),
        "seen": pa.bool_(),
        "centre": _VECTOR,
        "radius": pa.float64(),
        "crs": _REPEATED_TEXT,
        "geographic": pa.bool_(),
        "z_metres": pa.float64(),
        "header": _REPEATED_BYTES,
        "scale": pa.list_(pa.float64()),
        "offset": pa.list_(pa.float64()),
    }
    measures = ["chamfer", "hausdorff", *scores]
    columns |= {f"{name}_{size}": pa.float64() for size in resolutions for name in measures}
    return pa.schema(columns | {f"{name}_full": pa.float64() for name in scores})


def with_all_columns(clouds: pa.Table) -> pa.Table:
    """A whole clouds table, with nulls for the columns that the first release did not write."""
    for place, field in enumerate(clouds_schema((), ()), start=1):  # `row` comes first.
        if field.name not in clouds.column_names:
            clouds = clouds.add_column(place, field, pa.nulls(len(clouds), field.type))
    return clouds


def rows_of(clouds: pa.Table) -> Iterator[dict]:
    """The rows of a clouds table. The tiles of one scan share a single copy of its header."""
    for batch in clouds.to_batches():
        headers = batch["header"]
        header_at = cache(lambda i, values=headers.dictionary: values[i].as_py())
        rows = batch.drop_columns("header").to_pylist()
        for row, i in zip(rows, headers.indices.to_pylist(), strict=True):
            row["header"] = None if i is None else header_at(i)
            yield row


def georeference_of(row: dict) -> Georeference:
    """From a row of the clouds table."""
    scale, offset = (row[name] and tuple(row[name]) for name in ("scale", "offset"))
    return Georeference(
        row["crs"], row["geographic"], row["z_metres"], scale, offset, row.get("header")
    )


class TableWriter:
    """Builds a Parquet file in memory from many small tables, holding one row group of them."""

    def __init__(self) -> None:
        self._sink = pa.BufferOutputStream()
        self._writer: pq.ParquetWriter | None = None
        self._pending: list[pa.RecordBatch] = []
        self._length = 0

    def add(self, table: pa.Table) -> None:
        self._writer = self._writer or pq.ParquetWriter(
            self._sink,
            table.schema,
            compression="zstd",
            dictionary_pagesize_limit=_DICTIONARY_BYTES,
        )
        for batch in table.to_batches():
            if self._length >= _ROW_GROUP:
                self._flush()
            self._pending.append(batch)
            self._length += len(batch)

    def finish(self) -> pa.Buffer:
        assert self._writer is not None
        self._flush()
        self._writer.close()
        return self._sink.getvalue()

    def _flush(self) -> None:
        assert self._writer is not None
        # Parquet stores a repeated value once only if all batches share one dictionary.
        table = pa.Table.from_batches(self._pending, self._writer.schema).unify_dictionaries()
        self._writer.write_table(table, 2 * _ROW_GROUP)
        self._pending, self._length = [], 0


def to_parquet(table: pa.Table) -> pa.Buffer:
    writer = TableWriter()
    writer.add(table)
    return writer.finish()
