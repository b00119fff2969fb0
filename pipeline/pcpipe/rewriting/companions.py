"""The files that hold a source's attributes apart from its coordinates."""

import io
import posixpath
from dataclasses import replace

import numpy as np

from pcpipe.corpus.companions import Companion, Encoding, parse_text
from pcpipe.rewriting import ply
from pcpipe.rewriting.edit import Edit, exactly
from pcpipe.writers.arrays import npy_bytes, npz_bytes

_KITTI_FOLDERS = {"label": "labels", "predictions": "predictions"}


def attributes_of(companion: Companion) -> tuple[str, ...]:
    """The attributes that a companion may give its cloud."""
    if companion.encoding == Encoding.OBJECT:
        return "label", "instance"
    if companion.encoding != Encoding.KITTI:
        return (companion.attribute,)
    is_label = companion.attribute == "label"
    return companion.attribute, "instance" if is_label else f"{companion.attribute}_instance"


def rewrite(companion: Companion, data: bytes, edit: Edit) -> bytes:
    match companion.encoding:
        case Encoding.NPY:
            return npy_bytes(edit.on_array(np.load(io.BytesIO(data))))
        case Encoding.NPZ:
            arrays = dict(np.load(io.BytesIO(data)))
            return npz_bytes(arrays | {"data": edit.on_array(arrays["data"])})
        case Encoding.PLY:
            return ply.rewrite(data, edit)
        case Encoding.KITTI if b"\0" in data:
            halves = np.frombuffer(data, "<u2").reshape(-1, 2)
            half = attributes_of(companion).index(edit.name) if edit.name else None
            return edit.on_array(halves, half).tobytes()
        case Encoding.TEXT | Encoding.KITTI:
            return _rewrite_text(data, edit)
    width = len(data) // edit.count
    values = np.frombuffer(data, "u1" if width == 1 else f"<i{width}")
    if width >= 4 and companion.encoding == Encoding.RAW and abs(values).max() >= 1 << 23:
        values = values.view(f"<f{width}")  # The reader takes these for floats too.
    return edit.on_array(values).tobytes()


def _rewrite_text(data: bytes, edit: Edit) -> bytes:
    delimiter = "," if b"," in data else None
    lines = [line for line in data.splitlines(keepends=True) if line.partition(b"#")[0].strip()]
    shape = parse_text(data).shape
    if shape[0] != edit.count:  # All the values are on one line.
        lines = [word + b"\n" for word in lines[-1].replace(b",", b" ").split()]
    if edit.values is not None:
        edit.fill(np.empty(shape, edit.values.dtype))  # It must have as many columns.
    head = b"".join(lines[: -edit.count])
    return head + replace(edit, is_added=False).on_lines(lines[-edit.count :], 0, delimiter)


def added(path: str, name: str, values: np.ndarray) -> tuple[str, bytes]:
    """The path and content of a new companion, for a source at `path` that names no columns."""
    folder, file = posixpath.split(path)
    stem, parent = posixpath.splitext(file.removesuffix(".gz"))[0], posixpath.dirname(folder)
    if file == "coord.npy":
        return posixpath.join(folder, f"{name}.npy"), npy_bytes(values)
    if posixpath.basename(folder) != "velodyne":
        return posixpath.join(folder, f"{stem}_{name}.npy"), npy_bytes(values)
    if name in _KITTI_FOLDERS and values.ndim == 1:
        words = exactly(values, "<u2", name).astype("<u4")
        return posixpath.join(parent, _KITTI_FOLDERS[name], f"{stem}.label"), words.tobytes()
    return posixpath.join(parent, name, f"{stem}.npy"), npy_bytes(values)
