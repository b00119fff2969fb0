"""Uniform draws of a cloud's finite rows, in time that grows with the draws and not the cloud."""

import numpy as np

from pcpipe.errors import TooFewPoints
from pcpipe.ops.jit import as_kernel_input, inlined, kernel

PROBES = 32  # How many of a cloud's coordinates are mixed into its seed.


def random_rows(clouds: np.ndarray, count: int, seed: int, first: int = 0) -> np.ndarray:
    """`count` distinct finite rows of each of `clouds` [B, N, D], in random order: [B, count].

    A cloud's draws depend on `seed`, on its own coordinates, and on its position in the batch,
    which counts from `first`. A smaller count gives a prefix of them.
    """
    rows = np.empty((len(clouds), count), np.int64)
    dtype = np.float64 if clouds.dtype == np.float64 else np.float32
    _draw(as_kernel_input(clouds, dtype), seed % 2**63, first, rows)
    return rows


@kernel
def _draw(clouds: np.ndarray, seed: int, first: int, rows: np.ndarray) -> None:
    """Rejection sampling. Coordinates count as float32, so that their type changes no draw."""
    size, count = clouds.shape[1], rows.shape[1]
    for b in range(len(clouds)):
        cloud, taken = clouds[b], np.zeros(size, np.bool_)
        state = _mixed(_mixed(np.uint64(seed)) + np.uint64(first + b))
        for probe in range(PROBES if cloud.size else 0):
            coordinate = cloud.flat[probe * cloud.size // PROBES]
            state = _mixed(state + np.float32(coordinate).view(np.uint32))
        found = tries = 0
        while found < count:
            if tries == size:  # Only now is it worth a pass to learn whether the draws can end.
                finite = 0
                for each in range(size):
                    finite += _is_finite(cloud, each)
                if finite < count:
                    raise TooFewPoints(count, finite)
            tries += 1
            row = np.int64((_mixed(state + np.uint64(tries)) >> np.uint64(1)) % np.uint64(size))
            if not taken[row] and _is_finite(cloud, row):
                rows[b, found], taken[row] = row, True
                found += 1


@inlined
def _mixed(value: np.uint64) -> np.uint64:
    """SplitMix64's output for the counter `value`."""
    value *= np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@inlined
def _is_finite(cloud: np.ndarray, row: int | np.int64) -> bool:
    is_finite = True
    for axis in range(cloud.shape[1]):
        is_finite &= np.isfinite(np.float32(cloud[row, axis]))
    return is_finite
