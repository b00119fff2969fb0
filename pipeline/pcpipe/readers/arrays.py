"""Clouds in named arrays, as HDF5 and NumPy files hold them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers import columns
from pcpipe.readers.base import BLOCK_BYTES, Contents, check_columns, check_points, rows_within
from pcpipe.readers.identity import COORDINATE_KEYS, find_key, identify, identity_keys, summarise
from pcpipe.readers.parsing.guesses import conventional_names

_MANY_COLUMNS = 32  # An axis longer than this is more likely to hold points than columns.


class Array(Protocol):
    """An array in a file, which reads only the slice of its first axis that is asked for."""

    shape: tuple[int, ...]
    dtype: np.dtype

    def __getitem__(self, rows: Any) -> np.ndarray: ...


class ArrayClouds:
    """One cloud [N, ...] or a batch [B, N, ...], with the arrays that describe it."""

    def __init__(self, arrays: Mapping[str, Array], options: ReadOptions) -> None:
        self._key = _coordinate_key(arrays)
        self._is_table = not arrays[self._key].dtype.names and not _are_axes(self._key, arrays)
        if options.organised:
            arrays = _without_grid(arrays, self._key, self._is_table, options.columns)
        self._arrays, self._given = arrays, options.columns
        self._is_transposed = False
        self._names: list[str] | None = None
        main = arrays[self._key]
        shape = self._table_shape(main.shape) if self._is_table else main.shape
        if len(shape) not in (1, 2):
            hint = "; for a batch of depth frames, pass --organised" if len(shape) == 3 else ""
            raise InputError(f"the points have shape {main.shape}, not [N, 3+] or [B, N, 3+]{hint}")
        self._is_batch = len(shape) == 2
        self.clouds, self._points = shape if self._is_batch else (1, *shape)
        check_points(self._points)
        if not self._points:
            raise InputError("holds no points")

        others = {key: array for key, array in arrays.items() if key != self._key}
        per_cloud = [(self.clouds,), (self.clouds, 1)] + ([] if self._is_batch else [()])
        self._identity = identity_keys(
            key
            for key, array in others.items()
            if array.shape in per_cloud and (self._is_table or key.lower() != "y")
        )
        self._per_point = [
            key
            for key, array in others.items()
            if array.shape[: len(shape)] == shape
            and columns.is_numeric(array.dtype)
            and key not in self._identity.values()
        ]
        for key in self._per_point:
            check_columns(math.prod(arrays[key].shape[len(shape) :]))

    def count(self) -> Contents:
        distinct = {
            field: np.unique(self._load(key, slice(0, self.clouds))).tolist()
            for field, key in self._identity.items()
            if field != "id"
        }
        return summarise(self.clouds, self.clouds * self._points, distinct)

    def read(self, rows: range | None, chunk_rows: int = 1) -> Iterator[Cloud | Reject]:
        """Read in blocks that end on multiples of `chunk_rows`, so no chunk is unpacked twice."""
        rows = rows_within(rows, self.clouds)
        used = [self._arrays[key] for key in (self._key, *self._per_point)]
        row_bytes = sum(math.prod(array.shape[1:]) * array.dtype.itemsize for array in used)
        if chunk_rows * row_bytes > 16 * BLOCK_BYTES:
            chunk_rows = 1
        step = max(BLOCK_BYTES // (chunk_rows * row_bytes), 1) * chunk_rows
        for start in range(rows.start - rows.start % step, rows.stop, step) if rows else ():
            block = slice(max(start, rows.start), min(start + step, rows.stop))
            is_unnamed = self._is_table and not self._names
            if is_unnamed and block.start:  # First, since a compressed array reads only forwards.
                self._names = self._column_names(None)
            main = self._main(block)
            if is_unnamed and not block.start:
                self._names = self._column_names(main)
            yield from self._block(block, main, self._names)

    def _block(
        self, block: slice, main: np.ndarray, names: list[str] | None
    ) -> Iterator[Cloud | Reject]:
        fields = {key: _squeeze(self._load(key, block)) for key in self._per_point}
        if names:
            xyz, attributes = columns.split_table(main, names)
            attributes |= {key: columns.native(values) for key, values in fields.items()}
        else:
            fields = (columns.fields_of(main) or {self._key: main}) | fields
            xyz, attributes = columns.split_axes(fields)
        items = attributes.items()
        clouds = (
            Cloud(points, {name: values[row] for name, values in items})
            for row, points in enumerate(xyz)
        )
        identity = {
            field: self._load(key, block).ravel().tolist() for field, key in self._identity.items()
        }
        return identify(clouds, block.start, identity)

    def _load(self, key: str, block: slice) -> np.ndarray:
        array = self._arrays[key]
        return array[block] if self._is_batch else np.asarray(array[...])[None]

    def _main(self, block: slice) -> np.ndarray:
        main = self._load(self._key, block)
        return main.swapaxes(1, 2) if self._is_transposed else main

    def _column_names(self, first_block: np.ndarray | None) -> list[str]:
        """Name the columns by the file's first cloud, whichever rows are being read."""
        width = self._arrays[self._key].shape[-2 if self._is_transposed else -1]
        if self._given:
            return columns.given_names(self._given, width)
        if width == 3:
            return list(columns.AXES)
        first = self._main(slice(0, 1)) if first_block is None else first_block
        return conventional_names(first[0])

    def _table_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the shape without its axis of columns, which may come before that of points."""
        if len(shape) < 2:
            return ()
        *batch, points, width = shape
        named = len(self._given) if self._given else None
        if named != width:
            if named == points or (3 <= points <= 9 and width >= _MANY_COLUMNS):
                self._is_transposed, points, width = True, width, points
            elif points == 3 < width or width > max(points, _MANY_COLUMNS):
                raise InputError(
                    f"the shape {shape} does not show which axis holds the points; "
                    + columns.COLUMNS_HINT
                    + (", or pass --organised if it is one depth frame" if batch else "")
                )
        check_columns(width)
        return (*batch, points) if width >= 3 else ()


class _Pixels:
    """An array whose axes `axis` and `axis + 1`, the rows and columns of a frame, are one."""

    def __init__(self, array: Array, axis: int) -> None:
        height, width, *rest = array.shape[axis:]
        self.shape, self.dtype = (*array.shape[:axis], height * width, *rest), array.dtype
        self._array = array

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self._array[rows].reshape(-1, *self.shape[1:])


def _without_grid(
    arrays: Mapping[str, Array], key: str, is_table: bool, given: Sequence[str] | None
) -> Mapping[str, Array]:
    """Make one cloud of each frame [H, W, C], [C, H, W] or [H, W], row by row."""
    shape = arrays[key].shape
    batch_axes = len(shape) - (3 if is_table else 2)
    if batch_axes not in (0, 1):
        return arrays
    axis = batch_axes
    if is_table:
        first, last = shape[-3], shape[-1]
        if (first == len(given) != last) if given else (3 <= first <= 9 < last):
            axis += 1  # Channels first.
    grid = shape[axis : axis + 2]
    frames = {
        name: _Pixels(array, batch_axes)
        for name, array in arrays.items()
        if array.shape[batch_axes : batch_axes + 2] == grid
    }
    return {**arrays, **frames, key: _Pixels(arrays[key], axis)}


def _are_axes(key: str, arrays: Mapping[str, Array]) -> bool:
    return key in (columns.find_axes(arrays) or ())


def _coordinate_key(arrays: Mapping[str, Array]) -> str:
    """Return the array of points, or of x where the axes are stored apart."""
    tables = [
        key
        for key, array in arrays.items()
        if array.dtype.names or (len(array.shape) >= 2 and min(array.shape[-2:]) >= 3)
    ]
    if key := find_key(tables, COORDINATE_KEYS) or find_key(arrays, COORDINATE_KEYS):
        return key
    if axes := columns.find_axes(arrays):
        return axes[0]
    if len(tables) == 1:
        return tables[0]
    raise InputError(
        f"cannot tell which array holds the points ({columns.listing(arrays)}); "
        "name it points, xyz or data"
    )


def _squeeze(values: np.ndarray) -> np.ndarray:
    """Make [B, N] of [B, N, 1], and [B, N, k] of anything deeper."""
    values = values.reshape(*values.shape[:2], -1)
    return values[..., 0] if values.shape[2] == 1 else values
