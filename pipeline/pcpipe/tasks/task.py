"""A frozen task network, with what is needed to score it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from pcpipe.cloud import Cloud
from pcpipe.config import TaskConfig
from pcpipe.downsampling import Downsampler
from pcpipe.tasks.classification import Classification
from pcpipe.tasks.network import Network
from pcpipe.tasks.objective import Objective, Truth
from pcpipe.tasks.reconstruction import Reconstruction
from pcpipe.tasks.segmentation import Segmentation


def make_objective(
    kind: str,
    parts: Sequence[Sequence[int]],
    smoothing: float = 0.0,
    squared: bool = False,
    margin: float = 0.0,
) -> Objective:
    if kind == "reconstruct":
        return Reconstruction(squared, margin)
    return Segmentation(parts, smoothing) if kind == "segment" else Classification(smoothing)


@dataclass(frozen=True)
class Task:
    network: Network
    config: TaskConfig
    classes: Sequence[str]
    parts: Sequence[Sequence[int]]

    @cached_property
    def objective(self) -> Objective:
        return make_objective(self.config.kind, self.parts)

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(metric.measure for metric in self.objective.metrics))

    def truth(self, points: np.ndarray, clouds: Sequence[Cloud]) -> Truth:
        """For `clouds`, whose `points` [B, N, 3] are in the unit ball. Classes match by name."""
        numbers = {name: label for label, name in enumerate(self.classes)}
        labels = np.array([numbers.get(cloud.category or "", -1) for cloud in clouds])
        parts = None
        if self.config.kind == "segment":
            found = (cloud.point_labels(self.config.part_labels) for cloud in clouds)
            unknown = np.full(points.shape[1], -1)
            parts = self._tensor(np.array([unknown if each is None else each for each in found]))
        return Truth(self._tensor(points), self._tensor(labels), parts)

    @torch.no_grad()
    def predict(self, points: np.ndarray) -> Tensor:
        return self.network(self._tensor(points)).cpu()

    @torch.no_grad()
    def measure(
        self, truth: Truth, sample: np.ndarray | None = None, sampling: Downsampler | None = None
    ) -> dict[str, np.ndarray]:
        """Score a `sample` [B, M, 3], or else the full clouds, perhaps with `sampling` in place."""
        points = truth.points if sample is None else self._tensor(sample)
        output = self.network.predict(points, truth.labels, sampling).output
        measured = self.objective.measure(output, points, truth)
        return {name: values.double().cpu().numpy() for name, values in measured.items()}

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(next(self.network.parameters()).device)
