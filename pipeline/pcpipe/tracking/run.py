"""One MLflow run, whose writes wait in an outbox while the store is down."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pcpipe.errors import PcpipeError, terminable
from pcpipe.tracking.links import USES, active_run, describe, having, link_from_used, link_to_used
from pcpipe.tracking.metrics import FLATTERY, Point, at_step
from pcpipe.tracking.outbox import Outbox, Write
from pcpipe.tracking.pages import NOTE, NOTE_LENGTH, Pages, described, link, plain
from pcpipe.tracking.tracker import Tracker, now

NAME_LENGTH = 200  # MLflow takes 250, and a name may yet be marked.
_FLATTERED = "* {} (flattered)"  # The table of runs cuts off the end of a name.
_CHECKPOINTS = ("checkpoint-a.safetensors", "checkpoint-b.safetensors")


class Run:
    """A context manager that marks the run as running, and then as finished, failed or killed.

    If the store is down, writes are queued and the work goes on. Reads, and leaving the block,
    wait for up to the tracker's `wait_seconds`.
    """

    def __init__(self, tracker: Tracker, id: str) -> None:
        self.tracker, self.id = tracker, id
        self._outbox, self._entered = Outbox(tracker), ExitStack()
        self._used: list[str] = []
        self._nested: dict[str, str] = {}
        self._shown: dict[str, str] = {}

    @classmethod
    def start(
        cls,
        tracker: Tracker,
        command: str,
        name: str,
        params: Mapping[str, Any],
        title: str | None = None,
    ) -> "Run":
        """`latest` finds it again by `name`. People see the command, and then `title` or `name`."""
        from mlflow.entities import Param

        tags = _tags(command, name) | tracker.nesting
        shown = _run_name(command, title or name)
        run = tracker.retry(
            lambda: tracker.client.create_run(tracker.experiment, tracker.work_began, tags, shown)
        )
        logged = [Param(key, text) for key, text in _as_params(params).items()]
        tracker.retry(lambda: tracker.client.log_batch(run.info.run_id, params=logged))
        return cls(tracker, run.info.run_id)

    @classmethod
    def find(cls, tracker: Tracker, run_id: str | None) -> "Run | None":
        """A run that is in this store and has not been deleted."""
        found = tracker.retry(partial(active_run, tracker, run_id)) if run_id else None
        return cls(tracker, found.info.run_id) if found else None

    @classmethod
    def latest(cls, tracker: Tracker, command: str, name: str) -> "Run | None":
        """The newest run of a command on `name`, which `check_name` has passed."""
        wanted = having({"pcpipe.command": command, "pcpipe.name": name} | tracker.nesting)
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
                self.send(partial(client.update_run, self.id, status="RUNNING"))
                yield
            except BaseException as error:
                status = "FAILED" if isinstance(error, Exception) else "KILLED"
                # A failure to record a failure must neither hide the first nor delay it.
                with suppress(PcpipeError), self.tracker.explained():
                    client.set_terminated(self.id, status)
                raise
            else:
                for used in self._used:
                    self.send(partial(link_from_used, self.tracker, self.id, used))
                self.flush()  # Only a run with all its records counts as finished.
                self.tracker.retry(partial(client.set_terminated, self.id, "FINISHED"))
            finally:
                self._outbox.abandon()
                self.tracker.work_began = now()

    def send(self, write: Write) -> None:
        """Write now or, in an outage, later and in order."""
        self._outbox.send(write)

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

    def changed_params(
        self, params: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
    ) -> list[str]:
        """A run of an earlier release lacks newer settings, and behaved as their `defaults` do."""
        before = _as_params(defaults or {}) | self.params
        changed = ((key, now) for key, now in _as_params(params).items() if before.get(key) != now)
        return [f"{key} was {before.get(key)} and is now {now}" for key, now in changed]

    def log(self, metrics: Mapping[str, float], step: int = 0) -> None:
        self.log_points(at_step(metrics, step))

    def log_points(self, points: Iterable[Point]) -> None:
        self.send(partial(self.tracker.client.log_batch, self.id, _metrics(points)))

    def tag(self, tags: Mapping[str, str | None]) -> None:
        from mlflow.entities import RunTag

        if logged := [RunTag(key, value) for key, value in tags.items() if value is not None]:
            self.send(partial(self.tracker.client.log_batch, self.id, tags=logged))

    def rename(self, title: str) -> None:
        """Change what follows the command in the run's name."""

        def write() -> None:
            data = self.tracker.client.get_run(self.id).data
            name = _run_name(data.tags["pcpipe.command"], title)
            name = _FLATTERED.format(name) if data.metrics.get("flattered") else name
            self.tracker.client.update_run(self.id, name=name)

        self.send(write)

    def log_nested(
        self,
        name: str,
        points: Iterable[Point],
        marks: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        """Log to a run below this one, as MLflow draws a line for each run in a metric's chart."""
        from mlflow.entities import Param, RunTag

        client, metrics = self.tracker.client, _metrics([*points, *_flag(marks)])
        logged = [Param(key, text) for key, text in _as_params(params or {}).items()]
        note = described("", "Flattered", [plain(FLATTERY[mark]) for mark in marks or ""])

        def write() -> None:
            run_id = self._nested_run(name, _FLATTERED.format(name) if marks else name)
            client.log_batch(run_id, metrics, logged, [RunTag(NOTE, note)] if note else [])
            client.set_terminated(run_id)  # After each write, so that a kill leaves none running.

        self.send(write)

    def _nested_run(self, name: str, shown: str) -> str:
        client, experiment = self.tracker.client, self.tracker.experiment
        if name not in self._nested:  # An earlier attempt may have made it.
            below = client.search_runs([experiment], having({"mlflow.parentRunId": self.id}))
            self._nested |= {run.data.tags.get("pcpipe.name", ""): run.info.run_id for run in below}
        if name not in self._nested:
            tags = _tags("scores", name) | {"mlflow.parentRunId": self.id}
            # It starts just before this one, which thus stays the store's newest run.
            began = client.get_run(self.id).info.start_time - 1
            made = client.create_run(experiment, began, tags, _shortened(shown))
            self._nested[name] = made.info.run_id
        return self._nested[name]

    def show_chart(self, text: str, metric: str, with_own: bool = False) -> None:
        """Link to a chart of the nested runs, and perhaps of this one too."""
        own = [self.id] if with_own else []
        self._show(text, lambda: self.pages.chart([*own, *self._nested.values()], metric))

    def show_comparison(self, text: str) -> None:
        """Link to a table of the nested runs' metrics."""
        self._show(text, lambda: self.pages.comparison([*self._nested.values()]))

    def show_report(self, name: str) -> None:
        """Link to a page that has been attached. Writes keep their order, so it is there first."""
        self._show("Open the report", lambda: self.pages.run(self.id, name))

    def _show(self, text: str, address: Callable[[], str]) -> None:
        """In an outage a nested run has no id, and so no address, until the store is back."""

        def write() -> None:
            if (found := link(text, address())) != self._shown.get(text):
                describe(self.tracker, self.id, "See", [*(self._shown | {text: found}).values()])
                self._shown[text] = found

        self.send(write)

    def remark(self, notes: Sequence[str]) -> None:
        """Record what a reader of the metrics must know. The description has no room for it."""
        self.tag({"pcpipe.notes": " ".join(notes)[:NOTE_LENGTH] or None})

    def caution(self, flattery: Sequence[str]) -> None:
        """Say in the description, in a few words each, which scores are flattered and by what."""
        if flattery:
            self.send(
                partial(describe, self.tracker, self.id, "Flattered", list(map(plain, flattery)))
            )

    def mark(self, marks: str) -> None:
        """Record the `FLATTERY` of all the run's scores in a metric, its name and description."""

        def rename() -> None:
            name = self.tracker.client.get_run(self.id).info.run_name or ""
            if not name.endswith(_FLATTERED.partition("{}")[2]):
                self.tracker.client.update_run(self.id, name=_FLATTERED.format(name))

        self.log_points(_flag(marks))
        self.caution([FLATTERY[mark] for mark in marks])
        if marks:
            self.send(rename)

    def link(self, runs: Mapping[str, str | None], others: Iterable[str | None] = ()) -> None:
        """Link to the runs that this one uses, some by role. Once it finishes, they link back."""
        self._used = list(dict.fromkeys(filter(None, [*runs.values(), *others])))
        if self._used:
            by_role = {f"pcpipe.{role}_run": run for role, run in runs.items()}
            self.tag(by_role | {USES: ",".join(self._used)})
            self.send(partial(link_to_used, self.tracker, self.id, self._used))

    @cached_property
    def pages(self) -> Pages:
        return Pages(self.tracker.retry(lambda: self.tracker.experiment))

    def log_input(self, location: str, fingerprint: str) -> None:
        from mlflow.entities import Dataset, DatasetInput

        name, source = location.rpartition("/")[2], json.dumps({"uri": location})
        dataset = DatasetInput(Dataset(name, fingerprint, "local", source))
        self.tag({"pcpipe.input": location, "pcpipe.input_fingerprint": fingerprint})
        self.send(partial(self.tracker.client.log_inputs, self.id, [dataset]))

    def attach(self, name: str, content: bytes) -> None:
        self.send(partial(self._upload, name, content))

    def keep(self, key: str, name: str, content: bytes) -> None:
        """Attach a file for `fetch`. A tag names it only once it is whole, so a kill is safe."""
        self.send(partial(self._upload, name, content, key))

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


def _tags(command: str, name: str) -> dict[str, str]:
    return {"pcpipe.command": command, "pcpipe.name": name, "mlflow.source.name": "pcpipe"}


def _run_name(command: str, title: str) -> str:
    """The table of runs shows only the start of a name, so `train-sampler` is cut to `train`."""
    return _shortened(f"{command.partition('-')[0]} {title}")


def _shortened(name: str) -> str:
    return name if len(name) <= NAME_LENGTH else f"{name[:100]}…{name[-99:]}"


def _flag(marks: str | None) -> list[Point]:
    return [] if marks is None else at_step({"flattered": bool(marks)})


def _metrics(points: Iterable[Point]) -> list[Any]:
    from mlflow.entities import Metric

    time = now()
    return [Metric(name, float(value), time, step) for name, value, step in points]


def _as_params(params: Mapping[str, Any]) -> dict[str, str]:
    """Write each value as text that `--set` would take."""
    return {
        key: ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        for key, value in params.items()
    }
