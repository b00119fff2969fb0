"""Fitting a scene network's settings to a corpus."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import median_low
from typing import Any

from pcpipe.cloud import Cloud
from pcpipe.colours import colours_in
from pcpipe.config.networks import SceneNetConfig
from pcpipe.config.training import INTENSITIES
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.models.card import GUIDED, ModelFile
from pcpipe.models.prediction import WHOLE
from pcpipe.ops.cpu.filters import voxel_filter
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.tasks.channels import require_attributes
from pcpipe.tracking import Tracker
from pcpipe.workflows.arguments import find_pinned, find_sampler
from pcpipe.workflows.progress import log
from pcpipe.workflows.train.session import Inputs

# What a scanner measures. Other attributes may have been derived from the labels.
MEASURED = (*INTENSITIES, "return_number", "number_of_returns")
MOST_PASSES = 10  # Over the corpus, in one epoch.
SHORTEST_EPOCH = 256  # In windows.
# A scan with several returns is taken to be airborne. Such surveys differ widely in their terrain,
# their noise and what their intensities mean.
AIRBORNE = {"relief": 1.0, "roughness": 0.1, "intensity_dropout": 0.5}
GRIDS = (0.01, 0.015, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1, 1.5, 2)
GRID_SHARE = 1 / 3  # The fitted grid is the coarsest that keeps this much of a typical scene.
FEWEST_WINDOWS = 4  # It also leaves a scene enough points for this many windows.


def fitted(
    config: SceneNetConfig, probe: Sequence[Cloud], chosen: Collection[str], is_sampled: bool
) -> SceneNetConfig:
    """Fit the channels, grid and levels, apart from those that the user has `chosen`.

    Scenes that `is_sampled` already are learned as they are.
    """
    if config.part_labels:
        raise UsageError("name the labels of scenes with --labels, not with part_labels")
    if "channels" not in chosen:
        config = replace(config, channels=measured_channels(probe))
    require_attributes(config, probe)
    if "number_of_returns" in measured_channels(probe):
        unset: dict[str, Any] = {name: x for name, x in AIRBORNE.items() if name not in chosen}
        config = replace(config, **unset)
    if is_sampled:
        return config if "levels" in chosen else replace(config, levels=("100%",))
    if WHOLE not in config.parsed_levels:  # It will see only samples, as their sampler made them.
        return config if "points" in chosen else replace(config, points=_window(config, probe))
    if "grid" in chosen:
        return config
    return replace(config, grid=float(median_low(_grid(cloud, config.points) for cloud in probe)))


def sized(config: SceneNetConfig, inputs: Inputs) -> SceneNetConfig:
    """Shorten the epochs of a corpus so small that they would only go over it again and again."""
    points = inputs.corpus.size * median_low(len(cloud.xyz) for cloud in inputs.probe)
    enough = max(SHORTEST_EPOCH, MOST_PASSES * points // config.points)
    return replace(config, windows=min(config.windows, enough))


def with_samplers(
    config: SceneNetConfig, inputs: Inputs, tracker: Tracker
) -> tuple[SceneNetConfig, Inputs]:
    """Find the trained samplers that make its samples, or that made the dataset, by version."""
    for name in config.samplers:
        if name == GUIDED or (name in BUILT_IN and BUILT_IN[name].gives_answers):
            raise UsageError(f"samplers cannot have {name!r}, whose points give the labels away")
    found = [find_sampler(tracker, name) for name in config.samplers]
    trained = {each.name: each.file for each in found if isinstance(each.file, ModelFile)}
    if inputs.corpus.sources[0].is_dataset:
        pin = StoredDataset(inputs.corpus.reader.root).manifest.sampler
        if pin.hash and pin.name != GUIDED:
            if file := find_pinned(tracker, pin.name, pin.hash, "sampler"):
                trained[pin.name] = file
            else:
                log.warning(f"{pin.name} is not in this store, so `predict` will need --sampler.")
    config = replace(config, samplers=tuple(each.name for each in found))
    return config, replace(inputs, samplers=trained)


def _window(config: SceneNetConfig, probe: Sequence[Cloud]) -> int:
    """No more points than a typical scene has at the densest level."""
    if any(level.is_spacing for level in config.parsed_levels):
        return config.points
    sizes = (max(x.count_for(len(cloud.xyz)) for x in config.parsed_levels) for cloud in probe)
    return max(2, min(config.points, median_low(sizes)))


def measured_channels(clouds: Sequence[Cloud]) -> tuple[str, ...]:
    """The measurements that every cloud has, and that vary in most."""

    def varies(cloud: Cloud, name: str) -> bool:
        values = cloud.attributes[name]
        return bool((values != values[:1]).any())

    names = [
        name
        for name in clouds[0].attributes
        if name.lower() in MEASURED
        and all(name in cloud.attributes and cloud.attributes[name].ndim == 1 for cloud in clouds)
        and 2 * sum(varies(cloud, name) for cloud in clouds) > len(clouds)
    ]
    # LAS has room for colours whether or not anything filled it.
    has_colours = all(
        any(varies(cloud, own[0]) for own in colours_in(cloud.attributes)) for cloud in clouds
    )
    return (*sorted(names), "colours") if has_colours else tuple(sorted(names))


def _grid(cloud: Cloud, window: int) -> float:
    (points,) = CloudBatch.of([cloud]).points_in_metres
    wanted = max(GRID_SHARE * len(points), FEWEST_WINDOWS * window)
    fitting = bisect_left(GRIDS, True, key=lambda side: len(voxel_filter(points, side)) < wanted)
    return GRIDS[fitting - 1] if fitting else 0.0
