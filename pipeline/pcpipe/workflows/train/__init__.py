"""`train-task` and `train-sampler`."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Unpack, cast

from pcpipe.config import METHODS, NETWORKS, ReadOptions, SamplerConfig, TaskConfig, TrainingConfig
from pcpipe.config.data import ReadFlags
from pcpipe.config.loading import kind_of_preset, presets_of, read_file, resolve
from pcpipe.config.methods import BasisNetConfig, GCDConfig, PCDNetConfig
from pcpipe.config.networks import SceneNetConfig
from pcpipe.config.user import UserConfig, has_fps_layers
from pcpipe.corpus.batches import check_labels
from pcpipe.errors import UsageError
from pcpipe.runtime.trainers import Trainers
from pcpipe.tasks.task import KINDS
from pcpipe.tracking import Tracker, check_name, find_model
from pcpipe.workflows.arguments import (
    DEFAULT_SAMPLER,
    Names,
    PathLike,
    Resolutions,
    given,
    lasting_tracker,
    names_in,
)
from pcpipe.workflows.progress import log
from pcpipe.workflows.train.scene_samplers import fitted_to_scenes, scene_preset
from pcpipe.workflows.train.scenes import fitted, sized, with_samplers
from pcpipe.workflows.train.session import Inputs, Session, Trained

SCENE_NETWORK = "scenenet"
SCENE_METHOD = "importance"


def train_task(
    data: PathLike,
    net: str | None = None,
    name: str | None = None,
    *,
    sampler: Names | None = None,
    res: Resolutions | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    preset: str | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    resume: bool = False,
    allow_leak: bool = False,
    device: str = "auto",
    workers: int = 1,
    address: str | None = None,
    tracking_uri: str | Tracker | None = None,
    **reading: Unpack[ReadFlags],
) -> Trained:
    """Train a task network on a corpus's training split, and register it as `name` or `net`.

    Without `net`, scenes get the narrow `scenenet`, and objects `pointnet`. That learns from
    fresh samples by each `sampler` at each level of `res`, by default several of both.
    """
    overrides = dict(settings or {}) | given(epochs=epochs, seed=seed)
    net = net or (kind_of_preset(preset, NETWORKS) if preset else None)
    inputs = None
    if net is None:
        inputs = Inputs.open(data, reading, ReadOptions.mesh_points, allow_leak)
        if inputs.wants_scene_network:
            net, preset = SCENE_NETWORK, preset or KINDS["scene"].default_preset
            log.info(f"These are scenes, so training the segmenter {preset}.")
    net = net or "pointnet"
    names = None if sampler is None else [str(each) for each in names_in(sampler)]
    if (sampling := given(samplers=names, levels=res)) and net != SCENE_NETWORK:
        raise UsageError("--sampler and --res are for scenes; train on a dataset from `distill`")
    overrides |= sampling
    resolved = resolve(NETWORKS, net, preset, config, overrides)
    tracker = lasting_tracker(tracking_uri)
    check_name(tracker, name or net, "task")
    if inputs is None or (net != SCENE_NETWORK and resolved.points > ReadOptions.mesh_points):
        inputs = Inputs.open(data, reading, resolved.points, allow_leak)
    chosen = _chosen(overrides, config)
    if "points" not in chosen:
        resolved = replace(resolved, points=inputs.most_points(resolved.points))
    if isinstance(resolved, SceneNetConfig):
        check_labels(inputs.probe)
        resolved, inputs = with_samplers(resolved, inputs, tracker)
        resolved = fitted(resolved, inputs.probe, chosen, inputs.sampling is not None)
        resolved = resolved if "windows" in chosen else sized(resolved, inputs)
    KINDS[resolved.kind].check_labels(inputs.probe, resolved, str(inputs.corpus.reader.root))
    with _trainers(address, workers, device, resolved) as trainers:
        return Session(tracker, trainers, inputs, device, resume).train(name or net, net, resolved)


def train_sampler(
    data: PathLike,
    task: PathLike | None = None,
    method: str | None = None,
    name: str = DEFAULT_SAMPLER,
    *,
    res: Resolutions | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    preset: str | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    resume: bool = False,
    allow_leak: bool = False,
    device: str = "auto",
    workers: int = 1,
    address: str | None = None,
    tracking_uri: str | Tracker | None = None,
    **reading: Unpack[ReadFlags],
) -> Trained:
    """Train a sampler against a frozen task network, and register it as `name`.

    Without `task`, one is trained first, for the same `epochs`, as `<name>-task`: a classifier or,
    if the corpus has no classes, an autoencoder. Without the labels that `task` needs, the sampler
    learns to keep its predictions as they are on the full clouds.

    Without `method`, a classifier gets `basisnet`, and any other network of objects `pcdnet`.
    Scenes get `importance`, which needs only their labels or a segmenter.
    """
    tracker = lasting_tracker(tracking_uri)
    check_name(tracker, name, "sampler")
    network = None if task is None else find_model(tracker, task, "task")
    if network and network.file.card.segments_scenes:
        reading = cast(ReadFlags, network.file.card.read_flags(reading))
    inputs = Inputs.open(data, reading, ReadOptions.mesh_points, allow_leak)
    if network:
        network = network._replace(file=network.file.for_corpus(inputs.probe))
        is_for_scenes = network.file.card.segments_scenes
    else:
        is_for_scenes = inputs.wants_scene_network and inputs.has_point_labels
    method = method or (kind_of_preset(preset, METHODS) if preset else None)
    overrides = dict(settings or {}) | given(epochs=epochs, seed=seed)
    classifies = (
        KINDS[network.file.card.task_config().kind].labels_clouds if network else inputs.has_classes
    )
    method = method or _usual_method(is_for_scenes, classifies, _chosen(overrides, config))
    if is_for_scenes or method == SCENE_METHOD:
        overrides |= given(levels=res)
        resolved = resolve(METHODS, method, preset or scene_preset(method), config, overrides)
        resolved = fitted_to_scenes(resolved, inputs, network, _chosen(overrides, config))
        with _trainers(address, workers, device, resolved) as trainers:
            session = Session(tracker, trainers, inputs, device, resume)
            return session.train(name, method, resolved, network)

    overrides |= given(res=res)
    wanted = resolve(METHODS, method, preset, config, overrides)
    if wanted.levels:
        raise UsageError("levels are for samplers of scenes, with a segmenter of scenes as --task")
    if wanted.points > ReadOptions.mesh_points:
        inputs = Inputs.open(data, reading, wanted.points, allow_leak)
    chosen = _chosen(overrides, config)
    keeps_points = "points" in chosen
    if network:
        network = network._replace(file=network.file.for_classes(inputs.corpus.reader.classes))
        task_config = network.file.card.task_config()
        if isinstance(task_config, UserConfig) and not task_config.is_differentiable:
            raise UsageError(f"{network.name} has no gradients to train with; use `guided`")
        if KINDS[task_config.kind].labels_points:
            inputs.check_point_labels(network.file.card)
    else:
        check_name(tracker, f"{name}-task", "task")
        net, net_preset = ("pointnet", None) if inputs.has_classes else ("ae", "ae-narrow")
        points = wanted.points if keeps_points else inputs.most_points(wanted.points)
        shared = given(epochs=epochs, seed=wanted.seed, points=points)
        task_config = resolve(NETWORKS, net, net_preset, None, shared)
    preset = preset or _preset_for(method, task_config, wanted)
    resolved = resolve(METHODS, method, preset, config, overrides, {"points": task_config.points})
    points = inputs.most_points(resolved.points)
    resolved = _placed(_fitted(resolved, points, "res" in chosen), task_config)
    if not keeps_points:
        resolved = replace(resolved, points=points)

    configs = (resolved,) if network else (resolved, task_config)
    with _trainers(address, workers, device, *configs) as trainers:
        session = Session(tracker, trainers, inputs, device, resume)
        if not network and (interrupted := session.interrupted("train-sampler", name)):
            network = find_model(tracker, interrupted.params["task"], "task")
        if not network:
            log.info(f"No --task given, so first training the network {net}, as {name}-task.")
            trained = session.train(f"{name}-task", net, task_config)
            network = tracker.retry(lambda: find_model(tracker, trained.model, "task"))
        return session.train(name, method, resolved, network)


def _usual_method(is_for_scenes: bool, classifies: bool, chosen: set[str]) -> str:
    """A classifier gets BasisNet, unless the user has `chosen` a setting that only PCDNet reads."""
    if is_for_scenes:
        return SCENE_METHOD
    pcdnet, basisnet = ({each.name for each in fields(c)} for c in (PCDNetConfig, BasisNetConfig))
    only_pcdnet = (pcdnet - basisnet) | {"dynamic_resolutions", "selection_period"}
    return "basisnet" if classifies and chosen.isdisjoint(only_pcdnet) else "pcdnet"


def _chosen(overrides: Mapping[str, Any], file: PathLike | None) -> set[str]:
    """The settings that the user chose, which must then not be fitted to the corpus."""
    return {*overrides, *(() if file is None else read_file(Path(file)))}


def _trainers(address: str | None, workers: int, device: str, *configs: TrainingConfig) -> Trainers:
    if workers > (batch_size := min(config.batch_size for config in configs)):
        raise UsageError(
            f"{workers} workers cannot share a batch of {batch_size} clouds; lower --workers or "
            "raise batch_size with --set"
        )
    return Trainers(address, workers, device)


def _preset_for(method: str, task: TaskConfig, wanted: SamplerConfig) -> str:
    """A method may have a default recipe for a placement, or for a kind of task."""
    placed = _placed(wanted, task)
    candidates = (getattr(placed, "placement", None), task.kind)
    presets = presets_of(method, METHODS)
    return next(
        (f"{method}-{each}" for each in candidates if f"{method}-{each}" in presets), method
    )


def _placed(config: SamplerConfig, task: TaskConfig) -> SamplerConfig:
    if not isinstance(config, GCDConfig):
        return config
    has_levels = has_fps_layers(task)
    if config.placement == "inside" and not has_levels:
        raise UsageError("this task network has no FPS layers to replace; use placement=before")
    return replace(config, placement=config.placement or ("inside" if has_levels else "before"))


def _fitted(config: SamplerConfig, points: int, is_explicit: bool) -> SamplerConfig:
    """Drop the preset's resolutions that the clouds are too small for."""
    fitting = tuple(size for size in config.res if size <= points)
    if not fitting or (is_explicit and fitting != config.res):
        raise UsageError(
            f"cannot train to pick {config.res[-1]} of {points} points; lower --res or, if the "
            "clouds have more, raise `points` with --set"
        )
    return replace(config, res=fitting)
