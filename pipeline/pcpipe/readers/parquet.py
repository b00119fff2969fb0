"""Parquet files, of which only the row groups that are asked for are read."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.readers.formats import Contents
from pcpipe.readers.limits import BLOCK_BYTES
from pcpipe.readers.source import Source
from pcpipe.readers.tables import Table


def count(source: Source, options: ReadOptions) -> Contents:
    with _table(source) as table:
        return table.count()


def read(source: Source, options: ReadOptions, rows: range | None) -> Iterator[Cloud | Reject]:
    with _table(source) as table:
        yield from table.read(rows)


@contextmanager
def _table(source: Source) -> Iterator[Table]:
    with (
        source.path_or_stream() as target,
        pq.ParquetFile(target, buffer_size=1 << 20, pre_buffer=False) as file,
    ):
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]

        def batches(rows: range) -> Iterator[tuple[int, pa.RecordBatch]]:
            stop = 0
            for index, group in enumerate(groups):
                first, stop = stop, stop + group.num_rows
                if max(first, rows.start) >= min(stop, rows.stop):
                    continue
                values = sum(group.column(i).num_values for i in range(group.num_columns))
                step = max(group.num_rows * BLOCK_BYTES // max(4 * values, 1), 1)
                for batch in file.iter_batches(step, [index], use_threads=False):
                    yield first, batch
                    first += len(batch)

        size = sum(group.total_byte_size for group in groups)
        yield Table(file.schema_arrow, file.metadata.num_rows, size, batches)
