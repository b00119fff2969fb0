"""Figures over many clouds, with their confidence intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def is_at_least(self, limit: float) -> bool | None:
        """None where the interval lies on both sides of the limit."""
        if self.low >= limit:
            return True
        return False if self.high < limit else None


def success_rate(successes: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    """The rate with Wilson's interval, which unlike the normal one has width at 0 and 1.

    With `groups`, it is the mean of their rates, and counts as many trials as equal weights would
    need for the same variance (Kish's effective sample size).
    """
    share, trials = float(successes.mean()), float(len(successes))
    if groups is not None:
        _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        share = float((np.bincount(members, successes) / sizes).mean())
        trials = len(sizes) ** 2 / float((1 / sizes).sum())
    # Wilson's interval shrinks the rate towards a half, with the weight z² / n.
    pull = _Z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt((share * (1 - share) + pull / 4) / trials) / (1 + pull)
    return Estimate(
        share, max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))
    )


def paired_rates(successes: np.ndarray, others: np.ndarray) -> Estimate:
    """The difference of two rates on the same clouds, with Agresti and Min's interval.

    It adds half a cloud to each of the four outcomes, and so has width where the two never differ.
    """
    won, lost = float((successes > others).sum()), float((successes < others).sum())
    count = len(successes) + 2
    value, centre = (won - lost) / len(successes), (won - lost) / count
    # This is Wald's standard error of a paired difference, on the padded counts.
    reach = _Z * math.sqrt(won + lost + 1 - count * centre**2) / count
    return Estimate(
        value, max(-1.0, min(value, centre - reach)), min(1.0, max(value, centre + reach))
    )


def mean_of_groups(
    values: np.ndarray, groups: np.ndarray | None = None, bounds: tuple[float, float] | None = None
) -> Estimate:
    """The mean of each group's mean, with Student's interval for a stratified sample.

    One value has no interval, so its ends are NaN, or the `bounds` that every value lies within.
    """
    from scipy.special import stdtrit

    groups = np.zeros(len(values)) if groups is None else groups
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    means = np.bincount(members, values) / sizes
    value, count = float(means.mean()), len(values)
    if count == 1:
        return Estimate(value, *(bounds or (math.nan, math.nan)))
    within = np.bincount(members, (values - means[members]) ** 2) / np.maximum(sizes - 1, 1)
    # A group of one shows no spread of its own, so it is given that of all the values.
    variances = np.where(sizes > 1, within, values.var(ddof=1))
    freedom = count - len(sizes) if sizes.min() > 1 else count - 1
    error = math.sqrt((variances / sizes).sum()) / len(sizes)
    if bounds and not error:  # Equal scores do not rule out a rare cloud that differs wholly.
        error = 1 / count
    reach = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * error
    low, high = bounds or (-math.inf, math.inf)
    return Estimate(value, max(low, value - reach), min(high, value + reach))


def jackknife(
    value: float,
    by_group: np.ndarray,
    by_cloud: np.ndarray,
    bounds: tuple[float, float],
    least_error: float,
) -> Estimate:
    """Student's interval for any figure, from its values with each group left out in turn.

    A bootstrap of a few groups is far too narrow, whereas this widens as it should. Two groups may
    still agree by luck, so the error is at least that from leaving out single clouds. One group
    shows no spread at all, so its interval is the whole of `bounds`.
    """
    from scipy.special import stdtrit

    count = len(by_group)
    if count < 2:
        return Estimate(value, *bounds)
    variance = max((len(left_out) - 1) * left_out.var() for left_out in (by_group, by_cloud))
    error = max(math.sqrt(variance), least_error)
    reach = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2)) * error
    return Estimate(value, max(bounds[0], value - reach), min(bounds[1], value + reach))


def mean_of_seeds(values: Sequence[float]) -> Estimate:
    return mean_of_groups(np.array(values, float))


def over_seeds(estimates: Sequence[Estimate], bounds: tuple[float, float]) -> Estimate:
    """The mean over networks that differ in their seed, from each one's estimate over clouds.

    The luck of the clouds and that of training are taken as independent, so their squares add.
    """
    if len(estimates) == 1:
        return estimates[0]
    value, low, high = np.mean(estimates, axis=0).tolist()
    luck = mean_of_seeds([each.value for each in estimates]).high - value
    least, most = bounds
    low, high = value - math.hypot(value - low, luck), value + math.hypot(high - value, luck)
    return Estimate(value, max(low, least), min(high, most))
