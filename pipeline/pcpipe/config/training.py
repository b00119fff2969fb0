"""Settings of training runs, whatever the architecture."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pcpipe.config.base import MAX_RESOLUTION, Config, within
from pcpipe.config.level import Level, Unit, parse_levels
from pcpipe.errors import UsageError

TRIPLE_CHANNELS = ("normals", "colours", "colors")
INTENSITIES = ("intensity", "remission", "reflectance", "strength")


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Config):
    """What every training run has."""

    epochs: int = within(30, 1)
    batch_size: int = within(32, 2)
    optimiser: Literal["adam", "muon", "sgd"] = "adam"
    """With `muon`, Adam still trains biases, and layers that read or write coordinates.
    `sgd` has a momentum of 0.9."""
    learning_rate: float = within(1e-3, 0)
    schedule: Literal["cosine", "constant", "step"] = "cosine"
    """`cosine` warms up over 2% of the steps. `step` multiplies by `decay` every `decay_epochs`."""
    final_rate: float = within(0.0, 0)
    """The learning rate never decays below this."""
    decay: float = within(0.7, 0, 1)
    decay_epochs: float = within(20.0, 1e-3)
    clip_norm: float | None = within(None, 1e-9)
    """The longest that a gradient may be."""
    weight_decay: float = within(0.0, 0)
    """On weight matrices only."""
    points: int = within(1024, 2)
    """Points drawn from each cloud for training."""
    stretch: float = within(1.0, 1)
    """Each axis is scaled by a random factor between this and its inverse."""
    shift: float = within(0.0, 0)
    """Each axis is moved by up to this much."""
    jitter: float = within(0.0, 0)
    """Standard deviation of the noise added to each point."""
    rotate: Literal["x", "y", "z"] | None = None
    """The up axis, to rotate each cloud about at random."""
    validation_share: float = within(0.1, 0.001, 0.5)
    """Share of the training clouds held out to choose the best epoch, without a `val` split."""
    validations: int | None = within(None, 1)
    """How many evenly spaced epochs are validated, ending with the last. Default: all."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of matrix products in training steps: `auto` is bfloat16 where the hardware has it."""
    seed: int = within(0, 0, 2**32 - 1)

    @property
    def augments(self) -> bool:
        return bool(self.stretch > 1 or self.shift or self.jitter or self.rotate)


@dataclass(frozen=True, kw_only=True)
class TaskConfig(TrainingConfig):
    """Training a task network."""

    kind: ClassVar[str] = "classify"
    """What the network does: `classify`, `segment` (parts), `scene` or `reconstruct`."""

    part_labels: str | None = None
    """The attribute that a segmenter learns. Default: the first with a usual name."""
    label_smoothing: float = within(0.0, 0, 1)
    soft_labels: bool = True
    """Whether a classifier also learns from the soft labels of a dataset that has them."""


@dataclass(frozen=True, kw_only=True)
class SceneConfig(TaskConfig):
    """How a segmenter reads a scene: thinned to a grid, in windows of `points` points."""

    kind: ClassVar[str] = "scene"

    channels: tuple[str, ...] = ()
    """What follows x, y and z: `normals`, `colours`, `ATTRIBUTE` or `ATTRIBUTE/DIVISOR`."""
    grid: float = within(0.0, 0)
    """The network sees one point in each cube of this side, in metres. With 0 it sees them all."""
    margin: float = within(0.5, 0, 0.95)
    """The share of a window's points that are only context, and are answered for by another."""
    inference_points: int = within(0, 0)
    """The most in a window after training, if the network takes any number. With 0, `points`."""


@dataclass(frozen=True, kw_only=True)
class SamplerConfig(TrainingConfig):
    """Training a sampler against a frozen task network."""

    progressive: ClassVar[bool] = False
    """Whether a step trains several resolutions, those of `trained_at`, or draws one."""

    res: tuple[int, ...] = within((16, 32, 64, 128, 256, 512), 1, MAX_RESOLUTION)
    """The resolutions to train at. The result samples at any resolution."""
    dynamic_resolutions: bool = True
    """Draw more often the resolutions whose loss is still changing."""
    selection_period: float = within(0.02, 0, 1)
    """Share of all steps between updates of the resolutions' probabilities."""
    snap_weight: float = within(0.0, 0)
    """Above 0, the task network is given the nearest real points in training too, and this weighs
    the mean squared distance to them. It is for objects."""
    snap_ramp: float = within(0.0, 0, 1)
    """The share of all steps over which the task's points go from generated ones to real ones."""
    fewest_steps: int = within(1, 1)
    """On a small corpus of objects, batches shrink so that an epoch still has this many."""
    squared_chamfer: bool = False
    """For an autoencoder, train on squared distances."""
    distillation_weight: float = within(0.5, 0)
    distillation_temperature: float = within(1.0, 1e-3)
    distillation_margin: float = within(1e-3, 0)
    """For an autoencoder, how much better than its full cloud a sample must do to be let off."""
    levels: tuple[int | str, ...] = ()
    """Only a sampler of scenes has any: the shares that it trains at, in place of `res`."""
    steps: int = within(100, 1)
    """On scenes, how many batches make an epoch, whatever the size of the corpus."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(level.unit != Unit.PERCENT for level in self.parsed_levels):
            raise UsageError(
                "a sampler of scenes trains at shares, such as --res 2%,5%,10%, and then samples "
                "at any level"
            )
        object.__setattr__(self, "levels", tuple(each.value for each in self.parsed_levels))

    def trained_at(self, step: int) -> tuple[int, ...]:
        """The resolutions of a `progressive` method's step."""
        return self.res

    @property
    def parsed_levels(self) -> list[Level]:
        return parse_levels(self.levels)
