"""Operations on tensors of clouds that differ in size, and are not padded."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pcpipe.ops.backends import as_points, backend
from pcpipe.ops.cpu.knn import MISSING, listed_pairs
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.tensor_frames import localised


def farthest_points_of_each(
    clouds: Sequence[Tensor],
    counts: Sequence[int],
    starts: Tensor | None = None,
    weights: Sequence[Tensor] | None = None,
) -> list[Tensor]:
    """FPS of `clouds` [N, D], each of which must have its count of finite rows.

    `starts` [B] are their first rows. A GPU takes clouds of like size in one launch.
    """
    picks = [cloud.new_empty(0, dtype=torch.int64) for cloud in clouds]
    for group in _groups(clouds, counts):
        batch = _padded([localised(as_points(clouds[i][None]))[0] for i in group], torch.nan)
        given = None if starts is None else starts[group, None]
        factors = None if weights is None else _padded([weights[i] for i in group], 0)
        most = max(counts[i] for i in group)
        rows = farthest_points(batch, most, given, factors, known_finite=True)
        for i, own in zip(group, rows, strict=True):
            picks[i] = own[: counts[i]]
    return picks


def edges(
    search: Callable[[Tensor, Tensor], Tensor],
    queries: Tensor,
    points: Tensor,
    query_sizes: list[int],
    sizes: list[int],
) -> Tensor:
    """Pairs [2, E] of a row of packed `queries` and of a neighbour in its cloud of `points`.

    `search` takes two padded batches, and gives rows with the spare places marked.
    """
    all_queries, clouds = queries.detach().split(query_sizes), points.detach().split(sizes)
    firsts, found = torch.tensor([0, *sizes], device="cpu").cumsum(0).tolist(), {}
    for group in _groups(clouds, query_sizes):
        pair = (_padded([each[i] for i in group], torch.nan) for each in (all_queries, clouds))
        for i, rows in zip(group, search(*pair), strict=True):
            found[i] = rows[: query_sizes[i]]
    if not found:
        return queries.new_empty((2, 0), dtype=torch.int64)
    rows = torch.cat([found[i] for i in sorted(found)])
    offsets = rows.new_tensor(firsts[:-1]).repeat_interleave(rows.new_tensor(query_sizes))
    if rows.is_cpu:
        return torch.from_numpy(listed_pairs(rows.numpy(), offsets.numpy()))
    query, place = (rows != MISSING).nonzero(as_tuple=True)
    return torch.stack([query, rows[query, place] + offsets[query]])


def _groups(clouds: Sequence[Tensor], work: Sequence[int]) -> list[list[int]]:
    """The clouds that have work to do: alone on a CPU, or else so that padding at most doubles."""
    groups = defaultdict(list)
    for i, (cloud, amount) in enumerate(zip(clouds, work, strict=True)):
        if amount:
            size_class = len(cloud).bit_length(), amount.bit_length()
            groups[i if backend(cloud) == "numba" else size_class].append(i)
    return list(groups.values())


def _padded(parts: list[Tensor], fill: float) -> Tensor:
    if len(parts) == 1:
        return parts[0][None]
    floats = [part if part.is_floating_point() else part.double() for part in parts]
    return pad_sequence(floats, batch_first=True, padding_value=fill)
