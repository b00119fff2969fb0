"""The statistics of every cloud, from one shard or from all of them together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Reject
from pcpipe.corpus.reader import Skipped
from pcpipe.evaluation.plan import Case
from pcpipe.report.view import View, fit_in_a_run
from pcpipe.samplers.base import CloudBatch, Sample

COSTS = -1  # Stands in for a scorer's number, for the statistics that need no network.
EXAMPLES = 6


class Example(NamedTuple):
    """One of the clouds that fared worst, for the report."""

    badness: tuple[float, float, str]
    """The score that its sample loses; ties go by its worst gap, and then by its id."""
    view: View


@dataclass
class Scores:
    columns: dict[tuple[int, Case, str], list[np.ndarray]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By scorer, case and name, the statistics of each batch."""
    categories: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    """Each cloud's `group`, which intervals resample as a whole."""
    sizes: list[int] = field(default_factory=list)
    uses: list[int] = field(default_factory=list)
    """The highest `Use` that a model made of each cloud."""
    left_out: int = 0
    """How many clouds were not scored, because a model had seen them."""
    seconds: dict[Case, float] = field(default_factory=lambda: defaultdict(float))
    """CPU time by case: of sampling or, for the full clouds, of the main network."""
    peaks: dict[tuple[int, Case], int] = field(default_factory=dict)
    """By scorer and case, the most bytes that a segmenter's tensors took."""
    attributes: set[str] = field(default_factory=set)
    worst: list[Example] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    """The clouds that had too few points."""

    def describe(self, batch: CloudBatch) -> None:
        self.categories += [cloud.category or "" for cloud in batch.clouds]
        self.sources += [cloud.group or cloud.source for cloud in batch.clouds]
        self.attributes.update(batch.clouds[0].attributes)
        self.sizes += [batch.points.shape[1]] * len(batch.clouds)

    def add(self, scorer: int, case: Case, measures: Mapping[str, np.ndarray]) -> None:
        for name, values in measures.items():
            self.columns[scorer, case, name].append(values)

    def add_sizes(self, case: Case, batch: CloudBatch, sample: Sample | None = None) -> None:
        """Record the points kept, and their bytes: float32 coordinates, and every attribute."""
        each = 12 + sum(values[:1].nbytes for values in batch.clouds[0].attributes.values())
        points = sample.sizes if sample else np.full(len(batch.clouds), batch.points.shape[1])
        self.add(COSTS, case, {"points": points, "bytes": each * points})

    def would_keep(self, badness: tuple[float, float, str], points: int) -> bool:
        sizes = [len(each.view.xyz) for each in self.worst if each.badness >= badness]
        return len(sizes) < min(EXAMPLES, fit_in_a_run([*sizes, points]))

    def keep(self, *examples: Example) -> None:
        self.worst += examples
        self.worst.sort(key=lambda example: example.badness, reverse=True)
        sizes = [len(each.view.xyz) for each in self.worst[:EXAMPLES]]
        del self.worst[fit_in_a_run(sizes) :]

    def column(self, scorer: int, case: Case, measure: str) -> np.ndarray | None:
        runs = self.columns.get((scorer, case, measure))
        return np.concatenate(runs) if runs else None

    @classmethod
    def joined(cls, shards: Iterable["Scores"]) -> "Scores":
        whole = cls()
        for shard in shards:
            whole.keep(*shard.worst)
            for key, runs in shard.columns.items():
                whole.columns[key] += runs
            whole.categories += shard.categories
            whole.sources += shard.sources
            whole.attributes |= shard.attributes
            whole.sizes += shard.sizes
            whole.uses += shard.uses
            whole.left_out += shard.left_out
            whole.skipped += shard.skipped
            whole.rejects += shard.rejects
            for case, seconds in shard.seconds.items():
                whole.seconds[case] += seconds
            for pair, peak in shard.peaks.items():
                whole.peaks[pair] = max(peak, whole.peaks.get(pair, 0))
        return whole
