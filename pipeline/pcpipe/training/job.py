"""A whole training run as one function, which is the same inline and on a Ray worker."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import safetensors.torch
import torch

from pcpipe import models
from pcpipe.cloud import Reject
from pcpipe.config import SamplerConfig, TaskConfig
from pcpipe.corpus import Corpus
from pcpipe.model_file import Card, ModelFile, TrainingData
from pcpipe.training.checkpoint import Checkpoint
from pcpipe.training.lesson import Lesson
from pcpipe.training.loop import Epoch, train
from pcpipe.training.sampler_lesson import SamplerLesson
from pcpipe.training.spool import spool
from pcpipe.training.task_lesson import TaskLesson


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
    rejects: list[Reject]
    epochs_done: int


def run_training(job: TrainingJob) -> Iterator[Loaded | Epoch | ModelFile]:
    """Yield what was read, then each epoch, then the model of the best one."""
    config, device = job.config, models.find_device(job.device)
    data = spool(
        job.corpus.read(),
        config,
        device,
        classes=job.task.card.classes if job.task else job.corpus.reader.classes,
        add_classes=job.task is None,
        hold_out_test=job.hold_out_test,
    )
    checkpoint = Checkpoint.from_bytes(job.checkpoint) if job.checkpoint else Checkpoint()
    sizes = len(data.training), len(data.validation), data.unlabelled
    yield Loaded(*sizes, data.rejects, checkpoint.epoch)

    torch.manual_seed(config.seed)
    lesson: Lesson
    if isinstance(config, TaskConfig):
        network = models.new_network(job.architecture, config, len(data.classes))
        lesson = TaskLesson(network.to(device), config, data.validation)
    else:
        assert job.task is not None
        sampler = models.new_sampler(job.architecture, config).to(device)
        task = models.load_task(job.task, job.device).network
        lesson = SamplerLesson(sampler, task, config, data.training, data.validation)

    yield from train(lesson, data.training, config, checkpoint)

    card = Card(
        role="sampler" if job.task else "task",
        architecture=job.architecture,
        settings=asdict(config),
        data=replace(job.data, held_out_below=data.held_out_below),
        classes=[] if job.task else data.classes,
        task=job.task_name,
        best_epoch=checkpoint.best_epoch,
        validation_score=checkpoint.best_score,
    )
    yield ModelFile(card, safetensors.torch.save(checkpoint.best))
