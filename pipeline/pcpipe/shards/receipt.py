"""What a shard made. Writing its receipt, last of all, is the shard's commit."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from pcpipe.storage import Location, each
from pcpipe.store import tables
from pcpipe.store.parts import Part
from pcpipe.store.stored import StoredDataset
from pcpipe.store.swap import STAGED

RECEIPTS = f"{STAGED}/receipts"
_PARTS = TypeAdapter(list[Part])


@dataclass(frozen=True)
class Receipt:
    clouds: pa.Table
    sources: pa.Table
    """The sources that gave clouds. Only the shard that starts a source records its digest."""
    rejects: pa.Table
    parts: list[Part]

    def save(self, root: Location, key: str) -> None:
        sink = pa.BufferOutputStream()
        for table in (self.clouds, self.sources, self.rejects):
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table)
        (root / RECEIPTS / key).write(sink.getvalue(), _PARTS.dump_json(self.parts))

    @classmethod
    def load(cls, root: Location, key: str) -> "Receipt":
        stream = pa.BufferReader((root / RECEIPTS / key).read())
        clouds, sources, rejects = (pa.ipc.open_stream(stream).read_all() for _ in range(3))
        return cls(clouds, sources, rejects, _PARTS.validate_json(stream.read()))

    @classmethod
    def of_dataset(cls, dataset: StoredDataset) -> "Receipt":
        """A finished dataset as one more shard, less the rejects that a rerun tries again."""
        sources, rejects = dataset.table(tables.SOURCES), dataset.table(tables.REJECTS)
        kept = rejects.filter(pc.is_in(rejects["source"], sources["source"]))
        return cls(dataset.table(tables.CLOUDS).drop_columns("row"), sources, kept, dataset.parts)


def committed_keys(root: Location) -> set[str]:
    return {entry.path for entry in (root / RECEIPTS).walk() if not entry.path.startswith(".")}


def load_receipts(root: Location, keys: list[str]) -> list[Receipt]:
    return each(root, lambda key: Receipt.load(root, key), keys)
