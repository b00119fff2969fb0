"""A finished dataset, opened for reading."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pcpipe.cloud import UNKNOWN_CONTENT, Cloud, Georeference
from pcpipe.config.level import Level
from pcpipe.dataset import manifest
from pcpipe.dataset.parts import Part, StoredFile
from pcpipe.dataset.schema import (
    CHECKSUMS,
    CLOUDS,
    NO_GRID,
    Grid,
    Rows,
    attribute_field,
    clouds_schema,
    level_field,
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
        if name != CLOUDS:
            return file.read(columns, use_threads=False)
        if columns and set(columns) <= set(file.schema_arrow.names):
            clouds = file.read(columns, use_threads=False)
        else:
            clouds = _with_all_columns(file.read(use_threads=False))
            clouds = clouds.select(columns or clouds.column_names)
        return clouds.slice(0, self.manifest.clouds)

    def columns(self, name: str) -> list[str]:
        return self._parquet(name).schema_arrow.names

    def _parquet(self, name: str) -> pq.ParquetFile:
        file = next(file for file in self.manifest.tables if file.path == name)
        try:
            return pq.ParquetFile(file.check(self.root), pre_buffer=False)
        except DatasetError:
            if name == CLOUDS and (longer := self._follow_append()):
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
        clouds = self.table(CLOUDS, columns)
        if split is None:
            return clouds
        present = sorted(filter(None, clouds["split"].unique().to_pylist()))
        if split not in present:
            known = f"it has {', '.join(present)}" if present else "it has no splits"
            raise UsageError(f"{self.root} has no split {split!r}; {known}")
        return clouds.filter(pc.equal(clouds["split"], split))

    def files(self) -> list[StoredFile]:
        """Every file of the dataset but the manifest."""
        listed = self.table(CHECKSUMS, ["path", "size", "digest"]).to_pylist()
        return [*self.manifest.tables, *(StoredFile(**row) for row in listed)]

    @cached_property
    def parts(self) -> list[Part]:
        files: dict[int, dict[str, StoredFile]] = defaultdict(dict)
        for row in self.table(CHECKSUMS).to_pylist():
            files[row["part"]][row["key"]] = StoredFile(row["path"], row["size"], row["digest"])
        total, most = self.manifest.clouds, self.manifest.part_rows
        lengths = (min(most, total - start) for start in range(0, total, most))
        return [Part(n, self.manifest.columns, files[i]) for i, n in enumerate(lengths)]

    def level(self, wanted: Level | int | str | None = None) -> Level:
        """Check that the dataset has a level. The default is its largest."""
        present = self.manifest.settings.levels
        level = present[-1] if wanted is None else Level.parse(wanted)
        if level not in present:
            listed = ", ".join(map(str, present))
            raise UsageError(f"{self.root} has no resolution {level}; it has {listed}")
        return level

    def read(self, part: int, level: Level, rows: slice = slice(None)) -> Rows:
        longer = self._longer
        if longer is None:
            try:
                return self.manifest.layout.read(self._load, self.parts[part], (level,), rows)
            except DatasetError:
                longer = self._follow_append()
                if longer is None:
                    raise
        most = self.manifest.part_rows
        own = range(min(most, self.manifest.clouds - part * most))[rows]
        found = longer.read(part, level, slice(own.start, own.stop))
        return narrowed(found, self.manifest.columns)

    def grid_of(self, described: dict) -> Grid:
        """The grid in a row of the clouds table. Generated points do not lie on it."""
        is_real = self.manifest.settings.points == "real"
        return (described["scale"], described["offset"]) if is_real else NO_GRID

    @cached_property
    def _clouds(self) -> pa.Table:
        return self.table(CLOUDS)

    def clouds(
        self, level: Level, rows: range | None = None, normalize: bool = False
    ) -> Iterator[Cloud]:
        """Samples as clouds again, in exact source coordinates and without padding."""
        rows = range(self.manifest.clouds) if rows is None else rows
        most = self.manifest.part_rows
        for first in range(rows.start - rows.start % most, rows.stop, most):
            start, stop = max(first, rows.start), min(first + most, rows.stop)
            block = self.read(first // most, level, slice(start - first, stop - first))
            for i, described in enumerate(rows_of(self._clouds.slice(start, stop - start))):
                cloud = self._cloud(block, i, described)
                if normalize:
                    xyz = normalised(cloud.xyz, described).astype(np.float32)
                    cloud = replace(cloud, xyz=xyz, georeference=Georeference())
                yield cloud

    def _cloud(self, block: Rows, i: int, described: dict) -> Cloud:
        arrays, level = block.arrays, block.levels[0]
        real = slice(arrays[level_field(level, "count")][i])
        return Cloud(
            source_coordinates(arrays, level, i, self.grid_of(described))[real],
            {
                attribute.name: arrays[attribute_field(level, attribute)][i, real].copy()
                for attribute in self.manifest.attributes
                if arrays[presence_field(attribute)][i]
            },
            **{name: described[name] for name in ("id", "source", "label", "class_name", "split")},
            georeference=georeference_of(described),
            rows=arrays[level_field(level, "index")][i, real].copy(),
            fingerprint=described["fingerprint"] or UNKNOWN_CONTENT,
        )


def normalised(xyz: np.ndarray, described: dict) -> np.ndarray:
    """Move source coordinates into the unit ball of the cloud in a row of the clouds table."""
    centre = np.array(described["centre"])
    scale = metres_per_unit(georeference_of(described), centre[1]) / (described["radius"] or 1)
    return (xyz - centre) * scale


def georeference_of(row: dict) -> Georeference:
    scale, offset = (tuple(row[name]) if row[name] else None for name in ("scale", "offset"))
    return Georeference(
        row["crs"], row["geographic"], row["z_metres"], scale, offset, row.get("header")
    )


def rows_of(clouds: pa.Table) -> Iterator[dict]:
    """The rows of a clouds table. The tiles of one scan share a single copy of its header."""
    for batch in clouds.to_batches():
        headers = batch["header"]
        header_at = cache(lambda i, values=headers.dictionary: values[i].as_py())
        rows = batch.drop_columns("header").to_pylist()
        for row, i in zip(rows, headers.indices.to_pylist(), strict=True):
            row["header"] = None if i is None else header_at(i)
            yield row


def _with_all_columns(clouds: pa.Table) -> pa.Table:
    """A whole clouds table, with nulls for the columns that the first release did not write."""
    for place, field in enumerate(clouds_schema((), ()), start=1):  # `row` comes first.
        if field.name not in clouds.column_names:
            clouds = clouds.add_column(place, field, pa.nulls(len(clouds), field.type))
    return clouds
