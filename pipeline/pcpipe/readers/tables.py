"""Clouds in Arrow's columns: a row per point, or a row per cloud."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers import columns
from pcpipe.readers.base import Contents, InputFile, check_claim, check_points, rows_within
from pcpipe.readers.bookmark import bookmarked
from pcpipe.readers.identity import COORDINATE_KEYS, find_key, identify, identity_keys, summarise

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def unlist(array: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Return the items of all lists, and each list's length, which is zero for a null."""
    kind, array = array.type, getattr(array, "storage", array)
    items = array.flatten()
    lengths = np.nan_to_num(array.value_lengths().to_numpy(zero_copy_only=False)).astype(np.int64)
    if isinstance(kind, pa.FixedShapeTensorType) and len(kind.shape) == 2:
        width = kind.shape[1]
        return pa.FixedSizeListArray.from_arrays(items, width), lengths // width
    return items, lengths


def is_list(kind: pa.DataType) -> bool:
    return isinstance(getattr(kind, "storage_type", kind), _LISTS)


def numeric_fields(name: str, array: pa.Array | pa.ChunkedArray) -> dict[str, np.ndarray]:
    """Return the numbers in a column of one value per point. Nulls become NaN."""
    kind = array.type
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if pa.types.is_struct(kind):
        prefix = "" if name.lower() in COORDINATE_KEYS else f"{name}_"
        parts = (
            numeric_fields(prefix + n, a) for n, a in zip(kind.names, array.flatten(), strict=True)
        )
        return {key: values for part in parts for key, values in part.items()}
    if is_list(kind):
        items, lengths = unlist(array)
        width = int(lengths.max(initial=0))
        values = numeric_fields(name, items).get(name)
        if values is None or not width or not np.isin(lengths, (0, width)).all():
            return {}
        values = values.reshape(np.count_nonzero(lengths), -1)
        if lengths.all():
            return {name: values}
        padded = np.full((len(array), values.shape[1]), np.nan, np.result_type(values, np.float32))
        padded[lengths > 0] = values
        return {name: padded}
    if pa.types.is_dictionary(kind):
        return numeric_fields(name, array.dictionary_decode())
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        array = array.cast(pa.int64())
    elif pa.types.is_decimal(kind) or (pa.types.is_boolean(kind) and array.null_count):
        array = array.cast(pa.float64())
    elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)):
        return {}
    return {name: array.to_numpy(zero_copy_only=False)}


Batches = Iterator[tuple[int, pa.RecordBatch]]
"""Batches, each with the number of its first row."""


@dataclass
class Table:
    """A Parquet or Arrow file."""

    schema: pa.Schema
    rows: int
    size: int
    """The bytes that it holds."""
    batches: Callable[[range], Batches]
    """Yields batches that cover the given rows."""
    entries: Sequence[int] = (0,)
    """The rows at which reading can begin without unpacking any before them, in order."""
    column: Callable[[str], pa.ChunkedArray] | None = None
    """Reads one column, where that is cheaper than taking it from every batch."""
    _paused: tuple[int, pa.RecordBatch, Batches] | None = None
    """The batch in which the last read ended, after its first row, and the batches to come."""

    @property
    def clouds(self) -> int:
        return self.rows if self._has_row_per_cloud else 1

    def count(self) -> Contents:
        if not self._has_row_per_cloud:
            return Contents(1, self.rows)
        keys = _identity_keys(self.schema)
        distinct = {field: self._distinct(key) for field, key in keys.items() if field != "id"}
        return summarise(self.rows, max(self.size // 12, self.rows), distinct)

    def _distinct(self, key: str) -> list[object]:
        batches = (batch[key] for _, batch in self._slices(range(self.rows)))
        column = self.column(key) if self.column else pa.chunked_array(batches)
        return column.unique().to_pylist()

    def read(self, rows: range | None) -> Iterator[Cloud | Reject]:
        if self._has_row_per_cloud:
            for first, batch in self._slices(rows_within(rows, self.rows)):
                yield from identify(_row_clouds(batch), first, _identity(batch))
        elif rows_within(rows, 1):
            check_points(self.rows)
            table = pa.Table.from_batches(batch for _, batch in self._slices(range(self.rows)))
            fields: dict[str, np.ndarray] = {}
            for name in self.schema.names:
                fields |= numeric_fields(name, table[name])
            yield columns.cloud_of(_with_axes(fields))

    def _slices(self, rows: range) -> Batches:
        if not rows:
            return
        start, paused = rows.start, self._paused
        self._paused = None
        entry = self.entries[bisect_right(self.entries, start) - 1]
        if paused and paused[0] <= start and entry <= paused[0] + len(paused[1]):
            current, rest = [paused[:2]], paused[2]
        else:
            current, rest = [], self.batches(range(start, self.rows))
        for first, batch in chain(current, rest):
            if first + len(batch) > start:
                wanted = batch.slice(start - first, rows.stop - start)
                wanted.validate(full=True)  # Arrow trusts a file's offsets unless asked.
                yield start, wanted
                if (start := start + len(wanted)) == rows.stop:
                    self._paused = first, batch, rest
                    return
        raise InputError(f"truncated: it claims {self.rows:,} rows, but ends at {start:,}")

    @cached_property
    def _has_row_per_cloud(self) -> bool:
        if not self.rows:
            raise InputError("holds no rows")
        key = _coordinate_key(self.schema.names)
        kind = self.schema.field(key).type
        kind = getattr(kind, "storage_type", kind)
        if not is_list(kind):
            return False
        if kind.value_type.num_fields or key in (columns.find_axes(self.schema.names) or ()):
            return True
        # Lists of plain numbers: a point if there are three, else a flattened cloud.
        if isinstance(kind, pa.FixedSizeListType):
            return kind.list_size != 3
        _, batch = next(self._slices(range(min(self.rows, 64))))
        return bool(np.any(unlist(batch[key].drop_null())[1] != 3))


def table_reader(
    open_table: Callable[[InputFile, ReadOptions], AbstractContextManager[Table]],
) -> tuple[Callable[..., Contents], Callable[..., Iterator[Cloud | Reject]]]:
    """Make a format's `count` and `read` from its way of opening a table."""

    def count(source: InputFile, options: ReadOptions) -> Contents:
        with _refusing_false_sizes(source), open_table(source, options) as table:
            return table.count()

    def read(
        source: InputFile, options: ReadOptions, rows: range | None
    ) -> Iterator[Cloud | Reject]:
        with _refusing_false_sizes(source), bookmarked(open_table, source, options, rows) as table:
            yield from table.read(rows)

    return count, read


@contextmanager
def _refusing_false_sizes(source: InputFile) -> Iterator[None]:
    """Arrow allocates what a compressed buffer claims. Tell a false claim from a full memory."""
    try:
        yield
    except pa.ArrowMemoryError as error:
        wanted = re.search(r"of size (\d+)", str(error))
        size = int(wanted[1]) if wanted else 2**63  # A size too large to print has overflowed.
        check_claim("a buffer", size, source.location.size(), compressed=True)
        raise


def _coordinate_key(names: list[str]) -> str:
    axes = columns.find_axes(names)
    if key := axes[0] if axes else find_key(names, COORDINATE_KEYS):
        return key
    raise InputError(f"has neither x, y and z nor xyz among its columns: {columns.listing(names)}")


def _with_axes(fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Make columns x, y and z of a column [N, 3+]."""
    if columns.find_axes(fields):
        return fields
    key = _coordinate_key(list(fields))
    if (table := fields.pop(key)).ndim != 2 or table.shape[1] < 3:
        raise InputError(f"the column {key} does not hold three numbers per point")
    names = [*columns.AXES, *(f"column_{n + 1}" for n in range(3, table.shape[1]))]
    return dict(zip(names, table.T, strict=True)) | fields


def _identity_keys(schema: pa.Schema) -> dict[str, str]:
    return identity_keys(field.name for field in schema if not is_list(field.type))


def _identity(batch: pa.RecordBatch) -> dict[str, list[object]]:
    return {field: batch[key].to_pylist() for field, key in _identity_keys(batch.schema).items()}


def _row_clouds(batch: pa.RecordBatch) -> Iterator[Cloud | str]:
    """Yield each row's cloud, or what is wrong with it."""
    lists = {f.name: unlist(batch[f.name]) for f in batch.schema if is_list(f.type)}
    axes = columns.find_axes(lists)
    key = _coordinate_key(list(lists))
    items, lengths = lists[key]
    if not axes and not items.type.num_fields:
        if (lengths % 3).any():
            raise InputError(f"the lists in {key} do not hold three numbers per point")
        lists[key] = items, lengths = pa.FixedSizeListArray.from_arrays(items, 3), lengths // 3
    if not len(items):
        yield from ["holds no points"] * len(batch)
        return
    if any(not np.array_equal(lists[axis][1], lengths) for axis in axes or ()):
        raise InputError("the lists of x, y and z differ in length")

    fields, others = dict[str, np.ndarray](), []
    for name, (values, own_lengths) in lists.items():
        if np.array_equal(own_lengths, lengths):
            fields |= numeric_fields(name, values)
        else:  # This column has a value for each point in only some rows, if any.
            starts = [0, *own_lengths.cumsum().tolist()]
            others += [(n, np.array(v), starts) for n, v in numeric_fields(name, values).items()]
    xyz, attributes = columns.split_axes(_with_axes(fields))
    for row, (start, stop) in enumerate(pairwise([0, *lengths.cumsum().tolist()])):
        own = {name: values[start:stop] for name, values in attributes.items()}
        for name, values, starts in others:
            if starts[row + 1] - starts[row] == stop - start:
                own[name] = values[starts[row] : starts[row + 1]]
        yield Cloud(xyz[start:stop], own) if stop > start else "holds no points"
