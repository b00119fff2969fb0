"""Operations on tensors of clouds that differ in size, and are not padded."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pcpipe.ops.backends import as_array, as_points, backend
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
    firsts = queries.new_tensor([[0, *query_sizes], [0, *sizes]], dtype=torch.int64).cumsum(dim=1)
    parts = []
    for run in _runs(query_sizes, sizes):
        rows = search(_padded(all_queries[run], torch.nan), _padded(clouds[run], torch.nan))
        if rows.is_cpu:
            parts.append(torch.from_numpy(listed_pairs(rows.numpy(), as_array(firsts[:, run]))))
        else:
            cloud, query, place = (rows != MISSING).nonzero(as_tuple=True)
            parts.append(torch.stack([query, rows[cloud, query, place]]) + firsts[:, run][:, cloud])
    return parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)


def _runs(query_sizes: list[int], sizes: list[int]) -> Iterator[slice]:
    """Consecutive clouds to search at once, for as long as padding at most doubles them."""
    begin = real = most_queries = most_points = 0
    for i, (queries, points) in enumerate(zip(query_sizes, sizes, strict=True)):
        real += queries + points
        most_queries, most_points = max(most_queries, queries), max(most_points, points)
        if (i + 1 - begin) * (most_queries + most_points) > 2 * real:
            yield slice(begin, i)
            begin, real, most_queries, most_points = i, queries + points, queries, points
    yield slice(begin, len(sizes))


def _groups(clouds: Sequence[Tensor], counts: Sequence[int]) -> list[list[int]]:
    """The clouds to sample together: alone on a CPU, or else so that padding at most doubles."""
    groups = defaultdict(list)
    for i, (cloud, count) in enumerate(zip(clouds, counts, strict=True)):
        if count:
            size_class = len(cloud).bit_length(), count.bit_length()
            groups[i if backend(cloud) == "numba" else size_class].append(i)
    return list(groups.values())


def _padded(parts: Sequence[Tensor], fill: float) -> Tensor:
    if len(parts) == 1:
        return parts[0][None]
    floats = [part if part.is_floating_point() else part.double() for part in parts]
    return pad_sequence(floats, batch_first=True, padding_value=fill)
