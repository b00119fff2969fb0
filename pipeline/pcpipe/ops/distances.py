"""Distances between point sets, with gradients to both."""

import torch
from torch import Tensor

from pcpipe.ops.backends import composite
from pcpipe.ops.neighbours import gather, knn


def offsets_to_nearest(points: Tensor, targets: Tensor) -> Tensor:
    """The vector to each of `points` [B, P, 3] from its nearest in `targets` [B, T, 3].

    The search needs no gradient, so the graph holds P pairs rather than P times T.
    """
    return points - gather(targets, knn(points, targets, 1)[..., 0])


def squared_nearest_distances(points: Tensor, targets: Tensor) -> Tensor:
    """Each point's squared distance to its nearest target: [B, P]."""
    return offsets_to_nearest(points, targets).square().sum(dim=2)


def nearest_distances(points: Tensor, targets: Tensor) -> Tensor:
    """Each point's distance to its nearest target: [B, P]. The gradient at zero is zero."""
    return torch.linalg.vector_norm(offsets_to_nearest(points, targets), dim=2)


@composite("chamfer", "(Tensor a, Tensor b)")
def chamfer(a: Tensor, b: Tensor) -> Tensor:
    """Half the sum of the two mean nearest-point distances: [B]. Holes do not count."""
    (there, in_a), (back, in_b) = _finite_distances(a, b), _finite_distances(b, a)
    return (there.sum(dim=1) / in_a + back.sum(dim=1) / in_b) / 2


@composite("hausdorff", "(Tensor a, Tensor b)")
def hausdorff(a: Tensor, b: Tensor) -> Tensor:
    """The largest distance from a point of either set to the other: [B]. Holes do not count."""
    return torch.cat([_finite_distances(a, b)[0], _finite_distances(b, a)[0]], dim=1).amax(dim=1)


def _finite_distances(points: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """`nearest_distances` with zeros at the holes in `points`, and the number of finite points."""
    finite = points.isfinite().all(dim=2)
    offsets = offsets_to_nearest(points, targets).where(finite[..., None], 0)
    return torch.linalg.vector_norm(offsets, dim=2), finite.sum(dim=1)
