"""Colours whose dtype says their depth: uint8 to 255, uint16 to 65,535, and floats to 1."""

import numpy as np

from pcpipe.cloud import colours_in
from pcpipe.readers.columns import COLOURS

PACKED = ("rgb", "rgba")
"""PCL's names for a colour whose channels are the bytes of one 32-bit value."""

_BRIGHTEST_FRACTION = 2  # Blending and exposure push colours from 0 to 1 a little past 1.


def with_colour_depth(attributes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Unpack one cloud's packed colours, and give the others the dtype of their range."""
    if not attributes:
        return attributes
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


def _unpack(packed: np.ndarray, has_alpha: bool) -> dict[str, np.ndarray]:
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
