"""A whole training run as one function, which is the same inline and on a Ray worker."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import NamedTuple

import safetensors.torch
import torch

from pcpipe.cloud import Reject
from pcpipe.config import SamplerConfig, TaskConfig
from pcpipe.corpus import Corpus
from pcpipe.errors import InputError, UsageError
from pcpipe.models import loading
from pcpipe.models.card import Card, ModelFile, TrainingData
from pcpipe.models.job import with_attributes
from pcpipe.tasks.task import KINDS, Task
from pcpipe.training.checkpoint import Checkpoint
from pcpipe.training.data import LoadedExamples, load_examples
from pcpipe.training.distributed import SINGLE_PROCESS, ProcessGroup
from pcpipe.training.imitation import label_by_network
from pcpipe.training.loop import Epoch, train
from pcpipe.training.modules import SamplerModule, TaskModule, TrainingModule, new_module


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    architecture: str
    config: TaskConfig | SamplerConfig
    corpus: Corpus
    """Only the sources to train and validate on."""
    data: TrainingData
    hold_out_test: bool
    device: str
    task: ModelFile | None = None
    task_name: str | None = None
    checkpoint: bytes | None = None


class Loaded(NamedTuple):
    training: int
    validation: int
    unlabelled: int
    is_imitating: bool
    rejects: list[Reject]
    epochs_done: int


Event = Loaded | Epoch | ModelFile


def run_training(job: TrainingJob, group: ProcessGroup = SINGLE_PROCESS) -> Iterator[Event]:
    """Yield what was read, then each epoch, then the model of the best one."""
    config, device = job.config, loading.find_device(job.device)
    task = loading.load_task(job.task, job.device) if job.task else None
    task_config = task.config if task else config
    assert isinstance(task_config, TaskConfig)
    data = load_examples(
        with_attributes(job.corpus.read(), [job.task] if job.task else []),
        config,
        task_config,
        device,
        classes=task.classes if task else job.corpus.reader.classes,
        add_classes=task is None,
        hold_out_test=job.hold_out_test,
        known_parts=task.parts[-1] if task and task.parts else (),
        group=group,
        task_data=job.task.card.data if job.task else None,
    )
    _check_workers(data, group)
    checkpoint = Checkpoint.from_bytes(job.checkpoint) if job.checkpoint else Checkpoint()
    sizes = len(data.training), len(data.validation), data.unlabelled
    yield Loaded(*sizes, data.training.is_imitated, data.rejects, checkpoint.epoch)

    torch.manual_seed(config.seed)
    if task and isinstance(config, SamplerConfig):
        module = _sampler_module(job.architecture, config, task, data)
    else:
        network = loading.new_network(job.architecture, task_config, data.classes, data.parts)
        module = new_module(network, task_config, data.parts, data.validation)
    yield from train(module, data.training, config, checkpoint)

    card = Card(
        role="sampler" if task else "task",
        architecture=job.architecture,
        settings=asdict(config),
        data=_record(job, data),
        classes=[] if task else data.classes,
        parts=[] if task else data.parts,
        task=job.task_name,
        task_identity=job.task.identity if job.task else None,
        best_epoch=checkpoint.best_epoch,
        validation_metric=module.metric.name,
        validation_score=checkpoint.best_score,
    )
    yield ModelFile(card, safetensors.torch.save(checkpoint.best))


def _record(job: TrainingJob, data: LoadedExamples) -> TrainingData:
    """A sampler learns from its task network, and so from every cloud that the network saw."""
    trained, selected = data.trained, data.selected
    earlier = job.task.card.data if job.task else None
    if earlier and earlier.trained and earlier.selected:
        trained, selected = trained | earlier.trained, selected | earlier.selected
    return replace(job.data, trained=trained, selected=selected)


def _check_workers(data: LoadedExamples, group: ProcessGroup) -> None:
    counts = group.gather((len(data.training), len(data.validation), data.rejects[:1]))
    if any(count[:2] != counts[0][:2] for count in counts):
        first = next((reject for *_, rejects in counts for reject in rejects), None)
        cause = f" ({first})" if first else ""
        raise InputError(f"the workers read different clouds{cause}; all must see the same --data")
    if len(data.training) < group.size:
        raise UsageError(f"{len(data.training)} training clouds are too few; lower --workers")


def _sampler_module(
    method: str, config: SamplerConfig, task: Task, data: LoadedExamples
) -> TrainingModule:
    sampler = loading.new_sampler(method, config).to(data.training.device)
    kind, frozen = KINDS[task.config.kind], task.network
    if sampler.inside is not None:
        # The backbone's own loss and augmentation, as when it was trained.
        objective = kind(task.parts, task.config.label_smoothing)
    else:
        squared, margin = config.squared_chamfer, config.distillation_margin
        objective = kind(task.parts, squared=squared, margin=margin)
    if data.training.is_imitated:
        for examples in (data.training, data.validation):
            label_by_network(examples, frozen, objective)
    if sampler.inside is not None:
        predict = partial(frozen.predict, sampling=sampler.inside)
        return TaskModule(sampler, predict, objective, task.config, data.validation, frozen.predict)
    return SamplerModule(sampler, frozen, objective, config, data.training, data.validation)
