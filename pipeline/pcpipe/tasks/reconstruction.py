"""Reconstructing the whole cloud, which needs no labels."""

from collections.abc import Sequence

from torch import Tensor

from pcpipe.ops.distances import chamfer, nearest_distances, squared_nearest_distances
from pcpipe.tasks.metrics import SHAPE_METRICS
from pcpipe.tasks.objective import Objective, Targets

GUIDE_WEIGHT = 1000.0


class Reconstruction(Objective):
    metrics = SHAPE_METRICS
    gives_scores = False
    output_shape = "[B, K, 3] or [B, 3, K]"
    output_text = "a cloud"
    default_preset = "ae-narrow"

    @staticmethod
    def fits(shape: Sequence[int], points: int) -> bool:
        return len(shape) == 2 and shape[1] == 3

    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        if not self.squared:
            return chamfer(output.float(), targets.points)
        rebuilt = output.float()
        there = squared_nearest_distances(rebuilt, targets.points)
        back = squared_nearest_distances(targets.points, rebuilt)
        return there.mean(dim=1) + back.mean(dim=1)

    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> dict[str, Tensor]:
        """As the papers do, this Hausdorff distance averages the two directions' worst gaps."""
        there = nearest_distances(output, targets.points)
        back = nearest_distances(targets.points, output)
        return {
            "reconstruction_chamfer": (there.mean(dim=1) + back.mean(dim=1)) / 2,
            "reconstruction_hausdorff": (there.amax(dim=1) + back.amax(dim=1)) / 2,
        }

    def teacher(self, full_output: Tensor, targets: Targets) -> Tensor:
        return self.loss(full_output, targets.points, targets)

    def distillation(
        self, output: Tensor, loss: Tensor, teacher: Tensor, temperature: float
    ) -> Tensor:
        """Count a sample's loss again, unless it beats its full cloud's by the margin."""
        return (loss * (loss + self.margin > teacher)).mean()

    def guide_loss(self, output: Tensor, target: Tensor, sample: Tensor, anchors: Tensor) -> Tensor:
        return GUIDE_WEIGHT * chamfer(output, target)
