"""Every setting, with its default and its meaning. `settings` fills these from files and flags."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from pcpipe.errors import UsageError

MAX_RESOLUTION = 1 << 24


def _within(default: Any, low: float, high: float = math.inf) -> Any:
    """A number, or a tuple of them, between inclusive bounds."""
    return field(default=default, metadata={"bounds": (low, high)})


@dataclass(frozen=True, kw_only=True)
class Config:
    """Refuses values out of bounds."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is None or "bounds" not in setting.metadata:
                continue
            low, high = setting.metadata["bounds"]
            numbers = value if isinstance(value, tuple) else (value,)
            if not numbers or not all(low <= n <= high and math.isfinite(n) for n in numbers):
                allowed = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                raise UsageError(f"{setting.name} must be {allowed}, not {value}")
            if setting.name == "res":
                object.__setattr__(self, "res", tuple(sorted(set(numbers))))


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Config):
    """How files become clouds."""

    mesh_points: int = _within(2048, 1, 2 * MAX_RESOLUTION)
    """Surface samples drawn from each mesh."""
    seed: int = _within(0, 0, 2**32 - 1)
    columns: tuple[str, ...] | None = None
    """Column names, x, y and z among them, for `.bin`, text and arrays that do not name theirs."""
    tile: float | None = _within(None, 1e-9)
    """Side of the square blocks that a scan is cut into: source units, or metres for degrees."""


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Config):
    """What every training run has."""

    epochs: int = _within(30, 1)
    batch_size: int = _within(32, 2)
    learning_rate: float = _within(1e-3, 0)
    schedule: Literal["cosine", "constant"] = "cosine"
    """The cosine schedule warms up over the first 2% of the steps and ends at zero."""
    weight_decay: float = _within(0.0, 0)
    """AdamW's decoupled decay, on weight matrices only."""
    points: int = _within(1024, 2)
    """Points drawn from each cloud for training."""
    validation_share: float = _within(0.1, 0.001, 0.5)
    """Share of the training clouds held out to choose the best epoch, without a `val` split."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of matrix products in training steps: `auto` is bfloat16 where the hardware has it."""
    seed: int = _within(0, 0, 2**32 - 1)


@dataclass(frozen=True, kw_only=True)
class TaskConfig(TrainingConfig):
    """Training a task network."""

    label_smoothing: float = _within(0.0, 0, 1)
    stretch: float = _within(1.0, 1)
    """Each axis is scaled by a random factor between this and its inverse."""
    shift: float = _within(0.0, 0)
    """Each axis is moved by up to this much."""
    jitter: float = _within(0.0, 0)
    """Standard deviation of the noise added to each point."""
    rotate: Literal["x", "y", "z"] | None = None
    """The up axis, to rotate each cloud about at random."""


@dataclass(frozen=True, kw_only=True)
class PointNetConfig(TaskConfig):
    widths: tuple[int, ...] = _within((64, 64, 64, 128, 1024), 1)
    """The per-point layers; the last is pooled."""
    head_widths: tuple[int, ...] = _within((512, 256), 1)
    dropout: float = _within(0.3, 0, 0.99)
    transforms: bool = False
    """Learn to align the input, and the features after the second layer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.widths) < 3:
            raise UsageError(f"widths needs at least three layers, not {self.widths}")


@dataclass(frozen=True, kw_only=True)
class SamplerConfig(TrainingConfig):
    """Training a sampler against a frozen task network."""

    res: tuple[int, ...] = _within((16, 32, 64, 128, 256, 512), 1, MAX_RESOLUTION)
    """The resolutions to train at, one a step. The result samples at any resolution."""
    dynamic_resolutions: bool = True
    """Draw more often the resolutions whose loss is still changing."""
    selection_period: float = _within(0.02, 0, 1)
    """Share of all steps between updates of the resolutions' probabilities."""
    distillation_weight: float = _within(0.5, 0)
    distillation_temperature: float = _within(1.0, 1e-3)


@dataclass(frozen=True, kw_only=True)
class PCDNetConfig(SamplerConfig):
    resolution_aware: bool = True
    """Pool the seeds' features by a sum that grows with the resolution, rather than by a mean."""
    pooled_points: int = _within(128, 1)
    """In training steps, the cloud's mean feature is estimated from this many random points."""
    neighbours: int = _within(16, 1)
    """How many input points the soft projection blends."""
    projection_temperature: float = _within(1.0, 0.01)
    """Where the soft projection's learned temperature starts."""
    simplification_weight: float = _within(1.0, 0)
    worst_gap_weight: float = _within(1.0, 0)
    """Beta: in the simplification loss, of the sampled point farthest from the cloud."""
    coverage_weight: float = _within(0.0, 0)
    """Gamma: in the simplification loss, of the cloud's distance to the sample."""
    coverage_weight_per_point: float = _within(1 / 64, 0)
    """Delta: added to gamma for each sampled point."""
    projection_weight: float = _within(1.0, 0)
    move_weight: float = _within(1e-3, 0)


NETWORKS: dict[str, type[TaskConfig]] = {"pointnet": PointNetConfig}
METHODS: dict[str, type[SamplerConfig]] = {"pcdnet": PCDNetConfig}


@dataclass(frozen=True, kw_only=True)
class DistillConfig(ReadOptions):
    """Everything, besides the inputs and the models, that a dataset's content depends on."""

    res: tuple[int, ...] = _within((1024,), 1, MAX_RESOLUTION)
    format: Literal["zarr", "arrow", "parquet"] = "zarr"
    split: str | None = None
    """Take only this split of the corpus."""
    points: Literal["real", "generated"] = "real"
    """Whether a sampler's moved points are matched back to the source's own."""
