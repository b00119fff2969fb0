"""The sampling and searches of `pytorch3d.ops`. Clouds are padded, with lengths."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.errors import UsageError
from pcpipe.ops import fps, neighbours, ragged
from pcpipe.ops.public import with_holes

__all__ = ["ball_query", "knn_gather", "knn_points", "sample_farthest_points"]


class KNN(NamedTuple):
    dists: Tensor
    """Squared for the Euclidean norm, and zero where there is no neighbour."""
    idx: Tensor
    knn: Tensor | None


def sample_farthest_points(
    points: Tensor,
    lengths: Tensor | None = None,
    K: int | list[int] | Tensor = 50,
    random_start_point: bool = False,
) -> tuple[Tensor, Tensor]:
    """The sampled points and their rows, padded with zeros and with -1 up to the largest `K`."""
    (batch, size, _), points = points.shape, points.float()
    if lengths is None and isinstance(K, int) and size >= K:
        given = (
            torch.randint(size, (batch, 1), device=points.device) if random_start_point else None
        )
        rows = fps.farthest_points(points, K, given, known_finite=True)
        return neighbours.gather(points, rows), rows
    sizes = [size] * batch if lengths is None else lengths.long().tolist()
    wanted = [K] * batch if isinstance(K, int) else torch.as_tensor(K).long().tolist()
    if not (len(sizes) == len(wanted) == batch and all(0 <= each <= size for each in sizes)):
        raise UsageError(
            f"lengths and K must each have {batch} entries, with no length above {size}"
        )
    starts = None
    if random_start_point:
        ends = torch.tensor(sizes, device=points.device).clamp(min=1)
        starts = torch.randint_like(ends, 2**62) % ends
    clouds = [cloud[:length] for cloud, length in zip(points, sizes, strict=True)]
    picks = ragged.farthest_points_of_each(clouds, list(map(min, sizes, wanted)), starts)
    rows = torch.stack(
        [functional.pad(own, (0, max(wanted) - len(own)), value=-1) for own in picks]
    )
    return _gather_or_zero(points, rows), rows


def knn_points(
    p1: Tensor,
    p2: Tensor,
    lengths1: Tensor | None = None,
    lengths2: Tensor | None = None,
    norm: int = 2,
    K: int = 1,
    version: int = -1,
    return_nn: bool = False,
    return_sorted: bool = True,
) -> KNN:
    """For each of `p1`, the `K` nearest of `p2`, nearest first. Spare places have row 0."""
    if norm not in (1, 2):
        raise UsageError(f"norm must be 1 or 2, not {norm}")
    pair = with_holes(p1, lengths1), with_holes(p2, lengths2)
    rows = neighbours.knn(*pair, K, mark=True) if norm == 2 else _nearest_by_l1(*pair, K)
    offsets = neighbours.offsets_to(p1, p2, rows)
    distances = fps.squared_lengths(offsets) if norm == 2 else offsets.abs().sum(dim=3)
    rows = rows.clamp(min=0)
    return KNN(distances, rows, knn_gather(p2, rows, lengths2) if return_nn else None)


def knn_gather(x: Tensor, idx: Tensor, lengths: Tensor | None = None) -> Tensor:
    """Take `idx` [B, Q, K] of `x` [B, N, C], with zeros in the places past a cloud's length."""
    ends = x.shape[1] if lengths is None else lengths[:, None, None]
    return _gather_or_zero(x, idx.where(torch.arange(idx.shape[2], device=x.device) < ends, -1))


def ball_query(
    p1: Tensor,
    p2: Tensor,
    lengths1: Tensor | None = None,
    lengths2: Tensor | None = None,
    K: int = 500,
    radius: float = 0.2,
    return_nn: bool = True,
    skip_points_outside_cube: bool = False,
) -> KNN:
    """For each of `p1`, the first `K` of `p2` nearer than `radius`. Spare places have row -1."""
    pair = with_holes(p1, lengths1), with_holes(p2, lengths2)
    rows = neighbours.ball_query(*pair, float(radius), K, mark=True)
    distances = fps.squared_lengths(neighbours.offsets_to(p1, p2, rows))
    return KNN(distances, rows, _gather_or_zero(p2, rows) if return_nn else None)


def _gather_or_zero(values: Tensor, rows: Tensor) -> Tensor:
    return neighbours.gather(functional.pad(values, (0, 0, 1, 0)), rows + 1)


@torch.no_grad()
def _nearest_by_l1(queries: Tensor, clouds: Tensor, k: int) -> Tensor:
    """No kernel has this norm, so every pair is measured."""
    distances = torch.cdist(queries, clouds, p=1).nan_to_num(torch.inf, torch.inf)
    nearest, rows = functional.pad(distances, (0, k), value=torch.inf).topk(k, largest=False)
    return rows.where(nearest.isfinite(), -1)
