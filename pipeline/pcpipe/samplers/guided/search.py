"""Local search from the FPS sample, by greedy swaps, projected gradient descent and random swaps.

They need a network's max-pooling, its gradients, and only its outputs, respectively. No cloud's
result depends on how long the search goes on for the rest of its batch.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops.cpu.lanes import WIDTH
from pcpipe.ops.distances import nearest_distances
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.fused.cover import refill
from pcpipe.ops.neighbours import gather, knn
from pcpipe.samplers.guided.loss import SPARES, SampleLoss, SearchSpace
from pcpipe.samplers.guided.pooling import GradientHook

MIN_STEPS, MAX_STEPS = 8, 64  # Each method takes this many steps at effort 1.
STEP_POINTS = 8192  # A large sample gets fewer steps, so that about this many points pass in all.
TRIES_PER_STEP = 3  # A random swap needs no gradient, and most are rejected.

PASSES = 2  # A run of greedy swaps aims to replace each free point this often.
EVALUATIONS = 8  # It computes the true loss about this often, the last time at its end.
RAMP = 4  # Where it may stop early, it swaps one point a step at first, and one more this often.
GRADIENT_DECAY = 0.5  # Averaging gradients over steps makes a swap suit more than one sample.

STEP_SIZE = 0.03  # Descent starts with this, in the unit ball, and ends with a tenth of it.
PULL = 0.1  # Each step also goes this share of the way to the nearest real point.
BETA1, BETA2 = 0.9, 0.999  # These are Adam's.
PATIENCE = 0.25  # A cloud stops once it has gone this share of the steps without improving.


@dataclass
class Best:
    """The best sample so far of each cloud."""

    rows: Tensor
    loss: Tensor

    def update(self, rows: Tensor, loss: Tensor) -> Tensor:
        """Keep the samples that are better, and say which were."""
        is_better = loss < self.loss
        self.rows = rows.where(is_better[:, None], self.rows)
        self.loss = loss.where(is_better, self.loss)
        return is_better

    @property
    def is_final(self) -> bool:
        """Whether every sample is close enough."""
        return bool(self.loss.isneginf().all())


@torch.no_grad()
def search(loss: SampleLoss, effort: float) -> Tensor:
    """[B, M] distinct rows, whose loss is never above that of FPS.

    Effort up to 1 buys steps, and beyond that restarts from random candidates.
    """
    batch, generator = loss.batch, torch.Generator().manual_seed(0)
    size, runs = batch.start.shape[1], math.ceil(effort)
    steps = math.ceil(min(MAX_STEPS, max(MIN_STEPS, STEP_POINTS // size)) * effort / runs)
    best = Best(batch.start, loss(batch.start))
    for run in range(runs):
        if best.is_final:
            break
        slots = _first_slots(batch.candidates, generator if run else None)
        rows = batch.rows(slots)
        found = Best(rows, loss(rows) if run else best.loss)
        if size > 1 and any(guide.pooling for guide in loss.guides):
            _greedy_swaps(loss, found, slots, steps)
        if size == 1 or not all(guide.is_pointwise for guide in loss.guides):
            if any(guide.is_differentiable for guide in loss.guides):
                _projected_descent(loss, found, steps)
            _random_swaps(loss, found, TRIES_PER_STEP * steps, generator)
        best.update(found.rows, found.loss)
    return best.rows


def _first_slots(candidates: Tensor, generator: torch.Generator | None) -> Tensor:
    """Positions among the candidates: those of FPS or, given a generator, random ones."""
    count = candidates.shape[1]
    ranks = torch.randperm(count, generator=generator) if generator else torch.arange(count)
    return ranks.to(candidates.device).where(candidates >= 0, count).argsort(dim=1)[:, :-SPARES]


def _greedy_swaps(loss: SampleLoss, best: Best, slots: Tensor, steps: int) -> None:
    """Take the free points at `slots` out in turn, and put in the best candidates for the gap.

    With pooled features `p`, adding a point whose features are `f` changes the loss by about
    `g · (max(p, f) - p)`, where `g` is the gradient at `p`. So one backward pass ranks every
    candidate, wherever it lies. Coverage has the same form, exactly: an anchor's distance to the
    sample is minus the maximum of its negated distances, so each anchor is one more channel.
    """
    batch, free, anchors = loss.batch, slots.shape[1], loss.batch.anchors.shape[1]
    tables = [full.features for full in batch.passes if full.features is not None]
    features = torch.cat([-_anchor_distances(batch), *tables], dim=2)
    features = functional.pad(features, (0, -features.shape[2] % WIDTH))
    weights = features.new_zeros(len(features), features.shape[2])
    weights[:, :anchors] = -loss.coverage_weight / anchors
    # Row 0 of the features pools the fixed points, so the candidate at slot i is row i + 1.
    barred = functional.pad(batch.candidates < 0, (1, 0))
    per_step = min(math.ceil(PASSES * free / steps), max(1, free // 4))
    for step in range(steps):
        if best.is_final:
            return
        count = min(per_step, 1 + step // RAMP) if loss.may_stop else per_step
        held = slots[:, : free - count]  # The slots are a queue, and FPS's last picks go first.
        gradient = _pooled_gradient(loss, batch.rows(held))
        mean = weights[:, anchors : anchors + gradient.shape[1]]
        mean.copy_(GRADIENT_DECAY * mean + (1 - GRADIENT_DECAY) * gradient if step else gradient)
        added = refill(features, weights, functional.pad(held + 1, (1, 0)), barred, count) - 1
        slots = torch.cat([added, held], dim=1)
        if loss.may_stop or (steps - 1 - step) % max(1, steps // EVALUATIONS) == 0:
            rows = batch.rows(slots)
            best.update(rows, loss(rows))


def _pooled_gradient(loss: SampleLoss, rows: Tensor) -> Tensor:
    """[B, D] the loss's gradient at the pooled features of each network in turn."""
    sample, gradients = gather(loss.batch.points, rows), []
    for number, guide in enumerate(loss.guides):
        if guide.pooling:
            with torch.no_grad(), GradientHook(guide.pooling) as hook:
                total = loss.network_term(number, rows, sample)[0].sum()
            gradients.append(torch.autograd.grad(total, hook.pooled)[0].flatten(1)[: len(rows)])
    return torch.cat(gradients, dim=1).nan_to_num()


def _anchor_distances(batch: SearchSpace) -> Tensor:
    """[B, 1 + candidates, A] each anchor's distance to the fixed points, then to each candidate."""
    to_candidates = torch.cdist(gather(batch.points, batch.candidates.clamp(min=0)), batch.anchors)
    if not batch.fixed.shape[1]:
        return functional.pad(to_candidates, (0, 0, 1, 0), value=2.0)  # The ball's diameter.
    to_fixed = nearest_distances(batch.anchors, gather(batch.points, batch.fixed))
    return torch.cat([to_fixed[:, None], to_candidates], dim=1)


def _projected_descent(loss: SampleLoss, best: Best, steps: int) -> None:
    """Move all the points at once by Adam, with a straight-through estimator.

    Positions are continuous, but the loss and its gradient are taken at the nearest real points.
    """
    if best.is_final:
        return
    points, rows, size = loss.batch.points, best.rows, best.rows.shape[1]
    positions = gather(points, rows)
    found = Best(rows, best.loss.where(best.loss.isneginf(), torch.inf))
    mean, mean_square = torch.zeros_like(positions), torch.zeros_like(positions)
    idle = torch.zeros_like(best.loss)
    for step in range(1, steps + 1):
        sample = gather(points, rows).requires_grad_()
        with torch.enable_grad():
            values = loss(rows, sample)
            gradient = torch.autograd.grad(values.sum(), sample)[0].nan_to_num()
        is_active = idle <= PATIENCE * steps
        has_improved = found.update(rows, values.where(is_active, torch.inf))
        idle = (idle + 1).masked_fill(has_improved, 0)
        if not (is_active & ~found.loss.isneginf()).any():
            break
        mean = BETA1 * mean + (1 - BETA1) * gradient
        mean_square = BETA2 * mean_square + (1 - BETA2) * gradient * gradient
        bias_correction = math.sqrt(1 - BETA2**step) / (1 - BETA1**step)
        rate = STEP_SIZE * (1 - 0.9 * step / steps) * bias_correction
        direction = mean / (mean_square.sqrt() + 1e-12)
        positions = positions - rate * direction + PULL * (sample - positions)
        rows = knn(positions, points, 1)[..., 0]
    rows = farthest_points(points, size, given=found.rows)  # FPS replaces points that coincide.
    best.update(rows, loss(rows))


def _random_swaps(loss: SampleLoss, best: Best, steps: int, generator: torch.Generator) -> None:
    """Replace each free point in turn by a random candidate, and keep the swaps that help."""
    candidates, size = loss.batch.candidates, best.rows.shape[1]
    free, known = candidates.shape[1] - SPARES, (candidates >= 0).sum(dim=1, keepdim=True)
    for step in range(steps):
        if best.is_final:
            return
        draw = int(torch.randint(1 << 30, (), generator=generator))
        candidate, rows = candidates.gather(1, draw % known), best.rows.clone()
        rows[:, size - 1 - step % free] = candidate[:, 0]
        is_new = (best.rows != candidate).all(dim=1)
        best.update(rows, loss(rows).where(is_new, torch.inf))
