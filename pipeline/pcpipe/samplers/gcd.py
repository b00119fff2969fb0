"""GCD-Sampling (Dai et al., 2025): FPS seeds, each moved within the hull of its neighbours."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from pcpipe.config.methods import GCDConfig
from pcpipe.config.networks import GCDSettings
from pcpipe.errors import UsageError
from pcpipe.layers import ConditionedLinear, CoordinateLayer, MaxPooledLayer
from pcpipe.layers.downsampling import Cache, Centres, Downsampler
from pcpipe.ops.distances import squared_nearest_distances
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.interpolation import Blend, inverse_distances
from pcpipe.ops.neighbours import gather, padded_knn
from pcpipe.samplers.learned import Proposal, SamplerNetwork

SLOTS = 16  # There is a set of running statistics for each halving of the original cloud.
MOMENTUM = 0.1
SEED_LOGIT = 5.0  # This gives the seed 95% of the weight among eight neighbours.


class GCD(Downsampler):
    """A learned stand-in for FPS. One instance serves every level of a network.

    `layer(xyz, 256)` gives 256 points of each cloud, differentiably. For deeper levels, pass the
    original cloud's `layer.cache(xyz)` as the third argument.

    Args:
        near_fps: start out all but equal to FPS, as a pretrained network expects. The `direct`
            generation has no such start. The other arguments are those of `GCDSettings`.
    """

    shares: Tensor
    """[SLOTS] the share of the original points that each slot was trained at, or zero."""

    def __init__(
        self,
        generation: Literal["convex", "residual", "direct"] = "convex",
        convex_neighbours: int = 8,
        chamfer_weight: float = 0.0,
        near_fps: bool = False,
    ) -> None:
        super().__init__()
        if generation not in ("convex", "residual", "direct"):
            raise UsageError(f"generation must be convex, residual or direct, not {generation!r}")
        self.settings = GCDSettings(
            generation=generation,
            convex_neighbours=convex_neighbours,
            chamfer_weight=chamfer_weight,
        )
        self.cloud_encoder = nn.Sequential(
            nn.Linear(3, 64), _SlottedMLP((64, 64), slots=1), MaxPooledLayer(64, 128, bias=True)
        )
        self.seed_input = ConditionedLinear(3, 128, 128)
        self.seed_encoder = _SlottedMLP((128, 128, 128), SLOTS)
        self.patch_input = ConditionedLinear(3 * convex_neighbours + 3, 128, 64)
        self.patch_encoder = _SlottedMLP((64, 64), SLOTS)
        self.output = CoordinateLayer(64, convex_neighbours if generation == "convex" else 3)
        self.register_buffer("shares", torch.zeros(SLOTS))
        if near_fps:
            self._start_near_fps()

    @classmethod
    def from_settings(cls, settings: GCDSettings, near_fps: bool = False) -> Self:
        return cls(
            settings.generation, settings.convex_neighbours, settings.chamfer_weight, near_fps
        )

    @torch.no_grad()
    def _start_near_fps(self) -> None:
        self.output.bias.zero_()
        if self.settings.generation == "convex":
            self.output.weight.zero_()
            self.output.bias[0] = SEED_LOGIT
        elif self.settings.generation == "residual":
            # The weights stay above zero, since a distance has no gradient at zero.
            self.output.weight.mul_(0.01)

    def cache(self, cloud: Tensor) -> Cache:
        _check_input(cloud)
        return Cache(cloud, self.cloud_encoder(cloud))

    def downsample(
        self,
        points: Tensor,
        count: int,
        cache: Cache,
        features: Tensor | None = None,
        level: int = 0,
    ) -> Centres:
        _check_input(points)
        if count < 1:
            raise UsageError(f"count must be at least 1, not {count}")
        return self.move(points, farthest_points(points, count), cache)

    def move(self, points: Tensor, seeds: Tensor, cache: Cache) -> Centres:
        """Centres that start from the rows `seeds` [B, M], for a network that runs FPS itself."""
        count = seeds.shape[1]
        origins = gather(points, seeds)
        rows = padded_knn(origins, points, self.settings.convex_neighbours)
        patches = gather(points, rows)

        slot, share = self._statistics(count, cache.cloud.shape[1])
        encoded = self.seed_encoder(self.seed_input(origins, cache.feature), slot)
        # The paper divides the sum over the seeds by the size of the original cloud.
        pooled = encoded.sum(dim=1).float() * (share / count)
        hidden = self.patch_input(torch.cat([patches.flatten(2), origins], dim=2), pooled)
        outputs = self.output(self.patch_encoder(hidden, slot))

        if self.settings.generation == "convex":
            blend = Blend(rows, outputs.mT.softmax(dim=1).mT)  # Short last axes are slow.
            moved = (patches * blend.weights[..., None]).sum(dim=2)
        else:
            moved = origins + outputs if self.settings.generation == "residual" else outputs
            blend = inverse_distances(moved, points)
        weight = self.settings.chamfer_weight
        penalty = weight * chamfer_term(moved, cache.cloud) if weight else None
        return Centres(moved, seeds, blend=blend, penalty=penalty)

    def _statistics(self, count: int, size: int) -> tuple[int | Tensor, float | Tensor]:
        """The slot for keeping `count` of the `size` original points, and the share it expects.

        The pooled feature grows with the share, and running statistics suit only the size that
        they saw. So inference takes the nearest trained slot, and pools as at that slot's share.
        It chooses with tensors, so that an exported graph chooses afresh for each size.
        """
        if self.training:
            slot = min(max(round(-math.log2(count / size)), 0), SLOTS - 1)
            before = self.shares[slot].where(self.shares[slot] > 0, count / size)
            self.shares[slot] = (1 - MOMENTUM) * before + MOMENTUM * (count / size)
            return slot, count / size
        share = torch.ones(1, device=self.shares.device) * count / size
        own = share.log2().neg().round().clamp(0, SLOTS - 1)
        steps = (torch.arange(SLOTS, device=share.device) - own).abs()
        nearest = steps.where(self.shares > 0, steps + SLOTS).argmin(dim=0, keepdim=True)
        return nearest, self.shares[nearest].where(self.shares[nearest] > 0, share)


def chamfer_term(points: Tensor, cloud: Tensor) -> Tensor:
    """The sum of the two mean squared nearest-point distances, averaged over the batch."""
    return (
        squared_nearest_distances(points, cloud).mean()
        + squared_nearest_distances(cloud, points).mean()
    )


def _check_input(points: Tensor) -> None:
    if points.ndim != 3 or points.shape[2] != 3:
        raise UsageError(f"GCD takes points of shape [B, N, 3], not {list(points.shape)}")


class _SlottedMLP(nn.Module):
    """Normalises and rectifies its input, then applies more layers. Slots share all weights."""

    def __init__(self, widths: Sequence[int], slots: int) -> None:
        super().__init__()
        self.linears = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(widths))
        self.norms = nn.ModuleList(_SlottedNorm(width, slots) for width in widths)

    def forward(self, inputs: Tensor, slot: int | Tensor = 0) -> Tensor:
        first, *norms = self.norms
        rows = first(inputs.flatten(0, 1), slot).relu_()
        for linear, norm in zip(self.linears, norms, strict=True):
            rows = norm(linear(rows), slot).relu_()
        return rows.unflatten(0, inputs.shape[:2])


class _SlottedNorm(nn.Module):
    """Batch normalisation with several sets of running statistics."""

    means: Tensor
    variances: Tensor

    def __init__(self, width: int, slots: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.register_buffer("means", torch.zeros(slots, width))
        self.register_buffer("variances", torch.ones(slots, width))

    def forward(self, rows: Tensor, slot: int | Tensor) -> Tensor:
        means, variances = self.means[slot].view(-1), self.variances[slot].view(-1)
        if not self.training:
            return functional.batch_norm(rows, means, variances, self.weight, self.bias)
        seen = torch.zeros_like(means), torch.ones_like(variances)
        outputs = functional.batch_norm(rows, *seen, self.weight, self.bias, True, 1.0)
        # A slot's first batch sets it, so a size that is seldom drawn still gets sound statistics.
        momentum = torch.where(means.any(), MOMENTUM, 1.0).to(means.dtype)
        means.lerp_(seen[0], momentum)
        variances.lerp_(seen[1], momentum)
        return outputs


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
        """A layer that was trained inside a backbone samples each level from the one above it."""
        if self.is_inside:
            return self.layer.cascade(clouds, resolutions[::-1])[::-1]
        return self.propose(clouds, resolutions).samples
