"""Evaluating one shard of a corpus."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.corpus import CorpusReader, Piece
from pcpipe.corpus.batches import STACK_POINTS, Stack, seed_for, stacked, usable
from pcpipe.evaluation.plan import FULL, Case, Plan
from pcpipe.evaluation.scores import COSTS, Scores, examples_of
from pcpipe.evaluation.scoring import grouped, measure_sample, sample_stacks, truth_of
from pcpipe.evaluation.stored_samples import StoredSamples
from pcpipe.fs import Location
from pcpipe.models.card import Use, cloud_keys, uses_of
from pcpipe.samplers.base import Sample, Sampler
from pcpipe.samplers.learned import LearnedSampler

Samples = dict[Case, Sample]

_warm: set[int] = set()


@dataclass(frozen=True)
class EvaluationJob:
    reader: CorpusReader
    plan: Plan
    allowed: Use
    """Leave out the clouds that any model made more use of than this."""
    points: int | None
    """Draw each larger cloud down to this many first."""

    @cached_property
    def datasets(self) -> dict[str, StoredSamples]:
        entrants = self.plan.entrants
        return {e.name: StoredSamples(e.source) for e in entrants if isinstance(e.source, Location)}

    def samplers(self) -> dict[str, Sampler]:
        names = [
            entrant.name for entrant in self.plan.entrants if entrant.name not in self.datasets
        ]
        return dict(zip(names, self.plan.toolkit.load_for_shard()[0], strict=True))

    def groups(self, pieces: list[Piece], scores: Scores) -> Iterator[list[Stack]]:
        """The clouds to work on. `scores` is told of rejects, and of what the models saw."""
        together = max((sampler.together for sampler in self.samplers().values()), default=1)
        items = self.plan.toolkit.readable(usable(self.reader.read(pieces)))
        stored = (item for item in items if isinstance(item, Reject) or self._is_stored(item))
        return grouped(
            stacked(map(self._drawn, self.screened(stored, scores)), scores.rejects), together
        )

    def screened(self, items: Iterable[Cloud | Reject], scores: Scores) -> Iterator[Cloud]:
        """The finite clouds that may be scored, in order."""
        cards, retrained_on = [card for _, card in self.plan.cards], self.plan.retrained_on
        for clouds in _batches(items, scores.rejects):
            for cloud in clouds:  # Hash each once, and before any of its points are drawn.
                cloud.fingerprint = cloud.content_hash()
            uses = uses_of(clouds, cards)
            is_kept = uses <= self.allowed
            if retrained_on:
                is_kept &= ~retrained_on.holds(cloud_keys(clouds))
            scores.uses += uses[is_kept].tolist()
            scores.left_out += int((~is_kept).sum())
            yield from compress(clouds, is_kept)

    def sample(self, stacks: list[Stack]) -> tuple[list[Samples], dict[Case, float]]:
        """Each stack's samples, and the CPU seconds that each case took."""
        samplers, seed, by_case, seconds = self.samplers(), self.reader.options.seed, {}, {}
        for case in self.plan.sampled:
            assert case.res
            if stored := self.datasets.get(case.sampler):
                by_case[case] = [stored.sample(stack, case.res) for stack in stacks]
                continue
            started = time.thread_time()
            found = sample_stacks(stacks, samplers[case.sampler], [case.res], seed)
            by_case[case], seconds[case] = [s for (s,) in found], time.thread_time() - started
        return [{case: by_case[case][i] for case in by_case} for i in range(len(stacks))], seconds

    def _drawn(self, cloud: Cloud) -> Cloud:
        if not self.points or len(cloud.xyz) <= self.points:
            return cloud
        random = np.random.default_rng(seed_for(cloud, self.reader.options.seed))
        return cloud.take(random.choice(len(cloud.xyz), self.points, replace=False))

    def _is_stored(self, cloud: Cloud) -> bool:
        return all(cloud in each for each in self.datasets.values())


def _batches(items: Iterable[Cloud | Reject], rejects: list[Reject]) -> Iterator[list[Cloud]]:
    """Runs of clouds that take little memory, as looking clouds up one by one is slow."""
    batch, points = [], 0
    for item in items:
        if isinstance(item, Reject):
            rejects.append(item)
            continue
        batch.append(item)
        points += len(item.xyz)
        if points >= STACK_POINTS:
            yield batch
            batch, points = [], 0
    if batch:
        yield batch


def evaluate_shard(job: EvaluationJob, shard: tuple[int, list[Piece]]) -> Scores:
    number, pieces = shard
    scores = Scores(number, sum(len(piece.rows) for piece in pieces))
    for stacks in job.groups(pieces, scores):
        # A first call loads kernels, which is no part of a cloud's cost.
        if hash(job.plan) not in _warm:
            _warm.add(hash(job.plan))
            _score(job, [Stack.of(stacks[0].clouds[:1])], Scores(number, 0))
        _score(job, stacks, scores)
    return scores


def _score(job: EvaluationJob, stacks: list[Stack], scores: Scores) -> None:
    samples, seconds = job.sample(stacks)
    scores.spend(seconds)
    for stack, own in zip(stacks, samples, strict=True):
        scores.describe(stack)
        scores.add_bytes(FULL, stack, stack.points.shape[1])
        for case, sample in own.items():
            scores.add(COSTS, case, {"chamfer": sample.chamfer, "hausdorff": sample.hausdorff})
            scores.add_bytes(case, stack, sample.rows.shape[1])
        _judge(job, stack, own, scores)
        scores.keep(examples_of(job.plan, stack, own, scores))


def _judge(job: EvaluationJob, stack: Stack, samples: Samples, scores: Scores) -> None:
    samplers, tasks = job.samplers(), job.plan.toolkit.load()[1]
    for number, (judge, task) in enumerate(zip(job.plan.judges, tasks, strict=True)):
        truth = truth_of(stack, task)
        if judge.scores(FULL):
            started = time.thread_time()
            scores.add(number, FULL, task.measure(truth))
            scores.spend({FULL: time.thread_time() - started} if number == 0 else {})
        for case in filter(judge.scores, (c for e in job.plan.entrants for c in e.cases)):
            if case in samples:
                scores.add(number, case, measure_sample(stack, samples[case], task, truth))
            else:
                layer = samplers[case.sampler]
                assert isinstance(layer, LearnedSampler)
                scores.add(number, case, task.measure(truth, sampling=layer.network.inside))


def evaluate_part(job: EvaluationJob, part: tuple[int, list[Piece]]) -> Scores:
    """For a dataset without its corpus: each sample stands alone, in its full cloud's ball."""
    (number, pieces), (stored,) = part, job.datasets.values()
    tasks, splits = job.plan.toolkit.load_for_shard()[1], job.reader.splits
    scores = Scores(number, sum(len(piece.rows) for piece in pieces))
    for case in job.plan.sampled:
        assert case.res
        is_first = case == job.plan.sampled[0]
        clouds = (
            cloud
            for piece in pieces
            for cloud in stored.dataset.clouds(case.res, piece.rows)
            if not splits or cloud.split in splits
        )
        # Every resolution has the same clouds, so only the first counts them.
        counts = scores if is_first else Scores(number, 0)
        chosen = job.screened(job.plan.toolkit.readable(usable(clouds)), counts)
        for stack in stacked(chosen, counts.rejects):
            stack, errors = stored.alone(stack, case.res)
            if is_first:
                scores.describe(stack)
            scores.add(COSTS, case, errors)
            scores.add_bytes(case, stack, stack.points.shape[1])
            for judge, task in enumerate(tasks):
                scores.add(judge, case, task.measure(truth_of(stack, task)))
    return scores
