"""The even samples that learned samplers start from."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from pcpipe.ops.cpu_filters import sphere_points, voxel_points
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.tracing import refuse_export

NESTED = ("fps", "random")
"""The strategies in which each resolution's seeds start with those of the one before."""


def seed_rows(strategy: str, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
    """Rows [B, M] of finite `clouds` [B, N, 3], for each ascending resolution."""
    if strategy == "fps":
        order = farthest_points(clouds, resolutions[-1], known_finite=True)
    elif strategy == "random":  # One fixed draw: training shuffles the points anyway.
        drawn = np.random.default_rng(0).permutation(clouds.shape[1])
        order = torch.from_numpy(drawn).to(clouds.device).expand(len(clouds), -1)
    else:
        refuse_export(f"a network with {strategy} seeds", "train one with fps seeds")
        choose = voxel_points if strategy == "voxel" else sphere_points
        arrays = clouds.numpy(force=True)
        chosen = (np.stack([choose(cloud, size) for cloud in arrays]) for size in resolutions)
        return [torch.from_numpy(rows).to(clouds.device) for rows in chosen]
    return [order[:, :size] for size in resolutions]
