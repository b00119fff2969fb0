"""BasisNet: a small network places a few points for a classifier, and FPS adds any others.

It reads a cloud as the distances to it from fixed *basis points* (Prokudin et al., 2019), so no
layer runs on each point. Each position is the sum of a template, which the network's own guess at
the class chooses, and an offset that fits it to the cloud.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from pcpipe.config.methods import BasisNetConfig
from pcpipe.layers import full_precision
from pcpipe.ops.backends import suits_kernels
from pcpipe.ops.distances import nearest_distances, squared_nearest_distances
from pcpipe.ops.neighbours import gather, match
from pcpipe.samplers.learned import Proposal, SamplerNetwork

BASIS_RADIUS = 0.95
START_RADIUS = 0.5  # The positions start on this sphere, wherever the cloud lies.
GATE_SHARPNESS = 2.0
TEMPLATE_GAIN = 5.0  # A template sees only its class's clouds, so it must learn faster.
COVERED_POINTS = 64  # The spread loss is estimated from this many random points.


class BasisNet(SamplerNetwork):
    """Has a set of positions for each trained resolution."""

    is_batched_on_cpu = True
    basis: Tensor

    def __init__(self, config: BasisNetConfig) -> None:
        super().__init__()
        self.config = config
        self.ends = [0, *accumulate(map(config.placed_in, config.res))]
        self.register_buffer("basis", BASIS_RADIUS * _spread_in_ball(config.basis_points))
        self.norm = nn.BatchNorm1d(config.basis_points)
        # Torch's own layers are the fastest for the single row that one cloud gives.
        widths = pairwise((config.basis_points, *config.widths))
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in widths)
        self.output = nn.Linear(config.widths[-1], 3 * self.ends[-1])
        self.gate = nn.Linear(config.widths[-1], config.templates)
        self.templates = nn.Parameter(torch.zeros(config.templates, self.ends[-1], 3))
        self._initialise()

    @torch.no_grad()
    def _initialise(self) -> None:
        for weight in (each for each in self.hidden.parameters() if each.ndim == 2):
            nn.init.kaiming_normal_(weight)
        self.output.weight.mul_(0.1)
        directions = functional.normalize(torch.randn(self.ends[-1], 3), dim=1)
        self.output.bias.copy_(START_RADIUS * directions.flatten())

    def forward(self, distances: Tensor) -> tuple[Tensor, Tensor]:
        """The positions for all resolutions [B, P, 3], and the logits that chose the template."""
        features = self.norm(distances)
        for layer in self.hidden:
            features = layer(features).relu_()
        with full_precision(features):
            logits, offsets = self.gate(features.float()), self.output(features.float())
            shares = (GATE_SHARPNESS * logits.detach()).softmax(dim=1)
            positions = offsets.addmm(shares, self.templates.flatten(1), alpha=TEMPLATE_GAIN)
        return positions.unflatten(1, (-1, 3)), logits

    def generate(self, clouds: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        distances = self._distances(clouds)
        # A product of several rows would round differently from that of one.
        parts = distances.split(1) if suits_kernels(distances) else [distances]
        return self._sets(torch.cat([self(part)[0] for part in parts]), resolutions)

    def _distances(self, clouds: Tensor) -> Tensor:
        return nearest_distances(self.basis.expand(clouds.shape[0], -1, -1), clouds)

    def _sets(self, positions: Tensor, resolutions: Sequence[int]) -> list[Tensor]:
        """A resolution takes the positions of the largest trained one that it has room for."""
        sets = (max(1, bisect_right(self.config.res, size)) for size in resolutions)
        return [positions[:, self.ends[i - 1] : self.ends[i]] for i in sets]

    def settle(self, moved: Tensor, clouds: Tensor, count: int) -> Tensor:
        """The positions, then the points that FPS adds to them."""
        if count <= (learned := moved.shape[1]):
            return moved
        return torch.cat([moved, gather(clouds, match(moved, clouds, count)[:, learned:])], dim=1)

    def propose(self, clouds: Tensor, resolutions: Sequence[int]) -> Proposal:
        positions, logits = self(self._distances(clouds))
        placed, covered = self._sets(positions, resolutions), clouds[:, :COVERED_POINTS]
        spread = torch.stack([squared_nearest_distances(covered, each).mean() for each in placed])
        samples = [
            self.settle(each, clouds, n) for each, n in zip(placed, resolutions, strict=True)
        ]
        return Proposal(samples, {"spread": (self.config.spread_weight, spread.mean())}, logits)


def _spread_in_ball(count: int) -> Tensor:
    """The first `count` points of a Sobol sequence that lie in the unit ball, as half do."""
    engine = torch.quasirandom.SobolEngine(3, scramble=True, seed=0)
    cube = 2 * engine.draw(4 * count + 16, dtype=torch.float32) - 1
    return cube[torch.linalg.vector_norm(cube, dim=1) < 1][:count]
