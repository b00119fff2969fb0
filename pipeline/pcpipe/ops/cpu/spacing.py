"""A quick estimate of how far apart the points around each point lie.

Every `RUN`-th point along a Morton curve is a *probe*, which makes an even sample of the cloud. A
point's four nearest probes are on average about as far as its 16th nearest point, and are nearly
always close to it on the curve. So a fixed window of probes stands in for a search.
"""

import numpy as np

from pcpipe.ops.cpu.lanes import WIDTH, maximum, minimum, splat, store, where
from pcpipe.ops.cpu.tree import between, scaled_block, spread
from pcpipe.ops.jit import kernel

RUN = 7
WINDOW = 32  # How many probes each point is measured against.


def arranged_spacing(points: np.ndarray, size: int, largest: float) -> np.ndarray:
    """About each point's distance to its 16th neighbour: [size] float32, positive and finite.

    The arguments are what `morton.arrange(cloud, WIDTH, 2 * WIDTH)` gave. A point with only copies
    of itself around it gets the lowest value of the others.
    """
    # As in a tree, a power of two keeps the squares from overflowing or vanishing.
    scale = np.ldexp(np.float32(1), min(32 - np.frexp(largest)[1], 120))
    found = np.sqrt(_to_nearest_probes(points, size, scale)[:size]) / scale
    if not found.all():
        found[found == 0] = found[found > 0].min() if found.any() else 1
    return found


@kernel
def _to_nearest_probes(points: np.ndarray, size: int, scale: np.float32) -> np.ndarray:
    """Each point's mean squared distance to its four nearest probes at other positions."""
    means, probes = np.empty(len(points), np.float32), -(-size // RUN)
    zero, far = splat(np.float32(0)), splat(np.float32(np.inf))
    for block in range(len(points) // WIDTH):
        here = scaled_block(points, block, scale)
        first = max(min((block * WIDTH + WIDTH // 2) // RUN - WINDOW // 2, probes - WINDOW), 0)
        a = b = c = d = far
        for probe in range(first, min(first + WINDOW, probes)):
            new = between(here, spread(points, probe * RUN, scale))
            new = where(new == zero, far, new)
            d = minimum(d, maximum(c, new))
            c = minimum(c, maximum(b, new))
            b = minimum(b, maximum(a, new))
            a = minimum(a, new)
        total = zero
        for nearest in (a, b, c, d):
            total = total + where(nearest < far, nearest, zero)
        store(means, block, total * splat(np.float32(0.25)))
    return means
