"""Data-parallel training, in which workers that share a batch compute what one worker would."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed
from torch.autograd.function import once_differentiable
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from pcpipe import layers

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class ProcessGroup:
    """One worker's view of torch's default process group. All workers make the same calls."""

    rank: int = 0
    size: int = 1

    def share(self, count: int) -> slice:
        """This worker's part of `count` things. Parts differ by at most one."""
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def gather(self, value: T) -> list[T]:
        """Each worker's `value`, by rank."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Every worker gets all the results, in order, but computes only some."""
        for start in range(0, len(items), self.size):
            own = items[start + self.rank : start + self.rank + 1]
            for results in self.gather([function(item) for item in own]):
                yield from results

    def all_reduce(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its sum over the group."""
        self._exchange(tensors, distributed.all_reduce)

    def broadcast(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by the first worker's."""
        self._exchange(tensors, lambda message: distributed.broadcast(message, 0))

    @torch.no_grad()
    def _exchange(self, tensors: Sequence[Tensor], operation: Callable[[Tensor], object]) -> None:
        """Tensors of one kind travel as one message, as latency outweighs their size."""
        if self.size == 1:
            return
        for kind in dict.fromkeys((tensor.device, tensor.dtype) for tensor in tensors):
            alike = [tensor for tensor in tensors if (tensor.device, tensor.dtype) == kind]
            message = torch.cat([tensor.flatten() for tensor in alike])
            operation(message)
            for tensor, part in zip(alike, message.split([t.numel() for t in alike]), strict=True):
                tensor.copy_(part.view_as(tensor))


SINGLE_PROCESS = ProcessGroup()


class WholeBatch(TorchFunctionMode):
    """Stands in for each function that looks across a batch of `clouds`, whatever module calls it.

    Torch's `SyncBatchNorm` would serve neither on a CPU, nor for statistics that a layer derives
    without forming its activations.
    """

    def __init__(self, group: ProcessGroup, clouds: int) -> None:
        super().__init__()
        self.group, self.clouds, self.own = group, clouds, group.share(clouds)
        self.weight = (self.own.stop - self.own.start) / clouds
        self._stand_ins: dict[Callable[..., Any], Callable[..., Any]] = {
            functional.batch_norm: self._batch_norm,
            functional.dropout: self._dropout,
            layers.batch_moments: self.moments,
            layers.batch_total: lambda total: total / self.weight,
        }

    def __torch_function__(
        self, function: Any, types: Any, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        return self._stand_ins.get(function, function)(*arguments, **(options or {}))

    def moments(self, mean: Tensor, variance: Tensor, count: int) -> tuple[Tensor, Tensor, int]:
        """Pool the workers' means and variances, in float64 since E[x²] - E[x]² cancels badly."""
        own = torch.stack([mean.double(), variance.double() + mean.double().square()])
        mean, mean_square = _Sum.apply(own * self.weight, self.group)
        variance = (mean_square - mean.square()).clamp(min=0)
        return mean.float(), variance.float(), round(count / self.weight)

    def _batch_norm(
        self,
        inputs: Tensor,
        running_mean: Tensor | None,
        running_var: Tensor | None,
        weight: Tensor,
        bias: Tensor,
        training: bool,
        momentum: float,
        eps: float,
    ) -> Tensor:
        # A frozen network that keeps no running statistics also claims to be training.
        if not training or running_mean is None or running_var is None:
            running = running_mean, running_var
            return functional.batch_norm(inputs, *running, weight, bias, training, momentum, eps)
        with torch.no_grad():
            own = torch.batch_norm_update_stats(inputs.float(), None, None, 0)
            mean, variance, count = self.moments(*own, len(inputs))
            layers.track(running_mean, running_var, mean, variance, count, momentum)
        return _Normalised.apply(inputs, weight, bias, mean, variance, eps, count, self.group)

    def _dropout(self, inputs: Tensor, p: float, training: bool, inplace: bool) -> Tensor:
        """Workers draw the whole batch's mask from equal generators, and each uses its rows."""
        if not (training and p) or len(inputs) != self.own.stop - self.own.start:
            return functional.dropout(inputs, p, training, inplace)
        mask = functional.dropout(inputs.new_ones(self.clouds, *inputs.shape[1:]), p)
        return inputs * mask[self.own]


class _Sum(torch.autograd.Function):
    """The sum over a group. Every worker's loss depends on it, so its gradient is a sum too."""

    @staticmethod
    def forward(context: Any, values: Tensor, group: ProcessGroup) -> Tensor:
        context.group, total = group, values.clone()
        group.all_reduce([total])
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Sum.apply(gradient, context.group), None


class _Normalised(torch.autograd.Function):
    """Batch normalisation of rows [n, C], given the statistics of a group's `count` rows."""

    @staticmethod
    def forward(
        context: Any,
        rows: Tensor,
        weight: Tensor,
        bias: Tensor,
        mean: Tensor,
        variance: Tensor,
        eps: float,
        count: int,
        group: ProcessGroup,
    ) -> Tensor:
        context.save_for_backward(rows, weight, mean, variance)
        context.constants = eps, count, group
        return functional.batch_norm(rows, mean, variance, weight, bias, eps=eps)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight, mean, variance = context.saved_tensors
        eps, count, group = context.constants
        scale = (variance + eps).rsqrt()
        _, to_weight, to_bias = torch.ops.aten.native_batch_norm_backward(
            gradient, rows, weight, None, None, mean, scale, True, eps, [False, True, True]
        )
        averages = torch.stack([to_weight, to_bias]) / count
        group.all_reduce([averages])
        # With x the normalised row and g its gradient, the gradient of the row is
        # gain * (g - mean(g) - x * mean(g * x)), with means over the group. It is expanded here so
        # that x is never formed.
        gain = weight * scale
        slope = -gain * scale * averages[0]
        to_rows = torch.addcmul(-gain * averages[1] - slope * mean, rows, slope)
        return to_rows.addcmul_(gradient, gain), to_weight, to_bias, *[None] * 5
