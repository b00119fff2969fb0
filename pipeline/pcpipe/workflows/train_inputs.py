"""The corpus of a training run, and what a few of its clouds show before any long work."""

from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from pcpipe.cloud import POINT_LABEL_NAMES, Cloud
from pcpipe.config import ReadOptions, TaskConfig
from pcpipe.config.data import ReadFlags
from pcpipe.corpus import Corpus
from pcpipe.corpus.stacks import kind_of, usable
from pcpipe.errors import UsageError
from pcpipe.evaluation.point_labels import refuse_other_labels, refuse_scenes
from pcpipe.model_file import Card, TrainingData
from pcpipe.settings import validate
from pcpipe.workflows.arguments import PathLike, given
from pcpipe.workflows.progress import log


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus
    """Only what is trained and validated on."""
    data: TrainingData
    has_splits: bool
    probe: list[Cloud]
    _sizes: dict[int, int] = field(default_factory=dict)

    @classmethod
    def open(cls, path: PathLike, reading: ReadFlags, points: int) -> "Inputs":
        options = given(mesh_points=max(points, ReadOptions.mesh_points), **reading)
        whole = Corpus.open(path, validate(ReadOptions, options))
        training_split = whole.training_split
        corpus = whole.only(training_split, "val")
        if training_split is not None and None in whole.splits:
            log.warning("Leaving out %d files that are in no split.", len(whole.only(None).sources))
        probe = corpus.probe()
        data = TrainingData(fingerprint=whole.fingerprint(), kind=kind_of(probe))
        return cls(corpus, data, whole.splits != {None}, probe)

    def most_points(self, limit: int) -> int:
        """The size of the largest cloud, up to `limit`. Reading stops at one that reaches it."""
        if limit not in self._sizes:
            largest = 2
            for item in chain(self.probe, usable(self.corpus.read())):
                if isinstance(item, Cloud) and (largest := max(largest, len(item.xyz))) >= limit:
                    break
            self._sizes[limit] = min(largest, limit)
        return self._sizes[limit]

    @property
    def has_classes(self) -> bool:
        """At least two. Numeric labels that no list names are taken to be several."""
        is_labelled = any(cloud.category is not None for cloud in self.probe)
        return is_labelled and len(self.corpus.reader.classes) != 1

    def check_labels(self, task: TaskConfig) -> None:
        if task.kind == "classify" and all(cloud.category is None for cloud in self.probe):
            raise UsageError(
                f"{self.corpus.reader.root} has no class labels; put the files in a folder for "
                "each class, list them in a CSV of path, label and split, or use an autoencoder"
            )
        if task.kind == "segment" and all(
            c.point_labels(task.part_labels) is None for c in self.probe
        ):
            wanted = task.part_labels or " or ".join(POINT_LABEL_NAMES)
            raise UsageError(
                f"{self.corpus.reader.root} has no whole-number attribute called {wanted}; name "
                "the per-point labels with --set part_labels=NAME"
            )
        if task.kind == "segment":
            refuse_scenes(self.probe, task.part_labels)

    def check_point_labels(self, task: Card) -> None:
        """For a frozen segmenter. Where it knows no label at all, a sampler imitates it instead."""
        attribute = task.task_config().part_labels
        found = (cloud.point_labels(attribute) for cloud in self.probe)
        if any(own is not None and np.isin(own, task.parts[-1]).any() for own in found):
            refuse_other_labels(task, self.probe)
            refuse_scenes(self.probe, attribute)
