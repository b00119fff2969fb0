"""Naming the class of a cloud."""

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.tasks.objective import Metric, Objective, Targets


class Classification(Objective):
    metrics = (Metric("accuracy", "accuracy"), Metric("class_accuracy", "accuracy", by_class=True))

    def __init__(self, smoothing: float = 0.0) -> None:
        self.smoothing = smoothing

    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        return functional.cross_entropy(
            output.float(), targets.labels, reduction="none", label_smoothing=self.smoothing
        )

    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> dict[str, Tensor]:
        is_right = self.answers(output, points, targets) == targets.labels
        return {"accuracy": is_right.float().where(targets.labels >= 0, torch.nan)}

    def answers(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        return output.argmax(dim=1)

    def teacher(self, full_output: Tensor, targets: Targets) -> Tensor:
        return full_output

    def distillation(
        self, output: Tensor, loss: Tensor, teacher: Tensor, temperature: float
    ) -> Tensor:
        """Cross-entropy against the softened prediction on the full cloud."""
        targets = (teacher / temperature).softmax(dim=1)
        return temperature**2 * functional.cross_entropy(output.float() / temperature, targets)
