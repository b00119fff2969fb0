"""Local search from the FPS sample, by each method that the networks allow.

Greedy swaps need a network's max-pooling, descent and gradient moves need its gradients, and random
swaps need only its outputs. No cloud's result depends on how long the rest of its batch goes on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops.cpu.lanes import WIDTH
from pcpipe.ops.distances import nearest_distances
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.fused.cover import refill
from pcpipe.ops.neighbours import gather, knn
from pcpipe.samplers.guided.loss import SPARES, SampleLoss, SearchSpace
from pcpipe.samplers.guided.network import GuidingNetwork
from pcpipe.samplers.guided.pooling import GradientHook

MIN_STEPS, MAX_STEPS = 8, 64  # Each method takes this many steps at effort 1.
STEP_POINTS = 8192  # A large sample gets fewer steps, so that about this many points pass in all.
TRIES_PER_STEP = 3  # A random swap needs no gradient, and most are rejected.

PASSES = 2  # A run of greedy swaps aims to replace each free point this often.
EVALUATIONS = 8  # It computes the true loss about this often, the last time at its end.
RAMP = 12  # Where it may stop early, the points that a step swaps rise from one to this many.
GRADIENT_DECAY = 0.5  # Averaging gradients over steps makes a swap suit more than one sample.

STEP_SIZE = 0.03  # Descent starts with this, in the unit ball, and ends with a tenth of it.
PULL = 0.1  # Each step also goes this share of the way to the nearest real point.
BETA1, BETA2 = 0.9, 0.999  # These are Adam's.
PATIENCE = 0.25  # A cloud stops once it has gone this share of the steps without improving.

MOVED, REACH = 2, 24  # A gradient move takes this many points, each to one of this many neighbours.
DISTRUST = 0.5  # Each try discounts a point's gradient by this, so that others get their turn.
MOVES_PER_STEP = 1.5  # Few clouds take them all, as most succeed or give up sooner.
GRACE = 0.125  # No cloud gives up before this share of its moves.
COSTLY_SWAPS = 0.25  # A costly network gets this share of the greedy swaps' steps.


class Methods(NamedTuple):
    """What a search uses, in this order."""

    greedy_swaps: bool
    gradients: bool
    random_swaps: bool
    is_costly: bool

    @classmethod
    def of(cls, guides: Sequence[GuidingNetwork], size: int = 2) -> "Methods":
        """A lone point cannot be swapped greedily, as taking it out would leave nothing to pool."""
        goes_on = size == 1 or not all(guide.is_pointwise for guide in guides)
        gradients = goes_on and any(guide.is_differentiable for guide in guides)
        is_costly = any(guide.is_costly for guide in guides)
        greedy_swaps = size > 1 and any(guide.pooling for guide in guides)
        return cls(greedy_swaps, gradients, goes_on and not (gradients and is_costly), is_costly)

    def __str__(self) -> str:
        names = {
            "greedy swaps at the max-pool": self.greedy_swaps,
            "moves along the gradient": self.gradients,
            "random swaps": self.random_swaps,
        }
        cause = "" if self.greedy_swaps else ", as there is no max-pool over all points to work at"
        return ", then ".join(name for name, is_used in names.items() if is_used) + cause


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
    methods = Methods.of(loss.guides, size)
    swaps = math.ceil(COSTLY_SWAPS * steps) if methods.is_costly else steps
    best = Best(batch.start, loss(batch.start))
    for run in range(runs):
        if best.is_final:
            break
        slots = _first_slots(batch.candidates, generator if run else None)
        rows = batch.rows(slots)
        found = Best(rows, loss(rows) if run else best.loss)
        if methods.greedy_swaps:
            _greedy_swaps(loss, found, slots, swaps)
        if methods.gradients and loss.may_stop:
            _gradient_moves(loss, found, math.ceil(MOVES_PER_STEP * steps), seed=run)
        elif methods.gradients:
            _projected_descent(loss, found, steps)
        if methods.random_swaps:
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
        count = min(per_step, 1 + RAMP * step // steps) if loss.may_stop else per_step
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
    points, rows, size = loss.batch.points, best.rows, best.rows.shape[1]
    positions = gather(points, rows)
    found = Best(rows, torch.full_like(best.loss, torch.inf))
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
        if not is_active.any():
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


def _gradient_moves(loss: SampleLoss, best: Best, steps: int, seed: int) -> None:
    """Move a few points at a time to neighbours that the gradient favours, and keep what helps.

    A network that groups neighbours jumps whenever a group changes, so its gradient is only a hint.
    Descent, which follows it with every point, loses more to those jumps than it gains.

    Progress goes about as the square root of the steps. A cloud that falls behind the pace at which
    it would arrive gives up, which leaves the time to those that can.
    """
    if best.is_final:
        return
    points, rows, generator = loss.batch.points, best.rows, torch.Generator().manual_seed(seed)
    gradient, trust = torch.zeros_like(gather(points, rows)), points.new_ones(rows.shape)
    progress, is_active = torch.zeros_like(best.loss), ~best.loss.isneginf()
    for step in range(steps + 1):
        sample = gather(points, rows).requires_grad_()
        with torch.enable_grad():
            values, reached = loss.with_progress(rows, sample)
            total = values.sum()
        is_distinct = (rows.sort(dim=1).values.diff(dim=1) > 0).all(dim=1)
        is_taken = best.update(rows, values.where(is_distinct & is_active, torch.inf))
        is_taken |= step == 0
        progress = reached.where(is_taken, progress)
        is_active &= ~best.loss.isneginf()
        if step > GRACE * steps:
            is_active &= progress >= math.sqrt(step / steps)
        if not is_active.any():
            return
        if is_taken.any():  # A rejected move costs no backward pass.
            fresh = torch.autograd.grad(total, sample)[0].nan_to_num()
            gradient = fresh.where(is_taken[:, None, None], gradient)
        rows = _moved(points, best.rows, gradient * trust[..., None], generator)
        trust = trust.where(rows == best.rows, DISTRUST * trust)


def _moved(points: Tensor, rows: Tensor, gradient: Tensor, generator: torch.Generator) -> Tensor:
    """`rows` with the moves that promise most, each promise being scaled by a random draw."""
    sample, size = gather(points, rows), rows.shape[1]
    near = knn(sample, points, REACH, mark=True)
    near = near.where(near >= 0, rows[..., None])  # A tiny cloud has fewer neighbours.
    gains = ((sample[:, :, None] - gather(points, near)) * gradient[:, :, None]).sum(dim=3)
    gains *= torch.rand(size, REACH, generator=generator).to(gains.device)
    is_held = rows.new_zeros(points.shape[:2], dtype=torch.bool).scatter(1, rows, True)
    gains = gains.masked_fill(is_held.gather(1, near.flatten(1)).view_as(near), 0)
    gain, choice = gains.nan_to_num().max(dim=2)
    targets = near.gather(2, choice[..., None])[..., 0].where(gain > 0, rows)
    movers = gain.topk(min(MOVED, size), dim=1).indices
    return rows.scatter(1, movers, targets.gather(1, movers))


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
