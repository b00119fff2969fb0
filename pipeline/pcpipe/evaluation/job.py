"""Evaluating one shard of a corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Cloud, Reject, lot
from pcpipe.config.networks import BackboneConfig
from pcpipe.corpus import CorpusReader, Piece
from pcpipe.corpus.stacks import seed_for, stacked, usable
from pcpipe.evaluation.frozen import measure_sample, sample_stack, truth_of
from pcpipe.evaluation.toolkit import Toolkit
from pcpipe.samplers.learned import LearnedSampler


class Case(NamedTuple):
    """A row of the result. Without a resolution, the sampler stands inside the network."""

    sampler: int | None
    """Its place in the toolkit; None for the full cloud."""
    res: int | None = None


@dataclass(frozen=True)
class EvaluationJob:
    reader: CorpusReader
    toolkit: Toolkit
    resolutions: tuple[int, ...]
    lots_below: float
    """Score only the clouds that draw a `lot` below this."""
    points: int | None
    """Draw each larger cloud down to this many first."""


class Scores(NamedTuple):
    """Of the clouds of one stack."""

    measures: dict[Case, dict[str, np.ndarray]]
    categories: list[str]
    size: int


class Evaluated(NamedTuple):
    number: int
    scores: list[Scores]
    rejects: list[Reject]
    inputs: int


def evaluate_shard(job: EvaluationJob, shard: tuple[int, list[Piece]]) -> Evaluated:
    (number, pieces), (samplers, task) = shard, job.toolkit.load_for_shard()
    assert task is not None
    rejects: list[Reject] = []
    scores = []
    for stack in stacked(_chosen(job, pieces), rejects):
        truth = truth_of(stack, task)
        measures = {Case(None): task.measure(truth)}
        for i, sampler in enumerate(samplers):
            layer = sampler.network.inside if isinstance(sampler, LearnedSampler) else None
            if layer and isinstance(task.config, BackboneConfig):
                measures[Case(i)] = task.measure(truth, sampling=layer)
                continue
            samples = sample_stack(stack, sampler, job.resolutions, job.reader.options.seed)
            for size, sample in zip(job.resolutions, samples, strict=True):
                measures[Case(i, size)] = measure_sample(stack, sample, task, truth)
        categories = [cloud.category or "" for cloud in stack.clouds]
        scores.append(Scores(measures, categories, stack.points.shape[1]))
    return Evaluated(number, scores, rejects, sum(len(piece.rows) for piece in pieces))


def _chosen(job: EvaluationJob, pieces: list[Piece]) -> Iterator[Cloud | Reject]:
    for item in usable(job.reader.read(pieces)):
        if isinstance(item, Reject):
            yield item
        elif lot(item.id) < job.lots_below:
            if job.points and len(item.xyz) > job.points:
                random = np.random.default_rng(seed_for(item, job.reader.options.seed))
                item = item.take(random.choice(len(item.xyz), job.points, replace=False))
            yield item
