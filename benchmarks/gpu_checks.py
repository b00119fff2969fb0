"""The GPU path against the references. Each check raises if they differ. `gpu.py` runs them."""

from contextlib import ExitStack
from functools import partial
from typing import NamedTuple
from unittest import mock

import numpy as np
import torch
from torch.testing import assert_close

import pcpipe
from clouds import KINDS, generate
from pcpipe import ops
from pcpipe.config.methods import PCDNetConfig
from pcpipe.ops.backends import forced
from pcpipe.ops.distances import chamfer, hausdorff
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.neighbours import ball_query, gather, knn, match
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.samplers.pcdnet import PCDNet


class Sizes(NamedTuple):
    device: str
    clouds: tuple[int, ...]
    """Point counts, on both sides of each kernel's thresholds."""
    kinds: tuple[str, ...]
    picks: int
    queries: int
    neighbours: tuple[int, ...]
    batch: int


FULL = Sizes(
    "cuda",
    (40, 512, 1000, 2048, 5000, 16_384, 16_385, 100_003, 1_200_000),
    tuple(KINDS),
    picks=1024,
    queries=501,
    neighbours=(1, 3, 32, 70),
    batch=70,
)
TINY = Sizes("cpu", (14, 141), ("duplicates",), picks=14, queries=3, neighbours=(1, 7), batch=3)


def tiny_thresholds() -> ExitStack:
    """Lowers every threshold, so that a hundred points take the paths that a scan does."""
    stack = ExitStack()
    for module, constants in {
        "ops.gpu.fps": {"MOST_POINTS": 64},
        "ops.fps": {"FIRST_SPACED_PICKS": 2},
        "ops.gpu.fps_scans": {
            "LEAVES": 8,
            "TILE": 16,
            "POINTS_PER_EARLY_PICK": 64,
            "SORT_ABOVE": 4,
        },
        "ops.gpu.neighbours": {
            "LEAF": 8,
            "KEPT": 4,
            "LEAST_FAN": 2,
            "INDEX_ABOVE_POINTS": 64,
            "INDEX_ABOVE_PAIRS": 0,
        },
        "samplers.learned": {"MOST_CLOUDS": 2},
    }.items():
        stack.enter_context(mock.patch.multiple(f"pcpipe.{module}", **constants))
    return stack


def ragged_batches(sizes: Sizes):
    """Pairs of clouds: a generated one with holes, and a shorter lattice, in which all is tied."""
    for size in sizes.clouds:
        for seed, kind in enumerate(sizes.kinds):
            random = np.random.default_rng(seed)
            clouds = generate(kind, max(size, 100), 2)[:, :size]
            clouds[0] += random.normal(size=(size, 3)) * (random.random((size, 1)) < 0.5) * 1e-2
            clouds[0, [0, 5, 6], [0, 1, 2]] = np.nan, np.inf, -np.inf
            clouds[1] = random.integers(0, 2 + size // 100, (size, 3)) * [1, 1, 0]
            clouds[1, size - size // 4 :] = np.nan
            yield torch.from_numpy(clouds).to(sizes.device)


def finite_rows(clouds, count):
    """`count` of each cloud, with repeats."""
    weights = clouds.isfinite().all(dim=2).float()
    return torch.multinomial(weights, count, replacement=True)


def nearby(clouds, count):
    """Queries, of which every other is a point of the cloud."""
    queries = gather(clouds, finite_rows(clouds, count))
    queries[:, ::2] += torch.randn_like(queries[:, ::2]) * 0.3
    return queries


def both(function, *arguments):
    with forced("reference"):
        expected = function(*arguments)
    return function(*arguments), expected


def assert_equal(found, expected):
    assert_close(found, expected, rtol=0, atol=0)


def check_fps(sizes: Sizes):
    for clouds in ragged_batches(sizes):
        count = min(sizes.picks, int(clouds.isfinite().all(dim=2).sum(dim=1).min()))
        found, expected = both(farthest_points, clouds, count)
        assert_equal(found, expected)
        with forced("numba"):
            assert_equal(found.cpu(), farthest_points(clouds.cpu(), count))
        # Few picks skip the sort. At this scale, plain squares would overflow.
        assert_equal(farthest_points(clouds * 2.0**100, 4), expected[:, :4])


def check_fps_from_given_rows(sizes: Sizes):
    for clouds in ragged_batches(sizes):
        count = min(sizes.picks, clouds.shape[1] * 2 // 3)
        given = finite_rows(clouds, count * 2 // 3)
        given[:, 2] = given[:, 0]
        assert_equal(*both(farthest_points, clouds, count, given))


def check_weighted_fps(sizes: Sizes):
    for clouds in ragged_batches(sizes):
        count = min(sizes.picks, clouds.shape[1] * 2 // 3)
        weights = torch.randn(clouds.shape[:2], device=sizes.device).mul(3).exp()
        weights[1] = torch.randint_like(weights[1], 3)  # Zeros and ties.
        with forced("numba"):
            expected = farthest_points(clouds.cpu(), count, None, weights.cpu())
        assert_equal(farthest_points(clouds, count, None, weights).cpu(), expected)


def as_on_the_cpu(points, count, **options):
    with forced("numba"):
        expected = pcpipe.sample(points.cpu(), count, **options)
    found = pcpipe.sample(points, count, **options)
    assert found.device == points.device
    assert_equal(found.cpu(), expected)


def check_spacings_and_packed_clouds(sizes: Sizes):
    lengths = torch.tensor([sizes.clouds[0] - 3, *sizes.clouds], device=sizes.device)
    points = torch.rand(int(lengths.sum()), 3, device=sizes.device)
    points[2] = torch.nan
    packed = {"offsets": lengths.cumsum(0)}
    as_on_the_cpu(points, "0.08m" if sizes is FULL else "0.7m", start=1, **packed)
    as_on_the_cpu(
        points, "1%" if sizes is FULL else "3%", weights=points[:, 0].nan_to_num(), **packed
    )
    as_on_the_cpu(points[: sizes.clouds[0]], sizes.clouds[0] + 2, pad=True)


def check_marked_searches(sizes: Sizes):
    """Clouds with fewer than k points, and queries that are holes."""
    clouds = torch.rand(3, sizes.clouds[0], 3, device=sizes.device)
    lengths = torch.tensor([sizes.clouds[0], 2, 0])
    for search in (partial(ops.knn, k=3), partial(ops.ball_query, radius=0.5, k=3)):
        given = {"query_lengths": [2, 3, 3], "lengths": lengths}
        with forced("numba"):
            expected = search(clouds[:, :3].cpu(), clouds.cpu(), **given)
        assert_close(search(clouds[:, :3], clouds, **given), expected, check_device=False)


def check_knn(sizes: Sizes):
    for clouds in ragged_batches(sizes):
        queries = nearby(clouds, sizes.queries)
        for k in (k for k in sizes.neighbours if k <= clouds.shape[1] * 2 // 3):
            # The reference leaves equally near points in any order.
            found, expected = both(knn, queries, clouds, k)
            offsets = (gather(clouds, rows) - queries[:, :, None] for rows in (found, expected))
            assert_close(*(offset.norm(dim=3) for offset in offsets), rtol=1e-5, atol=0)
            assert (found.sort().values.diff() > 0).all(), "a neighbour is repeated"


def check_ball_query(sizes: Sizes):
    for clouds in ragged_batches(sizes):
        queries = nearby(clouds, sizes.queries)
        for radius, k in ((0.05, sizes.neighbours[1]), (1.0, sizes.neighbours[-1]), (0.0, 1)):
            assert_equal(*both(ball_query, queries, clouds, radius, k))


def check_matching_and_distances(sizes: Sizes):
    for size in sizes.clouds:
        clouds = torch.randn(2, size, 3, device=sizes.device)
        moved = nearby(clouds, min(sizes.queries, size, 256))
        assert_equal(*both(match, moved, clouds, moved.shape[1] + (size > moved.shape[1])))
        clouds = clouds if sizes is FULL else clouds[:, :7]
        clouds[1, -2:] = torch.nan
        assert_close(*both(hausdorff, moved, clouds))
        distances = both(chamfer, moved.requires_grad_(), clouds)
        assert_close(*distances)
        gradients = (torch.autograd.grad(distance.sum(), moved) for distance in distances)
        assert_close(*gradients, rtol=1e-2, atol=1e-4)


def check_learned_sampling(sizes: Sizes):
    """Against the CPU, whose products round differently; and exactly, against other batches."""
    size, count = (2048, 256) if sizes is FULL else (8, 3)
    arrays = generate("tile", size, sizes.batch)
    sampler = LearnedSampler(PCDNet(PCDNetConfig(initialisation="spread")).eval())
    with forced("numba"):
        expected = pcpipe.sample(arrays, count, sampler)
    sampler.network.to(sizes.device)
    clouds = torch.from_numpy(arrays).to(sizes.device)
    found = pcpipe.sample(clouds, count, sampler)
    assert found.device == clouds.device
    assert_equal(pcpipe.sample(clouds[1], count, sampler), found[1])
    if sizes is FULL:
        assert_equal(pcpipe.sample(clouds.flip(0), count, sampler).flip(0), found)
    shared = np.mean([np.isin(a, b).mean() for a, b in zip(found.cpu(), expected, strict=True)])
    assert shared > 0.99, f"only {shared:.1%} of the points are those that the CPU picks"


CHECKS = [check for name, check in list(globals().items()) if name.startswith("check_")]
