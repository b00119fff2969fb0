"""nuScenes names a sweep's labels by a token, which only its tables tie to the sweep."""

import json
import logging
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from pcpipe.corpus.folders import Folders
from pcpipe.errors import InputError
from pcpipe.storage import Entry, Location

log = logging.getLogger("pcpipe")

_BLOCK_BYTES = 8 << 20
_RECORD = re.compile(rb"\{[^{}]*\}")


def label_stems(folders: Folders, dataset: str) -> dict[str, str]:
    """`version/token` for each key frame, by the name of its file."""
    stems: dict[str, str] = {}
    for version in folders.subfolders(f"{dataset}/lidarseg"):
        table = f"{dataset}/{version}/sample_data.json"
        if entry := folders.entry(table):
            stems |= _key_frames(folders.file(table), entry, version)
        elif any(folders.names(f"{dataset}/lidarseg/{version}")):
            log.warning("The labels in lidarseg/%s are not read, as %s is missing.", version, table)
    return stems


@lru_cache(maxsize=4)
def _key_frames(table: Location, entry: Entry, version: str) -> dict[str, str]:
    try:
        return {
            posixpath.basename(record["filename"]): f"{version}/{record['token']}"
            for record in _lidar_records(table)
            if "samples/" in record["filename"]
        }
    except (ValueError, KeyError, OSError) as error:
        raise InputError(f"cannot read {table}: {error!r}") from error


def _lidar_records(table: Location) -> Iterator[dict[str, str]]:
    """The full table is over a gigabyte of flat records, too much to parse whole."""
    rest = b""
    with table.open() as stream:
        while block := stream.read(_BLOCK_BYTES):
            whole, brace, rest = (rest + block).rpartition(b"}")
            records = _RECORD.findall(whole + brace)
            yield from (json.loads(record) for record in records if b"LIDAR_TOP" in record)
    if not rest.rstrip().endswith(b"]"):
        raise ValueError("it is cut short")
