"""What every sampler offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pcpipe.ops.cpu.fps import farthest_points


def take_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take `rows` [B, M] of `values` [B, N, ...]. A flat `take` beats fancy indexing."""
    batch, size = values.shape[:2]
    flat = values.reshape(batch * size, *values.shape[2:])
    return flat.take(rows + np.arange(0, batch * size, size)[:, None], axis=0)


class Sample(NamedTuple):
    """One resolution of a batch of clouds."""

    rows: np.ndarray
    """[B, M] rows of the clouds, distinct unless `moved` is given."""
    chamfer: np.ndarray
    hausdorff: np.ndarray
    moved: np.ndarray | None = None
    """[B, M, 3] generated points, in the clouds' frame, that stand in for the rows' own."""

    @classmethod
    def of_gaps(cls, rows: np.ndarray, gaps: np.ndarray) -> "Sample":
        """From the cloud's mean and largest distance to real points, whose own distance is zero."""
        return cls(rows, gaps[:, 0] / 2, gaps[:, 1])

    @classmethod
    def completed(cls, clouds: np.ndarray, rows: np.ndarray, size: int) -> "Sample":
        """Measure the first `size` distinct `rows`, completed by FPS if they are too few."""
        distinct, gaps = farthest_points(clouds, size, given=rows, stops=[size])
        return cls.of_gaps(distinct, gaps[:, 0])


class Request(NamedTuple):
    """The arguments of `Sampler.select`, and each cloud's attributes."""

    clouds: np.ndarray
    resolutions: Sequence[int]
    seeds: Sequence[int]
    attributes: Sequence[Mapping[str, np.ndarray]]


class Sampler(ABC):
    """Chooses points of clouds. A cloud's result does not depend on the rest of its batch."""

    together = 1
    """How many clouds `select_many` should be given at once, to run at full speed."""

    @abstractmethod
    def select(
        self, clouds: np.ndarray, resolutions: Sequence[int], seeds: Sequence[int]
    ) -> list[Sample]:
        """Sample finite float32 `clouds` [B, N, 3] at each ascending resolution, at most N.

        `seeds` gives each cloud's source of randomness.
        """

    def select_many(self, requests: Sequence[Request]) -> list[list[Sample]]:
        """`select` for batches of unequal clouds, which some samplers work on together."""
        return [self.select(r.clouds, r.resolutions, r.seeds) for r in requests]

    def generate_many(self, requests: Sequence[Request]) -> list[list[Sample]]:
        """Like `select_many`, but moved points are not matched back to real ones."""
        return self.select_many(requests)
