"""`add-task`: a user's own PyTorch model, checked and registered as a task network."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import chdir
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from pcpipe.config import ReadOptions, TaskConfig
from pcpipe.config.loading import read_file, suggest, validate
from pcpipe.config.user import USER_MODELS, UserConfig
from pcpipe.corpus import read_lines
from pcpipe.errors import UsageError
from pcpipe.fs import locate
from pcpipe.models.card import CARD, Card, ModelFile, output_classes
from pcpipe.models.loading import find_device
from pcpipe.models.user import code
from pcpipe.models.user.checks import examine, exercise
from pcpipe.models.user.weights import load_weights, saved_weights
from pcpipe.ops.modes import cpu_by_default
from pcpipe.tasks.task import KINDS
from pcpipe.tracking import Run, Tracker, check_name, register
from pcpipe.tracking.download import fetch_pytorch_model
from pcpipe.workflows.arguments import PathLike, given, lasting_tracker, names_in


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
    layout: str = "BNC",
    channels: str | Sequence[str] = (),
    normalise: str = "ball",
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
    device: str = "cpu",
    tracking_uri: str | Tracker | None = None,
) -> Added:
    """Run, check and register `file.py:factory`, `module:factory` or an MLflow PyTorch model."""
    if kind not in KINDS:
        raise UsageError(f"there is no kind {kind!r}; {suggest(kind, KINDS)}")
    tracker, target = lasting_tracker(tracking_uri), find_device(device)
    check_name(tracker, name, "task")
    if (copy := _stored_copy(str(model))) is not None:
        return _register(tracker, name, model, copy, ["It is as it was first added."])
    if kind == "segment" and (grid, label_map, ignore) != (None, None, None):
        kind = "scene"
    if kind != "scene" and (grid, label_map, ignore) != (None, None, None):
        raise UsageError("--grid, --label-map and --ignore are for --kind scene")
    if kind == "scene" and (parts or category_input):
        raise UsageError("--parts and --category-input are for the parts of objects, not scenes")
    labelling = validate(
        ReadOptions, given(labels=part_labels, label_map=label_map, ignore=ignore)
    ).labelling
    by_class = parts if isinstance(parts, Mapping) else read_file(Path(parts)) if parts else {}
    class_names = _class_names(classes) or list(map(str, by_class))
    if category_input and not class_names:
        raise UsageError("--category-input needs the classes' names, from --classes or --parts")
    settings = given(
        arguments=dict(arguments or {}),
        layout="".join(filter(str.isalnum, layout)).upper().replace("3", "C"),
        channels=names_in(channels),
        normalise=normalise,
        output=None if output is None else str(output),
        part_labels=part_labels,
        categories=len(class_names) if category_input else 0,
        is_differentiable=gradients and kind != "scene",  # Nothing is trained through those.
    )
    config = validate(USER_MODELS[f"user-{kind}"], settings | given(points=points, grid=grid))
    with torch.inference_mode(False), cpu_by_default():
        config, bundle = _collect(str(model), config, include, tracker, target, points is None)
        built = _with_weights(config, bundle, weights, target)
        built.model.to(target).requires_grad_(False)
        config, outputs = examine(built, config, target, len(class_names))
    card = Card(
        role="task",
        architecture=f"user-{kind}",
        settings=_own_settings(config),
        classes=_classes(kind, class_names, outputs),
        parts=_parts(class_names, by_class, outputs) if KINDS[kind].labels_points else [],
    )
    if card.segments_scenes:
        numbers = output_classes(class_names, outputs, labelling.map)
        card = replace(card, parts=[numbers], labelling=asdict(labelling))
    file = ModelFile(card, saved_weights(built.model), bundle)
    return _register(tracker, name, model, file, _findings(config, outputs, bool(class_names)))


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
    include: Iterable[PathLike],
    tracker: Tracker,
    device: torch.device,
    takes_logged_size: bool,
) -> tuple[UserConfig, bytes]:
    if ":" in reference and reference.rpartition(":")[2].replace(".", "").isidentifier():
        paths = map(Path, include)
        return code.collect(reference, config, paths, partial(exercise, config, device))
    if reference.endswith(".py"):
        raise UsageError(
            f"name the function or class that makes the model, as in {reference}:build"
        )
    if config.arguments or list(include):
        raise UsageError("--arg and --include are for a factory, not for an MLflow model")
    with tempfile.TemporaryDirectory() as folder:
        found, shape = fetch_pytorch_model(tracker, reference, Path(folder))
        if takes_logged_size and len(shape) == 3 and min(shape[1:]) > 0:  # -1 is any size.
            config = replace(config, points=max(shape[1:]))
        return code.collect_folder(found, config, partial(exercise, config, device))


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
    yield "Gradients reach its input." if config.is_differentiable else "It cannot train a sampler."
