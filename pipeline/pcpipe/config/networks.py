"""Settings of each task network."""

from dataclasses import dataclass

from pcpipe.config.base import within
from pcpipe.config.training import TaskConfig
from pcpipe.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class PointNetConfig(TaskConfig):
    widths: tuple[int, ...] = within((64, 64, 64, 128, 1024), 1)
    """The per-point layers; the last is pooled."""
    head_widths: tuple[int, ...] = within((512, 256), 1)
    dropout: float = within(0.3, 0, 0.99)
    transforms: bool = False
    """Learn to align the input, and the features after the second layer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.widths) < 3:
            raise UsageError(f"widths needs at least three layers, not {self.widths}")


NETWORKS: dict[str, type[TaskConfig]] = {"pointnet": PointNetConfig}
