"""Waiting for a shard's inputs ahead of its turn, while its worker samples another."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pcpipe.corpus import CorpusReader, Piece
from pcpipe.errors import InputError
from pcpipe.readers import format_of
from pcpipe.shards.job import DistillJob, Shard
from pcpipe.shards.turns import Turns
from pcpipe.storage import Location
from pcpipe.storage.remote import HeldLocation, RemoteLocation

AHEAD_BYTES = 128 << 20  # Of one shard's remote files. The others are read as they are sampled.


class Fetched(NamedTuple):
    shard: Shard
    reader: CorpusReader
    digests: dict[str, str]
    """Of the readable sources that begin in this shard, by path."""


def fetch_shard(job: DistillJob, shard: Shard) -> Fetched:
    """Remote files are downloaded, many at once. Hashing local ones draws them into memory."""
    reader, digests = job.reader, {}
    pieces = [piece for piece in shard.pieces if not piece.source.fault]
    with Turns(pieces).turn():
        for source, rows in pieces:
            if rows.start == 0:
                with suppress(OSError, InputError):  # Reading it as a cloud reports the cause.
                    digests[source.path] = reader.digest(source)
    if not reader.root.is_local:
        reader = replace(reader, held=_download(reader, pieces))
    return Fetched(shard, reader, digests)


def _download(reader: CorpusReader, pieces: list[Piece]) -> dict[str, Location]:
    """The files that are now in memory, by path."""
    held: dict[str, Location] = {}

    def download(path: str) -> None:
        with suppress(OSError, InputError):
            file = reader.file(path)
            if _is_read_from_disk(path):
                with file.on_disk():
                    pass  # The worker keeps its latest downloads.
            elif isinstance(file, RemoteLocation):
                held[path] = HeldLocation(file.url, file.read())

    paths: list[str] = []
    room = AHEAD_BYTES
    for source, rows in pieces:
        fits, is_whole = source.size <= room, len(rows) == source.clouds
        if (fits or not paths) if _is_read_from_disk(source.path) else (fits and is_whole):
            paths += source.paths
            room -= source.size
    reader.root.each(download, paths)
    return held


def _is_read_from_disk(path: str) -> bool:
    return (format := format_of(path)) is not None and format.needs_disk
