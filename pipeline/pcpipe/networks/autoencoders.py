"""Autoencoders: a PointNet encoder, and two ways from its code back to a cloud."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pcpipe.config.networks import AutoencoderConfig, DenseAutoencoderConfig, FoldingNetConfig
from pcpipe.layers import ConditionedLinear, CoordinateLayer, mlp, pooled_mlp
from pcpipe.layers.downsampling import Downsampler
from pcpipe.networks.base import Network, Prediction


class Autoencoder(Network):
    def __init__(self, config: AutoencoderConfig, decoder: nn.Module) -> None:
        super().__init__()
        self.encoder = pooled_mlp((3, *config.widths))
        self.decoder = decoder

    def predict(
        self, points: Tensor, categories: Tensor | None = None, sampling: Downsampler | None = None
    ) -> Prediction:
        return Prediction(self.decoder(self.encoder(points)))


class DenseAutoencoder(Autoencoder):
    """Regresses all coordinates at once (Achlioptas et al., 2018)."""

    def __init__(self, config: DenseAutoencoderConfig, classes: int, parts: int) -> None:
        decoder = nn.Sequential(
            mlp((config.widths[-1], *config.decoder_widths), norm=False),
            CoordinateLayer(config.decoder_widths[-1], 3 * config.output_points),
            nn.Unflatten(1, (config.output_points, 3)),
        )
        super().__init__(config, decoder)


class FoldingNet(Autoencoder):
    def __init__(self, config: FoldingNetConfig, classes: int, parts: int) -> None:
        super().__init__(config, FoldingDecoder(config))


class FoldingDecoder(nn.Module):
    """Bends a square grid into the shape, in two folds (Yang et al., 2018)."""

    grid: Tensor

    def __init__(self, config: FoldingNetConfig) -> None:
        super().__init__()
        side = torch.linspace(-1, 1, config.grid)
        self.register_buffer("grid", torch.cartesian_prod(side, side)[None], persistent=False)
        self.first = _Fold(2, config.widths[-1], config.decoder_widths)
        self.second = _Fold(3, config.widths[-1], config.decoder_widths)

    def forward(self, code: Tensor) -> Tensor:
        return self.second(self.first(self.grid, code), code)


class _Fold(nn.Module):
    def __init__(self, coordinates: int, code: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.input = ConditionedLinear(coordinates, code, widths[0])
        self.rest = nn.Sequential(mlp(widths, norm=False), CoordinateLayer(widths[-1], 3))

    def forward(self, points: Tensor, code: Tensor) -> Tensor:
        return self.rest(self.input(points, code).relu_())
