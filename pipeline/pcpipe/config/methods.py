"""Settings of each learned sampler."""

from dataclasses import dataclass
from typing import Literal

from pcpipe.config.base import within
from pcpipe.config.training import SamplerConfig


@dataclass(frozen=True, kw_only=True)
class PCDNetConfig(SamplerConfig):
    initialisation: Literal["xavier", "spread"] = "xavier"
    """`spread` scatters the first layers' creases through the unit ball, and starts near FPS."""
    resolution_aware: bool = True
    """Pool the seeds' features by a sum that grows with the resolution, rather than by a mean."""
    pooled_points: int = within(128, 1)
    """In training steps, the cloud's mean feature is estimated from this many random points."""
    neighbours: int = within(16, 1)
    """How many input points the soft projection blends."""
    projection_temperature: float = within(1.0, 0.01)
    """Where the soft projection's learned temperature starts."""
    simplification_weight: float = within(1.0, 0)
    worst_gap_weight: float = within(1.0, 0)
    """Beta: in the simplification loss, of the sampled point farthest from the cloud."""
    coverage_weight: float = within(0.0, 0)
    """Gamma: in the simplification loss, of the cloud's distance to the sample."""
    coverage_weight_per_point: float = within(1 / 64, 0)
    """Delta: added to gamma for each sampled point."""
    projection_weight: float = within(1.0, 0)
    move_weight: float = within(1e-3, 0)


METHODS: dict[str, type[SamplerConfig]] = {"pcdnet": PCDNetConfig}
