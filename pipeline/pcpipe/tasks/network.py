"""What every task network offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn


class Prediction(NamedTuple):
    output: Tensor
    penalty: Tensor | None = None
    """A loss term that the architecture itself asks for."""


class Network(nn.Module, ABC):
    """Takes clouds [B, N, 3] in the unit ball, at any N."""

    @abstractmethod
    def predict(self, points: Tensor) -> Prediction: ...

    def forward(self, points: Tensor) -> Tensor:
        return self.predict(points).output
