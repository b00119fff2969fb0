"""HDF5 in PointNet's layout."""

import io
from collections.abc import Sequence

import h5py
import numpy as np

from pcpipe.cloud import Cloud, normals_in

_OWN_NAMES = {"data", "name", "count", "origin"}


def encode(clouds: Sequence[Cloud], resolution: int) -> bytes:
    """`data`, `label`, `name` and `count`; and each attribute, zero where it is absent."""
    sizes = (len(cloud.xyz) for cloud in clouds)
    repeats = [slice(None) if n == resolution else np.arange(resolution) % n for n in sizes]
    arrays = {
        # Georeferenced clouds are float64, and stay so.
        "data": np.array([cloud.xyz[rows] for cloud, rows in zip(clouds, repeats, strict=True)]),
        "name": np.array([cloud.id.encode() for cloud in clouds]),
        "count": np.array([len(cloud.xyz) for cloud in clouds], np.int32),
    }
    if any(cloud.label is not None for cloud in clouds):
        arrays["label"] = np.array([[-1 if c.label is None else c.label] for c in clouds])
    for i, (cloud, rows) in enumerate(zip(clouds, repeats, strict=True)):
        if not cloud.attributes:
            continue
        taken = set(_OWN_NAMES)
        for name, values in _as_pointnet_names(cloud.attributes).items():
            while name in taken or (name in arrays and not _can_share(arrays[name], values)):
                name += "_"
            taken.add(name)
            if name not in arrays:
                arrays[name] = np.zeros((len(clouds), resolution, *values.shape[1:]), values.dtype)
            arrays[name] = arrays[name].astype(np.result_type(arrays[name], values), copy=False)
            arrays[name][i] = values[rows]
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        for name, array in arrays.items():
            file[name] = array
    return stream.getvalue()


def _can_share(array: np.ndarray, values: np.ndarray) -> bool:
    """Whether one array, of a wider dtype if need be, holds both exactly."""
    if array.shape[2:] != values.shape[1:]:
        return False
    return np.result_type(array, values).kind != "f" or all(
        each.dtype.kind == "f" or max(-int(each.min()), int(each.max())) <= 2**53
        for each in (array, values)
    )


def _as_pointnet_names(attributes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Its loaders look for normals in `normal`, and for per-point labels in `pid`."""
    named = {name.replace("/", "_").strip(".") or "_": v for name, v in attributes.items()}
    if "normal" not in named and (names := next(normals_in(named), None)):
        named["normal"] = np.column_stack([named.pop(name) for name in names])
    if "label" in named:
        named["point_label" if "pid" in named else "pid"] = named.pop("label")
    return named
