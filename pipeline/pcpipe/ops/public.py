"""The operations as users call them: on arrays or tensors, one cloud or a batch, with lengths.

Each imports its kernel when it is called, so importing `pcpipe.ops` loads neither numba nor torch.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pcpipe.errors import UsageError

Array = Any
"""A numpy array or a tensor. Results are of the same kind, and on the same device."""


class Neighbours(NamedTuple):
    """Each query's neighbours, [..., Q, k]. A place without one has the row -1, at infinity."""

    distances: Array
    """Euclidean, with gradients to both sets of points."""
    rows: Array


def is_tensor(value: object) -> bool:
    # A tensor can exist only once its owner has imported torch.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def farthest_points(
    points: Array,
    count: int,
    start: Array | None = None,
    weights: Array | None = None,
    lengths: Array | None = None,
) -> Array:
    """Exact FPS: `count` distinct rows of `points` [N, D], or of each of a batch [B, N, D].

    Args:
        start: the first row, one for each cloud [B], or several for each [B, K]. For a single
            cloud it may be several, [K]. The default is the first finite row.
        weights: [N] or [B, N], finite and not negative. They multiply the squared distances.
        lengths: [B] how many of each cloud's rows are real.
    """
    points = points if is_tensor(points) else np.asarray(points)
    clouds = with_holes(_as_batch(points), lengths)
    if start is not None:
        start = whole_numbers(start, "start", clouds)
        if start.ndim == 0:
            start = _namespace(clouds).broadcast_to(start, (clouds.shape[0],))
        if points.ndim == 3 and start.shape[0] != clouds.shape[0]:
            raise UsageError(f"start has {start.shape[0]} entries for {clouds.shape[0]} clouds")
        start = start.reshape(clouds.shape[0], -1)
    if weights is not None:
        weights = like(weights, clouds)
        weights = weights[None] if points.ndim == 2 else weights
    if count < 1:
        raise UsageError(f"cannot take {count} points; ask for at least one")
    if is_tensor(clouds):
        from pcpipe.ops import fps

        rows: Array = fps.farthest_points(clouds, count, start, weights)
    else:
        from pcpipe.ops.cpu import fps as cpu_fps
        from pcpipe.ops.frames import as_float32

        rows, _ = cpu_fps.farthest_points(as_float32(clouds), count, start, weights=weights)
    return rows[0] if points.ndim == 2 else rows


def knn(
    queries: Array,
    points: Array,
    k: int,
    query_lengths: Array | None = None,
    lengths: Array | None = None,
) -> Neighbours:
    """For `queries` [..., Q, D], the k nearest of `points` [..., N, D], nearest first."""
    from pcpipe.ops import neighbours

    def search(queries: Array, clouds: Array) -> tuple[Array, Array]:
        rows = neighbours.knn(queries, clouds, k, mark=True)
        return neighbours.distances_to(queries, clouds, rows), rows

    return Neighbours(*_on_tensors(search, (queries, query_lengths), (points, lengths)))


def ball_query(
    queries: Array,
    points: Array,
    radius: float,
    k: int,
    query_lengths: Array | None = None,
    lengths: Array | None = None,
) -> Neighbours:
    """For `queries` [..., Q, D], the k lowest rows of `points` that are nearer than `radius`."""
    from pcpipe.ops import neighbours

    def search(queries: Array, clouds: Array) -> tuple[Array, Array]:
        rows = neighbours.ball_query(queries, clouds, radius, k, mark=True)
        return neighbours.distances_to(queries, clouds, rows), rows

    return Neighbours(*_on_tensors(search, (queries, query_lengths), (points, lengths)))


def interpolate(
    queries: Array,
    points: Array,
    values: Array,
    query_lengths: Array | None = None,
    lengths: Array | None = None,
) -> Array:
    """The `values` [..., N, C] of `points` at `queries`, as float32 [..., Q, C].

    Each is a mean of the three nearest points' values, weighted by the inverse of their distances.
    A query that has no neighbour gets zeros.
    """
    from pcpipe.ops.interpolation import interpolate_ragged

    inputs = (queries, query_lengths), (points, lengths), (values, None)
    return _on_tensors(lambda *tensors: [interpolate_ragged(*tensors)], *inputs)[0]


def chamfer(
    a: Array, b: Array, a_lengths: Array | None = None, b_lengths: Array | None = None
) -> Array:
    """Half the sum of the two mean nearest-point distances, for each pair of clouds."""
    from pcpipe.ops import distances

    return _on_tensors(lambda *pair: [distances.chamfer(*pair)], (a, a_lengths), (b, b_lengths))[0]


def hausdorff(
    a: Array, b: Array, a_lengths: Array | None = None, b_lengths: Array | None = None
) -> Array:
    """The largest distance from a point of either cloud to the other, for each pair."""
    from pcpipe.ops import distances

    inputs = (a, a_lengths), (b, b_lengths)
    return _on_tensors(lambda *pair: [distances.hausdorff(*pair)], *inputs)[0]


def like(values: Any, points: Array) -> Array:
    """`values` as the same kind of array as `points`, on their device."""
    if not is_tensor(points):
        return values.numpy(force=True) if is_tensor(values) else np.asarray(values)
    import torch

    if is_tensor(values):
        return values.to(points.device)
    # Torch takes no array with negative strides.
    copy = values.copy() if isinstance(values, np.ndarray) else values
    return torch.tensor(copy, device=points.device)


def whole_numbers(values: Any, name: str, points: Array) -> Array:
    """`like`, for rows and counts, which a cast from floats would change without a word."""
    values = like(values, points)
    if "int" not in str(values.dtype) and 0 not in values.shape:
        raise UsageError(f"{name} must be whole numbers, not {values.dtype}")
    return values.long() if is_tensor(values) else values.astype(np.int64, copy=False)


def with_holes(clouds: Array, lengths: Array | None) -> Array:
    """`clouds` [B, N, D] with NaN past each one's length."""
    if lengths is None:
        return clouds
    xp = _namespace(clouds)
    lengths, size = whole_numbers(lengths, "lengths", clouds), clouds.shape[1]
    if tuple(lengths.shape) != (clouds.shape[0],):
        raise UsageError(f"lengths must have shape [{clouds.shape[0]}], not {list(lengths.shape)}")
    # A graph cannot branch on values, and a GPU would have to be waited for.
    is_at_hand = xp is np or (lengths.is_cpu and not _is_traced())
    if is_at_hand and ((lengths < 0) | (lengths > size)).any():
        raise UsageError(f"lengths must be from 0 to {size}, not {lengths.tolist()}")
    is_real = xp.arange(size, device=clouds.device) < lengths[:, None]
    return xp.where(is_real[..., None], clouds, xp.nan)


def _namespace(points: Array) -> Any:
    return sys.modules["torch"] if is_tensor(points) else np


def _is_traced() -> bool:
    from pcpipe.ops.backends import is_traced

    return is_traced()


def _as_batch(points: Array) -> Array:
    if points.ndim not in (2, 3) or not points.shape[-1]:
        raise UsageError(f"points must have shape [N, D] or [B, N, D], not {list(points.shape)}")
    return points[None] if points.ndim == 2 else points


def _on_tensors(function: Callable[..., Any], *inputs: tuple[Array, Array | None]) -> list[Array]:
    """Call `function` on batches of tensors, and give its results the form of the first input."""
    import torch

    first = inputs[0][0]
    device = first if is_tensor(first) else torch.empty(0, device="cpu")
    tensors = [like(values, device) for values, _ in inputs]
    tensors = [each if each.is_floating_point() else each.double() for each in tensors]
    batches = [with_holes(_as_batch(t), pair[1]) for t, pair in zip(tensors, inputs, strict=True)]
    results = [each[0] if tensors[0].ndim == 2 else each for each in function(*batches)]
    return results if is_tensor(first) else [each.numpy(force=True) for each in results]
