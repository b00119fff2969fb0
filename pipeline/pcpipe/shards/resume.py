"""What is done already and what is left, given an output and a request."""

import bisect
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.corpus import Corpus, CorpusReader, Source
from pcpipe.corpus.workers import Workers, batches, each
from pcpipe.dataset import manifest, tables
from pcpipe.dataset.manifest import Manifest, load_manifest
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import DatasetError, UsageError
from pcpipe.fs import Location
from pcpipe.models.job import JobModels
from pcpipe.shards.lock import LOCK, locked
from pcpipe.shards.plan import DistillJob, Shard, plan_shards
from pcpipe.shards.receipt import RECEIPTS, Receipt, committed, key_of
from pcpipe.shards.swap import STAGED, WORK, finish_swap

_JOB = f"{STAGED}/job.json"
_NOT_USER_FILES = (LOCK, WORK, ".DS_Store", "lost+found/")
_DATASET_FILE = re.compile(
    r"(clouds|rejects|sources|checksums)\.parquet|r\d+/part-\d+\.(arrow|parquet)"
    r"|points\.zarr/(zarr\.json|(origin|label|has_attribute|has_xyz64|r\d+)/.+)"
    r"|\.[0-9a-f]{32}\.partial"  # A write that was killed.
)


@dataclass(frozen=True)
class Output:
    root: Location
    finished: StoredDataset | None
    unfinished: Manifest | None
    """Of a job that was interrupted before its swap began."""
    just_swapped: bool
    """Whether `finished` came from completing an interrupted swap."""

    def own_files(self) -> dict[str, int]:
        """The size of each file that is laid out as part of a dataset. A user's own are not."""
        return {e.path: e.size for e in self.root.walk() if _DATASET_FILE.fullmatch(e.path)}

    def discard_staged(self) -> None:
        (self.root / RECEIPTS).remove()  # First, so that none outlives the files that it names.
        (self.root / WORK).remove()

    def begin(self, job: Manifest) -> None:
        """Record the job, so that a resumed one keeps its sampler and its MLflow run."""
        if self.finished is None:
            job.save(self.root / manifest.FILE)
        job.save(self.root / _JOB)


def check_place(root: Location, source: Location) -> None:
    """Refuse an output that could harm the user's files."""
    if source.is_within(root):
        raise UsageError(f"--out {root} is, or holds, the input; choose another folder")
    if root.is_file():
        raise UsageError(f"--out {root} is a file; choose a new or empty folder")
    if manifest.is_manifest(root / manifest.FILE):
        return
    for entry in root.walk():
        if not (entry.path.startswith(_NOT_USER_FILES) or entry.path.endswith(".partial")):
            raise UsageError(
                f"--out {root} holds other files, such as {entry.path}; choose an empty folder"
            )


def recorded_job(root: Location, overwrite: bool) -> Manifest | None:
    """The job that a command on `root` goes on with, if any."""
    current = load_manifest(root / manifest.FILE)
    if current and current.complete and not overwrite:
        return current
    return load_manifest(root / _JOB) or (None if current and current.complete else current)


@contextmanager
def claim(root: Location) -> Iterator[Output]:
    with locked(root):
        just_swapped = finish_swap(root)
        found = load_manifest(root / manifest.FILE)
        finished = StoredDataset(root) if found and found.complete else None
        yield Output(root, finished, load_manifest(root / _JOB), just_swapped)


HASHED_AT_ONCE = 64


def changed_settings(before: Manifest, now: Manifest) -> Iterator[str]:
    for name, old in asdict(before.settings).items():
        if (new := getattr(now.settings, name)) != old:
            yield f"{name} was {_shown(old)} and is now {_shown(new)}"
    for role in ("sampler", "task"):
        old, new = getattr(before, role), getattr(now, role)
        if (old and old.identity) != (new and new.identity):
            was, is_now = (pin.name if pin else "not set" for pin in (old, new))
            yield f"the {role} was {was} and is now {'another model' if was == is_now else is_now}"


def changed_inputs(
    finished: pa.Table,
    classes: Sequence[str],
    corpus: Corpus,
    trust_stamps: bool = True,
    workers: Workers | None = None,
) -> Iterator[str]:
    """Compare the sources that gave clouds, labelled by `classes`, with the corpus as it is now.

    A file that was only copied or touched is read again, and found to be the same.
    """
    for batch in finished.to_batches(1 << 14):
        touched = []
        for row in batch.to_pylist():
            source = find_source(corpus, row["source"])
            if source is None:
                yield f"{row['source']} is gone"
            elif change := corpus.changed_annotation(source, row["annotation"], classes):
                yield change
            elif not (trust_stamps and source.version == row["stamp"]):
                touched.append((source, row["digest"]))
        if touched:
            for paths in each(workers, _differing, corpus.reader, batches(touched, HASHED_AT_ONCE)):
                yield from (f"{path} has changed" for path in paths)


def _differing(reader: CorpusReader, touched: list[tuple[Source, str]]) -> list[str]:
    return [s.path for s, digest in touched if s.fault or reader.digest(s) != digest]


def find_source(corpus: Corpus, path: str) -> Source | None:
    sources = corpus.sources
    i = bisect.bisect_left(sources, path, key=lambda source: source.path)
    return sources[i] if i < len(sources) and sources[i].path == path else None


def _shown(value: object) -> str:
    if value is None:
        return "not set"
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


SHOWN_CHANGES = 3


@dataclass(frozen=True)
class Work:
    job: DistillJob
    base: Receipt | None
    """The finished dataset that the new rows are appended to."""
    keys: list[str]
    """Of the shards that `base` lacks, in the order of the dataset's rows."""
    inputs: int
    """In all of those."""
    committed: dict[str, list[dict[str, str]]]
    """The rejects of those that an earlier attempt finished, by the name of their receipt."""
    missing: deque[Shard]
    """The others. Taking them off as they start frees their sources, which may be millions."""

    def recorded_in(self, run_id: str) -> "Work":
        manifest = self.job.manifest.model_copy(update={"mlflow_run": run_id})
        return replace(self, job=replace(self.job, manifest=manifest))


def find_work(
    output: Output,
    corpus: Corpus,
    job_models: JobModels,
    request: Manifest,
    overwrite: bool,
    workers: Workers | None = None,
) -> Work:
    """Raise `DatasetError`, touching nothing, if the request does not fit what is there."""

    def changes_since(before: Manifest, finished: pa.Table) -> list[str]:
        inputs = changed_inputs(finished, before.classes, corpus, workers=workers)
        return list(changed_settings(before, request)) or list(islice(inputs, SHOWN_CHANGES))

    base, sources, earlier = None, corpus.sources, None
    if output.finished and (output.just_swapped or not overwrite):
        base, earlier = Receipt.of_dataset(output.finished), output.finished.manifest
        if changes := changes_since(earlier, base.sources):
            if not overwrite:
                raise _refusal(output, changes)
            base = earlier = None
    staged, started = _staged(committed(output.root))
    is_binding = started and not (output.finished or overwrite)
    if is_binding and output.unfinished and (changes := changes_since(output.unfinished, started)):
        raise _refusal(output, changes)

    if base and earlier:
        _check_present(output)
        # Rows that exist keep their labels, so new classes go last.
        classes = tuple(dict.fromkeys(earlier.classes + request.classes))
        kept = {"classes": classes, "part_rows": earlier.part_rows, "sampler": earlier.sampler}
        kept["appended_to"] = (*earlier.appended_to, earlier.revision)
        request = request.model_copy(update=kept)
        paths = pa.array([s.path if s.fault is None else None for s in sources], pa.string())
        is_done = pc.is_in(paths, base.sources["source"]).to_numpy(zero_copy_only=False)
        sources = [source for source, done in zip(sources, is_done, strict=True) if not done]
    reader = replace(corpus.reader, classes=request.classes)
    job = DistillJob(reader, job_models, output.root, request)
    planned = plan_shards(sources, request.part_rows, bool(request.settings.tile))
    shards = list(map(job.shard, planned))
    return Work(
        job,
        base,
        keys=[shard.key for shard in shards],
        inputs=sum(source.clouds for source in sources),
        committed=dict(staged[shard.key] for shard in shards if shard.key in staged),
        missing=deque(shard for shard in shards if shard.key not in staged),
    )


def _staged(
    receipts: Iterable[tuple[str, Receipt]],
) -> tuple[dict[str, tuple[str, list[dict[str, str]]]], pa.Table]:
    """Each receipt's name and rejects, by key; and all the sources that gave clouds."""
    staged, started = {}, [tables.SOURCES_SCHEMA.empty_table()]
    has_started = pc.field("digest").is_valid() & pc.field("accepted")
    for name, receipt in receipts:
        staged[key_of(name)] = name, receipt.rejects.to_pylist()
        # Copies, as a slice would keep the whole receipt in memory.
        rows = receipt.sources.filter(has_started).to_pydict()
        started.append(pa.Table.from_pydict(rows, tables.SOURCES_SCHEMA))
    return staged, pa.concat_tables(started).combine_chunks()


def _check_present(output: Output) -> None:
    assert output.finished
    sizes = output.own_files()
    for file in output.finished.files():
        if sizes.get(file.path) != file.size:
            raise DatasetError(
                f"{output.root / file.path} is missing or damaged; pass --overwrite to make the "
                "dataset again"
            )


def _refusal(output: Output, changes: list[str]) -> DatasetError:
    return DatasetError(
        f"{output.root} was made differently: {'; '.join(changes)}. Pass --overwrite to replace "
        "it, or choose another --out"
    )
