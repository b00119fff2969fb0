"""What a shard made. Writing its receipt, last of all, is the shard's commit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from pcpipe.corpus.workers import batches
from pcpipe.dataset import tables
from pcpipe.dataset.parts import Part
from pcpipe.dataset.stored import StoredDataset
from pcpipe.fs import Location
from pcpipe.shards.swap import STAGED

T = TypeVar("T")

RECEIPTS = f"{STAGED}/receipts"
_AT_ONCE = 32
_PARTS = TypeAdapter(list[Part])


@dataclass(frozen=True)
class Receipt:
    clouds: pa.Table
    sources: pa.Table
    """The sources that gave clouds. Only the shard that starts a source records its digest."""
    rejects: pa.Table
    parts: list[Part]

    def save(self, root: Location, name: str) -> None:
        sink = pa.BufferOutputStream()
        for table in (self.clouds, self.sources, self.rejects):
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table)
        (root / RECEIPTS / name).write(sink.getvalue(), _PARTS.dump_json(self.parts))

    @classmethod
    def load(cls, root: Location, name: str) -> "Receipt":
        stream = pa.BufferReader((root / RECEIPTS / name).read())
        clouds, sources, rejects = (pa.ipc.open_stream(stream).read_all() for _ in range(3))
        return cls(clouds, sources, rejects, _PARTS.validate_json(stream.read()))

    @classmethod
    def of_dataset(cls, dataset: StoredDataset) -> "Receipt":
        """A finished dataset as one more shard, less the rejects that a rerun tries again."""
        sources, rejects = dataset.table(tables.SOURCES), dataset.table(tables.REJECTS)
        kept = rejects.filter(pc.is_in(rejects["source"], sources["source"]))
        sources = sources.append_column("accepted", pa.repeat(True, len(sources)))
        return cls(dataset.table(tables.CLOUDS).drop_columns("row"), sources, kept, dataset.parts)


def key_of(name: str) -> str:
    """The key of the shard that a receipt is for."""
    return name.partition(".")[0]


def load_receipts(root: Location, names: Sequence[str]) -> Iterator[Receipt]:
    return _in_batches(root, partial(Receipt.load, root), names)


def committed(root: Location) -> Iterator[tuple[str, Receipt]]:
    """The receipts that earlier attempts left, by name, as far as their files are still there."""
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
