"""Training a fresh task network on samples, to see what they are worth without the first one."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch

from pcpipe.cloud import Reject
from pcpipe.config import TaskConfig
from pcpipe.corpus import Piece
from pcpipe.errors import UsageError
from pcpipe.evaluation.job import EvaluationJob
from pcpipe.evaluation.plan import Case, TrainingCost
from pcpipe.evaluation.scores import Scores
from pcpipe.models import loading
from pcpipe.models.card import Card, ModelFile, cloud_keys, uses_of
from pcpipe.models.scoring import unit_points
from pcpipe.tasks.task import KINDS
from pcpipe.training.checkpoint import Checkpoint
from pcpipe.training.data import MIN_CLOUDS, draw_of, validation_size
from pcpipe.training.examples import Examples
from pcpipe.training.loop import train
from pcpipe.training.modules import new_module

_GENERATOR = threading.Lock()  # Threads share torch's random generator, so they train in turn.


class Sampled(NamedTuple):
    """Clouds at one level, each in the unit ball of its full cloud."""

    points: np.ndarray
    labels: np.ndarray
    parts: np.ndarray
    """[B, M], or [B, 0] unless the task is to segment."""
    draws: np.ndarray
    """A number from 0 to 1 that each group decides, by which clouds are held out."""
    keys: np.ndarray
    uses: np.ndarray
    """The highest `Use` that an earlier model made of each cloud."""
    soft_labels: np.ndarray
    """[B, classes] as a dataset would hold them, or [B, 0] unless the task is to classify."""

    def take(self, rows: np.ndarray) -> "Sampled":
        return Sampled(*(field[rows] for field in self))

    @classmethod
    def joined(cls, runs: Sequence["Sampled"]) -> "Sampled":
        return cls(*map(np.concatenate, zip(*runs, strict=True)))


class Collected(NamedTuple):
    samples: dict[Case, list[Any]]
    """Runs of `Sampled`, or of `SampledScenes`."""
    rejects: list[Reject]


def collect_shard(job: EvaluationJob, pieces: list[Piece]) -> Collected:
    """The samples of the clouds whose right answers are known."""
    task, scores = job.plan.job_models.load_for_shard()[1][0], Scores()
    cards = [card for _, card in job.plan.cards]
    collected = Collected({case: [] for case in job.plan.sampled}, scores.rejects)
    for batches in job.groups(pieces, scores):
        for batch, samples in zip(batches, job.sample(batches, scores), strict=True):
            targets = task.targets(unit_points(batch), batch.clouds, batch.balls)
            draws = np.array([draw_of(cloud) for cloud in batch.clouds])
            soft = np.zeros((len(draws), 0), "f4")
            if task.objective.labels_clouds:
                soft = task.measure(targets, soften=True)["soft_label"].astype("f4")
            described = draws, cloud_keys(batch.clouds), uses_of(batch.clouds, cards), soft
            labels = targets.labels.numpy(force=True)
            parts = None if targets.parts is None else targets.parts.numpy(force=True)
            is_known = (labels >= 0) | (not task.objective.labels_clouds)
            is_known &= parts is None or parts.max(axis=1) >= 0
            for case, sample in samples.items():
                assert case.level
                padded = np.arange(case.level.count) % sample.rows.shape[1]
                rows = sample.rows[:, padded]
                own = rows[:, :0] if parts is None else np.take_along_axis(parts, rows, axis=1)
                fields = unit_points(batch, sample)[:, padded], labels, own.astype("i4"), *described
                collected.samples[case].append(Sampled(*fields).take(is_known))
    return collected


@dataclass(frozen=True)
class Recipe:
    architecture: str
    config: TaskConfig
    task: Card
    """The card of the first network, whose classes and parts the fresh one learns."""
    device: str


class Retrained(NamedTuple):
    file: ModelFile
    cost: TrainingCost | None = None


class Item(NamedTuple):
    """One network to train."""

    case: Case
    repeat: int
    data: Any


def retrain_item(
    shared: tuple[Callable[[Recipe, Any], Retrained], Recipe], item: Item
) -> tuple[tuple[Case, int], Retrained]:
    function, recipe = shared
    config = replace(recipe.config, seed=(recipe.config.seed + item.repeat) % 2**32)
    return (item.case, item.repeat), function(replace(recipe, config=config), item.data)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Train on one thread, whose sums round alike everywhere, and leave torch's generator be."""
    with _GENERATOR, torch.random.fork_rng(devices=[]):
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        yield


def retrain(recipe: Recipe, data: Sampled) -> Retrained:
    task = recipe.task
    if len(data.draws) < MIN_CLOUDS:
        raise UsageError(f"{len(data.draws)} labelled training clouds are too few to retrain on")
    config = replace(recipe.config, points=max(2, data.points.shape[1]))
    order, device = np.argsort(data.draws, kind="stable"), loading.find_device(recipe.device)
    parts = data.parts if KINDS[config.kind].labels_points else None
    soft = data.soft_labels if data.soft_labels.size and config.soft_labels else None
    held_out = validation_size(data.draws[order], config.validation_share)
    validation, training = (
        Examples(data.points, data.labels, parts, np.sort(members), device, soft_labels=soft)
        for members in (order[:held_out], order[held_out:] if held_out < len(order) else order)
    )
    checkpoint = Checkpoint()
    with seeded(config.seed):
        network = loading.new_network(recipe.architecture, config, task.classes, task.parts)
        module = new_module(network, config, task.parts, validation)
        for _ in train(module, training, config, checkpoint):
            pass
    card = replace(task, architecture=recipe.architecture, settings=asdict(config), data=None)
    return Retrained(ModelFile(card, safetensors.torch.save(checkpoint.best)))
