"""What the training loop needs to know about the thing that it trains."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from pcpipe.training.examples import Batch


class Lesson(nn.Module, ABC):
    """What is learned, and from which losses. Its state is what a checkpoint saves."""

    network: nn.Module

    @abstractmethod
    def losses(self, batch: Batch, step: int) -> dict[str, tuple[float, Tensor]]:
        """The loss terms by name, each with its weight."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Figures to record. The epoch with the highest `validation/score` is kept."""
