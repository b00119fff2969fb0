"""How to call a user's own model: what they said of it, and what `add-task` found out."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from pcpipe.config.base import within
from pcpipe.config.training import SceneConfig, TaskConfig


@dataclass(frozen=True, kw_only=True)
class UserConfig(TaskConfig):
    factory: str | None = None
    """`module:name`, which returns the model. None for one that MLflow stored."""
    arguments: dict[str, Any] = field(default_factory=dict)
    layout: Literal["BNC", "BCN"] = "BNC"
    channels: tuple[str, ...] = ()
    """What follows x, y and z: `normals`, `colours`, `ATTRIBUTE` or `ATTRIBUTE/DIVISOR`."""
    normalise: Literal["ball", "cube", "centre", "none"] = "ball"
    output: str | None = None
    """The position or key of the output to use, where the model returns several."""
    categories: int = within(0, 0)
    """The length of a one-hot class vector that the model takes as its second argument."""

    is_channels_first: bool = False
    """Whether a per-point output is [B, C, N]."""
    gives_probabilities: bool = False
    fewest_points: int = within(1, 1)
    """A smaller sample is repeated up to this size."""
    is_fixed_size: bool = False
    """Whether it takes exactly `fewest_points`, so that a larger cloud is thinned to that many."""
    smallest_batch: int = within(1, 1)
    is_random: bool = False
    is_differentiable: bool = True
    imports_late: bool = False
    """Whether it may import its own files during a forward pass."""


@dataclass(frozen=True, kw_only=True)
class UserSegmenterConfig(UserConfig):
    kind: ClassVar[str] = "segment"


@dataclass(frozen=True, kw_only=True)
class UserSceneConfig(UserConfig, SceneConfig):
    """Each window is one cloud to the model, and is normalised by itself."""

    kind: ClassVar[str] = "scene"


@dataclass(frozen=True, kw_only=True)
class UserAutoencoderConfig(UserConfig):
    kind: ClassVar[str] = "reconstruct"


USER_MODELS: dict[str, type[UserConfig]] = {
    f"user-{config.kind}": config
    for config in (UserConfig, UserSegmenterConfig, UserSceneConfig, UserAutoencoderConfig)
}
