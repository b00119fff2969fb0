"""From a stream of scenes to the blocks that a sampler of scenes learns from."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import torch

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import SamplerConfig
from pcpipe.corpus.batches import batched
from pcpipe.errors import InputError
from pcpipe.labels import IGNORED, distinct
from pcpipe.models.card import CloudSet, TrainingData, Use, cloud_keys, scan_keys
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.samplers.base import CloudBatch, Sampler
from pcpipe.samplers.run import run_sampler
from pcpipe.tasks.task import Task
from pcpipe.tasks.windows import windows
from pcpipe.training.data import append, divide, draw_of
from pcpipe.training.distributed import ProcessGroup

T = TypeVar("T")

BLOCK_POINTS = 1 << 18
# These samplers are small, so more blocks than this would only slow the training of a large corpus.
TRAINING_BLOCKS, VALIDATION_BLOCKS = 64, 8
RAREST_SHARE = 2e-3  # Rarer classes weigh no more, or a few stray points would rule the loss.


class Block(NamedTuple):
    """A scene, or a part of a large one."""

    points: np.ndarray
    """[N, 3] in metres."""
    attributes: dict[str, np.ndarray]
    classes: np.ndarray | None
    """[N], or None if it has no labels."""

    def answers(self, task: Task, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The class that a segmenter gives each of `rows`, when it sees only those."""
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        return task.segment(self.points[rows], attributes)

    def truth(self, task: Task | None) -> np.ndarray:
        """Its labels or, without any, the segmenter's answers on all of its points."""
        if self.classes is not None:
            return self.classes
        assert task is not None
        return self.answers(task)

    def samples(self, sampler: Sampler, config: SamplerConfig) -> Iterator[tuple[np.ndarray, ...]]:
        """At each level, the kept rows, and for every point the place of its nearest among them."""
        batch = CloudBatch.of([Cloud(self.points, self.attributes)])
        for sample in run_sampler(sampler, [batch], config.parsed_levels, measure=False)[0]:
            rows = sample.rows_of(0)
            yield rows, nearest_rows(self.points[None], self.points[rows][None], 1).ravel()


@dataclass(frozen=True)
class Blocks:
    """Blocks in a mapped temporary file. Every worker of the group holds the same ones."""

    store: np.ndarray
    spans: list[slice]
    device: torch.device
    group: ProcessGroup
    is_imitated: bool
    """Whether none has labels, so that a frozen segmenter's answers stand in for them."""

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, i: int) -> Block:
        return pickle.loads(self.store[self.spans[i]].data)

    def map(self, function: Callable[[Block], T]) -> list[T]:
        """The result for each block. Workers share the work, and each gets all the results."""
        return list(self.group.map(lambda i: function(self[i]), range(len(self))))


class LoadedBlocks(NamedTuple):
    """As `LoadedExamples`."""

    training: Blocks
    validation: Blocks
    trained: CloudSet
    selected: CloudSet
    rejects: list[Reject]
    unlabelled: int
    sizes: tuple[int, int]


def load_blocks(
    items: Iterable[Cloud | Reject],
    config: SamplerConfig,
    device: torch.device,
    hold_out_test: bool,
    group: ProcessGroup,
    has_task: bool,
    task_data: TrainingData | None,
) -> LoadedBlocks:
    """Store the scenes, and divide them as a segmenter that learned from `task_data` did."""
    rejects: list[Reject] = []
    stored: list[tuple[int, slice, bool]] = []
    keys: list[np.ndarray] = []
    described, unlabelled = [], 0
    with tempfile.TemporaryFile() as file:
        for batch in batched(items, rejects, most=1):
            (cloud,), before = batch.clouds, len(stored)
            for block in _blocks(batch):
                if has_task or block.classes is not None:
                    start = file.tell()
                    append(file, pickle.dumps(block, pickle.HIGHEST_PROTOCOL))
                    stored.append((len(keys), slice(start, file.tell()), block.classes is not None))
            if len(stored) == before:
                unlabelled += 1
                continue
            own, scan = cloud_keys([cloud]), scan_keys([cloud] if cloud.labelling.is_tiled else [])
            keys.append(np.concatenate([own, scan]))
            use = task_data.uses([cloud], own)[0] if task_data else Use.UNSEEN
            described.append((use, draw_of(cloud), cloud.split == "val", own[0, 0]))
        if not stored:
            lack = "could be read" if has_task else "has labels that are not ignored"
            cause = f" ({rejects[0]})" if rejects else ""
            raise InputError(f"no training scene {lack}{cause}")
        store = np.asarray(np.memmap(file, np.uint8, "r"))

    uses, draws, is_validation, contents = map(np.array, zip(*described, strict=True))
    share, is_imitated = config.validation_share, not any(labelled for *_, labelled in stored)
    subsets = divide(uses, draws, is_validation, contents, share, hold_out_test, fewest=1)

    def chosen(subset: np.ndarray, most: int) -> Blocks:
        scenes = set(subset.tolist())
        spans = [span for scene, span, _ in stored if scene in scenes]
        spread = np.linspace(0, len(spans) - 1, min(most, len(spans))).round().astype(int)
        return Blocks(store, [spans[i] for i in spread], device, group, is_imitated)

    training, validation = map(chosen, subsets, (TRAINING_BLOCKS, VALIDATION_BLOCKS))
    trained, selected = (CloudSet.of(np.concatenate([keys[i] for i in each])) for each in subsets)
    sizes = len(subsets[0]), len(subsets[1])
    return LoadedBlocks(training, validation, trained, selected, rejects, unlabelled, sizes)


def _blocks(batch: CloudBatch) -> Iterator[Block]:
    (cloud,), (points,) = batch.clouds, batch.points_in_metres
    classes = cloud.classes()
    for window in windows(points, BLOCK_POINTS, 0):
        rows = window.rows[window.is_core]
        own = None if classes is None or (classes[rows] == IGNORED).all() else classes[rows]
        yield Block(points[rows], cloud.take(rows).attributes, own)


def class_weights(truth: np.ndarray, classes: np.ndarray, balance: float) -> np.ndarray:
    """For each of `classes`, its share of `truth` to the power of minus `balance`.

    A class that is ignored or absent weighs nothing, since no IoU is taken of it.
    """
    numbers, places = distinct(np.concatenate([truth, classes]).astype(np.int64))
    shares = np.bincount(places[: len(truth)], minlength=len(numbers)) / len(truth)
    weights = shares.clip(min=RAREST_SHARE) ** -balance * ((numbers != IGNORED) & (shares > 0))
    return weights[places[len(truth) :]]
