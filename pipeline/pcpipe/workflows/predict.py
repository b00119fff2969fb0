"""`predict`: a segmenter's answers for every point of raw scenes."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import IO, Any, Unpack

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.config.data import ReadFlags
from pcpipe.config.level import Level
from pcpipe.config.loading import validate
from pcpipe.corpus import Corpus, CorpusReader, Piece, Source
from pcpipe.errors import InputError, StorageError, UsageError
from pcpipe.fs import locate
from pcpipe.labels import IGNORED
from pcpipe.models.card import GUIDED
from pcpipe.models.job import JobModels
from pcpipe.models.prediction import Predictor, Sampling
from pcpipe.rewriting.edit import NewValues
from pcpipe.rewriting.sources import Rewriter
from pcpipe.runtime import Runtime, check_lasting
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.tasks.channels import require_attributes
from pcpipe.tracking import Tracker, find_model
from pcpipe.workflows.arguments import Named, PathLike, find_sampler, given
from pcpipe.workflows.folders import check_apart, claimed, run_tasks
from pcpipe.workflows.progress import bar, log, report_rejects

NEW_LABELS = "label"  # The attribute that is added to a source which has none for labels.
GROWTH_ROWS = 1 << 20
OVERLAP_SHARE = 1 / 8  # Of a tile's side, by default, so that its edge has context too.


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
    finishes a job that was interrupted. With `tile`, a LAS or LAZ file is never held whole.
    """
    is_corpus = isinstance(source, str | os.PathLike)
    if is_corpus == (out is None):
        raise UsageError("predict takes a corpus with a folder `out`, or one cloud without")
    tracker = tracking_uri if isinstance(tracking_uri, Tracker) else Tracker(tracking_uri)
    model = find_model(tracker, task, "task")
    options = validate(ReadOptions, given(**model.file.card.read_flags(reading)))
    model = model._replace(file=model.file.for_scenes(options.label_map))
    if not model.file.card.segments_scenes:
        raise UsageError(f"{model.name} does not segment scenes; train one with `train-task`")
    sampling = Sampling.of(model.file.card)
    if sampler is None and model.file.sampler:
        chosen = Named(sampling.sampler, model.file.sampler)
    elif sampler is None and sampling.sampler not in BUILT_IN and sampling.sampler != GUIDED:
        # Another model may have that name here.
        raise UsageError(f"{model.name} has no copy of {sampling.sampler}; name it with --sampler")
    else:
        chosen = find_sampler(tracker, sampler or sampling.sampler, [model])
    if res is not None:
        sampling = sampling._replace(res=Level.parse(res).value, max_points=None)
    if options.tile:
        sampling = sampling._replace(tile=options.tile, overlap=OVERLAP_SHARE * options.tile)
    sampling = sampling._replace(**given(overlap=reading.get("overlap")))
    models = JobModels((chosen.file,), (model.file,), device)
    predictor = Predictor(models, sampling, options.label_map, seed)
    if not isinstance(source, str | os.PathLike):
        cloud = replace(_as_cloud(source, attributes or {}), labelling=options.labelling)
        return predictor.codes(cloud)

    assert out is not None
    check_lasting("--out", str(out))
    check_apart(locate(out), locate(source))
    corpus = Corpus.open(source, replace(options, tile=None, overlap=0))
    options = replace(options, tile=sampling.tile, overlap=sampling.overlap)
    probe = Corpus.open(source, options, join=False).probe() if options.tile else corpus.probe()
    require_attributes(model.file.card.task_config(), probe)
    log.info(f"Segmenting with {model.name}, at {sampling.res} by {chosen.name}.")
    request = {
        "--in": [[each.path, each.version] for each in corpus.sources],
        "--task": model.file.hash,
        "--sampler": chosen.name,
        "--res": sampling.res,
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
    try:
        with tempfile.TemporaryFile() as file:
            name, codes = _answers(rewriter.reader, predictor, source, file)

            def values(part: Cloud) -> np.ndarray:
                # A point without an answer keeps the code that it had.
                assert part.rows is not None
                found = rewriter.reader.options.labelling.find(part.attributes)
                own = codes(part.rows)
                return np.where(own == IGNORED, found[1] if found else 0, own)

            rewriter.write(source, new=NewValues(name, values))
    except InputError as error:
        return Reject(source.path, str(error))
    return None


def _answers(
    reader: CorpusReader, predictor: Predictor, source: Source, file: IO[bytes]
) -> tuple[str, Callable[[np.ndarray], np.ndarray]]:
    """The attribute to write, and what gives the codes of rows. Those of tiles wait in `file`."""
    tile, overlap = predictor.sampling.tile, predictor.sampling.overlap
    reader = replace(reader, options=replace(reader.options, tile=tile, overlap=overlap))
    name, stored = reader.options.labels or NEW_LABELS, _StoredCodes(file)
    for cloud in reader.read([Piece.whole(source)]):
        if isinstance(cloud, Reject):
            raise InputError(cloud.reason)
        name = (cloud.labelling.find(cloud.attributes) or (name,))[0]
        if not tile:
            return name, predictor.codes(cloud).take
        stored.put(*predictor.tile_codes(cloud))
    if not stored.size:
        raise InputError("has too few usable points")
    return name, stored.take


class _StoredCodes:
    """A code for each row of a scan of unknown size, in a file. Unset rows give `IGNORED`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.size = file, 0

    def put(self, rows: np.ndarray, codes: np.ndarray) -> None:
        if len(rows):
            if (more := int(rows.max()) + 1 - self.size) > 0:
                self._grow(more)
            self._mapped()[rows] = codes - IGNORED

    def take(self, rows: np.ndarray) -> np.ndarray:
        stored = self._mapped().take(rows, mode="clip").astype(np.int64)
        return np.where(rows < self.size, stored, 0) + IGNORED

    def _grow(self, rows: int) -> None:
        """Write real zeros, since a full disk under a sparse mapped file would kill the process."""
        try:
            for done in range(0, rows, GROWTH_ROWS):
                self._file.write(bytes(4 * min(GROWTH_ROWS, rows - done)))
            self._file.flush()
        except OSError as error:
            advice = "set TMPDIR to a disk with room"
            raise StorageError(f"cannot keep the answers: {error}; {advice}") from error
        self.size += rows

    def _mapped(self) -> np.ndarray:
        """Each call maps the file anew, so that the pages of earlier ones are let go."""
        return np.memmap(self._file, np.uint32, "r+", shape=self.size)
