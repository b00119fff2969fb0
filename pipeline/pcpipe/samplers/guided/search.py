"""Which moves a batch of clouds gets, and how many."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops.cpu.lanes import WIDTH
from pcpipe.ops.distances import nearest_distances
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.fused.cover import refill
from pcpipe.ops.neighbours import gather, knn
from pcpipe.samplers.guided.pooling import Gradient
from pcpipe.samplers.guided.problem import SPARES, Best, Problem

# Three ways to improve a sample, for networks that show more or less of themselves.
#
# Each offers what it finds to `best`. A cloud that has stopped improving offers nothing more, so
# its result does not depend on how long the rest of its batch goes on.


SWEEPS = 2  # How often each free point is swapped, at least, in a full run of steps.
OFFERS = 8  # In a run of swaps, the last of them at its end.
MEMORY = 0.5  # Of earlier steps' gradients, which makes a swap suit more than one sample.
STRIDE = 0.03  # Of the first sliding step, in the unit ball. The last is a tenth of that.
PULL = 0.1  # Towards the nearest real point, so that none drifts off the surface.
MOMENTUM, SPREAD_MEMORY = 0.9, 0.999  # Adam's.
PATIENCE = 0.25  # The share of the steps that a cloud may go without improving.


def swap(problem: Problem, best: Best, slots: Tensor, steps: int) -> None:
    """Take points out in turn, and put in those that best restore the networks' pooled features.

    One gradient ranks every candidate, wherever it lies. `slots` [B, free] is where to start, as
    places in the candidates.
    """
    batch, free = problem.batch, slots.shape[1]
    seen = {number: guide.pooling for number, guide in enumerate(problem.guides) if guide.pooling}
    tables = [view.features for view in batch.views if view.features is not None]
    # The nearest point to an anchor is a maximum too, so coverage is only more features.
    features = torch.cat([_nearness(problem), *tables], dim=2)
    features = functional.pad(features, (0, -features.shape[2] % WIDTH))
    anchors = batch.anchors.shape[1]
    weights = features.new_zeros(len(features), features.shape[2])
    weights[:, :anchors] = -problem.coverage_weight / anchors
    barred = functional.pad(batch.candidates < 0, (1, 0))
    together = min(math.ceil(SWEEPS * free / steps), max(1, free // 4))
    for step in range(steps):
        held = slots[:, : free - together]  # A queue: the points that FPS chose last go first.
        rows = rows_of(problem, held)
        sample, gradients = gather(batch.points, rows), []
        for number, pooling in seen.items():
            with torch.no_grad(), Gradient(pooling) as tap:
                loss = problem.share(number, rows, sample)[0].sum()
            gradients.append(torch.autograd.grad(loss, tap.pooled)[0].flatten(1)[: len(rows)])
        latest = torch.cat(gradients, dim=1).nan_to_num()
        pooled = weights[:, anchors : anchors + latest.shape[1]]
        pooled.copy_(MEMORY * pooled + (1 - MEMORY) * latest if step else latest)
        # Row 0 of the features stands for the points that always stay.
        added = refill(features, weights, functional.pad(held + 1, (1, 0)), barred, together) - 1
        slots = torch.cat([added, held], dim=1)
        if (steps - 1 - step) % max(1, steps // OFFERS) == 0:
            rows = rows_of(problem, slots)
            best.offer(rows, problem.loss(rows))


def slide(problem: Problem, best: Best, steps: int) -> None:
    """Move all points down the loss's gradient at once. The networks see the nearest real ones."""
    points, rows, size = problem.batch.points, best.rows, best.rows.shape[1]
    places = gather(points, rows)
    found = Best(rows, torch.full_like(best.loss, torch.inf))
    mean, spread = torch.zeros_like(places), torch.zeros_like(places)
    idle = torch.zeros_like(best.loss)
    for step in range(1, steps + 1):
        sample = gather(points, rows).requires_grad_()
        with torch.enable_grad():
            loss = problem.loss(rows, sample)
            gradient = torch.autograd.grad(loss.sum(), sample)[0].nan_to_num()
        is_active = idle <= PATIENCE * steps
        idle = (idle + 1) * ~found.offer(rows, loss.where(is_active, torch.inf))
        if not is_active.any():
            break
        mean = MOMENTUM * mean + (1 - MOMENTUM) * gradient
        spread = SPREAD_MEMORY * spread + (1 - SPREAD_MEMORY) * gradient * gradient
        unbiased = math.sqrt(1 - SPREAD_MEMORY**step) / (1 - MOMENTUM**step)
        stride = STRIDE * (1 - 0.9 * step / steps) * unbiased
        places = places - stride * (mean / (spread.sqrt() + 1e-12)) + PULL * (sample - places)
        rows = knn(places, points, 1)[..., 0]
    rows = farthest_points(points, size, given=found.rows)  # Two may have met at one point.
    best.offer(rows, problem.loss(rows))


def guess(problem: Problem, best: Best, steps: int, generator: torch.Generator) -> None:
    """Try swaps at random and keep the good ones, which needs nothing but the outputs."""
    candidates, size = problem.batch.candidates, best.rows.shape[1]
    free, known = candidates.shape[1] - SPARES, (candidates >= 0).sum(dim=1, keepdim=True)
    for step in range(steps):
        draw = int(torch.randint(1 << 30, (), generator=generator))
        newcomer, rows = candidates.gather(1, draw % known), best.rows.clone()
        rows[:, size - 1 - step % free] = newcomer[:, 0]
        is_new = (best.rows != newcomer).all(dim=1)
        best.offer(rows, problem.loss(rows).where(is_new, torch.inf))


def rows_of(problem: Problem, slots: Tensor) -> Tensor:
    """The points that always stay, and the candidates at `slots`."""
    batch = problem.batch
    return torch.cat([_staying(problem), batch.candidates.gather(1, slots)], dim=1)


def _staying(problem: Problem) -> Tensor:
    start, free = problem.batch.start, problem.batch.candidates.shape[1] - SPARES
    return start[:, : start.shape[1] - free]


def _nearness(problem: Problem) -> Tensor:
    """[B, 1 + candidates, A] minus each anchor's distance, first to the points that stay."""
    batch, staying = problem.batch, _staying(problem)

    def distances(rows: Tensor) -> Tensor:
        return torch.cdist(gather(batch.points, rows), batch.anchors)

    to_candidates = distances(batch.candidates.clamp(min=0))
    if not staying.shape[1]:
        return -functional.pad(to_candidates, (0, 0, 1, 0), value=2.0)  # The ball's diameter.
    return -torch.cat(
        [nearest_distances(batch.anchors, gather(batch.points, staying))[:, None], to_candidates],
        dim=1,
    )


STEPS = 64  # Of each kind of move, at effort 1.
STEP_POINTS = 8192  # A large sample gets fewer steps, to pass about this many points in all.
FEWEST_STEPS = 8
GUESSES_PER_STEP = 3  # A guess needs no gradient, and most are wasted.


@torch.no_grad()
def search(problem: Problem, effort: float) -> Tensor:
    """[B, M] distinct rows, whose loss is never above that of FPS.

    Effort up to 1 buys steps, and beyond that restarts.
    """
    batch, generator = problem.batch, torch.Generator().manual_seed(0)
    size, rounds = batch.start.shape[1], math.ceil(effort)
    steps = math.ceil(min(STEPS, max(FEWEST_STEPS, STEP_POINTS // size)) * effort / rounds)
    best = Best(batch.start, problem.loss(batch.start))
    for restart in range(rounds):
        slots = _start(problem, generator if restart else None)
        found = Best(rows := rows_of(problem, slots), problem.loss(rows))
        if size > 1 and any(guide.pooling for guide in problem.guides):
            swap(problem, found, slots, steps)
        if not all(guide.is_transparent for guide in problem.guides) or size == 1:
            if any(guide.is_differentiable for guide in problem.guides):
                slide(problem, found, steps)
            guess(problem, found, GUESSES_PER_STEP * steps, generator)
        best.offer(found.rows, found.loss)
    return best.rows


def _start(problem: Problem, generator: torch.Generator | None) -> Tensor:
    """Places in the candidates: those of FPS or, given a generator, random ones."""
    candidates = problem.batch.candidates
    count = candidates.shape[1]
    ranks = torch.randperm(count, generator=generator) if generator else torch.arange(count)
    return ranks.to(candidates.device).where(candidates >= 0, count).argsort(dim=1)[:, :-SPARES]
