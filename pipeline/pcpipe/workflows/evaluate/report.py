"""What `evaluate` tells its caller."""

from collections.abc import Mapping, Sequence
from typing import Any


class Evaluation(list[dict[str, Any]]):
    """Rows of `sampler`, `res`, `protocol`, `metric`, `value`, `low`, `high`, and more."""

    rejected = 0
    notes: Sequence[str] = ()
    """Remarks on the clouds that were scored or left out."""
    verdict: Sequence[str] = ()
    run_id = ""


def seen_mark(row: Mapping[str, Any]) -> str:
    """The mark that every score bears, if a model was trained or selected on scored clouds."""
    return "†" if row["trained_clouds"] or row["selected_clouds"] else ""
