"""What an evaluation compares, and which networks judge it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from pcpipe.fs import Location
from pcpipe.models.card import Card, CloudSet, ModelFile
from pcpipe.models.job import JobModels, SamplerFile
from pcpipe.tasks.metrics import Metric

Protocol = Literal["frozen", "transfer", "retrain"]
PROTOCOLS: tuple[Protocol, ...] = ("frozen", "transfer", "retrain")
BASELINE = "fps"
GAIN, ON_FULL, ON_FPS = "_gain", "_on_full", "_on_fps"  # Endings of metrics' names.


class Case(NamedTuple):
    """A sampler at a resolution. Without one, the sampler stands inside the network."""

    sampler: str
    res: int | None = None


FULL = Case("full")


class Candidate(NamedTuple):
    name: str
    source: SamplerFile | Location
    """A sampler to run, or a dataset of samples."""
    resolutions: tuple[int, ...]
    """Empty for a layer that stands inside the network."""
    made_for: tuple[str, ...] = ()
    """The `identity` of each network that guided or trained it."""
    needs_task: bool = False
    """Whether it runs the task network on each full cloud, which ordinary inputs never had."""
    makers: tuple[ModelFile, ...] = ()
    """For a dataset, the models that sampled it."""

    @property
    def cases(self) -> list[Case]:
        return [Case(self.name, size) for size in self.resolutions] or [Case(self.name)]


class Scorer(NamedTuple):
    name: str
    file: ModelFile
    protocol: Protocol
    trained_on: Case | None = None
    """For `retrain`, the samples that it learned from."""

    def scores(self, case: Case) -> bool:
        if self.trained_on:
            return case in (self.trained_on, FULL, Case(BASELINE, self.trained_on.res))
        return case == FULL or case.res is not None or self.file.card.has_levels

    def shaped(self, candidate: Candidate) -> bool:
        """Whether it guided or trained that sampler, whose score it then flatters."""
        return not self.trained_on and not {self.file.identity, self.name}.isdisjoint(
            candidate.made_for
        )


@dataclass(frozen=True)
class Plan:
    candidates: tuple[Candidate, ...]
    scorers: tuple[Scorer, ...]
    """The first is the main task network."""
    device: str
    retrained_on: CloudSet | None = None

    @cached_property
    def cards(self) -> list[tuple[str, Card]]:
        """Every model that shapes a score, by name, apart from the retrained networks."""
        files = [(scorer.name, scorer.file) for scorer in self.scorers if not scorer.trained_on]
        for candidate in self.candidates:
            own = (candidate.source, *candidate.makers)
            files += [(candidate.name, file) for file in own if isinstance(file, ModelFile)]
        return [(name, file.card) for name, file in files]

    @property
    def metrics(self) -> tuple[Metric, ...]:
        from pcpipe.tasks.task import KINDS  # This imports torch.

        return KINDS[self.scorers[0].file.card.task_config().kind].metrics

    @cached_property
    def job_models(self) -> JobModels:
        files = (e.source for e in self.candidates if not isinstance(e.source, Location))
        return JobModels(tuple(files), tuple(scorer.file for scorer in self.scorers), self.device)

    @property
    def sampled(self) -> list[Case]:
        """The cases that have samples."""
        return [case for candidate in self.candidates for case in candidate.cases if case.res]
