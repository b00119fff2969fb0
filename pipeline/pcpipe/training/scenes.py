"""From a stream of scenes to fresh samples and windows in each epoch, in bounded memory."""

import math
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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
from pcpipe.samplers.base import CloudBatch, Sampler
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
VALIDATION_WINDOWS = 0.125  # As a share of an epoch's.
WINDOWS_PER_SAMPLE = 16  # Sampling a block costs about as much as training on one window.
HILL_LENGTHS = (15.0, 40.0, 100.0, 400.0)  # In metres, of the waves that `relief` adds up.
SHUFFLED_POINTS = 1 << 21  # Windows are drawn this much at a time, and then dealt into batches.

Window = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Points, the columns of their attributes, and their classes."""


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
    share: float
    """How much of its scene it holds, and so how much of a count it keeps."""
    points: _Stored
    columns: _Stored
    classes: _Stored
    attributes: dict[str, _Stored]
    """Empty, unless a trained sampler may read them."""


@dataclass(frozen=True)
class SceneWindows:
    """Draws windows around labelled points, each from a fresh sample at a random level."""

    store: np.ndarray
    blocks: list[_Block]
    config: SceneNetConfig
    samplers: Sequence[Sampler]
    device: torch.device
    group: ProcessGroup

    def __len__(self) -> int:
        return len({block.scene for block in self.blocks})

    def steps(self, batch_size: int) -> int:
        return max(1, self.config.windows // batch_size)

    def shuffled(self, steps: int, random: np.random.Generator) -> Iterator[Batch]:
        size = self.config.batch_size
        rounds = math.ceil(steps * size * self.config.points / SHUFFLED_POINTS)
        for some in np.array_split(np.arange(steps), min(rounds, steps)):
            drawn = self.draw(len(some) * size, random)
            yield from map(drawn.batch, random.permutation(len(drawn)).reshape(-1, size))

    def draw(self, count: int, random: np.random.Generator) -> Examples:
        samples = max(math.ceil(count / WINDOWS_PER_SAMPLE), min(count, WINDOWS_PER_SAMPLE))
        blocks = random.choice(len(self.blocks), samples, p=self._chances)
        shares = np.array_split(np.arange(count), samples)
        drawn = [
            window
            for block, share in zip(blocks.tolist(), shares, strict=True)
            for window in self._windows(self.blocks[block], len(share), random)
        ]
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
    def _chances(self) -> np.ndarray:
        weights = np.array([self._weighted_counts(block).sum() for block in self.blocks])
        return weights / weights.sum()

    def _weighted_counts(self, block: _Block) -> np.ndarray:
        return np.array([n * self.class_weights[number] for number, n in block.counts.items()])

    def _windows(self, block: _Block, count: int, random: np.random.Generator) -> Iterator[Window]:
        """Each holds the sampled points that are nearest, seen from above, to a labelled point."""
        size, weights = self.config.points, self._weighted_counts(block)
        points, columns, classes = (
            each.read(self.store) for each in (block.points, block.columns, block.classes)
        )
        numbers = random.choice(list(block.counts), count, p=weights / weights.sum())
        for number, rows in zip(numbers, self._samples(block, count, random), strict=True):
            centre = points[random.choice(np.flatnonzero(classes == number))]
            offsets = points.take(rows, axis=0) - centre
            if len(rows) >= size:
                nearest = np.argpartition(offsets[:, 0] ** 2 + offsets[:, 1] ** 2, size - 1)
                inside = np.sort(nearest[:size])
                offsets = offsets[inside]
            else:
                inside, offsets = _reflected(offsets, size)
            window = offsets, columns[rows[inside]], classes[rows[inside]]
            _vary(*window[:2], self.config, random)
            yield window

    def _samples(self, block: _Block, count: int, random: np.random.Generator) -> list[np.ndarray]:
        """The rows of `count` samples by one sampler, at random levels, on a shifted grid."""
        config, points = self.config, block.points.read(self.store)
        levels = [
            Level.of(max(1, round(level.count * block.share))) if level.is_count else level
            for level in config.parsed_levels
        ]
        drawn = [levels[i] for i in random.integers(len(levels), size=count)]
        samples = dict.fromkeys(drawn, np.arange(len(points)))
        if thin := [x for x in samples if x.is_spacing or x.count_for(len(points)) < len(points)]:
            # Samplers start from the first row, so another first row gives another sample.
            order = np.roll(np.arange(len(points)), random.integers(len(points)))
            named = {name: each.read(self.store)[order] for name, each in block.attributes.items()}
            batch = CloudBatch.of([Cloud(points.take(order, axis=0), named)])
            sampler = self.samplers[int(random.integers(len(self.samplers)))]
            (found,) = run_sampler(
                sampler, [batch], thin, int(random.integers(2**31)), measure=False
            )
            samples |= zip(thin, (np.sort(order[each.rows_of(0)]) for each in found), strict=True)
        if config.grid:
            origin = random.uniform(0, config.grid, 3)
            for level, rows in samples.items():
                samples[level] = rows[voxel_filter(points.take(rows, axis=0), config.grid, origin)]
        return [samples[level] for level in drawn]


def _vary(
    points: np.ndarray, columns: np.ndarray, config: SceneNetConfig, random: np.random.Generator
) -> None:
    """Augment a window in the ways that suit scenes alone. Hills leave walls and poles upright."""
    points[:, 1] *= random.choice([-1, 1])
    if random.random() < config.intensity_dropout:
        columns[:, np.array(config.is_intensity, bool)] = 0
    if config.roughness and random.random() < 0.5:
        points[:, 2] += random.normal(0, config.roughness * random.random(), len(points))
    if config.relief and random.random() < 0.5:
        slope = config.relief * random.random()
        for length in HILL_LENGTHS:
            wave = random.normal(0, 2 * np.pi / length, 2).astype(np.float32)
            heights = np.sin(points[:, :2] @ wave + random.uniform(0, 2 * np.pi))
            points[:, 2] += slope * length / (4 * np.pi) * heights


def _reflected(points: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and places of `size` points that continue a smaller sample by its mirror images.

    Repeats in place would crowd out a point's neighbours, and gaps would stretch coarse stages.
    """
    count, order = len(points), np.argsort(points[:, 0], kind="stable")
    images, places = np.divmod(np.arange(size), count)
    is_mirrored = images % 2 == 1
    rows = order[np.where(is_mirrored, count - 1 - places, places)]
    filled, (low, high) = points[rows], points[order[[0, -1]], 0]
    along = np.where(is_mirrored, high - filled[:, 0], filled[:, 0] - low)
    filled[:, 0] = along + images * (high - low) * (1 + count**-0.5)
    return rows, filled


def load_scenes(
    items: Iterable[Cloud | Reject],
    config: SceneNetConfig,
    device: torch.device,
    hold_out_test: bool,
    group: ProcessGroup,
    trained: Mapping[str, Sampler] | None = None,
) -> LoadedExamples:
    """Write each labelled scene to a mapped temporary file, and divide them.

    `trained` has those of `config.samplers` that are not built in.
    """
    samplers = [(BUILT_IN | dict(trained or {}))[name] for name in config.samplers]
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
        SceneWindows(
            store, [b for b in blocks if b.scene in scenes], config, samplers, device, group
        )
        for scenes in (set(subset.tolist()) for subset in subsets)
    )
    classes = list(training.class_weights)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise UsageError(
            f"the training scenes have {len(classes):,} point classes, and a segmenter needs from "
            f"2 to {MAX_CLASSES:,}; check --labels, --label-map and --ignore"
        )
    count = max(1, round(VALIDATION_WINDOWS * config.windows))
    plain = replace(config, relief=0, roughness=0, intensity_dropout=0)
    fixed = replace(validation, config=plain).draw(count, np.random.default_rng(0))
    learned, selected = (CloudSet.of(known[subset].reshape(-1, 2)) for subset in subsets)
    sizes = len(training), len(validation)
    return LoadedExamples(
        training, fixed, [], [classes], learned, selected, rejects, unlabelled, sizes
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
    columns = attribute_columns(config, cloud.attributes, points)
    attributes = {} if set(config.samplers) <= set(BUILT_IN) else cloud.attributes
    for window in windows(points, BLOCK_WINDOWS * config.points, 0):
        rows = window.rows[window.is_core]
        numbers, sizes = np.unique(classes[rows], return_counts=True)
        counts = dict(zip(numbers.tolist(), sizes.tolist(), strict=True))
        counts.pop(IGNORED, None)
        if counts:
            xyz, read, true = (_store(file, each[rows]) for each in (points, columns, classes))
            named = {name: _store(file, values[rows]) for name, values in attributes.items()}
            yield _Block(scene, counts, len(rows) / len(points), xyz, read, true, named)


def _store(file: IO[bytes], values: np.ndarray) -> _Stored:
    append(file, bytes(-file.tell() % values.itemsize))
    stored = _Stored(file.tell(), values.shape, values.dtype)
    append(file, values.tobytes())
    return stored
