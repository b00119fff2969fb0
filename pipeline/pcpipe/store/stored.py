"""A finished dataset, opened for reading."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pcpipe.cloud import Cloud, Georeference
from pcpipe.errors import DatasetError, UsageError
from pcpipe.ops.frames import metres_per_unit
from pcpipe.storage import Location
from pcpipe.store import manifest, tables
from pcpipe.store.parts import Part, StoredFile
from pcpipe.store.rows import Rows, attribute_field, presence_field


class StoredDataset:
    def __init__(self, root: Location) -> None:
        found = manifest.load_manifest(root / manifest.FILE)
        if found is None:
            raise UsageError(f"{root} is not a pcpipe dataset; `pcpipe distill --out` makes one")
        if not found.complete:
            raise DatasetError(f"{root} is unfinished; run the same `distill` again to finish it")
        self.root = root
        self.manifest = found

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        file = self._parquet(name)
        if name != tables.CLOUDS or (columns and set(columns) <= set(file.schema_arrow.names)):
            return file.read(columns, use_threads=False)
        clouds = tables.with_all_columns(file.read(use_threads=False))
        return clouds.select(columns) if columns else clouds

    def columns(self, name: str) -> list[str]:
        return self._parquet(name).schema_arrow.names

    def _parquet(self, name: str) -> pq.ParquetFile:
        file = next(file for file in self.manifest.tables if file.path == name)
        return pq.ParquetFile(file.check(self.root), pre_buffer=False)

    def described(self, columns: list[str], split: str | None) -> pa.Table:
        """Some columns of the clouds table, `split` among them, for one split or for all."""
        clouds = self.table(tables.CLOUDS, columns)
        if split is None:
            return clouds
        present = sorted(filter(None, clouds["split"].unique().to_pylist()))
        if split not in present:
            known = f"it has {', '.join(present)}" if present else "it has no splits"
            raise UsageError(f"{self.root} has no split {split!r}; {known}")
        return clouds.filter(pc.equal(clouds["split"], split))

    def files(self) -> list[StoredFile]:
        """Every file of the dataset but the manifest."""
        listed = self.table(tables.CHECKSUMS, ["path", "size", "digest"]).to_pylist()
        return [*self.manifest.tables, *(StoredFile(**row) for row in listed)]

    @cached_property
    def parts(self) -> list[Part]:
        files: dict[int, dict[str, StoredFile]] = defaultdict(dict)
        for row in self.table(tables.CHECKSUMS).to_pylist():
            files[row["part"]][row["key"]] = StoredFile(row["path"], row["size"], row["digest"])
        total, most = self.manifest.clouds, self.manifest.part_rows
        lengths = (min(most, total - start) for start in range(0, total, most))
        return [Part(n, self.manifest.attributes, files[i]) for i, n in enumerate(lengths)]

    def resolution(self, wanted: int | None) -> int:
        """Check a resolution. The default is the largest."""
        present = self.manifest.settings.res
        if wanted is not None and wanted not in present:
            listed = ", ".join(map(str, present))
            raise UsageError(f"{self.root} has no resolution {wanted}; it has {listed}")
        return wanted or present[-1]

    def read(self, part: int, resolution: int, rows: slice = slice(None)) -> Rows:
        return self.manifest.layout.read(self.root, self.parts[part], (resolution,), rows)

    @cached_property
    def _clouds(self) -> pa.Table:
        return self.table(tables.CLOUDS)

    def clouds(
        self, resolution: int, rows: range | None = None, normalize: bool = False
    ) -> Iterator[Cloud]:
        """Samples as clouds again, in source coordinates and without padding."""
        rows, most = range(self.manifest.clouds) if rows is None else rows, self.manifest.part_rows
        for first in range(rows.start - rows.start % most, rows.stop, most):
            start, stop = max(first, rows.start), min(first + most, rows.stop)
            block = self.read(first // most, resolution, slice(start - first, stop - first))
            for i, described in enumerate(tables.rows_of(self._clouds.slice(start, stop - start))):
                cloud = _cloud(block, i, described)
                yield _normalized(cloud, described) if normalize else cloud


def _cloud(block: Rows, i: int, described: dict) -> Cloud:
    arrays, size = block.arrays, block.resolutions[0]
    real = slice(arrays[f"r{size}/count"][i])
    xyz, origin = arrays[f"r{size}/xyz"][i, real], arrays["origin"][i]
    return Cloud(
        xyz + origin if origin.any() else xyz.copy(),
        {
            attribute.name: arrays[attribute_field(size, attribute)][i, real].copy()
            for attribute in block.schema
            if arrays[presence_field(attribute)][i]
        },
        **{name: described[name] for name in ("id", "source", "label", "class_name", "split")},
        georeference=tables.georeference_of(described),
        rows=arrays[f"r{size}/index"][i, real].copy(),
        fingerprint=described["fingerprint"],
    )


def _normalized(cloud: Cloud, described: dict) -> Cloud:
    centre = np.array(described["centre"])
    scale = metres_per_unit(cloud.georeference, centre[1]) / (described["radius"] or 1)
    xyz = ((cloud.xyz - centre) * scale).astype(np.float32)
    return replace(cloud, xyz=xyz, georeference=Georeference())
