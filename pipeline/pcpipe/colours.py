"""Colours: the attributes that hold them, and their range.

A colour's dtype gives its range: white is 255 in uint8, 65,535 in uint16 and 1 in a float. Files
often break that rule, so `with_colour_depth` restores it as each cloud is read.
"""

from collections.abc import Iterator, Mapping

import numpy as np

Attributes = dict[str, np.ndarray]

COLOURS = ("red", "green", "blue")
PACKED = ("rgb", "rgba")
"""PCL's names for a colour whose channels are the bytes of one 32-bit value."""

_TRIPLES = (
    COLOURS,
    ("r", "g", "b"),
    ("rf", "gf", "bf"),
    ("colorred", "colorgreen", "colorblue"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)
_CHANNELS = {"alpha", *(name for triple in _TRIPLES for name in triple)}
_VECTORS = ("color", "colors", "colour", "colours", "rgb", "rgba", "color_0")
_BRIGHTEST_FRACTION = 2  # Blending and exposure push colours from 0 to 1 a little past 1.


def is_colour(name: str, shape: tuple[int, ...]) -> bool:
    """Whether an attribute, with this shape for each point, is a colour or one of its channels."""
    if not shape:
        return name.lower() in _CHANNELS
    return shape in ((3,), (4,)) and name.lower() in _VECTORS


def colours_in(attributes: Mapping[str, np.ndarray]) -> Iterator[tuple[str, ...]]:
    """The names of each set of colours: three attributes [N], or one [N, 3] or [N, 4]."""
    spelled: dict[str, str] = {}
    for name, values in attributes.items():
        if is_colour(name, values.shape[1:]):
            spelled.setdefault(name.lower(), name)
    for triple in _TRIPLES:
        if all(name in spelled for name in triple):
            yield tuple(spelled[name] for name in triple)
    yield from ((spelled[name],) for name in _VECTORS if name in spelled)


def full_scale(dtype: np.dtype | str) -> int | None:
    """The value of white, or None for a dtype that does not say."""
    dtype = np.dtype(dtype)
    return 1 if dtype.kind == "f" else {"uint8": 255, "uint16": 65_535}.get(dtype.name)


def white_by_value(values: np.ndarray) -> int:
    """The value of white, for colours whose dtype cannot be trusted, as in a version 1 dataset."""
    top = np.fmax.reduce(values, axis=None)
    if top > 255:
        return 65_535
    return 255 if top > 1 or values.dtype.kind != "f" else 1


def rescaled(values: np.ndarray, dtype: np.dtype | str, white: int | None = None) -> np.ndarray:
    """The same colours in another dtype. Widening them, and then going back, loses nothing."""
    before, after = white or full_scale(values.dtype), full_scale(dtype)
    if (before, after) == (65_535, 255):
        values = values // 256  # Programs widen bytes by 256 or by 257, and this undoes both.
    elif before and after and before != after:
        values = values.astype(np.float64) * after / before
    if values.dtype.kind == "f" and after in (255, 65_535):
        values = np.rint(np.nan_to_num(values)).clip(0, after)
    return values.astype(dtype, copy=False)


def with_standard_colours(attributes: Attributes, dtype: str, is_las: bool = False) -> Attributes:
    """The attributes, with the colours as `red`, `green`, `blue` and any `alpha`, in `dtype`."""
    if not (names := next(colours_in(attributes), None)):
        return attributes
    table = np.column_stack([attributes[name] for name in names])
    if (white := _white(table, is_las)) is None:
        return attributes
    colours = dict(zip((*COLOURS, "alpha"), rescaled(table, dtype, white).T, strict=False))
    if any(name in attributes and name not in names for name in colours):
        return attributes
    alpha = attributes.get("alpha")
    if alpha is not None and (opaque := _white(alpha, is_las=False)):
        colours["alpha"] = rescaled(alpha, dtype, opaque)
    standard: Attributes = {}
    for name, values in attributes.items():
        standard |= colours if name in (*names, *colours) else {name: values}
    return standard


def _white(values: np.ndarray, is_las: bool) -> int | None:
    """The value of white, or None if these cannot be colours."""
    # Version 1 datasets hold the 8-bit colours of a LAS file as uint16.
    if values.dtype == np.uint16 and not is_las:
        return 65_535
    white = white_by_value(values)
    return white if values.min() >= 0 and float(values.max()) <= white else None


def with_colour_depth(attributes: Attributes) -> Attributes:
    """Unpack one cloud's packed colours, and give the others the dtype of their range."""
    attributes = dict(attributes)
    for name in PACKED:
        packed = None if "red" in attributes else attributes.get(name)
        if packed is not None and packed.ndim == 1 and packed.itemsize >= 4:
            attributes |= _unpack(attributes.pop(name), has_alpha=name == "rgba")
    colours = list(colours_in(attributes))
    if colours and "alpha" in attributes:
        colours.append(("alpha",))
    for names in colours:
        attributes.update(zip(names, _at_depth([attributes[name] for name in names]), strict=True))
    return attributes


def _at_depth(channels: list[np.ndarray]) -> list[np.ndarray]:
    """Convert the channels of one colour to the dtype whose range their values have."""
    if all(channel.dtype in (np.uint8, np.uint16) for channel in channels):
        return channels
    top = max(np.fmax.reduce(channel, axis=None, initial=0) for channel in channels)
    if top > 65535 or any((channel < 0).any() for channel in channels):
        return channels  # These are standardised features, or no colours at all.
    are_integers = all(channel.dtype.kind != "f" for channel in channels)
    if top > 1 or (are_integers and top == 0):
        dtype = np.uint8 if top <= 255 else np.uint16
        if are_integers or all((channel == np.floor(channel)).all() for channel in channels):
            return [channel.astype(dtype) for channel in channels]
        if top > _BRIGHTEST_FRACTION:  # Averaged, or with NaN, so integers cannot hold them.
            return [channel / np.iinfo(dtype).max for channel in channels]
    return [channel if channel.dtype.kind == "f" else channel.astype(float) for channel in channels]


def _unpack(packed: np.ndarray, has_alpha: bool) -> Attributes:
    """Split 0xAARRGGBB, which is stored as an integer or as the float with the same bits."""
    with np.errstate(invalid="ignore", over="ignore"):
        is_float = packed.dtype.kind == "f"
        if is_float and (packed.itemsize == 4 or (packed != packed.astype(np.uint32)).any()):
            packed = packed.astype(np.float32, copy=False).view(np.uint32)
        bits = packed.astype(np.uint32, copy=False)
    shifts = zip(COLOURS, (16, 8, 0), strict=True)
    channels = {name: (bits >> shift).astype(np.uint8) for name, shift in shifts}
    alpha = (bits >> 24).astype(np.uint8)
    # Writers that have no use for alpha fill it with 0 or 255.
    if has_alpha and alpha.any() and not (alpha == 255).all():
        channels["alpha"] = alpha
    return channels
