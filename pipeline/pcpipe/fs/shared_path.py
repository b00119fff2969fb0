"""Telling whether a path means the same on another machine."""

from collections.abc import Iterable
from dataclasses import dataclass

import xxhash

from pcpipe.errors import StorageError, UsageError
from pcpipe.fs.location import Location
from pcpipe.fs.remote import RemoteLocation

HEAD_BYTES = 4096


@dataclass(frozen=True)
class SharedPath:
    """A few files' fingerprints. Calling this on another machine fails unless they match there."""

    place: Location
    role: str
    fingerprints: tuple[tuple[Location, str], ...]

    @classmethod
    def of(cls, place: Location, role: str, files: Iterable[Location]) -> "SharedPath":
        """`role` says what `place` is to the user."""
        files = list(files)
        return cls(place, role, tuple(zip(files, place.each(_fingerprint, files), strict=True)))

    def __call__(self) -> None:
        try:
            fault = self._fault()
        except (StorageError, ImportError) as error:
            fault = f"is out of reach ({error})"
        if fault:
            remedy = (
                "use a disk that every node mounts at that path, or a URI such as s3://BUCKET/KEY"
                if self.place.is_local
                else "give every node the driver's endpoint, credentials and packages for it"
            )
            raise UsageError(f"{self.role} {self.place} {fault}; {remedy}")

    def _fault(self) -> str | None:
        if not self.place.exists():
            return "does not exist"
        changed = (file for file, known in self.fingerprints if _fingerprint(file) != known)
        return next((f"is not the driver's: {file} differs" for file in changed), None)


def _fingerprint(file: Location) -> str:
    """A local file's time is left out, as mounts of one disk can round it differently."""
    try:
        if isinstance(file, RemoteLocation):
            return repr(file.entry())
        with file.open() as stream:
            return f"{file.size()} {xxhash.xxh3_64_hexdigest(stream.read(HEAD_BYTES))}"
    except OSError:
        return "unreadable"
