"""How far a network's output for a sample is from its output for the full cloud."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops.distances import chamfer
from pcpipe.ops.interpolation import interpolate
from pcpipe.ops.neighbours import gather

# Each kind weighs about alike against the search's coverage term.
DIVERGENCE_WEIGHT, PARTS_WEIGHT, SHAPES_WEIGHT = 1.5, 30.0, 1000.0
MARGIN_POINTS = 32  # Above this size the margin fades, as a sample can then match the full cloud.
MARGIN_TEMPERATURE = 2.0


class OutputLoss(ABC):
    def target(self, output: Tensor, anchors: Tensor) -> Tensor:
        """What to keep of the `output` for a full cloud. `anchors` [1, A] are some of its rows."""
        return output

    @abstractmethod
    def distance(self, output: Tensor, target: Tensor, sample: Tensor, anchors: Tensor) -> Tensor:
        """For the `output` on each `sample` [B, M, 3], with its cloud's `anchors` [B, A, 3]."""

    def bonus(self, output: Tensor, target: Tensor, size: int) -> Tensor:
        """What else is wanted of a sample of `size` points, as long as it stays close."""
        return output.new_zeros(len(output))


class Classes(OutputLoss):
    def distance(self, output: Tensor, target: Tensor, sample: Tensor, anchors: Tensor) -> Tensor:
        return DIVERGENCE_WEIGHT * _divergence(output, target)

    def bonus(self, output: Tensor, target: Tensor, size: int) -> Tensor:
        """The lead of the full cloud's class over the others.

        A sample that only just matches one network looks like something else to the next. The lead
        carries the answer over.
        """
        answer, softened = target.argmax(dim=1, keepdim=True), output / MARGIN_TEMPERATURE
        rivals = softened.scatter(1, answer, -torch.inf).logsumexp(dim=1)
        lead = MARGIN_TEMPERATURE * (softened.gather(1, answer)[:, 0] - rivals)
        return min(1.0, MARGIN_POINTS / size) ** 2 * lead


class Parts(OutputLoss):
    """The divergence at the anchors, to which the sample's answers are interpolated."""

    def target(self, output: Tensor, anchors: Tensor) -> Tensor:
        return gather(output, anchors)

    def distance(self, output: Tensor, target: Tensor, sample: Tensor, anchors: Tensor) -> Tensor:
        return PARTS_WEIGHT * _divergence(interpolate(anchors, sample, output), target).mean(dim=1)


class Shapes(OutputLoss):
    def distance(self, output: Tensor, target: Tensor, sample: Tensor, anchors: Tensor) -> Tensor:
        return SHAPES_WEIGHT * chamfer(output, target)


def _divergence(logits: Tensor, target: Tensor) -> Tensor:
    pair = logits.log_softmax(dim=-1), target.log_softmax(dim=-1)
    return functional.kl_div(*pair, reduction="none", log_target=True).sum(dim=-1)


OUTPUT_LOSSES = {"classify": Classes(), "segment": Parts(), "reconstruct": Shapes()}
