"""Parquet files, of which only the row groups that are asked for are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

import pyarrow as pa
import pyarrow.parquet as pq

from pcpipe.config import ReadOptions
from pcpipe.readers.base import BLOCK_BYTES, InputFile
from pcpipe.readers.tables import Table, table_reader


@contextmanager
def _table(source: InputFile, options: ReadOptions) -> Iterator[Table]:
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
                # `group.column` knows more, but ends the process if its statistics are damaged.
                step = max(group.num_rows * BLOCK_BYTES // max(group.total_byte_size, 1), 1)
                for batch in file.iter_batches(
                    min(step, group.num_rows), [index], use_threads=False
                ):
                    yield first, batch
                    first += len(batch)

        def column(name: str) -> pa.ChunkedArray:
            return file.read([name], use_threads=False)[name]

        size = sum(group.total_byte_size for group in groups)
        entries = [0, *accumulate(group.num_rows for group in groups)]
        yield Table(file.schema_arrow, file.metadata.num_rows, size, batches, entries, column)


count, read = table_reader(_table)
