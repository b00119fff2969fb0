"""The loss that the search minimises, and the batch of clouds that it is computed on.

A sample's loss is its coverage term plus the mean of one term for each guiding network:

    coverage = weight * the mean distance from the anchors to the sample
    network  = d - bonus + BARRIER_WEIGHT * max(0, d - BARRIER_START * d_fps)

Here `d` is how far the network's output for the sample lies from its output for the full cloud,
and `d_fps` is the same for the FPS sample. The kind of task defines `d` and the bonus. The hinge
steers the search away from samples that are nearly as far off as FPS. One that is further off,
summed over the networks, is infeasible, and gets a penalty that nothing else can outweigh.

A sample that is close enough for every network has a loss of minus infinity. Nothing improves on
that, so its search is over, and the rest of its points stay those of FPS.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pcpipe.ops.distances import nearest_distances
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.neighbours import gather
from pcpipe.samplers.guided.network import FullPass, GuidingNetwork

MIN_ANCHORS, MAX_ANCHORS = 512, 2048
MAX_FREE = 256  # Swaps change only this many of a sample's points: those that FPS picked last.
SPARES = 256  # This many points outside the FPS sample may be swapped in.
COUNTED_ROWS = 1024  # Counting in blocks saves memory, as torch widens what it counts to 64 bits.
COVERAGE_WEIGHT = 30.0  # This holds for 32 points in the unit ball.
LARGE_SAMPLE = 256
BARRIER_START, BARRIER_WEIGHT, INFEASIBLE = 0.9, 10.0, 1e3


class SearchSpace(NamedTuple):
    """One cloud, prepared for a sample of M points. In a batch, each tensor gains a first axis."""

    points: Tensor
    """[N, 3] in the unit ball."""
    anchors: Tensor
    """[A, 3] random points, which stand for the whole cloud in the loss."""
    start: Tensor
    """[M] the rows that FPS picks."""
    candidates: Tensor
    """[free + SPARES] rows: the free ones of `start`, then the most promising others, then -1."""
    passes: list[FullPass]
    """One for each network. Row 0 of its features pools the fixed points; the candidates follow."""

    @classmethod
    def of(
        cls, passes: Sequence[FullPass], guides: Sequence[GuidingNetwork], size: int
    ) -> "SearchSpace":
        """From each network's pass over a cloud of more than `size` points."""
        points, fixed = passes[0].inputs[:, :3], max(size - MAX_FREE, 0)
        drawn = torch.randperm(len(points), generator=torch.Generator().manual_seed(0))
        count = min(max(MIN_ANCHORS, 4 * size), MAX_ANCHORS)
        anchors = drawn[torch.arange(count) % len(points)].to(points.device)
        order = farthest_points(points[None], min(size + SPARES, len(points)))[0]
        candidates = torch.cat([order[fixed:size], _spares(order, size, passes)])
        reduced = []
        for guide, full in zip(guides, passes, strict=True):
            (target,) = guide.task.objective.guide_target(full.target[None], anchors[None])
            reduced.append(_for_candidates(full._replace(target=target), order[:fixed], candidates))
        return cls(points, points[anchors], order[:size], candidates, reduced)

    @classmethod
    def stack(cls, spaces: Sequence["SearchSpace"]) -> "SearchSpace":
        """Smaller clouds are padded with NaN, which no nearest-point search returns."""
        *tensors, by_cloud = zip(*spaces, strict=True)
        by_network = zip(*by_cloud, strict=True)
        passes = [FullPass(*map(_stacked, zip(*each, strict=True))) for each in by_network]
        return cls._make([*map(_stacked, tensors), passes])

    @property
    def fixed(self) -> Tensor:
        """[B, M - free] the rows of a batch that no swap takes out."""
        return self.start[:, :-MAX_FREE]

    def rows(self, slots: Tensor) -> Tensor:
        """The fixed rows of a batch, followed by the candidates at the positions `slots`."""
        return torch.cat([self.fixed, self.candidates.gather(1, slots)], dim=1)


def _for_candidates(full: FullPass, fixed: Tensor, candidates: Tensor) -> FullPass:
    if full.features is None:
        return full
    # Without fixed points, each channel's minimum is a row that never changes a maximum.
    pooled = full.features[fixed].amax(0) if len(fixed) else full.features.amin(0)
    return full._replace(features=torch.cat([pooled[None], full.features[candidates]]))


def _spares(order: Tensor, size: int, passes: Sequence[FullPass]) -> Tensor:
    """Rank points by how many pooled channels peak at them, and break ties by their FPS `order`."""
    merit = order.new_zeros(len(passes[0].inputs))
    merit[order] = torch.arange(len(order), 0, -1, device=order.device)
    for features in (each.features for each in passes if each.features is not None):
        peaks = features.amax(0)
        wins = [(block == peaks).sum(dim=1) for block in features.split(COUNTED_ROWS)]
        merit += len(order) * torch.cat(wins)
    merit[order[:size]] = -1
    spares = merit.argsort(descending=True, stable=True)[: len(order) - size]
    return torch.cat([spares, spares.new_full((SPARES - len(spares),), -1)])


def _stacked(tensors: Sequence[Any]) -> Any:
    if tensors[0] is None:
        return None
    if len({tensor.shape for tensor in tensors}) == 1:
        return torch.stack(list(tensors))
    return pad_sequence(list(tensors), batch_first=True, padding_value=torch.nan)


@dataclass(frozen=True)
class SampleLoss:
    guides: Sequence[GuidingNetwork]
    batch: SearchSpace
    strictness: float = 1.0
    """Divides how far from the full cloud's output a sample may be, and still be close enough."""

    def __call__(self, rows: Tensor, sample: Tensor | None = None) -> Tensor:
        """The loss [B] of `rows` [B, M]. Pass their points as `sample` to get its gradient."""
        return self.with_progress(rows, sample)[0]

    def with_progress(self, rows: Tensor, sample: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The loss, and the share of the way from FPS's outputs to the full cloud's so far."""
        sample = gather(self.batch.points, rows) if sample is None else sample
        total = self.coverage_weight * nearest_distances(self.batch.anchors, sample).mean(dim=1)
        excess, is_close = torch.zeros_like(total), torch.full_like(total, self.may_stop).bool()
        for number, guide in enumerate(self.guides):
            seen = sample if guide.is_differentiable else sample.detach()
            term, distance, output = self.network_term(number, rows, seen)
            total, excess = total + term, excess + (distance - self._fps_distances[number])
            if self.may_stop:
                objective, target = guide.task.objective, self.batch.passes[number].target
                shortfall = objective.guide_shortfall(output, target, self._judged_size)
                is_close &= self.strictness * shortfall <= 1
        total = (total + INFEASIBLE * (excess > 0)).nan_to_num(torch.inf, torch.inf)
        return total.masked_fill(is_close, -torch.inf), -excess / sum(self._fps_distances)

    def network_term(
        self, number: int, rows: Tensor, sample: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """One network's share of the loss, its distance from the full cloud's, and its output."""
        output, distance = self._output_and_distance(number, rows, sample)
        objective, target = self.guides[number].task.objective, self.batch.passes[number].target
        bonus = objective.guide_bonus(output, target, self.size)
        hinge = (distance - BARRIER_START * self._fps_distances[number]).relu()
        return (distance - bonus + BARRIER_WEIGHT * hinge) / len(self.guides), distance, output

    @property
    def size(self) -> int:
        return self.batch.start.shape[1]

    @cached_property
    def may_stop(self) -> bool:
        """Whether a sample of this size can be close enough."""
        least = max(guide.task.objective.guide_stops_above for guide in self.guides)
        return self._judged_size > least

    @cached_property
    def _judged_size(self) -> int:
        """With a costly network, any sample has the slack of a large one, so as to stop sooner."""
        is_costly = any(guide.is_costly for guide in self.guides)
        return max(self.size, LARGE_SAMPLE) if is_costly else self.size

    @property
    def coverage_weight(self) -> float:
        """Distances to M points on a surface shrink as 1 / sqrt(M), which the weight cancels."""
        return COVERAGE_WEIGHT * math.sqrt(self.size / 32)

    @cached_property
    @torch.no_grad()
    def _fps_distances(self) -> list[Tensor]:
        rows = self.batch.start
        sample = gather(self.batch.points, rows)
        return [self._output_and_distance(i, rows, sample)[1] for i in range(len(self.guides))]

    def _output_and_distance(
        self, number: int, rows: Tensor, sample: Tensor
    ) -> tuple[Tensor, Tensor]:
        guide, full = self.guides[number], self.batch.passes[number]
        inputs = torch.cat([sample, gather(full.inputs, rows)[..., 3:]], dim=2)
        output, objective = guide.network(inputs, full.category), guide.task.objective
        return output, objective.guide_loss(output, full.target, sample, self.batch.anchors)
