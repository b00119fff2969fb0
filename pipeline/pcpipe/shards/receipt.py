"""What a shard made. Writing its receipt, last of all, is the shard's commit."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from pcpipe.storage import Location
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


def committed(root: Location) -> dict[str, Receipt]:
    """The receipts that earlier attempts left, by key, as far as their files are still there."""
    sizes = {f"{STAGED}/{entry.path}": entry.size for entry in (root / STAGED).walk()}

    def load(key: str) -> Receipt | None:
        try:
            receipt = Receipt.load(root, key)
        except (ValueError, OSError):
            return None
        files = (file for part in receipt.parts for file in part.files.values())
        return receipt if all(sizes.get(file.path) == file.size for file in files) else None

    keys = [path.rpartition("/")[2] for path in sizes if path.startswith(f"{RECEIPTS}/")]
    keys = [key for key in keys if not key.startswith(".")]
    return {key: found for key, found in zip(keys, root.each(load, keys), strict=True) if found}
