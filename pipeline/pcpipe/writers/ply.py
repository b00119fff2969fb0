"""Binary PLY."""

import re
from functools import lru_cache

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.colours import with_standard_colours
from pcpipe.errors import PcpipeError

TYPES = {
    np.dtype("int8"): "char",
    np.dtype("uint8"): "uchar",
    np.dtype("int16"): "short",
    np.dtype("uint16"): "ushort",
    np.dtype("int32"): "int",
    np.dtype("uint32"): "uint",
    np.dtype("float32"): "float",
    np.dtype("float64"): "double",
}
_AXES = ("x", "y", "z")


def encode(cloud: Cloud) -> bytes:
    columns = _columns(cloud) if cloud.attributes else {}
    types = tuple((name, values.dtype) for name, values in columns.items())
    record, properties = _layout(cloud.xyz.dtype, types)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(cloud.xyz)}\n{properties}"
    if not columns:
        return header.encode() + np.ascontiguousarray(cloud.xyz, record["x"]).data
    records = np.empty(len(cloud.xyz), record)
    for name, values in (*zip(_AXES, cloud.xyz.T, strict=True), *columns.items()):
        records[name] = values
    return header.encode() + records.data


def _columns(cloud: Cloud) -> dict[str, np.ndarray]:
    """The attributes, with one number for each point, under names that PLY allows."""
    columns: dict[str, np.ndarray] = {}
    is_las = bool(cloud.georeference.scale)
    for name, values in with_standard_colours(cloud.attributes, "uint8", is_las).items():
        stem, table = re.sub(r"[^!-~]", "_", name) or "_", values.reshape(len(values), -1)
        for i, column in enumerate(table.T):
            label = stem if values.ndim == 1 else f"{stem}_{i}"
            while label in columns or label in _AXES:
                label += "_"
            columns[label] = storable(column, f"{name} of {cloud.id}")
    return columns


@lru_cache
def _layout(xyz: np.dtype, others: tuple[tuple[str, np.dtype], ...]) -> tuple[np.dtype, str]:
    """The type of a record, and the end of the header, which describes it."""
    columns = [*((axis, xyz) for axis in _AXES), *others]
    lines = "".join(f"property {TYPES[dtype]} {name}\n" for name, dtype in columns)
    record = np.dtype([(name, dtype.newbyteorder("<")) for name, dtype in columns])
    return record, f"{lines}end_header\n"


def storable(values: np.ndarray, what: str) -> np.ndarray:
    """Convert to one of PLY's types, which have no booleans, half floats or 64-bit integers."""
    if values.dtype in TYPES:
        return values
    for dtype in {"b": ["uint8"], "f": ["float32"]}.get(values.dtype.kind, ["int32", "float64"]):
        with np.errstate(invalid="ignore"):
            stored = values.astype(dtype)
            if values.dtype.kind == "f" or (
                np.array_equal(stored.astype(values.dtype), values) and (stored == values).all()
            ):
                return stored
    raise PcpipeError(f"PLY has no type that holds {what} exactly; export to laz or hdf5")
