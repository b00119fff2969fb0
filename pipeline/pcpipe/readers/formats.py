"""Which module reads which file.

A format of single clouds has `read(source, options) -> Cloud | Mesh`, and may add `read_chunks`
to stream. One that holds many has `count(source, options) -> Contents` and
`read(source, options, rows) -> Iterator[Cloud | Reject]`.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from pcpipe.errors import InputError


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    module: str
    holds_many: bool = False
    needs_disk: bool = False
    """Whether its library takes only a path, so that a remote file is downloaded whole."""

    @property
    def reader(self) -> ModuleType:
        return import_module(f"pcpipe.readers.{self.module}")


class Contents(NamedTuple):
    """What a file of many clouds holds, by its headers and its per-cloud columns."""

    clouds: int
    points: int
    """In all clouds together. An estimate, where the headers do not say."""
    splits: tuple[str | None, ...] = ()
    """The distinct values of its column of splits, if it has one."""
    classes: tuple[str, ...] = ()
    """The class names that its rows give as text."""
    has_labels: bool = False
    labels: tuple[int, ...] = ()
    """The distinct numbers, from zero up, that its rows give as labels."""


FORMATS = (
    Format("ply", ("ply",), "ply"),
    Format("pcd", ("pcd",), "pcd"),
    Format("las", ("las",), "las"),
    Format("laz", ("laz",), "las"),
    Format("e57", ("e57",), "e57", holds_many=True, needs_disk=True),
    Format("off", ("off",), "off"),
    Format("obj", ("obj",), "obj"),
    Format("stl", ("stl",), "stl"),
    Format("glb", ("glb",), "glb"),
    Format("text", ("xyz", "xyzn", "xyzrgb", "pts", "asc", "txt", "csv", "tsv"), "text"),
    Format("ptx", ("ptx",), "ptx", holds_many=True),
    Format("bin", ("bin",), "sweep"),
    Format("npy", ("npy",), "npy", holds_many=True),
    Format("npz", ("npz",), "npy", holds_many=True),
    Format("hdf5", ("h5", "hdf5"), "hdf5", holds_many=True, needs_disk=True),
    Format("parquet", ("parquet",), "parquet", holds_many=True),
    Format("arrow", ("arrow", "feather"), "arrow", holds_many=True),
)
_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}


def format_of(name: str) -> Format | None:
    """Return the format that a file's suffix names, in any case and before any .gz, or None."""
    _, dot, suffix = name.lower().removesuffix(".gz").rpartition(".")
    return _BY_SUFFIX.get(suffix) if dot else None


def rows_within(rows: range | None, clouds: int) -> range:
    """Resolve a request for some of a file's clouds, or for all of them."""
    if rows is None:
        return range(clouds)
    if rows and rows.stop > clouds:
        raise InputError(f"has no cloud number {rows.stop - 1}: it holds {clouds}")
    return rows
