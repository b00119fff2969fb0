"""Binary PLY."""

import re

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


def encode(cloud: Cloud) -> bytes:
    columns = dict(zip("xyz", cloud.xyz.T, strict=True))
    is_las = bool(cloud.georeference.scale)
    for name, values in with_standard_colours(cloud.attributes, "uint8", is_las).items():
        stem, table = re.sub(r"[^!-~]", "_", name) or "_", values.reshape(len(values), -1)
        for i, column in enumerate(table.T):
            label = stem if values.ndim == 1 else f"{stem}_{i}"
            while label in columns:
                label += "_"
            columns[label] = storable(column, f"{name} of {cloud.id}")
    records = np.empty(len(cloud.xyz), [(n, v.dtype.newbyteorder("<")) for n, v in columns.items()])
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(records)}"]
    for name, values in columns.items():
        records[name] = values
        header.append(f"property {TYPES[values.dtype]} {name}")
    return "\n".join([*header, "end_header\n"]).encode() + records.tobytes()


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
