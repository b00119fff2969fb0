"""Evaluating one shard of a corpus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Reject, lot
from pcpipe.corpus import CorpusReader, Piece
from pcpipe.corpus.stacks import stacked
from pcpipe.evaluation.frozen import sample_stack, score_sample
from pcpipe.evaluation.toolkit import Toolkit


@dataclass(frozen=True)
class EvaluationJob:
    reader: CorpusReader
    toolkit: Toolkit
    resolutions: tuple[int, ...]
    lots_below: float
    """Score only the clouds that draw a `lot` below this."""


class Scores(NamedTuple):
    values: np.ndarray
    """[clouds, 1 + samplers * resolutions]: the full cloud, then each sampler's resolutions."""
    sizes: list[int]
    rejects: list[Reject]
    inputs: int


def evaluate_shard(job: EvaluationJob, pieces: list[Piece]) -> Scores:
    samplers, task = job.toolkit.load_for_shard()
    assert task is not None
    rejects: list[Reject] = []
    values, sizes = [np.empty((0, 1 + len(samplers) * len(job.resolutions)))], []
    items = (
        i for i in job.reader.read(pieces) if isinstance(i, Reject) or lot(i.id) < job.lots_below
    )
    for stack in stacked(items, rejects):
        seed = job.reader.options.seed
        samples = [s for each in samplers for s in sample_stack(stack, each, job.resolutions, seed)]
        values.append(np.stack([score_sample(stack, s, task) for s in (None, *samples)], axis=1))
        sizes += [stack.points.shape[1]] * len(stack.clouds)
    return Scores(np.concatenate(values), sizes, rejects, sum(len(piece.rows) for piece in pieces))
