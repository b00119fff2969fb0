"""How to call a user's own model: what they said of it, and what `add-task` found out."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from pcpipe.config.base import within
from pcpipe.config.networks import BackboneConfig
from pcpipe.config.training import SceneConfig, TaskConfig
from pcpipe.errors import UsageError

TENSOR, DATA, DICT = WHOLE_INPUTS = ("tensor", "data", "dict")
"""A batch as one argument: a dense tensor, PyG's `Data`, or Pointcept's dictionary."""
PACKED_INPUTS = ("pos", "x", "batch", "ptr", "offset")
SCALED_FRAMES, METRIC_FRAMES = ("ball", "cube"), ("centre", "floor", "none")
ROOM_XYZ = "room-xyz"
"""The channels that give a point's place in its whole cloud's box, from 0 to 1 along each axis."""


@dataclass(frozen=True, kw_only=True)
class UserConfig(TaskConfig):
    factory: str | None = None
    """`module:name`, which returns the model. None for one that MLflow stored."""
    arguments: dict[str, Any] = field(default_factory=dict)
    expressions: dict[str, str] = field(default_factory=dict)
    """The arguments that must be made first, as calls such as `PointNet(use_bn=True)`."""
    inputs: tuple[str, ...] = (TENSOR,)
    """One of `WHOLE_INPUTS`, or else the `PACKED_INPUTS` that it takes, in order."""
    layout: Literal["BNC", "BCN"] = "BNC"
    axes: tuple[str, ...] = ("x", "y", "z")
    """The corpus's axis that each of the model's stands for, as in `-x`, `z`, `y`."""
    channels: tuple[str, ...] = ()
    """What it reads besides x, y and z: `normals`, `colours`, `room-xyz` or `ATTRIBUTE/DIVISOR`."""
    xyz_place: int | None = within(0, 0)
    """How many of the `channels` come before x, y and z. None leaves those out of the features."""
    normalise: Literal["ball", "cube", "centre", "floor", "none"] = "ball"
    voxel_size: float = within(0.0, 0)
    """The side of the cells that Pointcept's `grid_coord` counts, in the model's own frame."""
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
    names_cuda: bool = False
    """Whether a forward pass asks for a GPU by name."""
    fps_calls: int = within(0, 0)
    """How many of its FPS calls a sampling layer can stand in for."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if sorted(axis.removeprefix("-") for axis in self.axes) != ["x", "y", "z"]:
            raise UsageError(
                "--axes takes x, y and z once each, with any minus signs, as in --axes=-x,z,y; "
                f"not {','.join(self.axes)}"
            )
        is_packed = set(self.inputs) <= set(PACKED_INPUTS) and {"pos", "x"} & set(self.inputs)
        if not (is_packed or (len(self.inputs) == 1 and self.inputs[0] in WHOLE_INPUTS)):
            raise UsageError(
                f"--inputs takes one of {', '.join(WHOLE_INPUTS)}, or the model's arguments in "
                f"order, from {', '.join(PACKED_INPUTS)}; not {','.join(self.inputs)}"
            )

    @property
    def is_packed(self) -> bool:
        """Whether it takes the points of all clouds as the rows of one matrix."""
        return self.inputs != (TENSOR,)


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


def has_fps_layers(config: object) -> bool:
    """Whether these are the settings of a network whose FPS a sampling layer can stand in for."""
    return (
        bool(config.fps_calls)
        if isinstance(config, UserConfig)
        else isinstance(config, BackboneConfig)
    )


USER_MODELS: dict[str, type[UserConfig]] = {
    f"user-{config.kind}": config
    for config in (UserConfig, UserSegmenterConfig, UserSceneConfig, UserAutoencoderConfig)
}
