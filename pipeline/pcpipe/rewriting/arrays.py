"""Bare float32 rows, .npy and .npz."""

import io
from dataclasses import replace

import numpy as np

from pcpipe.config import ReadOptions
from pcpipe.readers.identity import COORDINATE_KEYS, find_key
from pcpipe.readers.parsing.guesses import conventional_names
from pcpipe.rewriting.edit import CannotHold, Edit
from pcpipe.writers.arrays import npy_bytes, npz_bytes


def rewrite_floats(data: bytes, edit: Edit, names: list[str]) -> bytes:
    table = np.frombuffer(data, "<f4").reshape(edit.count, -1)
    return edit.on_array(table, edit.place_among(names) if edit.name else None).tobytes()


def rewrite_npy(data: bytes, edit: Edit, options: ReadOptions) -> bytes:
    return npy_bytes(_edited_points(np.load(io.BytesIO(data)), edit, options))


def rewrite_npz(data: bytes, edit: Edit, options: ReadOptions) -> bytes:
    try:
        arrays = dict(np.load(io.BytesIO(data)))
    except ValueError as error:
        raise CannotHold("it holds pickled objects, which could run code") from error
    if edit.values is None:
        per_point = (key for key, array in arrays.items() if edit.point_axes(array.shape))
        arrays |= {key: edit.on_array(arrays[key]) for key in per_point}
    elif edit.is_added and edit.name not in arrays:
        arrays[edit.name] = edit.values
    elif edit.name in arrays:
        arrays[edit.name] = replace(edit, is_added=False).on_array(arrays[edit.name])
    else:
        key = find_key(arrays, COORDINATE_KEYS) or max(arrays, key=lambda key: arrays[key].size)
        arrays[key] = _edited_points(arrays[key], edit, options)
    return npz_bytes(arrays)


def _edited_points(array: np.ndarray, edit: Edit, options: ReadOptions) -> np.ndarray:
    """Edit a structured array, or a table whose columns are named as the reader names them."""
    if edit.values is None or array.dtype.names:
        return edit.on_array(array)
    is_transposed = array.shape[-1] == edit.count != array.shape[0]
    table = array.reshape(-1, edit.count).T if is_transposed else array.reshape(edit.count, -1)
    return edit.on_array(array, edit.place_among([*(options.columns or conventional_names(table))]))
