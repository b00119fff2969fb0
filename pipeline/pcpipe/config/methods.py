"""The learned sampling methods: each is registered here, by decorating its settings."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pcpipe.config.base import Config, Registry, within
from pcpipe.config.networks import GCDSettings
from pcpipe.config.training import SamplerConfig

METHODS = Registry[SamplerConfig]()


@dataclass(frozen=True, kw_only=True)
class SimplificationSettings(Config):
    """The weights of the loss that keeps a sample on its cloud, and spread over it."""

    simplification_weight: float = within(1.0, 0)
    worst_gap_weight: float = within(1.0, 0)
    """S-Net's beta, which weighs the sampled point that lies farthest from the cloud."""
    coverage_weight: float = within(0.0, 0)
    """S-Net's gamma, which weighs the cloud's distance to the sample."""
    coverage_weight_per_point: float = within(1 / 64, 0)
    """S-Net's delta, which is added to gamma for each sampled point."""


@dataclass(frozen=True, kw_only=True)
class ProjectionSettings(Config):
    neighbours: int = within(16, 1)
    """How many input points the soft projection blends."""
    projection_temperature: float = within(1.0, 0.01)
    """Where its learned temperature starts."""
    projection_weight: float = within(1.0, 0)


@METHODS.register("basisnet", "pcpipe.samplers.basisnet:BasisNet")
@dataclass(frozen=True, kw_only=True)
class BasisNetConfig(SamplerConfig):
    progressive: ClassVar[bool] = True

    learned_points: int = within(64, 1)
    """The network places every point of a sample up to this size, and never more than this."""
    mixed_points: int = within(32, 1)
    """The most that it places in a larger sample. FPS picks the others, to suit other networks."""
    basis_points: int = within(256, 1, 1 << 16)
    """The network reads the distance to the cloud from this many fixed points."""
    widths: tuple[int, ...] = within((256, 256, 256), 1)
    templates: int = within(64, 1)
    """Each class has a template of positions. Classes beyond this many share them."""
    spread_weight: float = within(15.0, 0)
    """Of the mean squared distance from the cloud to the positions."""

    def placed_in(self, size: int) -> int:
        """How many points the network places at a trained resolution."""
        return size if size <= self.learned_points else min(self.learned_points, self.mixed_points)

    def trained_at(self, step: int) -> tuple[int, ...]:
        """A sample that is mostly FPS's costs more and teaches less, so fewer steps train it."""
        usual = max(self.learned_points, self.res[0])
        return tuple(size for size in self.res if size <= usual or step % (2 * size // usual) == 0)


@METHODS.register("pcdnet", "pcpipe.samplers.pcdnet:PCDNet")
@dataclass(frozen=True, kw_only=True)
class PCDNetConfig(SamplerConfig, SimplificationSettings, ProjectionSettings):
    seeds: Literal["fps", "random", "voxel", "sphere"] = "fps"
    initialisation: Literal["xavier", "spread"] = "xavier"
    """`spread` scatters the first ReLUs' hyperplanes through the unit ball, and starts near FPS."""
    resolution_aware: bool = True
    """Pool the seeds' features by a sum that grows with the resolution, rather than by a mean."""
    pooled_points: int = within(128, 1)
    """In training steps, the cloud's mean feature is estimated from this many random points."""
    move_weight: float = within(1e-3, 0)


@METHODS.register("gcd", "pcpipe.samplers.gcd:GCDSampler")
@dataclass(frozen=True, kw_only=True)
class GCDConfig(SamplerConfig, GCDSettings):
    placement: Literal["before", "inside"] | None = None
    """Sample the network's input, or replace its FPS layers. Default: `inside`, if it has any."""


@METHODS.register("snet", "pcpipe.samplers.snet:SNet")
@dataclass(frozen=True, kw_only=True)
class SNetConfig(SamplerConfig, SimplificationSettings):
    progressive: ClassVar[bool] = True

    widths: tuple[int, ...] = within((64, 64, 64, 128, 128), 1)
    """The per-point layers; the last is pooled."""
    decoder_widths: tuple[int, ...] = within((256, 256, 256), 1)
    decoder_norm: bool = True


@METHODS.register("samplenet", "pcpipe.samplers.snet:SampleNet")
@dataclass(frozen=True, kw_only=True)
class SampleNetConfig(SNetConfig, ProjectionSettings):
    pass


@METHODS.register("importance", "pcpipe.samplers.importance:ImportanceNetwork")
@dataclass(frozen=True, kw_only=True)
class ImportanceConfig(SamplerConfig):
    """For scenes. A batch holds `batch_size` cells of a few points each."""

    channels: tuple[str, ...] = ()
    """The attributes that it reads. Default: those that the corpus's scanner measured."""
    widths: tuple[int, ...] = within((64, 32), 1)
    task_share: float = within(0.5, 0, 1)
    """How much of a cell's cost is the segmenter's changed answers, rather than class borders."""
    class_balance: float = within(1.0, 0, 1)
    """A wrong answer costs its class's frequency to minus this power. IoU weighs it as 1 does."""
    noise: float = within(0.25, 0)
    """Added to the features in training, in standard deviations, so that no place is memorised."""
    strength: float = within(0.45, 0, 2)
    """A point weighs `(cost + least_cost) ** strength` times what it does in `density`."""
    least_cost: float = within(0.05, 1e-6)
    """As a share of the mean cost. It keeps some points wherever the network expects no loss."""
    centre: bool = False
    """Move each pick to the middle of the points that it stands for. Levels then do not nest."""
