"""A `distill` job, as its workers see it."""

import uuid
from dataclasses import dataclass, replace
from typing import NamedTuple

import xxhash

from pcpipe.corpus import CorpusReader, Piece
from pcpipe.errors import DatasetError
from pcpipe.evaluation.toolkit import Toolkit
from pcpipe.shards.plan import cloud_bytes
from pcpipe.storage import Location
from pcpipe.store.manifest import Manifest
from pcpipe.store.swap import WORK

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
    toolkit: Toolkit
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
