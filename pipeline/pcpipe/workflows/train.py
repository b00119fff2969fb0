"""`train-task` and `train-sampler`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from pcpipe.config import METHODS, NETWORKS, ReadOptions, SamplerConfig, TaskConfig
from pcpipe.corpus import Corpus
from pcpipe.corpus.stacks import kind_of
from pcpipe.errors import UsageError
from pcpipe.model_file import ModelFile, TrainingData
from pcpipe.models import find_device
from pcpipe.runtime import Runtime
from pcpipe.settings import resolve, validate
from pcpipe.tracking import Model, Run, Tracker, check_name, find_model, register
from pcpipe.training.job import Loaded, TrainingJob, run_training
from pcpipe.training.loop import Epoch
from pcpipe.workflows.arguments import (
    DEFAULT_SAMPLER,
    PathLike,
    Resolutions,
    given,
    lasting_tracker,
)
from pcpipe.workflows.progress import bar, log, report_rejects


@dataclass(frozen=True)
class Trained:
    model: str
    """`NAME:VERSION` in the registry."""
    run_id: str
    best_epoch: int
    validation_score: float
    rejected: int


def train_task(
    data: PathLike,
    net: str = "pointnet",
    name: str | None = None,
    *,
    epochs: int | None = None,
    seed: int | None = None,
    preset: str | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Sequence[str] | None = None,
    resume: bool = False,
    device: str = "auto",
    workers: int = 1,
    address: str | None = None,
    tracking_uri: str | None = None,
) -> Trained:
    """Train a task network on a corpus's training split, and register it as `name` or `net`."""
    overrides = dict(settings or {}) | given(epochs=epochs, seed=seed)
    resolved = resolve(NETWORKS, net, preset, config, overrides)
    tracker = lasting_tracker(tracking_uri)
    check_name(tracker, name or net, "task")
    inputs = _Inputs.open(data, columns, resolved.points)
    with _runtime(address, workers, device) as runtime:
        return _Session(tracker, runtime, inputs, device, resume).train(name or net, net, resolved)


def train_sampler(
    data: PathLike,
    task: PathLike | None = None,
    method: str = "pcdnet",
    name: str = DEFAULT_SAMPLER,
    *,
    res: Resolutions | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    preset: str | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Sequence[str] | None = None,
    resume: bool = False,
    device: str = "auto",
    workers: int = 1,
    address: str | None = None,
    tracking_uri: str | None = None,
) -> Trained:
    """Train a sampler against a frozen task network, and register it as `name`.

    Without `task`, a PointNet is trained first, for the same `epochs`, as `<name>-task`.
    """
    overrides = dict(settings or {}) | given(res=res, epochs=epochs, seed=seed)
    resolved = resolve(METHODS, method, preset, config, overrides)
    tracker = lasting_tracker(tracking_uri)
    check_name(tracker, name, "sampler")
    network = None if task is None else find_model(tracker, task, "task")
    inputs = _Inputs.open(data, columns, resolved.points)
    resolved = _fit_resolutions(resolved, min(resolved.points, inputs.largest), "res" in overrides)
    if network is None:
        check_name(tracker, f"{name}-task", "task")
    with _runtime(address, workers, device) as runtime:
        session = _Session(tracker, runtime, inputs, device, resume)
        if network is None:
            network = find_model(tracker, session.default_task(name, resolved, epochs), "task")
        return session.train(name, method, resolved, network)


def _runtime(address: str | None, workers: int, device: str) -> Runtime:
    if workers != 1:
        raise UsageError("training runs on one worker, with all of its cores; leave out --workers")
    return Runtime(address, None, device)


def _fit_resolutions(config: SamplerConfig, points: int, is_explicit: bool) -> SamplerConfig:
    fitting = tuple(size for size in config.res if size < points)
    if not fitting or (is_explicit and fitting != config.res):
        raise UsageError(
            f"cannot train to pick {config.res[-1]} of {points} points; lower --res or, if the "
            "clouds have more, raise `points` with --set"
        )
    return replace(config, res=fitting)


@dataclass(frozen=True)
class _Inputs:
    corpus: Corpus
    data: TrainingData
    has_splits: bool
    largest: int
    """Points in the largest of a few clouds."""

    @classmethod
    def open(cls, path: PathLike, columns: Sequence[str] | None, points: int) -> "_Inputs":
        mesh_points = max(points, ReadOptions.mesh_points)
        whole = Corpus.open(
            path, validate(ReadOptions, given(columns=columns, mesh_points=mesh_points))
        )
        has_splits = whole.splits != {None}
        has_only_test_split = "train" not in whole.splits and None in whole.splits
        corpus = whole.only(None if has_only_test_split else "train", "val")
        probe = corpus.probe()
        if all(cloud.category is None for cloud in probe):
            raise UsageError(
                f"{path} has no class labels; put the files in a folder for each class, or list "
                "them in a CSV of path, label and split"
            )
        data = TrainingData(
            location=str(whole.reader.root), fingerprint=whole.fingerprint(), kind=kind_of(probe)
        )
        return cls(corpus, data, has_splits, max(2, *(len(cloud.xyz) for cloud in probe)))


@dataclass(frozen=True)
class _Session:
    tracker: Tracker
    runtime: Runtime
    inputs: _Inputs
    device: str
    resume: bool

    def default_task(self, sampler: str, config: SamplerConfig, epochs: int | None) -> str:
        interrupted = self._interrupted("train-sampler", sampler)
        if interrupted:
            return interrupted.params["task"]
        name, net = f"{sampler}-task", "pointnet"
        log.info("No --task given, so first training a %s classifier as %r.", net, name)
        overrides = given(epochs=epochs, seed=config.seed, points=config.points)
        return self.train(name, net, resolve(NETWORKS, net, None, None, overrides)).model

    def train(
        self,
        name: str,
        architecture: str,
        config: TaskConfig | SamplerConfig,
        task: Model | None = None,
    ) -> Trained:
        inputs, command = self.inputs, "train-sampler" if task else "train-task"
        if not self.runtime.has_address:
            find_device(self.device)
        config = replace(config, points=min(config.points, inputs.largest))
        params = {"architecture": architecture, **asdict(config)}
        params |= given(task=task and task.name, data_fingerprint=inputs.data.fingerprint)
        run = self._interrupted(command, name)
        if run and (changes := run.changed_params(params)):
            raise UsageError(
                f"cannot resume: {'; '.join(changes)}. Repeat the interrupted command, or leave "
                "out --resume"
            )
        if self.resume and not run:
            log.info("No run of %r was interrupted, so starting from the first epoch.", name)
        run = run or self.tracker.start(command, name, params)
        job = TrainingJob(
            architecture=architecture,
            config=config,
            corpus=inputs.corpus,
            data=inputs.data,
            hold_out_test=not inputs.has_splits,
            device=self.device,
            task=task and task.file,
            task_name=task and task.name,
            checkpoint=run.load_checkpoint(),
        )
        with run:
            run.log_input(inputs.data.location, inputs.data.fingerprint)
            run.link({"task": task and task.run_id})
            file, rejected = self._follow(job, run, name)
            card = file.card
            run.log({"best_epoch": card.best_epoch, "best_validation_score": card.validation_score})
            model = register(run, name, file)
        return Trained(model.name, run.id, card.best_epoch, card.validation_score, rejected)

    def _interrupted(self, command: str, name: str) -> Run | None:
        run = self.tracker.latest(command, name) if self.resume else None
        return run if run and not run.is_finished else None

    def _follow(self, job: TrainingJob, run: Run, name: str) -> tuple[ModelFile, int]:
        """Record each epoch as it arrives. Return the model, and how many inputs were rejected."""
        events = self.runtime.stream(run_training, job)
        loaded = next(events)
        assert isinstance(loaded, Loaded)
        report_rejects(loaded.rejects)
        if loaded.unlabelled:
            log.warning("Leaving out %s clouds without a known class.", f"{loaded.unlabelled:,}")
        log.info(
            f"Training on {loaded.training:,} clouds, and validating on {loaded.validation:,}."
        )
        with bar(name, job.config.epochs, "epochs", loaded.epochs_done) as progress:
            while isinstance(event := next(events), Epoch):
                run.log(event.metrics, event.number)
                run.save_checkpoint(event.number, event.checkpoint)
                progress.set_postfix(
                    validation=f"{event.metrics['validation/score']:.3f}", refresh=False
                )
                progress.update()
        assert isinstance(event, ModelFile)
        return event, len(loaded.rejects)
