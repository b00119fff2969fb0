"""PCDNet (Huang et al., 2022): even seeds, each displaced to where the task needs it."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn

from pcpipe.config.methods import PCDNetConfig
from pcpipe.errors import UsageError
from pcpipe.layers import head, mlp
from pcpipe.ops.backends import is_traced, refuse_export
from pcpipe.ops.cpu.filters import sphere_points, voxel_points
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.fused.dense import dense
from pcpipe.ops.neighbours import gather
from pcpipe.samplers.learned import Proposal, SamplerNetwork
from pcpipe.samplers.projection import SoftProjection, simplification_loss

NESTED = ("fps", "random")
"""The strategies in which each resolution's seeds start with those of the one before."""


def seed_rows(strategy: str, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
    """Rows [B, M] of finite `clouds` [B, N, 3], for each ascending resolution."""
    if strategy != "fps" and torch.onnx.is_in_onnx_export():
        raise UsageError(f"{strategy} seeds have no ONNX form; train one with fps seeds")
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


ENCODER = (3, 128, 256, 256)
# Encoding in blocks bounds a large cloud's memory, and on a CPU keeps the work in the cache.
CPU_BLOCK, GPU_BLOCK = 1024, 1 << 17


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

    def settle(self, moved: Tensor, clouds: Tensor, count: int) -> Tensor:
        return self.projection(moved, clouds)

    def _displace(
        self, clouds: Tensor, pooled: Tensor, resolutions: Sequence[int]
    ) -> list[tuple[Tensor, Tensor]]:
        """Each resolution's seeds and offsets. The cloud's feature is a mean over `pooled`."""
        cloud_feature = _summed(self.cloud_encoder, pooled) / pooled.shape[1]
        seeds = [gather(clouds, r) for r in seed_rows(self.config.seeds, clouds, resolutions)]
        features = [torch.cat([own, cloud_feature], dim=1) for own in self._seed_features(seeds)]
        # All seeds share the pooled features, whose part of the first layer is thus a bias.
        biases = dense(torch.stack(features), self.fusion.weight[:, 3:], self.fusion.bias)
        # The resolutions pass through each layer together, as a call costs more than a few rows.
        hidden, done = dense(torch.cat(seeds, dim=1), self.fusion.weight[:, :3]), 0
        for size, bias in zip(resolutions, biases, strict=True):
            hidden[:, done : done + size].add_(bias[:, None])
            done += size
        moves = self.displacement(hidden.relu_()).float().split(list(resolutions), dim=1)
        return list(zip(seeds, moves, strict=True))

    def _seed_features(self, all_seeds: Sequence[Tensor]) -> Iterator[Tensor]:
        config = self.config
        # Nested seeds are encoded only once.
        shared = self.seed_encoder(all_seeds[-1]) if config.seeds in NESTED else None
        for seeds in all_seeds:
            size = seeds.shape[1]
            encoded = self.seed_encoder(seeds) if shared is None else shared[:, :size]
            # The sum over the seeds is divided by the size of the *training* clouds, so a denser
            # scan gets the same offsets. It stops growing at the largest resolution trained.
            share = min(size, config.res[-1]) / config.points if config.resolution_aware else 1
            yield encoded.sum(dim=1).float() * (share / size)


def _summed(encoder: nn.Module, points: Tensor) -> Tensor:
    if is_traced():  # A graph would keep the example's number of blocks.
        return encoder(points).sum(dim=1)
    blocks = points.split(CPU_BLOCK if points.is_cpu else GPU_BLOCK, dim=1)
    return reduce(torch.add, (encoder(block).sum(dim=1).float() for block in blocks))
