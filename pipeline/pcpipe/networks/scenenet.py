"""A U-Net for scenes, in metres, that serves at any density.

Its stages pool each centre's nearest points rather than a ball, and measure their offsets in the
neighbourhood's own radius, so a thinned scene looks like a dense one from farther away. It reads
offsets and heights, never positions, so a window may lie anywhere.
"""

import torch
from torch import Tensor, nn

from pcpipe.config.networks import SceneNetConfig
from pcpipe.layers import Layer, head, normalised, product_dtype
from pcpipe.layers.downsampling import Cache, Centres, Downsampler, FarthestPoints
from pcpipe.networks.backbone import PointSet, Propagation, propagate, revised
from pcpipe.networks.base import Network, Prediction
from pcpipe.ops.fused.dense import dense
from pcpipe.ops.fused.edges import Neighbourhoods, edge_max, neighbourhoods
from pcpipe.ops.interpolation import blended
from pcpipe.ops.neighbours import gather, padded_knn

GROUND_CELLS = (1.0, 4.0, 16.0)  # In metres. A cell's lowest point stands for the ground.
HEIGHT_UNIT = 0.1  # In metres. Heights are linear below about this, and logarithmic above.
SHAPE_FEATURES = 11
THINNEST = 1e-4  # Added to a neighbourhood's variance along each axis, as a share of its own.


class SceneNet(Network):
    """Takes windows [B, N, 3 + C]: points in metres with z up, each followed by its attributes."""

    def __init__(self, config: SceneNetConfig, classes: int, parts: int) -> None:
        super().__init__()
        self.config = config
        self.sampling: Downsampler = FarthestPoints()
        inputs = len(GROUND_CELLS) + len(config.is_intensity)
        # A later stage reads each centre's own feature, and one that it pools.
        joined = (inputs, *(2 * width for width in config.widths[:-1]))
        self.stages = nn.ModuleList(map(_Stage, joined, config.widths, config.blocks))
        self.pooling_slopes = nn.ParameterList(map(_slopes, config.widths[:-1]))
        self.is_intensity = config.is_intensity
        self.scale = nn.BatchNorm1d(inputs)
        coarse, fine = config.widths[:0:-1], config.widths[-2::-1]
        self.decoder = nn.ModuleList(
            Propagation(a, b, b, nn.Identity()) for a, b in zip(coarse, fine, strict=True)
        )
        self.head = head((config.widths[0], *config.head_widths, parts), config.dropout)

    def predict(
        self, points: Tensor, categories: Tensor | None = None, sampling: Downsampler | None = None
    ) -> Prediction:
        config, xyz = self.config, points[..., :3].contiguous()
        sampling = sampling or self.sampling
        if not isinstance(sampling, FarthestPoints):
            sampling = _InUnitBall(sampling, xyz.detach())
        cache, around = sampling.cache(xyz), _nearest(xyz, config.neighbours[0])
        levels, penalties = [PointSet(xyz, self.stages[0](self._embed(points), around))], []
        for number, slopes in enumerate(self.pooling_slopes, start=1):
            finer, size = levels[-1], levels[-1].points.shape[1]
            count = config.stage_size(number, size)
            centres = sampling.downsample(finer.points, count, cache, finer.features, number)
            penalties += [] if centres.penalty is None else [centres.penalty]
            pooled = _pooled(revised(finer, centres), centres, slopes, around)
            around = _nearest(centres.points, config.neighbours[number])
            levels.append(PointSet(centres.points, self.stages[number](pooled, around)))
        output = self.head(propagate(self.decoder, levels[-1], levels[:-1]).features)
        return Prediction(output, torch.stack(penalties).mean() if penalties else None)

    def _embed(self, points: Tensor) -> Tensor:
        heights = [heights_above_ground(points, side) / HEIGHT_UNIT for side in GROUND_CELLS]
        # Scanners' intensities differ by factors of 50 and more, so each is taken relative to the
        # window's mean.
        attributes = [
            values / values.abs().mean(dim=1, keepdim=True).clamp(min=1e-20) if is_own else values
            for values, is_own in zip(points[..., 3:].unbind(2), self.is_intensity, strict=True)
        ]
        # Attributes come on any scale, and with long tails, as heights do.
        features = _tamed(torch.stack([*heights, *attributes]))
        return normalised(self.scale, features.permute(1, 2, 0).contiguous())


class _InUnitBall(Downsampler):
    """Shows a learned layer each window at one size, whether it spans 10 m or 500."""

    def __init__(self, layer: Downsampler, windows: Tensor) -> None:
        super().__init__()
        self.layer, self.centres = layer, windows.mean(dim=1, keepdim=True)
        distances = torch.linalg.vector_norm(windows - self.centres, dim=2, keepdim=True)
        self.radii = distances.amax(dim=1, keepdim=True).clamp(min=1e-3)

    def cache(self, cloud: Tensor) -> Cache:
        return self.layer.cache((cloud - self.centres) / self.radii)

    def downsample(
        self,
        points: Tensor,
        count: int,
        cache: Cache,
        features: Tensor | None = None,
        level: int = 0,
    ) -> Centres:
        unit = (points - self.centres) / self.radii
        chosen = self.layer.downsample(unit, count, cache, features, level)
        return chosen._replace(points=chosen.points * self.radii + self.centres)


class _Stage(nn.Module):
    """Joins each point's feature with the shape of its neighbourhood, and then applies blocks."""

    def __init__(self, inputs: int, outputs: int, blocks: int) -> None:
        super().__init__()
        self.join = Layer(inputs + SHAPE_FEATURES, outputs)
        self.blocks = nn.ModuleList(_Block(outputs) for _ in range(blocks))

    def forward(self, features: Tensor, around: Neighbourhoods) -> Tensor:
        dtype = product_dtype(features)
        shape = local_shape(around.moments).to(dtype)
        features = self.join(torch.cat([features.to(dtype), shape], dim=2))
        for block in self.blocks:
            features = block(features, around)
        return features


class _Block(nn.Module):
    """A residual edge convolution of one layer, which is linear and so runs once for each point."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.values = nn.Linear(width, width, bias=False)
        self.slopes = _slopes(width)
        self.mix = Layer(width, width)

    def forward(self, features: Tensor, around: Neighbourhoods) -> Tensor:
        values = dense(features, self.values.weight)
        return features + self.mix(
            edge_max(values, self.slopes, around.rows, around.offsets) - values
        )


def _slopes(width: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(3, width) / 2)


def _nearest(points: Tensor, count: int) -> Neighbourhoods:
    return neighbourhoods(points, padded_knn(points, points, count))


def _pooled(finer: PointSet, centres: Centres, slopes: Tensor, around: Neighbourhoods) -> Tensor:
    """Each centre's own feature, and an edge convolution over the neighbourhood of its seed."""
    features, seeds = finer.features, centres.seeds
    own = gather(features, seeds) if centres.blend is None else blended(features, centres.blend)
    offsets = gather(around.offsets.flatten(2), seeds).unflatten(2, (-1, 3))
    pooled = edge_max(features, slopes, gather(around.rows, seeds), offsets)
    return torch.cat([own.to(pooled.dtype), pooled], dim=2)


def _tamed(values: Tensor) -> Tensor:
    """Linear near zero and logarithmic beyond, like asinh, which torch does not vectorise."""
    return (values.abs() + 1).log().copysign(values)


def heights_above_ground(points: Tensor, side: float) -> Tensor:
    """[B, N] how far each point is above the lowest one in its square cell."""
    x, y = ((points[..., axis].detach() / side).floor().long() for axis in (0, 1))
    x, y = x - x.min(), y - y.min()
    windows = torch.arange(len(points), device=points.device)[:, None]
    keys = (windows * (x.max() + 1) + x) * (y.max() + 1) + y
    occupied, cell_of = keys.unique(return_inverse=True)
    z = points[..., 2]
    lowest = z.new_full(occupied.shape, torch.inf)
    return z - lowest.scatter_reduce(0, cell_of.flatten(), z.detach().flatten(), "amin")[cell_of]


def local_shape(moments: Tensor) -> Tensor:
    """[B, M, 11] the size, form and tilt of `Neighbourhoods`, whichever way they face.

    No eigenvector is needed. For a surface with the normal n, the adjugate of the covariance over
    its own trace is nearly n nᵀ, and the determinant over that trace is the variance along n.
    """
    radius, low, high, x, y, z, xx, yy, zz, xy, xz, yz = moments
    xx, yy, zz = xx - x * x + THINNEST, yy - y * y + THINNEST, zz - z * z + THINNEST
    xy, xz, yz = xy - x * y, xz - x * z, yz - y * z
    to_x, to_y, to_z = xy * yz - yy * xz, xy * xz - xx * yz, xx * yy - xy * xy
    area = (to_z + (xx + yy) * zz - xz * xz - yz * yz).clamp(min=THINNEST**2)
    thickness = ((xz * to_x + yz * to_y + zz * to_z) / area).clamp(min=THINNEST / 4).sqrt()
    below_plane = (x * to_x + y * to_y + z * to_z) / area
    heights = torch.stack([4 * thickness, 4 * below_plane, low, high]) * (radius / HEIGHT_UNIT)
    form = 4 * area.sqrt(), 6 * thickness, 3 * zz.sqrt(), 2 * to_z / area
    off_centre = 2 * z, 3 * (x * x + y * y)
    features = torch.cat([torch.stack([radius.log(), *form, *off_centre]), _tamed(heights)])
    return features.permute(1, 2, 0)
