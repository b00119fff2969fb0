"""An MLflow store, and the runs in it."""

import json
import logging
import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest import mock

import filelock

from pcpipe.errors import PcpipeError, UsageError

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "pcpipe"
DEFAULT_DATABASE = ".pcpipe/mlflow.db"
_SQLITE = "sqlite:///"


class Tracker:
    def __init__(self, uri: str | None = None, parent_run: str | None = None) -> None:
        """Runs are started, and looked for, below `parent_run`."""
        self._nesting = {"mlflow.parentRunId": parent_run} if parent_run else {}
        given = uri or os.environ.get("MLFLOW_TRACKING_URI") or _SQLITE + DEFAULT_DATABASE
        if "://" not in given and not given.startswith("databricks"):
            if not given.endswith(".db"):
                raise UsageError(
                    f"{given} is not a tracking URI; use sqlite:///FILE or http://HOST"
                )
            given = _SQLITE + given
        self.given = given.removeprefix(_SQLITE)
        """As the user wrote it: for SQLite, a path that may be relative."""
        self.database = Path(self.given).expanduser().absolute() if given != self.given else None
        self.uri = f"{_SQLITE}{self.database}" if self.database else given

    @property
    def is_empty(self) -> bool:
        """Known without creating the store, or importing MLflow."""
        return self.database is not None and not self.database.exists()

    @cached_property
    def client(self) -> "MlflowClient":
        os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        with self.explained():
            if self.database and self.is_empty:
                _create_database(self.database)
            client = MlflowClient(self.uri, self.uri)
            if self.uri.startswith("http"):  # A wrong address would be retried for minutes.
                with mock.patch.dict(os.environ, MLFLOW_HTTP_REQUEST_MAX_RETRIES="1"):
                    client.search_experiments(max_results=1)
            return client

    @cached_property
    def experiment(self) -> str:
        from mlflow.exceptions import MlflowException

        client = self.client
        with self.explained():
            if client.get_experiment_by_name(EXPERIMENT) is None:
                beside = str(self.database.with_name("artifacts")) if self.database else None
                # This kind opens the UI on the runs, rather than on language-model traces.
                tags = {"mlflow.experimentKind": "custom_model_development"}
                with suppress(MlflowException):  # Another process was first.
                    client.create_experiment(EXPERIMENT, beside, tags)
            experiment = client.get_experiment_by_name(EXPERIMENT)
            assert experiment is not None
            if experiment.lifecycle_stage != "active":
                client.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the store's failures into one line."""
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

        try:
            yield
        except (MlflowException, SQLAlchemyError, OSError, ImportError) as error:
            cause = " ".join(str(error).split())[:300]
            raise PcpipeError(f"the MLflow store failed; check --tracking-uri: {cause}") from error

    def start(self, command: str, name: str, params: Mapping[str, Any]) -> "Run":
        from mlflow.entities import Param

        tags = {"pcpipe.command": command, "pcpipe.name": name, "mlflow.source.name": "pcpipe"}
        with self.explained():
            run = self.client.create_run(
                self.experiment, tags=tags | self._nesting, run_name=f"{command} {name}"
            )
            logged = [Param(key, text) for key, text in _as_params(params).items()]
            self.client.log_batch(run.info.run_id, params=logged)
        return Run(self, run.info.run_id)

    def find(self, run_id: str | None) -> "Run | None":
        """A run that is in this store and has not been deleted."""
        from mlflow.exceptions import MlflowException

        try:
            is_there = run_id and self.client.get_run(run_id).info.lifecycle_stage == "active"
        except MlflowException:
            return None
        return Run(self, run_id) if run_id and is_there else None

    def latest(self, command: str, name: str) -> "Run | None":
        """The newest run of a command on `name`, which `check_name` has passed."""
        tags = {"pcpipe.command": command, "pcpipe.name": name} | self._nesting
        wanted = " and ".join(f"tags.`{key}` = '{value}'" for key, value in tags.items())
        with self.explained():
            runs = self.client.search_runs([self.experiment], wanted, max_results=1)
        return Run(self, runs[0].info.run_id) if runs else None


@dataclass(frozen=True)
class Run:
    """Entering marks it as running; leaving, as finished, failed or killed."""

    tracker: Tracker
    id: str

    def __enter__(self) -> "Run":
        with self.tracker.explained():
            self.tracker.client.update_run(self.id, status="RUNNING")
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        status = "FINISHED" if kind is None else "KILLED" if kind is KeyboardInterrupt else "FAILED"
        # A failure to record a failure must not hide the first.
        with suppress(PcpipeError) if kind else nullcontext(), self.tracker.explained():
            self.tracker.client.set_terminated(self.id, status)

    @property
    def is_finished(self) -> bool:
        return self.tracker.client.get_run(self.id).info.status == "FINISHED"

    @property
    def params(self) -> dict[str, str]:
        return self.tracker.client.get_run(self.id).data.params

    def changed_params(self, params: Mapping[str, Any]) -> list[str]:
        before = self.params
        changed = ((key, now) for key, now in _as_params(params).items() if before.get(key) != now)
        return [f"{key} was {before.get(key)} and is now {now}" for key, now in changed]

    def log(self, metrics: Mapping[str, float], step: int = 0) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        logged = [Metric(key, float(value), now, step) for key, value in metrics.items()]
        with self.tracker.explained():
            self.tracker.client.log_batch(self.id, logged)

    def tag(self, tags: Mapping[str, str | None]) -> None:
        from mlflow.entities import RunTag

        logged = [RunTag(key, value) for key, value in tags.items() if value is not None]
        with self.tracker.explained():
            self.tracker.client.log_batch(self.id, tags=logged)

    def link(self, runs: Mapping[str, str | None]) -> None:
        """Tag the runs that this one used, by role, and link to them from its page."""
        known = {role: run for role, run in runs.items() if run}
        page = f"#/experiments/{self.tracker.experiment}/runs"
        note = " · ".join(f"[The {role}'s run]({page}/{run})" for role, run in known.items())
        self.tag({f"pcpipe.{role}_run": run for role, run in known.items()})
        self.tag({"mlflow.note.content": note or None})

    def log_input(self, location: str, fingerprint: str) -> None:
        from mlflow.entities import Dataset, DatasetInput

        name, source = location.rpartition("/")[2], json.dumps({"uri": location})
        dataset = DatasetInput(Dataset(name, fingerprint, "local", source))
        self.tag({"pcpipe.input": location, "pcpipe.input_fingerprint": fingerprint})
        with self.tracker.explained():
            self.tracker.client.log_inputs(self.id, [dataset])

    def attach(self, name: str, content: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder, self.tracker.explained():
            Path(folder, name).write_bytes(content)
            self.tracker.client.log_artifact(self.id, f"{folder}/{name}")

    def keep(self, key: str, name: str, content: bytes) -> None:
        """Attach a file for `fetch`. A tag names it only once it is whole, so a kill is safe."""
        self.attach(name, content)
        self.tag({f"pcpipe.{key}": name})

    def fetch(self, key: str) -> bytes | None:
        client = self.tracker.client
        with tempfile.TemporaryDirectory() as folder, self.tracker.explained():
            if name := client.get_run(self.id).data.tags.get(f"pcpipe.{key}"):
                return Path(client.download_artifacts(self.id, name, folder)).read_bytes()
        return None

    def save_checkpoint(self, epoch: int, content: bytes) -> None:
        """Two files take turns, so that the last whole one is never written over."""
        self.keep("checkpoint", f"checkpoint-{'ab'[epoch % 2]}.safetensors", content)


def metric_name(text: str) -> str:
    """MLflow takes only some characters in a metric's name."""
    return re.sub(r"[^\w-]", "_", text)[-100:]


def _as_params(params: Mapping[str, Any]) -> dict[str, str]:
    """As MLflow shows them, and as `--set` takes them."""
    return {
        key: ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        for key, value in params.items()
    }


def _create_database(database: Path) -> None:
    """Build it under another name: a kill during MLflow's migrations leaves a broken file."""
    from mlflow import MlflowClient

    database.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(database.with_name(f".{database.name}.lock")):
        if not database.exists():
            with tempfile.TemporaryDirectory(dir=database.parent, prefix=".new-") as folder:
                MlflowClient(f"{_SQLITE}{folder}/mlflow.db")
                os.replace(f"{folder}/mlflow.db", database)
