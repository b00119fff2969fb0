"""A finished dataset, opened for reading."""

import bisect
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pcpipe.cloud import UNKNOWN_CONTENT, Cloud, Georeference
from pcpipe.config.level import Level
from pcpipe.dataset import manifest
from pcpipe.dataset.parts import (
    GROUP_POINTS,
    PADDED,
    ROW_GROUP,
    ZARR_GROUP,
    Layout,
    Part,
    StoredFile,
    changes,
    overlapping,
)
from pcpipe.dataset.schema import (
    CHECKSUMS,
    CLOUDS,
    JOINED_COLUMNS,
    NO_GRID,
    SOFT_LABEL,
    Grid,
    PointRows,
    Rows,
    attribute_field,
    clouds_schema,
    count_column,
    level_field,
    narrowed,
    offsets_of,
    point_fields,
    presence_field,
    source_coordinates,
)
from pcpipe.errors import DatasetError, UsageError
from pcpipe.fs import Location
from pcpipe.ops.frames import metres_per_unit

SWAP_SECONDS = 120  # How long a reader waits for an append to put its files in place.
POLL_SECONDS = 0.1
_CLOUD_COLUMNS = (
    *("id", "source", "label", "class_name", "split", "fingerprint"),
    *("crs", "geographic", "z_metres", "scale", "offset", "header"),
)


class _Series(NamedTuple):
    layout: Layout
    parts: list[Part]
    starts: list[int]
    """Each part's first row, and the number of rows."""


class StoredDataset:
    """Gives what the dataset held when it was opened, or raises `DatasetError`.

    An append may rewrite any file, but keeps the earlier rows, so these are then read from the
    longer dataset. With `checks_all`, even mapped files are compared with their checksums.
    """

    def __init__(self, root: Location, checks_all: bool = False) -> None:
        file = root / manifest.FILE
        self._manifest_text = manifest.read_text(file)
        found = manifest.parse_manifest(self._manifest_text, file)
        if found is None:
            raise UsageError(f"{root} is not a pcpipe dataset; `pcpipe distill --out` makes one")
        if not found.complete:
            raise DatasetError(f"{root} is unfinished; run the same `distill` again to finish it")
        self.root = root
        self.manifest = found
        self._checks_all = checks_all
        self._longer: StoredDataset | None = None
        self._blocks: dict[Level, list[range]] = {}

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

    def has_table(self, name: str) -> bool:
        return any(file.path == name for file in self.manifest.tables)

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
        if self._checks_all or not self.root.is_local:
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

    @property
    def parts(self) -> list[Part]:
        return [part for series in self._series.values() for part in series.parts]

    def parts_with(self, is_kept: np.ndarray) -> list[Part]:
        """The parts, narrowed to the clouds of a mask."""
        runs = np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2)
        kept = []
        for name, (layout, parts, starts) in self._series.items():
            for start, stop in (
                self.offsets[name][runs] if layout.kind is PointRows else runs
            ).tolist():
                for part, rows in overlapping(parts, starts, start, stop) if start < stop else ():
                    kept.append(replace(part, window=(rows.start, rows.stop)))
        return kept

    def has_gaps(self, level: Level) -> bool:
        """Whether reading a whole part of a level may copy values that could not be mapped."""
        if level.is_count:
            return False
        layout, parts, _ = self._series[level.key]
        return any(map(layout.has_gaps, parts))

    @cached_property
    def offsets(self) -> dict[str, np.ndarray]:
        """By the key of each unpadded level, where each cloud's points begin."""
        levels = [level for level in self.manifest.settings.levels if not level.is_count]
        if not levels:
            return {}
        counts = self.table(CLOUDS, list(map(count_column, levels)))
        return {level.key: offsets_of(counts[count_column(level)].to_numpy()) for level in levels}

    @cached_property
    def _series(self) -> dict[str, _Series]:
        layouts, series = self.manifest.layouts, {}
        files: dict[tuple[str, int], dict[str, StoredFile]] = defaultdict(dict)
        for row in self.table(CHECKSUMS).to_pylist():
            key = row["path"].removeprefix(f"{ZARR_GROUP}/").partition("/")[0].removeprefix("r")
            own = files[key if key in layouts else PADDED, row["part"]]
            own[row["key"]] = StoredFile(row["path"], row["size"], row["digest"])
        for name, layout in layouts.items():
            layout, starts = layout.planned(self.manifest.clouds, self.offsets.get(name))
            parts = [
                Part(stop - start, self.manifest.columns, files[name, i], name, layout.part_rows)
                for i, (start, stop) in enumerate(pairwise(starts))
            ]
            series[name] = _Series(layout, parts, starts)
        return series

    def level(self, wanted: Level | int | str | None = None) -> Level:
        """Check that the dataset has a level. The default is its largest."""
        present = self.manifest.settings.levels
        level = present[-1] if wanted is None else Level.parse(wanted)
        if level not in present:
            listed = ", ".join(map(str, present))
            raise UsageError(f"{self.root} has no resolution {level}; it has {listed}")
        return level

    def points(self, level: Level) -> int:
        """How many points all clouds have at a level, with any padding."""
        if level.is_count:
            return self.manifest.clouds * level.count
        return int(self.offsets[level.key][-1])

    def rows(self, level: Level, rows: range) -> Rows:
        """Some clouds at one level. The arrays may be read-only."""
        longer = self._longer
        if longer is None:
            try:
                return self._read(level, rows)
            except DatasetError:
                longer = self._follow_append()
                if longer is None:
                    raise
        return narrowed(longer.rows(level, rows), self.manifest.columns)

    def _read(self, level: Level, rows: range) -> Rows:
        def read(name: str, levels: tuple[Level, ...], start: int, stop: int) -> Rows:
            layout, parts, starts = self._series[name]
            return layout.read_run(self._load, overlapping(parts, starts, start, stop), levels)

        layout = self.layout(level)
        if layout.kind is not PointRows:
            return read(layout.series, (level,), rows.start, rows.stop)
        offsets = self.offsets[level.key][rows.start : rows.stop + 1]
        clouds = read(PADDED, (), rows.start, rows.stop)
        if offsets[0] < offsets[-1]:
            points = read(level.key, (level,), int(offsets[0]), int(offsets[-1])).arrays
        else:  # A sliver of a tile keeps nothing if its neighbours' points cover it.
            fields = point_fields(level, clouds.schema).items()
            points = {path: np.empty((0, *field.shape), field.dtype) for path, field in fields}
        counts = {level_field(level, "count"): np.diff(offsets).astype(np.int32)}
        return Rows((level,), clouds.schema, clouds.arrays | points | counts)

    def layout(self, level: Level) -> Layout:
        return self.manifest.layouts[PADDED if level.is_count else level.key]

    def blocks(self, level: Level, small: bool = False) -> list[range]:
        """All rows, in runs that fit in memory and are each cheap to read at once.

        A run is a part or, if `small`, about the least that can be decoded.
        """
        length, offsets = self.manifest.clouds, self.offsets.get(level.key)
        layout, starts = self.layout(level).planned(length, offsets)
        if offsets is not None and layout.kind is PointRows:
            _, by_cloud = self.manifest.layouts[PADDED].planned(length, None)
            # A cloud that spans two parts must be copied, so it makes a run of its own.
            first, last = offsets[:-1] // layout.part_rows, (offsets[1:] - 1) // layout.part_rows
            starts = sorted({*changes(first + last).tolist(), *by_cloud})
        if small and offsets is None:
            starts = sorted({*starts, *range(0, length, ROW_GROUP)})
        elif small and offsets is not None:
            starts = sorted({*starts, *changes(offsets[:-1] // GROUP_POINTS).tolist()})
        return [range(start, stop) for start, stop in pairwise(starts)]

    def grid_of(self, described: dict) -> Grid:
        """The grid in a row of the clouds table. Generated points do not lie on it."""
        is_real = self.manifest.settings.points == "real"
        return (described["scale"], described["offset"]) if is_real else NO_GRID

    @cached_property
    def clouds_table(self) -> pa.Table:
        """`clouds.parquet`, read once."""
        return self.table(CLOUDS)

    def clouds(
        self, level: Level, rows: range | None = None, normalize: bool = False
    ) -> Iterator[Cloud]:
        """Samples as clouds again, in exact source coordinates and without padding."""
        rows = range(self.manifest.clouds) if rows is None else rows
        if level not in self._blocks:
            self._blocks[level] = self.blocks(level)
        blocks = self._blocks[level]
        for run in blocks[bisect.bisect(blocks, rows.start, key=lambda run: run.stop) :]:
            start, stop = max(run.start, rows.start), min(run.stop, rows.stop)
            if start >= stop:
                return
            described = self.clouds_table.slice(start, stop - start)
            yield from self._clouds(self.rows(level, range(start, stop)), described, normalize)

    def _clouds(self, block: Rows, table: pa.Table, normalize: bool) -> Iterator[Cloud]:
        """Small clouds are many, so all that they share is looked up once."""
        arrays, (level,), soft_classes = block.arrays, block.levels, self.manifest.soft_classes
        points, index = (arrays[level_field(level, name)] for name in ("xyz", "index"))
        attributes = [
            (each.name, arrays[attribute_field(level, each)], arrays[presence_field(each)].tolist())
            for each in self.manifest.attributes
        ]
        wanted = {*_CLOUD_COLUMNS, *JOINED_COLUMNS, *(("centre", "radius") if normalize else ())}
        table = table.select([name for name in table.column_names if name in wanted])
        labelling = self.manifest.settings.labelling
        for i, (described, own) in enumerate(zip(rows_of(table), block.points(level), strict=True)):
            if block.is_moved[i] or described["scale"]:
                xyz = source_coordinates(block, i, own, self.grid_of(described))
            else:
                xyz = points[own].copy()
            cloud = Cloud(
                normalised(xyz, described).astype(np.float32) if normalize else xyz,
                {name: values[own].copy() for name, values, has in attributes if has[i]},
                id=described["id"],
                source=described["source"],
                label=described["label"],
                class_name=described["class_name"],
                split=described["split"],
                georeference=Georeference() if normalize else georeference_of(described),
                rows=index[own].copy(),
                fingerprint=described["fingerprint"] or UNKNOWN_CONTENT,
                labelling=labelling,
                sources=tuple(described.get("sources") or ()),
                source_starts=tuple(described.get("source_starts") or ()),
            )
            if soft_classes:
                shares = arrays[SOFT_LABEL][i].tolist()
                cloud.soft_label = dict(zip(soft_classes, shares, strict=True))
            yield cloud


def normalised(xyz: np.ndarray, described: dict) -> np.ndarray:
    """Move source coordinates into the unit ball of the cloud in a row of the clouds table."""
    centre = np.array(described["centre"])
    scale = metres_per_unit(georeference_of(described), centre[1]) / (described["radius"] or 1)
    return (xyz - centre) * scale


def georeference_of(row: dict) -> Georeference:
    scale, offset = row["scale"], row["offset"]
    grid = tuple(scale) if scale else None, tuple(offset) if offset else None
    return _georeference(row["crs"], row["geographic"], row["z_metres"], *grid, row.get("header"))


_georeference = lru_cache(maxsize=1)(Georeference)  # Neighbouring rows mostly have the same.


def rows_of(clouds: pa.Table) -> Iterator[dict]:
    """The rows of a clouds table. The tiles of one scan share a single copy of its header."""
    for batch in clouds.to_batches():
        names = [name for name in batch.column_names if "confusion_" not in name]  # Those are slow.
        for values in zip(*(_values(batch[name]) for name in names), strict=True):
            yield dict(zip(names, values, strict=True))


def _values(column: pa.Array) -> list:
    if column.null_count == len(column):
        return [None] * len(column)
    if not pa.types.is_dictionary(column.type):
        return column.to_pylist()
    value_at = cache(lambda i: None if i is None else column.dictionary[i].as_py())
    return list(map(value_at, column.indices.to_pylist()))


def _with_all_columns(clouds: pa.Table) -> pa.Table:
    """A whole clouds table, with nulls for the columns that the first release did not write."""
    for place, field in enumerate(clouds_schema((), ()), start=1):  # `row` comes first.
        if field.name not in clouds.column_names:
            clouds = clouds.add_column(place, field, pa.nulls(len(clouds), field.type))
    return clouds
