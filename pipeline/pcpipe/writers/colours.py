"""A cloud's colours, whatever their names and depth, in the depth that a format asks for."""

import numpy as np

from pcpipe.cloud import Cloud, colours_in

CHANNELS = ("red", "green", "blue", "alpha")


def with_standard_colours(cloud: Cloud, dtype: type[np.unsignedinteger]) -> dict[str, np.ndarray]:
    """The attributes, with the colours as `red`, `green`, `blue` and any `alpha`, in `dtype`."""
    attributes = cloud.attributes
    if not (names := next(colours_in(attributes), None)):
        return attributes
    table = np.column_stack([attributes[name] for name in names])
    if (white := _white(table, is_las=cloud.georeference.scale is not None)) is None:
        return attributes
    colours = dict(zip(CHANNELS, _rescaled(table, white, dtype).T, strict=False))
    if any(name in attributes and name not in names for name in colours):
        return attributes
    alpha = attributes.get("alpha")
    if alpha is not None and (opaque := _white(alpha, is_las=False)):
        colours["alpha"] = _rescaled(alpha, opaque, dtype)
    standard: dict[str, np.ndarray] = {}
    for name, values in attributes.items():
        standard |= colours if name in (*names, *colours) else {name: values}
    return standard


def _white(values: np.ndarray, is_las: bool) -> int | None:
    """The value of full brightness, or None if these cannot be colours."""
    if values.dtype == np.uint8:
        return 255
    # Earlier datasets hold the 8-bit colours of a LAS file as uint16.
    if values.dtype == np.uint16 and not is_las:
        return 65535
    low, high = values.min(), values.max()
    depths = (1, 255, 65535) if values.dtype.kind == "f" else (255, 65535)
    return next((white for white in depths if low >= 0 and float(high) <= white), None)


def _rescaled(values: np.ndarray, white: int, dtype: type[np.unsignedinteger]) -> np.ndarray:
    if white == 65535 and dtype == np.uint8:
        # Programs widen bytes by 256 or by 257, and the upper byte undoes both.
        return (values // 256).astype(dtype)
    return (values.astype(np.float64) * (np.iinfo(dtype).max / white)).round().astype(dtype)
