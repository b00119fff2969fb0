"""From `distill`'s arguments to a job, with every check that needs no long work."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pcpipe
from pcpipe.cloud import Cloud
from pcpipe.config import DistillConfig
from pcpipe.corpus import Corpus, Workers, each, spaced
from pcpipe.corpus.batches import check_labels, kind_of
from pcpipe.dataset.manifest import Manifest, Pin, format_version
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.fs import locate
from pcpipe.models.card import CRITICAL, GUIDED, Guidance, ModelFile
from pcpipe.models.job import JobModels
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.shards.plan import choose_part_rows
from pcpipe.tracking import Model, Tracker, newest_version
from pcpipe.workflows.arguments import (
    DEFAULT_SAMPLER,
    Named,
    Names,
    PathLike,
    find_sampler,
    find_tasks,
    names_in,
)
from pcpipe.workflows.progress import log

PROBED_SOURCES = 3000  # Enough that each third of them has one that can be read.
PROBED_BEFORE_REFUSAL = 16
_NEED_LABELS = {name for name, sampler in BUILT_IN.items() if sampler.needs_labels}


def _choose_sampler(
    tracker: Tracker, requested: PathLike | None, earlier: Manifest | None
) -> tuple[PathLike, str]:
    """The sampler, and why it is that one."""
    if pinned := _pinned(requested, earlier.sampler if earlier else None):
        return pinned, "as this output was begun with"
    if requested is not None:
        return requested, "as asked"
    if newest_version(tracker, DEFAULT_SAMPLER):
        return DEFAULT_SAMPLER, "the newest in the store"
    return "fps", f"as the store has no {DEFAULT_SAMPLER!r}"


@dataclass(frozen=True)
class Models:
    job_models: JobModels
    sampler: Pin
    task: Pin | None
    reason: str
    """Why it is that sampler."""

    def read_flags(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Where the user is silent, labels are read as they were for the task's training."""
        tasks = self.job_models.task_files
        return tasks[0].card.read_flags(given) if tasks else given

    def for_clouds(self, clouds: Sequence[Cloud]) -> "Models":
        """A user's segmenter serves scenes in one way, and objects in another."""
        tasks = tuple(file.for_corpus(clouds) for file in self.job_models.task_files)
        (sampler,) = self.job_models.sampler_files
        if isinstance(sampler, Guidance):
            sampler = replace(sampler, tasks=tasks)
        job_models = replace(self.job_models, sampler_files=(sampler,), task_files=tasks)
        return replace(self, job_models=job_models)

    def job_models_for(self, corpus: Corpus) -> JobModels:
        tasks = (file.for_classes(corpus.reader.classes) for file in self.job_models.task_files)
        return replace(self.job_models, task_files=tuple(tasks))


def choose_models(
    sampler: PathLike | None,
    task: Names | None,
    device: str,
    tracker: Tracker,
    earlier: Manifest | None,
    effort: float = 1.0,
) -> Models:
    """`earlier` is the job to go on with, whose models' versions are kept."""
    name, reason = _choose_sampler(tracker, sampler, earlier)
    requested = ",".join(os.fspath(each) for each in names_in(task or ()))
    pinned = _pinned(requested, earlier.task) if requested and earlier else None
    networks = find_tasks(tracker, pinned or task or ())
    chosen = find_sampler(tracker, name, networks, effort)
    if chosen.name != GUIDED and effort != 1:
        raise UsageError("--effort is for --sampler guided")
    if not isinstance(chosen.file, Guidance) and len(networks) > 1:
        raise UsageError("several networks in --task are for --sampler guided or critical")
    job_models = JobModels((chosen.file,), tuple(network.file for network in networks), device)
    task_pin = _task_pin(requested, networks) if networks else None
    return Models(job_models, _sampler_pin(sampler, chosen), task_pin, reason)


def prepare(
    source: PathLike, config: DistillConfig, models: Models, workers: Workers | None = None
) -> tuple[Corpus, Models, Manifest]:
    """List the corpus, and fit the models to it."""
    corpus = Corpus.open(source, config, workers, join=False)
    if config.split is not None:
        corpus = corpus.only(config.split)
    log.info("Sampler: %s, %s.", models.sampler.name, models.reason)
    some = replace(corpus, sources=spaced(corpus.sources, PROBED_SOURCES))
    if any(file.card.parts for file in models.job_models.task_files):
        (models,) = each(workers, _fit_segmenters, some, [models])
    needed_by = f"--sampler {models.sampler.name}" if models.sampler.name in _NEED_LABELS else None
    if needed_by or config.labels or config.label_map or config.drop or config.attributes:
        list(each(workers, _check_names, some, [(config.attributes or (), needed_by)]))
    manifest = Manifest(
        format_version=format_version(config),
        pcpipe_version=pcpipe.__version__,
        settings=config,
        corpus=_without_credentials(locate(source).url),
        sampler=models.sampler,
        task=models.task,
        part_rows=choose_part_rows(
            corpus.sources, config.levels, models.job_models.needs_torch, bool(config.tile)
        ),
        reveals_labels=_reveals_labels(corpus, models),
        has_guided_source=corpus.is_guided,
        classes=corpus.reader.classes,
        soft_classes=_soft_classes(corpus, models),
    )
    return corpus, models, manifest


def fitness(manifest: Manifest) -> str:
    """One line on what a dataset is fit for."""
    name, task = manifest.sampler.name, manifest.task.name if manifest.task else ""
    if manifest.reveals_labels:
        return "Fit for archiving and review, but not for training: its points give labels away."
    if manifest.is_guided:
        guide = task if name == GUIDED else "the network that guided its corpus"
        return (
            f"Fit for running {guide}, but not for training: its points carry that one's answers."
        )
    if manifest.sampler.hash:
        return f"Fit for running the network that {name} was trained for; others gain less."
    uses = "training new networks" if name == CRITICAL else "training and running any network"
    return f"Fit for {uses}" + (
        f", with soft labels from {task}." if manifest.soft_classes else "."
    )


def _soft_classes(corpus: Corpus, models: Models) -> tuple[str, ...]:
    """A classifier's classes, in the corpus's order, so that column `i` suits label `i`."""
    tasks = models.job_models_for(corpus).task_files
    if not tasks or tasks[0].card.task_config().kind != "classify":
        return ()
    places = {name: place for place, name in enumerate(corpus.reader.classes)}
    return tuple(sorted(tasks[0].card.classes, key=lambda name: places.get(name, len(places))))


def unsuitability(corpus: Corpus, models: Models, workers: Workers | None = None) -> str | None:
    """Why a sampler that was chosen by default should not be used on this corpus, if so."""
    sampler, (file,) = models.sampler, models.job_models.sampler_files
    if sampler.requested is not None or not isinstance(file, ModelFile):
        return None
    some = replace(corpus, sources=spaced(corpus.sources, PROBED_SOURCES))
    assert file.card.data
    trained_on, (found,) = file.card.data.kind, each(workers, _kind, some, [3])
    if trained_on == found:
        return None
    return (
        f"{sampler.name} was trained on {trained_on}, and these look like {found}; pass "
        f"--sampler fps, or --sampler {sampler.name} to use it anyway"
    )


def _check_names(corpus: Corpus, wanted: tuple[tuple[str, ...], str | None]) -> None:
    """Refuse attributes and label settings that the corpus does not bear out.

    Reading a scan is slow, so more are read only before a refusal.
    """
    attributes, needed_by = wanted

    def check(clouds: list[Cloud]) -> None:
        check_labels(clouds, needed_by)
        present = dict.fromkeys(name for cloud in clouds for name in cloud.attributes)
        if missing := [name for name in attributes if name not in present]:
            raise UsageError(
                f"--attributes names {missing[0]!r}, which no cloud that was tried has; they have: "
                f"{', '.join(present) or 'none'}"
            )

    try:
        check(corpus.probe(3 if corpus.reader.options.label_map else 1))
    except UsageError:
        check(corpus.probe(PROBED_BEFORE_REFUSAL))


def _without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*:[^/]*@", "", url)


def _reveals_labels(corpus: Corpus, models: Models) -> bool:
    """Thinning such a dataset again does not hide what its points give away."""
    if corpus.sources[0].is_dataset and StoredDataset(corpus.reader.root).manifest.reveals_labels:
        return True
    if corpus.is_revealing_export:
        return True
    (file,) = models.job_models.sampler_files
    if isinstance(file, Guidance):
        return any(task.card.segments_scenes for task in file.tasks)
    return isinstance(file, str) and BUILT_IN[file].gives_answers


def _fit_segmenters(corpus: Corpus, models: Models) -> Models:
    clouds = corpus.probe()
    models = models.for_clouds(clouds)
    models.job_models.check_point_labels(clouds, must_score=models.sampler.name != GUIDED)
    return models


def _kind(corpus: Corpus, clouds: int) -> str:
    return kind_of(corpus.probe(clouds))


def _pinned(requested: PathLike | None, pin: Pin | None) -> str | None:
    """The exact model that an earlier run resolved the same request to, if there is one."""
    if pin and (requested is None or os.fspath(requested) == pin.requested):
        return pin.name
    return None


def _task_pin(requested: str, networks: list[Model]) -> Pin:
    return Pin(
        requested=requested,
        name=",".join(network.name for network in networks),
        hash=",".join(network.file.hash for network in networks),
        run_id=networks[0].run_id,
        networks=tuple(network.file.identity for network in networks),
    )


def _sampler_pin(requested: PathLike | None, model: Named) -> Pin:
    return Pin(
        requested=None if requested is None else os.fspath(requested),
        name=model.name,
        hash=model.file.hash if isinstance(model.file, ModelFile) else None,
        run_id=model.run_id,
        networks=model.made_for,
    )
