"""What every task network offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pcpipe.layers.downsampling import Downsampler


class Prediction(NamedTuple):
    output: Tensor
    """Class logits [B, classes], part logits [B, N, parts] or a cloud [B, K, 3]."""
    penalty: Tensor | None = None
    """A loss term that the architecture itself asks for."""


class Network(nn.Module, ABC):
    """Takes clouds [B, N, 3] in the unit ball, at any N, unless it segments scenes.

    A registered network is built from its settings and the numbers of classes and of parts.
    """

    @abstractmethod
    def predict(
        self, points: Tensor, categories: Tensor | None = None, sampling: Downsampler | None = None
    ) -> Prediction:
        """
        Args:
            categories: [B] each object's class, or -1 if unknown. Only segmenters read it.
            sampling: stands in for the network's own downsampling, if it has any, in this call.
        """

    def forward(self, points: Tensor, categories: Tensor | None = None) -> Tensor:
        return self.predict(points, categories).output


def one_hot(categories: Tensor | None, classes: int, points: Tensor) -> Tensor:
    """[B, classes], all zero where the category is unknown."""
    if categories is None:
        return points.new_zeros(len(points), classes)
    return (categories[:, None] == torch.arange(classes, device=points.device)).to(points.dtype)
