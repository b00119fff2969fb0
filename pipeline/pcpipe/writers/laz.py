"""LAZ: under the header of its source where that was LAS, and otherwise under a new one."""

import datetime
import io
import multiprocessing
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import BinaryIO

import lazrs
import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.colours import COLOURS, with_standard_colours
from pcpipe.errors import PcpipeError
from pcpipe.labels import POINT_LABEL_NAMES
from pcpipe.las.header import (
    BYTE_COLOURS,
    COMPRESSED,
    CRS_IS_WKT,
    LASZIP,
    STANDARD_GPS_TIME,
    WKT,
    Block,
    Header,
    Record,
)
from pcpipe.las.points import (
    MAX_CHANNELS,
    MAX_NAME_BYTES,
    PointLayout,
    describe,
    standard_layout,
    with_descriptors,
)

Attributes = dict[str, np.ndarray]

GRID_STEPS = 4e9
"""How many steps a new grid may have along an axis: nearly all that 32 bits count."""
COARSEST_ROUNDING = 0.001
"""The largest step of a new grid on which float64 coordinates may be rounded."""

FIRST_WAVEFORM_FORMAT = 9
"""From here on, lazrs changes the waveform fields of points from several scanner channels."""

_SECONDS_PER_WEEK = 604_800
_POINTS_PER_CHUNK = 50_000
_LAST_LEGACY_CLASS = 31
_LEGACY_FORMATS, _MODERN_FORMATS = (0, 1, 2, 3, 4, 5), (6, 7, 8, 9, 10)
# LAS's own dimensions, by names in lower case and without separators.
_FIELDS = {
    name.replace("_", ""): name
    for number in (3, 8)
    for name in standard_layout(number).dimensions
    if name not in (*COLOURS, "scan_angle")  # Elsewhere that angle is in degrees.
} | {
    "infrared": "nir",
    "nearinfrared": "nir",
    "remission": "intensity",
    "class": "classification",
}


def encode(cloud: Cloud, compress: bool = True) -> bytes:
    """Encode a cloud in its own order. Points compress best in the order of their source."""
    if cloud.georeference.header:
        header, attributes = _carried(cloud, cloud.georeference.header)
    else:
        header, attributes = _made(cloud)
    header, points = _pack(header, attributes, len(cloud.xyz))
    _place(cloud, header, points)
    if header.block.format >= FIRST_WAVEFORM_FORMAT:
        compress = compress and not np.ptp(attributes.get("scanner_channel", 0))
    stream = io.BytesIO()
    write(stream, header, [points], compress)
    return stream.getvalue()


def _carried(cloud: Cloud, stored: bytes) -> tuple[Header, Attributes]:
    header, attributes = Header.from_bytes(stored), cloud.attributes
    depth = "uint16" if header.find(BYTE_COLOURS) is None else "uint8"
    has_colours = "red" in standard_layout(header.block.format).dimensions and "red" in attributes
    if has_colours and attributes["red"].dtype != depth:  # The dataset matched them to others.
        restored = with_standard_colours(attributes, depth, is_las=True)
        attributes = attributes | {name: restored[name] for name in COLOURS if name in restored}
    records = tuple(record for record in header.records if record.key != BYTE_COLOURS)
    return Header(header.block, records), attributes


def _made(cloud: Cloud) -> tuple[Header, Attributes]:
    """A LAS 1.4 header, and the attributes under the names and in the ranges of LAS's fields."""
    place = cloud.georeference
    attributes = with_standard_colours(cloud.attributes, "uint16", is_las=bool(place.scale))
    if not place.scale:
        attributes = _as_las_fields(attributes)
    # The first format that has the most of them. Modern ones hold more classes and returns.
    formats: tuple[int, ...] = _LEGACY_FORMATS + _MODERN_FORMATS
    if np.max(attributes.get("classification", 0)) > _LAST_LEGACY_CLASS:
        formats = _MODERN_FORMATS
    elif "classification" in attributes or "return_number" in attributes:
        formats = _MODERN_FORMATS + _LEGACY_FORMATS
    number = max(formats, key=lambda n: len(standard_layout(n).dimensions.keys() & attributes))

    today = datetime.datetime.now(datetime.UTC).timetuple()
    block = Block(b"LASF", major=1, minor=4, system=b"OTHER", software=b"pcpipe")
    block.day, block.year, block.global_encoding = today.tm_yday, today.tm_year, CRS_IS_WKT
    block.point_format, block.point_bytes = number, standard_layout(number).dtype.itemsize
    if place.scale and place.offset:
        block.scale[:], block.offset[:] = place.scale, place.offset
    times = attributes.get("gps_time")
    if times is not None and (abs(times) > _SECONDS_PER_WEEK).any():
        block.global_encoding |= STANDARD_GPS_TIME
    records = (Record(WKT, _as_wkt1(place.crs).encode() + b"\0"),) if place.crs else ()
    return Header(block, records), attributes


@lru_cache
def _as_wkt1(crs: str) -> str:
    """LAS asks for the first version of WKT, which a few systems cannot be written in."""
    import pyproj

    try:
        return pyproj.CRS(crs).to_wkt("WKT1_GDAL") or crs
    except pyproj.exceptions.CRSError:
        return crs


def _as_las_fields(attributes: Attributes) -> Attributes:
    """Fill LAS's own fields from another format's. What is changed to fit is also kept as it is."""
    fields: Attributes = {}
    for name, values in attributes.items():
        field = _FIELDS.get(re.sub(r"^scalar_|[_ ]", "", name.lower()), name)
        is_free = values.ndim == 1 and field not in attributes and field not in fields
        fields[field if is_free else name] = values

    intensity = fields.get("intensity")
    if intensity is not None and intensity.dtype.kind == "f" and intensity.ndim == 1:
        known = np.nan_to_num(intensity.astype(np.float64), posinf=0, neginf=0)
        levels = (known * (65535 if known.max() <= 1 else 1)).round()
        if levels.min() >= 0 and levels.max() <= 65535:
            fields["intensity"] = levels.astype(np.uint16)
            if not np.array_equal(levels, intensity):
                fields.setdefault("source_intensity", intensity)

    if "classification" not in fields:
        labelled = {name.lower().removeprefix("scalar_"): v for name, v in fields.items()}
        usual = {name: labelled[name] for name in POINT_LABEL_NAMES if name in labelled}
        if (labels := Cloud(np.empty((0, 3)), usual).point_labels()) is not None:
            # LAS's class 0 is "never classified".
            fields["classification"] = np.where((labels >= 0) & (labels <= 255), labels, 0)
    return fields


def _pack(header: Header, attributes: Attributes, count: int) -> tuple[Header, np.ndarray]:
    """Make the point records. Attributes that `header` has no room for become extra dimensions."""
    layout = PointLayout.of(header)
    points, dimensions = np.zeros(count, layout.dtype), layout.dimensions
    held = {n for n, v in attributes.items() if n in dimensions and dimensions[n].write(points, v)}
    # Returns are counted from one.
    if "return_number" not in held:
        dimensions["return_number"].write(points, np.ones(count, np.uint8))
    if "number_of_returns" not in held:
        dimensions["number_of_returns"].write(points, dimensions["return_number"].read(points))

    extra: Attributes = {}
    taken = {name.lower() for name in (*dimensions, *(layout.dtype.names or ()))}
    for name, values in attributes.items():
        if name not in held:
            extra |= extra_dimensions(name, values, taken)
    return widened(header, points, extra)


def widened(header: Header, points: np.ndarray, extra: Attributes) -> tuple[Header, np.ndarray]:
    """The header and the records, with more extra dimensions."""
    added = b"".join(describe(name, values) for name, values in extra.items())
    header = with_descriptors(header, PointLayout.of(header).descriptors + added)
    if not extra:
        return header, points
    count = len(points)
    wider = np.empty(count, PointLayout.of(header).dtype)
    wider.view(np.uint8).reshape(count, -1)[:, : points.itemsize] = points[:, None].view(np.uint8)
    for name, values in extra.items():
        wider[name] = values
    return header, wider


def extra_dimensions(name: str, values: np.ndarray, taken: set[str]) -> Attributes:
    """An attribute as dimensions that LAS can hold, under names that are then `taken`."""
    values = values.astype(
        {"bool": "uint8", "float16": "float32"}.get(values.dtype.name, values.dtype), copy=False
    )
    table = values.reshape(len(values), -1)
    columns = {"": values}
    if values.ndim > 1 and not (values.ndim == 2 and 1 < table.shape[1] <= MAX_CHANNELS):
        columns = {f"_{i}": column for i, column in enumerate(table.T)}
    dimensions = {}
    plain = re.sub(r"[^ -~]", "_", name) or "_"
    for suffix, column in columns.items():
        stem, copy = plain[: MAX_NAME_BYTES - 8] + suffix, 1
        label = plain if len(plain) <= MAX_NAME_BYTES and not suffix else stem
        while label.lower() in taken:  # PDAL does not tell dimensions apart by their case.
            copy += 1
            label = f"{stem}_{copy}"
        taken.add(label.lower())
        dimensions[label] = column
    return dimensions


def _place(cloud: Cloud, header: Header, points: np.ndarray) -> None:
    """Set the coordinates, on the header's grid wherever that holds them."""
    block, stored = header.block, PointLayout.of(header).coordinates(points)
    for axis, values in enumerate(np.ascontiguousarray(cloud.xyz.T)):
        scale, offset = block.scale[axis], block.offset[axis]
        steps = _steps(values, scale, offset) if scale else None
        if steps is None or steps.min() < -(2**31) or steps.max() >= 2**31:
            scale, offset = block.scale[axis], block.offset[axis] = _new_grid(values, cloud.id)
            steps = _steps(values, scale, offset)
        stored[:, axis] = steps


def _steps(values: np.ndarray, scale: float | np.ndarray, offset: float) -> np.ndarray:
    return np.rint(np.subtract(values, offset, dtype=np.float64) / scale)


def _new_grid(values: np.ndarray, id: str) -> tuple[float, float]:
    """Choose a scale and an offset for one axis.

    The scale is the coarsest power of ten on whose multiples the values all lie. Failing that, it
    is the finest for which their range still fits in 32 bits.
    """
    low, high = float(values.min()), float(values.max())
    reach = max(-low, high)
    finest = int(np.floor(np.log10(GRID_STEPS / (max(high - low, reach * 1e-5) or 1))))

    def holds(values: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
        nearest = _steps(values, scale, 0) * scale
        if values.dtype == np.float32:
            return (nearest.astype(np.float32) == values).all(axis=-1)
        return (abs(nearest - values) <= 4 * np.spacing(reach)).all(axis=-1)

    candidates = np.arange(min(finest, 2), finest + 1)
    # A few points rule out most of them.
    likely = candidates[holds(values[:16], 10.0 ** -candidates[:, None])].tolist()
    decimals = next((each for each in likely if holds(values, 10.0**-each)), None)
    if decimals is None:
        decimals = finest
        if values.dtype == np.float64 and 10.0**-finest > COARSEST_ROUNDING:
            raise PcpipeError(
                f"{id} spans {high - low:,.0f} units, so LAZ's 32-bit grid would move its points "
                f"by up to {10.0**-finest / 2:g}; export to ply or hdf5, or distill with --tile"
            )
    return float(f"1e{-decimals}"), round((low + high) / 2, decimals - 6)


def write(stream: BinaryIO, header: Header, chunks: Iterable[np.ndarray], compress: bool) -> None:
    """Write a file of point records. `header` must be without counts, which are filled in."""
    chunks = (points for points in chunks if len(points))
    block, records, first = header.block.copy(), header.records, next(chunks)
    if compress:
        extra_bytes = block.point_bytes - standard_layout(block.format).dtype.itemsize
        laszip = lazrs.LazVlr.new_for_compression(block.format, extra_bytes)
        block.point_format |= COMPRESSED
        records += (Record(LASZIP, laszip.record_data(), b"lazrs"),)
    header = Header(block, records)
    start = stream.write(header.before_points(0))
    put = stream.write
    if compress:
        # The parallel compressor's threads do not survive a fork.
        is_parallel = len(first) > _POINTS_PER_CHUNK and multiprocessing.parent_process() is None
        kind = lazrs.ParLasZipCompressor if is_parallel else lazrs.LasZipCompressor
        compressor = kind(stream, laszip)
        put = compressor.compress_many
    for points in chain([first], chunks):
        _count(header, points)
        put(points.view(np.uint8))  # type: ignore[call-overload]
    if compress:
        compressor.done()
    end = stream.seek(0, io.SEEK_END)
    stream.write(header.after_points())
    stream.seek(0)
    stream.write(header.before_points(end - start))


def _count(header: Header, points: np.ndarray) -> None:
    """Add some points to the header's counts and bounds."""
    block, layout = header.block, PointLayout.of(header)
    for axis, steps in enumerate(layout.coordinates(points).T):
        scale, offset = block.scale[axis], block.offset[axis]
        ends = [int(steps.min()) * scale + offset, int(steps.max()) * scale + offset]
        ends += block.bounds[2 * axis : 2 * axis + 2] if block.count else []
        block.bounds[2 * axis : 2 * axis + 2] = max(ends), min(ends)
    if block.minor >= 5:
        times = [points["gps_time"].max(), points["gps_time"].min()]
        times += block.gps_time_bounds[:] if block.count else []
        block.gps_time_bounds[:] = max(times), min(times)
    returns = np.bincount(layout.dimensions["return_number"].read(points), minlength=16)[1:]
    block.by_return[:] = by_return = (returns + block.by_return[:]).tolist()
    block.count += len(points)
    if block.minor < 4 or block.format in _LEGACY_FORMATS:
        block.legacy_count, block.legacy_by_return[:] = block.count, by_return[:5]
