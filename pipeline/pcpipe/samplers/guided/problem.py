"""A batch of clouds to sample, and the loss that every kind of move is judged by."""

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
from pcpipe.samplers.guided.guide import Guide, View

ANCHORS = 512  # The fewest random points that stand for a cloud in the loss.
MOST_ANCHORS = 2048
MOST_FREE = 256  # Of a sample's points. A larger one starts with FPS's, which stay.
SPARES = 256  # The points outside a sample that may be swapped in.
COUNTED_ROWS = 1024  # At once, as torch widens what it counts to 64 bits.
COVERAGE_WEIGHT = 30.0  # Of the cloud's mean distance to 32 points, in the unit ball.
# Outputs must end up no further from the full cloud's than with FPS. The loss steepens as they near
# that limit, and jumps past it.
ROOM, EXCESS_WEIGHT, RULED_OUT = 0.9, 10.0, 1e3


class Subject(NamedTuple):
    """One cloud, made ready for one size of sample. Stacked, each field gains a batch axis."""

    points: Tensor
    """[N, 3] in the unit ball."""
    anchors: Tensor
    start: Tensor
    """[M] the rows of FPS."""
    candidates: Tensor
    """[free + SPARES] rows: the last of `start`, then the most promising others, then -1."""
    views: list[View]
    """Their features are one row for the points that stay, pooled, then the candidates'."""

    @classmethod
    def of(cls, inputs: Sequence[Tensor], guides: Sequence[Guide], size: int) -> "Subject":
        """`inputs` is the cloud as each guide takes it. It has more than `size` points."""
        points, kept = inputs[0][:, :3], size - min(size, MOST_FREE)
        drawn = torch.randperm(len(points), generator=torch.Generator().manual_seed(0))
        count = min(max(ANCHORS, 4 * size), MOST_ANCHORS)
        anchors = drawn[torch.arange(count) % len(points)].to(points.device)
        views = [guide.view(each, anchors) for guide, each in zip(guides, inputs, strict=True)]
        order = farthest_points(points[None], min(size + SPARES, len(points)))[0]
        candidates = torch.cat([order[kept:size], _spares(order, size, views)])

        views = [_tabled(view, order[:kept], candidates) for view in views]
        return cls(points, points[anchors], order[:size], candidates, views)


def _tabled(view: View, staying: Tensor, candidates: Tensor) -> View:
    if (features := view.features) is None:
        return view
    pooled = features[staying].amax(0) if len(staying) else features.amin(0)
    return view._replace(features=torch.cat([pooled[None], features[candidates]]))


def _spares(order: Tensor, size: int, views: Sequence[View]) -> Tensor:
    """The points that win the most pooled features, and then the next of FPS."""
    merit = order.new_zeros(len(views[0].inputs))
    merit[order] = torch.arange(len(order), 0, -1, device=order.device)
    for features in (view.features for view in views if view.features is not None):
        peaks = features.amax(0)
        wins = [(block == peaks).sum(dim=1) for block in features.split(COUNTED_ROWS)]
        merit += len(order) * torch.cat(wins)
    merit[order[:size]] = -1
    spares = merit.argsort(descending=True, stable=True)[: len(order) - size]
    return torch.cat([spares, spares.new_full((SPARES - len(spares),), -1)])


@dataclass(frozen=True)
class Problem:
    guides: Sequence[Guide]
    batch: Subject
    """Smaller clouds are padded with NaN, which no search returns."""

    @classmethod
    def of(cls, guides: Sequence[Guide], subjects: Sequence[Subject]) -> "Problem":
        *fields, by_subject = zip(*subjects, strict=True)
        views = [
            View(*map(_batched, zip(*each, strict=True))) for each in zip(*by_subject, strict=True)
        ]
        return cls(guides, Subject._make([*map(_batched, fields), views]))

    def loss(self, rows: Tensor, sample: Tensor | None = None) -> Tensor:
        """[B]. Gradients reach `sample` [B, M, 3], if the points at `rows` are given as that."""
        sample = gather(self.batch.points, rows) if sample is None else sample
        total = self.coverage_weight * nearest_distances(self.batch.anchors, sample).mean(dim=1)
        excess = torch.zeros_like(total)
        for number, guide in enumerate(self.guides):
            seen = sample if guide.is_differentiable else sample.detach()
            share, distance = self.share(number, rows, seen)
            total, excess = total + share, excess + (distance - self.distances_of_fps[number])
        return (total + RULED_OUT * (excess > 0)).nan_to_num(torch.inf, torch.inf)

    def share(self, number: int, rows: Tensor, sample: Tensor) -> tuple[Tensor, Tensor]:
        """One guide's share of the loss, and its output's distance from the full cloud's."""
        distance, bonus = self._scorer(number, rows, sample)
        excess = (distance - ROOM * self.distances_of_fps[number]).relu()
        return (distance - bonus + EXCESS_WEIGHT * excess) / len(self.guides), distance

    @property
    def coverage_weight(self) -> float:
        """Gaps on a surface shrink with the root of the sample's size."""
        return COVERAGE_WEIGHT * math.sqrt(self.batch.start.shape[1] / 32)

    @cached_property
    @torch.no_grad()
    def distances_of_fps(self) -> list[Tensor]:
        rows = self.batch.start
        sample = gather(self.batch.points, rows)
        return [self._scorer(number, rows, sample)[0] for number in range(len(self.guides))]

    def _scorer(self, number: int, rows: Tensor, sample: Tensor) -> tuple[Tensor, Tensor]:
        guide, view = self.guides[number], self.batch.views[number]
        inputs = torch.cat([sample, gather(view.inputs, rows)[..., 3:]], dim=2)
        output, output_loss = guide.network(inputs, view.category), guide.output_loss
        distance = output_loss.distance(output, view.target, sample, self.batch.anchors)
        return distance, output_loss.bonus(output, view.target, self.batch.start.shape[1])


def _batched(tensors: Sequence[Any]) -> Any:
    if tensors[0] is None:
        return None
    if len({tensor.shape for tensor in tensors}) == 1:
        return torch.stack(list(tensors))
    return pad_sequence(list(tensors), batch_first=True, padding_value=torch.nan)


class Best:
    """The best sample so far of each cloud."""

    def __init__(self, rows: Tensor, loss: Tensor) -> None:
        self.rows, self.loss = rows, loss

    def offer(self, rows: Tensor, loss: Tensor) -> Tensor:
        """Keep those that are better, and say which were."""
        is_better = loss < self.loss
        self.rows = rows.where(is_better[:, None], self.rows)
        self.loss = loss.where(is_better, self.loss)
        return is_better
