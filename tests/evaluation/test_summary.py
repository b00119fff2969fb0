"""Rows come from a metric's own reduction of the statistics of every shard."""

from types import SimpleNamespace

import numpy as np
import pytest

from pcpipe.config.level import Level
from pcpipe.evaluation.plan import FULL, Candidate, Case, Scorer
from pcpipe.evaluation.scores import Scores
from pcpipe.evaluation.summary import Summary
from pcpipe.labels import Labelling
from pcpipe.tasks.intervals import Estimate
from pcpipe.tasks.metrics import Metric


class PooledRate(Metric):
    """Sums [right, total] counts over the clouds. Its interval spans the sources' own rates."""

    def value(self, statistics):
        right, total = statistics.sum(axis=0)
        return right / total

    def estimate(self, statistics, groups):
        rates = [self.value(statistics[groups.sources == name]) for name in set(groups.sources)]
        return Estimate(self.value(statistics), min(rates), max(rates))

    def difference(self, statistics, others, groups):
        return Estimate(*[self.value(statistics) - self.value(others)] * 3)


def test_a_metric_may_pool_counts_over_clouds_and_group_them_by_source():
    fps = Candidate("fps", "fps", (Level.of(8),))

    def shard(source, full, sampled):
        count = len(full)
        scores = Scores(
            categories=[""] * count, sources=[source] * count, sizes=[9] * count, uses=[0] * count
        )
        scores.add(0, FULL, {"counts": np.array(full, float)})
        scores.add(0, Case("fps", Level.of(8)), {"counts": np.array(sampled, float)})
        return scores

    unknown = [np.nan, np.nan]
    shards = shard("a", [[9, 9], unknown], [[8, 9], unknown]), shard("b", [[1, 1]], [[0, 1]])
    scorer = Scorer("net", SimpleNamespace(identity="net"), "frozen")
    plan = SimpleNamespace(
        metrics=[PooledRate("pooled", "counts")], candidates=[fps], scorers=[scorer]
    )
    full, sampled = Summary(plan, Scores.joined(shards), 0.1, Labelling()).rows()
    assert (full["value"], full["clouds"]) == (1, 2)
    assert [sampled[key] for key in ("value", "low", "high")] == pytest.approx([0.8, 0, 8 / 9])
    assert (sampled["res"], sampled["within_tolerance"]) == (8, False)
