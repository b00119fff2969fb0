"""Nearest neighbours of tensors, and the matching of moved points back to real ones."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.backends import as_array, as_points, backend, operator, suits_kernels
from pcpipe.ops.cpu import ball as cpu_ball
from pcpipe.ops.cpu import knn as cpu_knn
from pcpipe.ops.cpu.knn import MISSING
from pcpipe.ops.fps import farthest_points, squared_lengths
from pcpipe.ops.tensor_frames import localised_pair

REFERENCE_VALUES = 1 << 27  # Coordinate differences that the reference holds at once.


@operator(
    "knn",
    "(Tensor queries, Tensor clouds, SymInt k, bool mark=False)",
    lambda queries, clouds, k, mark=False: (*queries.shape[:2], k),
)
def knn(queries: Tensor, clouds: Tensor, k: int, mark: bool = False) -> Tensor:
    """For `queries` [B, Q, D], the k nearest rows of `clouds` [B, N, D], in order: [B, Q, k].

    Each cloud needs k finite rows. Only the CPU checks that, as a GPU would have to be waited for.
    With `mark`, any cloud will do, and each neighbour that cannot be found is `MISSING`.
    """
    queries, clouds = _checked(queries, clouds, k, needed=0 if mark else k)
    if backend(clouds) == "numba":
        return torch.from_numpy(cpu_knn.nearest_rows(as_array(queries), as_array(clouds), k, mark))
    if mark:
        return _marked(knn, queries, clouds, k, torch.inf)
    if backend(clouds) == "reference" or clouds.shape[2] > 3:
        return knn_reference(queries, clouds, k)
    from pcpipe.ops.gpu import neighbours as gpu_neighbours

    return gpu_neighbours.nearest_rows(queries, clouds, k)


@torch.no_grad()
def knn_reference(queries: Tensor, clouds: Tensor, k: int) -> Tensor:
    neighbours = []
    for some in _in_blocks(queries, clouds):
        # The matrix-product form of the distance loses the digits that tell near points apart.
        distances = torch.cdist(some, clouds, compute_mode="donot_use_mm_for_euclid_dist")
        neighbours.append(distances.nan_to_num(torch.inf, torch.inf).topk(k, largest=False).indices)
    return torch.cat(neighbours, dim=1)


def padded_knn(queries: Tensor, clouds: Tensor, k: int) -> Tensor:
    """`knn` in clouds of any size: with fewer than k points, the rows start over."""
    size = clouds.shape[1]
    rows = knn(queries, clouds, min(k, size))
    return rows if k <= size else rows[..., torch.arange(k, device=rows.device) % size]


@operator(
    "ball_query",
    "(Tensor queries, Tensor clouds, float radius, SymInt k, bool mark=False)",
    lambda queries, clouds, radius, k, mark=False: (*queries.shape[:2], k),
)
def ball_query(
    queries: Tensor, clouds: Tensor, radius: float, k: int, mark: bool = False
) -> Tensor:
    """For `queries` [B, Q, D], the first k rows of `clouds` nearer than `radius`: [B, Q, k].

    A ball with fewer repeats its first row, and an empty one takes the nearest point. With
    `mark`, the spare places are `MISSING` instead.
    """
    queries, clouds = _checked(queries, clouds, k, needed=0 if mark else 1)
    if not radius >= 0:
        raise UsageError(f"a ball's radius must be zero or more, not {radius}")
    if backend(clouds) == "numba" and clouds.shape[2] == 3:
        balls = cpu_ball.rows_within(as_array(queries), as_array(clouds), radius, k, mark)
        return torch.from_numpy(balls)
    if mark:
        return _marked(partial(ball_query, radius=radius), queries, clouds, k, radius)
    if backend(clouds) == "reference" or clouds.shape[2] > 3:
        return ball_query_reference(queries, clouds, radius, k)
    from pcpipe.ops.gpu import neighbours as gpu_neighbours

    return gpu_neighbours.nearest_rows(queries, clouds, k, radius)


@torch.no_grad()
def ball_query_reference(queries: Tensor, clouds: Tensor, radius: float, k: int) -> Tensor:
    size, balls = clouds.shape[1], []
    reach = clouds.new_tensor(radius).square()
    for some in _in_blocks(queries, clouds):
        distances = squared_lengths(some[:, :, None] - clouds[:, None]).nan_to_num(
            torch.inf, torch.inf
        )
        rows = torch.arange(size, device=clouds.device).where(distances < reach, size)
        rows = functional.pad(rows, (0, max(k - size, 0)), value=size).topk(k, largest=False).values
        first = rows[..., :1].where(rows[..., :1] < size, distances.argmin(dim=2, keepdim=True))
        balls.append(rows.where(rows < size, first))
    return torch.cat(balls, dim=1)


def _marked(
    search: Callable[..., Tensor], queries: Tensor, clouds: Tensor, k: int, radius: float
) -> Tensor:
    """Mark the spare places of a search that fills them with holes, far rows or its first row."""
    size = clouds.shape[1]
    if not (size and queries.numel()):
        return queries.new_full((*queries.shape[:2], k), MISSING, dtype=torch.int64)
    rows = search(queries, clouds, k=min(k, size))
    distances = squared_lengths(gather(clouds, rows) - queries[:, :, None])
    is_found = distances < distances.new_full((), radius).square()
    is_found[..., 1:] &= rows[..., 1:] != rows[..., :1]
    return functional.pad(rows.where(is_found, MISSING), (0, max(k - size, 0)), value=MISSING)


def _checked(queries: Tensor, clouds: Tensor, k: int, needed: int) -> tuple[Tensor, Tensor]:
    is_alike = queries.shape[::2] == clouds.shape[::2] and queries.device == clouds.device
    if not is_alike or k < 1:
        raise UsageError(
            f"cannot find {k} neighbours of {list(queries.shape)} on {queries.device} "
            f"in {list(clouds.shape)} on {clouds.device}"
        )
    queries, clouds = localised_pair(as_points(queries), as_points(clouds))
    if needed > clouds.shape[1]:
        raise TooFewPoints(needed, clouds.shape[1])
    return queries.contiguous(), clouds.contiguous()


def _in_blocks(queries: Tensor, clouds: Tensor) -> tuple[Tensor, ...]:
    return queries.split(max(1, REFERENCE_VALUES // max(1, clouds.numel())), dim=1)


def gather(values: Tensor, rows: Tensor) -> Tensor:
    """Take `rows` [B, ...] of `values` [B, N, C], giving [B, ..., C]."""
    batch, size, channels = values.shape
    starts = torch.arange(batch, device=rows.device)[:, None] * size
    taken = values.flatten(0, 1).index_select(0, (rows.flatten(1) + starts).flatten())
    return taken.view(*rows.shape, channels)


def offsets_to(queries: Tensor, clouds: Tensor, rows: Tensor) -> Tensor:
    """From `queries` [B, Q, D] to their `rows` [B, Q, k] of `clouds`, or zero where `MISSING`."""
    # A missing row takes the zeros put before the cloud, so that no gradient meets a hole.
    near = gather(functional.pad(clouds, (0, 0, 1, 0)), rows + 1)
    return (near - queries[:, :, None]).masked_fill((rows == MISSING)[..., None], 0)


def distances_to(queries: Tensor, clouds: Tensor, rows: Tensor) -> Tensor:
    """The lengths of `offsets_to`, but infinite where a row is `MISSING`."""
    needs_graph = torch.is_grad_enabled() and (queries.requires_grad or clouds.requires_grad)
    if suits_kernels(queries) and suits_kernels(clouds) and not needs_graph:
        return torch.from_numpy(cpu_knn.measure(*map(as_array, (queries, clouds, rows))))
    distances = torch.linalg.vector_norm(offsets_to(queries, clouds, rows), dim=3)
    return distances.masked_fill(rows == MISSING, torch.inf)


def match(moved: Tensor, clouds: Tensor, count: int) -> Tensor:
    """`count` rows: the nearest to each of `moved` [B, M, 3], less repeats, completed by FPS."""
    return farthest_points(clouds, count, given=knn(moved, clouds, 1)[..., 0])
