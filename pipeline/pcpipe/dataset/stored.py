"""A finished dataset, opened for reading."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pcpipe.cloud import UNKNOWN_CONTENT, Cloud, Georeference
from pcpipe.dataset import manifest, tables
from pcpipe.dataset.parts import Part, StoredFile
from pcpipe.dataset.schema import (
    NO_GRID,
    Grid,
    Rows,
    attribute_field,
    narrowed,
    presence_field,
    source_coordinates,
)
from pcpipe.errors import DatasetError, UsageError
from pcpipe.fs import Location
from pcpipe.ops.frames import metres_per_unit

SWAP_SECONDS = 120  # How long a reader waits for an append to put its files in place.
POLL_SECONDS = 0.1


class StoredDataset:
    """Gives what the dataset held when it was opened, or raises `DatasetError`.

    An append may rewrite any file, but keeps the earlier rows, so these are then read from the
    longer dataset.
    """

    def __init__(self, root: Location) -> None:
        file = root / manifest.FILE
        self._manifest_text = manifest.read_text(file)
        found = manifest.parse_manifest(self._manifest_text, file)
        if found is None:
            raise UsageError(f"{root} is not a pcpipe dataset; `pcpipe distill --out` makes one")
        if not found.complete:
            raise DatasetError(f"{root} is unfinished; run the same `distill` again to finish it")
        self.root = root
        self.manifest = found
        self._longer: StoredDataset | None = None

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        file = self._parquet(name)
        if name != tables.CLOUDS:
            return file.read(columns, use_threads=False)
        if columns and set(columns) <= set(file.schema_arrow.names):
            clouds = file.read(columns, use_threads=False)
        else:
            clouds = tables.with_all_columns(file.read(use_threads=False))
            clouds = clouds.select(columns or clouds.column_names)
        return clouds.slice(0, self.manifest.clouds)

    def columns(self, name: str) -> list[str]:
        return self._parquet(name).schema_arrow.names

    def _parquet(self, name: str) -> pq.ParquetFile:
        file = next(file for file in self.manifest.tables if file.path == name)
        try:
            return pq.ParquetFile(file.check(self.root), pre_buffer=False)
        except DatasetError:
            if name == tables.CLOUDS and (longer := self._follow_append()):
                return longer._parquet(name)
            self.check_unchanged()
            raise

    def check_unchanged(self) -> None:
        if self._has_changed():
            raise self._changed()

    def _has_changed(self) -> bool:
        """A job rewrites the manifest before it touches any other file of the dataset."""
        return manifest.read_text(self.root / manifest.FILE) != self._manifest_text

    def _changed(self) -> DatasetError:
        return DatasetError(f"{self.root} has changed since it was opened; open it again")

    def _follow_append(self) -> "StoredDataset | None":
        """The dataset that now holds this one's rows, or None if nothing has changed."""
        if self._longer is None and self._has_changed():
            deadline = time.monotonic() + SWAP_SECONDS
            while self._longer is None:
                now = manifest.load_manifest(self.root / manifest.FILE)
                if not (now and self._is_start_of(now)) or time.monotonic() > deadline:
                    raise self._changed()
                try:
                    longer = StoredDataset(self.root)
                except DatasetError:  # The append is still moving its files.
                    time.sleep(POLL_SECONDS)
                    continue
                if longer.manifest == now:
                    self._longer = longer
        return self._longer

    def _is_start_of(self, later: manifest.Manifest) -> bool:
        return self.manifest.revision in (*later.appended_to, later.revision)

    def _load(self, file: StoredFile) -> pa.Buffer:
        if not self.root.is_local:
            return file.check(self.root)
        # A checksum would read all of a mapped file, of which little may be wanted.
        content = file.load(self.root)
        self.check_unchanged()
        return content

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
        return [Part(n, self.manifest.columns, files[i]) for i, n in enumerate(lengths)]

    def resolution(self, wanted: int | None) -> int:
        """Check a resolution. The default is the largest."""
        present = self.manifest.settings.res
        if wanted is not None and wanted not in present:
            listed = ", ".join(map(str, present))
            raise UsageError(f"{self.root} has no resolution {wanted}; it has {listed}")
        return wanted or present[-1]

    def read(self, part: int, resolution: int, rows: slice = slice(None)) -> Rows:
        longer = self._longer
        if longer is None:
            try:
                return self.manifest.layout.read(self._load, self.parts[part], (resolution,), rows)
            except DatasetError:
                if (longer := self._follow_append()) is None:
                    raise
        most = self.manifest.part_rows
        own = range(min(most, self.manifest.clouds - part * most))[rows]
        found = longer.read(part, resolution, slice(own.start, own.stop))
        return narrowed(found, self.manifest.columns)

    def grid_of(self, described: dict) -> Grid:
        """From a row of the clouds table. Generated points do not lie on their source's grid."""
        is_real = self.manifest.settings.points == "real"
        return (described["scale"], described["offset"]) if is_real else NO_GRID

    @cached_property
    def _clouds(self) -> pa.Table:
        return self.table(tables.CLOUDS)

    def clouds(
        self, resolution: int, rows: range | None = None, normalize: bool = False
    ) -> Iterator[Cloud]:
        """Samples as clouds again, in exact source coordinates and without padding."""
        rows, most = range(self.manifest.clouds) if rows is None else rows, self.manifest.part_rows
        for first in range(rows.start - rows.start % most, rows.stop, most):
            start, stop = max(first, rows.start), min(first + most, rows.stop)
            block = self.read(first // most, resolution, slice(start - first, stop - first))
            for i, described in enumerate(tables.rows_of(self._clouds.slice(start, stop - start))):
                cloud = self._cloud(block, i, described)
                yield _normalized(cloud, described) if normalize else cloud

    def _cloud(self, block: Rows, i: int, described: dict) -> Cloud:
        arrays, size = block.arrays, block.resolutions[0]
        real = slice(arrays[f"r{size}/count"][i])
        return Cloud(
            source_coordinates(arrays, size, i, self.grid_of(described))[real],
            {
                attribute.name: arrays[attribute_field(size, attribute)][i, real].copy()
                for attribute in self.manifest.attributes
                if arrays[presence_field(attribute)][i]
            },
            **{name: described[name] for name in ("id", "source", "label", "class_name", "split")},
            georeference=tables.georeference_of(described),
            rows=arrays[f"r{size}/index"][i, real].copy(),
            fingerprint=described["fingerprint"] or UNKNOWN_CONTENT,
        )


def _normalized(cloud: Cloud, described: dict) -> Cloud:
    centre = np.array(described["centre"])
    scale = metres_per_unit(cloud.georeference, centre[1]) / (described["radius"] or 1)
    xyz = ((cloud.xyz - centre) * scale).astype(np.float32)
    return replace(cloud, xyz=xyz, georeference=Georeference())
