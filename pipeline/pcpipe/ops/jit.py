"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use, and keep the machine code for later processes.

    Kernels are serial and release the GIL. Callers parallelise with threads or Ray, and forked
    DataLoader workers stay safe. There is no fastmath, so ties break alike on every machine.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package nor the user's cache folder is writable.
        return cast(F, numba.njit(**options)(function))


def inlined(function: F) -> F:
    """Compile a helper of a hot loop into its callers. It must not allocate arrays."""
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(F, numba.njit(**options)(function))


def as_kernel_input(array: np.ndarray, dtype: type) -> np.ndarray:
    """A contiguous, read-only view or copy, so that one compiled signature serves every caller."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view
