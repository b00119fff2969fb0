"""From every cloud's measures to the rows of a result."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pcpipe.evaluation.frozen import PROTOCOL
from pcpipe.evaluation.intervals import Estimate, mean_of_groups, success_rate
from pcpipe.evaluation.job import Case, Scores
from pcpipe.tasks.objective import Metric

FULL = Case(None)


def summarise(
    scores: Sequence[Scores], metrics: Sequence[Metric], names: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """A row for each metric and case, over the clouds whose right answer is known."""

    def joined(case: Case, measure: str) -> np.ndarray:
        return np.concatenate([stack.measures[case][measure] for stack in scores])

    is_known = ~np.isnan(joined(FULL, metrics[0].measure))
    if not is_known.any():
        return
    categories = np.concatenate([stack.categories for stack in scores])[is_known]
    full_size = int(np.median(np.concatenate([[s.size] * len(s.categories) for s in scores])))
    # The full cloud is the backbone with FPS, so this is the paired difference from FPS.
    gain = Metric(f"{metrics[0].name}_gain", metrics[0].measure, over_full=True)
    for metric in (*metrics, gain):
        full = joined(FULL, metric.measure)[is_known]
        for case in scores[0].measures:
            is_inside = case != FULL and case.res is None
            if metric is gain and not is_inside:
                continue
            values = joined(case, metric.measure)[is_known] - (full if metric.over_full else 0)
            yield {
                "sampler": "full" if case.sampler is None else names[case.sampler],
                "res": case.res or full_size,
                "protocol": PROTOCOL,
                "metric": metric.name,
                **_estimate(metric, values, categories)._asdict(),
                "clouds": len(values),
                "placement": "inside" if is_inside else "before",
            }


def _estimate(metric: Metric, values: np.ndarray, categories: np.ndarray) -> Estimate:
    if metric.name == "accuracy":
        return success_rate(values)
    value, low, high = mean_of_groups(
        values, categories if metric.by_class else np.zeros(len(values))
    )
    is_share = metric.measure in ("accuracy", "miou") and not metric.over_full
    return (
        Estimate(value, max(low, 0.0), min(high, 1.0)) if is_share else Estimate(value, low, high)
    )
