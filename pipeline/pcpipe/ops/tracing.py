"""Kernels under `torch.jit.trace`, `torch.export` and `torch.compile`.

A tracer cannot see into numba, and would record a kernel's result as a constant. So a kernel that
gives rows is recorded as a `torch.library` operator, and a fused layer gives way to its reference.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from pcpipe.errors import UsageError

F = TypeVar("F", bound=Callable[..., Tensor])


def is_traced() -> bool:
    return torch.jit.is_tracing() or torch.compiler.is_compiling()


def refuse_export(what: str, remedy: str) -> None:
    """Stop a trace or an export, whose graph would keep what was decided for the example."""
    if torch.jit.is_tracing() or torch.compiler.is_exporting():
        raise UsageError(f"{what} cannot be traced or exported; {remedy}")


def operator(name: str, schema: str, shape: Callable[..., tuple[int, ...]]) -> Callable[[F], F]:
    """Have tracers record a function that gives int64 rows as `torch.ops.pcpipe.<name>`.

    `shape` takes the function's arguments and gives the shape of its result. Eager calls skip the
    dispatcher. `torch.library.custom_op` is avoided, as its first call imports all of Dynamo.
    """

    def register(function: F) -> F:
        def fake(first: Tensor, *args: Any, **kwargs: Any) -> Tensor:
            return first.new_empty(shape(first, *args, **kwargs), dtype=torch.int64)

        def real(*args: Any, **kwargs: Any) -> Tensor:
            return function(*args, **kwargs).contiguous()

        torch.library.define(f"pcpipe::{name}", f"{schema} -> Tensor")
        torch.library.impl(f"pcpipe::{name}", "default", real)
        torch.library.register_fake(f"pcpipe::{name}", fake)
        recorded = getattr(torch.ops.pcpipe, name).default

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Tensor:
            if not is_traced():
                return function(*args, **kwargs)
            return recorded(*map(_argument, args), **{k: _argument(v) for k, v in kwargs.items()})

        return cast(F, call)

    return register


def _argument(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    # `torch.jit.trace` hands out sizes as scalar tensors, and an operator would freeze their value.
    if value.ndim == 0:
        refuse_export("a count that is computed from a tensor", "pass a plain int")
    return value.detach()
