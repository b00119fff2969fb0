"""One MLflow run, whose writes wait in an outbox while the store is down."""

import json
import logging
import re
import tempfile
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pcpipe.errors import PcpipeError, terminable
from pcpipe.tracking.tracker import RETRY_SECONDS, StoreDown, Tracker

Write = Callable[[], object]
log = logging.getLogger(__name__)

ML_VIEW = "workflowType=machine_learning"  # Otherwise the UI opens on language-model traces.
NOTE_LENGTH = 5000  # The longest tag that every store takes.
_MARKDOWN = re.compile(r"[^\w /.,:-]|_")
_NOTE = "mlflow.note.content"
_CHECKPOINTS = ("checkpoint-a.safetensors", "checkpoint-b.safetensors")


class Run:
    """A context manager that marks the run as running, and then as finished, failed or killed.

    If the store is down, writes are queued and the work goes on. Reads, and leaving the block,
    wait for up to the tracker's `wait_seconds`.
    """

    def __init__(self, tracker: Tracker, id: str) -> None:
        self.tracker, self.id = tracker, id
        self._outbox, self._entered = Outbox(tracker), ExitStack()

    @classmethod
    def start(cls, tracker: Tracker, command: str, name: str, params: Mapping[str, Any]) -> "Run":
        from mlflow.entities import Param

        tags = {"pcpipe.command": command, "pcpipe.name": name, "mlflow.source.name": "pcpipe"}
        run = tracker.retry(
            lambda: tracker.client.create_run(
                tracker.experiment, tags=tags | tracker.nesting, run_name=f"{command} {name}"
            )
        )
        logged = [Param(key, text) for key, text in _as_params(params).items()]
        tracker.retry(lambda: tracker.client.log_batch(run.info.run_id, params=logged))
        return cls(tracker, run.info.run_id)

    @classmethod
    def find(cls, tracker: Tracker, run_id: str | None) -> "Run | None":
        """A run that is in this store and has not been deleted."""
        from mlflow.exceptions import MlflowException

        def look_up(run_id: str) -> Run | None:
            try:
                info = tracker.client.get_run(run_id).info
            except MlflowException as error:
                if error.get_http_status_code() >= 500:
                    raise
                return None
            return cls(tracker, info.run_id) if info.lifecycle_stage == "active" else None

        return tracker.retry(partial(look_up, run_id)) if run_id else None

    @classmethod
    def latest(cls, tracker: Tracker, command: str, name: str) -> "Run | None":
        """The newest run of a command on `name`, which `check_name` has passed."""
        tags = {"pcpipe.command": command, "pcpipe.name": name} | tracker.nesting
        wanted = " and ".join(f"tags.`{key}` = '{value}'" for key, value in tags.items())
        runs = tracker.retry(
            lambda: tracker.client.search_runs([tracker.experiment], wanted, max_results=1)
        )
        return cls(tracker, runs[0].info.run_id) if runs else None

    def __enter__(self) -> "Run":
        self._entered.enter_context(self._running())
        return self

    def __exit__(self, *error: Any) -> None:
        self._entered.__exit__(*error)

    @contextmanager
    def _running(self) -> Iterator[None]:
        client = self.tracker.client
        with terminable():
            try:
                self._outbox.send(partial(client.update_run, self.id, status="RUNNING"))
                yield
            except BaseException as error:
                status = "FAILED" if isinstance(error, Exception) else "KILLED"
                # A failure to record a failure must neither hide the first nor delay it.
                with suppress(PcpipeError), self.tracker.explained():
                    client.set_terminated(self.id, status)
                raise
            else:
                self.flush()  # Only a run with all its records counts as finished.
                self.tracker.retry(partial(client.set_terminated, self.id, "FINISHED"))
            finally:
                self._outbox.abandon()

    def flush(self) -> None:
        """Wait until the store has all that was written."""
        self._outbox.flush(self.tracker.wait_seconds)

    @property
    def is_behind(self) -> bool:
        """Whether writes are waiting for the store."""
        return not self._outbox.is_empty

    def _stored(self) -> Any:
        self.flush()
        return self.tracker.retry(partial(self.tracker.client.get_run, self.id))

    @property
    def is_finished(self) -> bool:
        return self._stored().info.status == "FINISHED"

    @property
    def params(self) -> dict[str, str]:
        return self._stored().data.params

    def changed_params(self, params: Mapping[str, Any]) -> list[str]:
        before = self.params
        changed = ((key, now) for key, now in _as_params(params).items() if before.get(key) != now)
        return [f"{key} was {before.get(key)} and is now {now}" for key, now in changed]

    def log(self, metrics: Mapping[str, float], step: int = 0) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        logged = [Metric(key, float(value), now, step) for key, value in metrics.items()]
        self._outbox.send(partial(self.tracker.client.log_batch, self.id, logged))

    def tag(self, tags: Mapping[str, str | None]) -> None:
        from mlflow.entities import RunTag

        logged = [RunTag(key, value) for key, value in tags.items() if value is not None]
        self._outbox.send(partial(self.tracker.client.log_batch, self.id, tags=logged))

    def link(self, runs: Mapping[str, str | None], report: str | None = None) -> None:
        """Tag the runs that this one used, by role, and link to them and its report."""
        known = {role: run for role, run in runs.items() if run}
        links = []
        if report:
            links.append(f"[**Open the report**]({self.page(part=f'/artifacts/{report}')})")
        links += [f"[The {role}'s run]({self.page(run)})" for role, run in known.items()]
        self.tag({f"pcpipe.{role}_run": run for role, run in known.items()})
        self.tag({_NOTE: " · ".join(links) or None})

    def announce(self, text: str, runs: Iterable[str | None]) -> None:
        """Link to this run from the pages of others, below whatever they say already."""
        plain = _MARKDOWN.sub(lambda match: f"&#{ord(match[0])};", text)
        line = f"- [{plain}]({self.page()})"

        def append(run_id: str) -> None:
            note = self.tracker.client.get_run(run_id).data.tags.get(_NOTE, "")
            if line not in note and len(note) + len(line) < NOTE_LENGTH:
                self.tracker.client.set_tag(run_id, _NOTE, f"{note}\n{line}".lstrip())

        for run_id in set(runs):
            if run_id and Run.find(self.tracker, run_id):
                self._outbox.send(partial(append, run_id))

    def page(self, run_id: str | None = None, part: str = "") -> str:
        """The address of this run, or of another, within MLflow's UI."""
        experiment = self.tracker.retry(lambda: self.tracker.experiment)
        return f"#/experiments/{experiment}/runs/{run_id or self.id}{part}?{ML_VIEW}"

    def log_input(self, location: str, fingerprint: str) -> None:
        from mlflow.entities import Dataset, DatasetInput

        name, source = location.rpartition("/")[2], json.dumps({"uri": location})
        dataset = DatasetInput(Dataset(name, fingerprint, "local", source))
        self.tag({"pcpipe.input": location, "pcpipe.input_fingerprint": fingerprint})
        self._outbox.send(partial(self.tracker.client.log_inputs, self.id, [dataset]))

    def attach(self, name: str, content: bytes) -> None:
        self._outbox.send(partial(self._upload, name, content))

    def keep(self, key: str, name: str, content: bytes) -> None:
        """Attach a file for `fetch`. A tag names it only once it is whole, so a kill is safe."""
        self._outbox.send(partial(self._upload, name, content, key))

    def fetch(self, key: str) -> bytes | None:
        if not (name := self._stored().data.tags.get(f"pcpipe.{key}")):
            return None
        with tempfile.TemporaryDirectory() as folder:
            artifacts = self.tracker.retry(partial(self.tracker.artifacts, self.id))
            download = partial(artifacts.download_artifacts, name, folder)
            return Path(self.tracker.retry(download)).read_bytes()

    def save_checkpoint(self, content: bytes) -> None:
        """Keep it as `checkpoint`. Of those made during an outage, only the newest is sent."""

        def upload() -> None:
            # Two files take turns, so that the last whole one is never written over.
            last = self.tracker.client.get_run(self.id).data.tags.get("pcpipe.checkpoint")
            name = next(name for name in _CHECKPOINTS if name != last)
            self._upload(name, content, "checkpoint")

        self._outbox.send(upload, replaces="checkpoint")

    def _upload(self, name: str, content: bytes, key: str | None = None) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(content)
            self.tracker.artifacts(self.id).log_artifact(f"{folder}/{name}")
        if key:
            self.tracker.client.set_tag(self.id, f"pcpipe.{key}", name)


class Outbox:
    """Writes at once while the store is up. In an outage a thread takes over, keeping the order.

    A write may be repeated, as an outage can swallow the answer to one that arrived.
    """

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._waiting: dict[Hashable, Write] = {}
        self._changed = threading.Condition()
        self._outage = StoreDown()
        self._refusal: PcpipeError | None = None

    @property
    def is_empty(self) -> bool:
        return not self._waiting

    def send(self, write: Write, replaces: Hashable = None) -> None:
        """Of the waiting writes with equal `replaces`, only the newest is kept."""
        key = object() if replaces is None else replaces
        with self._changed:
            if self._waiting:
                self._waiting.pop(key, None)
                self._waiting[key] = write
                return
            try:
                with self._tracker.explained():
                    write()
            except StoreDown as error:
                log.warning("MLflow does not answer. Going on, and keeping its records for later.")
                self._waiting, self._outage = {key: write}, error
                threading.Thread(target=self._catch_up, args=[self._waiting], daemon=True).start()

    def flush(self, seconds: float) -> None:
        """Wait until all is written. Raises if it is not in time, or if the store refused some."""
        with self._changed:
            if self._waiting and seconds:
                log.warning("Waiting up to %g s for MLflow.", seconds)
            if not self._changed.wait_for(lambda: not self._waiting, seconds):
                raise self._tracker.still_down(self._outage)
            refusal, self._refusal = self._refusal, None
        if refusal:
            raise refusal

    def abandon(self) -> None:
        """Drop the waiting writes, which could otherwise overwrite a resumed run's records."""
        with self._changed:
            self._waiting.clear()

    def _catch_up(self, waiting: dict[Hashable, Write]) -> None:
        while True:
            with self._changed:
                if not waiting:
                    return
                key, write = next(iter(waiting.items()))
            try:
                with self._tracker.explained():
                    write()
            except StoreDown as error:
                self._outage = error
                time.sleep(RETRY_SECONDS)
                continue
            except PcpipeError as error:
                self._refusal = error
            with self._changed:
                if waiting.get(key) is write:
                    del waiting[key]
                if not waiting:
                    log.info("MLflow answers again, and has caught up.")
                    self._changed.notify_all()
                    return


def metric_name(text: str) -> str:
    """MLflow takes only some characters in a metric's name."""
    return re.sub(r"[^\w-]", "_", text)[-100:]


def _as_params(params: Mapping[str, Any]) -> dict[str, str]:
    """Write each value as text that `--set` would take."""
    return {
        key: ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        for key, value in params.items()
    }
