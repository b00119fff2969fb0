"""What a sampler is given, and what it gives back. `samplers.run` stands between the two."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.ops import frames

BATCH_POINTS = 1 << 17
"""A batch is closed once it holds this many points."""

Balls = tuple[np.ndarray, np.ndarray]
"""Centres [B, 3] and radii [B]."""


@dataclass(frozen=True)
class CloudBatch:
    """Finite clouds of one size, dtype and georeference, which a kernel takes in one call."""

    clouds: list[Cloud]
    local: np.ndarray
    """[B, N, 3] float32 source coordinates, less `origins`."""
    origins: np.ndarray
    metres: np.ndarray
    """What scales each axis of `local` to give `points`: ones, unless x and y are degrees."""
    full_balls: Balls | None = None
    """Where the clouds are samples already, the balls of the clouds that they were taken from."""

    @classmethod
    def of(cls, clouds: list[Cloud]) -> "CloudBatch":
        xyz = clouds[0].xyz[None] if len(clouds) == 1 else np.array([c.xyz for c in clouds])
        local, origins = frames.localise(xyz)
        georeference = clouds[0].georeference
        latitude = origins[0, 1] + local[0, :, 1].mean(dtype="f8") if georeference.geographic else 0
        return cls(clouds, local, origins, frames.metres_per_unit(georeference, latitude))

    @classmethod
    def of_points(cls, points: np.ndarray) -> "CloudBatch":
        """Wrap finite coordinates [B, N, 3], without a copy if they are float32."""
        return cls([Cloud(xyz) for xyz in points], *frames.localise(points), np.ones(3))

    @cached_property
    def points(self) -> np.ndarray:
        """The coordinates that distances are taken in: source units, or metres for degrees."""
        if not self.clouds[0].georeference.geographic:
            return self.local
        return (self.local * self.metres).astype(np.float32)

    @property
    def points_in_metres(self) -> np.ndarray:
        """`points`, converted by their CRS. Without one, source units count as metres."""
        georeference = self.clouds[0].georeference
        flat, height = georeference.unit_lengths
        if georeference.geographic or flat == height == 1:
            return self.points
        return self.points * np.array([flat, flat, height], np.float32)

    @cached_property
    def balls(self) -> Balls:
        """The balls that normalise `points`."""
        return self.full_balls or frames.enclosing_balls(self.points)

    def within(self, centres: np.ndarray, radii: np.ndarray) -> "CloudBatch":
        """These samples in the balls of their full clouds, given in source coordinates."""
        balls = (centres - self.origins) * self.metres, radii
        return CloudBatch(self.clouds, self.local, self.origins, self.metres, balls)

    def one(self, i: int) -> "CloudBatch":
        """The `i`-th cloud as a batch of its own, in the same frame."""
        if len(self.clouds) == 1:
            return self
        part = slice(i, i + 1)
        balls = self.full_balls and (self.full_balls[0][part], self.full_balls[1][part])
        return CloudBatch(
            self.clouds[part], self.local[part], self.origins[part], self.metres, balls
        )

    def seeds(self, seed: int, first: int = 0) -> list[int]:
        """Mix `seed` with each cloud's id or, where it has none, its position from `first`."""
        numbered = enumerate(self.clouds, first)
        return [cloud.seed(seed) if cloud.id else seed << 32 | i for i, cloud in numbered]


class SamplerInput(NamedTuple):
    """One batch to sample. Attributes and labels are those of `batch.clouds`."""

    batch: CloudBatch
    counts: list[int]
    """The sizes of the samples that are wanted: ascending, distinct, and at most N."""
    seeds: list[int]
    """Each cloud's source of randomness."""
    generate: bool = False
    """Whether a sampler that moves points should give those, rather than the nearest real ones."""


class Ranking(NamedTuple):
    """An order of each cloud's points: first `rows`, then those that FPS picks after them."""

    rows: np.ndarray | None = None
    """[B, K], the most wanted first. Repeats are dropped."""
    weights: np.ndarray | None = None
    """[B, N] finite scores, none negative. FPS picks the largest score times squared distance."""
    is_complete: bool = False
    """Vouches that `rows` are distinct and enough, which saves a pass if nothing is measured."""


class Sample(NamedTuple):
    """A batch of clouds at one level."""

    rows: np.ndarray
    """[B, M] rows of the clouds, distinct unless `moved` or `counts` is given."""
    chamfer: np.ndarray
    """[B] half the sum of the two mean nearest-point distances. NaN if it was not measured."""
    hausdorff: np.ndarray
    """[B] the largest nearest-point distance. NaN if it was not measured."""
    moved: np.ndarray | None = None
    """[B, M, 3] generated points, in the frame of `CloudBatch.points`."""
    counts: np.ndarray | None = None
    """[B] how many rows each cloud has, where they differ. Its other rows repeat those."""
    nearest: np.ndarray | None = None
    """[B, N] what `ops.confusion.nearest_kept` gives, where measuring has found it anyway."""

    @property
    def sizes(self) -> np.ndarray:
        """[B] how many points each cloud keeps."""
        return np.full(len(self.rows), self.rows.shape[1]) if self.counts is None else self.counts

    def rows_of(self, i: int) -> np.ndarray:
        """The rows that the `i`-th cloud keeps, without padding."""
        return self.rows[i] if self.counts is None else self.rows[i, : self.counts[i]]

    @classmethod
    def stack(cls, samples: Sequence["Sample"]) -> "Sample":
        """Join the samples of single clouds, padding the shorter ones."""
        if len(samples) == 1:
            return samples[0]
        counts = np.array([each.rows.shape[1] for each in samples])
        width = counts.max()
        moved = [np.resize(each.moved, (width, 3)) for each in samples if each.moved is not None]
        return cls(
            np.array([np.resize(each.rows, width) for each in samples]),
            np.concatenate([each.chamfer for each in samples]),
            np.concatenate([each.hausdorff for each in samples]),
            np.array(moved) if moved else None,
            counts if counts.min() < width else None,
        )

    @classmethod
    def of_distances(cls, rows: np.ndarray, distances: np.ndarray) -> "Sample":
        """From the mean and largest distance [B, 2] from each cloud to real points of its own.

        The distance the other way is zero, so the Chamfer distance is half of the mean.
        """
        return cls(rows, distances[:, 0] / 2, distances[:, 1])


Choice = Ranking | Sequence[Ranking | Sample]
"""One ranking whose prefixes serve every count, or an answer for each count."""


class Sampler(ABC):
    """Chooses points of clouds. A cloud's result must not depend on the other clouds."""

    together = 1
    """How many clouds `choose` should be given at once, to run at full speed."""
    needs_labels = False
    """Whether it reads each point's true class."""
    gives_answers = False
    """Whether its points betray the labels, so that no network may be trained or scored on them."""
    description = ""
    """A line for the user, where its method depends on the networks that it was given."""
    recipe: str | None = None
    """How `pcpipe.load_sampler` made it, which is all that an exported graph can hold of it."""

    @abstractmethod
    def choose(self, inputs: Sequence[SamplerInput]) -> Iterable[Choice]:
        """Give a choice for each input, in order. Callers use `samplers.run.run_sampler`."""


class EvenSampler(Sampler):
    """Gives a spacing a meaning of its own. Any other sampler keeps as many points as FPS would."""

    @abstractmethod
    def spaced(
        self, batch: CloudBatch, spacings: Sequence[float], most: int, measure: bool
    ) -> list[Sample]:
        """Thin a batch of one cloud to each descending spacing in metres, within `most` points."""


PROGRESS: ContextVar[Callable[[int | None], None] | None] = ContextVar("progress", default=None)
"""Whoever in this thread is told by `report_progress`. It may raise, to stop the work."""


def report_progress(samples: int | None) -> None:
    """A slow sampler calls this when it has finished some samples. None voids those so far."""
    if listener := PROGRESS.get():
        listener(samples)


def take_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take `rows` [B, M] of `values` [B, N, ...]. A flat `take` beats fancy indexing."""
    batch, size = values.shape[:2]
    flat = values.reshape(batch * size, *values.shape[2:])
    return flat.take(rows + np.arange(0, batch * size, size)[:, None], axis=0)
