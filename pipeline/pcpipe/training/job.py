"""A whole training run as one function, which is the same inline and on a Ray worker."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import safetensors.torch
import torch

from pcpipe.cloud import Reject
from pcpipe.config import SamplerConfig, TaskConfig
from pcpipe.config.networks import SceneNetConfig
from pcpipe.corpus import Corpus
from pcpipe.errors import InputError, UsageError
from pcpipe.models import loading
from pcpipe.models.card import Card, ModelFile, TrainingData
from pcpipe.models.job import with_attributes
from pcpipe.networks.base import Network
from pcpipe.tasks.task import KINDS, Task
from pcpipe.training.checkpoint import Checkpoint
from pcpipe.training.data import LoadedExamples, load_examples
from pcpipe.training.distributed import SINGLE_PROCESS, ProcessGroup
from pcpipe.training.examples import Batches, Examples
from pcpipe.training.imitation import label_by_network
from pcpipe.training.loop import Epoch, train
from pcpipe.training.modules import (
    SamplerModule,
    SceneModule,
    TaskModule,
    TrainingModule,
    new_module,
)
from pcpipe.training.scene_blocks import LoadedBlocks, load_blocks
from pcpipe.training.scene_samplers import scene_sampler_module
from pcpipe.training.scenes import SceneWindows, load_scenes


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
    sampling: dict[str, Any] | None = None
    """For a segmenter of scenes, what its card says of how they were sampled."""
    samplers: dict[str, ModelFile] = field(default_factory=dict)
    """The trained samplers that `sampling` and its settings name."""


class Loaded(NamedTuple):
    training: int
    validation: int
    unlabelled: int
    is_imitating: bool
    rejects: list[Reject]
    epochs_done: int
    is_validated_apart: bool = True


Event = Loaded | Epoch | ModelFile


def run_training(job: TrainingJob, group: ProcessGroup = SINGLE_PROCESS) -> Iterator[Event]:
    """Yield what was read, then each epoch, then the model of the best one."""
    config, device = job.config, loading.find_device(job.device)
    task = loading.load_task(job.task, job.device) if job.task else None
    task_config = task.config if task else config
    task_data = job.task.card.data if job.task else None
    readers = [task_config] if isinstance(task_config, TaskConfig) else []
    items = with_attributes(job.corpus.read(), readers)
    data: LoadedExamples | LoadedBlocks
    if isinstance(config, SamplerConfig) and config.levels:
        data = load_blocks(items, config, device, job.hold_out_test, group, bool(task), task_data)
    elif isinstance(config, SceneNetConfig):
        trained = {name: loading.load_sampler(f, job.device) for name, f in job.samplers.items()}
        data = load_scenes(items, config, device, job.hold_out_test, group, trained)
    else:
        assert isinstance(task_config, TaskConfig)
        data = load_examples(
            items,
            config,
            task_config,
            device,
            classes=task.classes if task else job.corpus.reader.classes,
            add_classes=task is None,
            hold_out_test=job.hold_out_test,
            known_parts=task.parts[-1] if task and task.parts else (),
            group=group,
            task_data=task_data,
        )
    _check_workers(data, group)
    checkpoint = Checkpoint.from_bytes(job.checkpoint) if job.checkpoint else Checkpoint()
    yield Loaded(
        *data.sizes,
        data.unlabelled,
        data.validation.is_imitated,
        data.rejects,
        checkpoint.epoch,
        is_validated_apart=data.trained != data.selected,
    )

    torch.manual_seed(config.seed)
    module: TrainingModule
    batches: Batches
    classes, parts = [], []
    if isinstance(data, LoadedBlocks):
        assert isinstance(config, SamplerConfig)
        module = batches = scene_sampler_module(job.architecture, config, task, data)
    elif isinstance(config, SamplerConfig):
        assert task is not None
        # Every worker needs a cloud of each batch, and batch normalisation needs two.
        fitting = max(data.sizes[0] // config.fewest_steps, group.size, 2)
        config = replace(config, batch_size=min(config.batch_size, fitting))
        module, batches = _sampler_module(job.architecture, config, task, data), data.training
    else:
        classes, parts = data.classes, data.parts
        network = loading.new_network(job.architecture, config, classes, parts)
        module, batches = _task_module(network, config, data), data.training
    yield from train(module, batches, config, checkpoint)

    card = Card(
        role="sampler" if isinstance(config, SamplerConfig) else "task",
        architecture=job.architecture,
        settings=asdict(job.config),
        data=_record(job, data),
        classes=classes,
        parts=parts,
        labelling=asdict(job.corpus.reader.options.labelling) if job.sampling else None,
        sampling=job.sampling,
        task=job.task_name,
        task_identity=job.task.identity if job.task else None,
        best_epoch=checkpoint.best_epoch,
        validation_metric=module.metric.name,
        validation_score=checkpoint.best_score,
    )
    sampler = job.samplers.get(job.sampling["sampler"]) if job.sampling else None
    yield ModelFile(card, safetensors.torch.save(checkpoint.best), sampler=sampler)


def _record(job: TrainingJob, data: LoadedExamples | LoadedBlocks) -> TrainingData:
    """A sampler learns from its task network, and so from every cloud that the network saw."""
    trained, selected = data.trained, data.selected
    earlier = job.task.card.data if job.task else None
    if earlier and earlier.trained and earlier.selected:
        trained, selected = trained | earlier.trained, selected | earlier.selected
    return replace(job.data, trained=trained, selected=selected)


def _check_workers(data: LoadedExamples | LoadedBlocks, group: ProcessGroup) -> None:
    counts = group.gather((*data.sizes, data.rejects[:1]))
    if any(count[:2] != counts[0][:2] for count in counts):
        first = next((reject for *_, rejects in counts for reject in rejects), None)
        cause = f" ({first})" if first else ""
        raise InputError(f"the workers read different clouds{cause}; all must see the same --data")
    if isinstance(data.training, Examples) and len(data.training) < group.size:
        raise UsageError(f"{len(data.training)} training clouds are too few; lower --workers")


def _task_module(network: Network, config: TaskConfig, data: LoadedExamples) -> TrainingModule:
    if not isinstance(data.training, SceneWindows):
        return new_module(network, config, data.parts, data.validation)
    return SceneModule(network, config, data.training.class_weights, data.validation)


def _sampler_module(
    method: str, config: SamplerConfig, task: Task, data: LoadedExamples
) -> TrainingModule:
    assert isinstance(data.training, Examples)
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
