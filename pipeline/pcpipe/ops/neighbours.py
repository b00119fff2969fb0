"""Nearest neighbours of tensors, and the matching of moved points back to real ones."""

import torch
from torch import Tensor

from pcpipe.ops import cpu_knn
from pcpipe.ops.fps import farthest_points

REFERENCE_PAIRS = 1 << 26  # Distances that the reference holds at once.


def knn(queries: Tensor, clouds: Tensor, k: int) -> Tensor:
    """For `queries` [B, Q, 3], the k nearest rows of `clouds` [B, N, 3], in order: [B, Q, k]."""
    if not clouds.is_cpu:
        return knn_reference(queries, clouds, k)
    queries, clouds = queries.detach().float(), clouds.detach().float()
    return torch.from_numpy(cpu_knn.nearest_rows(queries.numpy(), clouds.numpy(), k))


@torch.no_grad()
def knn_reference(queries: Tensor, clouds: Tensor, k: int) -> Tensor:
    neighbours = []
    for some in queries.split(max(1, REFERENCE_PAIRS // clouds[..., 0].numel()), dim=1):
        # The matrix-product form of the distance loses the digits that tell near points apart.
        distances = torch.cdist(some, clouds, compute_mode="donot_use_mm_for_euclid_dist")
        neighbours.append(distances.nan_to_num(torch.inf).topk(k, largest=False).indices)
    return torch.cat(neighbours, dim=1)


def gather(values: Tensor, rows: Tensor) -> Tensor:
    """Take `rows` [B, ...] of `values` [B, N, C], giving [B, ..., C]."""
    batch, size, channels = values.shape
    starts = torch.arange(batch, device=rows.device)[:, None] * size
    taken = values.reshape(-1, channels).index_select(0, (rows.flatten(1) + starts).flatten())
    return taken.view(*rows.shape, channels)


def match(moved: Tensor, clouds: Tensor) -> Tensor:
    """Distinct rows for `moved` [B, M, 3]: each one's nearest, less repeats, completed by FPS."""
    return farthest_points(clouds, moved.shape[1], given=knn(moved, clouds, 1)[..., 0])
