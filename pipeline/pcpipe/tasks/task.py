"""A frozen task network, with what is needed to score it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from pcpipe.cloud import Cloud
from pcpipe.config import TaskConfig
from pcpipe.config.training import SceneConfig
from pcpipe.config.user import UserConfig
from pcpipe.layers.downsampling import Downsampler
from pcpipe.networks.base import Network
from pcpipe.ops.cpu.filters import voxel_filter
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.ops.frames import enclosing_balls, to_unit_ball
from pcpipe.ops.modes import standard_modes, within_memory
from pcpipe.tasks.channels import Attributes, Balls, attribute_columns, channel_count, channels_of
from pcpipe.tasks.classification import Classification, softened
from pcpipe.tasks.objective import Objective, Targets
from pcpipe.tasks.reconstruction import Reconstruction
from pcpipe.tasks.scene_segmentation import SceneSegmentation, window_inputs
from pcpipe.tasks.segmentation import Segmentation
from pcpipe.tasks.windows import windows

WINDOW_BATCH_POINTS = 1 << 15

KINDS: dict[str, type[Objective]] = {
    "classify": Classification,
    "segment": Segmentation,
    "scene": SceneSegmentation,
    "reconstruct": Reconstruction,
}


@dataclass(frozen=True)
class Task:
    network: Network
    config: TaskConfig
    classes: Sequence[str]
    parts: Sequence[Sequence[int]]

    @cached_property
    def objective(self) -> Objective:
        return KINDS[self.config.kind](self.parts)

    @property
    def measures(self) -> list[str]:
        """The names of the statistics that `measure` gives."""
        return list(dict.fromkeys(metric.statistic for metric in self.objective.metrics))

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def segments_scenes(self) -> bool:
        """Whether it is run by `segment`, rather than by `predict` and `measure`."""
        return isinstance(self.config, SceneConfig)

    @property
    def reads_category(self) -> bool:
        """Whether it is a segmenter that is told each object's class."""
        is_told = not isinstance(self.config, UserConfig) or self.config.categories > 0
        return self.objective.labels_points and is_told and bool(self.classes)

    def targets(self, points: np.ndarray, clouds: Sequence[Cloud], balls: Balls) -> Targets:
        """For `clouds`, whose `points` [B, N, 3] are in their `balls`. Classes match by name."""
        numbers = {name: label for label, name in enumerate(self.classes)}
        labels = np.array([numbers.get(cloud.category or "", -1) for cloud in clouds])
        parts, channels = self.objective.point_labels(clouds, self.config), None
        if channel_count(self.config):
            attributes = [cloud.attributes for cloud in clouds]
            channels = self._tensor(channels_of(self.config, points, balls, attributes))
        per_point = None if parts is None else self._tensor(parts)
        return Targets(self._tensor(points), self._tensor(labels), per_point, channels)

    @torch.no_grad()
    def predict(
        self,
        clouds: np.ndarray,
        attributes: Sequence[Attributes] = (),
        categories: Sequence[str] = (),
    ) -> Tensor:
        """For finite float32 `clouds` [B, N, 3] in any frame, with each one's attributes and class.

        As in `measure`, a segmenter's scores rule out the parts of other classes.
        """
        balls, count = enclosing_balls(clouds), len(clouds)
        described = zip(clouds, attributes or [{}] * count, categories or [""] * count, strict=True)
        records = [Cloud(xyz, dict(own), class_name=name) for xyz, own, name in described]
        targets = self.targets(to_unit_ball(clouds, *balls), records, balls)
        output = self._output(targets.inputs(targets.points), targets.labels)
        return self.objective.allowed(output, targets.labels).cpu()

    @torch.no_grad()
    def measure(
        self,
        targets: Targets,
        sample: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        sampling: Downsampler | None = None,
        soften: bool = False,
    ) -> dict[str, np.ndarray]:
        """The statistics of each `sample` [B, M, 3], taken from `rows`, or else of each full cloud.

        `sampling` replaces the network's own FPS layers. `soften` adds a classifier's `soft_label`.
        """
        points = targets.points if sample is None else self._tensor(sample)
        inputs = targets.inputs(points, None if rows is None else self._tensor(rows))
        output = self._output(inputs, targets.labels, sampling)
        measured = self.objective.measure(output, points, targets)
        if self.objective.gives_scores:
            # An output with NaN in it scores nothing, as `argmax` would take it for class 0.
            has_answer = ~output.isnan().flatten(1).any(dim=1)
            for values in measured.values():
                values[~has_answer] *= 0
        if soften:
            measured["soft_label"] = softened(output)
        return {name: values.double().cpu().numpy() for name, values in measured.items()}

    @torch.no_grad()
    def segment(self, points: np.ndarray, attributes: Attributes) -> np.ndarray:
        """[N] the class of each of a scene's finite float32 `points` [N, 3], in metres."""
        config, objective = self.config, self.objective
        assert isinstance(config, SceneConfig)
        assert isinstance(objective, SceneSegmentation)
        columns = attribute_columns(config, attributes, points)
        rows = voxel_filter(points, config.grid) if config.grid else np.arange(len(points))
        seen, columns = points[rows], columns[rows]
        answers = np.empty(len(rows), np.int64)
        size = config.inference_points or config.points
        remaining = windows(seen, size, config.margin, fit=bool(config.inference_points))
        while some := list(islice(remaining, max(1, WINDOW_BATCH_POINTS // size))):
            inside, is_core = map(np.array, zip(*some, strict=True))
            inputs = self._tensor(window_inputs(config, seen[inside], columns[inside]))
            output = self._output(inputs, self._tensor(np.full(len(inside), -1)))
            answers[inside[is_core]] = objective.classes_of(output).cpu().numpy()[is_core]
        if not config.grid:
            return answers
        return answers[nearest_rows(points[None], seen[None], 1)[0, :, 0]]

    def _output(
        self, inputs: Tensor, labels: Tensor, sampling: Downsampler | None = None
    ) -> Tensor:
        """In true float32, and in smaller batches if the device runs out of memory."""

        def run(part: slice) -> Tensor:
            return self.network.predict(inputs[part], labels[part], sampling).output

        with standard_modes(self.device):
            return torch.cat(within_memory(run, len(inputs), inputs.shape[1], self.device))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)
