"""PCDNet (Huang et al., 2022): FPS seeds, each displaced to where the task needs it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pcpipe.config.methods import PCDNetConfig
from pcpipe.layers import head, mlp
from pcpipe.ops.dense import dense
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.neighbours import gather
from pcpipe.samplers.learned import Proposal, SamplerNetwork
from pcpipe.samplers.projection import SoftProjection, simplification_loss

ENCODER = (3, 128, 256, 256)
BLOCK_POINTS = 2048  # Encoded at once, which bounds the memory that a large cloud needs.


class PCDNet(SamplerNetwork):
    def __init__(self, config: PCDNetConfig) -> None:
        super().__init__()
        self.config = config
        self.cloud_encoder = mlp(ENCODER, norm=False)
        self.seed_encoder = mlp(ENCODER, norm=False)
        self.fusion = nn.Linear(3 + 2 * ENCODER[-1], 128)
        self.displacement = head((128, 128, 3), norm=False)
        self.projection = SoftProjection(config.neighbours, config.projection_temperature)
        self._initialise()

    @torch.no_grad()
    def _initialise(self) -> None:
        is_spread = self.config.initialisation == "spread"
        layers = [module for module in self.modules() if isinstance(module, nn.Linear)]
        for layer in layers:
            (nn.init.kaiming_normal_ if is_spread else nn.init.xavier_uniform_)(layer.weight)
            layer.bias.zero_()
        if not is_spread:
            return
        # Without biases, every ReLU would bend at the origin, and all shapes would pool alike.
        for layer in (layer for layer in layers if layer.in_features == 3):
            layer.weight.normal_(std=1.2)
            layer.bias.uniform_(-1.4, 0.6)
        self.fusion.weight[:, :3].normal_(std=1.2)
        layers[-1].weight.mul_(0.02)

    def propose(self, clouds: Tensor, resolution: int) -> Proposal:
        config = self.config
        seeds = gather(clouds, farthest_points(clouds, resolution))
        cloud_feature = _summed(self.cloud_encoder, subset := clouds[:, : config.pooled_points])
        seed_sum = _summed(self.seed_encoder, seeds)
        moves = self._moves(seeds, seed_sum, cloud_feature / subset.shape[1])
        projected = self.projection(seeds + moves, clouds)
        coverage = config.coverage_weight + config.coverage_weight_per_point * resolution
        simplification = simplification_loss(projected, clouds, config.worst_gap_weight, coverage)
        losses = {
            "simplification": (config.simplification_weight, simplification),
            "projection": (config.projection_weight, self.projection.loss()),
            "move": (config.move_weight, torch.linalg.vector_norm(moves, dim=2).mean()),
        }
        return Proposal(projected, losses)

    def generate(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        cloud_feature = _summed(self.cloud_encoder, clouds) / clouds.shape[1]
        seeds = gather(clouds, farthest_points(clouds, resolutions[-1]))
        # Each resolution's seeds are a prefix of the next one's, so each is encoded only once.
        generated, seed_sum, encoded = [], torch.zeros_like(cloud_feature), 0
        for size in resolutions:
            seed_sum = seed_sum + _summed(self.seed_encoder, seeds[:, encoded:size])
            generated.append(
                seeds[:, :size] + self._moves(seeds[:, :size], seed_sum, cloud_feature)
            )
            encoded = size
        return generated

    def _moves(self, seeds: Tensor, seed_sum: Tensor, cloud_feature: Tensor) -> Tensor:
        # The sum over the seeds, divided by the size of the *training* clouds, so that a denser
        # scan of a shape gets the same moves. It stops growing where training stopped.
        config, size = self.config, seeds.shape[1]
        share = min(size, config.res[-1]) / config.points if config.resolution_aware else 1
        pooled = torch.cat([seed_sum * (share / size), cloud_feature], dim=1)
        # All seeds share the pooled features, whose part of the first layer is thus a bias.
        bias = dense(pooled, self.fusion.weight[:, 3:], self.fusion.bias)
        hidden = dense(seeds, self.fusion.weight[:, :3]) + bias[:, None]
        return self.displacement(hidden.relu_()).float()


def _summed(encoder: nn.Module, points: Tensor) -> Tensor:
    blocks = points.split(BLOCK_POINTS, dim=1)
    return torch.stack([encoder(block).sum(dim=1) for block in blocks]).sum(dim=0).float()
