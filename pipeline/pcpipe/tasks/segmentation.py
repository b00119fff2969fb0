"""Naming the part that each point belongs to. A sample is judged on every point of its cloud."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops.interpolation import interpolate
from pcpipe.tasks.objective import Metric, Objective, Targets


class Segmentation(Objective):
    metrics = (Metric("instance_miou", "miou"), Metric("class_miou", "miou", by_class=True))

    def __init__(self, parts: Sequence[Sequence[int]], smoothing: float = 0.0) -> None:
        """`parts` lists those of each class, and last those of clouds without a class."""
        self.smoothing = smoothing
        # Several classes with the very same parts mean that nobody said which belong to which.
        self.knows_own_parts = len(parts) == 2 or len(set(map(tuple, parts))) > 1
        self.has_part = torch.zeros(
            len(parts), 1 + max(map(max, filter(None, parts))), dtype=torch.bool
        )
        for has_part, own in zip(self.has_part, parts, strict=True):
            has_part[list(own)] = True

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

    def answers(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        has_part = self.has_part.to(output.device)[targets.labels, None]
        return _on_all_points(output, points, targets).where(has_part, -torch.inf).argmax(dim=2)


def _on_all_points(output: Tensor, points: Tensor, targets: Targets) -> Tensor:
    logits = output.float()
    return logits if points is targets.points else interpolate(targets.points, points, logits)
