"""HDF5 in PointNet's layout."""

from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

import h5py
import numpy as np

from pcpipe.cloud import Cloud, normals_in

_OWN_NAMES = {"data", "name", "count", "origin"}


class Stack(NamedTuple):
    """Clouds that have the same attributes, each padded to one length and laid end to end."""

    xyz: np.ndarray
    attributes: dict[str, np.ndarray]
    ids: list[str]
    labels: list[int | None]
    counts: list[int]
    """How many of each cloud's points are not padding."""

    @classmethod
    def of(cls, cloud: Cloud, length: int) -> "Stack":
        count = len(cloud.xyz)
        rows = slice(None) if count == length else np.arange(length) % count
        attributes = {name: values[rows] for name, values in cloud.attributes.items()}
        return cls(cloud.xyz[rows], attributes, [cloud.id], [cloud.label], [count])


def write(stream: BinaryIO, stacks: Sequence[Stack]) -> None:
    """`data`, `label`, `name` and `count`; and each attribute, zero where it is absent."""
    by_cloud = {
        "name": np.array([id.encode() for stack in stacks for id in stack.ids]),
        "count": np.array([count for stack in stacks for count in stack.counts], np.int32),
    }
    labels = [label for stack in stacks for label in stack.labels]
    if any(label is not None for label in labels):
        by_cloud["label"] = np.array([-1 if label is None else label for label in labels])[:, None]
    # Georeferenced clouds are float64, and stay so.
    arrays, stop = {"data": np.concatenate([stack.xyz for stack in stacks])}, 0
    for stack in stacks:
        start, stop, taken = stop, stop + len(stack.xyz), set(_OWN_NAMES)
        for name, values in _as_pointnet_names(stack.attributes).items():
            while name in taken or (name in arrays and not _can_share(arrays[name], values)):
                name += "_"
            taken.add(name)
            if name not in arrays:
                arrays[name] = np.zeros((len(arrays["data"]), *values.shape[1:]), values.dtype)
            arrays[name] = arrays[name].astype(np.result_type(arrays[name], values), copy=False)
            arrays[name][start:stop] = values
    with h5py.File(stream, "w") as file:
        for name, array in arrays.items():
            file[name] = array.reshape(len(labels), -1, *array.shape[1:])
        file.update(by_cloud)


def _can_share(array: np.ndarray, values: np.ndarray) -> bool:
    """Whether one array, of a wider dtype if need be, holds both exactly."""
    if array.shape[1:] != values.shape[1:]:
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
