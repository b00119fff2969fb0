"""What is done already and what is left, given an output and a request."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.corpus import Corpus, Piece, Source
from pcpipe.errors import DatasetError
from pcpipe.evaluation.toolkit import Toolkit
from pcpipe.shards.changes import changed_inputs, changed_settings
from pcpipe.shards.output import Output
from pcpipe.shards.plan import plan_shards
from pcpipe.shards.process import DistillJob
from pcpipe.shards.receipt import Receipt, committed
from pcpipe.store.manifest import Manifest

SHOWN_CHANGES = 3


@dataclass(frozen=True)
class Work:
    job: DistillJob
    base: Receipt | None
    """The finished dataset that the new rows are appended to."""
    sources: list[Source]
    """Those that `base` lacks."""
    committed: dict[str, list[dict[str, str]]]
    """The rejects of each shard that an earlier attempt finished, by key."""

    def recorded_in(self, run_id: str) -> "Work":
        manifest = self.job.manifest.model_copy(update={"mlflow_run": run_id})
        return replace(self, job=replace(self.job, manifest=manifest))

    def shards(self) -> Iterator[tuple[str, list[Piece]]]:
        """Every shard with its key, in the order of the dataset's rows."""
        manifest = self.job.manifest
        for pieces in plan_shards(self.sources, manifest.part_rows, bool(manifest.settings.tile)):
            yield self.job.key(pieces), pieces


def find_work(
    output: Output, corpus: Corpus, toolkit: Toolkit, request: Manifest, overwrite: bool
) -> Work:
    """Raise `DatasetError`, touching nothing, if the request does not fit what is there."""
    base, sources, earlier = None, corpus.sources, None
    if output.finished and (output.just_swapped or not overwrite):
        base, earlier = Receipt.of_dataset(output.finished), output.finished.manifest
        if changes := _changes(earlier, request, base.sources, corpus):
            if not overwrite:
                raise _refusal(output, changes)
            base = earlier = None
    staged: dict[str, list[dict[str, str]]] = {}
    for key, receipt in committed(output.root):
        staged[key] = receipt.rejects.to_pylist()
        started = receipt.sources.filter(pc.field("digest").is_valid() & pc.field("accepted"))
        is_binding = started and not (output.finished or overwrite)
        if (
            is_binding
            and output.unfinished
            and (changes := _changes(output.unfinished, request, started, corpus))
        ):
            raise _refusal(output, changes)

    if base and earlier:
        _check_present(output)
        # Rows that exist keep their labels, so new classes go last.
        classes = tuple(dict.fromkeys(earlier.classes + request.classes))
        kept = {"classes": classes, "part_rows": earlier.part_rows, "sampler": earlier.sampler}
        request = request.model_copy(update=kept)
        paths = pa.array([s.path if s.fault is None else None for s in sources], pa.string())
        is_done = pc.is_in(paths, base.sources["source"]).to_numpy(zero_copy_only=False)
        sources = [source for source, done in zip(sources, is_done, strict=True) if not done]
    reader = replace(corpus.reader, classes=request.classes)
    return Work(DistillJob(reader, toolkit, output.root, request), base, sources, staged)


def _check_present(output: Output) -> None:
    assert output.finished
    sizes = output.own_files()
    for file in output.finished.files():
        if sizes.get(file.path) != file.size:
            raise DatasetError(
                f"{output.root / file.path} is missing or damaged; pass --overwrite to make the "
                "dataset again"
            )


def _changes(before: Manifest, now: Manifest, finished: pa.Table, corpus: Corpus) -> list[str]:
    changes = list(changed_settings(before, now))
    return changes or list(islice(changed_inputs(finished, corpus), SHOWN_CHANGES))


def _refusal(output: Output, changes: list[str]) -> DatasetError:
    return DatasetError(
        f"{output.root} was made differently: {'; '.join(changes)}. Pass --overwrite to replace "
        "it, or choose another --out"
    )
