"""From a stream of scenes to fresh windows in each epoch, in bounded memory."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, NamedTuple

import numpy as np
import torch

from pcpipe.cloud import Cloud, Reject
from pcpipe.config.level import Level
from pcpipe.config.networks import SceneNetConfig
from pcpipe.corpus.batches import batched
from pcpipe.errors import InputError, UsageError
from pcpipe.labels import IGNORED
from pcpipe.models.card import CloudSet, cloud_keys, scan_keys
from pcpipe.ops.cpu.filters import voxel_filter
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.run import run_sampler
from pcpipe.tasks.channels import attribute_columns
from pcpipe.tasks.scene_segmentation import window_inputs
from pcpipe.tasks.windows import windows
from pcpipe.training.data import LoadedExamples, append, divide, draw_of
from pcpipe.training.distributed import ProcessGroup
from pcpipe.training.examples import Batch, Examples

MAX_CLASSES = 1024
RAREST_SHARE = 1e-3  # Rarer classes weigh no more, or a few stray points would rule the loss.
BLOCK_WINDOWS = 64  # A block holds up to this many windows' points, so it fills one even at 2%.
VALIDATION_WINDOWS = 0.25  # As a share of an epoch's.
COPY_GAP = 32.0  # In metres, between the copies that fill a window. No cell of ground spans it.
FRESH_SAMPLER = "random"  # It costs so little that its samples are drawn anew for each window.


class _Stored(NamedTuple):
    """Where an array lies in the temporary file."""

    start: int
    shape: tuple[int, ...]
    dtype: np.dtype

    def read(self, store: np.ndarray) -> np.ndarray:
        return np.ndarray(self.shape, self.dtype, store, self.start)


class _Block(NamedTuple):
    """A scene, or a part of a large one, which bounds the work of cutting one window."""

    scene: int
    counts: dict[int, int]
    """The number of points of each class."""
    points: _Stored
    columns: _Stored
    classes: _Stored
    samples: list[list[_Stored | int]]
    """For each level and sampler, the sample's rows, or else how many to draw at random."""


@dataclass(frozen=True)
class SceneWindows:
    """Draws windows around labelled points, each from a sample at a random level."""

    store: np.ndarray
    blocks: list[_Block]
    config: SceneNetConfig
    device: torch.device
    group: ProcessGroup

    def __len__(self) -> int:
        return len({block.scene for block in self.blocks})

    def steps(self, batch_size: int) -> int:
        return max(1, self.config.windows // batch_size)

    def shuffled(self, steps: int, random: np.random.Generator) -> Iterator[Batch]:
        for _ in range(steps):
            yield self.draw(self.config.batch_size, random).batch(np.arange(self.config.batch_size))

    def draw(self, count: int, random: np.random.Generator) -> Examples:
        chosen = random.choice(len(self._seeds), count, p=self._chances)
        seeds = [self._seeds[each] for each in chosen.tolist()]
        drawn = [self._window(block, number, random) for block, number in seeds]
        points, columns, classes = map(np.array, zip(*drawn, strict=True))
        inputs = window_inputs(self.config, points, columns)
        return Examples(
            points=inputs[..., :3],
            labels=np.full(count, -1),
            parts=classes,
            members=np.arange(count),
            device=self.device,
            group=self.group,
            channels=inputs[..., 3:],
        )

    @cached_property
    def class_weights(self) -> dict[int, float]:
        """By class, in order. The mean over all labelled points is 1."""
        counts: Counter[int] = Counter()
        for block in self.blocks:
            counts.update(block.counts)
        shares = np.array([counts[number] for number in sorted(counts)]) / counts.total()
        weights = shares.clip(min=RAREST_SHARE) ** -self.config.class_balance
        return dict(zip(sorted(counts), (weights / (weights @ shares)).tolist(), strict=True))

    @cached_property
    def _seeds(self) -> list[tuple[_Block, int]]:
        """Each block with each of its classes, around a point of which a window may be cut."""
        return [(block, number) for block in self.blocks for number in block.counts]

    @cached_property
    def _chances(self) -> np.ndarray:
        weights = np.array([block.counts[n] * self.class_weights[n] for block, n in self._seeds])
        return weights / weights.sum()

    def _window(
        self, block: _Block, number: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The points, attributes and classes of the sampled points nearest to one of a class."""
        config = self.config
        points, classes = block.points.read(self.store), block.classes.read(self.store)
        centre = points[random.choice(np.flatnonzero(classes == number))]
        by_sampler = block.samples[random.integers(len(block.samples))]
        sample = by_sampler[random.integers(len(by_sampler))]
        if isinstance(sample, _Stored):
            rows = sample.read(self.store)
        elif sample < len(points):
            rows = random.choice(len(points), sample, replace=False, shuffle=False)
        else:
            rows = np.arange(len(points))
        if config.grid:
            origin = random.uniform(0, config.grid, 3)
            rows = rows[voxel_filter(points.take(rows, axis=0), config.grid, origin)]
        offsets = points.take(rows, axis=0) - centre
        nearest = np.argsort(offsets[:, 0] ** 2 + offsets[:, 1] ** 2)[: config.points]

        # A small sample is repeated side by side, as repeats in place would crowd out neighbours.
        copies, places = np.divmod(random.permutation(config.points), len(nearest))
        stride = np.ptp(offsets[nearest, 0]) * 2 + COPY_GAP
        offsets, rows = offsets[nearest[places]], rows[nearest[places]]
        offsets[:, 0] += copies * stride
        is_whole = copies < config.points // len(nearest)
        columns = block.columns.read(self.store)[rows]
        return offsets, columns, np.where(is_whole, classes[rows], IGNORED)


def load_scenes(
    items: Iterable[Cloud | Reject],
    config: SceneNetConfig,
    device: torch.device,
    hold_out_test: bool,
    group: ProcessGroup,
) -> LoadedExamples:
    """Write each labelled scene and its samples to a mapped temporary file, and divide them."""
    rejects: list[Reject] = []
    blocks: list[_Block] = []
    keys: list[np.ndarray] = []
    draws, is_validation, unlabelled = [], [], 0
    with tempfile.TemporaryFile() as file:
        for batch in batched(items, rejects, most=1):
            (cloud,) = batch.clouds
            if not (own := list(_blocks(batch, len(keys), config, file))):
                unlabelled += 1
                continue
            blocks += own
            scan = scan_keys([cloud] if cloud.labelling.is_tiled else [])
            keys.append(np.concatenate([cloud_keys([cloud]), scan]))
            draws.append(draw_of(cloud))
            is_validation.append(cloud.split == "val")
        if not blocks:
            cause = f" ({rejects[0]})" if rejects else ""
            raise InputError(f"no readable training scene has labels that are not ignored{cause}")
        store = np.asarray(np.memmap(file, np.uint8, "r"))

    known, uses = np.array(keys), np.zeros(len(keys), int)
    described = uses, np.array(draws), np.array(is_validation), known[:, 0, 0]
    subsets = divide(*described, config.validation_share, hold_out_test, fewest=1)
    training, validation = (
        SceneWindows(store, [b for b in blocks if b.scene in scenes], config, device, group)
        for scenes in (set(subset.tolist()) for subset in subsets)
    )
    classes = list(training.class_weights)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise UsageError(
            f"the training scenes have {len(classes):,} point classes, and a segmenter needs from "
            f"2 to {MAX_CLASSES:,}; check --labels, --label-map and --ignore"
        )
    count = max(1, round(VALIDATION_WINDOWS * config.windows))
    fixed = validation.draw(count, np.random.default_rng(0))
    trained, selected = (CloudSet.of(known[subset].reshape(-1, 2)) for subset in subsets)
    sizes = len(training), len(validation)
    return LoadedExamples(
        training, fixed, [], [classes], trained, selected, rejects, unlabelled, sizes
    )


def _blocks(
    batch: CloudBatch, scene: int, config: SceneNetConfig, file: IO[bytes]
) -> Iterator[_Block]:
    """Store the parts of one scene that have labels. A tile's overlap is context only."""
    (cloud,), (points,) = batch.clouds, batch.points_in_metres
    if (classes := cloud.classes()) is None:
        return
    if (core := cloud.core()) is not None:
        classes = np.where(core, classes, IGNORED)
    columns = attribute_columns(config, cloud.attributes, len(points))
    for window in windows(points, BLOCK_WINDOWS * config.points, 0):
        rows = window.rows[window.is_core]
        numbers, sizes = np.unique(classes[rows], return_counts=True)
        counts = dict(zip(numbers.tolist(), sizes.tolist(), strict=True))
        counts.pop(IGNORED, None)
        if counts:
            arrays = [_store(file, each[rows]) for each in (points, columns, classes)]
            share = len(rows) / len(points)
            samples = _samples(points[rows], config, share, cloud.seed(config.seed), file)
            yield _Block(scene, counts, arrays[0], arrays[1], arrays[2], samples)


def _samples(
    points: np.ndarray, config: SceneNetConfig, share: float, seed: int, file: IO[bytes]
) -> list[list[_Stored | int]]:
    """A block's samples. It holds `share` of its scene's points, and so that much of a count."""
    levels = [
        Level.of(max(1, round(level.count * share))) if level.is_count else level
        for level in config.parsed_levels
    ]
    samples: list[list[_Stored | int]] = [[] for _ in levels]
    thinned = []
    for level, own in zip(levels, samples, strict=True):
        if level.is_spacing or level.count_for(len(points)) < len(points):
            thinned.append((level, own))
        else:
            own.append(len(points))
    batch, wanted = CloudBatch.of_points(points[None]), [level for level, _ in thinned]
    for name in config.samplers if thinned else ():
        (found,) = run_sampler(BUILT_IN[name], [batch], wanted, seed, measure=False)
        for (_, own), sample in zip(thinned, found, strict=True):
            rows = sample.rows_of(0)
            own.append(len(rows) if name == FRESH_SAMPLER else _store(file, rows.astype(np.int32)))
    return samples


def _store(file: IO[bytes], values: np.ndarray) -> _Stored:
    append(file, bytes(-file.tell() % values.itemsize))
    stored = _Stored(file.tell(), values.shape, values.dtype)
    append(file, values.tobytes())
    return stored
