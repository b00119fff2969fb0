"""`add-task`: a user's own PyTorch model, checked and registered as a task network."""

import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import chdir
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from pcpipe.config import ReadOptions, TaskConfig
from pcpipe.config.loading import read_file, suggest, validate
from pcpipe.config.user import DATA, DICT, USER_MODELS, UserConfig
from pcpipe.corpus import read_lines
from pcpipe.errors import UsageError
from pcpipe.fs import locate
from pcpipe.models.card import CARD, Card, ModelFile, output_classes
from pcpipe.models.loading import find_device
from pcpipe.models.user import code
from pcpipe.models.user.calling import exercise, find_call
from pcpipe.models.user.checks import examine
from pcpipe.models.user.factory import split_arguments
from pcpipe.models.user.weights import load_weights, saved_weights
from pcpipe.ops.modes import cpu_by_default
from pcpipe.tasks.task import KINDS
from pcpipe.tracking import Run, Tracker, check_name, register
from pcpipe.tracking.download import fetch_pytorch_model
from pcpipe.workflows.arguments import PathLike, given, lasting_tracker, names_in
from pcpipe.workflows.check_on import Check


@dataclass(frozen=True)
class Added:
    model: str
    """`NAME:VERSION` in the registry."""
    run_id: str
    findings: list[str]
    """What the checks showed, in words."""


def add_task(
    model: PathLike,
    name: str,
    kind: str = "classify",
    weights: PathLike | None = None,
    *,
    arguments: Mapping[str, Any] | None = None,
    include: Iterable[PathLike] = (),
    inputs: str | Sequence[str] | None = None,
    layout: str = "BNC",
    axes: str | Sequence[str] | None = None,
    channels: str | Sequence[str] = (),
    normalise: str | None = None,
    output: str | int | None = None,
    classes: PathLike | Sequence[str] | None = None,
    parts: PathLike | Mapping[str, Sequence[int]] | None = None,
    part_labels: str | None = None,
    category_input: bool = False,
    points: int | None = None,
    grid: float | None = None,
    label_map: PathLike | Mapping[Any, Any] | None = None,
    ignore: int | str | Sequence[int | str] | None = None,
    gradients: bool = True,
    check_on: PathLike | None = None,
    device: str = "cpu",
    tracking_uri: str | Tracker | None = None,
) -> Added:
    """Run, check and register `file.py:factory`, `module:factory` or an MLflow PyTorch model."""
    if kind not in KINDS:
        raise UsageError(f"there is no kind {kind!r}; {suggest(kind, KINDS)}")
    tracker, target = lasting_tracker(tracking_uri), find_device(device)
    check_name(tracker, name, "task")
    if (copy := _stored_copy(str(model))) is not None:
        if (axes, normalise, check_on) != (None, None, None):
            raise UsageError(f"{model} is copied as it is; to change or check it, add its code")
        return _register(tracker, name, model, copy, ["It is as it was first added."])
    if kind == "segment" and (grid, label_map, ignore) != (None, None, None):
        kind = "scene"
    if kind != "scene" and (label_map, ignore) != (None, None):
        raise UsageError("--label-map and --ignore are for --kind scene")
    if kind == "scene" and (parts or category_input):
        raise UsageError("--parts and --category-input are for the parts of objects, not scenes")
    reading = validate(ReadOptions, given(labels=part_labels, label_map=label_map, ignore=ignore))
    by_class = parts if isinstance(parts, Mapping) else read_file(Path(parts)) if parts else {}
    class_names = _class_names(classes) or list(map(str, by_class))
    if category_input and not class_names:
        raise UsageError("--category-input needs the classes' names, from --classes or --parts")
    channel_names = _words(channels) or []
    settings = split_arguments(arguments or {}) | given(
        inputs=_words(inputs),
        layout="".join(filter(str.isalnum, layout)).upper().replace("3", "C"),
        axes=axes and [axis.lower().removeprefix("+") for axis in _words(axes) or ()],
        channels=[each for each in channel_names if each != "xyz"],
        xyz_place=channel_names.index("xyz") if "xyz" in channel_names else None,
        normalise=normalise,
        output=None if output is None else str(output),
        part_labels=part_labels,
        categories=len(class_names) if category_input else 0,
        points=points,
        voxel_size=grid,
        grid=grid if kind == "scene" else None,
        is_differentiable=gradients,
    )
    config = validate(USER_MODELS[f"user-{kind}"], settings)
    stated = {*settings, *(["classes"] if class_names else [])}
    check = None if check_on is None else Check.open(check_on, reading, config)

    with torch.inference_mode(False), cpu_by_default():
        config, bundle = _collect(str(model), config, stated, include, tracker, target)
        built = _with_weights(config, bundle, weights, target)
        built.model.to(target).requires_grad_(False)
        config = find_call(built, config, stated, target)
        if grid and kind != "scene" and not config.voxel_size:
            raise UsageError("--grid is for --kind scene, or for a model that reads `grid_coord`")
        config, outputs = examine(built, config, target, len(class_names))
        card = Card(
            role="task",
            architecture=f"user-{kind}",
            settings=_own_settings(config),
            classes=_classes(kind, class_names, outputs),
            parts=_parts(class_names, by_class, outputs) if KINDS[kind].labels_points else [],
        )
        if card.segments_scenes:
            numbers = output_classes(class_names, outputs, reading.labelling.map)
            card = replace(card, parts=[numbers], labelling=asdict(reading.labelling))
        checked: list[str] = []
        if check:
            config, names, checked = check.run(built, config, card, stated, target)
            class_names = class_names if names == card.classes else names
            card = replace(card, settings=_own_settings(config), classes=names)
    file = ModelFile(card, saved_weights(built.model), bundle)
    findings = [*_findings(config, outputs, bool(class_names)), *checked]
    return _register(tracker, name, model, file, findings)


def _words(names: str | Sequence[str] | None) -> list[str] | None:
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    return None if names is None else list(names)


def _register(
    tracker: Tracker, name: str, source: PathLike, file: ModelFile, findings: Iterable[str]
) -> Added:
    params = {"model": source, "architecture": file.card.architecture, **file.card.settings}
    with Run.start(tracker, "add-task", name, params) as run:
        return Added(register(run, name, file).name, run.id, list(findings))


def _stored_copy(reference: str) -> ModelFile | None:
    """A task network from another pcpipe store, as a folder."""
    folder = Path(reference)
    if not (folder.is_dir() and any(folder.rglob(CARD))):
        return None
    file = ModelFile.load(folder)
    if file.card.role != "task":
        raise UsageError(f"{reference} is a sampler, not a task network")
    return file


def _collect(
    reference: str,
    config: UserConfig,
    stated: Collection[str],
    include: Iterable[PathLike],
    tracker: Tracker,
    device: torch.device,
) -> tuple[UserConfig, bytes]:
    if ":" in reference and reference.rpartition(":")[2].replace(".", "").isidentifier():
        paths = map(Path, include)
        return code.collect(
            reference, config, paths, device, partial(exercise, config, stated, device)
        )
    if reference.endswith(".py"):
        raise UsageError(
            f"name the function or class that makes the model, as in {reference}:build"
        )
    if config.arguments or config.expressions or list(include):
        raise UsageError("--arg and --include are for a factory, not for an MLflow model")
    with tempfile.TemporaryDirectory() as folder:
        found, shape = fetch_pytorch_model(tracker, reference, Path(folder))
        if "points" not in stated and len(shape) == 3 and min(shape[1:]) > 0:  # -1 is any size.
            config = replace(config, points=max(shape[1:]))
        return code.collect_folder(found, config, partial(exercise, config, stated, device))


def _with_weights(
    config: UserConfig, bundle: bytes, file: PathLike | None, device: torch.device
) -> code.Built:
    """Build the model from the collected files and in another folder, as every later use will."""
    try:
        with tempfile.TemporaryDirectory() as elsewhere, chdir(elsewhere):
            built = code.build(config, bundle, device)
    except UsageError as error:
        raise UsageError(
            f"{error}. Pass weights with --weights; name any other file that it needs with "
            "--include, and have it found from __file__"
        ) from error
    if file is not None:
        load_weights(built.model, Path(file))
    elif config.factory:
        again = code.build(config, bundle, seed=1)
        if saved_weights(again.model) != saved_weights(built.model):
            raise UsageError(f"{config.factory} gives a model with random weights; pass --weights")
    return built


def _own_settings(config: UserConfig) -> dict[str, Any]:
    """The settings to store. Those of training are left out, as pcpipe did not train it."""
    unused = asdict(TaskConfig()).keys() - {"points", "part_labels"}
    return {name: value for name, value in asdict(config).items() if name not in unused}


def _class_names(classes: PathLike | Sequence[str] | None) -> list[str]:
    if isinstance(classes, Path) or (isinstance(classes, str) and "," not in classes):
        if not (file := locate(classes)).is_file():
            raise UsageError(f"--classes takes names with commas, or a file; {file} is neither")
        classes = read_lines(file)
    names = names_in(classes or ())
    if len(set(names)) < len(names):
        raise UsageError("--classes names a class twice")
    return list(map(str, names))


def _classes(kind: str, names: list[str], outputs: int) -> list[str]:
    if not (KINDS[kind].labels_clouds or (kind == "scene" and names)):
        return names
    if names and len(names) != outputs:
        raise UsageError(f"--classes has {len(names)} names, but the model gives {outputs} scores")
    return names or list(map(str, range(outputs)))


def _parts(classes: list[str], by_class: Mapping[str, Any], outputs: int) -> list[list[int]]:
    every, named = list(range(outputs)), {str(name): own for name, own in by_class.items()}
    for name in classes if named else ():
        own = named.get(name)
        if not (isinstance(own, Sequence) and own and all(part in every for part in own)):
            raise UsageError(f"--parts must give {name} a list of numbers below {outputs}")
    return [*(list(named.get(name, every)) for name in classes), every]


def _findings(config: UserConfig, outputs: int, is_named: bool) -> Iterable[str]:
    which = f"Output {config.output}" if config.output else "Its output"
    yield f"{which} gives {KINDS[config.kind].output_text.format(outputs)}."
    if config.is_packed:
        yield _calling(config)
    if config.names_cuda:
        yield "Its code names `cuda`, which is taken to mean the device that it runs on."
    if KINDS[config.kind].labels_clouds and not is_named:
        yield "Without --classes, they are taken to be in the order of a corpus's own labels."
    if config.is_fixed_size:
        yield (
            f"It takes exactly {config.points:,} points, so smaller samples are repeated, and "
            "larger clouds thinned."
        )
    elif config.fewest_points > 1:
        yield f"It takes {config.fewest_points:,} points or more; smaller samples are repeated."
    else:
        yield "It takes any number of points."
    if config.is_random:
        yield "It draws random numbers, so each cloud is run alone, from one seed."
    if config.is_differentiable:
        yield "Gradients reach its input."
    elif config.kind == "scene":
        yield "Without gradients, the only sampler that it can train is `importance`."
    else:
        yield "It cannot train a sampler."
    if config.fps_calls:
        yield f"GCD can stand in for its FPS calls, of which it makes {config.fps_calls}."


def _calling(config: UserConfig) -> str:
    forms, inputs = {DATA: "PyG's Data", DICT: "Pointcept's dictionary"}, ", ".join(config.inputs)
    features = list(config.channels)
    if config.xyz_place is not None:
        features.insert(config.xyz_place, "xyz")
    return (
        f"It takes {forms.get(inputs, inputs)}, with "
        f"{','.join(features) or 'nothing'} as features, under --normalise {config.normalise}."
    )
