"""The operators under `torch.ops.pyg` that PyG calls from version 2.8, in place of torch_cluster.

Clouds are packed, and `ptr` holds their first rows and then the total.
"""

import sys
from types import SimpleNamespace

import torch
from torch import Tensor

from pcpipe.compat import torch_cluster

__all__ = ["ops", "sampler"]


def fps(src: Tensor, ptr: Tensor, ratio: float = 0.5, random_start: bool = True) -> Tensor:
    return torch_cluster.fps(src, None, ratio, random_start, ptr=ptr)


def knn(
    x: Tensor,
    y: Tensor,
    ptr_x: Tensor | None = None,
    ptr_y: Tensor | None = None,
    k: int = 1,
    cosine: bool = False,
    num_workers: int = 1,
) -> Tensor:
    return torch_cluster.knn(x, y, k, _batch(ptr_x), _batch(ptr_y), cosine)


def radius(
    x: Tensor,
    y: Tensor,
    ptr_x: Tensor | None = None,
    ptr_y: Tensor | None = None,
    r: float = 1.0,
    max_num_neighbors: int = 32,
    num_workers: int = 1,
    ignore_same_index: bool = False,
) -> Tensor:
    batches = _batch(ptr_x), _batch(ptr_y)
    return torch_cluster.radius(
        x, y, r, *batches, max_num_neighbors, ignore_same_index=ignore_same_index
    )


def _batch(ptr: Tensor | None) -> Tensor | None:
    return None if ptr is None else torch.repeat_interleave(ptr.diff())


ops = SimpleNamespace(fps=fps, knn=knn, radius=radius)
# PyG reads the signature of this function as it is imported.
sampler = SimpleNamespace(neighbor_sample=lambda: None)

# Plain functions serve, since PyG only calls them. Tracers then see the kernels' own operators.
vars(torch.ops.pyg).update(vars(ops))
# If PyG was imported first, it has already noted that the operators are missing.
if flags := sys.modules.get("torch_geometric.typing"):
    vars(flags).update(WITH_FPS=True, WITH_KNN=True, WITH_RADIUS=True)
