"""A U-Net for scenes, in metres, that serves at any density.

Its stages pool each centre's nearest points rather than a ball, so their reach grows as a scene is
thinned. It reads offsets and heights, never positions, so a window may lie anywhere.
"""

import torch
from torch import Tensor, nn

from pcpipe.config.networks import SceneNetConfig
from pcpipe.layers import GroupedLayer, Layer, MaxPooledLayer, full_precision, head
from pcpipe.layers.downsampling import Centres
from pcpipe.networks.backbone import Backbone, PointSet, Propagation, propagate
from pcpipe.ops.neighbours import gather, padded_knn

GROUND_CELLS = (1.0, 4.0, 16.0)  # In metres. A cell's lowest point stands for the ground.
HEIGHT_UNIT = 0.25  # In metres. Heights are linear below about this, and logarithmic above.
SHAPE_FEATURES = 8
TINY_AREA = 1e-6  # In square metres. It keeps the shape of coincident points finite.


class SceneNet(Backbone):
    """Takes windows [B, N, 3 + C]: points in metres with z up, each followed by its attributes."""

    def __init__(self, config: SceneNetConfig, classes: int, parts: int) -> None:
        sizes = zip(config.stage_inputs, config.widths, config.neighbours, strict=True)
        super().__init__(config, (_Stage(*each) for each in sizes))
        self.is_intensity = config.is_intensity
        inputs = len(GROUND_CELLS) + len(self.is_intensity)
        self.scale = nn.BatchNorm1d(inputs, affine=False)
        self.stem = Layer(inputs, config.stem_width)
        coarse, fine = config.widths[:0:-1], config.widths[-2::-1]
        self.decoder = nn.ModuleList(
            Propagation(a, b, b, Layer(b, b)) for a, b in zip(coarse, fine, strict=True)
        )
        self.head = head((config.widths[0], *config.head_widths, parts), config.dropout)

    def embed(self, points: Tensor) -> Tensor:
        heights = [heights_above_ground(points, side) / HEIGHT_UNIT for side in GROUND_CELLS]
        # Scanners' intensities differ by factors of 50 and more, so each is taken relative to the
        # window's mean.
        attributes = points[..., 3:]
        means = attributes.abs().mean(dim=1, keepdim=True)
        is_relative = points.new_tensor(self.is_intensity, dtype=torch.bool) & (means > 0)
        attributes = attributes / means.where(is_relative, 1)
        # Attributes come on any scale, and with long tails, which asinh tames as it does heights.
        features = torch.cat([torch.stack(heights, dim=2), attributes], dim=2).asinh()
        return self.stem(self.scale(features.flatten(0, 1)).view_as(features))

    def decode(self, levels: list[PointSet], categories: Tensor | None) -> Tensor:
        # The first stage keeps every point, so the way back ends there.
        return self.head(propagate(self.decoder, levels[-1], levels[1:-1]).features)


class _Stage(nn.Module):
    """Joins an edge convolution over each centre's neighbours, their shape, and its own feature."""

    def __init__(self, inputs: int, outputs: int, neighbours: int) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.edges = GroupedLayer(inputs, outputs // 2)
        self.pool = MaxPooledLayer(outputs // 2, outputs)
        self.shape = Layer(SHAPE_FEATURES, outputs // 2)
        self.join = Layer(outputs + outputs // 2 + inputs, outputs)

    def forward(self, level: PointSet, centres: Centres) -> Tensor:
        rows = padded_knn(centres.points, level.points, self.neighbours)
        edges = self.edges(*level, centres.points, rows)
        pooled = self.pool(edges.flatten(0, 1)).unflatten(0, rows.shape[:2])
        shape = self.shape(local_shape(gather(level.points, rows), centres.points))
        own = gather(level.features, centres.seeds)
        return self.join(torch.cat([pooled.to(shape.dtype), shape, own], dim=2))


def heights_above_ground(points: Tensor, side: float) -> Tensor:
    """[B, N] how far each point is above the lowest one in its square cell."""
    cells = (points[..., :2].detach() / side).floor().long()
    cells = cells - cells.amin(dim=1, keepdim=True)
    extent = cells.max() + 1
    windows = torch.arange(len(points), device=points.device)[:, None]
    keys = (windows * extent + cells[..., 0]) * extent + cells[..., 1]
    occupied, cell_of = keys.unique(return_inverse=True)
    z = points[..., 2]
    lowest = z.new_full(occupied.shape, torch.inf)
    return z - lowest.scatter_reduce(0, cell_of.flatten(), z.detach().flatten(), "amin")[cell_of]


def local_shape(groups: Tensor, centres: Tensor) -> Tensor:
    """[B, M, 8] the size, form and tilt of `groups` [B, M, K, 3], whichever way they face.

    With S the covariance over its trace, tr(S²) and tr(S³) fix the eigenvalues that tell lines from
    planes and volumes, and the zz entries of S and S² fix the tilt. No eigenvector is needed.
    """
    with full_precision(groups):
        mean = groups.mean(dim=2)
        centred = groups - mean[:, :, None]
        covariance = centred.mT @ centred / groups.shape[2]
        size = covariance.diagonal(dim1=2, dim2=3).sum(dim=2) + TINY_AREA
        spread = covariance / size[..., None, None]
        square = spread @ spread
        offset = (centres - mean) * size.rsqrt()[..., None]
        features = (
            size.log() / 4,
            square.diagonal(dim1=2, dim2=3).sum(dim=2),
            (square * spread).sum(dim=(2, 3)),
            spread[..., 2, 2],
            (spread[..., 2, 2] + 1e-4).sqrt(),  # This opens up the range that kerbs and grass span.
            square[..., 2, 2],
            offset[..., 2] / 2,
            offset.square().sum(dim=2).log1p(),
        )
        return torch.stack(features, dim=2)
