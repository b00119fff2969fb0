"""Choosing the clouds that an evaluation's report draws."""

from collections.abc import Mapping

import numpy as np

from pcpipe.evaluation.plan import BASELINE, FULL, Case, Plan
from pcpipe.evaluation.scores import EXAMPLES, Example, Scores
from pcpipe.evaluation.views import Drawn, caption_of, view_of
from pcpipe.samplers.base import CloudBatch, Sample

Answers = Mapping[Case, np.ndarray]
"""By case, [B] a scene segmenter's classes for the points that it was given of each cloud."""


def keep_worst(
    plan: Plan, batch: CloudBatch, samples: Mapping[Case, Sample], answers: Answers, scores: Scores
) -> None:
    """Draw those clouds of the batch just scored that are among the worst so far.

    They are ranked by the last sampler that is not a baseline, at its smallest level.
    """
    smallest = {case.sampler: case for case in reversed(plan.sampled)}
    case = min(smallest.values(), key=lambda c: (c.sampler == "random", c.sampler == BASELINE))
    metric = plan.metrics[0]
    statistics = {each: scores.columns[0, each, metric.statistic][-1] for each in (FULL, *samples)}
    full, own = (np.array([metric.value(x) for x in statistics[c][:, None]]) for c in (FULL, case))
    lost = np.nan_to_num(full - own if metric.is_score else own - full)
    gaps = samples[case].hausdorff / np.where(batch.balls[1], batch.balls[1], 1)
    for i in np.lexsort((gaps, lost))[::-1][:EXAMPLES]:
        cloud = batch.clouds[i]
        badness = lost[i], gaps[i], cloud.id
        if not scores.would_keep(badness, len(cloud.xyz)):
            continue
        drawn = [
            _drawn(batch, i, each, samples.get(each))._replace(
                score=metric.caption(values[i]), answers=answers[each][i] if answers else None
            )
            for each, values in statistics.items()
        ]
        caption = caption_of(cloud, _drawn(batch, i, case, samples[case]), batch.balls[1][i])
        scores.keep(Example(badness, view_of(cloud, caption, drawn)))


def _drawn(batch: CloudBatch, i: int, case: Case, sample: Sample | None) -> Drawn:
    if sample is None or case.level is None:
        return Drawn()
    rows, moved = sample.rows_of(i), None
    if sample.moved is not None:
        moved = sample.moved[i, : len(rows)] / batch.metres + batch.origins[i]
    return Drawn(case.sampler, case.level.value, rows=rows, gap=sample.hausdorff[i], moved=moved)
