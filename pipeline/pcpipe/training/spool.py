"""From a stream of clouds to training and validation examples, in bounded memory."""

import math
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from pcpipe.cloud import Cloud, Reject, lot
from pcpipe.config import TrainingConfig
from pcpipe.corpus.stacks import stacked
from pcpipe.errors import InputError, StorageError, UsageError
from pcpipe.ops.cpu_gather import take_rows
from pcpipe.ops.frames import to_unit_ball
from pcpipe.training.examples import Examples

TEST_SHARE = 0.1  # Of a corpus that has no splits, left for `evaluate`.
MIN_CLOUDS = 4


@dataclass(frozen=True)
class Spooled:
    training: Examples
    validation: Examples
    classes: list[str]
    held_out_below: float
    rejects: list[Reject]
    unlabelled: int
    """Clouds left out because they have no class, or one that the task network lacks."""


def spool(
    clouds: Iterable[Cloud | Reject],
    config: TrainingConfig,
    device: torch.device,
    classes: Sequence[str],
    add_classes: bool,
    hold_out_test: bool,
) -> Spooled:
    """Write each cloud, normalised and drawn to `config.points`, to a mapped temporary file."""
    rejects: list[Reject] = []
    categories, lots, is_validation = [], [], []
    with tempfile.TemporaryFile() as file:
        for stack in stacked(clouds, rejects):
            size = stack.points.shape[1]
            drawn = stack.points
            if size != config.points:
                rows = [_draw(size, config.points, seed) for seed in stack.seeds(0)]
                drawn = take_rows(drawn, np.array(rows))
            try:
                file.write(to_unit_ball(drawn, *stack.balls).data)
                file.flush()
            except OSError as error:
                advice = "set TMPDIR to a disk with room"
                raise StorageError(f"cannot keep the training clouds: {error}; {advice}") from error
            categories += [cloud.category for cloud in stack.clouds]
            lots += [lot(cloud.id) for cloud in stack.clouds]
            is_validation += [cloud.split == "val" for cloud in stack.clouds]
        if len(categories) < MIN_CLOUDS:
            cause = f" ({rejects[0].source}: {rejects[0].cause})" if rejects else ""
            raise InputError(f"{len(categories)} readable training clouds are too few{cause}")
        points = np.memmap(file, np.float32, "r", shape=(len(categories), config.points, 3))

    if add_classes:
        classes = _present_classes(classes, categories)
    numbers = {name: label for label, name in enumerate(classes)}
    labels = np.array([numbers.get(category or "", -1) for category in categories])
    members = np.flatnonzero(labels >= 0)
    if len(members) < MIN_CLOUDS or len(classes) < 2:
        raise UsageError(f"training needs {MIN_CLOUDS} labelled clouds, of at least two classes")

    # Drawing by lot gives a task network and its samplers the same validation clouds.
    members = members[np.argsort(np.array(lots)[members], kind="stable")]
    tested = math.ceil(TEST_SHARE * len(members)) if hold_out_test else 0
    held_out_below = lots[members[tested]] if tested else 0.0
    usable = members[tested:]
    validates = np.array(is_validation)[usable]
    if not validates.any():
        validates[: max(1, int(config.validation_share * len(usable)))] = True
    if (~validates).sum() < 2:
        raise UsageError("training needs at least two clouds besides the validation split")
    training, validation = (
        Examples(np.asarray(points), labels, np.sort(usable[part]), device)
        for part in (~validates, validates)
    )
    unlabelled = len(labels) - len(members)
    return Spooled(training, validation, list(classes), held_out_below, rejects, unlabelled)


def _draw(size: int, wanted: int, seed: int) -> np.ndarray:
    """Distinct random rows; all of them over again where there are too few."""
    random = np.random.default_rng(seed)
    return np.resize(random.choice(size, min(size, wanted), replace=False), wanted)


def _present_classes(known: Sequence[str], categories: list[str | None]) -> list[str]:
    """The corpus's classes in its order, then any others, with numbers in numeric order."""
    others = set(filter(None, categories)) - set(known)
    return [*known, *sorted(others, key=lambda name: (not name.isdigit(), name.zfill(20)))]
