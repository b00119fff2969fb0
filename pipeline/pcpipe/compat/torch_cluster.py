"""torch_cluster's sampling and searches. Clouds are packed, with a sorted batch vector."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.errors import UsageError
from pcpipe.ops import neighbours, ragged

__all__ = ["fps", "knn", "knn_graph", "radius", "radius_graph"]


def fps(
    src: Tensor,
    batch: Tensor | None = None,
    ratio: Tensor | float | None = None,
    random_start: bool = True,
    batch_size: int | None = None,
    ptr: Tensor | list[int] | None = None,
) -> Tensor:
    """Flat rows of `src`: a `ratio` of each cloud, by default half, rounded up."""
    if ptr is None:
        (sizes,) = _sizes([(src, batch)], batch_size)
    else:
        sizes = torch.as_tensor(ptr).diff().tolist()
    lengths = torch.tensor(sizes, device="cpu")
    share = 0.5 if ratio is None else ratio
    # The product is rounded to float32 before its ceiling is taken, as in the extension.
    counts = (lengths.float() * (share.cpu() if isinstance(share, Tensor) else share)).ceil().long()
    if ((counts < 0) | (counts > lengths)).any():
        raise UsageError(f"ratio must be from 0 to 1, not {ratio}")
    starts = None
    if random_start:
        starts = (torch.randint(2**62, lengths.shape, device="cpu") % lengths.clamp(min=1)).to(
            src.device
        )
    picks = ragged.farthest_points_of_each(_as_rows(src).split(sizes), counts.tolist(), starts)
    firsts = (lengths.cumsum(0) - lengths).repeat_interleave(counts)
    return torch.cat(picks) + firsts.to(src.device)


def knn(
    x: Tensor,
    y: Tensor,
    k: int,
    batch_x: Tensor | None = None,
    batch_y: Tensor | None = None,
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    """Pairs [2, E] of a row of `y` and each of its k nearest rows of `x`, nearest first.

    PyG reads this text to learn that it may pass `batch_size`.
    """
    x, y = _as_rows(x), _as_rows(y)
    if cosine:  # Between unit vectors, the two distances rank alike.
        x, y = functional.normalize(x), functional.normalize(y)
    sizes = _sizes([(y, batch_y), (x, batch_x)], batch_size)
    return ragged.edges(partial(neighbours.knn, k=k, mark=True), y, x, *sizes)


def radius(
    x: Tensor,
    y: Tensor,
    r: float,
    batch_x: Tensor | None = None,
    batch_y: Tensor | None = None,
    max_num_neighbors: int = 32,
    num_workers: int = 1,
    batch_size: int | None = None,
    ignore_same_index: bool = False,
) -> Tensor:
    """Pairs [2, E] of a row of `y` and the lowest rows of `x` that are nearer than `r`."""
    most = max_num_neighbors + 1 if ignore_same_index else max_num_neighbors
    search = partial(neighbours.ball_query, radius=float(r), k=max(1, min(most, len(x))), mark=True)
    sizes = _sizes([(y, batch_y), (x, batch_x)], batch_size)
    pairs = ragged.edges(search, _as_rows(y), _as_rows(x), *sizes)
    if not ignore_same_index:
        return pairs
    pairs = pairs[:, pairs[0] != pairs[1]].contiguous()
    places = torch.arange(pairs.shape[1], device=x.device) - torch.searchsorted(pairs[0], pairs[0])
    return pairs[:, places < max_num_neighbors]


def knn_graph(
    x: Tensor,
    k: int,
    batch: Tensor | None = None,
    loop: bool = False,
    flow: str = "source_to_target",
    cosine: bool = False,
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    """Edges [2, E] between each point and its k nearest."""
    pairs = knn(x, x, k if loop else k + 1, batch, batch, cosine, num_workers, batch_size)
    return _directed(pairs if loop else pairs[:, pairs[0] != pairs[1]], flow)


def radius_graph(
    x: Tensor,
    r: float,
    batch: Tensor | None = None,
    loop: bool = False,
    max_num_neighbors: int = 32,
    flow: str = "source_to_target",
    num_workers: int = 1,
    batch_size: int | None = None,
) -> Tensor:
    """Edges [2, E] between each point and those nearer than `r`."""
    pairs = radius(x, x, r, batch, batch, max_num_neighbors, num_workers, batch_size, not loop)
    return _directed(pairs, flow)


def _directed(pairs: Tensor, flow: str) -> Tensor:
    if flow not in ("source_to_target", "target_to_source"):
        raise UsageError(f"flow must be source_to_target or target_to_source, not {flow!r}")
    return pairs.flip(0) if flow == "source_to_target" else pairs


def _as_rows(points: Tensor) -> Tensor:
    return points[:, None] if points.ndim == 1 else points.flatten(1)


def _sizes(sets: list[tuple[Tensor, Tensor | None]], clouds: int | None) -> list[list[int]]:
    """For each set of points and its batch vector, the sizes of the same number of clouds."""
    all_sizes = []
    for points, batch in sets:
        if batch is not None and (len(batch) != len(points) or (batch.diff() < 0).any()):
            raise UsageError(f"a batch vector must be sorted, with {len(points)} entries")
        all_sizes.append([len(points)] if batch is None else batch.bincount().tolist())
    clouds = max(clouds or 1, *map(len, all_sizes))
    if clouds > 1 and len({batch is None for _, batch in sets}) > 1:
        raise UsageError("give both batch_x and batch_y, or neither")
    return [sizes + [0] * (clouds - len(sizes)) for sizes in all_sizes]
