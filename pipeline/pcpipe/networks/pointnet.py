"""PointNet (Qi et al., 2017): one network on every point, max pooling, and a classifier."""

import torch
from torch import Tensor, nn

from pcpipe.config.networks import PointNetConfig
from pcpipe.layers import batch_total, head, mlp, pooled_mlp
from pcpipe.layers.downsampling import Downsampler
from pcpipe.networks.base import Network, Prediction

ORTHOGONALITY_WEIGHT = 1e-3


class PointNet(Network):
    def __init__(self, config: PointNetConfig, classes: int, parts: int = 0) -> None:
        super().__init__()
        widths = config.widths
        self.align_points = Transform(3) if config.transforms else None
        self.stem = mlp((3, *widths[:2]))
        self.align_features = Transform(widths[1]) if config.transforms else None
        self.encoder = pooled_mlp(widths[1:])
        self.head = head((widths[-1], *config.head_widths, classes), config.dropout)

    def predict(
        self, points: Tensor, categories: Tensor | None = None, sampling: Downsampler | None = None
    ) -> Prediction:
        if self.align_points is None or self.align_features is None:
            return Prediction(self.head(self.encoder(self.stem(points))))
        features = self.stem(points @ self.align_points(points))
        matrix = self.align_features(features)
        skew = (matrix @ matrix.mT).float() - torch.eye(matrix.shape[1], device=matrix.device)
        penalty = ORTHOGONALITY_WEIGHT * batch_total(skew.square().sum()) / 2
        return Prediction(self.head(self.encoder(features @ matrix)), penalty)


class Transform(nn.Module):
    """Predicts a square matrix for each cloud, starting from the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(pooled_mlp((width, 64, 128, 1024)), mlp((1024, 512, 256)))
        self.entries = nn.Linear(256, width * width)
        nn.init.zeros_(self.entries.weight)
        self.entries.bias.data = torch.eye(width).flatten()

    def forward(self, features: Tensor) -> Tensor:
        return self.entries(self.encoder(features)).unflatten(1, (features.shape[2], -1))
