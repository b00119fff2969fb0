"""The losses and the score of a classifier."""

from torch import Tensor
from torch.nn import functional

from pcpipe.tasks.network import Prediction

METRIC = "accuracy"


def task_loss(prediction: Prediction, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    loss = functional.cross_entropy(prediction.output.float(), labels, label_smoothing=smoothing)
    return loss if prediction.penalty is None else loss + prediction.penalty


def distillation_loss(logits: Tensor, full_logits: Tensor, temperature: float) -> Tensor:
    """Cross-entropy against the softened prediction on the full cloud."""
    targets = (full_logits / temperature).softmax(dim=1)
    return temperature**2 * functional.cross_entropy(logits.float() / temperature, targets)


def score(logits: Tensor, labels: Tensor) -> Tensor:
    """One for each cloud that is classified rightly, else zero."""
    return (logits.argmax(dim=1) == labels).float()
