"""Arguments that several workflows share."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from pcpipe.config import DistillConfig, ReadOptions
from pcpipe.model_file import ModelFile
from pcpipe.runtime import check_lasting
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.settings import validate
from pcpipe.tracking import Tracker, find_model

PathLike = str | os.PathLike[str]
Resolutions = int | str | Sequence[int]

DEFAULT_SAMPLER = "sampler"


class Named(NamedTuple):
    """A built-in sampler or a stored model."""

    name: str
    file: str | ModelFile
    run_id: str | None = None


def lasting_tracker(uri: str | Tracker | None) -> Tracker:
    tracker = uri if isinstance(uri, Tracker) else Tracker(uri)
    check_lasting("--tracking-uri", tracker.given)
    return tracker


def find_sampler(tracker: Tracker, name: PathLike) -> Named:
    if name in BUILT_IN:
        return Named(str(name), str(name))
    return Named(*find_model(tracker, name, "sampler"))


def given(**values: Any) -> dict[str, Any]:
    """Those that are not None, which leaves the others at their defaults."""
    return {name: value for name, value in values.items() if value is not None}


def sampling_config(**values: Any) -> DistillConfig:
    """Unless told otherwise, a mesh gets twice as many points as the largest resolution."""
    values = given(**values)
    largest = validate(DistillConfig, values).res[-1]
    return validate(
        DistillConfig, {"mesh_points": max(ReadOptions.mesh_points, 2 * largest)} | values
    )
