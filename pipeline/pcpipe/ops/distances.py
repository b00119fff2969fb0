"""Distances between point sets, with gradients to both."""

import torch
from torch import Tensor

from pcpipe.ops.neighbours import gather, knn


def offsets_to_nearest(points: Tensor, targets: Tensor) -> Tensor:
    """The vector to each of `points` [B, P, 3] from its nearest in `targets` [B, T, 3].

    The search needs no gradient, so the graph holds P pairs rather than P times T.
    """
    return points - gather(targets, knn(points, targets, 1)[..., 0])


def squared_gaps(points: Tensor, targets: Tensor) -> Tensor:
    """Each point's squared distance to its nearest target: [B, P]."""
    return offsets_to_nearest(points, targets).square().sum(dim=2)


def gaps(points: Tensor, targets: Tensor) -> Tensor:
    """Each point's distance to its nearest target: [B, P]. The gradient at zero is zero."""
    return torch.linalg.vector_norm(offsets_to_nearest(points, targets), dim=2)


def chamfer(a: Tensor, b: Tensor) -> Tensor:
    """Half the sum of the two mean nearest-point distances: [B]."""
    return (gaps(a, b).mean(dim=1) + gaps(b, a).mean(dim=1)) / 2


def hausdorff(a: Tensor, b: Tensor) -> Tensor:
    """The largest distance from a point of either set to the other: [B]."""
    return torch.maximum(gaps(a, b).amax(dim=1), gaps(b, a).amax(dim=1))
