"""The corpus of a training run, and what a few of its clouds show before any long work."""

from dataclasses import dataclass

from pcpipe.cloud import POINT_LABEL_NAMES, Cloud
from pcpipe.config import ReadOptions, TaskConfig
from pcpipe.config.data import ReadFlags
from pcpipe.corpus import Corpus
from pcpipe.corpus.stacks import kind_of
from pcpipe.errors import UsageError
from pcpipe.model_file import TrainingData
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

    @property
    def largest(self) -> int:
        return max(2, *(len(cloud.xyz) for cloud in self.probe))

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
