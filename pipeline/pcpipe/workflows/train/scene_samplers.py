"""Fitting the settings of a sampler of scenes to a corpus and a segmenter."""

from collections.abc import Collection
from dataclasses import replace

from pcpipe.config import SamplerConfig
from pcpipe.config.loading import suggest
from pcpipe.config.methods import GCDConfig, ImportanceConfig
from pcpipe.config.training import SceneConfig
from pcpipe.config.user import UserConfig
from pcpipe.corpus.batches import check_labels
from pcpipe.errors import UsageError
from pcpipe.models.point_labels import refuse_other_labels
from pcpipe.tasks.channels import require_attributes
from pcpipe.tasks.scene_segmentation import SceneSegmentation
from pcpipe.tracking import Model
from pcpipe.workflows.train.scenes import measured_channels
from pcpipe.workflows.train.session import Inputs

PRESETS = {"importance": "importance", "pcdnet": "pcdnet-scene", "gcd": "gcd-scene"}


def scene_preset(method: str) -> str:
    if method not in PRESETS:
        raise UsageError(f"{method!r} is no method for scenes; {suggest(method, PRESETS)}")
    return PRESETS[method]


def fitted_to_scenes(
    config: SamplerConfig, inputs: Inputs, task: Model | None, chosen: Collection[str]
) -> SamplerConfig:
    """Check the corpus and the segmenter, and fit the settings that the user has not `chosen`."""
    probe, root = inputs.probe, str(inputs.corpus.reader.root)
    if not config.levels:
        raise UsageError("a sampler of scenes needs levels, such as --res 2%,5%,10%")
    check_labels(probe, None if task else "without --task, a sampler of scenes")
    if task:
        if not task.file.card.segments_scenes:
            raise UsageError(
                f"{task.name} does not segment scenes, which `importance` needs; choose another "
                "--method, or leave out --task to learn from the points' labels"
            )
        refuse_other_labels(task.file.card, probe)
        require_attributes(task.file.card.task_config(), probe)
    if not isinstance(config, ImportanceConfig):
        return _in_windows(config, inputs, task, chosen)
    if "channels" not in chosen:
        config = replace(config, channels=measured_channels(probe))
    reader = SceneConfig(channels=config.channels)
    require_attributes(reader, probe)
    if inputs.has_point_labels:
        SceneSegmentation.check_labels(probe, reader, root)
    return config


def _in_windows(
    config: SamplerConfig, inputs: Inputs, task: Model | None, chosen: Collection[str]
) -> SamplerConfig:
    if not task:
        raise UsageError(
            "on scenes this method learns through a segmenter; train one with `train-task` and "
            "pass it as --task, or use --method importance"
        )
    segmenter = task.file.card.task_config()
    if isinstance(segmenter, UserConfig) and not segmenter.is_differentiable:
        raise UsageError(f"{task.name} has no gradients to train with; use --method importance")
    if isinstance(config, GCDConfig) and config.placement != "before":
        raise UsageError("on scenes, train-sampler needs placement=before")
    points = config.points if "points" in chosen else inputs.most_points(config.points)
    counts = tuple(level.count_for(points) for level in config.parsed_levels)
    return replace(config, points=points, res=counts)
