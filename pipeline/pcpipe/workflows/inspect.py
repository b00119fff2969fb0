"""`inspect`: what a corpus holds, and what `distill` would make of it."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np

from pcpipe.config.data import ReadFlags
from pcpipe.corpus import Corpus, Piece, Source
from pcpipe.dataset.manifest import Manifest
from pcpipe.dataset.parts import PADDED
from pcpipe.dataset.schema import XYZ64, Schema, fields_of, merged
from pcpipe.fs import locate
from pcpipe.readers import format_of
from pcpipe.runtime import available_cpus
from pcpipe.runtime.threads import torch_threads_restored
from pcpipe.shards.commit import Receipt
from pcpipe.shards.plan import DistillJob, cloud_bytes
from pcpipe.shards.process import process_shard
from pcpipe.tracking import Tracker
from pcpipe.workflows.arguments import Names, PathLike, Resolutions, sampling_config
from pcpipe.workflows.distill.padding import warn_of_padding
from pcpipe.workflows.distill.request import choose_models, prepare, unsuitability
from pcpipe.workflows.progress import log

PROBE_FILES = 24
PROBE_ROWS = 128  # The most that are read from a file of many clouds.
PROBE_BYTES = 64 << 20


@dataclass(frozen=True)
class Inspection:
    files: int
    bytes: int
    clouds: int
    formats: dict[str, int]
    """How many files each format has."""
    splits: dict[str, int]
    """How many clouds each split has, where the layout shows it."""
    classes: list[str]
    passed_over: dict[str, int]
    unreadable: list[dict[str, str]]
    """The files whose header, or first clouds, could not be read."""
    tried: int
    """The clouds that the figures below come from."""
    points: dict[str, int]
    attributes: dict[str, str]
    sampler: str
    res: list[int | str]
    estimated_rows: int
    estimated_bytes: int
    estimated_seconds: float


def inspect(
    source: PathLike,
    res: Resolutions = 1024,
    sampler: PathLike | None = None,
    task: Names | None = None,
    *,
    effort: float | None = None,
    format: str = "zarr",
    split: str | None = None,
    mesh_points: int | None = None,
    max_points: int | None = None,
    attributes: str | Sequence[str] | None = None,
    compress: bool = False,
    workers: int | None = None,
    tracking_uri: str | None = None,
    **reading: Unpack[ReadFlags],
) -> Inspection:
    """List a corpus, distill a small part of it into a temporary folder, and scale up."""
    configure = partial(
        sampling_config,
        res=res,
        format=format,
        split=split,
        mesh_points=mesh_points,
        max_points=max_points,
        attributes=attributes,
        compress=compress,
        effort=effort,
    )
    config = configure(**reading)
    models = choose_models(sampler, task, "auto", Tracker(tracking_uri), None, config.effort)
    config = configure(**models.read_flags(reading))
    corpus, models, manifest = prepare(source, config, models)
    if objection := unsuitability(corpus, models):
        log.warning("`distill` would stop: %s.", objection)
    probe = list(_probe_pieces(corpus))
    with tempfile.TemporaryDirectory() as folder, torch_threads_restored():
        job = DistillJob(corpus.reader, models.job_models, locate(folder), manifest)
        # Each format's reader, and the kernels, load or compile on first use.
        for piece in {format_of(p.source.path): p for p in probe[::-1]}.values():
            process_shard(job, job.shard([Piece(piece.source, piece.rows[:1])]))
        started = time.perf_counter()
        outcome = process_shard(job, job.shard(probe))
        seconds = time.perf_counter() - started
        receipt = Receipt.load(job.out, outcome.receipt)

    sources, clouds = corpus.sources, receipt.clouds
    by_bytes = _work(map(Piece.whole, sources)) / max(_work(probe), 1)
    rows = round(len(clouds) * (by_bytes if config.tile else corpus.size / max(outcome.inputs, 1)))
    sizes = clouds["points"].to_numpy()
    warn_of_padding(config, sizes)
    unreadable = {s.path: s.fault for s in sources if s.fault}
    unreadable |= {row["source"]: row["reason"] for row in receipt.rejects.to_pylist()}
    splits = Counter[str]()
    for each in sources:
        splits[each.split or ("by row" if each.row_splits else "none")] += each.clouds
    formats = Counter(getattr(format_of(each.path), "name", "pcpipe") for each in sources)
    schema = merged(attribute for part in receipt.parts for attribute in part.schema)
    estimated_bytes = _stored_bytes(receipt, schema, manifest, rows / max(len(clouds), 1), by_bytes)
    spread = np.quantile(sizes, [0, 0.5, 1]).astype(int).tolist() if len(sizes) else []
    return Inspection(
        files=len(sources),
        bytes=sum(each.size for each in sources),
        clouds=corpus.size,
        formats=dict(formats.most_common()),
        splits=dict(splits.most_common()),
        classes=list(corpus.reader.classes),
        passed_over=dict(corpus.passed_over.most_common()),
        unreadable=[{"source": path, "reason": reason} for path, reason in unreadable.items()],
        tried=len(clouds),
        points=dict(zip(("fewest", "median", "most"), spread, strict=False)),
        attributes={
            a.stored: a.dtype + (str(list(a.shape)) if a.shape else "")
            for a in schema
            if a != XYZ64
        },
        sampler=manifest.sampler.name,
        res=list(config.res),
        estimated_rows=rows,
        estimated_bytes=estimated_bytes,
        estimated_seconds=seconds * by_bytes / min(workers or available_cpus(), corpus.size),
    )


def _stored_bytes(
    receipt: Receipt, schema: Schema, manifest: Manifest, by_rows: float, by_bytes: float
) -> int:
    """Scale up the probe: padded levels grow with the rows, and others with the input."""
    written = Counter[str]()
    for part in receipt.parts:
        written[part.series] += sum(file.size for file in part.files.values())
    # Zarr pads a short part, but uncompressed rows have a known size.
    padded = [level for level in manifest.settings.levels if level.is_count]
    row_bytes = sum(field.nbytes for field in fields_of(padded, schema).values())
    padded_bytes = min(written.pop(PADDED, 0), row_bytes * len(receipt.clouds))
    return round(padded_bytes * by_rows + written.total() * by_bytes)


def _probe_pieces(corpus: Corpus) -> Iterator[Piece]:
    """Files from all over the corpus, the smaller first, until they are enough work."""
    readable: list[Source] = [source for source in corpus.sources if not source.fault]
    spread = readable[:: max(1, len(readable) // PROBE_FILES)]
    one_of_each = {format_of(source.path): source for source in readable}.values()
    work = 0
    for source in sorted({s.path: s for s in (*spread, *one_of_each)}.values(), key=cloud_bytes):
        if work and work + cloud_bytes(source) > PROBE_BYTES:
            return
        rows = min(
            source.clouds,
            PROBE_ROWS,
            max(1, PROBE_BYTES // PROBE_FILES // max(cloud_bytes(source), 1)),
        )
        work += rows * cloud_bytes(source)
        yield Piece(source, range(rows))


def _work(pieces: Iterable[Piece]) -> int:
    return sum(cloud_bytes(source) * len(rows) for source, rows in pieces)
