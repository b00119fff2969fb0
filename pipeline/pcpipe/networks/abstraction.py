"""Set abstraction, the stage of PointNet++ and PointNeXt."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pcpipe.layers import GroupedLayer, Layer, MaxPooledLayer, mlp, pooled_mlp
from pcpipe.layers.downsampling import Centres
from pcpipe.networks.backbone import PointSet
from pcpipe.ops.neighbours import ball_query, gather


class SetAbstraction(nn.Module):
    """Pools an MLP, whose hidden layers are half as wide as its last, over each centre's ball.

    With `residual` it is PointNeXt's: offsets are in radii, and the seed's feature is added.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        layers: int,
        radius: float,
        neighbours: int,
        residual: bool = False,
    ) -> None:
        super().__init__()
        self.radius, self.neighbours = radius, neighbours
        self.unit = radius if residual else 1.0
        self.first = GroupedLayer(inputs, outputs // 2)
        self.hidden = mlp([outputs // 2] * (layers - 1))
        self.last = MaxPooledLayer(outputs // 2, outputs, relu=False)
        self.shortcut = Layer(inputs, outputs, norm=False, relu=False) if residual else None

    def forward(self, level: PointSet, centres: Centres) -> Tensor:
        points, features = level
        k = min(self.neighbours, points.shape[1])
        rows = ball_query(centres.points, points, self.radius, k)
        groups = self.first(points / self.unit, features, centres.points / self.unit, rows)
        pooled = self.last(self.hidden(groups.flatten(0, 1))).unflatten(0, rows.shape[:2])
        if self.shortcut is not None:
            pooled = pooled + self.shortcut(gather(features, centres.seeds))
        return pooled.relu()


class GlobalAbstraction(nn.Module):
    """Pools an MLP on [position; feature] over a whole level: [B, D]."""

    def __init__(self, inputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = pooled_mlp((3 + inputs, *widths))

    def forward(self, level: PointSet) -> Tensor:
        return self.layers(torch.cat(level, dim=2))
