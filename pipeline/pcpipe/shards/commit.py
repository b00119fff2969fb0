"""How work reaches an output folder, in a way that survives a kill or a power cut at any moment.

A shard stages its parts and then writes its receipt, which commits it. Once every shard has one,
the moves that put the dataset in place are written to a journal. Each move can be repeated, so
whichever job finds the journal carries them out.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, TypeAdapter

from pcpipe.corpus import batches
from pcpipe.dataset import manifest
from pcpipe.dataset.manifest import Manifest, load_manifest
from pcpipe.dataset.parts import Part
from pcpipe.dataset.schema import CLOUDS, REJECTS, SKIPPED, SKIPPED_SCHEMA, SOURCES, SOURCES_SCHEMA
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.fs import Location
from pcpipe.shards.lock import LOCK, locked

T = TypeVar("T")

WORK = ".pcpipe-work"
STAGED = f"{WORK}/staged"
_JOURNAL = f"{WORK}/swap.json"
RECEIPTS = f"{STAGED}/receipts"
_AT_ONCE = 32
_PARTS = TypeAdapter(list[Part])
_JOB = f"{STAGED}/job.json"
_NOT_USER_FILES = (LOCK, WORK, ".DS_Store", "lost+found/")
_LEVEL = r"r(\d+|[\d.]+(pct|m))"
_DATASET_FILE = re.compile(
    rf"(clouds|rejects|sources|checksums)\.parquet|{_LEVEL}/part-\d+\.(arrow|parquet)"
    rf"|points\.zarr/(zarr\.json|(origin|label|soft_label|has_attribute|has_xyz64|{_LEVEL})/.+)"
    r"|\.[0-9a-f]{32}\.partial"  # A write that was killed.
)


@dataclass(frozen=True)
class Output:
    """An output folder as a job found it, once it held the lock."""

    root: Location
    finished: StoredDataset | None
    unfinished: Manifest | None
    """The manifest of a job that was interrupted before its swap began."""
    just_swapped: bool
    """Whether `finished` came from completing an interrupted swap."""

    def own_files(self) -> dict[str, int]:
        """The size of each file that is laid out as part of a dataset. A user's own are not."""
        # Not every dataset has a labels.parquet, so a file of that name may be the user's.
        tables = [file.path for file in self.finished.manifest.tables] if self.finished else []
        own = (e for e in self.root.walk() if _DATASET_FILE.fullmatch(e.path) or e.path in tables)
        return {entry.path: entry.size for entry in own}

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
    if current and current.complete:
        return load_manifest(root / _JOB) if overwrite else current
    return load_manifest(root / _JOB) or current


@contextmanager
def claim(root: Location) -> Iterator[Output]:
    with locked(root):
        just_swapped = finish_swap(root)
        found = load_manifest(root / manifest.FILE)
        finished = StoredDataset(root) if found and found.complete else None
        yield Output(root, finished, load_manifest(root / _JOB), just_swapped)


@dataclass(frozen=True)
class Receipt:
    """What one shard made."""

    clouds: pa.Table
    sources: pa.Table
    """The sources that gave clouds. Only the shard that starts a source records its digest."""
    rejects: pa.Table
    skipped: pa.Table
    """The clouds that had too few points."""
    parts: list[Part]

    def save(self, root: Location, name: str) -> None:
        sink = pa.BufferOutputStream()
        for table in (self.clouds, self.sources, self.rejects, self.skipped):
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table)
        (root / RECEIPTS / name).write(sink.getvalue(), _PARTS.dump_json(self.parts))

    @classmethod
    def load(cls, root: Location, name: str) -> "Receipt":
        stream = pa.BufferReader((root / RECEIPTS / name).read())
        clouds, sources, rejects, skipped = (
            pa.ipc.open_stream(stream).read_all() for _ in range(4)
        )
        parts = _PARTS.validate_json(stream.read())
        return cls(clouds, _with_all_columns(sources), rejects, skipped, parts)

    @classmethod
    def of_dataset(cls, dataset: StoredDataset, without: Collection[str] = ()) -> "Receipt":
        """A finished dataset as one more shard, `without` some sources.

        It also lacks the rejects that a rerun tries again.
        """
        is_kept = ~pc.field("source").isin(pa.array(without, pa.string()))
        sources, rejects = dataset.table(SOURCES).filter(is_kept), dataset.table(REJECTS)
        rejects = rejects.filter(pc.is_in(rejects["source"], sources["source"]))
        sources = sources.append_column("accepted", pa.repeat(True, len(sources)))
        sources = _with_all_columns(sources)
        skipped = SKIPPED_SCHEMA.empty_table()
        if dataset.has_table(SKIPPED):
            skipped = dataset.table(SKIPPED).filter(is_kept)
        clouds, parts = dataset.table(CLOUDS), dataset.parts
        if without:
            mask = pc.invert(pc.is_in(clouds["source"], pa.array(without))).to_numpy()
            clouds, parts = clouds.filter(mask), dataset.parts_with(mask)
        return cls(clouds.drop_columns("row"), sources, rejects, skipped, parts)


def _with_all_columns(sources: pa.Table) -> pa.Table:
    """A table of sources, with nulls for the columns that an earlier pcpipe did not write."""
    return pa.concat_tables([SOURCES_SCHEMA.empty_table(), sources], promote_options="default")


def key_of(name: str) -> str:
    """The key of the shard that a receipt is for."""
    return name.partition(".")[0]


def load_receipts(root: Location, names: Sequence[str]) -> Iterator[Receipt]:
    return _in_batches(root, partial(Receipt.load, root), names)


def committed(root: Location) -> Iterator[tuple[str, Receipt]]:
    """The receipts that earlier attempts left, by name, as far as their files are still there.

    A file's content is on disk before it has its name, so a power cut can only lose whole files.
    This check then drops the receipt, which spares every shard a flush of its folder.
    """
    sizes = {f"{STAGED}/{entry.path}": entry.size for entry in (root / STAGED).walk()}

    def load(name: str) -> tuple[str, Receipt] | None:
        try:
            receipt = Receipt.load(root, name)
        except (ValueError, OSError):
            return None
        files = (file for part in receipt.parts for file in part.files.values())
        return (name, receipt) if all(sizes.get(file.path) == file.size for file in files) else None

    found = (path.rpartition("/")[2] for path in sizes if path.startswith(f"{RECEIPTS}/"))
    names = sorted(name for name in found if not name.startswith("."))
    return filter(None, _in_batches(root, load, names))


def _in_batches(root: Location, load: Callable[[str], T], names: Sequence[str]) -> Iterator[T]:
    for batch in batches(names, _AT_ONCE):
        yield from root.each(load, batch)


class Swap(BaseModel):
    manifest: Manifest
    moves: dict[str, str]
    """From each staged file to its place."""
    obsolete: list[str]
    """Files of the old dataset. Nothing else in the folder is ever removed."""


def swap_in(root: Location, swap: Swap) -> None:
    root.sync(swap.moves)
    (root / _JOURNAL).write(swap.model_dump_json().encode())
    root.sync([_JOURNAL])
    _carry_out(root, swap)


def finish_swap(root: Location) -> bool:
    """Finish an interrupted swap, and say whether there was one."""
    journal = root / _JOURNAL
    found = journal.exists()
    if found:
        _carry_out(root, Swap.model_validate_json(journal.read()))
    return found


def _carry_out(root: Location, swap: Swap) -> None:
    """A power cut can lose renames in any order, so each step is flushed before the next."""

    def move(staged: str) -> None:
        if (root / staged).exists():
            (root / staged).move(root / swap.moves[staged])

    def remove(path: str) -> None:
        (root / path).remove()
        (root / path).prune()

    swap.manifest.model_copy(update={"complete": False}).save(root / manifest.FILE)
    root.sync([manifest.FILE])
    root.each(move, swap.moves)
    root.each(remove, swap.obsolete)
    root.sync([*swap.moves, *swap.moves.values(), *swap.obsolete])
    swap.manifest.save(root / manifest.FILE)
    root.sync([manifest.FILE])
    # The journal goes last: without it, receipts of files that have moved would be believed.
    (root / STAGED).remove()
    root.sync([STAGED])
    (root / WORK).remove()
    root.sync([WORK])
