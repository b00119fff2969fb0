"""Nearest neighbours of tensors, and the matching of moved points back to real ones."""

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.backends import as_array, as_points, backend, operator
from pcpipe.ops.cpu import ball as cpu_ball
from pcpipe.ops.cpu import knn as cpu_knn
from pcpipe.ops.fps import farthest_points

REFERENCE_PAIRS = 1 << 26  # Distances that the reference holds at once.


@operator(
    "knn",
    "(Tensor queries, Tensor clouds, SymInt k)",
    lambda queries, clouds, k: (*queries.shape[:2], k),
)
def knn(queries: Tensor, clouds: Tensor, k: int) -> Tensor:
    """For `queries` [B, Q, 3], the k nearest rows of `clouds` [B, N, 3], in order: [B, Q, k].

    Each cloud needs k finite rows. Only the CPU checks that, as a GPU would have to be waited for.
    """
    queries, clouds = _checked(queries, clouds, k, needed=k)
    if backend(clouds) == "numba":
        return torch.from_numpy(cpu_knn.nearest_rows(as_array(queries), as_array(clouds), k))
    if backend(clouds) == "reference":
        return knn_reference(queries, clouds, k)
    from pcpipe.ops.gpu import neighbours as gpu_neighbours

    return gpu_neighbours.nearest_rows(queries, clouds, k)


@torch.no_grad()
def knn_reference(queries: Tensor, clouds: Tensor, k: int) -> Tensor:
    neighbours = []
    for some in _in_blocks(queries, clouds):
        # The matrix-product form of the distance loses the digits that tell near points apart.
        distances = torch.cdist(some, clouds, compute_mode="donot_use_mm_for_euclid_dist")
        neighbours.append(distances.nan_to_num(torch.inf).topk(k, largest=False).indices)
    return torch.cat(neighbours, dim=1)


def padded_knn(queries: Tensor, clouds: Tensor, k: int) -> Tensor:
    """`knn` in clouds of any size: with fewer than k points, the rows start over."""
    size = clouds.shape[1]
    rows = knn(queries, clouds, min(k, size))
    return rows if k <= size else rows[..., torch.arange(k, device=rows.device) % size]


@operator(
    "ball_query",
    "(Tensor queries, Tensor clouds, float radius, SymInt k)",
    lambda queries, clouds, radius, k: (*queries.shape[:2], k),
)
def ball_query(queries: Tensor, clouds: Tensor, radius: float, k: int) -> Tensor:
    """For `queries` [B, Q, 3], the first k rows of `clouds` nearer than `radius`: [B, Q, k].

    A ball with fewer repeats its first row, and an empty one takes the nearest point.
    """
    queries, clouds = _checked(queries, clouds, k, needed=1)
    if backend(clouds) == "numba":
        balls = cpu_ball.rows_within(as_array(queries), as_array(clouds), radius, k)
        return torch.from_numpy(balls)
    if backend(clouds) == "reference":
        return ball_query_reference(queries, clouds, radius, k)
    from pcpipe.ops.gpu import neighbours as gpu_neighbours

    return gpu_neighbours.nearest_rows(queries, clouds, k, radius)


@torch.no_grad()
def ball_query_reference(queries: Tensor, clouds: Tensor, radius: float, k: int) -> Tensor:
    size, balls = clouds.shape[1], []
    reach = clouds.new_tensor(radius).square()
    for some in _in_blocks(queries, clouds):
        dx, dy, dz = (some[:, :, None, axis] - clouds[:, None, :, axis] for axis in range(3))
        distances = (dx * dx + dy * dy + dz * dz).nan_to_num(torch.inf)
        rows = torch.arange(size, device=clouds.device).where(distances < reach, size)
        rows = functional.pad(rows, (0, max(k - size, 0)), value=size).topk(k, largest=False).values
        first = rows[..., :1].where(rows[..., :1] < size, distances.argmin(dim=2, keepdim=True))
        balls.append(rows.where(rows < size, first))
    return torch.cat(balls, dim=1)


def _checked(queries: Tensor, clouds: Tensor, k: int, needed: int) -> tuple[Tensor, Tensor]:
    queries, clouds = as_points(queries), as_points(clouds)
    if len(queries) != len(clouds) or queries.device != clouds.device or k < 1:
        raise UsageError(
            f"cannot find {k} neighbours of {list(queries.shape)} on {queries.device} "
            f"in {list(clouds.shape)} on {clouds.device}"
        )
    if needed > clouds.shape[1]:
        raise TooFewPoints(needed, clouds.shape[1])
    return queries, clouds


def _in_blocks(queries: Tensor, clouds: Tensor) -> tuple[Tensor, ...]:
    return queries.split(max(1, REFERENCE_PAIRS // clouds[..., 0].numel()), dim=1)


def gather(values: Tensor, rows: Tensor) -> Tensor:
    """Take `rows` [B, ...] of `values` [B, N, C], giving [B, ..., C]."""
    batch, size, channels = values.shape
    starts = torch.arange(batch, device=rows.device)[:, None] * size
    taken = values.flatten(0, 1).index_select(0, (rows.flatten(1) + starts).flatten())
    return taken.view(*rows.shape, channels)


def match(moved: Tensor, clouds: Tensor, count: int) -> Tensor:
    """`count` rows: the nearest to each of `moved` [B, M, 3], less repeats, completed by FPS."""
    return farthest_points(clouds, count, given=knn(moved, clouds, 1)[..., 0])
