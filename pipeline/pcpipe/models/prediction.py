"""Labelling a raw scene: sample it, segment the sample, and carry the answers back."""

from dataclasses import dataclass

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level
from pcpipe.errors import InputError, UsageError
from pcpipe.labels import IGNORED, LabelMap, distinct
from pcpipe.models.card import Card
from pcpipe.models.job import JobModels
from pcpipe.models.scoring import segment_sample
from pcpipe.rewriting.nearest import Nearest
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.run import run_sampler

WHOLE = Level.parse("100%")


def usual_sampling(card: Card) -> tuple[str, Level]:
    """The sampler and level that a segmenter was trained on. A user's own gets whole scenes."""
    recorded = card.sampling or {"sampler": "density", "res": WHOLE}
    return recorded["sampler"], Level.parse(recorded["res"])


@dataclass(frozen=True)
class Predictor:
    """One sampler and one segmenter of scenes. It is small enough to send to a worker."""

    models: JobModels
    level: Level
    label_map: LabelMap | None
    """Answers are given in the corpus's own codes, so each class becomes its lowest one."""
    seed: int = 0

    def __post_init__(self) -> None:
        (sampler,) = self.models.sampler_files
        if isinstance(sampler, str) and BUILT_IN[sampler].needs_labels:
            raise UsageError(
                f"`{sampler}` needs the labels that are to be predicted; choose another --sampler"
            )

    def answers(self, cloud: Cloud) -> Nearest:
        """The sample of a cloud with its codes, from which any of its points can take one."""
        usable = cloud.usable()
        if not len(usable.xyz):
            raise InputError("has no usable point")
        (sampler,), (task,) = self.models.load()
        batch, sample, xyz = CloudBatch.of([usable]), None, usable.xyz
        if self.level != WHOLE:
            ((sample,),) = run_sampler(sampler, [batch], [self.level], self.seed, measure=False)
            xyz = xyz[sample.rows_of(0)]
        classes, places = distinct(segment_sample(task, batch, 0, sample))
        if IGNORED in classes:
            raise InputError("the segmenter gave NaN for some of its points")
        lowest = {c.number: min(c.codes) for c in self.label_map.classes} if self.label_map else {}
        codes = np.array([lowest.get(number, number) for number in classes.tolist()])
        return Nearest(xyz, codes[places], cloud.georeference)

    def codes(self, cloud: Cloud) -> np.ndarray:
        """[N] a code for each row as stored, and `IGNORED` for one that is not finite."""
        return self.answers(cloud).values_at(cloud.xyz, np.full(len(cloud.xyz), IGNORED))
