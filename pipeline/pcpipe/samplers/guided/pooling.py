"""Finding the global max-pooling of any network, by watching the torch functions that it calls."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from pcpipe.ops.fused.dense import dense
from pcpipe.ops.fused.pooling import linear_max
from pcpipe.tasks.channels import channel_count
from pcpipe.tasks.task import Task

_ATEN = torch.ops.aten
_POOLS = {
    linear_max,
    *(torch.max, torch.amax, Tensor.max, Tensor.amax, _ATEN.max.dim, _ATEN.amax.default),
    *(functional.max_pool1d, functional.adaptive_max_pool1d, torch.max_pool1d),
    *(functional.max_pool2d, functional.adaptive_max_pool2d),
}
# PyG and Pointcept pack a batch's points along one axis, and pool them with these. They go by name,
# as torch_scatter may be absent. Each has the place and keyword of its features.
_PACKED_POOLS = {
    **dict.fromkeys(("scatter_reduce", "scatter_reduce_"), (3, "src")),
    **dict.fromkeys(("index_reduce", "index_reduce_"), (3, "source")),
    **dict.fromkeys(("scatter_max", "segment_max_csr", "segment_max_coo"), (0, "src")),
    "segment_reduce": (0, "data"),
}
PACKED = 0
"""The `Pooling.axis` of packed points."""


def _pooled_input(function: Callable[..., Any], args: Any, kwargs: Any) -> Tensor | None:
    """What a call takes the maximum of, if it is a max-pooling."""
    if function in _POOLS:
        return args[0] if args else None
    name = getattr(function, "__name__", "")
    if name not in _PACKED_POOLS:
        return None
    words = [name, *(each for each in (*args, *kwargs.values()) if isinstance(each, str))]
    if not any("max" in word for word in words):
        return None
    place, keyword = _PACKED_POOLS[name]
    return args[place] if place < len(args) else kwargs.get(keyword)


class Pooling(NamedTuple):
    number: int
    """Its place among a forward pass's poolings, from 1."""
    axis: int
    """The axis of its input that runs over the points."""


class PoolingHook(TorchFunctionMode):
    """Counts the poolings that run in this thread while it is entered, and acts on one."""

    def __init__(self, pooling: Pooling | None = None) -> None:
        """Without a `pooling`, it acts on all."""
        super().__init__()
        self.pooling, self._count = pooling, 0

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        if (given := _pooled_input(function, args, kwargs or {})) is None:
            return result
        self._count += 1
        pooled = result if isinstance(result, Tensor) else result[0]
        if self.pooling is None or self.pooling.number == self._count:
            pooled = self.on_pooling(given, args[1] if function is linear_max else None, pooled)
        return pooled if isinstance(result, Tensor) else type(result)((pooled, *result[1:]))

    def on_pooling(self, given: Tensor, weight: Tensor | None, pooled: Tensor) -> Tensor:
        """`pooled` is a maximum over `given`, or over its product with `weight`."""
        raise NotImplementedError


class FeatureHook(PoolingHook):
    """Keeps what went into the last pooling over all of a cloud's `size` points."""

    def __init__(self, size: int, pooling: Pooling | None = None) -> None:
        super().__init__(pooling)
        self._size = size
        self.found: Pooling | None = None
        self.features: Tensor | None = None
        """[N, D] the features of the batch's first cloud."""

    def on_pooling(self, given: Tensor, weight: Tensor | None, pooled: Tensor) -> Tensor:
        if pooled.ndim == 2 and given.shape == (self._size * len(pooled), pooled.shape[1]):
            self.found, self.features = Pooling(self._count, PACKED), given[: self._size].float()
            return pooled
        if not (pooled.ndim > 1 and self._size in given.shape[1:]):
            return pooled
        features = given[:1] if weight is None else dense(given[:1], weight)
        axis = self.pooling.axis if self.pooling else features.shape.index(self._size, 1)
        is_over_points = features.shape[axis : axis + 1] == (self._size,)
        if is_over_points and features.numel() == self._size * math.prod(pooled.shape[1:]):
            self.found = Pooling(self._count, axis)
            self.features = features[0].movedim(axis - 1, 0).flatten(1).float()
        return pooled


class GradientHook(PoolingHook):
    """Starts a graph at the pooled features, so that only the layers after them are recorded.

    Enter it under `no_grad`, which also restores the mode afterwards.
    """

    pooled: Tensor

    def on_pooling(self, given: Tensor, weight: Tensor | None, pooled: Tensor) -> Tensor:
        torch.set_grad_enabled(True)
        self.pooled = pooled.detach().requires_grad_()
        return self.pooled.clone()  # The network may change its copy in place.


PROBE_POINTS = 257  # No layer has this many channels, so this size marks the points' axis.
FEW_POINTS = 7


@torch.no_grad()
def find_pooling(task: Task, fewest: int) -> tuple[Pooling | None, bool]:
    """The last max-pooling over all points, if it is there at any size and feeds the output.

    Also says whether the network is pointwise: as in a plain PointNet, a point's features depend on
    no other point, and reach the output only through that pooling. `fewest` is the size up to which
    the network repeats a smaller cloud.
    """
    size, generator = PROBE_POINTS + fewest, torch.Generator().manual_seed(0)
    shape = (2, size, 3 + channel_count(task.config))
    first, second = torch.rand(shape, generator=generator, dtype=torch.float32).to(task.device)
    second[0], second[1:] = first[0], -second[1:]  # Only the first point is the same.
    pooling, here = _pooled(task, first)
    if pooling is None or here is None:
        return None, False
    # A loop over the points would run another number of poolings before that one.
    _, there = _pooled(task, second, pooling)
    _, of_few = _pooled(task, first[: max(fewest, FEW_POINTS)], pooling)
    if there is None or of_few is None or of_few.shape[1] != here.shape[1]:
        return None, False
    feeds_output, is_bypassed = _paths_to_output(task, first[: max(fewest, FEW_POINTS)], pooling)
    if not feeds_output:
        return None, False
    return pooling, not is_bypassed and torch.allclose(here[0], there[0], 1e-3, 1e-4)


def _pooled(
    task: Task, cloud: Tensor, pooling: Pooling | None = None
) -> tuple[Pooling | None, Tensor | None]:
    with FeatureHook(len(cloud), pooling) as hook:
        task.network(cloud[None])
    return hook.found, hook.features


@torch.enable_grad()
def _paths_to_output(task: Task, cloud: Tensor, pooling: Pooling) -> tuple[bool, bool]:
    """Whether the output depends on the pooled features, and on the points in another way too."""
    cloud = cloud.clone().requires_grad_()
    with GradientHook(pooling) as hook:
        total = task.network(cloud[None]).sin().sum()
    if not total.requires_grad:
        return False, False
    to_pooled, to_cloud = torch.autograd.grad(total, [hook.pooled, cloud], allow_unused=True)
    return to_pooled is not None, to_cloud is not None and bool(to_cloud[:, :3].any())
