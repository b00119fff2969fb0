"""`pointnet2_ops.pointnet2_utils`. Features are [B, C, N], and rows are int32."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pcpipe.ops import fps, neighbours

__all__ = [
    "GroupAll",
    "QueryAndGroup",
    "ball_query",
    "furthest_point_sample",
    "gather_operation",
    "grouping_operation",
    "three_interpolate",
    "three_nn",
]

SKIPPED_WITHIN = 1e-3  # The extension takes points within this squared norm for padding.


def furthest_point_sample(xyz: Tensor, npoint: int) -> Tensor:
    """FPS of `xyz` [B, N, 3] from row 0: [B, npoint].

    As in the extension, points near the origin are passed over, and rows may repeat: picks past
    the end of the cloud are row 0.
    """
    xyz = xyz.detach()
    is_skipped = fps.squared_lengths(xyz) <= SKIPPED_WITHIN
    # A skipped point becomes a copy of the first, so it is never the farthest from the picks.
    clouds = xyz.where(~is_skipped[..., None], xyz[:, :1])
    count = min(npoint, xyz.shape[1])
    rows = fps.farthest_points(clouds, count, known_finite=True)
    rows = rows.masked_fill(is_skipped.gather(1, rows), 0)
    return functional.pad(rows, (0, npoint - count)).int()


def gather_operation(features: Tensor, idx: Tensor) -> Tensor:
    """Take the columns `idx` [B, M] of `features` [B, C, N]."""
    return features.gather(2, idx.long()[:, None].expand(-1, features.shape[1], -1))


def grouping_operation(features: Tensor, idx: Tensor) -> Tensor:
    """Take the groups `idx` [B, M, K] of `features` [B, C, N], giving [B, C, M, K]."""
    return gather_operation(features, idx.flatten(1)).unflatten(2, idx.shape[1:])


def three_nn(unknown: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """The distances to the three nearest `known` points, without gradients, and their rows."""
    unknown, known = unknown.detach(), known.detach()
    rows = neighbours.knn(unknown, known, 3, mark=True)
    return neighbours.distances_to(unknown, known, rows), rows.clamp(min=0).int()


def three_interpolate(features: Tensor, idx: Tensor, weight: Tensor) -> Tensor:
    """Weighted sums of `features` [B, C, N], with no gradient to the `weight` [B, M, 3]."""
    return (grouping_operation(features, idx) * weight.detach()[:, None]).sum(dim=3)


def ball_query(radius: float, nsample: int, xyz: Tensor, new_xyz: Tensor) -> Tensor:
    """Each centre's first rows within `radius`. The first repeats, and an empty ball has row 0."""
    rows = neighbours.ball_query(new_xyz, xyz, float(radius), nsample, mark=True)
    return rows.where(rows >= 0, rows[..., :1].clamp(min=0)).int()


class QueryAndGroup(nn.Module):
    """Each ball's offsets from its centre, and then its features: [B, 3 + C, M, nsample]."""

    def __init__(self, radius: float, nsample: int, use_xyz: bool = True) -> None:
        super().__init__()
        self.radius, self.nsample, self.use_xyz = radius, nsample, use_xyz

    def forward(self, xyz: Tensor, new_xyz: Tensor, features: Tensor | None = None) -> Tensor:
        if features is None and not self.use_xyz:
            raise ValueError("without features, use_xyz must be true")
        rows = ball_query(self.radius, self.nsample, xyz, new_xyz)
        offsets = grouping_operation(xyz.mT, rows) - new_xyz.mT[..., None]
        grouped = None if features is None else grouping_operation(features, rows)
        return _joined(offsets, grouped, self.use_xyz)


class GroupAll(nn.Module):
    """The whole cloud as one group: [B, 3 + C, 1, N]."""

    def __init__(self, use_xyz: bool = True) -> None:
        super().__init__()
        self.use_xyz = use_xyz

    def forward(
        self, xyz: Tensor, new_xyz: Tensor | None, features: Tensor | None = None
    ) -> Tensor:
        grouped = None if features is None else features[:, :, None]
        return _joined(xyz.mT[:, :, None], grouped, self.use_xyz)


def _joined(positions: Tensor, features: Tensor | None, use_xyz: bool) -> Tensor:
    if features is None:
        return positions
    return torch.cat([positions, features], dim=1) if use_xyz else features
