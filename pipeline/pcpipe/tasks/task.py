"""A frozen task network, with what is needed to score it."""

from collections.abc import Sequence

import numpy as np
import torch

from pcpipe.tasks import classification
from pcpipe.tasks.network import Network


class Task:
    metric = classification.METRIC

    def __init__(self, network: Network, classes: Sequence[str]) -> None:
        self.network = network
        self._labels = {name: label for label, name in enumerate(classes)}

    @torch.no_grad()
    def predict(self, clouds: np.ndarray) -> torch.Tensor:
        """The network's output for float32 `clouds` [B, N, 3] in the unit ball."""
        device = next(self.network.parameters()).device
        return self.network(torch.from_numpy(clouds).to(device)).cpu()

    def score(self, clouds: np.ndarray, categories: Sequence[str | None]) -> np.ndarray:
        """Each cloud's score, or NaN where its class is not one of the network's."""
        labels = np.array([self._labels.get(name or "", -1) for name in categories])
        scores = classification.score(self.predict(clouds), torch.from_numpy(labels))
        return np.where(labels >= 0, scores.numpy(), np.nan)
