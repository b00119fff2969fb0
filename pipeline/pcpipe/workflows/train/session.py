"""One training run: started or resumed, followed into MLflow, and registered."""

import hashlib
from contextlib import closing
from dataclasses import asdict, dataclass, field, fields
from itertools import chain
from typing import Any

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config import ReadOptions, SamplerConfig, TaskConfig
from pcpipe.config.data import ReadFlags
from pcpipe.config.loading import validate
from pcpipe.config.networks import SceneNetConfig
from pcpipe.corpus import Corpus
from pcpipe.corpus.batches import kind_of, mapped, usable
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.labels import Labelling
from pcpipe.models.card import Card, ModelFile, TrainingData
from pcpipe.models.loading import find_device
from pcpipe.models.point_labels import refuse_other_labels
from pcpipe.runtime.trainers import Trainers
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.tasks.scenes import are_scenes, refuse_scenes
from pcpipe.tracking import Model, Run, Tracker
from pcpipe.tracking.metrics import at_step
from pcpipe.tracking.rescue import register_or_rescue
from pcpipe.training.job import Loaded, TrainingJob
from pcpipe.training.loop import Epoch
from pcpipe.workflows.arguments import PathLike, given
from pcpipe.workflows.progress import bar, log, report_rejects

LINKED_CHARTS = 4  # A run's description has little room. MLflow can draw the others too.


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus
    """Only what is trained and validated on."""
    data: TrainingData
    has_splits: bool
    probe: list[Cloud]
    sampling: dict[str, Any] | None = None
    """If the corpus is a dataset, the `sampler` and `res` that made its clouds."""
    samplers: dict[str, ModelFile] = field(default_factory=dict)
    """For a segmenter of scenes, the trained samplers that it learns with, by name."""
    _sizes: dict[int, int] = field(default_factory=dict)

    @classmethod
    def open(
        cls, path: PathLike, reading: ReadFlags, points: int, allow_leak: bool = False
    ) -> "Inputs":
        options = given(mesh_points=max(points, ReadOptions.mesh_points), **reading)
        whole = Corpus.open(path, validate(ReadOptions, options))
        sampling = _sampling_of(whole, allow_leak)
        training_split = whole.training_split
        corpus = whole.only(training_split, "val")
        if training_split is not None and None in whole.splits:
            log.warning("Leaving out %d files that are in no split.", len(whole.only(None).sources))
        probe = corpus.probe()
        data = TrainingData(fingerprint=whole.fingerprint(), kind=kind_of(probe))
        return cls(corpus, data, whole.splits != {None}, probe, sampling)

    def most_points(self, limit: int) -> int:
        """The size of the largest cloud, up to `limit`. Reading stops at one that reaches it."""
        if limit not in self._sizes:
            largest = 2
            for item in chain(self.probe, usable(self.corpus.read())):
                if isinstance(item, Cloud):
                    largest = max(largest, len(item.xyz))
                if largest >= limit:
                    break
            self._sizes[limit] = min(largest, limit)
        return self._sizes[limit]

    @property
    def has_classes(self) -> bool:
        """Whether there are two or more classes. Numeric labels without names count as many."""
        is_labelled = any(cloud.category is not None for cloud in self.probe)
        return is_labelled and len(self.corpus.reader.classes) != 1

    @property
    def has_point_labels(self) -> bool:
        return any(
            isinstance(each, Cloud) and each.classes() is not None for each in mapped(self.probe)
        )

    @property
    def wants_scene_network(self) -> bool:
        """Whether they are scenes without classes, or the user has said how to read point labels.

        Folders of scans may be classes to tell apart, or only places.
        """
        options = self.corpus.reader.options
        is_told = bool(options.labels or options.label_map or options.ignore)
        if are_scenes(self.probe):
            return is_told or not self.has_classes
        return is_told and not self.has_classes

    def scene_sampling(self, config: TaskConfig | SamplerConfig) -> dict[str, Any] | None:
        """How `predict` must thin a raw scene, for a network that is trained on these."""
        if not isinstance(config, SceneNetConfig):
            return None
        sampling: dict[str, Any] = {"sampler": config.samplers[0], "res": config.levels[-1]}
        if "100%" in config.levels:
            sampling["res"] = "100%"
        # What a count keeps depends on the size of the tiles that it is taken from.
        options = self.corpus.reader.options
        if options.tile and isinstance(sampling["res"], int):
            sampling |= {"tile": options.tile, "overlap": options.overlap}
        return self.sampling or sampling

    def check_point_labels(self, task: Card) -> None:
        """Refuse labels that a frozen segmenter knows in part. With none, it is imitated."""
        attribute = task.task_config().part_labels
        found = (cloud.point_labels(attribute) for cloud in self.probe)
        if any(own is not None and np.isin(own, task.parts[-1]).any() for own in found):
            refuse_other_labels(task, self.probe)
            refuse_scenes(self.probe, attribute)


def _sampling_of(corpus: Corpus, allow_leak: bool) -> dict[str, Any] | None:
    """How a dataset was sampled. One whose points give the answers away is refused."""
    root = corpus.reader.root
    dataset = StoredDataset(root) if corpus.sources[0].is_dataset else None
    reveals_labels = dataset.manifest.reveals_labels if dataset else corpus.is_revealing_export
    if reveals_labels and not allow_leak:
        raise UsageError(
            f"{root} was sampled by `labels` or `guided`, so where its points lie gives their "
            "labels away, and a network would learn that; sample with `density`, or pass "
            "--allow-leak"
        )
    if corpus.is_guided and not allow_leak:
        raise UsageError(
            f"{root} was sampled by `guided`, which writes one network's answers into the points, "
            "so a network trained on it does badly on other clouds; sample with `critical` or "
            "`fps`, or pass --allow-leak"
        )
    if dataset is None:
        return None
    made = dataset.manifest.settings
    cut = {name: own for name in ("tile", "overlap", "max_points") if (own := getattr(made, name))}
    return {"sampler": dataset.manifest.sampler.name, "res": dataset.level().value} | cut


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
        inputs = self.inputs
        command = "train-sampler" if isinstance(config, SamplerConfig) else "train-task"
        if self.trainers.is_inline:
            find_device(self.device)
        task_name = task.name if task else None
        params = {"architecture": architecture, **asdict(config)}
        params |= given(task=task_name, data_fingerprint=inputs.data.fingerprint)
        if (labelling := inputs.corpus.reader.options.labelling) != Labelling():
            # A label map is too long for a parameter, and a resumed run needs only to compare it.
            described = repr((labelling, inputs.corpus.reader.options.tile)).encode()
            params["labelling_hash"] = hashlib.sha256(described).hexdigest()[:16]
        run = self.interrupted(command, name)
        defaults = {each.name: each.default for each in fields(config)}
        if run and (changes := run.changed_params(params, defaults)):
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
            task=task.file if task else None,
            task_name=task_name,
            checkpoint=run.fetch("checkpoint"),
            sampling=inputs.scene_sampling(config),
            samplers=inputs.samplers,
        )
        with run:
            run.log_input(str(inputs.corpus.reader.root), inputs.data.fingerprint)
            run.link({"task": task.run_id if task else None})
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
            if not loaded.is_validated_apart:
                run.mark("†")
            elif job.task:
                run.caution(["validation scores, by the network that trains the sampler"])
            with bar(name, job.config.epochs, "epochs", loaded.epochs_done) as progress:
                while not isinstance(event := next(events), ModelFile):
                    if isinstance(event, Epoch):  # Restarted workers say again what they loaded.
                        _log_epoch(run, event)
                        run.save_checkpoint(event.checkpoint)
                        if (score := event.metrics.get("validation/score")) is not None:
                            progress.set_postfix(validation=f"{score:.4g}", refresh=False)
                        progress.update()
        return event, len(loaded.rejects)


def _log_epoch(run: Run, epoch: Epoch) -> None:
    """A baseline's scores also go to a nested run, under the model's names, to share its charts."""
    run.log(epoch.metrics, epoch.number)
    charted: dict[str, str] = {}
    for baseline in BUILT_IN:
        start = f"validation/{baseline}_"
        scores = {
            name.replace(start, "validation/"): value
            for name, value in epoch.metrics.items()
            if name.startswith(start)
        }
        if scores:
            run.log_nested(f"{baseline}, as a baseline", at_step(scores, epoch.number))
            charted |= {name.rpartition("_")[2]: name for name in scores}
    for level, name in list(charted.items())[:LINKED_CHARTS]:
        run.show_chart(f"Chart at {level}" if level[0].isdigit() else "Chart", name, with_own=True)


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
    if not loaded.is_validated_apart:
        log.warning(
            "The clouds are all one sequence or scan, so they also choose the best epoch, and the "
            "validation score flatters; add a `val` split from another place."
        )
    group = f", with {workers} workers" if workers > 1 else ""
    log.info(
        f"Training on {loaded.training:,} clouds, and validating on {loaded.validation:,}{group}."
    )
