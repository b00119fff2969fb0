"""The one way to run a sampler: from clouds and levels to rows."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from pcpipe.config.level import Level
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.samplers.base import (
    BATCH_POINTS,
    Choice,
    CloudBatch,
    EvenSampler,
    Ranking,
    Sample,
    Sampler,
    SamplerInput,
)
from pcpipe.samplers.spacing import farthest_samples

GROUP_POINTS = 8 * BATCH_POINTS


def run_sampler(
    sampler: Sampler,
    batches: Sequence[CloudBatch],
    levels: Sequence[Level],
    seed: int = 0,
    *,
    generate: bool = False,
    measure: bool = True,
    most: int | None = None,
) -> list[list[Sample]]:
    """Sample each batch at each level. A cloud that is smaller than a level gives all its points.

    Args:
        batches: their clouds may differ in size from one batch to the next.
        seed: is mixed with each cloud's id or, where it has none, with its position.
        generate: keep a sampler's moved points, rather than match them back to real ones.
        measure: whether the samples' Chamfer and Hausdorff distances are wanted.
        most: no cloud keeps more points than this, at any level.
    """
    seeds: list[list[int]] = []
    first = 0
    for batch in batches:
        seeds.append(batch.seeds(seed, first))
        first += len(batch.clouds)
    run = partial(_run, sampler, levels, most or sys.maxsize, generate, measure)
    if not any(level.is_spacing for level in levels):
        return run(batches, seeds)
    # A spacing gives each cloud a count of its own, so each goes as a batch of one.
    singles = [batch.one(i) for batch in batches for i in range(len(batch.clouds))]
    found = iter(run(singles, [[each] for own in seeds for each in own]))
    return [
        [Sample.stack(level) for level in zip(*islice(found, len(batch.clouds)), strict=True)]
        for batch in batches
    ]


def _run(
    sampler: Sampler,
    levels: Sequence[Level],
    most: int,
    generate: bool,
    measure: bool,
    batches: Sequence[CloudBatch],
    seeds: list[list[int]],
) -> list[list[Sample]]:
    """Turn levels into counts for `choose`, but for the spacings that the sampler meets itself."""
    spaced = sorted({level for level in levels if level.is_spacing})
    spacings = [float(level.amount) for level in spaced]
    others = [level for level in levels if not level.is_spacing]
    results: list[dict[Level, Sample]] = [{} for _ in batches]
    inputs, wanted = [], []
    for batch, own_seeds, samples in zip(batches, seeds, results, strict=True):
        counts = {level: min(level.count_for(batch.local.shape[1]), most) for level in others}
        if spaced and isinstance(sampler, EvenSampler):
            samples |= zip(spaced, sampler.spaced(batch, spacings, most, measure), strict=True)
        elif spaced:
            farthest = farthest_samples(batch, spacings, most, measure=False)
            counts |= zip(spaced, (max(1, each.rows.size) for each in farthest), strict=True)
        inputs.append(SamplerInput(batch, sorted(set(counts.values())), own_seeds, generate))
        wanted.append(counts)
    if any(wanted):
        choices = sampler.choose(inputs)
        for given, counts, choice, samples in zip(inputs, wanted, choices, results, strict=True):
            by_count = dict(zip(given.counts, _samples(given, choice, measure), strict=True))
            samples |= {level: by_count[count] for level, count in counts.items()}
    return [[samples[level] for level in levels] for samples in results]


def _samples(given: SamplerInput, choice: Choice, measure: bool) -> list[Sample]:
    points = given.batch.points
    if isinstance(choice, Ranking):
        return _prefixes(points, choice, given.counts, measure)
    return [
        answer if isinstance(answer, Sample) else _prefixes(points, answer, [count], measure)[0]
        for count, answer in zip(given.counts, choice, strict=True)
    ]


def _prefixes(
    points: np.ndarray, ranking: Ranking, counts: list[int], measure: bool
) -> list[Sample]:
    """Complete a ranking by FPS, which knows every point's distance to each prefix as it goes."""
    rows, weights, is_complete = ranking
    distances = np.full((len(points), len(counts), 2), np.nan)
    if measure:
        rows, distances = farthest_points(points, counts[-1], rows, counts, weights)
    elif rows is None or not is_complete:
        rows, _ = farthest_points(points, counts[-1], rows, weights=weights)
    return [Sample.of_distances(rows[:, :n], distances[:, i]) for i, n in enumerate(counts)]


def grouped(batches: Iterable[CloudBatch], together: int) -> Iterator[list[CloudBatch]]:
    """Collect batches until they hold `together` clouds, or would take much memory."""
    group, clouds, points = [], 0, 0
    for batch in batches:
        group.append(batch)
        clouds += len(batch.clouds)
        points += batch.local.size // 3
        if clouds >= together or points >= GROUP_POINTS:
            yield group
            group, clouds, points = [], 0, 0
    if group:
        yield group
