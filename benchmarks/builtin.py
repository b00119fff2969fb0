"""Time the random, voxel and sphere samplers through `pcpipe.sample`, on one core.

    python benchmarks/builtin.py [--quick] [FILE:COUNT ...]

The baselines are the usual numpy and SciPy recipes, which also drop non-finite rows. pcpipe
searches for the spacing that gives the exact count. The baselines are told one that gives about as
many, and filter once. `voxel, told` gives pcpipe that spacing too.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.spatial import KDTree

import clouds
import pcpipe
from timing import arguments, print_table, race

COUNTS = {2_048: (256,), 120_000: (4096,), 1_000_000: (16_384,)}
QUICK_COUNTS = {2_048: (256,), 30_000: (1024,)}
SAMPLERS = ("random", "voxel", "voxel, told", "sphere")
TOLERANCE = 0.1

Filter = Callable[[np.ndarray, float], np.ndarray]


def finite(cloud: np.ndarray) -> np.ndarray:
    is_finite = np.isfinite(cloud)
    return cloud if is_finite.all() else cloud[is_finite.all(axis=1)]


def draw(cloud: np.ndarray, count: int) -> np.ndarray:
    return np.random.default_rng(0).choice(len(finite(cloud)), count, replace=False)


def voxels(cloud: np.ndarray, side: float) -> np.ndarray:
    """The first point of each cell, which is less work than the one nearest the centroid."""
    x, y, z = ((axis - axis.min()) / side for axis in finite(cloud).T)
    keys = x.astype(np.int64) << 42 | y.astype(np.int64) << 21 | z.astype(np.int64)
    return np.unique(keys, return_index=True)[1]


def spheres(cloud: np.ndarray, radius: float) -> np.ndarray:
    tree = KDTree(finite(cloud), balanced_tree=False)
    is_free, kept, row = np.ones(tree.n + 1, bool), [], 0
    while (row := row + is_free[row:].argmax()) < tree.n:
        kept.append(row)
        is_free[tree.query_ball_point(tree.data[row], radius)] = False
    return np.array(kept)


def spacing_for(keep: Filter, cloud: np.ndarray, count: int) -> float:
    coarse = float(np.ptp(cloud, axis=0).max())
    fine = coarse * 1e-6
    for _ in range(12):
        spacing = (fine * coarse**3) ** 0.25 if coarse > 100 * fine else (fine * coarse) ** 0.5
        if abs((kept := len(keep(cloud, spacing))) / count - 1) < TOLERANCE:
            break
        fine, coarse = (spacing, coarse) if kept > count else (fine, spacing)
    return spacing


def measure(name: str, batch: Sequence[np.ndarray], count: int, sampler: str) -> dict:
    baseline, described = {
        "random": (draw, "Generator.choice"),
        "voxel": (voxels, "np.unique of cells"),
        "voxel, told": (voxels, "np.unique of cells"),
        "sphere": (spheres, "KDTree ball queries"),
    }[sampler]
    told = [count if baseline is draw else spacing_for(baseline, c, count) for c in batch]
    name_only, _, is_told = sampler.partition(",")
    levels = [f"{spacing:.9f}m" if is_told else count for spacing in told]
    ours, theirs = race(
        lambda: list(map(partial(pcpipe.sample, sampler=name_only), batch, levels)),
        lambda: list(map(baseline, batch, told)),
    )
    return {
        "Sampler": sampler,
        "Input": f"{name}, {len(batch[0]):,} → {count:,}",
        "pcpipe, ms": 1e3 * ours / len(batch),
        "Baseline": described,
        "Baseline, ms": 1e3 * theirs / len(batch),
        "Speed-up": theirs / ours,
    }


if __name__ == "__main__":
    given = arguments(__doc__, "FILE:COUNT")
    counts = QUICK_COUNTS if given.quick else COUNTS
    cases = list(clouds.sampling_cases(counts, given.inputs))
    print_table([measure(*case, name) for name in SAMPLERS for case in cases])
