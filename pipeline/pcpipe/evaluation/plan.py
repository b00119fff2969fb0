"""What an evaluation compares, and which networks score it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from pcpipe.config.level import Level
from pcpipe.fs import Location
from pcpipe.models.card import Card, CloudSet, ModelFile
from pcpipe.models.job import JobModels, SamplerFile
from pcpipe.tasks.metrics import LABEL_MIOU, METRICS, Metric

Protocol = Literal["frozen", "transfer", "retrain"]
PROTOCOLS: tuple[Protocol, ...] = ("frozen", "transfer", "retrain")
BASELINE = "fps"
GAIN, ON_FULL, ON_FPS = "_gain", "_on_full", "_on_fps"  # Endings of metrics' names.


def base_metric(name: str, among: Mapping[str, Metric] = METRICS) -> Metric:
    """The metric behind a row of results, whose name may have those endings."""
    return among[name.removesuffix(GAIN).removesuffix(ON_FULL).removesuffix(ON_FPS)]


def bounds_of(name: str, among: Mapping[str, Metric] = METRICS) -> tuple[float, float]:
    """The least and the most that a row's figure can be."""
    if not base_metric(name, among).is_score:
        return -math.inf, math.inf
    return -1.0 if name.endswith(GAIN) else 0.0, 1.0


def short(res: int | str) -> str:
    """A row's `res` for a table or a list."""
    return f"{res:,}" if isinstance(res, int) else res


def in_words(res: int | str) -> str:
    """A row's `res` for a sentence."""
    return f"{res:,} points" if isinstance(res, int) else res


class Case(NamedTuple):
    """A sampler at a level. Without a level, the sampler stands inside the network."""

    sampler: str
    level: Level | None = None


FULL = Case("full")


class Candidate(NamedTuple):
    """One of the samplers that are compared."""

    name: str
    source: SamplerFile | Location
    """A sampler to run, or a dataset of samples."""
    levels: tuple[Level, ...]
    """Empty for a layer that stands inside the network."""
    made_for: tuple[str, ...] = ()
    """The `identity` of each network that guided or trained it."""
    needs_task: bool = False
    """Whether it runs the task network on each full cloud, and so can leak its answer."""
    makers: tuple[ModelFile, ...] = ()
    """For a dataset, the models that sampled it."""
    reads_labels: bool = False
    """Whether it chooses by the true labels, which flatters every score."""

    @property
    def cases(self) -> list[Case]:
        return [Case(self.name, level) for level in self.levels] or [Case(self.name)]


class TrainingCost(NamedTuple):
    """What it took to retrain a segmenter of scenes, on one thread."""

    seconds: float
    seconds_per_pass: float
    """At that rate, of seeing each sampled point once."""
    bytes: int
    """The samples, and the tensors of one step."""


class Scorer(NamedTuple):
    """One of the task networks that the samples are given to."""

    name: str
    file: ModelFile
    protocol: Protocol
    trained_on: Case | None = None
    """For `retrain`, the samples that it learned from."""
    repeat: int = 0
    """Which of the networks that learned from those samples it is. Each has its own seed."""
    cost: TrainingCost | None = None

    def scores(self, case: Case) -> bool:
        """Whether it is given that case.

        A segmenter that was retrained on samples of scenes is never deployed on whole ones.
        """
        if case == FULL:
            return not (self.trained_on and self.file.card.segments_scenes)
        if self.trained_on:
            return case in (self.trained_on, Case(BASELINE, self.trained_on.level))
        return case.level is not None or self.file.card.has_levels

    def flatters(self, candidate: Candidate) -> bool:
        """Whether it guided or trained that sampler."""
        return not self.trained_on and not {self.file.identity, self.name}.isdisjoint(
            candidate.made_for
        )


class TrueLabels(NamedTuple):
    """Stands in for a scorer where there is no network: each kept point answers with its label."""

    name: str = "true labels"
    protocol: Protocol = "frozen"
    trained_on: None = None
    repeat: int = 0
    cost: None = None

    def flatters(self, candidate: Candidate) -> bool:
        return False


@dataclass(frozen=True)
class Plan:
    candidates: tuple[Candidate, ...]
    scorers: tuple[Scorer, ...]
    """The first is the main task network. With none, samples are scored by their true labels."""
    device: str
    retrained_on: CloudSet | None = None
    max_points: int | None = None

    @cached_property
    def cards(self) -> list[tuple[str, Card]]:
        """Every model that shapes a score, by name, apart from the retrained networks."""
        files = [(scorer.name, scorer.file) for scorer in self.scorers if not scorer.trained_on]
        for candidate in self.candidates:
            own = (candidate.source, *candidate.makers)
            files += [(candidate.name, file) for file in own if isinstance(file, ModelFile)]
        return [(name, file.card) for name, file in files]

    @property
    def segments_scenes(self) -> bool:
        return any(scorer.file.card.segments_scenes for scorer in self.scorers[:1])

    @property
    def metrics(self) -> tuple[Metric, ...]:
        if not self.scorers:
            return (LABEL_MIOU,)
        from pcpipe.tasks.task import KINDS  # This imports torch.

        return KINDS[self.scorers[0].file.card.task_config().kind].metrics

    @cached_property
    def job_models(self) -> JobModels:
        files = (each.source for each in self.candidates if not isinstance(each.source, Location))
        return JobModels(tuple(files), tuple(scorer.file for scorer in self.scorers), self.device)

    @property
    def sampled(self) -> list[Case]:
        """The cases that have samples."""
        return [case for candidate in self.candidates for case in candidate.cases if case.level]
