"""Time packed FPS, kNN and radius search beside torch_cluster, and kNN of features beside `cdist`.

    python benchmarks/packed.py [--quick] [FILE ...]

Both sides get the same tensors on one core. Without torch_cluster, SciPy's k-d tree is the peer of
the searches, and FPS is left out. Each file, or folder, gives one batch.
"""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import torch
from scipy.spatial import KDTree

import clouds
from pcpipe import ops
from pcpipe.compat import torch_cluster as ours
from timing import arguments, print_table, race

RATIO = 0.25
MOST_PICKS = 2048  # The peer measures every point for every pick.
NEIGHBOURS, IN_BALL = 16, 32


def row(name: str, task: str, peer_name: str, own, peer) -> dict:
    seconds, theirs = race(own, peer)
    times = {"pcpipe, ms": 1e3 * seconds, "Peer": peer_name, "Peer, ms": 1e3 * theirs}
    return {"Input": name, "Task": task, **times, "Speed-up": theirs / seconds}


def packed_rows(name: str, batch: list[np.ndarray]) -> Iterator[dict]:
    sizes = torch.tensor(list(map(len, batch)))
    name = f"{name}, {len(batch)} of {int(sizes.min()):,} to {int(sizes.max()):,}"
    x = torch.from_numpy(np.concatenate([cloud - cloud.mean(axis=0) for cloud in batch])).float()
    batch_x = torch.arange(len(batch)).repeat_interleave(sizes)
    centres = ours.fps(x, batch_x, RATIO, random_start=False)
    y, batch_y = x[centres], batch_x[centres]
    # A typical ball is then just full.
    query, near = ours.knn(x, y, IN_BALL, batch_x, batch_y)[:, IN_BALL - 1 :: IN_BALL]
    radius = float((y[query] - x[near]).norm(dim=1).median())
    ratio = min(RATIO, MOST_PICKS / int(sizes.max()))

    def with_scipy(queries, batch_of_queries, k, reach=np.inf):
        parts = queries.split(batch_of_queries.bincount().tolist())
        for cloud, some in zip(x.split(sizes.tolist()), parts, strict=True):
            KDTree(cloud, balanced_tree=False).query(some, k, distance_upper_bound=reach)

    tasks = {
        f"FPS to {ratio:.0%}": ("fps", (x, batch_x, ratio, False), None),
        f"{NEIGHBOURS} nearest to each point": (
            "knn",
            (x, x, NEIGHBOURS, batch_x, batch_x),
            partial(with_scipy, x, batch_x, NEIGHBOURS),
        ),
        f"{IN_BALL} within a radius of {RATIO:.0%}": (
            "radius",
            (x, y, radius, batch_x, batch_y, IN_BALL),
            partial(with_scipy, y, batch_y, IN_BALL, radius),
        ),
    }
    for task, (function, given, fallback) in tasks.items():
        own = partial(getattr(ours, function), *given)
        if find_spec("torch_cluster"):
            peer = partial(getattr(import_module("torch_cluster"), function), *given)
            yield row(name, task, "torch_cluster", own, peer)
        elif fallback:
            yield row(name, task, "SciPy", own, fallback)


def feature_row(batch: int, size: int, k: int) -> dict:
    """Features as a network's first layer gives them: a smooth function of the coordinates."""
    xyz = torch.from_numpy(clouds.generate("object", size, batch))
    features = (xyz @ torch.randn(3, 64) + torch.randn(64)).relu()
    return row(
        f"64 features, {batch} of {size:,}",
        f"{k} nearest to each point",
        "cdist, topk",
        partial(ops.knn, features, features, k),
        lambda: torch.cdist(features, features).topk(k, largest=False),
    )


def cases(quick: bool, files: list[str]) -> Iterator[tuple[str, list[np.ndarray]]]:
    for path in files:
        yield path.rpartition("/")[2], [each for each in clouds.load(path) if len(each) >= IN_BALL]
    if not files:
        random = np.random.default_rng(0)
        yield "objects", [clouds.an_object(n, random) for n in random.integers(500, 4000, 16)]
        if not quick:
            yield "sweeps", [clouds.rings(n, random) for n in (60_000, 120_000)]


if __name__ == "__main__":
    given = arguments(__doc__, "FILE")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rows = [each for case in cases(given.quick, given.inputs) for each in packed_rows(*case)]
    shapes = [(8, 1024, 20)] if given.quick else [(8, 1024, 20), (2, 4096, 16)]
    print_table(rows + [feature_row(*shape) for shape in shapes])
