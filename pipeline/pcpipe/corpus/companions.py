"""Companions: the files that hold a cloud's attributes apart from its coordinates."""

import io
import posixpath
import warnings
from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.colours import with_colour_depth
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.fs import Location
from pcpipe.readers import read_file
from pcpipe.readers.columns import as_integers, is_numeric, native

S3DIS_CLASSES = (
    *("ceiling", "floor", "wall", "beam", "column", "window", "door"),
    *("table", "chair", "sofa", "bookcase", "board", "clutter"),
)
_LARGEST_LABEL = 1 << 23  # The bits of any ordinary float32 spell a larger integer than this.


class Encoding(Enum):
    """How a companion stores its values."""

    NPY = "a NumPy array"
    NPZ = "the array `data` of a NumPy archive"
    TEXT = "a line for each point"
    UINT8 = "bare bytes"
    INT64 = "bare 64-bit integers"
    RAW = "bare whole numbers, as wide as the file's size shows"
    KITTI = "32-bit words, with the class in the lower half and the instance in the upper"
    PLY = "a property of another PLY file's vertices"
    OBJECT = "a copy of the points of one object, in a file named after its class"
    NAMES = "a JSON list with a name for each cloud"


class Companion(NamedTuple):
    """A file that holds an attribute of a source's points, or the names of its clouds."""

    path: str
    """Relative to the corpus, or absolute if it lies outside."""
    size: int
    stamp: int | str
    attribute: str
    encoding: Encoding


class Attributes:
    """The companions of one source, each read once however many clouds the source holds."""

    def __init__(
        self, companions: Sequence[Companion], file: Callable[[str], Location], clouds: int
    ) -> None:
        self._clouds = clouds
        self._values = {
            companion: load(companion, file(companion.path))
            for companion in companions
            if companion.encoding not in (Encoding.NAMES, Encoding.OBJECT)
        }
        self._objects = {
            companion: _read_cloud(companion, file(companion.path))
            for companion in companions
            if companion.encoding == Encoding.OBJECT
        }

    def attach(self, cloud: Cloud, row: int) -> None:
        """Add them to the source's cloud number `row`, which must not have been tiled yet."""
        for companion, values in self._values.items():
            if self._clouds > 1:
                if len(values) != self._clouds:
                    raise _mismatch(companion.path, len(values), self._clouds, "cloud")
                values = values[row]
                if values.size == 1 and companion.attribute == "label":
                    if cloud.label is None and values.item() >= 0:
                        cloud.label = int(values.item())
                    continue
            values = _per_point(companion, values, len(cloud.xyz))
            if companion.encoding == Encoding.KITTI and values.dtype == np.uint32:
                is_label = companion.attribute == "label"
                name = "instance" if is_label else f"{companion.attribute}_instance"
                _add(cloud, name, (values >> 16).astype(np.uint16))
                values = values.astype(np.uint16)
            _add(cloud, companion.attribute, values)
        if self._objects:
            _label_by_objects(cloud, self._objects)
        cloud.attributes = with_colour_depth(cloud.attributes)


def load(companion: Companion, file: Location) -> np.ndarray:
    """The values as stored. Those of an unknown type are bytes until their count is known."""
    try:
        match companion.encoding:
            case Encoding.NPY if file.is_local:
                values = np.load(file.url, mmap_mode="r")
            case Encoding.NPY:
                values = np.load(io.BytesIO(file.read()))
            case Encoding.NPZ:
                values = np.load(io.BytesIO(file.read()))["data"]
            case Encoding.PLY:
                values = _read_cloud(companion, file).attributes[companion.attribute]
            case Encoding.TEXT:
                values = parse_text(file.read())
            case Encoding.KITTI:
                # Other corpora give the same suffix to text, which never has a zero byte.
                data = file.read()
                values = np.frombuffer(data, "<u4") if b"\0" in data else parse_text(data)
            case Encoding.INT64:
                values = np.frombuffer(file.read(), "<i8")
            case _:
                values = np.frombuffer(file.read(), np.uint8)
    except KeyError as error:
        raise InputError(f"{companion.path} has no {error}") from error
    except (ValueError, EOFError, OSError, BadZipFile) as error:
        raise InputError(f"cannot read {companion.path}: {error}") from error
    if not (isinstance(values, np.ndarray) and values.ndim and is_numeric(values.dtype)):
        raise InputError(f"{companion.path} is not an array of numbers")
    return values


def parse_text(data: bytes) -> np.ndarray:
    """[rows, columns] of numbers, below at most one line of names."""
    lines = data.decode("utf-8-sig").replace(",", " ").splitlines()
    has_header = bool(lines) and lines[0].strip(' "')[:1].isalpha() and "nan" not in lines[0]
    with warnings.catch_warnings(action="ignore"):  # An empty file is reported by its count.
        values = np.loadtxt(lines[1:] if has_header else lines, ndmin=2)
    whole = as_integers(values, np.int32)
    return values if whole is None else whole


def _per_point(companion: Companion, values: np.ndarray, points: int) -> np.ndarray:
    if companion.encoding == Encoding.RAW:
        values = _typed(companion, values, points)
    if len(np.atleast_1d(values)) != points:
        if values.ndim < 2 or values.shape[0] * values.shape[1] != points:
            raise _mismatch(companion.path, len(np.atleast_1d(values)), points, "point")
        values = values.reshape(points, *values.shape[2:])  # An organised frame, or a single row.
    values = values.reshape(points, -1)
    values = native(np.array(values[:, 0] if values.shape[1] == 1 else values))
    if values.dtype.kind == "f" and companion.attribute.startswith(("label", "segment", "inst")):
        whole = as_integers(values, np.int32)
        return values if whole is None else whole
    return values


def _typed(companion: Companion, data: np.ndarray, points: int) -> np.ndarray:
    """Bare labels are as wide as their file's size shows, and must then look like labels."""
    width, spare = divmod(len(data), points)
    if not spare and width in (1, 2, 4, 8):
        values = data.view("u1" if width == 1 else f"<i{width}")
        if width < 4 or (values.min() > -_LARGEST_LABEL and values.max() < _LARGEST_LABEL):
            return values
        if (whole := as_integers(data.view(f"<f{width}"), np.int32)) is not None:
            return whole
    raise InputError(
        f"the {len(data):,} bytes of {companion.path} are not one whole number for each point "
        f"of {points:,}"
    )


def _add(cloud: Cloud, name: str, values: np.ndarray) -> None:
    """Add an attribute, under a numbered name if the cloud already has one of that name."""
    unique, number = name, 1
    while unique in cloud.attributes:
        number += 1
        unique = f"{name}_{number}"
    cloud.attributes[unique] = values


def _label_by_objects(room: Cloud, objects: dict[Companion, Cloud]) -> None:
    """Label an S3DIS room from the copies of its objects, each in a file named after its class.

    The copies are in another order, so both are sorted by their coordinates to match the rows.
    """
    folder = posixpath.dirname(next(iter(objects)).path)
    sizes = [len(cloud.xyz) for cloud in objects.values()]
    if sum(sizes) != len(room.xyz):
        raise _mismatch(folder, sum(sizes), len(room.xyz), "point")
    xyz = np.concatenate([cloud.xyz for cloud in objects.values()])
    in_room, in_objects = np.lexsort(room.xyz.T), np.lexsort(xyz.T)
    if not np.array_equal(room.xyz[in_room], xyz[in_objects], equal_nan=True):
        raise InputError(f"the points in {folder} are not the room's own")
    instance = np.empty(len(xyz), np.int32)
    instance[in_room] = np.repeat(np.arange(len(sizes)), sizes)[in_objects]
    names = (posixpath.basename(companion.path).partition("_")[0] for companion in objects)
    labels = [S3DIS_CLASSES.index(name if name in S3DIS_CLASSES else "clutter") for name in names]
    _add(room, "label", np.array(labels, np.int32)[instance])
    _add(room, "instance", instance)


def _read_cloud(companion: Companion, file: Location) -> Cloud:
    try:
        (cloud,) = read_file(file, ReadOptions(vertices=True))
    except InputError as error:
        raise InputError(f"cannot read {companion.path}: {error}") from error
    assert isinstance(cloud, Cloud)
    return cloud


def _mismatch(path: str, found: int, needed: int, unit: str) -> InputError:
    return InputError(f"{path} has {found:,}, not one for each {unit} of {needed:,}")
