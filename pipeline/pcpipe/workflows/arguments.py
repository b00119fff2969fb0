"""Arguments that several workflows share."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pcpipe.config import DistillConfig, ReadOptions
from pcpipe.config.level import parse_levels
from pcpipe.config.loading import validate
from pcpipe.errors import UsageError
from pcpipe.models.card import GUIDED_SAMPLERS, Guidance, ModelFile, Role
from pcpipe.models.job import JobModels, SamplerFile
from pcpipe.runtime import check_lasting
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.tracking import Model, Tracker, find_model
from pcpipe.tracking.registry import NAME
from pcpipe.workflows.progress import log

PathLike = str | os.PathLike[str]
Resolutions = int | str | Sequence[int | str]
Names = PathLike | Sequence[PathLike]
"""One, several, or text with commas."""

DEFAULT_SAMPLER = "sampler"


class Named(NamedTuple):
    """A built-in sampler or a stored model."""

    name: str
    file: SamplerFile
    run_id: str | None = None

    @property
    def made_for(self) -> tuple[str, ...]:
        """The networks that guide or trained it. An older card knows only a name."""
        if isinstance(self.file, Guidance):
            return tuple(task.identity for task in self.file.tasks)
        card = None if isinstance(self.file, str) else self.file.card
        return (card.task_identity or card.task or "",) if card else ()


def lasting_tracker(uri: str | Tracker | None) -> Tracker:
    tracker = uri if isinstance(uri, Tracker) else Tracker(uri)
    check_lasting("--tracking-uri", tracker.given)
    return tracker


def names_in(names: Names) -> list[PathLike]:
    if isinstance(names, str) and not os.path.exists(names):
        return [name.strip() for name in names.split(",")]
    return [names] if isinstance(names, str | os.PathLike) else list(names)


def find_tasks(tracker: Tracker, names: Names) -> list[Model]:
    return [find_model(tracker, name, "task") for name in names_in(names)]


def find_sampler(
    tracker: Tracker, name: PathLike, guides: Sequence[Model] = (), effort: float = 1.0
) -> Named:
    if name in GUIDED_SAMPLERS:
        if not guides:
            raise UsageError(f"the {name} sampler needs a network to guide it: --task NAME")
        return Named(str(name), Guidance(tuple(guide.file for guide in guides), effort, str(name)))
    if name in BUILT_IN:
        return Named(str(name), str(name))
    return Named(*find_model(tracker, name, "sampler"))


def load_and_describe(models: JobModels) -> None:
    """Load models here, so that a fault shows before the work, and say how samplers will choose."""
    for sampler in models.load()[0]:
        if sampler.description:
            log.info(sampler.description)


def find_pinned(tracker: Tracker, name: str, digest: str, role: Role) -> ModelFile | None:
    """The very model that a manifest names, if it is here."""
    # A manifest is data, so a URI in it is never followed.
    if os.path.isdir(name) or re.fullmatch(rf"{NAME}:\d+", name):
        with suppress(UsageError):
            file = find_model(tracker, name, role).file
            return file if file.hash == digest else None
    return None


def given(**values: Any) -> dict[str, Any]:
    """Drop the values that are None, so that those settings keep their defaults."""
    return {name: value for name, value in values.items() if value is not None}


def sampling_config(**values: Any) -> DistillConfig:
    """Unless told otherwise, a mesh gets twice as many points as the largest resolution."""
    values = given(**values)
    levels = parse_levels(values.get("res", DistillConfig.res))
    values["res"] = [level.value for level in levels]
    if isinstance(names := values.get("attributes"), str):
        values["attributes"] = [] if names == "none" else [n.strip() for n in names.split(",")]
    largest = max((level.count for level in levels if level.is_count), default=0)
    return validate(
        DistillConfig, {"mesh_points": max(ReadOptions.mesh_points, 2 * largest)} | values
    )
