"""Teaching a sampler to serve a frozen task network."""

from statistics import fmean

import torch
from torch import Tensor

from pcpipe.config import SamplerConfig
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.neighbours import gather, match
from pcpipe.samplers.learned import SamplerNetwork
from pcpipe.tasks import classification
from pcpipe.tasks.network import Network
from pcpipe.training.examples import Batch, Examples
from pcpipe.training.lesson import Lesson
from pcpipe.training.resolutions import ResolutionSchedule

PROBE_CLOUDS = 64  # The fixed training clouds on which each resolution's loss is tracked.
MIN_STEPS_PER_RECORD = 20  # Short runs would otherwise spend longer measuring than training.


class SamplerLesson(Lesson):
    network: SamplerNetwork

    def __init__(
        self,
        network: SamplerNetwork,
        task: Network,
        config: SamplerConfig,
        training: Examples,
        validation: Examples,
    ) -> None:
        super().__init__()
        self.network = network
        # A bound method rather than a submodule, which keeps the task out of checkpoints.
        self.predict = task.eval().requires_grad_(False).predict
        self.config = config
        self.validation = validation
        self.schedule = ResolutionSchedule(config.res)
        steps = config.epochs * training.steps(config.batch_size)
        self.steps_per_record = max(
            MIN_STEPS_PER_RECORD, round(config.selection_period * steps / 2)
        )
        spread = torch.linspace(0, len(training) - 1, PROBE_CLOUDS).long().unique()
        self.probe = training.batch(spread.numpy())
        with torch.no_grad():
            self.full_outputs = torch.cat([task(batch.points) for batch in training.in_order()])
            self.baseline = self._scores(baseline=True)

    def losses(self, batch: Batch, step: int) -> dict[str, tuple[float, Tensor]]:
        config = self.config
        if config.dynamic_resolutions and step and step % self.steps_per_record == 0:
            self.schedule.record(self._probe_losses())
        proposal = self.network.propose(batch.points, self.schedule.draw())
        prediction = self.predict(proposal.points)
        distillation = classification.distillation_loss(
            prediction.output, self.full_outputs[batch.rows], config.distillation_temperature
        )
        return {
            "task": (1.0, classification.task_loss(prediction, batch.labels)),
            "distillation": (config.distillation_weight, distillation),
            **proposal.losses,
        }

    @torch.no_grad()
    def _probe_losses(self) -> Tensor:
        proposals = (self.network.propose(self.probe.points, size) for size in self.config.res)
        predictions = (self.predict(proposal.points) for proposal in proposals)
        losses = torch.stack([classification.task_loss(p, self.probe.labels) for p in predictions])
        # Autocast would hand the training pass the weights that it cast here, without a gradient.
        torch.clear_autocast_cache()
        return losses

    def validate(self) -> dict[str, float]:
        scores = self._scores(baseline=False)
        metrics = {"validation/score": fmean(scores)}
        for i, size in enumerate(self.config.res):
            metrics[f"validation/{classification.METRIC}_{size}"] = scores[i]
            metrics[f"validation/fps_{classification.METRIC}_{size}"] = self.baseline[i]
            metrics[f"selection/probability_{size}"] = float(self.schedule.probabilities[i])
        return metrics

    def _scores(self, baseline: bool) -> list[float]:
        """The task's score at each resolution, on real points: the sampler's, or those of FPS."""
        resolutions, scores = self.config.res, []
        for clouds, labels, _ in self.validation.in_order(16):
            if baseline:
                order = farthest_points(clouds, resolutions[-1])
                samples = [order[:, :size] for size in resolutions]
            else:
                samples = [match(m, clouds) for m in self.network.generate(clouds, resolutions)]
            outputs = [self.predict(gather(clouds, rows)).output for rows in samples]
            scores.append(torch.stack([classification.score(out, labels) for out in outputs]))
        return torch.cat(scores, dim=1).mean(dim=1).tolist()
