"""`predict`: a segmenter's answers for every point of raw scenes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.config.data import ReadFlags
from pcpipe.config.level import Level
from pcpipe.config.loading import validate
from pcpipe.corpus import Corpus, Piece, Source
from pcpipe.errors import InputError, UsageError
from pcpipe.fs import locate
from pcpipe.labels import IGNORED
from pcpipe.models.job import JobModels
from pcpipe.models.prediction import Predictor, usual_sampling
from pcpipe.rewriting.edit import NewValues
from pcpipe.rewriting.sources import Rewriter
from pcpipe.runtime import Runtime, check_lasting
from pcpipe.tasks.channels import require_attributes
from pcpipe.tracking import Tracker, find_model
from pcpipe.workflows.arguments import PathLike, find_sampler, given
from pcpipe.workflows.folders import check_apart, claimed, run_tasks
from pcpipe.workflows.progress import bar, log, report_rejects

NEW_LABELS = "label"  # The attribute that is added to a source which has none for labels.


@dataclass(frozen=True)
class Predicted:
    out: str
    files: int
    """The sources that were written, each with its companions."""
    rejects: list[Reject]


def predict(
    source: PathLike | Cloud | np.ndarray,
    task: PathLike,
    out: PathLike | None = None,
    *,
    attributes: Mapping[str, np.ndarray] | None = None,
    sampler: PathLike | None = None,
    res: int | str | None = None,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | Tracker | None = None,
    **reading: Unpack[ReadFlags],
) -> np.ndarray | Predicted:
    """Sample scenes as `task` was trained, segment them, and give every point its label code.

    A `Cloud`, or points [N, 3] in metres with their `attributes`, gives the codes [N], with -1 for
    a point that is not finite. A corpus is written to `out` in its own form, and the same call
    finishes a job that was interrupted.
    """
    is_corpus = isinstance(source, str | os.PathLike)
    if is_corpus == (out is None):
        raise UsageError("predict takes a corpus with a folder `out`, or one cloud without")
    tracker = tracking_uri if isinstance(tracking_uri, Tracker) else Tracker(tracking_uri)
    model = find_model(tracker, task, "task")
    options = validate(ReadOptions, given(**model.file.card.read_flags(reading)))
    if options.tile:
        raise UsageError("predict cuts each scene into windows itself, so leave out --tile")
    model = model._replace(file=model.file.for_scenes(options.label_map))
    if not model.file.card.segments_scenes:
        raise UsageError(f"{model.name} does not segment scenes; train one with `train-task`")
    usual_sampler, usual_level = usual_sampling(model.file.card)
    chosen = find_sampler(tracker, sampler or usual_sampler, [model])
    level = usual_level if res is None else Level.parse(res)
    models = JobModels((chosen.file,), (model.file,), device)
    predictor = Predictor(models, level, options.label_map, seed)
    if not isinstance(source, str | os.PathLike):
        cloud = replace(_as_cloud(source, attributes or {}), labelling=options.labelling)
        return predictor.codes(cloud)

    assert out is not None
    check_lasting("--out", str(out))
    check_apart(locate(out), locate(source))
    corpus = Corpus.open(source, options)
    require_attributes(model.file.card.task_config(), corpus.probe())
    log.info(f"Segmenting with {model.name}, at {level} by {chosen.name}.")
    request = {
        "--in": [[each.path, each.version] for each in corpus.sources],
        "--task": model.file.hash,
        "--sampler": chosen.name,
        "--res": level.value,
        "--seed": seed,
        "way of reading": repr(options),
    }
    runtime = Runtime(address, workers, device)
    return _write_corpus(corpus, source, out, predictor, request, runtime)


def _as_cloud(points: Any, attributes: Mapping[str, np.ndarray]) -> Cloud:
    cloud = points if isinstance(points, Cloud) else Cloud(np.asarray(points))
    if cloud.xyz.shape[1:] != (3,) or cloud.xyz.dtype.kind not in "fiu":
        raise UsageError(
            f"a scene must be numbers [N, 3], not {cloud.xyz.dtype} {list(cloud.xyz.shape)}"
        )
    named = cloud.attributes | {name: np.asarray(values) for name, values in attributes.items()}
    for name, values in named.items():
        if values.shape[:1] != cloud.xyz.shape[:1]:
            raise UsageError(f"{name} must have a row for each of the {len(cloud.xyz):,} points")
    xyz = cloud.xyz if cloud.xyz.dtype == np.float32 else cloud.xyz.astype(np.float64, copy=False)
    return replace(cloud, xyz=xyz, attributes=named)


def _write_corpus(
    corpus: Corpus,
    source: PathLike,
    out: PathLike,
    predictor: Predictor,
    request: Mapping[str, object],
    runtime: Runtime,
) -> Predicted:
    root, reader = locate(out), corpus.reader
    rewriter = Rewriter.of(corpus, corpus.sources, root)
    seen = {reader.root: reader.stored(corpus.sources[0].path)}
    rejects = []
    with claimed(root, request) as present:
        left = [each for each in corpus.sources if not rewriter.is_written(each, present)]
        total = len(corpus.sources)
        with bar("predict", total, "files", total - len(left)) as progress:
            for reject in run_tasks(runtime, _write, (rewriter, predictor), left, root, seen):
                rejects += [reject] if reject else []
                progress.update()
        rewriter.copy_notes(corpus, is_folder=reader.root == locate(source))
    report_rejects(rejects := sorted(rejects, key=lambda reject: reject.source))
    return Predicted(str(root), total - len(rejects), rejects)


def _write(job: tuple[Rewriter, Predictor], source: Source) -> Reject | None:
    rewriter, predictor = job
    predictor.models.load_for_shard()
    cloud = next(rewriter.reader.read([Piece.whole(source)]))
    if isinstance(cloud, Reject):
        return cloud
    found = cloud.labelling.find(cloud.attributes)
    name = found[0] if found else cloud.labelling.attribute or NEW_LABELS
    try:
        codes = predictor.codes(cloud)
        # A point that is not finite keeps the code that it had.
        codes = np.where(codes == IGNORED, found[1] if found else 0, codes)
        rewriter.write(source, new=NewValues(name, lambda part: codes[part.rows]))
    except InputError as error:
        return Reject(source.path, str(error))
    return None
