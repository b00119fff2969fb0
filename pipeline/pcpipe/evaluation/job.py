"""Evaluating one shard of a corpus."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.corpus import CorpusReader, Piece
from pcpipe.corpus.batches import BATCH_POINTS, CloudBatch, batched, seed_for, usable
from pcpipe.evaluation.plan import FULL, Case, Plan
from pcpipe.evaluation.scores import COSTS, Scores, examples_of
from pcpipe.evaluation.scoring import grouped, measure_sample, sample_batches, targets_of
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
        candidates = self.plan.candidates
        return {
            e.name: StoredSamples(e.source) for e in candidates if isinstance(e.source, Location)
        }

    def samplers(self) -> dict[str, Sampler]:
        names = [
            candidate.name
            for candidate in self.plan.candidates
            if candidate.name not in self.datasets
        ]
        return dict(zip(names, self.plan.job_models.load_for_shard()[0], strict=True))

    def groups(self, pieces: list[Piece], scores: Scores) -> Iterator[list[CloudBatch]]:
        """The clouds to work on. `scores` is told of rejects, and of what the models saw."""
        together = max((sampler.together for sampler in self.samplers().values()), default=1)
        items = self.plan.job_models.readable(usable(self.reader.read(pieces)))
        stored = (item for item in items if isinstance(item, Reject) or self._is_stored(item))
        return grouped(
            batched(map(self._drawn, self.screened(stored, scores)), scores.rejects), together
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

    def sample(self, batches: list[CloudBatch]) -> tuple[list[Samples], dict[Case, float]]:
        """Each stack's samples, and the CPU seconds that each case took."""
        samplers, seed, by_case, seconds = self.samplers(), self.reader.options.seed, {}, {}
        for case in self.plan.sampled:
            assert case.res
            if stored := self.datasets.get(case.sampler):
                by_case[case] = [stored.sample(batch, case.res) for batch in batches]
                continue
            started = time.thread_time()
            found = sample_batches(batches, samplers[case.sampler], [case.res], seed)
            by_case[case], seconds[case] = [s for (s,) in found], time.thread_time() - started
        return [{case: by_case[case][i] for case in by_case} for i in range(len(batches))], seconds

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
        if points >= BATCH_POINTS:
            yield batch
            batch, points = [], 0
    if batch:
        yield batch


def evaluate_shard(job: EvaluationJob, shard: tuple[int, list[Piece]]) -> Scores:
    number, pieces = shard
    scores = Scores(number, sum(len(piece.rows) for piece in pieces))
    for batches in job.groups(pieces, scores):
        # A first call loads kernels, which is no part of a cloud's cost.
        if hash(job.plan) not in _warm:
            _warm.add(hash(job.plan))
            _score(job, [CloudBatch.of(batches[0].clouds[:1])], Scores(number, 0))
        _score(job, batches, scores)
    return scores


def _score(job: EvaluationJob, batches: list[CloudBatch], scores: Scores) -> None:
    samples, seconds = job.sample(batches)
    scores.spend(seconds)
    for batch, own in zip(batches, samples, strict=True):
        scores.describe(batch)
        scores.add_bytes(FULL, batch, batch.points.shape[1])
        for case, sample in own.items():
            scores.add(COSTS, case, {"chamfer": sample.chamfer, "hausdorff": sample.hausdorff})
            scores.add_bytes(case, batch, sample.rows.shape[1])
        _scorer(job, batch, own, scores)
        scores.keep(examples_of(job.plan, batch, own, scores))


def _scorer(job: EvaluationJob, batch: CloudBatch, samples: Samples, scores: Scores) -> None:
    samplers, tasks = job.samplers(), job.plan.job_models.load()[1]
    for number, (scorer, task) in enumerate(zip(job.plan.scorers, tasks, strict=True)):
        targets = targets_of(batch, task)
        if scorer.scores(FULL):
            started = time.thread_time()
            scores.add(number, FULL, task.measure(targets))
            scores.spend({FULL: time.thread_time() - started} if number == 0 else {})
        for case in filter(scorer.scores, (c for e in job.plan.candidates for c in e.cases)):
            if case in samples:
                scores.add(number, case, measure_sample(batch, samples[case], task, targets))
            else:
                layer = samplers[case.sampler]
                assert isinstance(layer, LearnedSampler)
                scores.add(number, case, task.measure(targets, sampling=layer.network.inside))


def evaluate_part(job: EvaluationJob, part: tuple[int, list[Piece]]) -> Scores:
    """For a dataset without its corpus: each sample stands alone, in its full cloud's ball."""
    (number, pieces), (stored,) = part, job.datasets.values()
    tasks, splits = job.plan.job_models.load_for_shard()[1], job.reader.splits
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
        chosen = job.screened(job.plan.job_models.readable(usable(clouds)), counts)
        for batch in batched(chosen, counts.rejects):
            batch, errors = stored.alone(batch, case.res)
            if is_first:
                scores.describe(batch)
            scores.add(COSTS, case, errors)
            scores.add_bytes(case, batch, batch.points.shape[1])
            for scorer, task in enumerate(tasks):
                scores.add(scorer, case, task.measure(targets_of(batch, task)))
    return scores
