"""Pointcept's `pointops`. Clouds are packed, an offset holds their ends, and rows are int32."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops import neighbours, ragged

__all__ = [
    "batch2offset",
    "farthest_point_sampling",
    "grouping",
    "interpolation",
    "knn_query",
    "knn_query_and_group",
    "offset2batch",
]

NO_DISTANCE = 1e5  # What the extension gives for a neighbour that is not there.


def farthest_point_sampling(xyz: Tensor, offset: Tensor, new_offset: Tensor) -> Tensor:
    """Flat rows of `xyz` [N, 3], from each cloud's first. `new_offset` ends each cloud's picks."""
    sizes = _sizes(offset)
    picks = ragged.farthest_points_of_each(xyz.detach().split(sizes), _sizes(new_offset))
    firsts = [0, *offset.tolist()]
    return torch.cat([own + first for own, first in zip(picks, firsts, strict=False)]).int()


def knn_query(
    nsample: int,
    xyz: Tensor,
    offset: Tensor,
    new_xyz: Tensor | None = None,
    new_offset: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Rows [M, nsample] of `xyz`, nearest first and then -1, and distances without gradients."""
    if new_xyz is None or new_offset is None:
        new_xyz, new_offset = xyz, offset
    search = partial(neighbours.knn, k=nsample, mark=True)
    query, found = ragged.edges(search, new_xyz, xyz, _sizes(new_offset), _sizes(offset))
    places = torch.arange(len(query), device=xyz.device) - torch.searchsorted(query, query)
    rows = found.new_full((len(new_xyz), nsample), -1).index_put_((query, places), found)
    distances = (xyz.detach()[rows] - new_xyz.detach()[:, None]).norm(dim=2)
    return rows.int(), distances.where(rows >= 0, NO_DISTANCE)


def grouping(
    idx: Tensor, feat: Tensor, xyz: Tensor, new_xyz: Tensor | None = None, with_xyz: bool = False
) -> Tensor:
    """The features [M, K, C] of the rows `idx`, after their offsets `with_xyz`. Row -1 is zeros."""
    rows = idx.long()
    grouped = functional.pad(feat, (0, 0, 0, 1))[rows]
    if not with_xyz:
        return grouped
    offsets = xyz[rows] - (xyz if new_xyz is None else new_xyz)[:, None]
    return torch.cat([offsets * (rows >= 0)[..., None], grouped], dim=2)


def knn_query_and_group(
    feat: Tensor,
    xyz: Tensor,
    offset: Tensor | None = None,
    new_xyz: Tensor | None = None,
    new_offset: Tensor | None = None,
    idx: Tensor | None = None,
    nsample: int | None = None,
    with_xyz: bool = False,
) -> tuple[Tensor, Tensor]:
    if idx is None:
        if nsample is None or offset is None:
            raise ValueError("without idx, both nsample and offset are needed")
        idx, _ = knn_query(nsample, xyz, offset, new_xyz, new_offset)
    return grouping(idx, feat, xyz, new_xyz, with_xyz), idx


def interpolation(
    xyz: Tensor, new_xyz: Tensor, feat: Tensor, offset: Tensor, new_offset: Tensor, k: int = 3
) -> Tensor:
    """The features of `xyz` at `new_xyz`, weighted by the inverse distances of the k nearest."""
    rows, distances = knn_query(k, xyz, offset, new_xyz, new_offset)
    weights = functional.normalize((distances + 1e-8).reciprocal(), p=1, dim=1)
    return (feat[rows.long()] * weights[..., None]).sum(dim=1)


def offset2batch(offset: Tensor) -> Tensor:
    return torch.repeat_interleave(offset.diff(prepend=offset.new_zeros(1)).long())


def batch2offset(batch: Tensor) -> Tensor:
    return batch.bincount().cumsum(dim=0).int()


def _sizes(offset: Tensor) -> list[int]:
    return offset.diff(prepend=offset.new_zeros(1)).tolist()
