"""The Parquet tables beside a dataset's points."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from pcpipe.cloud import Georeference

CLOUDS = "clouds.parquet"
REJECTS = "rejects.parquet"
SOURCES = "sources.parquet"
CHECKSUMS = "checksums.parquet"

_ROW_GROUP = 1 << 15
_VECTOR = pa.list_(pa.float64(), 3)
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())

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
        "centre": _VECTOR,
        "radius": pa.float64(),
        "crs": _REPEATED_TEXT,
        "geographic": pa.bool_(),
        "z_metres": pa.float64(),
        "scale": pa.list_(pa.float64()),
        "offset": pa.list_(pa.float64()),
    }
    measures = ["chamfer", "hausdorff", *scores]
    columns |= {f"{name}_{size}": pa.float64() for size in resolutions for name in measures}
    return pa.schema(columns | {f"{name}_full": pa.float64() for name in scores})


def georeference_of(row: dict) -> Georeference:
    """From a row of the clouds table."""
    grid = (row[name] and tuple(row[name]) for name in ("scale", "offset"))
    return Georeference(row["crs"], row["geographic"], row["z_metres"], *grid)


class TableWriter:
    """Builds a Parquet file in memory from many small tables, holding one row group of them."""

    def __init__(self) -> None:
        self._sink = pa.BufferOutputStream()
        self._writer: pq.ParquetWriter | None = None
        self._pending: list[pa.Table] = []

    def add(self, table: pa.Table) -> None:
        self._writer = self._writer or pq.ParquetWriter(
            self._sink, table.schema, compression="zstd"
        )
        if sum(map(len, self._pending)) >= _ROW_GROUP:
            self._writer.write_table(pa.concat_tables(self._pending), 2 * _ROW_GROUP)
            self._pending = []
        self._pending.append(table)

    def finish(self) -> pa.Buffer:
        assert self._writer is not None
        self._writer.write_table(pa.concat_tables(self._pending), 2 * _ROW_GROUP)
        self._writer.close()
        return self._sink.getvalue()


def to_parquet(table: pa.Table) -> pa.Buffer:
    writer = TableWriter()
    writer.add(table)
    return writer.finish()
