"""Drawing the whole cloud again, which needs no labels."""

from torch import Tensor

from pcpipe.ops.distances import chamfer, nearest_distances, squared_nearest_distances
from pcpipe.tasks.objective import Metric, Objective, Targets


class Reconstruction(Objective):
    metrics = (
        Metric("reconstruction_chamfer", "reconstruction_chamfer"),
        Metric("chamfer_increase", "reconstruction_chamfer", over_full=True),
        Metric("hausdorff_increase", "reconstruction_hausdorff", over_full=True),
    )
    higher_is_better = False

    def __init__(self, squared: bool = False, margin: float = 0.0) -> None:
        self.squared, self.margin = squared, margin

    def loss(self, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
        drawn, cloud = output.float(), targets.points
        if self.squared:
            return squared_nearest_distances(drawn, cloud).mean(dim=1) + squared_nearest_distances(
                cloud, drawn
            ).mean(dim=1)
        return chamfer(drawn, cloud)

    def measure(self, output: Tensor, points: Tensor, targets: Targets) -> dict[str, Tensor]:
        """As the papers do, this Hausdorff distance averages the two directions' worst gaps."""
        there, back = (
            nearest_distances(output, targets.points),
            nearest_distances(targets.points, output),
        )
        return {
            "reconstruction_chamfer": (there.mean(dim=1) + back.mean(dim=1)) / 2,
            "reconstruction_hausdorff": (there.amax(dim=1) + back.amax(dim=1)) / 2,
        }

    def teacher(self, full_output: Tensor, targets: Targets) -> Tensor:
        return self.loss(full_output, targets.points, targets)

    def distillation(
        self, output: Tensor, loss: Tensor, teacher: Tensor, temperature: float
    ) -> Tensor:
        """The loss once more, for each cloud that its sample does not draw better by a margin."""
        return (loss * (loss + self.margin > teacher)).mean()
