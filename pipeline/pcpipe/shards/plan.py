"""Cutting a corpus into shards, and finding those that an output still lacks.

The cuts depend on the inputs and settings, never on the workers.
"""

import bisect
import logging
import math
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from pcpipe.config import DistillConfig, ReadOptions
from pcpipe.config.level import Level
from pcpipe.corpus import Corpus, CorpusReader, Piece, Source, Workers, batches, each, spans
from pcpipe.corpus.joining import streams
from pcpipe.corpus.listing import JOINED_MARK
from pcpipe.dataset.manifest import Manifest
from pcpipe.dataset.schema import SOURCES_SCHEMA
from pcpipe.errors import DatasetError
from pcpipe.fs import Location
from pcpipe.models.job import JobModels
from pcpipe.shards.commit import WORK, Output, Receipt, committed, key_of
from pcpipe.shards.reuse import StoredLevels

log = logging.getLogger(__name__)

INPUT_BYTES = 32 << 20  # A shard aims to read this much.
OUTPUT_POINTS = 1 << 21  # It holds at most this many points before it writes them.
MOST_ROWS = 1024
MOST_ROWS_WITH_NETWORK = 256
MOST_PARTS = 8192  # Past this many, parts grow rather than multiply.
REPACK_GAIN = 2  # An append packs the old rows again if its parts would be this much longer.
POINT_BYTES = 12
HASHED_AT_ONCE = 64
SHOWN_CHANGES = 3


def cloud_bytes(source: Source) -> int:
    """Roughly how much work one of its clouds is."""
    return max(source.size, POINT_BYTES * (source.points or 0)) // source.clouds


def choose_part_rows(
    sources: Sequence[Source],
    levels: Sequence[Level],
    runs_network: bool,
    is_tiled: bool = False,
) -> int:
    """The rows in a part, and so in a shard: a power of two."""
    clouds = sum(source.clouds for source in sources)
    mean_bytes = sum(cloud_bytes(source) * source.clouds for source in sources) / clouds
    by_input = MOST_ROWS if is_tiled else max(INPUT_BYTES / max(mean_bytes, 1), clouds / MOST_PARTS)
    most = MOST_ROWS_WITH_NETWORK if runs_network else MOST_ROWS
    by_output = OUTPUT_POINTS / max(1, sum(level.count for level in levels if level.is_count))
    rows = max(1, int(min(by_input, by_output, most)))
    return 1 << (rows.bit_length() - 1)


def plan_shards(
    sources: Sequence[Source], rows: int, is_tiled: bool = False
) -> Iterator[list[Piece]]:
    """Runs of `rows` clouds, so that a shard without rejects is exactly one part of the dataset.

    A run ends early where it would be far more work than the others. Indexed tiles are cut by
    their points alone.
    """
    clouds = sum(source.clouds for source in sources)
    total = sum(cloud_bytes(source) * source.clouds for source in sources)
    budget = INPUT_BYTES if is_tiled else 8 * max(INPUT_BYTES, rows * total // max(clouds, 1))
    tile_cost = budget / spans.RUN_POINTS
    shard: list[Piece] = []
    room, size = rows, 0.0
    for source in sources:
        if source.tiles:
            for run, points in _tile_runs(source):
                if shard and size + points * tile_cost > budget:
                    yield shard
                    shard, room, size = [], rows, 0
                shard.append(Piece(source, run))
                size += points * tile_cost
            if size >= budget:
                yield shard
                shard, room, size = [], rows, 0
            continue
        start, cost = 0, max(cloud_bytes(source), 1)
        while start < source.clouds:
            taken = min(room, source.clouds - start, math.ceil((budget - size) / cost))
            shard.append(Piece(source, range(start, start + taken)))
            start, room, size = start + taken, room - taken, size + taken * cost
            if not room or size >= budget:
                yield shard
                shard, room, size = [], rows, 0
    if shard:
        yield shard


def _tile_runs(source: Source) -> Iterator[tuple[range, int]]:
    """Its runs of tiles, with their points. A file that owns no cell has one that reads nothing."""
    assert source.tiles
    for run in source.tiles.runs(range(len(source.tiles.cells))):
        yield run, int(source.tiles.points[run.start : run.stop].sum())
    if not len(source.tiles.cells):
        yield range(1), 0


_INDEX = f"{WORK}/tiles"
_ATTEMPTS = f"{WORK}/attempts"
_RECEIPT_VERSION = 3  # Raised when a shard's result changes, so that older ones are made again.


class Shard(NamedTuple):
    key: str
    """A hash of all that its result depends on, so that a stale one is never reused."""
    pieces: list[Piece]

    @property
    def inputs(self) -> int:
        """How many clouds it reads. A scan that is tiled without an index counts as one."""
        return sum(len(piece.rows) for piece in self.pieces)

    def __str__(self) -> str:
        """Names the file that is likeliest to have exhausted a worker's memory."""
        largest = max((piece.source for piece in self.pieces), key=cloud_bytes, default=None)
        return largest.path if largest else "an empty shard"


@dataclass(frozen=True)
class DistillJob:
    """What all shards share."""

    reader: CorpusReader
    job_models: JobModels
    out: Location
    manifest: Manifest
    attempt: str | None = None
    """Tells this run of the job from earlier ones, whose workers may not have stopped yet."""
    stored: StoredLevels | None = None
    """The levels that are taken from the finished dataset, if the job adds others to it."""

    def shard(self, pieces: list[Piece]) -> Shard:
        manifest = self.manifest
        models = [pin.identity if pin else None for pin in (manifest.sampler, manifest.task)]
        shared = (_RECEIPT_VERSION, manifest.settings, models, manifest.part_rows, manifest.classes)
        digest = xxhash.xxh3_128(ascii(shared + manifest.soft_classes).encode())
        for source, rows in pieces:
            described = (source.path, source.version, source.annotation, source.classes, rows)
            digest.update(ascii(described).encode())
            if source.tiles:  # Another file may have taken some of its cells, or added to them.
                digest.update(source.tiles.cells[rows.start : rows.stop].tobytes())
                digest.update(ascii([(s.path, s.version) for s in source.tiles.scans]).encode())
        return Shard(digest.hexdigest(), pieces)

    @property
    def attempt_file(self) -> Location:
        return self.out / _ATTEMPTS / str(self.attempt)

    def attempted(self) -> "DistillJob":
        """Begin a new attempt, which ends all earlier ones."""
        for earlier in list((self.out / _ATTEMPTS).walk()):
            (self.out / _ATTEMPTS / earlier.path).remove()
        job = replace(self, attempt=uuid.uuid4().hex)
        job.attempt_file.write(b"")
        return job

    def check_current(self) -> None:
        """Called before writing, so that a leftover worker does not litter a later run's output."""
        try:
            if self.attempt:
                self.attempt_file.entry()
        except FileNotFoundError:
            raise DatasetError(
                f"another job has taken over {self.out}, or removed it; run this again"
            ) from None


def unique_name(name: str) -> str:
    """A name for one execution's files. Two of the same work then never write over each other."""
    return f"{name}.{uuid.uuid4().hex[:12]}"


# A point's peak: float64 and float32 coordinates, a LAS record's attributes, and a search tree.
PEAK_POINT_BYTES = 120
# Where a file's points were not counted, it is taken to be a dense one of its kind.
PLAIN_POINT_BYTES = 20
COMPRESSED_POINT_BYTES = 4
STREAMING_BYTES = 512 << 20  # With --tile, a LAS file is read in chunks whatever its size.
SMALL_BYTES = 64 << 10

_COMPRESSED = (".laz", ".gz")
_STREAMED = (".las", ".laz")


def peak_bytes(sources: Iterable[Source], settings: ReadOptions) -> int:
    """What one worker needs for the largest cloud. It holds only one large cloud at a time."""
    large = (source for source in sources if source.size > SMALL_BYTES)
    return max((_cloud_peak(source, bool(settings.tile)) for source in large), default=0)


def _cloud_peak(source: Source, is_tiled: bool) -> int:
    if source.tiles:
        largest = int(source.tiles.points.max(initial=0))
        return PEAK_POINT_BYTES * (
            min(spans.RUN_POINTS, int(source.tiles.points.sum())) + 2 * largest
        )
    name = source.path.lower()
    point_bytes = COMPRESSED_POINT_BYTES if name.endswith(_COMPRESSED) else PLAIN_POINT_BYTES
    points = source.points or source.size // point_bytes
    peak = PEAK_POINT_BYTES * points // source.clouds
    return min(peak, STREAMING_BYTES) if is_tiled and name.endswith(_STREAMED) else peak


@dataclass(frozen=True)
class Work:
    """What is done already, and what is left."""

    job: DistillJob
    base: Receipt | None
    """The finished dataset that the new rows are appended to."""
    keys: list[str]
    """The keys of the shards that `base` lacks, in the order of the dataset's rows."""
    inputs: int
    """How many inputs those shards have."""
    committed: dict[str, list[dict[str, str]]]
    """The rejects of the shards that an earlier attempt finished, by the name of their receipt."""
    missing: deque[Shard]
    """The shards still to run. Popping each as it starts frees its sources, of maybe millions."""
    stale: int = 0
    """How many of the finished dataset's sources an update samples again, or removes."""

    @property
    def is_needed(self) -> bool:
        return bool(self.keys or self.stale)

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
    indexers: Workers | None = None,
    update: bool = False,
) -> Work:
    """Raise `DatasetError`, touching nothing, if the request does not fit what is there.

    `workers` hash the inputs that may have changed, and `indexers` index those that are tiled.
    An `update` makes the rows of changed sources again, removes those of missing ones, and adds
    the levels that the dataset lacks.
    """

    def changes_since(before: Manifest, finished: pa.Table) -> list[str]:
        inputs = changed_inputs(finished, before.classes, corpus, workers=workers)
        return list(_changed_settings(before, request)) or list(islice(inputs, SHOWN_CHANGES))

    base, earlier = None, None
    stale: set[str] = set()
    adds_levels = False
    if output.finished and (output.just_swapped or not overwrite):
        base, earlier = Receipt.of_dataset(output.finished), output.finished.manifest
        if update:
            adds_levels = _check_update(output, base, request)
            found = _stale_inputs(base.sources, earlier.classes, corpus, True, workers)
            stale = {path for path, _ in found}
        elif changes := changes_since(earlier, base.sources):
            if not overwrite:
                raise _refusal(output, changes)
            base = earlier = None
    staged, started = _staged(committed(output.root))
    # Staged shards bind the request only where they are all that the output has.
    if started and output.unfinished and not (output.finished or overwrite):
        # A shard's key covers its sources, so an update simply finds it missing.
        changes = changes_since(output.unfinished, started.slice(0, 0) if update else started)
        if changes:
            raise _refusal(output, changes)

    if request.settings.tile:
        scratch, kept = output.root / _INDEX, None if adds_levels else base
        corpus, changes = _with_tiles(corpus, kept, scratch, indexers or workers, bool(stale))
        if update and base:
            stale |= _retiled(corpus, base.sources, stale)
        elif changes and not overwrite:
            scratch.remove()
            raise _refusal(output, changes)
        elif changes:
            base = earlier = None

    sources, stored = corpus.sources, None
    if earlier:
        _check_present(output)
        # Rows that exist keep their labels, so new classes go last.
        classes = tuple(dict.fromkeys(earlier.classes + request.classes))
        request = request.model_copy(update={"classes": classes, "sampler": earlier.sampler})
    if earlier and adds_levels:
        base, stored = None, _stored_levels(output.root, earlier.settings, request.settings, stale)
    elif earlier and base and output.finished:
        base = Receipt.of_dataset(output.finished, without=sorted(stale)) if stale else base
        request = _continuing(earlier, request, is_append=not stale)
        paths = pa.array([s.path if s.fault is None else None for s in sources], pa.string())
        is_done = pc.is_in(paths, base.sources["source"]).to_numpy(zero_copy_only=False)
        sources = [source for source, done in zip(sources, is_done, strict=True) if not done]
    reader = replace(corpus.reader, classes=request.classes)
    job = DistillJob(reader, job_models, output.root, request, stored=stored)
    planned = plan_shards(sources, request.part_rows, bool(request.settings.tile))
    shards = list(map(job.shard, planned))
    return Work(
        job,
        base,
        keys=[shard.key for shard in shards],
        inputs=sum(shard.inputs for shard in shards),
        committed=dict(staged[shard.key] for shard in shards if shard.key in staged),
        missing=deque(shard for shard in shards if shard.key not in staged),
        stale=len(stale),
    )


def _continuing(earlier: Manifest, request: Manifest, is_append: bool) -> Manifest:
    """The request, with the finished dataset's parts where those still suit it."""
    kept: dict[str, object] = {"part_points": earlier.part_points}
    kept["soft_classes"] = earlier.soft_classes  # A dataset that lacks them goes on without.
    if request.part_rows < REPACK_GAIN * earlier.part_rows:
        kept["part_rows"] = earlier.part_rows
    # Open readers follow an append, but an update moves their rows.
    kept["appended_to"] = (*earlier.appended_to, earlier.revision) if is_append else ()
    return request.model_copy(update=kept)


def _check_update(output: Output, base: Receipt, request: Manifest) -> bool:
    """Refuse an update that would change a setting or lose a level. Say whether it adds any."""
    assert output.finished
    earlier, wanted = output.finished.manifest, request.settings
    same_levels = request.model_copy(update={"settings": replace(wanted, res=earlier.settings.res)})
    if changes := list(_changed_settings(earlier, same_levels)):
        raise _refusal(output, changes)
    if wanted.res == earlier.settings.res:
        return False
    if (both := replace(wanted, res=earlier.settings.res + wanted.res).res) != wanted.res:
        raise DatasetError(
            f"--update removes no level from {output.root}; pass --res {_shown(both)} to keep them "
            "all, or --overwrite instead"
        )
    if base.clouds["fingerprint"].null_count:
        raise DatasetError(
            f"{output.root} cannot be given another level, as an earlier pcpipe made it and may "
            "have read other points from the same files; pass --overwrite instead"
        )
    return True


def _stored_levels(
    root: Location, before: DistillConfig, now: DistillConfig, stale: set[str]
) -> StoredLevels | None:
    """The levels that stay as they are when others are added."""
    # A wider spacing makes a tile see more of its neighbours, which can change its other spacings.
    is_wider = bool(now.tile) and now.halo != before.halo
    levels = tuple(level for level in before.levels if not (is_wider and level.is_spacing))
    made = [level for level in now.levels if level not in levels]
    log.info("Updating: sampling at %s.", ", ".join(map(str, made)))
    return StoredLevels(root, levels, frozenset(stale)) if levels else None


def _retiled(corpus: Corpus, finished: pa.Table, stale: set[str]) -> set[str]:
    """The finished files whose tiles are not what they were, because of their neighbours."""
    before = dict(zip(*(finished[c].to_pylist() for c in ("source", "tiling")), strict=True))
    return {
        source.path
        for source in corpus.sources
        if source.path in before
        and (tiles := source.tiles)
        and (tiles.signature != before[source.path] or any(s.path in stale for s in tiles.scans))
    }


def tiled_as(corpus: Corpus, finished: pa.Table) -> Corpus:
    """Cut a corpus into the tiles that a dataset with these sources has."""
    if not corpus.reader.options.tile:
        return corpus
    corpus, paths = _marked(corpus, finished)
    return corpus.joined(among=paths)


def _marked(corpus: Corpus, finished: pa.Table) -> tuple[Corpus, set[str]]:
    """Mark the finished sources that an earlier pcpipe cut alone, and name all finished ones."""
    annotations = dict(
        zip(*(finished[c].to_pylist() for c in ("source", "annotation")), strict=True)
    )
    sources = [
        s if annotations.get(s.path, JOINED_MARK).endswith(JOINED_MARK) else replace(s, joins=False)
        for s in corpus.sources
    ]
    return replace(corpus, sources=sources), set(annotations)


def _with_tiles(
    corpus: Corpus,
    base: Receipt | None,
    scratch: Location,
    workers: Workers | None,
    has_changed: bool,
) -> tuple[Corpus, list[str]]:
    """Index the corpus, and say which new files reach into tiles that `base` has finished."""
    corpus, done = _marked(corpus, base.sources) if base else (corpus, set())
    has_new = any(streams(source) for source in corpus.sources if source.path not in done)
    if not (has_new or has_changed):
        return corpus, []
    if has_new and not all(source.joins for source in corpus.sources):
        log.warning(
            "An earlier pcpipe cut this dataset's files one by one, so the new files' tiles are "
            "not joined with theirs. Pass --overwrite to join them all."
        )
    corpus, changes = corpus.joined(scratch, workers), {}
    for source in corpus.sources:
        paths = [scan.path for scan in source.tiles.scans] if source.tiles else []
        if old := next((path for path in paths if path in done), None):
            for new in (path for path in paths if path not in done):
                changes[new] = f"{new} is new, and shares tiles with {old}, which is finished"
    return corpus, list(changes.values())[:SHOWN_CHANGES]


def _staged(
    receipts: Iterable[tuple[str, Receipt]],
) -> tuple[dict[str, tuple[str, list[dict[str, str]]]], pa.Table]:
    """Each receipt's name and rejects, by key; and all the sources that gave clouds."""
    staged, started = {}, [SOURCES_SCHEMA.empty_table()]
    has_started = pc.field("digest").is_valid() & pc.field("accepted")
    for name, receipt in receipts:
        staged[key_of(name)] = name, receipt.rejects.to_pylist()
        # Copies, as a slice would keep the whole receipt in memory.
        rows = receipt.sources.filter(has_started).to_pydict()
        started.append(pa.Table.from_pydict(rows, SOURCES_SCHEMA))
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
        "it, or choose another --out. If only files differ, or levels are added, --update "
        "does just that"
    )


def _changed_settings(before: Manifest, now: Manifest) -> Iterator[str]:
    for name in (field.name for field in fields(before.settings)):
        old, new = getattr(before.settings, name), getattr(now.settings, name)
        if old != new and name == "label_map":
            yield "label_map differs"
        elif old != new:
            yield f"{name} was {_shown(old)} and is now {_shown(new)}"
    for role in ("sampler", "task"):
        old, new = getattr(before, role), getattr(now, role)
        old_identity, new_identity = (pin.identity if pin else None for pin in (old, new))
        if old_identity != new_identity:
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
    return (change for _, change in _stale_inputs(finished, classes, corpus, trust_stamps, workers))


def _stale_inputs(
    finished: pa.Table,
    classes: Sequence[str],
    corpus: Corpus,
    trust_stamps: bool,
    workers: Workers | None,
) -> Iterator[tuple[str, str]]:
    """The path of each source that differs, and how."""
    for batch in finished.to_batches(1 << 14):
        touched = []
        for row in batch.to_pylist():
            source = find_source(corpus, row["source"])
            if source is None:
                yield row["source"], f"{row['source']} is gone"
            elif change := corpus.changed_annotation(source, row["annotation"], classes):
                yield row["source"], change
            elif not (trust_stamps and source.version == row["stamp"]):
                touched.append((source, row["digest"]))
        if touched:
            for paths in each(workers, _differing, corpus.reader, batches(touched, HASHED_AT_ONCE)):
                yield from ((path, f"{path} has changed") for path in paths)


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
