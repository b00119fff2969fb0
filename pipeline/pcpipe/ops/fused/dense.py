"""A linear layer with its ReLU, at the processor's full speed."""

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops.backends import is_traced

# Torch's default float32 product on x86 leaves half the speed of an AMD processor unused.
# The operator that does better is private, so a torch without it gets the public `linear`.
_HAS_ONEDNN = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)


def dense(inputs: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """Apply `weight` [D, C] to `inputs` [..., C]. Float32 inference on a CPU is one call."""
    if (
        _HAS_ONEDNN
        and inputs.is_cpu
        and inputs.dtype == weight.dtype == torch.float32
        and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or is_traced())
    ):
        activation = "relu" if relu else "none"
        weight = weight.contiguous()  # A slice of a matrix would take a path 400 times slower.
        return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, activation, [], "")
    return dense_reference(inputs, weight, bias, relu)


def dense_reference(
    inputs: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False
) -> Tensor:
    outputs = functional.linear(inputs, weight, bias)
    return outputs.relu() if relu else outputs
