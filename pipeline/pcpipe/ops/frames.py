"""Coordinate frames: float32 coordinates that keep a cloud's detail, and the unit ball."""

from typing import Any

import numpy as np

from pcpipe.cloud import Georeference
from pcpipe.ops.cpu.lanes import bounds
from pcpipe.ops.jit import as_kernel_input, helper, inlined, is_compiled, kernel

FAR_SIDES = 16  # Float32 resolves a millionth of a cloud that lies this many of its sides from 0.
FAR_UNITS = 1024  # Float32 resolves a tenth of a millimetre up to this many metres.
# Outliers can put a box's middle far from nearly all points. The origin then moves to the median
# of `PROBES` rows, if it lies more than `STRAY_SPREADS` median deviations from that in x or y.
PROBES = 31
STRAY_SPREADS = 1024
# In plain Python, either this many clouds or this many points take about a quarter of a second.
COLD_CLOUDS, COLD_POINTS = 200, 4_000_000
_cold_points = 0

_EQUATOR_RADIUS = 6_378_137.0  # WGS 84
_ECCENTRICITY_SQUARED = 6.694_379_990_14e-3


def localise(clouds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split `clouds` [B, N, 3] into float32 coordinates and a float64 origin [B, 3].

    The origin is zero unless a float64 cloud lies so far out that float32 would lose its detail.
    It is then the middle of the cloud's box or, if outliers pull that away, its median.
    """
    if clouds.dtype.itemsize <= 4 and clouds.dtype.kind == "f":
        return clouds.astype(np.float32, copy=False), np.zeros((len(clouds), 3))
    local, origins = np.empty(clouds.shape, np.float32), np.empty((len(clouds), 3))
    _localise(as_kernel_input(clouds, np.float64), local, origins)
    return local, origins


def is_near_zero(cloud: np.ndarray) -> bool:
    """Whether `localise` leaves the origin of a float64 `cloud` [N, 3] at zero.

    Its kernel takes seconds to compile, so until it has, a few small clouds go without.
    """
    global _cold_points
    _cold_points += max(len(cloud), COLD_POINTS // COLD_CLOUDS)
    if _cold_points > COLD_POINTS or is_compiled(_localise) or not np.isfinite(cloud).all():
        return not localise(cloud[None])[1].any()
    origin = np.empty(3)
    with np.errstate(all="ignore"):
        _choose_origin(cloud, cloud.min(axis=0), cloud.max(axis=0), origin, np.empty((3, PROBES)))
    return not origin.any()


@kernel
def _localise(clouds: np.ndarray, local: np.ndarray, origins: np.ndarray) -> None:
    probes = np.empty((3, PROBES))
    for b in range(len(clouds)):
        cloud, narrow = clouds[b], local[b]
        low, high, is_finite = bounds(cloud)
        if not is_finite:
            low, high = _bounds_between_holes(cloud)
        _choose_origin(cloud, low, high, origins[b], probes)
        origin = origins[b, 0], origins[b, 1], origins[b, 2]
        for row in range(len(cloud)):
            for axis in range(3):
                narrow.flat[3 * row + axis] = cloud.flat[3 * row + axis] - origin[axis]


@helper
def _choose_origin(
    cloud: np.ndarray, low: Any, high: Any, origin: np.ndarray, probes: np.ndarray
) -> None:
    longest = max(high[0] - low[0], high[1] - low[1], high[2] - low[2])
    is_far = False
    for axis in range(3):
        side, distance = high[axis] - low[axis], abs(high[axis] + low[axis]) / 2
        # Longitude and latitude are tiny beside a height, so x and y are judged on their own.
        detail = side if axis < 2 and side > 0 else longest
        is_far |= distance > FAR_SIDES * detail or distance > max(FAR_UNITS, side)
    for axis in range(3):
        origin[axis] = (low[axis] + high[axis]) / 2 if is_far else 0.0
    _follow_the_bulk(cloud, origin, probes)


@helper
def _follow_the_bulk(cloud: np.ndarray, origin: np.ndarray, probes: np.ndarray) -> None:
    """Move `origin` to the median of evenly spaced rows, if it lies far from most of them."""
    tried, count = min(len(cloud), PROBES), 0
    for i in range(tried):
        row = i * len(cloud) // tried
        x, y, z = cloud[row, 0], cloud[row, 1], cloud[row, 2]
        # Scanners write 0, 0, 0 for a missing return, and may do so for most rows.
        if np.isfinite(x + y + z) and (x != 0 or y != 0 or z != 0):
            probes[0, count], probes[1, count], probes[2, count] = x, y, z
            count += 1
    if not count:
        return
    x, x_spread = _median_and_deviation(probes[0, :count])
    y, y_spread = _median_and_deviation(probes[1, :count])
    z, z_spread = _median_and_deviation(probes[2, :count])
    flat_gap, flat_spread = max(abs(x - origin[0]), abs(y - origin[1])), max(x_spread, y_spread)
    gap, spread = max(flat_gap, abs(z - origin[2])), max(flat_spread, z_spread)
    if gap > max(FAR_UNITS, FAR_SIDES * spread) or flat_gap > STRAY_SPREADS * flat_spread > 0:
        origin[0], origin[1], origin[2] = x, y, z


@helper
def _median_and_deviation(values: np.ndarray) -> tuple[float, float]:
    """The median, and the median distance from it. This overwrites `values`."""
    median = _lower_median(values)
    for i in range(len(values)):
        values[i] = abs(values[i] - median)
    return median, _lower_median(values)


@helper
def _lower_median(values: np.ndarray) -> float:
    """Find the lower median by counting, which for a few values compiles and runs sooner."""
    median = np.inf
    for i in range(len(values)):
        rank = 0
        for j in range(len(values)):
            rank += values[j] <= values[i]
        if 2 * rank >= len(values):
            median = min(median, values[i])
    return median


@inlined
def _bounds_between_holes(cloud: np.ndarray) -> Any:
    low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
    for row in range(len(cloud)):
        x, y, z = cloud[row, 0], cloud[row, 1], cloud[row, 2]
        if np.isfinite(x + y + z):
            low = min(low[0], x), min(low[1], y), min(low[2], z)
            high = max(high[0], x), max(high[1], y), max(high[2], z)
    return low, high


def as_float32(clouds: np.ndarray) -> np.ndarray:
    """`clouds` [B, N, D] as float32 that keeps their detail, with zeros added up to three axes."""
    if clouds.shape[2] < 3:
        clouds = np.pad(clouds, [(0, 0), (0, 0), (0, 3 - clouds.shape[2])])
    if clouds.dtype == np.float32:
        return clouds
    if clouds.shape[2] == 3:
        return localise(clouds)[0]
    if clouds.size and (clouds.dtype.kind != "f" or clouds.itemsize > 4):
        highest = np.where(np.isfinite(clouds), clouds, -np.inf).max(axis=1, keepdims=True)
        clouds = clouds - np.nan_to_num(highest, neginf=0)
    return clouds.astype(np.float32, copy=False)


def enclosing_balls(clouds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean [B, 3] of finite float32 `clouds`, and the largest distance from it [B]."""
    centres, radii = np.empty((len(clouds), 3)), np.empty(len(clouds))
    _enclose(as_kernel_input(clouds, np.float32), centres, radii)
    return centres, radii


@kernel
def _enclose(clouds: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> None:
    size = clouds.shape[1]
    for b in range(len(clouds)):
        x = y = z = farthest = 0.0
        for row in range(size):
            x, y, z = x + clouds[b, row, 0], y + clouds[b, row, 1], z + clouds[b, row, 2]
        x, y, z = x / size, y / size, z / size
        for row in range(size):
            dx, dy, dz = clouds[b, row, 0] - x, clouds[b, row, 1] - y, clouds[b, row, 2] - z
            farthest = max(farthest, dx * dx + dy * dy + dz * dz)
        centres[b, 0], centres[b, 1], centres[b, 2], radii[b] = x, y, z, np.sqrt(farthest)


def to_unit_ball(points: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Move `points` [B, M, 3] to the frame that networks see. A single position maps to zero."""
    return ((points - centres[:, None]) / np.where(radii, radii, 1)[:, None, None]).astype("f4")


def normalise(clouds: np.ndarray) -> np.ndarray:
    """Centre finite float32 `clouds` [B, N, 3] and scale each into the unit ball."""
    return to_unit_ball(clouds, *enclosing_balls(clouds))


def metres_per_unit(georeference: Georeference, latitude: float) -> np.ndarray:
    """What scales each axis into a local metric frame: ones, unless x and y are degrees."""
    if not georeference.geographic:
        return np.ones(3)
    angle = np.radians(latitude)
    flattening = 1 - _ECCENTRICITY_SQUARED * np.sin(angle) ** 2
    east = _EQUATOR_RADIUS * np.cos(angle) / flattening**0.5
    north = _EQUATOR_RADIUS * (1 - _ECCENTRICITY_SQUARED) / flattening**1.5
    return np.array([np.radians(east), np.radians(north), georeference.z_metres])
