"""Fetching a model's files by its MLflow URI, without running anything in them."""

import re
from pathlib import Path
from typing import Any

from pcpipe.errors import UsageError
from pcpipe.tracking.tracker import Tracker, quiet_mlflow

_BY_ID = re.compile(r"models:/([^/@]+)/?")
_BY_NAME = re.compile(r"models:/(?P<name>[^/@]+)(?:/(?P<version>[^/]+)|@(?P<alias>[^/]+))/?")
_IN_RUN = re.compile(r"runs:/(?P<run>[^/]+)/(?P<name>[^/]+)/?")


@quiet_mlflow()
def download(tracker: Tracker, uri: str, folder: Path) -> Path:
    """Fetch the files only. Loading the model through MLflow could run code stored in it."""
    from mlflow.artifacts import download_artifacts
    from mlflow.exceptions import MlflowException

    if uri.startswith(("models:/", "runs:/")) and tracker.is_empty:
        raise UsageError(f"cannot fetch {uri} from an empty store; check --tracking-uri")
    try:
        store = {"tracking_uri": tracker.uri, "registry_uri": tracker.uri}
        return Path(download_artifacts(_location(tracker, uri), dst_path=str(folder), **store))
    except (MlflowException, OSError) as error:
        raise UsageError(f"cannot fetch {uri}: {str(error).splitlines()[0]}") from error


def _location(tracker: Tracker, uri: str) -> str:
    """Where a model's files are. MLflow would look for it in the process's default store."""
    if found := _BY_ID.fullmatch(uri):
        return tracker.client.get_logged_model(found[1]).artifact_location
    if found := _BY_NAME.fullmatch(uri):
        entry = model_version(tracker, **found.groupdict())
        source = tracker.client.get_model_version_download_uri(entry.name, entry.version)
        return _location(tracker, source)
    if found := _IN_RUN.fullmatch(uri):
        run = tracker.client.get_run(found["run"])
        outputs = run.outputs.model_outputs if run.outputs else []
        logged = (tracker.client.get_logged_model(output.model_id) for output in reversed(outputs))
        return next((each.artifact_location for each in logged if each.name == found["name"]), uri)
    return uri


def model_version(tracker: Tracker, name: str, version: str | None, alias: str | None) -> Any:
    """The registry's entry for an alias, or for a version: a number, `latest` or a stage."""
    if alias:
        return tracker.client.get_model_version_by_alias(name, alias)
    if version and version.isdigit():
        return tracker.client.get_model_version(name, version)
    newest = tracker.client.get_registered_model(name).latest_versions or []
    matching = [entry for entry in newest if version in (None, "latest", entry.current_stage)]
    if not matching:
        raise UsageError(f"{name} has no version {version}; give a number, or @ALIAS")
    return max(matching, key=lambda entry: int(entry.version))


def fetch_pytorch_model(tracker: Tracker, uri: str, folder: Path) -> tuple[Path, tuple[int, ...]]:
    """The folder of a model in MLflow's PyTorch flavour, and its input's shape if that is known."""
    from mlflow.models import Model

    found = Path(uri)
    if ":/" in uri and not found.is_dir():
        found = download(tracker, uri, folder)
    if not (found / "MLmodel").is_file():
        raise UsageError(
            f"{uri} is not file.py:factory, module:factory, or an MLflow model's URI or folder"
        )
    with tracker.explained():
        model = Model.load(found / "MLmodel")
    if "pytorch" not in model.flavors:
        raise UsageError(
            f"{uri} was not logged with mlflow.pytorch; it is {', '.join(model.flavors)}"
        )
    inputs = model.signature.inputs if model.signature else None
    return found, inputs.inputs[0].shape if inputs and inputs.is_tensor_spec() else ()
