"""PCDNet (Huang et al., 2022): even seeds, each displaced to where the task needs it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pcpipe.config.methods import PCDNetConfig
from pcpipe.layers import head, mlp
from pcpipe.ops.dense import dense
from pcpipe.ops.neighbours import gather
from pcpipe.ops.seeds import NESTED, seed_rows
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

    def propose(self, clouds: Tensor, resolutions: Sequence[int]) -> Proposal:
        config = self.config
        moves = self._displace(clouds, clouds[:, : config.pooled_points], resolutions)
        samples = [self.projection(seeds + move, clouds) for seeds, move in moves]
        simplifications = [simplification_loss(sample, clouds, config) for sample in samples]
        lengths = [torch.linalg.vector_norm(move, dim=2).mean() for _, move in moves]
        losses = {
            "simplification": (config.simplification_weight, torch.stack(simplifications).mean()),
            "projection": (config.projection_weight, self.projection.loss()),
            "move": (config.move_weight, torch.stack(lengths).mean()),
        }
        return Proposal(samples, losses)

    def generate(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        return [seeds + move for seeds, move in self._displace(clouds, clouds, resolutions)]

    def settle(self, moved: Tensor, clouds: Tensor) -> Tensor:
        return self.projection(moved, clouds)

    def _displace(
        self, clouds: Tensor, pooled: Tensor, resolutions: Sequence[int]
    ) -> list[tuple[Tensor, Tensor]]:
        """Each resolution's seeds and their moves. The cloud's feature is a mean over `pooled`."""
        cloud_feature = _summed(self.cloud_encoder, pooled) / pooled.shape[1]
        displaced, known_sum, known = [], torch.zeros_like(cloud_feature), 0
        for rows in seed_rows(self.config.seeds, clouds, resolutions):
            seeds = gather(clouds, rows)
            seed_sum = known_sum + _summed(self.seed_encoder, seeds[:, known:])
            displaced.append((seeds, self._moves(seeds, seed_sum, cloud_feature)))
            if self.config.seeds in NESTED:  # Then each seed is encoded only once.
                known_sum, known = seed_sum, rows.shape[1]
        return displaced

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
