"""From a file's columns to a cloud: which are coordinates, and what the rest are called."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from pcpipe.cloud import Cloud, Georeference
from pcpipe.errors import InputError

AXES = ("x", "y", "z")
COLUMNS_HINT = "name the columns with --columns, as in --columns x,y,z,intensity"

_HEIGHT = "z|elevation|elev|height|altitude|alt"
_LONGITUDE = "longitude|long?|lng"
_FRAME = "pos|position|points?|pt|coords?|coordinates?|world|global|local|map|utm|lidar|cartesian"
_UNIT = r"\s*[(\[].*[)\]]|(\s*/\s*|[ _](in )?)([mck]?m|ft|feet|met(er|re)s?|deg(rees)?)"
# Ways to name the three axes, best first. A unit may follow, as in "X (m)" or "x_m".
_AXIS_NAMES = [
    [re.compile(rf"({axis})({_UNIT})?", re.I) for axis in axes]
    for axes in (
        AXES,
        [rf"({_FRAME}|field)[ _.:]?{a}|{a}[ _.-]?({_FRAME})" for a in AXES],
        [f"points(_m_xyz)?[:_]{axis}" for axis in range(3)],  # ParaView and VeloView.
        ("x|easting|east", "y|northing|north", _HEIGHT),
        (_LONGITUDE, "latitude|lat", _HEIGHT),
        [f"{axis}_?1" for axis in AXES],  # The first of a sensor's returns.
        ("e|easting|east", "n|northing|north", f"{_HEIGHT}|h|u|up"),
    )
]


def find_axes(names: Iterable[str]) -> list[str] | None:
    """Return the names of the x, y and z columns, if all three are there."""
    names = list(names)
    if all(axis in names for axis in AXES):
        return list(AXES)
    for patterns in _AXIS_NAMES:
        found = [next(filter(pattern.fullmatch, names), "") for pattern in patterns]
        if all(found):
            return found
    return None


def split_axes(fields: Mapping[str, np.ndarray]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Split named columns into [..., 3] coordinates and attributes."""
    if not (axes := find_axes(fields)):
        raise InputError(f"has no x, y and z among its fields: {listing(fields)}")
    xyz = _interleave(*(fields[axis] for axis in axes))
    rest = {name: values for name, values in fields.items() if name not in axes}
    return xyz, {name: native(values) for name, values in rest.items() if is_numeric(values.dtype)}


def _interleave(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    if not x.shape == y.shape == z.shape:
        raise InputError("x, y and z differ in length")
    dtype = np.result_type(*(coordinate_dtype(axis.dtype) for axis in (x, y, z)))
    if all(
        (axis.dtype, axis.strides, axis.ctypes.data)
        == (dtype, x.strides, x.ctypes.data + index * dtype.itemsize)
        for index, axis in enumerate((x, y, z))
    ):
        # They lie side by side already, and copying a point at a time is several times faster.
        rows = np.lib.stride_tricks.as_strided(x, (*x.shape, 3), (*x.strides, dtype.itemsize))
        return rows.view(f"V{3 * dtype.itemsize}").copy().view(dtype)
    with np.errstate(invalid="ignore"):  # Widening a signalling NaN warns.
        return np.stack([x, y, z], axis=-1, out=np.empty((*x.shape, 3), dtype))


def cloud_of(fields: Mapping[str, np.ndarray]) -> Cloud:
    """Make a cloud of named columns."""
    xyz, attributes = split_axes(fields)
    if xyz.ndim != 2:
        raise InputError("x, y and z must each hold one number per point")
    axes = find_axes(fields) or AXES
    is_geographic = bool(re.match(_LONGITUDE, axes[0], re.I))
    return Cloud(xyz, attributes, georeference=Georeference(geographic=is_geographic))


def split_table(
    table: np.ndarray, names: Sequence[str]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Split an array [..., columns] into coordinates and attributes."""
    if tuple(names) == AXES:
        return np.require(table, coordinate_dtype(table.dtype), ["C", "A", "W"]), {}
    xyz, attributes = split_axes({name: table[..., i] for i, name in enumerate(names)})
    return xyz, whole_labels(attributes)


def fields_of(records: np.ndarray) -> dict[str, np.ndarray]:
    return {name: records[name] for name in records.dtype.names or ()}


def given_names(columns: Sequence[str], width: int) -> list[str]:
    """Check the names that the user gave against a table's width."""
    if len(columns) != width:
        raise InputError(f"has {width} columns, but --columns names {len(columns)}")
    return distinct(columns)


def as_integers(values: np.ndarray, dtype: type[np.integer]) -> np.ndarray | None:
    """Return `values` in `dtype`, if that changes none of them."""
    with np.errstate(invalid="ignore"):
        converted = values.astype(dtype)
    return converted if (converted == values).all() else None


def whole_labels(attributes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Make integers of labels that a table of floats stored as 12.0."""
    for name, values in attributes.items():
        is_float_label = name.lower() == "label" and values.dtype.kind == "f"
        if is_float_label and (labels := as_integers(values, np.int32)) is not None:
            attributes[name] = labels
    return attributes


def distinct(names: Iterable[str]) -> list[str]:
    """Give a numbered name to each column whose own is empty or taken."""
    result: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        while not name or name in result:
            name = f"{name or 'column'}_{number}"
        result[name] = None
    return list(result)


def coordinate_dtype(stored: np.dtype) -> np.dtype:
    if stored.kind not in "fiu":
        raise InputError(f"coordinates must be numbers, not {stored}")
    return np.dtype(np.float32 if stored.kind == "f" and stored.itemsize <= 4 else np.float64)


def is_numeric(dtype: np.dtype) -> bool:
    return dtype.kind in "fiub"


def native(values: np.ndarray) -> np.ndarray:
    """Return `values` contiguous, aligned, writable and in this machine's byte order."""
    return np.require(values, values.dtype.newbyteorder("="), ["C", "A", "W"])


def listing(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "") or "none"
