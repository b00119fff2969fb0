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
