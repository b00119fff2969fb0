"""Naming the class of a cloud."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.cloud import Cloud
from pcpipe.config import TaskConfig
from pcpipe.errors import UsageError
from pcpipe.tasks.metrics import CLASS_METRICS
from pcpipe.tasks.objective import Objective, Targets, divergence

GUIDE_WEIGHT = 1.5
MARGIN_POINTS = 32  # Above this size the margin fades, as a sample can then match the full cloud.
MARGIN_TEMPERATURE = 2.0
CLOSE_DIVERGENCE = 0.2  # This is close enough for 128 points.
SOFT_TEMPERATURE = 2.0  # Stored datasets hold soft labels at this temperature, so it cannot change.
SOFT_SHARE = 0.9  # Soft labels make this share of a cloud's loss, and its true class the rest.


def softened(output: Tensor) -> Tensor:
    """Soft labels (Hinton et al., 2015), which also say what else a cloud looks like."""
    return (output.nan_to_num() / SOFT_TEMPERATURE).softmax(dim=1)


class Classification(Objective):
    metrics = CLASS_METRICS
    labels_clouds = True
    output_shape = "[B, classes]"
    output_text = "{} class scores"
    default_preset = "pointnet"
    usual_mistake = "the order of its --classes"
    guide_stops_above = MARGIN_POINTS

    @staticmethod
    def fits(shape: Sequence[int], points: int) -> bool:
        return len(shape) == 1 and shape[0] > 1

    @classmethod
    def check_labels(cls, clouds: Sequence[Cloud], config: TaskConfig, corpus: str) -> None:
        if all(cloud.category is None for cloud in clouds):
            raise UsageError(
                f"{corpus} has no class labels; put the files in a folder for each class, list "
                "them in a CSV of path, label and split, or use an autoencoder"
            )

    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        output, soft = output.float(), targets.soft_labels
        hard = functional.cross_entropy(
            output, targets.labels, reduction="none", label_smoothing=self.smoothing
        )
        if soft is None:
            return hard
        logs = (output / SOFT_TEMPERATURE).log_softmax(dim=1)
        taught = SOFT_TEMPERATURE**2 * functional.kl_div(logs, soft, reduction="none").sum(dim=1)
        return hard.lerp(taught, SOFT_SHARE * soft.sum(dim=1))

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

    def guide_loss(self, output: Tensor, target: Tensor, sample: Tensor, anchors: Tensor) -> Tensor:
        return GUIDE_WEIGHT * divergence(output, target)

    def guide_bonus(self, output: Tensor, target: Tensor, size: int) -> Tensor:
        """The margin by which the full cloud's class leads a soft maximum of the others.

        A sample that only just convinces one network looks like something else to the next, so a
        margin helps the answer to transfer.
        """
        answer, softened = target.argmax(dim=1, keepdim=True), output / MARGIN_TEMPERATURE
        rivals = softened.scatter(1, answer, -torch.inf).logsumexp(dim=1)
        lead = MARGIN_TEMPERATURE * (softened.gather(1, answer)[:, 0] - rivals)
        return min(1.0, MARGIN_POINTS / size) ** 2 * lead

    def guide_shortfall(self, output: Tensor, target: Tensor, size: int) -> Tensor:
        """The answer must be the same. Large samples, which any network can use, get more slack."""
        shortfall = divergence(output, target) / (CLOSE_DIVERGENCE * (size / 128) ** 2)
        return shortfall.where(output.argmax(dim=1) == target.argmax(dim=1), torch.inf)
