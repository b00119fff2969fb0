"""Running a network on many clouds, so that none's result depends on the others."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from pcpipe.ops.device_memory import within_memory
from pcpipe.ops.modes import standard_modes

MOST_CLOUDS = 64
MOST_POINTS = 1 << 17  # PCDNet's activations for these take about 400 MB.

Run = Callable[[Tensor], Sequence[Tensor]]


def keep_freed_memory() -> None:
    """Stop glibc from returning activations to the system, only to fault them in for each cloud.

    It keeps up to twice the largest block that it has freed, so one untouched block is enough.
    """
    np.empty(16 << 20, np.uint8)


def batch_size(points: int) -> int:
    """For a GPU, and clouds of this many points."""
    return max(1, min(MOST_CLOUDS, MOST_POINTS // points))


def in_fixed_batches(run: Run, clouds: Tensor, size: int, device: torch.device) -> list[Tensor]:
    """Join what `run` gives on `device` for `clouds` [B, N, 3], `size` at a time.

    Matrix products round differently for different shapes, so a short batch is filled with copies.
    """

    def padded(part: slice) -> Sequence[Tensor]:
        batch = clouds[part].to(device)
        count, wanted = len(batch), part.stop - part.start
        if count == wanted:
            return run(batch)
        batch = torch.cat([batch, batch[-1:].expand(wanted - count, -1, -1)])
        return [result[:count] for result in run(batch)]

    with standard_modes(device):
        parts = within_memory(padded, len(clouds), clouds.shape[1], device, size)
        return [torch.cat(results) for results in zip(*parts, strict=True)]
