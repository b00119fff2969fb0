"""Confidence intervals."""

import math
from statistics import NormalDist

CONFIDENCE = 0.95


def wilson(share: float, trials: int) -> tuple[float, float]:
    """The interval of a success rate. Unlike the normal one, it has width at 0 and 1."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    pull = z * z / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = z * math.sqrt((share * (1 - share) + pull / 4) / trials) / (1 + pull)
    return max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))
