"""An MLflow store."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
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
        self.nesting = {"mlflow.parentRunId": parent_run} if parent_run else {}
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


def _create_database(database: Path) -> None:
    """Build it under another name: a kill during MLflow's migrations leaves a broken file."""
    from mlflow import MlflowClient

    database.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(database.with_name(f".{database.name}.lock")):
        if not database.exists():
            with tempfile.TemporaryDirectory(dir=database.parent, prefix=".new-") as folder:
                MlflowClient(f"{_SQLITE}{folder}/mlflow.db")
                os.replace(f"{folder}/mlflow.db", database)
