"""Choosing the points whose max-pooled features lower a linear loss the most."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops.backends import as_array
from pcpipe.ops.cpu.lanes import WIDTH, load, maximum, splat, store
from pcpipe.ops.jit import inlined, kernel


def refill(features: Tensor, weights: Tensor, held: Tensor, barred: Tensor, count: int) -> Tensor:
    """Add `count` rows to those `held`, each the one that most lowers weights · pooled features.

    The CPU's choice is lazy, which is exact for one row, and where no weight is positive.

    Args:
        features: [B, C, D] float32.
        weights: [B, D].
        held: [B, K] rows, at least one.
        barred: [B, C] rows that may not be added. The lowest of the others wins a tie.
    """
    if not features.is_cpu:
        return refill_reference(features, weights, held, barred, count)
    if spare := -features.shape[2] % WIDTH:
        features, weights = (functional.pad(each, (0, spare)) for each in (features, weights))
    added = held.new_empty(len(held), count)
    _refill(*map(as_array, (features, weights, held, barred.clone(), added)))
    return added


def refill_reference(
    features: Tensor, weights: Tensor, held: Tensor, barred: Tensor, count: int
) -> Tensor:
    pooled = features.take_along_dim(held[..., None], dim=1).amax(dim=1, keepdim=True)
    barred, added = barred.scatter(1, held, True), []
    for _ in range(count):
        losses = ((features.maximum(pooled) - pooled) * weights[:, None]).sum(dim=2)
        added.append(losses.masked_fill(barred, torch.inf).argmin(dim=1, keepdim=True))
        barred = barred.scatter(1, added[-1], True)
        pooled = pooled.maximum(features.take_along_dim(added[-1][..., None], dim=1))
    return torch.cat(added, dim=1)


@kernel
def _refill(
    features: np.ndarray, weights: np.ndarray, held: np.ndarray, barred: np.ndarray, out: np.ndarray
) -> None:
    pooled, lanes = np.empty(features.shape[2], np.float32), np.empty(WIDTH, np.float32)
    changes, evaluated = np.empty(features.shape[1]), np.empty(features.shape[1], np.int64)
    for b in range(len(features)):
        pooled[:] = -np.inf
        for row in held[b]:
            _take(features[b], row, pooled, barred[b])
        for row in range(len(changes)):
            is_barred = barred[b, row]
            changes[row] = (
                np.inf if is_barred else _change(features[b, row], pooled, weights[b], lanes)
            )
        evaluated[:] = 0
        for step in range(out.shape[1]):
            # A point's worth mostly falls as others join, so only the leader is evaluated again.
            best = changes.argmin()
            while evaluated[best] < step:
                changes[best] = _change(features[b, best], pooled, weights[b], lanes)
                evaluated[best] = step
                best = changes.argmin()
            out[b, step], changes[best] = best, np.inf
            _take(features[b], best, pooled, barred[b])


@inlined
def _take(features: np.ndarray, row: int | np.intp, pooled: np.ndarray, barred: np.ndarray) -> None:
    barred[row] = True
    for v in range(len(pooled) // WIDTH):
        store(pooled, v, maximum(load(features[row], v), load(pooled, v)))


@inlined
def _change(point: np.ndarray, pooled: np.ndarray, weights: np.ndarray, lanes: np.ndarray) -> float:
    """How much the loss would change if `point` joined the pool."""
    total = splat(np.float32(0))
    for v in range(len(pooled) // WIDTH):
        rise = maximum(load(point, v), load(pooled, v)) - load(pooled, v)
        total = total + rise * load(weights, v)
    store(lanes, 0, total)
    change = 0.0
    for lane in range(WIDTH):
        change += lanes[lane]
    return change if np.isfinite(change) else 0.0
