"""Which implementation of an operation serves a tensor, eagerly and under torch's tracers.

A tracer cannot see into numba, and would record a kernel's result as a constant. So a kernel that
gives rows is recorded as a `torch.library` operator, and a fused layer gives way to its reference.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, Literal, TypeVar, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.errors import UsageError
from pcpipe.ops.jit import inlined

F = TypeVar("F", bound=Callable[..., Tensor])
Backend = Literal["numba", "triton", "reference"]

OLDEST_GPU = (8, 0)  # The lowest compute capability that Triton supports.

_forced: ContextVar[Backend | None] = ContextVar("backend", default=None)
_decomposing = ContextVar("decomposing", default=False)


def is_traced() -> bool:
    return torch.compiler.is_compiling() or torch.jit.is_tracing() or _decomposing.get()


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
            with _holding(_decomposing, False):
                return function(*args, **kwargs).contiguous()

        torch.library.define(f"pcpipe::{name}", f"{schema} -> Tensor")
        torch.library.impl(f"pcpipe::{name}", "default", real)
        torch.library.register_fake(f"pcpipe::{name}", fake)
        recorded = getattr(torch.ops.pcpipe, name).default

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Tensor:
            if not is_traced():
                return function(*args, **kwargs)
            return recorded(*map(_argument, args), **{k: _argument(v) for k, v in kwargs.items()})

        return cast(F, call)

    return register


def composite(name: str, schema: str) -> Callable[[F], F]:
    """Offer a differentiable function of other operators as `torch.ops.pcpipe.<name>` too."""

    def register(function: F) -> F:
        def decomposed(*args: Any) -> Tensor:
            # The dispatcher may pass fake tensors, which only operators and references can take.
            with _holding(_decomposing, True):
                return function(*args)

        torch.library.define(f"pcpipe::{name}", f"{schema} -> Tensor")
        torch.library.impl(f"pcpipe::{name}", "CompositeImplicitAutograd", decomposed)
        return function

    return register


def _argument(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    # `torch.jit.trace` hands out sizes as scalar tensors, and an operator would freeze their value.
    if value.ndim == 0:
        refuse_export("a count that is computed from a tensor", "pass a plain int")
    return value.detach()


def suits_kernels(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype == torch.float32 and not is_traced()


def as_points(clouds: Tensor) -> Tensor:
    """`clouds` [B, N, D] with zeros added up to three axes. Kernels check no shapes themselves."""
    if clouds.ndim != 3 or not clouds.shape[2]:
        raise UsageError(f"clouds must have shape [B, N, D], not {list(clouds.shape)}")
    missing = 3 - clouds.shape[2]
    return functional.pad(clouds.detach(), (0, missing)) if missing > 0 else clouds.detach()


def as_array(tensor: Tensor) -> np.ndarray:
    """The tensor as an array. A contiguous one shares its memory, so a kernel can fill it."""
    return tensor.detach().contiguous().numpy()


def as_bits(tensor: Tensor) -> np.ndarray:
    """A bfloat16 tensor as int16, or a float32 one as int32. Others are copied to float32 first."""
    if tensor.dtype == torch.bfloat16:
        return as_array(tensor.detach().view(torch.int16))
    return as_array(tensor.detach().float().view(torch.int32))


@inlined
def from_bits(bits: Any, array: np.ndarray) -> Any:
    """The value of an element of an `as_bits` array. A bfloat16 is the top half of a float32."""
    return np.int32(np.int32(bits) << _missing_bits(array)).view(np.float32)


@inlined
def to_bits(value: Any, array: np.ndarray) -> Any:
    """The nearest element of an `as_bits` array to a float32."""
    missing = _missing_bits(array)
    return np.int32(np.float32(value).view(np.int32) + ((1 << missing) >> 1)) >> missing


@inlined
def _missing_bits(array: np.ndarray) -> int:
    return 32 - np.iinfo(array.dtype).bits


def backend(tensor: Tensor) -> Backend:
    """The implementation for `tensor`'s device. Triton's kernels take only three dimensions."""
    if chosen := _forced.get():
        return chosen
    if tensor.is_cpu:
        return "numba"
    return "triton" if tensor.is_cuda and runs_triton(tensor.device) else "reference"


def forced(choice: Backend) -> AbstractContextManager[None]:
    """Override the choice in this thread. Triton takes CPU tensors under `TRITON_INTERPRET=1`."""
    return _holding(_forced, choice)


@contextmanager
def _holding(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@cache
def runs_triton(device: torch.device) -> bool:
    """Whether the Triton kernels can run on this GPU. If they cannot, it warns once."""
    try:
        import triton

        if (capability := torch.cuda.get_device_capability(device)) < OLDEST_GPU:
            raise RuntimeError(f"compute capability {capability} is below {OLDEST_GPU}")
        triton.runtime.driver.active.get_current_target()  # Its first use needs a C compiler.
    except Exception as error:
        warnings.warn(
            f"sampling on {device} uses plain PyTorch, which is slow: the kernels need triton, "
            f"a C compiler and Python's headers ({error})",
            stacklevel=2,
        )
        return False
    return True
