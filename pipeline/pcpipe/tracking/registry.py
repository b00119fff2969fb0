"""Registering models, and finding them by name."""

import json
import os
import re
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pcpipe
from pcpipe.config.loading import suggest
from pcpipe.errors import UsageError
from pcpipe.models.card import GUIDED_SAMPLERS, ModelFile, Role
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.tracking.download import download, model_version
from pcpipe.tracking.pages import NOTE, link
from pcpipe.tracking.run import Run
from pcpipe.tracking.tracker import Tracker

NAME = r"\w[\w.-]*"
_REFERENCE = re.compile(
    rf"(?:models:/)?(?P<name>{NAME})(?:[:/](?P<version>\d+|latest)|@(?P<alias>[\w-]+))?"
)
_RESERVED = {*BUILT_IN, "full", *GUIDED_SAMPLERS}
_ROLE_TAG = "pcpipe.role"
_VERSIONS_TAG = "mlflow.modelVersions"
_DESCRIPTIONS = {"task": "task network", "sampler": "sampler"}


class Model(NamedTuple):
    name: str
    """A reference that finds this same model again: `NAME:VERSION`, a URI or an absolute path."""
    file: ModelFile
    run_id: str | None = None


def check_name(tracker: Tracker, name: str, role: Role) -> None:
    """Refuse, before training, a name that the result could not be registered or found under."""
    if not re.fullmatch(NAME, name) or name in _RESERVED:
        raise UsageError(
            f"cannot name a model {name!r}; use letters, digits, dots, dashes and underscores, "
            f"and none of {', '.join(sorted(_RESERVED))}"
        )
    if (taken := _roles(tracker, name).get(name, role)) != role:
        raise UsageError(
            f"{name!r} already names a {_DESCRIPTIONS.get(taken, 'model')}; use --name"
        )


def register(run: Run, name: str, file: ModelFile) -> Model:
    """Store the model in its run, as a pyfunc that holds no code, and give it the next version."""
    import mlflow.pyfunc
    from mlflow.exceptions import MlflowException

    tracker, role = run.tracker, file.card.role
    with tempfile.TemporaryDirectory() as folder, tracker.explained(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # MLflow would run the model on one.
        file.save(Path(folder, "pcpipe"))
        mlflow.pyfunc.save_model(
            f"{folder}/model",
            loader_module="pcpipe.pyfunc",
            data_path=f"{folder}/pcpipe",
            signature=_signature(file),
            pip_requirements=[f"pcpipe>={pcpipe.__version__}"],
        )
        tracker.artifacts(run.id).log_artifacts(f"{folder}/model", "model")
        try:
            logged = _list_model(run, name, file, f"{folder}/model")
        except MlflowException as error:
            if error.error_code != "ENDPOINT_NOT_FOUND":
                raise
            logged = None  # A server before MLflow 3 has only the registry.
        if name not in _roles(tracker, name):
            tracker.client.create_registered_model(name, {_ROLE_TAG: role})
        source = f"{tracker.client.get_run(run.id).info.artifact_uri}/model"
        tags = {"pcpipe.architecture": file.card.architecture, "pcpipe.hash": file.hash}
        version = tracker.client.create_model_version(
            name, source, run.id, tags, description=_description(run)
        ).version
    model = Model(f"{name}:{version}", file, run.id)
    # An outage from here on must not make a caller try again, and register a second version.
    if logged:
        tags = {_VERSIONS_TAG: json.dumps([{"name": name, "version": version}])}
        run.send(partial(tracker.client.set_logged_model_tags, logged, tags))
    run.rename(model.name + (f" for {file.card.task}" if file.card.task else ""))
    return model


def _list_model(run: Run, name: str, file: ModelFile, folder: str) -> str:
    """Put a copy on the Models page, and return its id. `runs:/ID/model` needs the run's own."""
    from mlflow.entities import LoggedModelOutput

    client, card = run.tracker.client, file.card
    outputs = client.get_run(run.id).outputs
    if outputs and outputs.model_outputs:  # An earlier attempt got this far.
        logged = client.get_logged_model(outputs.model_outputs[-1].model_id)
    else:
        logged = client.create_logged_model(
            run.tracker.experiment,
            name.replace(".", "_"),  # The registry allows dots, but this page does not.
            run.id,
            tags={NOTE: _description(run), "mlflow.source.name": "pcpipe"},
            params={"role": card.role, "architecture": card.architecture},
            model_type=_DESCRIPTIONS[card.role],
        )
        client.log_outputs(run.id, [LoggedModelOutput(logged.model_id, 0)])
    run.tracker.files_at(logged.artifact_location).log_artifacts(folder)
    client.finalize_logged_model(logged.model_id, "READY")
    return logged.model_id


def _description(run: Run) -> str:
    its_run = link("Its run", run.pages.run(run.id))
    return f"{its_run} has the curves, and links to all that was made with it."


def newest_version(tracker: Tracker, name: str) -> int | None:
    if tracker.is_empty:
        return None
    with tracker.explained():
        found = tracker.client.search_model_versions(f"name = '{name}'", 1, ["version_number DESC"])
    return int(found[0].version) if found else None


def find_model(tracker: Tracker, reference: str | os.PathLike[str], role: Role) -> Model:
    """Resolve `NAME`, `NAME:VERSION`, `NAME@ALIAS`, an MLflow model URI or a folder."""
    text = os.fspath(reference)
    parsed = _REFERENCE.fullmatch(text) if isinstance(reference, str) else None
    is_path = os.path.isdir(text) and "/" in text
    if parsed and not is_path and newest_version(tracker, parsed["name"]):
        model = _registered(tracker, **parsed.groupdict())
    elif os.path.isdir(text):
        model = _trusted(tracker, Model(os.path.abspath(text), ModelFile.load(Path(text))))
    elif ":/" in text and not (parsed and (parsed["version"] or parsed["alias"])):
        model = _trusted(tracker, Model(text, _fetch(tracker, text, text)))
    else:
        names = [name for name, its_role in _roles(tracker).items() if its_role == role]
        names += [*BUILT_IN, *GUIDED_SAMPLERS] if role == "sampler" else []
        remedy = suggest(text, names) if names else "make one with `train-task` or `add-task`"
        raise UsageError(f"there is no {_DESCRIPTIONS[role]} {text!r}; {remedy}")
    if (found := model.file.card.role) != role:
        raise UsageError(f"{text} is a {_DESCRIPTIONS[found]}, not a {_DESCRIPTIONS[role]}")
    return model


def _trusted(tracker: Tracker, model: Model) -> Model:
    """A folder or URI may be a stranger's, so its code runs only if `add-task` was given it."""
    if model.file.card.is_users:
        with tracker.explained():
            wanted = f"tags.`pcpipe.hash` = '{model.file.hash}'"
            is_known = not tracker.is_empty and tracker.client.search_model_versions(wanted, 1)
        if not is_known:
            raise UsageError(
                f"{model.name} holds Python code that is not in this store; if you trust it, "
                "give its folder to `pcpipe add-task --model`"
            )
    return model


def _registered(tracker: Tracker, name: str, version: str | None, alias: str | None) -> Model:
    from mlflow.exceptions import MlflowException

    try:
        entry = model_version(tracker, name, version, alias)
    except MlflowException as error:
        missing = f"alias {alias!r}" if alias else f"version {version}"
        newest = newest_version(tracker, name)
        raise UsageError(f"{name} has no {missing}; its newest version is {newest}") from error
    found = f"{name}:{entry.version}"
    uri = tracker.client.get_model_version_download_uri(name, entry.version)
    return Model(found, _fetch(tracker, uri, found), entry.run_id)


def _fetch(tracker: Tracker, uri: str, origin: str) -> ModelFile:
    with tempfile.TemporaryDirectory() as folder:
        return ModelFile.load(download(tracker, uri, Path(folder)), origin)


def _roles(tracker: Tracker, name: str | None = None) -> dict[str, str]:
    if tracker.is_empty:
        return {}
    with tracker.explained():
        models = tracker.client.search_registered_models(f"name = '{name}'" if name else None, 1000)
    return {model.name: model.tags.get(_ROLE_TAG, "") for model in models}


def _signature(file: ModelFile) -> Any:
    """Declare only the parameters, as an input schema would fix the clouds' dtype and rank."""
    from mlflow.models import ModelSignature
    from mlflow.types import ParamSchema, ParamSpec

    if file.card.role == "task":
        return None
    return ModelSignature(
        params=ParamSchema([ParamSpec("res", "long", file.card.settings["res"][0])])
    )
