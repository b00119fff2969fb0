"""Opening an MLflow store, and explaining or outlasting its failures."""

import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote

import filelock

from pcpipe.errors import PcpipeError, UsageError
from pcpipe.tracking.relocation import ARTIFACTS, DEFAULT_FOLDER, follow_move

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

T = TypeVar("T")
log = logging.getLogger(__name__)

EXPERIMENT = "pcpipe"
DEFAULT_DATABASE = f"{DEFAULT_FOLDER}/mlflow.db"
WAIT_VARIABLE = "PCPIPE_TRACKING_WAIT"
RETRY_SECONDS = 1.0
_SQLITE = "sqlite:///"

_DEFAULTS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
# By default one request blocks for minutes. With these it fails soon, and pcpipe repeats it.
_FAIL_FAST = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}

_lock = threading.Lock()
_undo = ExitStack()
_callers = 0


class StoreDown(PcpipeError):
    """A failure of the store that may pass."""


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
            given = _sqlite_uri(given)
        is_sqlite = given.startswith(_SQLITE)
        self.given = unquote(given.removeprefix(_SQLITE)) if is_sqlite else given
        """As the user wrote it: for SQLite, a path that may be relative."""
        self.database = Path(self.given).expanduser().absolute() if is_sqlite else None
        self.uri = _sqlite_uri(self.database) if self.database else given
        self._artifact_uri = self.database.with_name(ARTIFACTS).as_uri() if self.database else None
        wait = os.environ.get(WAIT_VARIABLE, "300")
        if not wait.isdecimal():
            raise UsageError(f"{WAIT_VARIABLE} is a whole number of seconds, not {wait!r}")
        self.wait_seconds = int(wait)
        """Seconds to wait for a store that is down, where the work cannot go on without it."""
        self.work_began = now()
        """When the next run starts: some are only recorded once their work is done."""

    @property
    def is_empty(self) -> bool:
        """Whether the database does not exist yet. Asking neither creates it nor imports MLflow."""
        return self.database is not None and not self.database.exists()

    @cached_property
    def client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        with self.explained():
            if self.database and self.is_empty:
                _create_database(self.database)
            client = MlflowClient(self.uri, self.uri)
            # This first request also shows at once whether a server is there.
            experiment = client.get_experiment_by_name(EXPERIMENT)
            is_in_place = experiment and experiment.artifact_location == self._artifact_uri
            if self.database and not is_in_place:
                follow_move(self.database)
            return client

    @cached_property
    def experiment(self) -> str:
        from mlflow.exceptions import MlflowException

        client = self.client
        with self.explained():
            if client.get_experiment_by_name(EXPERIMENT) is None:
                # This kind opens the UI on the runs, rather than on language-model traces.
                tags = {"mlflow.experimentKind": "custom_model_development"}
                with suppress(MlflowException):  # Another process was first.
                    client.create_experiment(EXPERIMENT, self._artifact_uri, tags)
            experiment = client.get_experiment_by_name(EXPERIMENT)
            assert experiment is not None
            if experiment.lifecycle_stage != "active":
                client.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id

    def artifacts(self, run_id: str) -> "ArtifactRepository":
        """A run's files. The client caches their place by run id, which a copied store shares."""
        return self.files_at(self.client.get_run(run_id).info.artifact_uri)

    def files_at(self, place: str) -> "ArtifactRepository":
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
        from mlflow.utils.uri import add_databricks_profile_info_to_artifact_uri

        place = add_databricks_profile_info_to_artifact_uri(place, self.uri)
        return get_artifact_repository(place, tracking_uri=self.uri)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Keep MLflow quiet, and turn the store's failures into one line."""
        try:
            with quiet_mlflow(fail_fast=self.uri.startswith("http")):
                yield
        except _store_errors() as error:
            kind = StoreDown if self.database is None and _may_pass(error) else PcpipeError
            cause = " ".join(str(error).split())[:300]
            raise kind(f"the MLflow store failed; check --tracking-uri: {cause}") from error

    def retry(self, request: Callable[[], T]) -> T:
        """Repeat `request` through an outage."""
        _ = self.client  # A store that has never answered is a wrong address, and fails at once.
        deadline, is_first = time.monotonic() + self.wait_seconds, True
        while True:
            try:
                with self.explained():
                    return request()
            except StoreDown as error:
                if time.monotonic() >= deadline:
                    raise self.still_down(error) from error
            if is_first:
                log.warning("Waiting up to %d s for MLflow.", self.wait_seconds)
            is_first = False
            time.sleep(RETRY_SECONDS)

    def still_down(self, outage: StoreDown) -> PcpipeError:
        return PcpipeError(f"{outage}. It stayed down for {self.wait_seconds} s ({WAIT_VARIABLE})")


@contextmanager
def quiet_mlflow(fail_fast: bool = False) -> Iterator[None]:
    """Change MLflow's process-wide settings for this block, as the caller may use MLflow too.

    Blocks may nest, and overlap on threads. The last to end restores the settings.
    """
    global _callers
    import mlflow  # Its import sets the level of its logger.

    with _lock:
        if not _callers:
            logger = logging.getLogger(mlflow.__name__)
            _undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        for variable, value in (_DEFAULTS | _FAIL_FAST if fail_fast else _DEFAULTS).items():
            if variable not in os.environ:
                os.environ[variable] = value
                _undo.callback(os.environ.pop, variable, None)
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _undo.close()


def import_mlflow() -> None:
    """Import it without building the validators of its many types for language models."""
    from pydantic import BaseModel

    # Classes inherit this when they are defined, and are then built on first use.
    BaseModel.model_config["defer_build"] = True
    try:
        import mlflow  # noqa: F401
    finally:
        del BaseModel.model_config["defer_build"]


def now() -> int:
    """The time, in MLflow's milliseconds."""
    return int(time.time() * 1000)


def _sqlite_uri(path: str | Path) -> str:
    """SQLAlchemy decodes the path of a URI, and ends it at a question mark."""
    return _SQLITE + str(path).replace("%", "%25").replace("?", "%3F")


def _may_pass(error: Exception) -> bool:
    """Whether waiting may help: not for a missing library, or a refusal of the request itself."""
    from mlflow.exceptions import MlflowException

    if isinstance(error, MlflowException):
        status = error.get_http_status_code()
    else:
        status = getattr(getattr(error, "response", None), "status_code", 500)
    return not isinstance(error, ImportError) and (status >= 500 or status in (408, 429))


def _store_errors() -> tuple[type[Exception], ...]:
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    errors = MlflowException, SQLAlchemyError, OSError, ImportError
    if "boto3" not in sys.modules:
        return errors
    # MLflow lets these through where its clients upload to S3 themselves.
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError

    return *errors, Boto3Error, BotoCoreError


def _create_database(database: Path) -> None:
    """Build the database under another name, as a kill during MLflow's migrations breaks it."""
    from mlflow import MlflowClient

    database.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(database.with_name(f".{database.name}.lock")):
        if not database.exists():
            with tempfile.TemporaryDirectory(dir=database.parent, prefix=".new-") as folder:
                MlflowClient(_sqlite_uri(f"{folder}/mlflow.db"))
                os.replace(f"{folder}/mlflow.db", database)
