"""Training without labels: the frozen network's answers on the full clouds stand in for them."""

import numpy as np
import torch
from torch import Tensor

from pcpipe.networks.base import Network
from pcpipe.tasks.objective import Metric, Objective, Targets
from pcpipe.training.examples import Examples


class Imitation(Objective):
    """A task's objective, where the truth is only what `label_by_network` wrote."""

    metrics = (Metric("agreement", "agreement"),)

    def __init__(self, task: Objective) -> None:
        self.task = task

    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        return self.task.loss(output, points, targets)

    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> dict[str, Tensor]:
        """The share of a cloud's answers that stay the same: its class, or its points' parts."""
        wanted = targets.labels if targets.parts is None else targets.parts
        agrees = self.task.answers(output, points, targets) == wanted
        return {"agreement": agrees.float().reshape(len(agrees), -1).mean(dim=1)}

    def teacher(self, full_output: Tensor, targets: Targets) -> Tensor | None:
        return self.task.teacher(full_output, targets)

    def distillation(
        self, output: Tensor, loss: Tensor, teacher: Tensor, temperature: float
    ) -> Tensor:
        return self.task.distillation(output, loss, teacher, temperature)


@torch.no_grad()
def label_by_network(examples: Examples, network: Network, objective: Objective) -> None:
    """Overwrite the labels. Those of points go to the memory map, a batch at a time."""

    def answer(targets: Targets) -> np.ndarray:
        output = network.predict(targets.inputs(targets.points), targets.labels).output
        return objective.answers(output, targets.points, targets).numpy(force=True)

    table, done = examples.labels if examples.parts is None else examples.parts, 0
    for answers in examples.map(answer):
        table[examples.members[done : done + len(answers)]] = answers
        done += len(answers)
