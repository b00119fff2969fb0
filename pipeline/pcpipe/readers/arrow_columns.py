"""Arrow's nested columns as NumPy arrays."""

import numpy as np
import pyarrow as pa

from pcpipe.readers.identity import COORDINATE_KEYS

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
