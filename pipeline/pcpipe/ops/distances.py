"""Distances between point sets, with gradients to both."""

import torch
from torch import Tensor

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


def chamfer(a: Tensor, b: Tensor) -> Tensor:
    """Half the sum of the two mean nearest-point distances: [B]. Holes do not count."""
    there, back = (d.sum(dim=1) / count for d, count in (_finite_gaps(a, b), _finite_gaps(b, a)))
    return (there + back) / 2


def hausdorff(a: Tensor, b: Tensor) -> Tensor:
    """The largest distance from a point of either set to the other: [B]. Holes do not count."""
    return torch.maximum(_finite_gaps(a, b)[0].amax(dim=1), _finite_gaps(b, a)[0].amax(dim=1))


def _finite_gaps(points: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """`gaps`, but zero at the holes in `points`; and how many are not holes, [B]."""
    finite = points.isfinite().all(dim=2)
    offsets = offsets_to_nearest(points, targets).where(finite[..., None], 0)
    return torch.linalg.vector_norm(offsets, dim=2), finite.sum(dim=1)
