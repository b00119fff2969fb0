"""torch_scatter's reductions, in plain PyTorch. A group without members gives zero."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

__all__ = [
    "scatter",
    "scatter_add",
    "scatter_max",
    "scatter_mean",
    "scatter_min",
    "scatter_softmax",
    "scatter_sum",
    "segment_csr",
]

_REDUCTIONS = {"sum": "sum", "add": "sum", "mean": "mean", "max": "amax", "min": "amin"}


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """Reduce the entries of `src` along `dim` that have the same `index`."""
    if reduce not in _REDUCTIONS or (out is not None and reduce == "mean"):
        raise NotImplementedError(f"pcpipe's stand-in has no such {reduce}; install torch_scatter")
    index, reduction = _spread(index, src, dim), _REDUCTIONS[reduce]
    if out is not None:
        return out.scatter_reduce_(dim, index, src, reduction)
    shape = list(src.shape)
    shape[dim] = (int(index.max()) + 1 if index.numel() else 0) if dim_size is None else dim_size
    return src.new_zeros(shape).scatter_reduce_(dim, index, src, reduction, include_self=False)


def _with_places(
    src: Tensor, index: Tensor, dim: int = -1, *arguments: Any, **options: Any
) -> tuple[Tensor, Tensor]:
    """Each group's extreme and its place in `src`. An empty group's place is past the end."""
    values = scatter(src, index, dim, *arguments, **options)
    index, size = _spread(index, src, dim), src.shape[dim]
    places = _spread(torch.arange(size, device=src.device), src, dim)
    places = places.where(src == values.gather(dim, index), size)
    return values, index.new_full(values.shape, size).scatter_reduce_(dim, index, places, "amin")


scatter_sum = scatter_add = partial(scatter, reduce="sum")
scatter_mean = partial(scatter, reduce="mean")
scatter_max = partial(_with_places, reduce="max")
scatter_min = partial(_with_places, reduce="min")


def scatter_softmax(
    src: Tensor, index: Tensor, dim: int = -1, dim_size: int | None = None
) -> Tensor:
    index = _spread(index, src, dim)
    powers = (
        src - scatter(src.detach(), index, dim, None, dim_size, "max").gather(dim, index)
    ).exp()
    return powers / scatter(powers, index, dim, None, dim_size).gather(dim, index)


def segment_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum"
) -> Tensor:
    """Reduce the runs of `src` between consecutive entries of `indptr`, along its last axis."""
    dim, bounds = indptr.ndim - 1, indptr.long().view(indptr.shape[-1])
    index = torch.repeat_interleave(bounds.diff())
    used = src.narrow(dim, int(bounds[0]), len(index))
    reduced = scatter(used, index, dim, None, len(bounds) - 1, reduce)
    return reduced if out is None else out.copy_(reduced)


def _spread(index: Tensor, src: Tensor, dim: int) -> Tensor:
    """Give `index` the shape of `src`. One of a single axis lies along `dim`."""
    before = (1,) * (dim % src.ndim) if index.ndim == 1 else ()
    after = (1,) * (src.ndim - index.ndim - len(before))
    return index.long().reshape(*before, *index.shape, *after).expand_as(src)
