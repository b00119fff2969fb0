"""A colour's dtype gives its range: 0 to 255 in uint8, to 65,535 in uint16, and to 1 in floats."""

import numpy as np

from pcpipe.cloud import COLOUR_NAMES

_CHANNELS = {"alpha", *(name for names in COLOUR_NAMES if len(names) == 3 for name in names)}


def is_colour(name: str, shape: tuple[int, ...]) -> bool:
    """Whether an attribute, with this shape for each point, is a colour or one of its channels."""
    if not shape:
        return name.lower() in _CHANNELS
    return shape in ((3,), (4,)) and (name.lower(),) in COLOUR_NAMES


def full_scale(dtype: np.dtype | str) -> int | None:
    """The value of white, or None for a dtype that does not say."""
    dtype = np.dtype(dtype)
    return 1 if dtype.kind == "f" else {"uint8": 255, "uint16": 65_535}.get(dtype.name)


def rescaled(values: np.ndarray, dtype: np.dtype | str) -> np.ndarray:
    """The same colours in another dtype. Widening them, and then going back, loses nothing."""
    before, after = full_scale(values.dtype), full_scale(dtype)
    if before and after and before != after:
        values = values.astype(np.float64) * after / before
        if after > 1:
            values = np.rint(np.nan_to_num(values)).clip(0, after)
    return values.astype(dtype, copy=False)
