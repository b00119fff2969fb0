"""The folder that a job writes, and what earlier jobs left in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pcpipe.errors import UsageError
from pcpipe.shards.receipt import RECEIPTS
from pcpipe.storage import Location
from pcpipe.store import manifest
from pcpipe.store.lock import LOCK, locked
from pcpipe.store.manifest import Manifest, load_manifest
from pcpipe.store.stored import StoredDataset
from pcpipe.store.swap import STAGED, WORK, finish_swap

_JOB = f"{STAGED}/job.json"
_NOT_USER_FILES = (LOCK, WORK, ".DS_Store", "lost+found/")
_DATASET_FILE = re.compile(
    r"(clouds|rejects|sources|checksums)\.parquet|r\d+/part-\d+\.(arrow|parquet)"
    r"|points\.zarr/(zarr\.json|(origin|label|has_attribute|has_xyz64|r\d+)/.+)"
    r"|\.[0-9a-f]{32}\.partial"  # A write that was killed.
)


@dataclass(frozen=True)
class Output:
    root: Location
    finished: StoredDataset | None
    unfinished: Manifest | None
    """Of a job that was interrupted before its swap began."""
    just_swapped: bool
    """Whether `finished` came from completing an interrupted swap."""

    def own_files(self) -> dict[str, int]:
        """The size of each file that is laid out as part of a dataset. A user's own are not."""
        return {e.path: e.size for e in self.root.walk() if _DATASET_FILE.fullmatch(e.path)}

    def discard_staged(self) -> None:
        (self.root / RECEIPTS).remove()  # First, so that none outlives the files that it names.
        (self.root / WORK).remove()

    def begin(self, job: Manifest) -> None:
        """Record the job, so that a resumed one keeps its sampler and its MLflow run."""
        if self.finished is None:
            job.save(self.root / manifest.FILE)
        job.save(self.root / _JOB)


def check_place(root: Location, source: Location) -> None:
    """Refuse an output that could harm the user's files."""
    if source.is_within(root):
        raise UsageError(f"--out {root} is, or holds, the input; choose another folder")
    if root.is_file():
        raise UsageError(f"--out {root} is a file; choose a new or empty folder")
    if manifest.is_manifest(root / manifest.FILE):
        return
    for entry in root.walk():
        if not (entry.path.startswith(_NOT_USER_FILES) or entry.path.endswith(".partial")):
            raise UsageError(
                f"--out {root} holds other files, such as {entry.path}; choose an empty folder"
            )


def recorded_job(root: Location, overwrite: bool) -> Manifest | None:
    """The job that a command on `root` goes on with, if any."""
    current = load_manifest(root / manifest.FILE)
    if current and current.complete and not overwrite:
        return current
    return load_manifest(root / _JOB) or (None if current and current.complete else current)


@contextmanager
def claim(root: Location) -> Iterator[Output]:
    with locked(root):
        just_swapped = finish_swap(root)
        found = load_manifest(root / manifest.FILE)
        finished = StoredDataset(root) if found and found.complete else None
        yield Output(root, finished, load_manifest(root / _JOB), just_swapped)
