"""Every setting, with its default and its meaning. `loading` fills these from files and flags."""

from pcpipe.config.base import Config
from pcpipe.config.data import DistillConfig, ReadOptions
from pcpipe.config.methods import METHODS
from pcpipe.config.networks import NETWORKS
from pcpipe.config.training import SamplerConfig, TaskConfig, TrainingConfig

__all__ = [
    "METHODS",
    "NETWORKS",
    "Config",
    "DistillConfig",
    "ReadOptions",
    "SamplerConfig",
    "TaskConfig",
    "TrainingConfig",
]
