"""What the training loop trains for scenes: `importance`, or a sampler of objects in windows."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn

from pcpipe.config import SamplerConfig
from pcpipe.config.methods import ImportanceConfig
from pcpipe.config.training import SceneConfig
from pcpipe.labels import IGNORED
from pcpipe.models import loading
from pcpipe.ops.confusion import Confusion
from pcpipe.ops.frames import enclosing_balls, to_unit_ball
from pcpipe.ops.interpolation import interpolate
from pcpipe.ops.neighbours import gather, knn
from pcpipe.samplers.base import Sampler
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.importance import ImportanceNetwork, measured_columns
from pcpipe.samplers.importance_cells import ATTRIBUTE_FEATURES, SHAPE_FEATURES, describe
from pcpipe.samplers.learned import SamplerNetwork
from pcpipe.tasks.channels import attribute_columns
from pcpipe.tasks.metrics import LABEL_MIOU, SCENE_MIOU
from pcpipe.tasks.objective import Targets
from pcpipe.tasks.scene_segmentation import window_inputs
from pcpipe.tasks.task import Task
from pcpipe.training.examples import Batch
from pcpipe.training.imitation import AGREEMENT
from pcpipe.training.modules import Losses, TrainingModule
from pcpipe.training.scene_blocks import Block, LoadedBlocks, class_weights

BASELINES = ("fps", "density")


class SceneSamplerModule(TrainingModule):
    """Draws its own batches, and validates on whole blocks as `evaluate` would."""

    def __init__(
        self, network: nn.Module, config: SamplerConfig, task: Task | None, data: LoadedBlocks
    ) -> None:
        nn.Module.__init__(self)  # The base class's arguments are those of a table of objects.
        self.device, self.group = data.training.device, data.training.group
        self.network, self.config, self.task = network.to(self.device), config, task
        self.is_imitating, self.held_out = data.validation.is_imitated, data.validation
        self.metric = AGREEMENT if self.is_imitating else SCENE_MIOU if task else LABEL_MIOU
        self.truths = self.held_out.map(partial(Block.truth, task=task))
        self.baselines = {
            f"{name}_{key}": score
            for name in BASELINES
            for key, score in self._scores(BUILT_IN[name]).items()
        }

    def steps(self, batch_size: int) -> int:
        return self.config.steps

    def shuffled(self, steps: int, random: np.random.Generator) -> Iterator[Batch]:
        rows = torch.arange(self.config.batch_size, device=self.device)
        for _ in range(steps):
            inputs, parts, channels = (
                torch.from_numpy(each).to(self.device) for each in self.draw(len(rows), random)
            )
            yield Batch(Targets(inputs, torch.full_like(rows, -1), parts, channels), rows)

    @abstractmethod
    def draw(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        """The `points`, `parts` and `channels` of a batch's `Targets`."""

    def validate(self) -> dict[str, float]:
        scores = self._scores(loading.as_sampler(self.network, self.config))
        score = fmean(
            scores[f"{self.metric.name}_{each.key}"] for each in self.config.parsed_levels
        )
        figures = {"score": score} | scores | self.baselines
        return {f"validation/{name}": value for name, value in figures.items()}

    def _scores(self, sampler: Sampler) -> dict[str, float]:
        """At each level, the label mIoU and, with a segmenter, the mIoU of its answers."""

        def count(i: int) -> dict[str, Confusion]:
            block, truth, counts = self.held_out[i], self.truths[i], {}
            samples = block.samples(sampler, self.config)
            for level, (rows, nearest) in zip(self.config.parsed_levels, samples, strict=True):
                answers = {} if self.is_imitating else {LABEL_MIOU.name: truth[rows]}
                if self.task:
                    answers[self.metric.name] = block.answers(self.task, rows)
                for name, own in answers.items():
                    counts[f"{name}_{level.key}"] = Confusion.of(truth, own[nearest])
            return counts

        found = list(self.group.map(count, range(len(self.held_out))))
        return {key: Confusion.total(each[key] for each in found).miou for key in found[0]}


THINNINGS = 2  # Of each block, at each level, from which its cells' costs are counted.
HIDDEN_SHARE = 0.15  # Of the cells, in which each attribute is hidden, as a scan may lack it.
LEAST_DEVIATION = 0.1


class ImportanceModule(SceneSamplerModule):
    """Fits the network to the costs that thinning had in the training blocks' cells."""

    network: ImportanceNetwork
    config: ImportanceConfig

    def __init__(
        self, network: nn.Module, config: SamplerConfig, task: Task | None, data: LoadedBlocks
    ) -> None:
        super().__init__(network, config, task, data)
        measured = data.training.map(self._measure)
        self.features, self.costs = map(np.concatenate, zip(*measured, strict=True))
        some = torch.from_numpy(self.features[:: 1 + len(self.features) // 50_000]).float()
        self.network.mean.copy_(some.mean(dim=0))
        self.network.deviation.copy_(some.std(dim=0, correction=0).clamp(min=LEAST_DEVIATION))

    def _measure(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """The features of a block's cells, and their costs, whose mean is at most 1.

        A point costs something if its nearest kept point has another class. With a segmenter, it
        also does if the answer carried to it is wrong, though it was right before thinning.
        """
        config, task = self.config, self.task if self.config.task_share else None
        columns = measured_columns(config.channels, block.attributes, block.points)
        cells, truth = describe(block.points, columns), block.truth(self.task)
        is_scored = truth != IGNORED
        is_right = is_scored
        if task and block.classes is not None:
            is_right = is_scored & (block.answers(task) == truth)

        def costs(answers: np.ndarray, counted: np.ndarray) -> np.ndarray:
            # A wrong answer lowers the IoU of the true class, and of the one that was given.
            wrong = np.flatnonzero(counted & (answers != truth))
            both = np.concatenate([truth[wrong], answers[wrong]])
            weights = class_weights(truth, both, config.class_balance)
            return np.bincount(np.tile(cells.of_points[wrong], 2), weights, len(cells.features))

        at_borders, in_answers = np.zeros((2, len(cells.features)))
        for turn in range(THINNINGS):
            # Turning the block moves the kept points, and so which points they mislead.
            turned = block._replace(points=_turned(block.points, 1 + turn))
            for rows, nearest in turned.samples(BUILT_IN["density"], config):
                at_borders += costs(truth[rows][nearest], is_scored)
                if task:
                    in_answers += costs(turned.answers(task, rows)[nearest], is_right)
        share = config.task_share if task else 0
        total = (1 - share) * at_borders / (at_borders.mean() or 1)
        total += share * in_answers / (in_answers.mean() or 1)
        return cells.features.astype(np.float16), total.astype(np.float32)

    def draw(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        rows = random.integers(len(self.costs), size=count)
        features = self.features[rows].astype(np.float32)
        of_attributes = features[..., SHAPE_FEATURES:]
        draws = random.random((count, 1, of_attributes.shape[2] // ATTRIBUTE_FEATURES))
        of_attributes *= (draws >= HIDDEN_SHARE).repeat(ATTRIBUTE_FEATURES, axis=2)
        return features, rows, self.costs[rows]

    def losses(self, batch: Batch, step: int) -> Losses:
        # Add the noise before sharing out, so that it does not depend on the number of workers.
        features = batch.targets.points
        noise = torch.randn_like(features) * (self.config.noise * self.network.deviation)
        targets = batch._replace(targets=batch.targets._replace(points=features + noise))
        own = targets.share(self.group).targets
        assert own.channels is not None
        # Most costs are zero and a few are large. Under this loss the network learns their mean.
        loss = nn.functional.poisson_nll_loss(self.network(own.points).float(), own.channels)
        return {"cost": (1.0, loss)}


SCORED_POINTS = 4096  # Of a window, to which the answers on its sample are carried.
WINDOW_BALANCE = 0.5


class WindowModule(SceneSamplerModule):
    """Trains a sampler of objects on windows, through the segmenter's answers on its samples.

    The answers are carried to the window's other points and scored there. Scored on the sample
    alone, the sampler would gain by fleeing from whatever is hard to name.
    """

    network: SamplerNetwork
    task: Task

    def __init__(
        self, network: nn.Module, config: SamplerConfig, task: Task | None, data: LoadedBlocks
    ) -> None:
        super().__init__(network, config, task, data)
        self.blocks = data.training
        self.labels = self.blocks.map(partial(Block.truth, task=task))

    def draw(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        drawn = (self._window(i, random) for i in random.integers(len(self.blocks), size=count))
        return tuple(map(np.array, zip(*drawn, strict=True)))

    def _window(self, i: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Points in metres and in random order, their classes, and their weights and attributes."""
        (points, attributes, _), truth, size = self.blocks[i], self.labels[i], self.config.points
        offsets = _turned(points - random.choice(points), random.uniform(0, math.tau))
        nearest = np.argsort(np.maximum(abs(offsets[:, 0]), abs(offsets[:, 1])))[:size]
        rows = random.permutation(np.resize(nearest, size))
        weights = class_weights(truth, truth[rows], WINDOW_BALANCE)
        columns = attribute_columns(self.task.config, attributes, points)[rows]
        return offsets[rows], truth[rows], np.column_stack([weights, columns]).astype(np.float32)

    def losses(self, batch: Batch, step: int) -> Losses:
        targets = batch.share(self.group).targets
        assert targets.parts is not None
        assert targets.channels is not None
        metres = targets.points.numpy(force=True)
        unit = torch.from_numpy(to_unit_ball(metres, *enclosing_balls(metres))).to(self.device)
        proposal = self.network.propose(unit, [self.config.res[step % len(self.config.res)]])
        (moved,) = proposal.samples
        inputs = self._inputs(moved, unit, targets.points, targets.channels[..., 1:])
        output = self.task.network.predict(inputs, targets.labels).output

        scored = slice(SCORED_POINTS)
        chances = interpolate(unit[:, scored], moved, output.float().softmax(dim=2))
        classes = torch.tensor(self.task.parts[-1], device=self.device)
        is_right = targets.parts[:, scored, None] == classes
        weights = targets.channels[:, scored, 0] * is_right.any(dim=2)
        surprises = -((chances * is_right).sum(dim=2) + 1e-3).log()
        loss = ((surprises * weights).sum(dim=1) / weights.sum(dim=1).clamp(min=1)).mean()
        return {"distillation" if self.is_imitating else "task": (1.0, loss), **proposal.losses}

    def _inputs(self, moved: Tensor, unit: Tensor, metres: Tensor, columns: Tensor) -> Tensor:
        """What the segmenter is given of the real points nearest to `moved`, shifted onto those."""
        assert isinstance(self.task.config, SceneConfig)
        rows = knn(moved.detach(), unit, 1)[..., 0]
        real = (gather(each, rows).numpy(force=True) for each in (metres, columns))
        inputs = torch.from_numpy(window_inputs(self.task.config, *real)).to(self.device)
        nearest = gather(unit, rows)
        # Each segmenter has a frame of its own, which differs from the unit ball by this scale.
        own, ours = (x.std(dim=1, correction=0).sum(dim=1) for x in (inputs[..., :3], nearest))
        shifts = (moved - nearest) * (own / ours.clamp(min=1e-9))[:, None, None]
        return inputs + nn.functional.pad(shifts, (0, inputs.shape[2] - 3))


def _turned(points: np.ndarray, angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    return points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], np.float32)


def scene_sampler_module(
    method: str, config: SamplerConfig, task: Task | None, data: LoadedBlocks
) -> SceneSamplerModule:
    kind = ImportanceModule if isinstance(config, ImportanceConfig) else WindowModule
    return kind(loading.new_sampler(method, config), config, task, data)
