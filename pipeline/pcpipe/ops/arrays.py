"""Handing tensors to kernels. Numba has no bfloat16, so activations travel as their bits."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pcpipe.errors import UsageError
from pcpipe.ops.jit import inlined
from pcpipe.ops.tracing import is_traced


def suits_kernels(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype == torch.float32 and not is_traced()


def as_points(clouds: Tensor) -> Tensor:
    """Contiguous float32 [B, N, 3]. Kernels check no bounds, so the shape is checked here."""
    if clouds.ndim != 3 or clouds.shape[2] != 3:
        raise UsageError(f"clouds must have shape [B, N, 3], not {list(clouds.shape)}")
    return clouds.detach().float().contiguous()


def as_array(tensor: Tensor) -> np.ndarray:
    """Shares the memory of a contiguous tensor, so a kernel can fill it."""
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
