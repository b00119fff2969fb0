"""Progressive S-Net (Dovrat et al., 2019) and SampleNet (Lang et al., 2020), as baselines.

Both regress an ordered list of points from one feature of the cloud; a sample is a prefix.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pcpipe.config.methods import SampleNetConfig, SNetConfig
from pcpipe.layers import Layer, mlp, pooled_mlp
from pcpipe.samplers.learned import Proposal, SamplerNetwork
from pcpipe.samplers.projection import SoftProjection, simplification_loss


class SNet(SamplerNetwork):
    def __init__(self, config: SNetConfig) -> None:
        super().__init__()
        self.config = config
        widths, norm = (config.widths[-1], *config.decoder_widths), config.decoder_norm
        self.encoder = pooled_mlp((3, *config.widths))
        output = Layer(widths[-1], 3 * config.res[-1], norm, relu=False)
        self.decoder = nn.Sequential(*mlp(widths, norm), output)

    def forward(self, clouds: Tensor) -> Tensor:
        return self.decoder(self.encoder(clouds)).float().unflatten(1, (-1, 3))

    def propose(self, clouds: Tensor, resolutions: Sequence[int]) -> Proposal:
        generated = self(clouds)
        prefixes = [generated[:, :size] for size in resolutions]
        losses = [simplification_loss(prefix, clouds, self.config) for prefix in prefixes]
        simplification = self.config.simplification_weight, torch.stack(losses).mean()
        return Proposal(prefixes, {"simplification": simplification})

    def generate(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """Each resolution gets the whole list, so later points replace those that match twice."""
        return [self(clouds)] * len(resolutions)


class SampleNet(SNet):
    """Gives the task the generated points' soft projection onto the cloud."""

    config: SampleNetConfig

    def __init__(self, config: SampleNetConfig) -> None:
        super().__init__(config)
        self.projection = SoftProjection(config.neighbours, config.projection_temperature)

    def propose(self, clouds: Tensor, resolutions: Sequence[int]) -> Proposal:
        prefixes, losses, _ = super().propose(clouds, resolutions)
        projected = self.projection(prefixes[-1], clouds)
        losses["projection"] = self.config.projection_weight, self.projection.loss()
        return Proposal([projected[:, :size] for size in resolutions], losses)

    def settle(self, moved: Tensor, clouds: Tensor, count: int) -> Tensor:
        return self.projection(moved, clouds)
