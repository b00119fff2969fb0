"""Cutting a corpus into shards. The cuts depend on the inputs and settings, never on workers."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import NamedTuple

import xxhash

from pcpipe.config import DistillConfig, ReadOptions
from pcpipe.corpus import CorpusReader, Piece, Source
from pcpipe.dataset.manifest import Manifest
from pcpipe.errors import DatasetError, memory_for
from pcpipe.fs import Location
from pcpipe.models.job import JobModels
from pcpipe.shards.swap import WORK

INPUT_BYTES = 32 << 20  # What a shard aims to read,
OUTPUT_POINTS = 1 << 21  # and the most that it holds before writing.
MOST_ROWS = 1024
MOST_ROWS_WITH_NETWORK = 256
MOST_PARTS = 8192  # Past this many, parts grow rather than multiply.
POINT_BYTES = 12


def cloud_bytes(source: Source) -> int:
    """Roughly how much work one of its clouds is."""
    return max(source.size, POINT_BYTES * (source.points or 0)) // source.clouds


def choose_part_rows(
    sources: Sequence[Source],
    resolutions: Sequence[int],
    runs_network: bool,
    is_tiled: bool = False,
) -> int:
    """The rows in a part, and so in a shard: a power of two."""
    clouds = sum(source.clouds for source in sources)
    mean_bytes = sum(cloud_bytes(source) * source.clouds for source in sources) / clouds
    by_input = MOST_ROWS if is_tiled else max(INPUT_BYTES / max(mean_bytes, 1), clouds / MOST_PARTS)
    most = MOST_ROWS_WITH_NETWORK if runs_network else MOST_ROWS
    rows = max(1, int(min(by_input, OUTPUT_POINTS / sum(resolutions), most)))
    return 1 << rows.bit_length() - 1


def plan_shards(
    sources: Sequence[Source], rows: int, is_tiled: bool = False
) -> Iterator[list[Piece]]:
    """Runs of `rows` clouds, so that a shard without rejects is exactly one part of the dataset.

    A run ends early where it would be far more work than the others.
    """
    clouds = sum(source.clouds for source in sources)
    total = sum(cloud_bytes(source) * source.clouds for source in sources)
    budget = INPUT_BYTES if is_tiled else 8 * max(INPUT_BYTES, rows * total // max(clouds, 1))
    shard: list[Piece] = []
    room, size = rows, 0
    for source in sources:
        start, each = 0, max(cloud_bytes(source), 1)
        while start < source.clouds:
            taken = min(room, source.clouds - start, -(-(budget - size) // each))
            shard.append(Piece(source, range(start, start + taken)))
            start, room, size = start + taken, room - taken, size + taken * each
            if not room or size >= budget:
                yield shard
                shard, room, size = [], rows, 0
    if shard:
        yield shard


_ATTEMPTS = f"{WORK}/attempts"
_RECEIPT_VERSION = 2  # Raised when a shard's result changes, so that older ones are made again.


class Shard(NamedTuple):
    key: str
    """A hash of all that its result depends on, so that a stale one is never reused."""
    pieces: list[Piece]

    @property
    def inputs(self) -> int:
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

    def shard(self, pieces: list[Piece]) -> Shard:
        manifest = self.manifest
        models = [pin and pin.identity for pin in (manifest.sampler, manifest.task)]
        shared = (_RECEIPT_VERSION, manifest.settings, models, manifest.part_rows, manifest.classes)
        digest = xxhash.xxh3_128(ascii(shared).encode())
        for source, rows in pieces:
            described = (source.path, source.version, source.annotation, source.classes, rows)
            digest.update(ascii(described).encode())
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


def unshared(name: str) -> str:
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
    name = source.path.lower()
    point_bytes = COMPRESSED_POINT_BYTES if name.endswith(_COMPRESSED) else PLAIN_POINT_BYTES
    points = source.points or source.size // point_bytes
    peak = PEAK_POINT_BYTES * points // source.clouds
    return min(peak, STREAMING_BYTES) if is_tiled and name.endswith(_STREAMED) else peak


def naming_the_file(shard: Shard, settings: DistillConfig) -> AbstractContextManager[None]:
    """Report a failed allocation with the shard's largest file, and the flags that mend it."""
    cut = "pass a smaller --tile" if settings.tile else "cut it into blocks with --tile"
    return memory_for(str(shard), f"{cut}, lower --workers, or allow more memory")
