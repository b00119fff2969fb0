"""Ways to pass a gradient through the choice of real points.

SampleNet's soft projection (Lang et al., 2020), which PCDNet builds on, blends them. Snapping gives
the task network the very points that it will be given later.
"""

import torch
from torch import Tensor, nn

from pcpipe.config.methods import SimplificationSettings
from pcpipe.ops.distances import squared_nearest_distances
from pcpipe.ops.neighbours import gather, knn

MIN_TEMPERATURE = 0.01


class SoftProjection(nn.Module):
    """Replaces each point by a blend of its nearest real ones, sharper as the temperature falls."""

    def __init__(self, neighbours: int, temperature: float) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.temperature = nn.Parameter(torch.tensor(temperature))

    def loss(self) -> Tensor:
        """The squared temperature."""
        return self.temperature.square().clamp(min=MIN_TEMPERATURE**2)

    def forward(self, points: Tensor, clouds: Tensor) -> Tensor:
        near = gather(clouds, knn(points, clouds, min(self.neighbours, clouds.shape[1])))
        near = near.permute(3, 2, 0, 1).contiguous()  # Reductions over short last axes are slow.
        squared = (near - points.permute(2, 0, 1)[:, None]).square().sum(dim=0)
        return (near * (-squared / self.loss()).softmax(dim=0)).sum(dim=1).permute(1, 2, 0)


def snap(points: Tensor, clouds: Tensor, share: float = 1.0) -> tuple[Tensor, Tensor]:
    """The nearest real points, which pass their gradient straight through to `points` [B, M, 3].

    Also gives the mean squared distance to them, a loss without which `points` drift off the cloud.
    With a `share` below one, the points go only that part of the way.
    """
    nearest, fixed = gather(clouds, knn(points, clouds, 1)[..., 0]), points.detach()
    # The values are exact, so that rounding cannot decide which of two repeats wins a max pool.
    snapped = fixed.lerp(nearest, share) + (points - fixed)
    return snapped, (points - nearest).square().sum(dim=2).mean()


def simplification_loss(sample: Tensor, clouds: Tensor, settings: SimplificationSettings) -> Tensor:
    """S-Net's loss, which keeps `sample` [B, M, 3] on the cloud and spread over it.

    In squared nearest-point distances, it is the mean from sample to cloud, plus beta times their
    maximum, plus (gamma + delta * M) times the mean from cloud to sample.
    """
    strays = squared_nearest_distances(sample, clouds)
    uncovered = squared_nearest_distances(clouds, sample)
    coverage = settings.coverage_weight + settings.coverage_weight_per_point * sample.shape[1]
    worst = settings.worst_gap_weight * strays.amax(dim=1).mean()
    return strays.mean() + worst + coverage * uncovered.mean()
