"""Files on a local disk or behind an fsspec URI, through one small interface.

Failures of the storage itself become `StorageError`, after retries where it is remote, so that
callers can tell them from faults in a file's content.
"""

import os

from pcpipe.fs.archives import archive_around, is_zip, through_zip, unpacked, unpacked_name
from pcpipe.fs.landmarks import SharedPath
from pcpipe.fs.local import LocalLocation
from pcpipe.fs.location import Entry, Location
from pcpipe.fs.remote import RemoteLocation

__all__ = [
    "Entry",
    "Location",
    "SharedPath",
    "archive_around",
    "is_zip",
    "locate",
    "through_zip",
    "unpacked",
    "unpacked_name",
]


def locate(path: str | os.PathLike[str]) -> Location:
    text = os.fspath(path).removeprefix("file://")
    return RemoteLocation.of(text) if "://" in text else LocalLocation.of(text)
