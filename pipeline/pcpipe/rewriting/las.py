"""LAS and LAZ, a chunk of records at a time."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.las.header import COMPRESSED, Header
from pcpipe.las.points import MAX_CHANNELS, MAX_NAME_BYTES, PointLayout
from pcpipe.readers.base import MAX_TILED_POINTS, InputFile
from pcpipe.readers.crs import las_georeference
from pcpipe.readers.formats.las import opened
from pcpipe.rewriting.edit import CannotHold, Edit, NewValues
from pcpipe.writers import laz

Chunk = tuple[Header, np.ndarray]


def rewrite(
    source: InputFile, stream: BinaryIO, rows: np.ndarray | None, new: NewValues | None
) -> None:
    """Copy `source` to `stream`, with only `rows` or else with `new` values."""

    def edited(header: Header, chunks: Iterator[np.ndarray]) -> Iterator[Chunk]:
        count = 0
        for points in chunks:
            first, count = count, count + len(points)
            if new:
                yield _with_values(header, points, first, new)
            elif rows is None:
                yield header, points
            else:
                own = rows[np.searchsorted(rows, first) : np.searchsorted(rows, count)] - first
                yield header, Edit(len(points), own).on_records(points)

    chunks = _chunks(source)
    found, points = next(chunks)
    compress = bool(found.block.point_format & COMPRESSED)
    if compress and found.block.format >= laz.FIRST_WAVEFORM_FORMAT:
        channel = PointLayout.of(found).dimensions["scanner_channel"]
        channels = {c for _, each in _chunks(source) for c in np.unique(channel.read(each))}
        compress = len(channels) == 1
    results = edited(found, chain([points], (each for _, each in chunks)))
    header, points = next(results)
    all_points = chain([points], (each for _, each in results))
    laz.write(stream, Header.from_bytes(header.to_bytes()), all_points, compress)


def _chunks(source: InputFile) -> Iterator[Chunk]:
    """A generator of its own, so that a failure to write is never blamed on the source."""
    with source.assigning_blame("las"), opened(source, MAX_TILED_POINTS) as (header, chunks):
        for points in chunks:
            yield header, points


def _with_values(header: Header, points: np.ndarray, first: int, new: NewValues) -> Chunk:
    layout, block = PointLayout.of(header), header.block
    cloud = Cloud(
        layout.coordinates(points) * np.array(block.scale) + np.array(block.offset),
        layout.attributes(points),
        georeference=las_georeference(header),
        rows=np.arange(first, first + len(points)),
    )
    values = new.of(cloud)
    if dimension := layout.dimensions.get(new.name):
        if dimension.mask:
            points[dimension.field] &= np.uint8(~dimension.mask & 0xFF)
        if not dimension.write(points, values):
            raise CannotHold(
                f"its {new.name}, in point format {block.format}, cannot hold values from "
                f"{np.nanmin(values)} to {np.nanmax(values)}"
            )
        return header, points
    # PDAL does not tell dimensions apart by their case.
    taken = {name.lower() for name in (*layout.dimensions, *(layout.dtype.names or ()))}
    if new.name.lower() in taken or len(new.name) > MAX_NAME_BYTES:
        raise CannotHold(f"{new.name} is too long, or too like one of its own, to name a dimension")
    if values.ndim > 2 or values[0].size > MAX_CHANNELS:
        raise CannotHold(f"an extra dimension holds at most {MAX_CHANNELS} values of {new.name}")
    return laz.widened(header, points, laz.extra_dimensions(new.name, values, taken))
