"""Naming the part that each point belongs to. A sample is scored on every point of its cloud."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.cloud import Cloud
from pcpipe.config import TaskConfig
from pcpipe.errors import UsageError
from pcpipe.labels import POINT_LABEL_NAMES
from pcpipe.ops.interpolation import interpolate
from pcpipe.ops.neighbours import gather
from pcpipe.tasks.metrics import PART_METRICS
from pcpipe.tasks.objective import Objective, Targets, divergence
from pcpipe.tasks.scenes import is_scene, refuse_scenes

GUIDE_WEIGHT = 30.0


@dataclass
class Segmentation(Objective):
    metrics = PART_METRICS
    labels_points = True
    output_shape = "[B, N, parts] or [B, parts, N]"
    output_text = "{} part scores a point"
    default_preset = "pointnet2-seg-narrow"
    usual_mistake = "its --parts and --channels"

    def __post_init__(self) -> None:
        parts = self.parts
        # Several classes with the very same parts mean that nobody said which belong to which.
        self.knows_own_parts = len(parts) == 2 or len(set(map(tuple, parts))) > 1
        highest = max(part for own in parts for part in own)
        self.has_part = torch.zeros(len(parts), highest + 1, dtype=torch.bool)
        for has_part, own in zip(self.has_part, parts, strict=True):
            has_part[list(own)] = True

    @staticmethod
    def fits(shape: Sequence[int], points: int) -> bool:
        return len(shape) == 2 and shape[0] == points and shape[1] > 1

    @classmethod
    def check_labels(cls, clouds: Sequence[Cloud], config: TaskConfig, corpus: str) -> None:
        if all(cloud.point_labels(config.part_labels) is None for cloud in clouds):
            wanted = config.part_labels or " or ".join(POINT_LABEL_NAMES)
            raise UsageError(
                f"{corpus} has no whole-number attribute called {wanted}; name the per-point "
                "labels with --set part_labels=NAME"
            )
        refuse_scenes(clouds, config.part_labels)

    def point_labels(self, clouds: Sequence[Cloud], config: TaskConfig) -> np.ndarray:
        """The labels of a scene without a class count as unknown, so that it gets no part mIoU."""
        labels = np.full((len(clouds), len(clouds[0].xyz)), -1)
        for row, cloud in zip(labels, clouds, strict=True):
            found = cloud.point_labels(config.part_labels)
            if found is not None and (cloud.category is not None or not is_scene(cloud)):
                row[:] = found
        return labels

    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        assert targets.parts is not None
        parts = targets.parts.where(targets.parts < output.shape[2], -1)
        losses = functional.cross_entropy(
            _on_all_points(output, points, targets).mT,
            parts,
            reduction="none",
            ignore_index=-1,
            label_smoothing=self.smoothing,
        )
        return losses.mean(dim=1)

    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> dict[str, Tensor]:
        """ShapeNetPart's rule: only a class's own parts count; a rightly absent one scores 1.

        Where a cloud's own parts are not known, that would credit every other class's, so only
        those that are present or predicted count.
        """
        assert targets.parts is not None
        has_part = self.has_part.to(output.device)[targets.labels]
        numbers = torch.arange(has_part.shape[1], device=output.device)
        is_known = targets.parts[..., None] >= 0
        predicted = (self.answers(output, points, targets)[..., None] == numbers) & is_known
        actual = targets.parts[..., None] == numbers
        ious = ((predicted & actual).sum(dim=1) / (predicted | actual).sum(dim=1)).nan_to_num(1)
        counts_absent = (targets.labels[:, None] >= 0) & self.knows_own_parts
        has_part = has_part & (counts_absent | (predicted | actual).any(dim=1))
        miou = (ious * has_part).sum(dim=1) / has_part.sum(dim=1)
        return {"miou": miou.where(is_known.flatten(1).any(dim=1), torch.nan)}

    def allowed(self, output: Tensor, labels: Tensor) -> Tensor:
        has_part = self.has_part.to(output.device)[labels, None]
        return output.where(has_part, torch.finfo(output.dtype).min)

    def answers(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        return self.allowed(_on_all_points(output, points, targets), targets.labels).argmax(dim=2)

    def guide_target(self, output: Tensor, anchors: Tensor) -> Tensor:
        return gather(output, anchors)

    def guide_loss(self, output: Tensor, target: Tensor, sample: Tensor, anchors: Tensor) -> Tensor:
        """The divergence at the anchors, to which the sample's answers are interpolated."""
        return GUIDE_WEIGHT * divergence(interpolate(anchors, sample, output), target).mean(dim=1)


def _on_all_points(output: Tensor, points: Tensor, targets: Targets) -> Tensor:
    logits = output.float()
    return logits if points is targets.points else interpolate(targets.points, points, logits)
