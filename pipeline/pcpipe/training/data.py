"""From a stream of clouds to training and validation examples, in bounded memory."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import numpy as np
import torch

from pcpipe.cloud import Cloud, Reject, id_fraction
from pcpipe.config import TaskConfig, TrainingConfig
from pcpipe.corpus.batches import batched
from pcpipe.errors import InputError, StorageError, UsageError
from pcpipe.models.card import UNKNOWN_CONTENT, CloudSet, TrainingData, Use, cloud_keys
from pcpipe.ops.frames import to_unit_ball
from pcpipe.samplers.base import CloudBatch, take_rows
from pcpipe.tasks.channels import channel_count, channels_of
from pcpipe.tasks.task import KINDS
from pcpipe.training.distributed import SINGLE_PROCESS, ProcessGroup
from pcpipe.training.examples import Batches, Examples

TEST_SHARE = 0.1  # Of a corpus that has no splits, left for `evaluate`.
MIN_CLOUDS = 4
MAX_PART = 4095


class LoadedExamples(NamedTuple):
    training: Batches
    validation: Examples
    classes: list[str]
    parts: list[list[int]]
    """The point labels of each class, and last those of all classes."""
    trained: CloudSet
    selected: CloudSet
    rejects: list[Reject]
    unlabelled: int
    """Clouds left out because they lack the labels that the task needs."""
    sizes: tuple[int, int]
    """How many clouds are trained on, and validated on."""


def load_examples(
    clouds: Iterable[Cloud | Reject],
    config: TrainingConfig,
    task: TaskConfig,
    device: torch.device,
    classes: Sequence[str],
    add_classes: bool,
    hold_out_test: bool,
    known_parts: Sequence[int] = (),
    group: ProcessGroup = SINGLE_PROCESS,
    task_data: TrainingData | None = None,
) -> LoadedExamples:
    """Write each cloud, normalised and drawn to `config.points`, to a mapped temporary file.

    Without `add_classes`, a frozen network knows only `classes` and `known_parts`. It
    learned from `task_data`.
    """
    kind = KINDS[task.kind]
    rejects: list[Reject] = []
    with tempfile.TemporaryFile() as file:
        table = _Table(file, config.points, task, frozenset(known_parts), task_data)
        for batch in batched(clouds, rejects):
            table.add(batch)
        if len(table.draws) < MIN_CLOUDS:
            cause = f" ({rejects[0]})" if rejects else ""
            raise InputError(f"{len(table.draws)} readable training clouds are too few{cause}")
        records = np.asarray(np.memmap(file, table.record, "r+"))

    if add_classes:
        others = set(filter(None, table.categories)) - set(classes)
        classes = [*classes, *sorted(others, key=lambda name: (not name.isdigit(), name.zfill(20)))]
    numbers = {name: label for label, name in enumerate(classes)}
    labels = np.array([numbers.get(category or "", -1) for category in table.categories])
    members = np.flatnonzero(labels >= 0 if kind.labels_clouds else table.is_usable)
    needs_labelling = len(members) < MIN_CLOUDS and not add_classes
    if needs_labelling:
        members = np.arange(len(labels))
    if len(members) < MIN_CLOUDS or (kind.labels_clouds and len(classes) < 2):
        raise UsageError(f"training needs {MIN_CLOUDS} labelled clouds, of at least two classes")

    keys = np.concatenate(table.keys)
    described = table.task_uses, table.draws, table.is_validation, keys[:, 0]
    uses, draws, is_validation, contents = (np.array(each)[members] for each in described)
    divided = divide(uses, draws, is_validation, contents, config.validation_share, hold_out_test)
    subsets = [members[each] for each in divided]
    trained, selected = (CloudSet.of(keys[subset]) for subset in subsets)
    per_point = records["parts"] if kind.labels_points else None
    channels = records["channels"] if channel_count(task) else None
    soft = None
    if table.soft_labels and add_classes and kind.labels_clouds and task.soft_labels:
        soft = _soft_labels(np.concatenate(table.soft_labels), table.soft_classes, classes, labels)
    shared = device, group, channels, needs_labelling, soft
    training, validation = (
        Examples(records["xyz"], labels, per_point, subset, *shared) for subset in subsets
    )
    parts = [sorted(table.parts[name]) for name in classes]
    parts = [*parts, sorted(set().union(*table.parts.values()))] if kind.labels_points else []
    unlabelled = len(labels) - len(members)
    sizes = len(training), len(validation)
    return LoadedExamples(
        training, validation, list(classes), parts, trained, selected, rejects, unlabelled, sizes
    )


def _soft_labels(
    stored: np.ndarray, names: Sequence[str], classes: Sequence[str], labels: np.ndarray
) -> np.ndarray:
    """The columns of `stored`, which are `names`, for `classes`.

    A cloud gets zeros if the teacher does not know its class, and so can only be wrong about it.
    """
    columns = {name: column for column, name in enumerate(names)}
    is_known = np.array([name in columns for name in classes])
    soft = stored[:, [columns.get(name, 0) for name in classes]] * is_known * is_known[labels, None]
    return soft / soft.sum(axis=1, keepdims=True).clip(np.finfo(soft.dtype).tiny)


@dataclass
class _Table:
    """Writes each cloud's points to `file`, and keeps in memory what else is known of it."""

    file: IO[bytes]
    size: int
    task: TaskConfig
    known_parts: frozenset[int]
    task_data: TrainingData | None
    keys: list[np.ndarray] = field(default_factory=list)
    task_uses: list[int] = field(default_factory=list)
    categories: list[str | None] = field(default_factory=list)
    draws: list[float] = field(default_factory=list)
    is_validation: list[bool] = field(default_factory=list)
    is_usable: list[bool] = field(default_factory=list)
    parts: dict[str | None, set[int]] = field(default_factory=lambda: defaultdict(set))
    soft_labels: list[np.ndarray] = field(default_factory=list)
    soft_classes: Sequence[str] = ()

    @property
    def has_parts(self) -> bool:
        return KINDS[self.task.kind].labels_points

    @property
    def record(self) -> np.dtype:
        parts = self.size if self.has_parts else 0
        channels = ("channels", "f4", (self.size, channel_count(self.task)))
        return np.dtype([("xyz", "f4", (self.size, 3)), ("parts", "i4", (parts,)), channels])

    def add(self, batch: CloudBatch) -> None:
        rows = np.array([_draw(batch.points.shape[1], self.size, seed) for seed in batch.seeds(0)])
        records = np.zeros(len(rows), self.record)
        records["xyz"] = to_unit_ball(take_rows(batch.points, rows), *batch.balls)
        if channel_count(self.task):
            unit = to_unit_ball(batch.points, *batch.balls)
            named = [cloud.attributes for cloud in batch.clouds]
            channels = channels_of(self.task, unit, batch.balls, named)
            records["channels"] = np.take_along_axis(channels, rows[..., None], axis=1)
        keys = cloud_keys(batch.clouds)
        self.keys.append(keys)
        if soft := [cloud.soft_label for cloud in batch.clouds if cloud.soft_label]:
            self.soft_classes = list(soft[0])
            self.soft_labels.append(np.array([list(each.values()) for each in soft], np.float32))
        if self.task_data:
            self.task_uses += self.task_data.uses(batch.clouds, keys).tolist()
        else:
            self.task_uses += [Use.UNSEEN] * len(keys)
        for i, cloud in enumerate(batch.clouds):
            self.categories.append(cloud.category)
            self.draws.append(draw_of(cloud))
            self.is_validation.append(cloud.split == "val")
            parts = self._parts_of(cloud) if self.has_parts else None
            self.is_usable.append(parts is not None or not self.has_parts)
            if parts is not None:
                records["parts"][i] = parts[rows[i]]
        append(self.file, records.tobytes())

    def _parts_of(self, cloud: Cloud) -> np.ndarray | None:
        parts = cloud.point_labels(self.task.part_labels)
        if parts is None or parts.max() < 0:
            return None
        present = np.unique(parts[parts >= 0]).tolist()
        if self.known_parts and self.known_parts.isdisjoint(present):
            return None
        if parts.max() > MAX_PART:
            raise InputError(f"{cloud.source} has the part {parts.max()}; the limit is {MAX_PART}")
        self.parts[cloud.category].update(present)
        return parts


def _draw(size: int, wanted: int, seed: int) -> np.ndarray:
    """Distinct random rows; all of them over again where there are too few."""
    if size <= wanted:
        return np.arange(wanted) % size
    return np.random.default_rng(seed).choice(size, wanted, replace=False)


def append(file: IO[bytes], data: bytes) -> None:
    """Add to the temporary file that holds the training clouds."""
    try:
        file.write(data)
        file.flush()
    except OSError as error:
        advice = "set TMPDIR to a disk with room"
        raise StorageError(f"cannot keep the training clouds: {error}; {advice}") from error


def draw_of(cloud: Cloud) -> float:
    """The number by which a cloud is held out, which its whole group shares."""
    return id_fraction(cloud.group or cloud.id)


def without_test_share(uses: np.ndarray, draws: np.ndarray, hold_out_test: bool) -> np.ndarray:
    """The positions of the clouds to learn from, with those that suit validation first.

    What earlier models made least `Use` of is held out, and `draws` settle ties. So a network, its
    samplers and retrained networks leave the same clouds for testing, even in a renamed copy.
    Clouds with one draw are a group, and stay together. Fewer than three groups spare none.
    """
    distinct, group_of = np.unique(draws, return_inverse=True)
    group_uses = np.zeros(len(distinct), int)
    np.maximum.at(group_uses, group_of, uses)
    order = np.lexsort((draws, group_uses[group_of]))
    if not hold_out_test or len(distinct) < 3:
        return order
    return order[_first_groups(draws[order], math.ceil(TEST_SHARE * len(distinct))) :]


def validation_size(draws: np.ndarray, share: float) -> int:
    """How many of the first clouds make `share` of the groups, which lie together in `draws`."""
    return _first_groups(draws, max(1, int(share * len(np.unique(draws)))))


def _first_groups(draws: np.ndarray, groups: int) -> int:
    ends = [*(np.flatnonzero(np.diff(draws)) + 1), len(draws)]
    return int(ends[groups - 1])


def divide(
    uses: np.ndarray,
    draws: np.ndarray,
    is_validation: np.ndarray,
    contents: np.ndarray,
    validation_share: float,
    hold_out_test: bool,
    fewest: int = 2,
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the training clouds, at least `fewest`, and of the validation clouds.

    A lone group serves as both, as any part of it would be a near copy of the rest.
    """
    usable = without_test_share(uses, draws, hold_out_test)
    validates = is_validation[usable]
    if not validates.any():
        validates[: validation_size(draws[usable], validation_share)] = True
        if validates.all():
            return np.sort(usable), np.sort(usable)
    training, validation = np.sort(usable[~validates]), np.sort(usable[validates])
    if len(training) < fewest:
        raise UsageError(
            f"training needs at least {'two clouds' if fewest > 1 else 'one cloud'} besides the "
            "validation split"
        )
    # A copy of a training cloud would reward the epoch that learned it by heart.
    own = contents[validation]
    is_new = (own == UNKNOWN_CONTENT) | ~np.isin(own, contents[training])
    return training, validation[is_new] if is_new.any() else validation
