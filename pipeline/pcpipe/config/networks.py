"""The task networks: each is registered here, by decorating its settings."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pcpipe.config.base import Config, Registry, within
from pcpipe.config.level import Level, parse_levels
from pcpipe.config.training import INTENSITIES, TRIPLE_CHANNELS, SceneConfig, TaskConfig
from pcpipe.errors import UsageError

NETWORKS = Registry[TaskConfig]()


@NETWORKS.register("pointnet", "pcpipe.networks.pointnet:PointNet")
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


@dataclass(frozen=True, kw_only=True)
class GCDSettings(Config):
    generation: Literal["convex", "residual", "direct"] = "convex"
    """A new point is a blend of its seed's neighbours, the seed displaced, or regressed freely."""
    convex_neighbours: int = within(8, 1)
    """How many points around each seed GCD reads, and blends."""
    chamfer_weight: float = within(0.0, 0)
    """The weight of the squared Chamfer distance between GCD's points and the original cloud."""


@dataclass(frozen=True, kw_only=True)
class BackboneConfig(TaskConfig, GCDSettings):
    """A hierarchical network, each of whose stages picks centres and pools their neighbours."""

    per_stage: ClassVar[dict[str, int]] = {}
    """Settings with an entry for each stage, and how many entries each has beyond those."""

    sampling: Literal["fps", "gcd", "asnl", "apes"] = "fps"
    """What picks the centres. The learned layers are trained along with the network."""
    apes_attention: Literal["global", "local"] = "global"
    """Whether APES attends to all points, or to each one's neighbours in feature space."""
    widths: tuple[int, ...] = within((64, 128, 256, 512), 4)
    """Each stage's output."""
    head_widths: tuple[int, ...] = within((512, 256), 1)
    dropout: float = within(0.5, 0, 0.99)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, extra in self.per_stage.items():
            values, wanted = getattr(self, name), len(self.widths) + extra
            if len(values) != wanted:
                raise UsageError(f"with widths {self.widths}, {name} needs {wanted}, not {values}")

    @property
    def stage_inputs(self) -> tuple[int, ...]:
        """The feature channels that each stage, and so its sampling layer, reads."""
        raise NotImplementedError

    def stage_size(self, stage: int, size: int) -> int:
        """How many centres a stage wants from `size` points."""
        raise NotImplementedError


@NETWORKS.register("pointnet2", "pcpipe.networks.pointnet2:PointNet2")
@dataclass(frozen=True, kw_only=True)
class PointNet2Config(BackboneConfig):
    per_stage: ClassVar[dict[str, int]] = {"centres": 0, "radii": 0, "neighbours": 0}

    widths: tuple[int, ...] = within((128, 256), 4)
    centres: tuple[int, ...] = within((512, 128), 1)
    radii: tuple[float, ...] = within((0.2, 0.4), 1e-6)
    neighbours: tuple[int, ...] = within((32, 64), 1)
    global_widths: tuple[int, ...] = within((256, 512, 1024), 1)
    """The layers of the last stage, which pools all points."""

    @property
    def stage_inputs(self) -> tuple[int, ...]:
        # ASNL-AS and APES act on features, so for them the coordinates double as the first ones.
        return (3 if self.sampling in ("asnl", "apes") else 0, *self.widths[:-1])

    def stage_size(self, stage: int, size: int) -> int:
        return self.centres[stage]


@NETWORKS.register("pointnet2-seg", "pcpipe.networks.pointnet2:PointNet2Segmenter")
@dataclass(frozen=True, kw_only=True)
class PointNet2SegConfig(PointNet2Config):
    kind: ClassVar[str] = "segment"
    per_stage: ClassVar[dict[str, int]] = PointNet2Config.per_stage | {"decoder_widths": 1}

    neighbours: tuple[int, ...] = within((64, 64), 1)
    decoder_widths: tuple[int, ...] = within((256, 128, 128), 1)
    """The output of each step back towards the full cloud."""
    head_widths: tuple[int, ...] = within((128,), 1)


@NETWORKS.register("pointcnn", "pcpipe.networks.pointcnn:PointCNN")
@dataclass(frozen=True, kw_only=True)
class PointCNNConfig(BackboneConfig):
    per_stage: ClassVar[dict[str, int]] = {"centres": -1, "neighbours": 0, "dilations": 0}

    widths: tuple[int, ...] = within((48, 96, 192, 384), 4)
    centres: tuple[int, ...] = within((384, 128, 128), 1)
    """How many each stage picks, from the second on. The first keeps every point."""
    neighbours: tuple[int, ...] = within((8, 12, 16, 16), 1)
    dilations: tuple[int, ...] = within((1, 2, 2, 3), 1)
    """A stage keeps one in so many of the nearest points, which widens its view."""
    head_widths: tuple[int, ...] = within((384, 192), 1)
    dropout: float = within(0.8, 0, 0.99)

    @property
    def stage_inputs(self) -> tuple[int, ...]:
        return (0, *self.widths[:-1])

    def stage_size(self, stage: int, size: int) -> int:
        return self.centres[stage - 1] if stage else size


@NETWORKS.register("pointcnn-seg", "pcpipe.networks.pointcnn:PointCNNSegmenter")
@dataclass(frozen=True, kw_only=True)
class PointCNNSegConfig(PointCNNConfig):
    kind: ClassVar[str] = "segment"
    per_stage: ClassVar[dict[str, int]] = PointCNNConfig.per_stage | {
        "decoder_neighbours": 1,
        "decoder_dilations": 1,
    }

    widths: tuple[int, ...] = within((256, 256, 512, 1024), 4)
    centres: tuple[int, ...] = within((768, 384, 128), 1)
    dilations: tuple[int, ...] = within((1, 2, 2, 6), 1)
    decoder_neighbours: tuple[int, ...] = within((16, 16, 12, 8, 8), 1)
    decoder_dilations: tuple[int, ...] = within((6, 6, 6, 6, 4), 1)
    head_widths: tuple[int, ...] = within((256, 256), 1)
    dropout: float = within(0.5, 0, 0.99)


@dataclass(frozen=True, kw_only=True)
class StridedConfig(BackboneConfig):
    """A backbone that embeds each point, and whose stages keep a share of their input."""

    per_stage: ClassVar[dict[str, int]] = {"strides": 0, "neighbours": 0}

    stem_width: int = within(32, 1)
    strides: tuple[int, ...] = within((2, 2, 2, 2), 1)
    """Each stage keeps one point in so many."""
    neighbours: tuple[int, ...] = within((32, 32, 32, 32), 1)

    @property
    def stage_inputs(self) -> tuple[int, ...]:
        return (self.stem_width, *self.widths[:-1])

    def stage_size(self, stage: int, size: int) -> int:
        return max(size // self.strides[stage], 1)


@NETWORKS.register("pointmlp", "pcpipe.networks.pointmlp:PointMLP")
@dataclass(frozen=True, kw_only=True)
class PointMLPConfig(StridedConfig):
    stem_width: int = within(64, 1)
    widths: tuple[int, ...] = within((128, 256, 512, 1024), 4)
    neighbours: tuple[int, ...] = within((24, 24, 24, 24), 1)
    blocks: int = within(2, 0)
    """Residual blocks in each stage before its pooling, and as many after."""


@NETWORKS.register("pointmlp-seg", "pcpipe.networks.pointmlp:PointMLPSegmenter")
@dataclass(frozen=True, kw_only=True)
class PointMLPSegConfig(PointMLPConfig):
    kind: ClassVar[str] = "segment"
    per_stage: ClassVar[dict[str, int]] = StridedConfig.per_stage | {"decoder_widths": 0}

    strides: tuple[int, ...] = within((4, 4, 4, 4), 1)
    neighbours: tuple[int, ...] = within((32, 32, 32, 32), 1)
    decoder_widths: tuple[int, ...] = within((512, 256, 128, 128), 1)
    decoder_blocks: int = within(4, 0)
    context_width: int = within(64, 1)
    """The width of the embeddings of the whole shape and of its category."""
    head_widths: tuple[int, ...] = within((128,), 1)


@dataclass(frozen=True, kw_only=True)
class PointNeXtEncoderConfig(StridedConfig):
    radius: float = within(0.15, 1e-6)
    """The radius of the first stage's ball query."""
    radius_growth: float = within(1.5, 1e-6)
    stage_layers: int = within(2, 2)
    up_axis: Literal["x", "y", "z"] | None = None
    """Also give the network each point's height above the lowest, along this axis."""


@NETWORKS.register("pointnext", "pcpipe.networks.pointnext:PointNeXt")
@dataclass(frozen=True, kw_only=True)
class PointNeXtConfig(PointNeXtEncoderConfig):
    global_widths: tuple[int, ...] = within((512, 512), 1)
    """The layers of the last stage, which pools all points."""


@NETWORKS.register("pointnext-seg", "pcpipe.networks.pointnext:PointNeXtSegmenter")
@dataclass(frozen=True, kw_only=True)
class PointNeXtSegConfig(PointNeXtEncoderConfig):
    kind: ClassVar[str] = "segment"

    radius: float = within(0.1, 1e-6)
    radius_growth: float = within(2.5, 1e-6)
    stage_layers: int = within(3, 2)
    context_widths: tuple[int, ...] = within((128, 64), 1)
    """The widths of the pooled summaries of the deepest levels, deepest first."""
    head_widths: tuple[int, ...] = within((96,), 1)


@NETWORKS.register("scenenet", "pcpipe.networks.scenenet:SceneNet")
@dataclass(frozen=True, kw_only=True)
class SceneNetConfig(BackboneConfig, SceneConfig):
    kind: ClassVar[str] = "scene"
    per_stage: ClassVar[dict[str, int]] = {"strides": 0, "neighbours": 0, "blocks": 0}

    widths: tuple[int, ...] = within((64, 128, 192, 256, 384), 4)
    strides: tuple[int, ...] = within((1, 4, 4, 4, 4), 1)
    """Each stage keeps one point in so many."""
    neighbours: tuple[int, ...] = within((16, 16, 16, 16, 16), 1)
    blocks: tuple[int, ...] = within((2, 3, 4, 4, 2), 0)
    """The edge convolutions of each stage."""
    head_widths: tuple[int, ...] = within((64,), 1)
    dropout: float = within(0.0, 0, 0.99)
    windows: int = within(2048, 2)
    """How many are drawn in each epoch, whatever the size of the corpus."""
    levels: tuple[int | str, ...] = ("2%", "5%", "10%", "25%", "100%")
    """Each window is cut from a sample at one of these levels, and then thinned to `grid`."""
    samplers: tuple[str, ...] = ("density", "fps", "random")
    """The samplers, built in or trained, that make those samples. `predict` uses the first."""
    class_balance: float = within(0.5, 0, 1)
    """A class is weighted by its frequency to minus this power, in the loss and in the draws."""
    relief: float = within(0.0, 0)
    """Half of the windows are laid over random hills, whose slope is up to about this."""
    roughness: float = within(0.0, 0)
    """Half of the windows get vertical noise, with a deviation of up to this many metres."""
    intensity_dropout: float = within(0.2, 0, 1)
    """The share of windows whose intensities are zero, so that shape alone must serve too."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.levels and self.samplers):
            raise UsageError("levels and samplers each need at least one entry")
        if self.strides[0] != 1:
            raise UsageError(f"the first of strides must be 1, not {self.strides[0]}")
        object.__setattr__(self, "levels", tuple(each.value for each in parse_levels(self.levels)))

    @property
    def stage_inputs(self) -> tuple[int, ...]:
        return (0, *self.widths[:-1])  # The first stage keeps every point, and so has no layer.

    def stage_size(self, stage: int, size: int) -> int:
        return max(size // self.strides[stage], 1)

    @property
    def parsed_levels(self) -> list[Level]:
        return parse_levels(self.levels)

    @property
    def is_intensity(self) -> list[bool]:
        """For each column that `channels` stands for, whether it is the strength of a return."""
        widths = ((name, 3 if name in TRIPLE_CHANNELS else 1) for name in self.channels)
        return [name.lower() in INTENSITIES for name, width in widths for _ in range(width)]


@dataclass(frozen=True, kw_only=True)
class AutoencoderConfig(TaskConfig):
    kind: ClassVar[str] = "reconstruct"

    widths: tuple[int, ...] = within((64, 128, 128, 256, 128), 1)
    """The per-point layers; the last is pooled into the code."""
    decoder_widths: tuple[int, ...] = within((256, 256), 1)


@NETWORKS.register("ae", "pcpipe.networks.autoencoders:DenseAutoencoder")
@dataclass(frozen=True, kw_only=True)
class DenseAutoencoderConfig(AutoencoderConfig):
    output_points: int = within(2048, 1)


@NETWORKS.register("foldingnet", "pcpipe.networks.autoencoders:FoldingNet")
@dataclass(frozen=True, kw_only=True)
class FoldingNetConfig(AutoencoderConfig):
    grid: int = within(45, 2)
    """Points along each side of the square that is folded."""
