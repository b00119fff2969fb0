"""Evaluating one shard of a corpus."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, cast

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.corpus import CorpusReader, Piece
from pcpipe.corpus.batches import batched, mapped, usable
from pcpipe.evaluation.examples import Answers, keep_worst
from pcpipe.evaluation.plan import FULL, Case, Plan, Scorer
from pcpipe.evaluation.scores import COSTS, Scores
from pcpipe.evaluation.stored_samples import StoredSamples
from pcpipe.fs import Location
from pcpipe.models.card import Use, cloud_keys, uses_of
from pcpipe.models.scoring import count_answers, score_samples, segment_sample, unit_points
from pcpipe.ops.confusion import confusion
from pcpipe.samplers.base import BATCH_POINTS, CloudBatch, Sample, Sampler, report_progress
from pcpipe.samplers.run import grouped, run_sampler
from pcpipe.tasks.metrics import LABEL_MIOU, SCENE_MIOU, confusions

if TYPE_CHECKING:
    from pcpipe.tasks.task import Task

Samples = dict[Case, Sample]
UnitPoints = dict[Case, np.ndarray]

WARM_UP_POINTS = 1 << 15
_warm: set[int] = set()  # The hashes of the plans that this process has run.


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
        stored = (each for each in self.plan.candidates if isinstance(each.source, Location))
        return {each.name: StoredSamples(cast(Location, each.source)) for each in stored}

    @cached_property
    def watched_sizes(self) -> list[int]:
        """The scenes whose memory this worker has measured: its first, and any twice as large."""
        return []

    def samplers(self) -> dict[str, Sampler]:
        names = [each.name for each in self.plan.candidates if each.name not in self.datasets]
        return dict(zip(names, self.plan.job_models.load_for_shard()[0], strict=True))

    def groups(self, pieces: list[Piece], scores: Scores) -> Iterator[list[CloudBatch]]:
        """The clouds to work on. `scores` is told of rejects, and of what the models saw."""
        together = max((sampler.together for sampler in self.samplers().values()), default=1)
        items = usable(self.reader.read(pieces, scores.skipped))
        stored = (item for item in items if isinstance(item, Reject) or self._is_stored(item))
        clouds = map(self._drawn, self.screened(stored, scores))
        return grouped(batched(clouds, scores.rejects), together)

    def screened(self, items: Iterable[Cloud | Reject], scores: Scores) -> Iterator[Cloud]:
        """The finite clouds that may be scored, in order."""
        cards, retrained_on = [card for _, card in self.plan.cards], self.plan.retrained_on
        for clouds in _chunks(mapped(self.plan.job_models.readable(items)), scores.rejects):
            for cloud in clouds:  # Hash each once, and before any of its points are drawn.
                cloud.fingerprint = cloud.content_hash()
            uses = uses_of(clouds, cards)
            is_kept = uses <= self.allowed
            if retrained_on:
                is_kept &= ~retrained_on.holds(cloud_keys(clouds))
            scores.uses += uses[is_kept].tolist()
            scores.left_out += int((~is_kept).sum())
            yield from compress(clouds, is_kept)

    def sample(self, batches: list[CloudBatch], scores: Scores) -> list[Samples]:
        """Each batch's samples. Each case runs alone, so that `scores` gets its own CPU time."""
        samplers, seed, most = self.samplers(), self.reader.options.seed, self.plan.max_points
        samples: list[Samples] = [{} for _ in batches]
        for case in self.plan.sampled:
            assert case.level
            if stored := self.datasets.get(case.sampler):
                found = [[stored.sample(batch, case.level)] for batch in batches]
            else:
                started = time.thread_time()
                found = run_sampler(samplers[case.sampler], batches, [case.level], seed, most=most)
                scores.seconds[case] += time.thread_time() - started
            for own, (sample,) in zip(samples, found, strict=True):
                own[case] = sample
        return samples

    def _drawn(self, cloud: Cloud) -> Cloud:
        if not self.points or len(cloud.xyz) <= self.points:
            return cloud
        random = np.random.default_rng(cloud.seed(self.reader.options.seed))
        return cloud.take(random.choice(len(cloud.xyz), self.points, replace=False))

    def _is_stored(self, cloud: Cloud) -> bool:
        return all(cloud in each for each in self.datasets.values())


def _chunks(items: Iterable[Cloud | Reject], rejects: list[Reject]) -> Iterator[list[Cloud]]:
    """Gather clouds of any size into short lists, since looking them up one by one is slow."""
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


def evaluate_shard(job: EvaluationJob, pieces: list[Piece]) -> Scores:
    scores = Scores()
    for batches in job.groups(pieces, scores):
        # The first call loads kernels, which must not count as the cost of a cloud.
        if hash(job.plan) not in _warm:
            _warm.add(hash(job.plan))
            cloud = batches[0].clouds[0]
            if not job.datasets and len(cloud.xyz) > WARM_UP_POINTS:
                cloud = cloud.take(np.arange(0, len(cloud.xyz), len(cloud.xyz) // WARM_UP_POINTS))
            _score(job, [CloudBatch.of([cloud])], Scores())
            report_progress(None)
        size = batches[0].points.shape[1]
        if job.plan.segments_scenes and size >= 2 * max(job.watched_sizes, default=0):
            job.watched_sizes.append(size)
            _measure_memory(job, batches[0].one(0), scores)
        _score(job, batches, scores)
    return scores


def _score(job: EvaluationJob, batches: list[CloudBatch], scores: Scores) -> None:
    for batch, samples in zip(batches, job.sample(batches, scores), strict=True):
        scores.describe(batch)
        scores.add_sizes(FULL, batch)
        points = {FULL: unit_points(batch)}
        for case, sample in samples.items():
            scores.add(COSTS, case, {"chamfer": sample.chamfer, "hausdorff": sample.hausdorff})
            scores.add_sizes(case, batch, sample)
            points[case] = unit_points(batch, sample)
        answers: Answers = {}
        if not job.plan.scorers:
            _score_true_labels(batch, samples, scores)
        elif job.plan.segments_scenes:
            answers = _run_segmenters(job, batch, samples, scores)
        else:
            _run_scorers(job, batch, samples, points, scores)
        if samples:
            keep_worst(job.plan, batch, samples, answers, scores)


def _score_true_labels(batch: CloudBatch, samples: Samples, scores: Scores) -> None:
    scores.add(0, FULL, {LABEL_MIOU.statistic: confusions(map(confusion, batch.clouds))})
    for case, sample in samples.items():
        counts = (confusion(cloud, sample.rows_of(i)) for i, cloud in enumerate(batch.clouds))
        scores.add(0, case, {LABEL_MIOU.statistic: confusions(counts)})


def _run_segmenters(
    job: EvaluationJob, batch: CloudBatch, samples: Samples, scores: Scores
) -> Answers:
    """Give the first network's answers. Each is timed, since time is what a smaller scene buys."""
    first = {}
    for number, (scorer, task) in enumerate(_scorers(job)):
        for case in filter(scorer.scores, (FULL, *samples)):
            counts, answers, seconds = count_answers(task, batch, samples.get(case))
            scores.add(number, case, {SCENE_MIOU.statistic: counts, "network_ms": 1000 * seconds})
            if number == 0:
                first[case] = answers
                if case == FULL:
                    scores.seconds[FULL] += seconds.sum()
    return first


def _measure_memory(job: EvaluationJob, batch: CloudBatch, scores: Scores) -> None:
    """Watching every tensor slows a network down, so this is a pass of its own, over one scene."""
    from pcpipe.tasks.memory import TensorMemory  # This imports torch.

    (samples,) = job.sample([batch], Scores())
    for number, (scorer, task) in enumerate(_scorers(job)):
        cases = [scorer.trained_on] if scorer.trained_on else [FULL, *samples]
        for case in cases:
            with TensorMemory() as memory:
                segment_sample(task, batch, 0, samples.get(case))
            scores.peaks[number, case] = memory.peak


def _scorers(job: EvaluationJob) -> "Iterator[tuple[Scorer, Task]]":
    return zip(job.plan.scorers, job.plan.job_models.load()[1], strict=True)


def _run_scorers(
    job: EvaluationJob, batch: CloudBatch, samples: Samples, points: UnitPoints, scores: Scores
) -> None:
    from pcpipe.samplers.learned import LearnedSampler  # This imports torch.

    samplers = job.samplers()
    cases = [case for candidate in job.plan.candidates for case in candidate.cases]
    for number, (scorer, task) in enumerate(_scorers(job)):
        targets = task.targets(points[FULL], batch.clouds, batch.balls)
        started = time.thread_time()
        scores.add(number, FULL, task.measure(targets))
        if number == 0:
            scores.seconds[FULL] += time.thread_time() - started
        for case in filter(scorer.scores, cases):
            if case in samples:
                scores.add(number, case, task.measure(targets, points[case], samples[case].rows))
            else:
                layer = samplers[case.sampler]
                assert isinstance(layer, LearnedSampler)
                scores.add(number, case, task.measure(targets, sampling=layer.network.inside))


def evaluate_stored(job: EvaluationJob, pieces: list[Piece]) -> Scores:
    """Score a dataset without its corpus. Each sample is normalised as its full cloud was."""
    (stored,) = job.datasets.values()
    tasks, splits, scores = job.plan.job_models.load_for_shard()[1], job.reader.splits, Scores()
    for case in job.plan.sampled:
        assert case.level
        clouds = (
            cloud
            for piece in pieces
            for cloud in stored.dataset.clouds(case.level, piece.rows)
            if not splits or cloud.split in splits
        )
        # Every level has the same clouds, so only the first counts them.
        counts = scores if case == job.plan.sampled[0] else Scores()
        for batch in batched(job.screened(usable(clouds), counts), counts.rejects):
            batch, errors = stored.alone(batch, case.level)
            counts.describe(batch)
            scores.add(COSTS, case, errors)
            scores.add_sizes(case, batch)
            for number, task in enumerate(tasks):
                scores.add(number, case, score_samples(task, batch)[0])
    return scores
