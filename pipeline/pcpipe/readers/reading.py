"""The way into every reader: dispatch, mesh sampling and errors."""

from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.colours import with_colour_depth
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.fs import Location
from pcpipe.readers.base import FORMATS, Contents, Format, InputFile, format_of

if TYPE_CHECKING:
    from pcpipe.readers.mesh import Mesh  # This loads numba.


def count_clouds(file: Location, options: ReadOptions) -> Contents:
    """Count the clouds and points of a file whose format holds many, from its headers."""
    format, source = _format(file), InputFile(file)
    with source.assigning_blame(format.name):
        contents = format.reader.count(source, options)
        if source.failure:
            raise source.failure
        if not contents.clouds:
            raise InputError("holds no clouds")
        return contents


def read_file(
    file: Location, options: ReadOptions, rows: range | None = None, key: str = ""
) -> Iterator[Cloud | Reject]:
    """Yield a file's clouds in order, or only the consecutive numbers `rows` if it holds many.

    Each row gives one item. A bad row is a `Reject`; a bad file raises `InputError`, whose message
    leaves out the file's name. A mesh is sampled with a seed made from `options.seed` and `key`,
    the file's path within its corpus.
    """
    format, source = _format(file), InputFile(file)
    with source.assigning_blame(format.name):
        if format.holds_many:
            items = _read_many(format.reader, source, options, rows)
        else:
            items = _read_one(format.reader, source, options, key)
        for item in items:
            if source.failure:
                raise source.failure
            yield item


def _format(file: Location) -> Format:
    if format := format_of(file.name):
        return format
    known = ", ".join(f".{suffix}" for suffix in FORMATS)
    raise InputError(f"unknown file type; pcpipe reads {known}")


def _read_one(
    reader: ModuleType, source: InputFile, options: ReadOptions, key: str
) -> Iterator[Cloud | Reject]:
    cloud = reader.read(source, options)
    if cloud.attributes:
        cloud.attributes = with_colour_depth(cloud.attributes)
    if not isinstance(cloud, Cloud):
        cloud = cloud.vertex_cloud() if options.vertices else _sampled(cloud, options, key)
    if not len(cloud.xyz):
        raise InputError("holds no points")
    yield cloud


def _sampled(mesh: "Mesh", options: ReadOptions, key: str) -> Cloud:
    """Sample a mesh, in float32 where that keeps its detail: drawn points have no exact value."""
    cloud = mesh.sample(options.mesh_points, options.seed, key)
    if len(mesh.triangles) and cloud.xyz.dtype == np.float64:
        from pcpipe.ops.frames import is_near_zero  # This loads numba.

        with np.errstate(over="ignore"):
            narrow = cloud.xyz.astype(np.float32)
        if 0 < np.abs(narrow).max() < np.inf and is_near_zero(cloud.xyz):
            cloud.xyz = narrow
    return cloud


def _read_many(
    reader: ModuleType, source: InputFile, options: ReadOptions, rows: range | None
) -> Iterator[Cloud | Reject]:
    for item in reader.read(source, options, rows):
        if isinstance(item, Cloud) and item.attributes:
            item.attributes = with_colour_depth(item.attributes)
        yield item
