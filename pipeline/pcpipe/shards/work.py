"""What is done already and what is left, given an output and a request."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.corpus import Corpus
from pcpipe.corpus.workers import Workers
from pcpipe.errors import DatasetError
from pcpipe.evaluation.toolkit import Toolkit
from pcpipe.shards.changes import changed_inputs, changed_settings
from pcpipe.shards.job import DistillJob, Shard
from pcpipe.shards.output import Output
from pcpipe.shards.plan import plan_shards
from pcpipe.shards.receipt import Receipt, committed, key_of
from pcpipe.store import tables
from pcpipe.store.manifest import Manifest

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
    toolkit: Toolkit,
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
    job = DistillJob(reader, toolkit, output.root, request)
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
