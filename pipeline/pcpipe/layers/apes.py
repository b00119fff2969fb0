"""APES (Wu et al., 2023): keeps the points that attention marks as edges."""

from typing import Literal

import torch
from torch import Tensor, nn

from pcpipe.layers import full_precision
from pcpipe.layers.downsampling import Centres
from pcpipe.ops.neighbours import gather

WIDTH = 128
NEIGHBOURS = 32


class EdgeSampling(nn.Module):
    """One level's layer, for points with `channels` features.

    Selection has no gradient. The layer learns because each kept point's attention output is
    added to its feature.
    """

    def __init__(self, channels: int, attention: Literal["global", "local"] = "global") -> None:
        super().__init__()
        self.attention = attention
        self.embed = nn.Linear(channels, WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.output = nn.Linear(WIDTH, channels)

    def forward(self, points: Tensor, features: Tensor, count: int) -> Centres:
        embedded = self.embed(features)
        queries, keys, values = self.project(embedded).chunk(3, dim=2)
        # Products with every key cost less than gathering each point's neighbours' keys.
        logits = (queries @ keys.mT).float() / WIDTH**0.5
        if self.attention == "global":
            weights = logits.softmax(dim=2)
            scores = weights.sum(dim=1)
        else:
            # Subtracting the centre's key shifts a row of logits as a whole, which softmax ignores.
            rows = _nearest_in_feature_space(embedded)
            local = logits.gather(2, rows).softmax(dim=2)
            weights = torch.zeros_like(logits).scatter(2, rows, local)
            scores = local.detach().std(dim=2, correction=0)
        seeds = scores.argsort(dim=1, descending=True, stable=True)[:, :count]
        attended = gather(weights, seeds) @ values
        if self.attention == "local":
            attended = attended - gather(values, seeds)
        revised = gather(features, seeds) + self.output(attended)
        return Centres(gather(points, seeds), seeds, seed_features=revised)


@torch.no_grad()
def _nearest_in_feature_space(features: Tensor) -> Tensor:
    with full_precision(features):
        distances = torch.cdist(features.float(), features.float())
    return distances.topk(min(NEIGHBOURS, features.shape[1]), largest=False).indices
