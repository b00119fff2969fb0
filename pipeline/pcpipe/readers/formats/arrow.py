"""Arrow IPC files (Feather), and IPC streams as Hugging Face's datasets saves them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import pyarrow as pa

from pcpipe.config import ReadOptions
from pcpipe.readers.base import InputFile
from pcpipe.readers.tables import Table, table_reader


@contextmanager
def _table(source: InputFile, options: ReadOptions) -> Iterator[Table]:
    size = source.location.size()
    with (
        source.path_or_stream() as target,
        pa.memory_map(target) if isinstance(target, str) else pa.PythonFile(target, "r") as file,
    ):
        yield (_indexed if file.read(6) == b"ARROW1" else _streamed)(file, size)


def _indexed(file: Any, size: int) -> Table:
    def open_reader(fields: list[int] | None = None) -> Any:
        settings = pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields)
        return pa.ipc.open_file(file, options=settings)

    # The footer omits the batches' lengths, so they come from one flat column, if there is any.
    reader = open_reader()
    narrow = open_reader([i for i, f in enumerate(reader.schema) if not f.type.num_fields][:1])
    lengths = (len(narrow.get_batch(index)) for index in range(reader.num_record_batches))
    firsts = [0, *accumulate(lengths)]

    def batches(rows: range) -> Iterator[tuple[int, pa.RecordBatch]]:
        for index in range(reader.num_record_batches):
            if firsts[index + 1] > rows.start:
                yield firsts[index], reader.get_batch(index)

    return Table(reader.schema, firsts[-1], size, batches, firsts)


def _streamed(file: Any, size: int) -> Table:
    def open_reader() -> Any:
        file.seek(0)
        return pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))

    def batches(rows: range) -> Iterator[tuple[int, pa.RecordBatch]]:
        first = 0
        for batch in open_reader():
            yield first, batch
            first += len(batch)

    return Table(open_reader().schema, sum(map(len, open_reader())), size, batches)


count, read = table_reader(_table)
