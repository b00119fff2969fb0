"""Names for columns that a file leaves unnamed, and the checks that its values must pass.

Each check looks for evidence against a guess, so a handful of points is taken on trust.
"""

import math
from collections.abc import Sequence

import numpy as np

from pcpipe.cloud import NORMALS
from pcpipe.colours import COLOURS
from pcpipe.errors import InputError
from pcpipe.readers.columns import AXES, COLUMNS_HINT, as_integers

_ENOUGH_ROWS = 8  # Fewer may be sorted, or whole, by chance.
_FARTHEST = 1e8  # No place on Earth has such a coordinate in metres or feet. Clocks do.
_EARTH_RADII = (6.3e6, 6.4e6)
_NO_RETURN = 3e38  # Drivers mark one with infinity, or with the largest float.
_WIDEST_SWEEP = 16
_SWEEP_SAMPLES = 1024


def conventional_names(table: np.ndarray, is_pts: bool = False) -> list[str]:
    """Name the columns of an [N, 3+] table that has no header, by what they hold."""
    names, width = list(AXES), table.shape[1]
    if width > 3 and _are_normals(table[:, 3:6]):
        names += NORMALS
    elif width > 3 and (doubt := _doubt_about_axes(table)):
        raise InputError(f"{doubt}; {COLUMNS_HINT}")
    elif is_pts and width in (4, 7, 10):
        names.append("intensity")
    while (at := len(names)) < width:
        triple = table[:, at : at + 3]
        if "nx" not in names and at > 3 and _are_normals(triple):
            names += NORMALS
        # Of four last bytes, either end could be the one that is not a colour.
        elif "red" not in names and _are_bytes(triple, 3) and not _are_bytes(table[:, at:], 4):
            names += COLOURS
        else:
            names.append(f"column_{at + 1}")
            if _are_bytes(table[:, at:], 4):
                names += [f"column_{column + 1}" for column in range(at + 1, width)]
    return names


def _doubt_about_axes(table: np.ndarray) -> str | None:
    """Say why the first three of four or more columns may not be x, y and z."""
    # Most tables are cleared by a few rows, which matters in a corpus of a million small files.
    head = table[:_ENOUGH_ROWS, :3].T.tolist()
    is_ordinary = all(abs(axis[0]) < 1e4 for axis in head) and any(x % 1 for x in head[0])
    if is_ordinary and head[0] != sorted(head[0]):
        return None

    rows = table[np.isfinite(table[:, :4]).all(axis=1), :4].astype(np.float64, copy=False)
    if not len(rows):
        return None
    first, second, third, fourth = rows.T
    nearest = np.abs(rows).min(axis=0)
    if (nearest[:3] >= _FARTHEST).any():
        return f"column {np.argmax(nearest >= _FARTHEST) + 1} seems to hold times, not coordinates"
    if len(rows) < 3:
        return None
    steps, is_many = np.diff(first), len(rows) >= _ENOUGH_ROWS
    is_whole = [_is_whole(column) for column in rows.T]
    if is_whole[0] and not any(is_whole[1:]) and (is_many or (steps > 0).all()):
        return "its first column seems to number the points, or their frames"
    if is_many and _whole_columns_lead(table):
        return "its first columns seem to number the points, with the coordinates after them"
    if not is_many or all(_is_sorted(column) for column in (second, third)):
        return None  # Points along a line are sorted in every axis.
    if steps.min() > 0 and np.ptp(steps) < 0.01 * steps.min():
        return "its first column seems to number the points, or to time them"

    # What follows is also true of some clouds, so a fourth column that is no z settles it.
    is_fraction = fourth.min() >= 0 and fourth.max() <= 1 < np.abs(rows[:, 1:3]).max()
    if is_fraction or (is_whole[3] and not is_whole[2]) or not np.ptp(fourth):
        return None
    is_clock = steps.min() >= 0 < steps.max() and len(np.unique(second)) > len(rows) / 2
    is_far_alone = nearest[0] > max(1e4, 100 * np.abs(second).max())
    is_geocentric = _EARTH_RADII[0] < np.linalg.norm(rows[0, :3]) < _EARTH_RADII[1]
    if is_clock or is_far_alone or (nearest[2] > 1e5 and not is_geocentric):
        return "its first column may hold times, with the coordinates after it"
    return None


def _whole_columns_lead(table: np.ndarray) -> bool:
    """Whether two whole columns, such as a pixel's row and column, precede three with fractions."""
    is_whole = [_is_whole(column[np.isfinite(column)]) for column in table.T[:5]]
    return is_whole == [True, True, False, False, False]


def doubt_about_sweep(values: np.ndarray, names: Sequence[str]) -> str | None:
    """Say why bare floats are not rows of `names`, which start with x, y, z and intensity."""
    width = len(names)
    with np.errstate(invalid="ignore", over="ignore"):
        table = values.reshape(-1, width)
        # Beams without a return make a pattern of their own, so a second look leaves them out.
        if _truer_width(values, width) and (other := _truer_width(_returns(table).ravel(), width)):
            return f"its values repeat in rows of {other} floats"
        rows = table[:: _stride(len(table))]
        sizes = np.abs(rows[:, :3])
        if np.count_nonzero((sizes > _FARTHEST) & (sizes < _NO_RETURN)) > 0.1 * len(rows):
            return "many of the coordinates would be far too large"
        if len(rows) < 4 * _ENOUGH_ROWS:
            return None
        negative = np.count_nonzero(rows[:, 3] < 0) / len(rows)
        if negative > 0.1 and (rows[:, 3] > 0).mean() > 0.1 and np.ptp(rows[rows[:, 3] < 0, 3]):
            return "the intensities would have both signs, as coordinates do"
        # In rows of two to four times the width, only the first part holds coordinates.
        for times in (2, 3, 4):
            points, rest = table[:256:times, :3], table[1:256:times, :3]
            if _are_features(rest) and not _are_features(points):
                return f"its values repeat in rows of {times * width} floats, or a multiple"
    return None


def _truer_width(values: np.ndarray, width: int) -> int | None:
    """Find a width of row that fits far better than `width` and is no multiple of it.

    Two values of one column are closer, on average, than two of different columns, in any order
    of points. So this sums sqrt(|v[i + lag] - v[i]|) for each lag, as a variogram does, and the
    true width has the least sum. The root, and a cap, keep one large column from deciding.
    """
    if (starts := len(values) - _WIDEST_SWEEP) <= 0:
        return None
    stride, size = _stride(starts), values.itemsize
    samples = (starts - 1) // stride + 1
    lagged = np.ndarray(
        (_WIDEST_SWEEP + 1, samples), values.dtype, values, 0, (size, size * stride)
    )
    gaps = np.abs(np.subtract(lagged, lagged[0], order="C"))
    totals = np.sqrt(np.fmin(gaps, 100, out=gaps), out=gaps).sum(axis=1).tolist()
    margin = max(0.15, 4 / math.sqrt(samples))  # About six standard errors.
    lags = [lag for lag in range(3, _WIDEST_SWEEP + 1) if lag % width]
    best = min(totals[lag] for lag in lags)
    if best >= (1 - margin) * totals[width]:
        return None
    return next(lag for lag in lags if totals[lag] <= (1 + margin / 2) * best)


def _stride(count: int) -> int:
    """A step that takes about `_SWEEP_SAMPLES` of `count`, and visits every column of any width."""
    stride = max(count // _SWEEP_SAMPLES, 1)
    while math.gcd(stride, 2 * 3 * 5 * 7 * 11 * 13) > 1:
        stride += 1
    return stride


def _are_features(triple: np.ndarray) -> bool:
    """Whether three columns hold normals, fractions or some whole numbers, and not returns."""
    x, y, z = triple[0].tolist()
    is_fraction = 0 <= x <= 1 and 0 <= y <= 1 and 0 <= z <= 1
    if x % 1 and y % 1 and z % 1 and not is_fraction and abs(x * x + y * y + z * z - 1) > 0.04:
        return False  # The first row clears most sweeps.
    returns = _returns(triple)
    if len(returns) < _ENOUGH_ROWS:
        return False
    if returns.min() >= 0 and returns.max() <= 1:
        return True
    is_level = not returns[:, 2].any() and returns[:, 1].any()  # A beam may sweep the plane z = 0.
    return _are_normals(returns) or any(map(_is_whole, returns.T[: 2 if is_level else 3]))


def _returns(table: np.ndarray) -> np.ndarray:
    xyz = table[:, :3]
    return table[(np.abs(xyz) < _NO_RETURN).all(axis=1) & xyz.any(axis=1)]


def _is_whole(column: np.ndarray) -> bool:
    return bool((column == np.floor(column)).all())


def _is_sorted(column: np.ndarray) -> bool:
    steps = np.diff(column)
    return bool(steps.min() >= 0 or steps.max() <= 0)


def _are_normals(triple: np.ndarray) -> bool:
    if triple.shape[1] != 3:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.einsum("nc,nc->n", triple, triple, dtype=np.float64, casting="unsafe")
    squares = squares[squares > 0]  # Scanners write zeros or NaN where they found no normal.
    return bool(len(squares) and (abs(squares - 1) < 0.04).mean() > 0.95)


def _are_bytes(columns: np.ndarray, width: int) -> bool:
    return columns.shape[1] == width and as_integers(columns, np.uint8) is not None
