"""Files on a local disk or behind an fsspec URI, through one small interface.

Failures of the storage itself become `StorageError`, after retries where it is remote, so that
callers can tell them from faults in a file's content.
"""

import os

from pcpipe.fs.archives import Gzipped, ZipMember
from pcpipe.fs.local import LocalLocation
from pcpipe.fs.location import ZIP_FOLDER, Entry, Location, archive_around, is_zip, unpacked_name
from pcpipe.fs.remote import RemoteLocation
from pcpipe.fs.shared_path import SharedPath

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


def through_zip(location: Location) -> Location:
    """The member of an archive that a path leads to, or else `location` itself."""
    archive = archive_around(location.parent) if ZIP_FOLDER.search(location.url) else None
    return ZipMember(location.url, archive) if archive else location


def unpacked(location: Location) -> Location:
    """A file's content, whether it is plain, gzipped or inside a zip archive."""
    stored, url = through_zip(location), unpacked_name(location.url)
    return stored if url == location.url else Gzipped(url, stored)
