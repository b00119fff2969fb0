"""Geometry kernels. The names in `__all__` are public, and are described in docs/kernels.md.

`cpu` and `frames` take numpy arrays and never import torch. `gpu` needs Triton, and is imported on
first use. The other modules take tensors and choose a kernel through `backends`. Beside each
operation stands a plain reference, which serves other devices and is the oracle in tests.

Rows that are not finite are *holes*, which the geometry skips. A ragged batch is padded with them.
"""

from pcpipe.ops.public import (
    Neighbours,
    ball_query,
    chamfer,
    farthest_points,
    hausdorff,
    interpolate,
    knn,
)

__all__ = [
    "Neighbours",
    "ball_query",
    "chamfer",
    "farthest_points",
    "hausdorff",
    "interpolate",
    "knn",
]
