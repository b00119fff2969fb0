"""The GCD layer as a sampler of its own, trained before a frozen network or inside one."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pcpipe.config.methods import GCDConfig
from pcpipe.samplers.gcd import GCD
from pcpipe.samplers.learned import Proposal, SamplerNetwork


class GCDSampler(SamplerNetwork):
    def __init__(self, config: GCDConfig) -> None:
        super().__init__()
        self.is_inside = config.placement == "inside"
        self.layer = GCD.from_settings(config, near_fps=self.is_inside)

    @property
    def inside(self) -> GCD | None:
        return self.layer if self.is_inside else None

    def propose(self, clouds: Tensor, resolutions: Sequence[int]) -> Proposal:
        cache = self.layer.cache(clouds)
        levels = [self.layer.downsample(clouds, size, cache) for size in resolutions]
        penalties = [level.penalty for level in levels if level.penalty is not None]
        losses = {"chamfer": (1.0, torch.stack(penalties).mean())} if penalties else {}
        return Proposal([level.points for level in levels], losses)

    def generate(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """As it was trained: inside a backbone, each level came from the one above it."""
        if self.is_inside:
            return self.layer.cascade(clouds, resolutions[::-1])[::-1]
        return self.propose(clouds, resolutions).samples
