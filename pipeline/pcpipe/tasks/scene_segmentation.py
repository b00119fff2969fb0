"""Naming the class of each point of a sweep, tile or room: semantic segmentation.

A network sees a scene in windows, in metres. `Task.segment` joins their answers, and
`models.scoring` counts them over the whole scene.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.cloud import Cloud
from pcpipe.config import TaskConfig
from pcpipe.config.training import SceneConfig
from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.labels import IGNORED, POINT_LABEL_NAMES
from pcpipe.ops.frames import enclosing_balls, to_unit_ball
from pcpipe.tasks.channels import frame_channels
from pcpipe.tasks.metrics import SCENE_MIOU
from pcpipe.tasks.objective import Objective, Targets
from pcpipe.tasks.segmentation import Segmentation


@dataclass
class SceneSegmentation(Objective):
    """`parts[-1]` is the class of each output, and `Targets.parts` holds such classes."""

    weights: Sequence[float] = ()
    """The weight of each output's class in the loss. Without any, they are equal."""

    metrics = (SCENE_MIOU,)
    labels_points = True
    output_shape = "[B, N, classes] or [B, classes, N]"
    output_text = "{} class scores a point"
    default_preset = "scenenet-narrow"
    usual_mistake = "its --channels, --points and --grid, and --label-map"

    fits = staticmethod(Segmentation.fits)

    @classmethod
    def check_labels(cls, clouds: Sequence[Cloud], config: TaskConfig, corpus: str) -> None:
        assert isinstance(config, SceneConfig)
        found = [cloud.labelling.find(cloud.attributes) for cloud in clouds]
        if all(cloud.classes() is None for cloud in clouds):
            raise UsageError(
                f"{corpus} has no point labels to learn from, in {' or '.join(POINT_LABEL_NAMES)}; "
                "name their attribute with --labels"
            )
        read = {channel.partition("/")[0] for channel in config.channels}
        if leaked := read & {each[0] for each in found if each}:
            raise UsageError(f"{leaked.pop()} holds the answers, so it cannot be among channels")

    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        """Each window's weighted cross-entropy, over the points whose class it can name."""
        assert targets.parts is not None
        # Classes go on the middle axis, as torch is slow along a short last one.
        is_right = (targets.parts[:, None] == self._classes(output)[:, None]).float()
        weights = torch.tensor(self.weights, device=output.device) if self.weights else None
        scores = output.mT.contiguous().float()
        losses = functional.cross_entropy(
            scores, is_right, weights, reduction="none", label_smoothing=self.smoothing
        )
        is_known = is_right.sum(dim=1)
        return (losses * is_known).sum(dim=1) / is_known.sum(dim=1).clamp(min=1)

    def classes_of(self, output: Tensor) -> Tensor:
        """[B, N] the class with the highest score, or `IGNORED` where the scores hold NaN."""
        best = self._classes(output)[output.argmax(dim=2)]
        return best.masked_fill(output.isnan().any(dim=2), IGNORED)

    def _classes(self, like: Tensor) -> Tensor:
        return torch.tensor(self.parts[-1], device=like.device)


def window_inputs(config: SceneConfig, points: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """What a network is given of windows with `points` [B, N, 3] and attributes [B, N, A]."""
    balls = enclosing_balls(points)
    if not isinstance(config, UserConfig):
        return np.concatenate([points - balls[0][:, None], columns], axis=2, dtype=np.float32)
    unit = to_unit_ball(points, *balls)
    return np.concatenate([unit, columns, frame_channels(config, unit, balls)], axis=2)
