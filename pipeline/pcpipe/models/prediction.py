"""Labelling a raw scene: sample it, segment the sample, and carry the answers back."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level
from pcpipe.errors import InputError, UsageError
from pcpipe.labels import IGNORED, LabelMap, distinct
from pcpipe.models.card import Card
from pcpipe.models.job import JobModels
from pcpipe.models.scoring import segment_sample
from pcpipe.ops.confusion import nearest_kept
from pcpipe.readers.tiles import Grid, cut_into_tiles
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.run import run_sampler

WHOLE = Level.parse("100%")


class Sampling(NamedTuple):
    """How a segmenter's training scenes were thinned: the fields of `Card.sampling`."""

    sampler: str = "density"
    res: int | str = WHOLE.value
    tile: float | None = None
    overlap: float = 0.0
    max_points: int | None = None

    @classmethod
    def of(cls, card: Card) -> "Sampling":
        """A user's own model records nothing, and gets whole scenes."""
        return cls(**card.sampling or {})


@dataclass(frozen=True)
class Predictor:
    """One sampler and one segmenter of scenes. It is small enough to send to a worker."""

    models: JobModels
    sampling: Sampling
    label_map: LabelMap | None
    """Answers are given in the corpus's own codes, so each class becomes its lowest one."""
    seed: int = 0

    def __post_init__(self) -> None:
        (sampler,) = self.models.sampler_files
        if isinstance(sampler, str) and BUILT_IN[sampler].needs_labels:
            raise UsageError(
                f"`{sampler}` needs the labels that are to be predicted; choose another --sampler"
            )

    def codes(self, cloud: Cloud) -> np.ndarray:
        """[N] a code for each row as stored, and `IGNORED` for one that is not finite.

        Withheld and dropped points are not shown to the network, but get an answer too, unless
        their tile has no others.
        """
        if not self.sampling.tile:
            return self._uncut_codes(cloud)
        grid = Grid(self.sampling.tile, self.sampling.overlap)
        codes = np.full(len(cloud.xyz), IGNORED)
        for tile in cut_into_tiles(replace(cloud, rows=None), grid):
            rows, own = self.tile_codes(tile)
            codes[rows] = own
        return codes

    def tile_codes(self, tile: Cloud) -> tuple[np.ndarray, np.ndarray]:
        """The source's rows that a tile answers for, and their codes."""
        assert tile.rows is not None
        if not len(tile.usable().xyz):
            return tile.rows[:0], tile.rows[:0]
        core, codes = tile.core(), self._uncut_codes(tile)
        return (tile.rows, codes) if core is None else (tile.rows[core], codes[core])

    def _uncut_codes(self, cloud: Cloud) -> np.ndarray:
        finite = replace(cloud, rows=None).finite()
        usable = replace(finite, rows=np.arange(len(finite.xyz))).usable()
        if not len(usable.xyz):
            raise InputError("has no usable point")
        (sampler,), (task,) = self.models.load()
        batch, sample, kept = CloudBatch.of([usable]), None, usable.rows
        assert kept is not None
        level, most = Level.parse(self.sampling.res), self.sampling.max_points
        if level != WHOLE or most:
            ((sample,),) = run_sampler(
                sampler, [batch], [level], self.seed, measure=False, most=most
            )
            kept = kept[sample.rows_of(0)]
        answers = self._as_codes(segment_sample(task, batch, 0, sample))
        if sample is not None or len(kept) < len(finite.xyz):
            answers = answers[nearest_kept(finite, kept)]
        if finite.rows is None:
            return answers
        codes = np.full(len(cloud.xyz), IGNORED)
        codes[finite.rows] = answers
        return codes

    def _as_codes(self, answers: np.ndarray) -> np.ndarray:
        classes, places = distinct(answers)
        if IGNORED in classes:
            raise InputError("the segmenter gave NaN for some of its points")
        lowest = {c.number: min(c.codes) for c in self.label_map.classes} if self.label_map else {}
        return np.array([lowest.get(number, number) for number in classes.tolist()])[places]
