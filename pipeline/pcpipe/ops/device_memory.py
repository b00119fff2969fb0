"""Going on with smaller batches when a device runs out of memory."""

import warnings
from collections.abc import Callable
from typing import TypeVar

import torch

from pcpipe.errors import PcpipeError

T = TypeVar("T")


def within_memory(
    run: Callable[[slice], T], clouds: int, points: int, device: torch.device, size: int = 0
) -> list[T]:
    """Call `run` on slices of a batch of `clouds`, `size` at a time or else all at once.

    A slice that runs out of memory is halved, and those after it keep the smaller size. The last
    slice may reach past the end. `points` is the clouds' size, for the error if one does not fit.
    """
    results: list[T] = []
    done, size = 0, size or clouds
    while done < clouds:
        try:
            results.append(run(slice(done, done + size)))
            done += size
            continue
        except torch.OutOfMemoryError:
            size //= 2  # Leaving this block frees the tensors that the traceback holds.
        if not size:
            raise PcpipeError(
                f"a cloud of {points:,} points does not fit in the memory of {device}; "
                "free some, or use --device cpu"
            )
        warnings.warn(
            f"{device} ran out of memory, so clouds go {size} at a time; "
            "near ties may fall differently",
            stacklevel=2,
        )
    return results
