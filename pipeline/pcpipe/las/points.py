"""LAS point records: where each dimension lies in them, and what its stored values mean."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import laspy
import numpy as np
from laspy.point.dims import COMPOSED_FIELDS

from pcpipe.errors import InputError
from pcpipe.las.header import EXTRA_BYTES, Header, Record

MAX_NAME_BYTES = 32
MAX_CHANNELS = 3
"""The most values that one extra dimension holds for each point."""

# An extra dimension's type, options, name, no-data values, scales and offsets.
_DESCRIPTOR = struct.Struct("<2xBB32s4x24s48x24s24s32x")
_TYPES = tuple(map(np.dtype, ("u1", "i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8")))
_HAS_NO_DATA, _HAS_SCALE, _HAS_OFFSET = 1, 8, 16
_UNDESCRIBED = b"ExtraBytes"
_CACHED_BYTES = 1 << 18


@dataclass(frozen=True, eq=False)
class Dimension:
    """One attribute of the records: a field, or the bits `mask` of one."""

    name: str
    field: str
    mask: int = 0
    scaling: tuple[np.ndarray, np.ndarray] | None = None
    """The scale and the offset."""
    no_data: np.ndarray | None = None

    def read(self, points: np.ndarray | dict[str, np.ndarray]) -> np.ndarray:
        """The values as they are meant: scaled, and NaN where there is no data."""
        stored = points[self.field]
        if self.mask:
            return (stored & self.mask) >> self._shift
        values = stored * self.scaling[0] + self.scaling[1] if self.scaling else stored
        values = np.require(values, requirements=["C", "O"])
        # No float holds every 64-bit integer, so those keep their value for no data.
        if self.no_data is not None and (values.dtype.kind == "f" or values.itemsize < 8):
            values = values.astype(np.promote_types(values.dtype, np.float32))
            values[stored == self.no_data] = np.nan
        return values

    def write(self, points: np.ndarray, values: np.ndarray) -> bool:
        """Store `values` in blank records if this dimension holds them, and say whether it does."""
        field = points[self.field]
        if values.shape != field.shape:
            return False
        is_missing = self.no_data is not None and np.isnan(values)
        if self.scaling:
            values = (values - self.scaling[1]) / self.scaling[0]
            values = values.astype(field.dtype) if field.dtype.kind == "f" else values.round()
        stored = values
        if values.dtype != field.dtype:
            with np.errstate(invalid="ignore", over="ignore"):
                stored = values.astype(field.dtype)
            is_same = (stored == values) | (np.isnan(stored) & np.isnan(values))
            if not (is_same | is_missing).all():
                return False
        if not self.mask:
            field[...] = (
                stored if self.no_data is None else np.where(is_missing, self.no_data, stored)
            )
        elif stored.max() <= self.mask >> self._shift:
            field |= stored << self._shift
        else:
            return False
        return True

    @property
    def _shift(self) -> int:
        """The place of the mask's lowest bit."""
        return (self.mask & -self.mask).bit_length() - 1


@dataclass(frozen=True, eq=False)
class PointLayout:
    """A point format with its extra dimensions."""

    dtype: np.dtype
    dimensions: dict[str, Dimension]
    """By name, without X, Y and Z."""
    descriptors: bytes
    """The content of an extra-bytes record that describes every extra byte."""

    @staticmethod
    def of(header: Header) -> "PointLayout":
        # LAS allows one extra-bytes record, but some programs add another for their own dimensions.
        described = dict.fromkeys(r.data for r in header.records if r.key == EXTRA_BYTES)
        block = header.block
        return _layout(block.format, block.point_bytes, b"".join(described))

    def attributes(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Every dimension's values. The records are taken apart while they are in the cache."""
        used = dict.fromkeys(dimension.field for dimension in self.dimensions.values())
        fields = {name: np.empty(len(points), self.dtype[name]) for name in used}
        step = max(_CACHED_BYTES // self.dtype.itemsize, 1)
        for start in range(0, len(points), step):
            records = points[start : start + step]
            for name, field in fields.items():
                field[start : start + step] = records[name]
        return {name: dimension.read(fields) for name, dimension in self.dimensions.items()}

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        """A view [N, 3] of X, Y and Z, with which every point format starts."""
        return np.ndarray((len(points), 3), "<i4", points, strides=(self.dtype.itemsize, 4))


@cache
def standard_layout(point_format: int) -> PointLayout:
    if point_format not in COMPOSED_FIELDS:
        raise InputError(f"has point format {point_format}, and LAS defines 0 to 10")
    dtype, packed = laspy.PointFormat(point_format).dtype(), COMPOSED_FIELDS[point_format]
    dimensions = {
        name: Dimension(name, field, mask)
        for field in dtype.names[3:]
        for name, mask in packed.get(field, [(field, 0)])
    }
    return PointLayout(dtype, dimensions, b"")


def with_descriptors(header: Header, descriptors: bytes) -> Header:
    """Give `header` these extra dimensions, in the single record that other readers look for."""
    block = header.block.copy()
    block.point_bytes = standard_layout(block.format).dtype.itemsize
    block.point_bytes += sum(dtype.itemsize for dtype, _ in _split(descriptors))
    records = [record for record in header.records if record.key != EXTRA_BYTES]
    if descriptors:
        place, old = next(
            ((i, record) for i, record in enumerate(header.records) if record.key == EXTRA_BYTES),
            (len(records), Record(EXTRA_BYTES, b"", b"Extra bytes")),
        )
        is_extended = len(descriptors) > 0xFFFF
        block.minor = max(block.minor, 4) if is_extended else block.minor
        records.insert(place, old._replace(data=descriptors, is_extended=is_extended))
    return Header(block, tuple(records))


def describe(name: str, values: np.ndarray) -> bytes:
    """The descriptor of an extra dimension for `values` [N], [N, 2] or [N, 3]."""
    channels = values.shape[1] if values.ndim > 1 else 1
    code = 1 + _TYPES.index(values.dtype) + len(_TYPES) * (channels - 1)
    return _DESCRIPTOR.pack(code, 0, name.encode(), b"", b"", b"")


@lru_cache
def _layout(point_format: int, point_bytes: int, descriptors: bytes) -> PointLayout:
    standard = standard_layout(point_format)
    spare = point_bytes - standard.dtype.itemsize
    if spare < 0:
        raise InputError(f"its records of {point_bytes} bytes cannot be of format {point_format}")
    kept = b""
    for dtype, descriptor in _split(descriptors):
        if dtype.itemsize > spare:  # A program removed the dimension but not its descriptor.
            break
        kept, spare = kept + descriptor, spare - dtype.itemsize
    for start in range(0, spare, 255):
        kept += _DESCRIPTOR.pack(0, min(spare - start, 255), _UNDESCRIBED, b"", b"", b"")

    packed = standard.dtype.names or ()
    fields = [(name, standard.dtype[name]) for name in packed]
    dimensions = dict(standard.dimensions)
    for dtype, descriptor in _split(kept):
        code, options, label, no_data, scale, offset = _DESCRIPTOR.unpack(descriptor)
        name = label.partition(b"\0")[0].decode(errors="replace") or "unnamed"
        while name in dimensions or name in packed:
            name += "_"
        options = options if code else 0  # Untyped bytes have their length there.
        channels = slice(dtype.shape[0]) if dtype.shape else 0
        scales, offsets = np.ones(3), np.zeros(3)
        if options & _HAS_SCALE:
            scales = np.where(np.frombuffer(scale, "<f8"), np.frombuffer(scale, "<f8"), 1.0)
        if options & _HAS_OFFSET:
            offsets = np.frombuffer(offset, "<f8")
        is_scaled = np.any(scales[channels] != 1) or np.any(offsets[channels])
        with np.errstate(over="ignore"):
            missing = np.frombuffer(no_data, f"<{dtype.base.kind}8").astype(dtype.base)
        fields.append((name, dtype))
        dimensions[name] = Dimension(
            name,
            name,
            scaling=(scales[channels], offsets[channels]) if is_scaled else None,
            no_data=missing[channels] if options & _HAS_NO_DATA else None,
        )
    return PointLayout(np.dtype(fields), dimensions, kept)


def _split(descriptors: bytes) -> Iterator[tuple[np.dtype, bytes]]:
    """Each descriptor with the type that it gives, up to the first that gives none."""
    for end in range(_DESCRIPTOR.size, len(descriptors) + 1, _DESCRIPTOR.size):
        descriptor = descriptors[end - _DESCRIPTOR.size : end]
        code, options = descriptor[2:4]
        if code == 0:
            base, channels = _TYPES[0], options
        else:
            base, channels = _TYPES[(code - 1) % len(_TYPES)], (code - 1) // len(_TYPES) + 1
        if not channels or code > len(_TYPES) * MAX_CHANNELS:
            return
        yield base if channels == 1 else np.dtype((base, (channels,))), descriptor
