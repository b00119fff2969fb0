"""What the training loop trains: a task network, or a sampler for a frozen one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pcpipe.config import SamplerConfig, TaskConfig, TrainingConfig
from pcpipe.config.level import Level
from pcpipe.networks.base import Network, Prediction
from pcpipe.ops.confusion import Confusion
from pcpipe.ops.neighbours import gather
from pcpipe.samplers.base import CloudBatch, Sampler
from pcpipe.samplers.builtin import FarthestPoints
from pcpipe.samplers.learned import LearnedSampler, Proposal, SamplerNetwork
from pcpipe.samplers.projection import snap
from pcpipe.samplers.run import run_sampler
from pcpipe.tasks.metrics import confusions, is_known
from pcpipe.tasks.objective import Objective, Targets
from pcpipe.tasks.scene_segmentation import SceneSegmentation
from pcpipe.tasks.task import KINDS
from pcpipe.training.distributed import SINGLE_PROCESS, ProcessGroup
from pcpipe.training.examples import Batch, Examples
from pcpipe.training.imitation import AGREEMENT, agreement

Losses = dict[str, tuple[float, Tensor]]
"""Loss terms by name, each with its weight."""


class TrainingModule(nn.Module, ABC):
    """What is learned, and from which losses. Its state is what a checkpoint saves."""

    def __init__(self, network: nn.Module, objective: Objective, validation: Examples) -> None:
        super().__init__()
        self.network = network
        self.objective = objective
        self.validation = validation
        self.group = validation.group
        self.is_imitating = validation.is_imitated
        self.metric = AGREEMENT if self.is_imitating else objective.metrics[0]

    @abstractmethod
    def losses(self, batch: Batch, step: int) -> Losses:
        """Means over this worker's share of `batch`."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Figures to record. The epoch with the best `validation/score` is kept."""

    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> np.ndarray:
        """Each cloud's statistic for `metric`."""
        if self.is_imitating:
            return agreement(self.objective, output, points, targets).numpy(force=True)
        measured = self.objective.measure(output, points, targets)
        return measured[self.metric.statistic].numpy(force=True)

    def reduce(self, batches: Iterable[np.ndarray]) -> float:
        statistics = np.concatenate(list(batches))
        known = statistics[is_known(statistics)]
        return self.metric.value(known) if len(known) else math.nan


Predict = Callable[[Tensor, Tensor], Prediction]


class TaskModule(TrainingModule):
    """Trains `network`, which `predict` runs. A `baseline` is scored beside it."""

    def __init__(
        self,
        network: nn.Module,
        predict: Predict,
        objective: Objective,
        config: TaskConfig,
        validation: Examples,
        baseline: Predict | None = None,
    ) -> None:
        super().__init__(network, objective, validation)
        self.predict = predict
        self.config = config
        self.baselines = {f"fps_{self.metric.name}": self._score(baseline)} if baseline else {}

    def losses(self, batch: Batch, step: int) -> Losses:
        targets = augmented(batch, self.config).share(self.group).targets
        output, penalty = self.predict(targets.inputs(targets.points), targets.labels)
        name = "distillation" if self.is_imitating else "task"
        losses = {name: (1.0, self.objective.loss(output, targets.points, targets).mean())}
        return losses if penalty is None else losses | {"penalty": (1.0, penalty)}

    def validate(self) -> dict[str, float]:
        score = self._score(self.predict)
        figures = {"score": score, self.metric.name: score} | self.baselines
        return {f"validation/{name}": value for name, value in figures.items()}

    @torch.no_grad()
    def _score(self, predict: Predict) -> float:
        def measure(targets: Targets) -> np.ndarray:
            output = predict(targets.inputs(targets.points), targets.labels).output
            return self.measure(output, targets.points, targets)

        return self.reduce(self.validation.map(measure))


class SceneModule(TaskModule):
    """Trains on windows of scenes, and sums one confusion matrix over those that validate."""

    objective: SceneSegmentation

    def __init__(
        self, network: Network, config: TaskConfig, weights: dict[int, float], validation: Examples
    ) -> None:
        """`weights` has each class that the network learns, in the order of its outputs."""
        objective = SceneSegmentation(
            [list(weights)], config.label_smoothing, weights=list(weights.values())
        )
        network.to(validation.device)
        super().__init__(network, network.predict, objective, config, validation)

    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> np.ndarray:
        assert targets.parts is not None
        pair = targets.parts, self.objective.classes_of(output)
        counts = Confusion.of(*(each.flatten().numpy(force=True) for each in pair))
        return confusions([counts])


def new_module(
    network: Network, config: TaskConfig, parts: Sequence[Sequence[int]], validation: Examples
) -> TaskModule:
    """The module that trains a task network from scratch."""
    objective = KINDS[config.kind](parts, config.label_smoothing, squared=True)
    network.to(validation.device)
    return TaskModule(network, network.predict, objective, config, validation)


def augmented(batch: Batch, config: TrainingConfig) -> Batch:
    """Rotate, stretch, shift and jitter each cloud at random. No point is ever dropped.

    Do this before sharing a batch out, so that the draws do not depend on the number of workers.
    """
    points = batch.targets.points

    def uniform(channels: int, bound: float) -> Tensor:
        return points.new_empty(len(points), 1, channels).uniform_(-bound, bound)

    if config.rotate:
        up = "xyz".index(config.rotate)
        height, a, b = points.roll(-up, dims=2).split(1, dim=2)
        angle = uniform(1, math.pi)
        turned = [height, a * angle.cos() - b * angle.sin(), a * angle.sin() + b * angle.cos()]
        points = torch.cat(turned, dim=2).roll(up, dims=2)
    points = points * uniform(3, math.log(config.stretch)).exp() + uniform(3, config.shift)
    if config.jitter:
        points = points + config.jitter * torch.randn_like(points)
    return batch._replace(targets=batch.targets._replace(points=points))


RECORDS_PER_PERIOD = 2


class ResolutionSchedule(nn.Module):
    """Draws each step's resolution, favouring those whose task loss is still changing."""

    probabilities: Tensor
    records: Tensor
    """[records in a period, resolutions] the losses so far, then NaN."""

    def __init__(self, resolutions: tuple[int, ...]) -> None:
        super().__init__()
        self.resolutions = resolutions
        self.register_buffer("probabilities", torch.ones(len(resolutions)) / len(resolutions))
        self.register_buffer(
            "records", torch.full((RECORDS_PER_PERIOD, len(resolutions)), torch.nan)
        )

    def draw(self, group: ProcessGroup = SINGLE_PROCESS) -> int:
        choice = torch.multinomial(self.probabilities, 1)
        group.broadcast([choice])  # A task network may have used the generators unequally.
        return self.resolutions[int(choice)]

    def record(self, losses: Tensor) -> None:
        """Take the loss at each resolution. A period's last record updates the probabilities."""
        self.records.copy_(torch.cat([losses.cpu()[None], self.records[:-1]]))
        if not self.records[-1].isnan().all():
            low, high = self.records.aminmax(dim=0)
            # PCDNet's rule: a softmax over the relative range of each resolution's loss.
            self.probabilities.copy_(((high - low) / high).nan_to_num().softmax(dim=0))
            self.records.fill_(torch.nan)


GUESS_SMOOTHING = 0.1
PROBE_CLOUDS = 64  # The fixed training clouds on which each resolution's loss is tracked.
MIN_STEPS_PER_RECORD = 20  # Short runs would otherwise spend longer measuring than training.


class SamplerModule(TrainingModule):
    network: SamplerNetwork

    def __init__(
        self,
        network: SamplerNetwork,
        task: Network,
        objective: Objective,
        config: SamplerConfig,
        training: Examples,
        validation: Examples,
    ) -> None:
        super().__init__(network, objective, validation)
        # A bound method rather than a submodule, which keeps the task out of checkpoints.
        self.predict = task.predict
        self.config = config
        self.schedule = ResolutionSchedule(config.res)
        steps = config.epochs * training.steps(config.batch_size)
        self.ramp_steps = config.snap_ramp * steps
        self.steps_per_record = max(
            MIN_STEPS_PER_RECORD, round(config.selection_period * steps / RECORDS_PER_PERIOD)
        )
        probed = max(PROBE_CLOUDS, self.group.size)
        spread = torch.linspace(0, len(training) - 1, probed).long().unique()
        self.probe = training.batch(spread.numpy()).share(self.group).targets
        self.probe_weight = len(self.probe.points) / len(spread)
        with torch.no_grad():
            is_taught = config.distillation_weight or self.is_imitating
            self.teachers = self._teachers(training) if is_taught else None
            self.baseline = self._scores(FarthestPoints())

    def losses(self, batch: Batch, step: int) -> Losses:
        config = self.config
        targets, rows = (augmented(batch, config) if config.augments else batch).share(self.group)
        is_dynamic = config.dynamic_resolutions and not config.progressive
        if is_dynamic and step and step % self.steps_per_record == 0:
            self.schedule.record(self._probe_losses())
        sizes = config.trained_at(step) if config.progressive else [self.schedule.draw(self.group)]
        proposal = self.network.propose(targets.points, sizes)
        if config.snap_weight:
            proposal = self._snapped(proposal, targets.points, step)
        if proposal.logits is not None and self.objective.labels_clouds:
            guesses, classes = proposal.logits, targets.labels % proposal.logits.shape[1]
            guess = functional.cross_entropy(guesses, classes, label_smoothing=GUESS_SMOOTHING)
            proposal.losses["guess"] = 1.0, guess
        tasks, distillations = [], []
        for points in proposal.samples:
            output, penalty = self.predict(targets.inputs(points), targets.labels)
            loss = self.objective.loss(output, points, targets)
            tasks.append(loss.mean() if penalty is None else loss.mean() + penalty)
            if self.teachers is not None:
                teacher, temperature = self.teachers[rows], config.distillation_temperature
                distillations.append(
                    self.objective.distillation(output, loss, teacher, temperature)
                )
        if self.is_imitating:  # A segmenter has no distillation loss, but its labels are its own.
            imitation = torch.stack(distillations or tasks).mean()
            return {"distillation": (1.0, imitation), **proposal.losses}
        losses = {"task": (1.0, torch.stack(tasks).mean()), **proposal.losses}
        if distillations:
            losses["distillation"] = config.distillation_weight, torch.stack(distillations).mean()
        return losses

    def validate(self) -> dict[str, float]:
        scores, name = self._scores(LearnedSampler(self.network)), self.metric.name
        metrics = {"validation/score": fmean(scores)}
        for i, size in enumerate(self.config.res):
            metrics[f"validation/{name}_{size}"] = scores[i]
            metrics[f"validation/fps_{name}_{size}"] = self.baseline[i]
            if not self.config.progressive:
                metrics[f"selection/probability_{size}"] = float(self.schedule.probabilities[i])
        return metrics

    def _snapped(self, proposal: Proposal, clouds: Tensor, step: int) -> Proposal:
        share = step / self.ramp_steps if step < self.ramp_steps else 1.0
        real, gaps = zip(*(snap(each, clouds, share) for each in proposal.samples), strict=True)
        term = self.config.snap_weight, torch.stack(gaps).mean()
        return proposal._replace(samples=list(real), losses=proposal.losses | {"snap": term})

    def _teachers(self, training: Examples) -> Tensor | None:
        """The distillation targets. The network is frozen, so one pass serves all epochs."""

        def teach(targets: Targets) -> Tensor | None:
            teacher = self.objective.teacher(self._output(targets.points, targets), targets)
            return None if teacher is None else teacher.cpu()

        teachers = []
        for teacher in training.map(teach):
            if teacher is None:
                return None
            teachers.append(teacher)
        return torch.cat(teachers).to(training.device)

    @torch.no_grad()
    def _probe_losses(self) -> Tensor:
        targets = self.probe
        self.network.eval()
        samples = self.network.propose(targets.points, self.config.res).samples
        self.network.train()
        losses = [self.objective.loss(self._output(s, targets), s, targets).mean() for s in samples]
        # Autocast would hand the training pass the weights that it cast here, without a gradient.
        torch.clear_autocast_cache()
        means = torch.stack(losses) * self.probe_weight
        self.group.all_reduce([means])
        return means

    def _scores(self, sampler: Sampler) -> list[float]:
        """The task's score at each resolution, on the real points that `sampler` picks."""
        levels = [Level.of(count) for count in self.config.res]

        def scores(targets: Targets) -> list[np.ndarray]:
            batch = CloudBatch.of_points(targets.points.numpy(force=True))
            (samples,) = run_sampler(sampler, [batch], levels, measure=False)
            rows = (
                torch.tensor(each.rows, device=targets.points.device).long() for each in samples
            )
            picked = (gather(targets.points, each) for each in rows)
            return [self.measure(self._output(each, targets), each, targets) for each in picked]

        return [self.reduce(each) for each in zip(*self.validation.map(scores), strict=True)]

    def _output(self, points: Tensor, targets: Targets) -> Tensor:
        return self.predict(targets.inputs(points), targets.labels).output
