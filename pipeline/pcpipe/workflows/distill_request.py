"""From `distill`'s arguments to a job, with every check that needs no long work."""

import os

import pcpipe
from pcpipe.config import DistillConfig
from pcpipe.corpus import Corpus
from pcpipe.corpus.stacks import kind_of
from pcpipe.evaluation.toolkit import Toolkit
from pcpipe.model_file import ModelFile
from pcpipe.shards.plan import choose_part_rows
from pcpipe.store.manifest import Manifest, Pin
from pcpipe.tracking import Tracker, find_model, newest_version
from pcpipe.workflows.arguments import DEFAULT_SAMPLER, Named, PathLike, find_sampler
from pcpipe.workflows.progress import log


def _choose_sampler(
    tracker: Tracker, requested: PathLike | None, earlier: Manifest | None
) -> tuple[Named, str]:
    """The sampler, and why it is that one."""
    if pinned := _pinned(requested, earlier.sampler if earlier else None):
        return find_sampler(tracker, pinned), "as this output was begun with"
    if requested is not None:
        return find_sampler(tracker, requested), "as asked"
    if newest_version(tracker, DEFAULT_SAMPLER):
        return find_sampler(tracker, DEFAULT_SAMPLER), "the newest in the store"
    return find_sampler(tracker, "fps"), f"as the store has no {DEFAULT_SAMPLER!r}"


def prepare(
    source: PathLike,
    config: DistillConfig,
    sampler: PathLike | None,
    task: PathLike | None,
    device: str,
    tracker: Tracker,
    earlier: Manifest | None,
) -> tuple[Corpus, Toolkit, Manifest]:
    """`earlier` is the job to go on with, whose models' versions are kept."""
    chosen, reason = _choose_sampler(tracker, sampler, earlier)
    network = None
    if task is not None:
        network = find_model(
            tracker, _pinned(task, earlier.task if earlier else None) or task, "task"
        )
    corpus = Corpus.open(source, config)
    if config.split is not None:
        corpus = corpus.only(config.split)
    log.info("Sampler: %s, %s.", chosen.name, reason)
    toolkit = Toolkit((chosen.file,), network and network.file, device)
    manifest = Manifest(
        pcpipe_version=pcpipe.__version__,
        settings=config,
        sampler=_pin(sampler, chosen),
        task=network and _pin(task, Named(*network)),
        part_rows=choose_part_rows(
            corpus.sources, config.res, toolkit.needs_torch, bool(config.tile)
        ),
        classes=corpus.reader.classes,
    )
    return corpus, toolkit, manifest


def unsuitability(corpus: Corpus, toolkit: Toolkit, sampler: Pin) -> str | None:
    """Why a sampler that was chosen by default should not be used on this corpus, if so."""
    (file,) = toolkit.sampler_files
    if sampler.requested is not None or not isinstance(file, ModelFile):
        return None
    trained_on, found = file.card.data.kind, kind_of(corpus.probe(3))
    if trained_on == found:
        return None
    return (
        f"{sampler.name} was trained on {trained_on}, and these look like {found}; pass "
        f"--sampler fps, or --sampler {sampler.name} to use it anyway"
    )


def _pinned(requested: PathLike | None, pin: Pin | None) -> str | None:
    is_same_request = pin and (requested is None or os.fspath(requested) == pin.requested)
    return pin.name if pin and is_same_request else None


def _pin(requested: PathLike | None, model: Named) -> Pin:
    return Pin(
        requested=None if requested is None else os.fspath(requested),
        name=model.name,
        hash=model.file.hash if isinstance(model.file, ModelFile) else None,
        run_id=model.run_id,
    )
