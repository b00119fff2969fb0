"""PointASNL's adaptive sampling (Yan et al., 2020): attention shifts each FPS seed."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pcpipe.layers import Layer
from pcpipe.layers.downsampling import Centres
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.neighbours import gather, padded_knn

NEIGHBOURS = 12


class AdaptiveSampling(nn.Module):
    """One level's layer, for points with `channels` features."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        width = max(32, channels // 2)
        self.project = Layer(3 + channels, 3 * width, relu=False)
        self.logits = nn.Sequential(Layer(width, 32), Layer(32, 1 + channels, relu=False))

    def forward(self, points: Tensor, features: Tensor, count: int) -> Centres:
        seeds = farthest_points(points, count)
        origins = gather(points, seeds)
        rows = padded_knn(origins, points, NEIGHBOURS)
        offsets, grouped = gather(points, rows) - origins[:, :, None], gather(features, rows)
        queries, keys, values = self.project(torch.cat([offsets, grouped], dim=3)).chunk(3, dim=3)
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        weights = self.logits(attended).float().softmax(dim=2)
        moved = origins + (weights[..., :1] * offsets).sum(dim=2)
        return Centres(moved, seeds, seed_features=(weights[..., 1:] * grouped).sum(dim=2))
