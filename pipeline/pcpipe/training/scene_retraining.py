"""Retraining on scenes: a fresh segmenter learns from samples, as it would from a dataset."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from statistics import median_low
from typing import NamedTuple

import numpy as np
import safetensors.torch

from pcpipe.cloud import Cloud, Georeference
from pcpipe.config.networks import SceneNetConfig
from pcpipe.corpus import Piece
from pcpipe.evaluation.job import EvaluationJob
from pcpipe.evaluation.plan import TrainingCost
from pcpipe.evaluation.scores import Scores
from pcpipe.labels import IGNORED
from pcpipe.models import loading
from pcpipe.models.card import ModelFile, cloud_keys, uses_of
from pcpipe.models.scoring import points_in_metres
from pcpipe.tasks.memory import TensorMemory
from pcpipe.training.checkpoint import Checkpoint
from pcpipe.training.data import draw_of
from pcpipe.training.distributed import SINGLE_PROCESS
from pcpipe.training.examples import Examples
from pcpipe.training.loop import train
from pcpipe.training.modules import SceneModule
from pcpipe.training.retraining import Collected, Recipe, Retrained, seeded
from pcpipe.training.scenes import SceneWindows, load_scenes


class SampledScenes(NamedTuple):
    """What `Sampled` is for objects. Scenes differ in size, so each stays a `Cloud`, in metres."""

    clouds: np.ndarray
    draws: np.ndarray
    keys: np.ndarray
    uses: np.ndarray

    def take(self, rows: np.ndarray) -> "SampledScenes":
        return SampledScenes(*(field[rows] for field in self))

    @classmethod
    def joined(cls, runs: Sequence["SampledScenes"]) -> "SampledScenes":
        return cls(*map(np.concatenate, zip(*runs, strict=True)))


def collect_scenes(job: EvaluationJob, pieces: list[Piece]) -> Collected:
    """The samples of the scenes that have labels to learn from."""
    scores, cards = Scores(), [card for _, card in job.plan.cards]
    collected = Collected({case: [] for case in job.plan.sampled}, scores.rejects)
    for batches in job.groups(pieces, scores):
        for batch, samples in zip(batches, job.sample(batches, scores), strict=True):
            draws = np.array([draw_of(cloud) for cloud in batch.clouds])
            described = draws, cloud_keys(batch.clouds), uses_of(batch.clouds, cards)
            classes = (cloud.classes() for cloud in batch.clouds)
            is_known = np.array([own is not None and own.max() > IGNORED for own in classes])
            for case, sample in samples.items():
                clouds = (
                    _in_metres(cloud.take(sample.rows_of(i)), points_in_metres(batch, i, sample))
                    for i, cloud in enumerate(batch.clouds)
                )
                found = SampledScenes(np.fromiter(clouds, object), *described)
                collected.samples[case].append(found.take(is_known))
    return collected


def _in_metres(cloud: Cloud, points: np.ndarray) -> Cloud:
    return replace(cloud, xyz=points, georeference=Georeference(), rows=None, halo=None)


def retrain_on_scenes(recipe: Recipe, data: SampledScenes) -> Retrained:
    """Every case takes as many steps. A window holds a whole sample, if that is smaller."""
    config, clouds = recipe.config, [cloud for cloud in data.clouds if len(cloud.xyz)]
    assert isinstance(config, SceneNetConfig)
    sizes = [len(cloud.xyz) for cloud in clouds]
    config = replace(config, points=max(2, min(config.points, median_low(sizes))))
    loaded = load_scenes(clouds, config, loading.find_device(recipe.device), False, SINGLE_PROCESS)
    training = loaded.training
    assert isinstance(training, SceneWindows)

    def fit(windows: SceneWindows, validation: Examples) -> Checkpoint:
        checkpoint = Checkpoint()
        network = loading.new_network(recipe.architecture, config, [], loaded.parts)
        module = SceneModule(network, config, windows.class_weights, validation)
        for _ in train(module, windows, windows.config, checkpoint):
            pass
        return checkpoint

    # A trial of one step shows the memory, and loads the kernels before the clock starts.
    trial = replace(training, config=replace(config, epochs=1, windows=config.batch_size))
    with seeded(config.seed), TensorMemory() as memory:
        fit(trial, trial.draw(1, np.random.default_rng(0)))
    with seeded(config.seed):
        started = time.thread_time()
        checkpoint = fit(training, loaded.validation)
        seconds = time.thread_time() - started
    seen = config.epochs * training.steps(config.batch_size) * config.batch_size * config.points
    held = sum(block.points.shape[0] for block in training.blocks)
    cost = TrainingCost(seconds, seconds * held / seen, memory.peak + training.store.nbytes)
    described = {"settings": asdict(config), "classes": [], "parts": loaded.parts, "data": None}
    card = replace(recipe.task, architecture=recipe.architecture, **described)  # type: ignore[arg-type]
    return Retrained(ModelFile(card, safetensors.torch.save(checkpoint.best)), cost)
