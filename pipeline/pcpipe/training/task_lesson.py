"""Teaching a task network."""

import math

import torch
from torch import Tensor

from pcpipe.config import TaskConfig
from pcpipe.tasks import classification
from pcpipe.tasks.network import Network
from pcpipe.training.examples import Batch, Examples
from pcpipe.training.lesson import Lesson


class TaskLesson(Lesson):
    network: Network

    def __init__(self, network: Network, config: TaskConfig, validation: Examples) -> None:
        super().__init__()
        self.network = network
        self.config = config
        self.validation = validation

    def losses(self, batch: Batch, step: int) -> dict[str, tuple[float, Tensor]]:
        prediction = self.network.predict(augment(batch.points, self.config))
        loss = classification.task_loss(prediction, batch.labels, self.config.label_smoothing)
        return {"task": (1.0, loss)}

    def validate(self) -> dict[str, float]:
        batches = self.validation.in_order()
        scores = [classification.score(self.network(b.points), b.labels) for b in batches]
        score = float(torch.cat(scores).mean())
        return {"validation/score": score, f"validation/{classification.METRIC}": score}


def augment(points: Tensor, config: TaskConfig) -> Tensor:
    """Rotate, stretch, shift and jitter each cloud at random. No point is ever dropped."""

    def uniform(channels: int, bound: float) -> Tensor:
        return points.new_empty(len(points), 1, channels).uniform_(-bound, bound)

    if config.rotate:
        up = "xyz".index(config.rotate)
        height, a, b = points.roll(-up, dims=2).split(1, dim=2)
        angle = uniform(1, math.pi)
        turned = [height, a * angle.cos() - b * angle.sin(), a * angle.sin() + b * angle.cos()]
        points = torch.cat(turned, dim=2).roll(up, dims=2)
    points = points * uniform(3, math.log(config.stretch)).exp() + uniform(3, config.shift)
    return points + config.jitter * torch.randn_like(points) if config.jitter else points
