"""Every cloud's measures, as one shard finds them or as all do together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Reject
from pcpipe.corpus.batches import CloudBatch
from pcpipe.evaluation.plan import BASELINE, FULL, Case, Plan
from pcpipe.evaluation.scoring import unit_points
from pcpipe.report.content import View
from pcpipe.samplers.base import Sample

COSTS = -1  # In place of a judge's number, for what needs no network.
EXAMPLES = 6


class Example(NamedTuple):
    badness: tuple[float, float]
    """The score that its sample loses, and then its worst gap."""
    view: View


@dataclass
class Scores:
    number: int
    inputs: int
    columns: dict[tuple[int, Case, str], list[np.ndarray]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By judge, case and measure, a value for each cloud in runs."""
    categories: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    uses: list[int] = field(default_factory=list)
    """The highest `Use` that a model made of each cloud."""
    left_out: int = 0
    """How many clouds were not scored, because a model had seen them."""
    seconds: dict[Case, float] = field(default_factory=lambda: defaultdict(float))
    """CPU time by case: of sampling or, for the full clouds, of the main network."""
    worst: list[Example] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)

    def describe(self, batch: CloudBatch) -> None:
        self.categories += [cloud.category or "" for cloud in batch.clouds]
        self.sources += [cloud.source for cloud in batch.clouds]
        self.sizes += [batch.points.shape[1]] * len(batch.clouds)

    def add(self, scorer: int, case: Case, measures: Mapping[str, np.ndarray]) -> None:
        for name, values in measures.items():
            self.columns[scorer, case, name].append(values)

    def add_bytes(self, case: Case, batch: CloudBatch, points: int) -> None:
        """Float32 coordinates, and every attribute."""
        each = 12 + sum(values[:1].nbytes for values in batch.clouds[0].attributes.values())
        self.add(COSTS, case, {"bytes": np.full(len(batch.clouds), each * points)})

    def spend(self, seconds: Mapping[Case, float]) -> None:
        for case, spent in seconds.items():
            self.seconds[case] += spent

    def keep(self, examples: Iterable[Example]) -> None:
        ranked = sorted([*self.worst, *examples], key=lambda e: (e.badness, e.view.title))
        self.worst = ranked[::-1][:EXAMPLES]

    def column(self, scorer: int, case: Case, measure: str) -> np.ndarray | None:
        runs = self.columns.get((scorer, case, measure))
        return np.concatenate(runs) if runs else None

    @classmethod
    def joined(cls, shards: Iterable["Scores"]) -> "Scores":
        """In the corpus's order, however the shards arrive."""
        whole, arrived = cls(0, 0), []
        for shard in shards:
            whole.keep(shard.worst)
            shard.worst = []
            arrived.append(shard)
        for shard in sorted(arrived, key=lambda shard: shard.number):
            for key, runs in shard.columns.items():
                whole.columns[key] += runs
            whole.categories += shard.categories
            whole.sources += shard.sources
            whole.sizes += shard.sizes
            whole.uses += shard.uses
            whole.left_out += shard.left_out
            whole.rejects += shard.rejects
            whole.spend(shard.seconds)
        return whole


def featured(plan: Plan) -> Case | None:
    """The last sampler that is not a baseline, at its smallest resolution."""
    first = {case.sampler: case for case in reversed(plan.sampled)}
    ranked = sorted(first.values(), key=lambda c: (c.sampler == "random", c.sampler == BASELINE))
    return ranked[0] if ranked else None


def examples_of(
    plan: Plan, batch: CloudBatch, samples: Mapping[Case, Sample], scores: Scores
) -> Iterator[Example]:
    """For the stack that was last added to `scores`."""
    if (case := featured(plan)) is None:
        return
    metric = plan.metrics[0]
    full, own = (scores.columns[0, each, metric.statistic][-1] for each in (FULL, case))
    lost = np.nan_to_num((full - own) * (1 if metric.is_score else -1))
    gaps = samples[case].hausdorff / np.where(batch.balls[1], batch.balls[1], 1)
    alike = sorted((each for each in samples if each.res == case.res), key=lambda c: c != case)
    clouds, points = unit_points(batch), {c: unit_points(batch, samples[c]) for c in alike}

    def said(case: Case, i: int) -> str:
        return metric.caption(scores.columns[0, case, metric.statistic][-1][i])

    for i in np.lexsort((gaps, lost))[-EXAMPLES:]:
        cloud = batch.clouds[i]
        panels = {f"{c.sampler}, {c.res} points: {said(c, i)}": points[c][i] for c in alike}
        caption = f"{cloud.category or 'No class'}; worst gap {gaps[i]:.0%} of its radius"
        before = f"Full cloud: {said(FULL, i)}"
        yield Example((lost[i], gaps[i]), View.of(cloud.id, caption, before, clouds[i], panels))
