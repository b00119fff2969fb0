"""One training run: started or resumed, followed into MLflow, and registered."""

from contextlib import closing
from dataclasses import asdict, dataclass

from pcpipe.config import SamplerConfig, TaskConfig
from pcpipe.errors import UsageError
from pcpipe.model_file import ModelFile
from pcpipe.models import find_device
from pcpipe.runtime.trainers import Trainers
from pcpipe.tracking import Model, Run, Tracker
from pcpipe.tracking.rescue import register_or_rescue
from pcpipe.training.job import Loaded, TrainingJob
from pcpipe.training.loop import Epoch
from pcpipe.workflows.arguments import given
from pcpipe.workflows.progress import bar, log, report_rejects
from pcpipe.workflows.train_inputs import Inputs


@dataclass(frozen=True)
class Trained:
    model: str
    """`NAME:VERSION` in the registry."""
    run_id: str
    best_epoch: int
    validation_metric: str
    validation_score: float
    rejected: int


@dataclass(frozen=True)
class Session:
    tracker: Tracker
    trainers: Trainers
    inputs: Inputs
    device: str
    resume: bool

    def train(
        self,
        name: str,
        architecture: str,
        config: TaskConfig | SamplerConfig,
        task: Model | None = None,
    ) -> Trained:
        inputs, command = self.inputs, "train-sampler" if task else "train-task"
        if self.trainers.is_inline:
            find_device(self.device)
        params = {"architecture": architecture, **asdict(config)}
        params |= given(task=task and task.name, data_fingerprint=inputs.data.fingerprint)
        run = self.interrupted(command, name)
        if run and (changes := run.changed_params(params)):
            raise UsageError(
                f"cannot resume: {'; '.join(changes)}. Repeat the interrupted command, or leave "
                "out --resume"
            )
        if self.resume and not run:
            log.info("No run of %r was interrupted, so starting from the first epoch.", name)
        run = run or Run.start(self.tracker, command, name, params)
        job = TrainingJob(
            architecture=architecture,
            config=config,
            corpus=inputs.corpus,
            data=inputs.data,
            hold_out_test=not inputs.has_splits,
            device=self.device,
            task=task and task.file,
            task_name=task and task.name,
            checkpoint=run.fetch("checkpoint"),
        )
        with run:
            run.log_input(str(inputs.corpus.reader.root), inputs.data.fingerprint)
            run.link({"task": task and task.run_id})
            file, rejected = self._follow(job, run, name)
            card = file.card
            run.log({"best_epoch": card.best_epoch, "best_validation_score": card.validation_score})
            model = register_or_rescue(run, name, file)
        return Trained(
            model.name,
            run.id,
            card.best_epoch,
            card.validation_metric,
            card.validation_score,
            rejected,
        )

    def interrupted(self, command: str, name: str) -> Run | None:
        run = Run.latest(self.tracker, command, name) if self.resume else None
        return run if run and not run.is_finished else None

    def _follow(self, job: TrainingJob, run: Run, name: str) -> tuple[ModelFile, int]:
        """Record each epoch as it arrives. Return the model, and how many inputs were rejected."""
        with closing(self.trainers.run(job)) as events:
            loaded = next(events)
            assert isinstance(loaded, Loaded)
            _announce(loaded, self.trainers.workers)
            with bar(name, job.config.epochs, "epochs", loaded.epochs_done) as progress:
                while not isinstance(event := next(events), ModelFile):
                    if isinstance(event, Epoch):  # Restarted workers say again what they loaded.
                        run.log(event.metrics, event.number)
                        run.save_checkpoint(event.checkpoint)
                        score = event.metrics["validation/score"]
                        progress.set_postfix(validation=f"{score:.4g}", refresh=False)
                        progress.update()
        return event, len(loaded.rejects)


def _announce(loaded: Loaded, workers: int) -> None:
    report_rejects(loaded.rejects)
    if loaded.unlabelled:
        log.warning(
            f"Leaving out {loaded.unlabelled:,} clouds without the labels that the task needs."
        )
    if loaded.is_imitating:
        log.info(
            "The clouds lack labels that the task network knows, so training by distillation "
            "alone, and validating by agreement with its predictions on the full clouds."
        )
    team = f", with {workers} workers" if workers > 1 else ""
    log.info(
        f"Training on {loaded.training:,} clouds, and validating on {loaded.validation:,}{team}."
    )
