"""Reading the tiles of LAS files without holding the files.

A file is read in spans of consecutive rows. An index says which cells each span reaches, so a run
of tiles decodes only the spans that it needs. A span that many runs need, as in an unsorted file,
has a copy that is sorted by cell, from which each run reads just its own bytes.
"""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np
import xxhash

from pcpipe.cloud import Cloud, Reject
from pcpipe.errors import InputError
from pcpipe.fs import Location
from pcpipe.readers.base import MAX_TILED_POINTS, InputFile
from pcpipe.readers.tiles import IN_HALO, Grid, Members, own_counts

if TYPE_CHECKING:
    from pcpipe.readers.formats.las import LasFile

SPAN_POINTS = 1_000_000  # A whole number of LAZ's usual chunks.
RUN_POINTS = 1 << 20
"""The tiles that are gathered together, and so make a shard, hold about this many points."""

CELL_COUNTS = np.dtype([("cell", "c16"), ("members", "i8"), ("own", "i8"), ("usable", "i8")])
Files = Callable[[str], Location]
"""Gives a file of the corpus by its path."""


class Box(NamedTuple):
    """The least and greatest columns and rows of some cells."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, cells: np.ndarray) -> "Box":
        x, y = cells.real, cells.imag
        return cls(float(x.min()), float(y.min()), float(x.max()), float(y.max()))

    def meets(self, other: "Box") -> bool:
        across = self.west <= other.east and other.west <= self.east
        return across and self.south <= other.north and other.south <= self.north


class Span(NamedTuple):
    rows: range
    box: Box


@dataclass(frozen=True)
class Scan:
    """A LAS file, with what its index says of it."""

    path: str
    version: str
    points: int
    scratch: Location | None
    """The folder for its index and its sorted copies."""
    spans: tuple[Span, ...] = ()
    has_byte_colours: bool = False

    def scratch_file(self, rows: range, kind: str) -> Location | None:
        return self.scratch / f"{rows.start}-{rows.stop}.{kind}" if self.scratch else None


@dataclass(frozen=True, eq=False)
class Tiles:
    """The cells that belong to one file, because it has the most points in them."""

    cells: np.ndarray
    points: np.ndarray
    """How many points each cell reads, from all files and with its margin."""
    scans: tuple[Scan, ...]
    """That file, and then the others that those cells read."""
    unplaced: int = 0
    """The file's withheld points in cells that have no others."""

    @cached_property
    def signature(self) -> str:
        """A hash of all that its tiles depend on, besides the settings and the files' contents."""
        described = ascii(([scan.path for scan in self.scans], self.unplaced)).encode()
        return xxhash.xxh3_128_hexdigest(described + self.cells.tobytes())

    def runs(self, rows: range) -> Iterator[range]:
        """Cut some of the tiles into runs of about `RUN_POINTS` points."""
        points = self.points[rows.start : rows.stop]
        numbers = (np.cumsum(points) - points) // RUN_POINTS
        starts = rows.start + np.flatnonzero(np.diff(numbers, prepend=-1))
        return (range(*ends) for ends in pairwise([*starts.tolist(), rows.stop]))

    def needed(self, run: range) -> Iterator[tuple[Scan, list[Span]]]:
        box = Box.around(self.cells[run.start : run.stop])
        for scan in self.scans:
            if spans := [span for span in scan.spans if span.box.meets(box)]:
                yield scan, spans


@contextmanager
def open_scan(file: Location) -> Iterator["LasFile"]:
    from pcpipe.readers.formats import las  # This loads numba.

    source = InputFile(file)
    with source.assigning_blame("las"), las.open_file(source, MAX_TILED_POINTS) as opened:
        yield opened


class Counted(NamedTuple):
    """What the index holds for one span."""

    rows: range
    brightest: int
    cells: np.ndarray
    """Of `CELL_COUNTS`."""


def count_cells(files: Files, grid: Grid, scan: Scan, rows: range, copy: bool) -> list[Counted]:
    """Index some rows of a file, unless an earlier attempt has, and maybe write sorted copies."""
    saved = scan.scratch_file(rows, "index")
    if saved:
        with suppress(FileNotFoundError), np.load(io.BytesIO(saved.read())) as index:
            return [
                Counted(range(start, stop), brightest, index[f"arr_{i}"])
                for i, (start, stop, brightest) in enumerate(index["spans"].tolist())
            ]
    found, start = [], rows.start
    with open_scan(files(scan.path)) as las:
        for records in las.blocks(rows):
            span, start = range(start, start + len(records)), start + len(records)
            cloud = las.cloud(records, only=("withheld",))
            members = grid.members(cloud, las.extent)
            cells = np.empty(len(members.cells), CELL_COUNTS)
            cells["cell"], cells["members"] = members.cells, np.diff(members.starts)
            cells["own"], cells["usable"] = own_counts(members, cloud.withheld())
            found.append(Counted(span, las.brightest(records), cells))
            if copy and (file := scan.scratch_file(span, "sorted")):
                _write_sorted(file, records, span, members)
    if saved:
        spans = [(each.rows.start, each.rows.stop, each.brightest) for each in found]
        np.savez(content := io.BytesIO(), *(each.cells for each in found), spans=spans)
        saved.write(content.getvalue())
    return found


def copy_sorted(files: Files, grid: Grid, scan: Scan, rows: range) -> None:
    file = scan.scratch_file(rows, "sorted")
    if file and not file.exists():
        # A file that fails now is rejected when its tiles are read.
        with suppress(InputError), open_scan(files(scan.path)) as las:
            records, members = _decode(las, grid, rows)
            _write_sorted(file, records, rows, members)


def _decode(las: "LasFile", grid: Grid, rows: range) -> tuple[np.ndarray, Members]:
    records = np.concatenate([block.view(f"V{block.itemsize}") for block in las.blocks(rows)])
    return records, grid.members(las.cloud(records, only=("withheld",)), las.extent)


def _entry_type(record_bytes: int) -> np.dtype:
    return np.dtype([("record", f"V{record_bytes}"), ("row", "<i4"), ("role", "u1")])


def _entries(records: np.ndarray, rows: range, points: np.ndarray, roles: np.ndarray) -> np.ndarray:
    entries = np.empty(len(points), _entry_type(records.itemsize))
    entries["record"] = records.view(entries.dtype["record"]).take(points)
    entries["row"], entries["role"] = points + rows.start, roles
    return entries


def _write_sorted(file: Location, records: np.ndarray, rows: range, members: Members) -> None:
    """The number of cells, the cells, where each one's entries start, and the entries."""
    entries = _entries(records, rows, members.points, members.roles)
    arrays = np.array([len(members.cells)], "<i8"), members.cells, members.starts, entries
    file.write(*(array.view(np.uint8).data for array in arrays))


def _read_array(stream: BinaryIO, dtype: np.dtype | str, length: int) -> np.ndarray:
    return np.frombuffer(stream.read(length * np.dtype(dtype).itemsize), dtype, length)


def _stretches(
    cells: np.ndarray, starts: np.ndarray, wanted: np.ndarray
) -> tuple[list[slice], np.ndarray]:
    """Where the entries of the `wanted` cells lie in a sorted span, and which cell each is for."""
    _, here, there = np.intersect1d(cells, wanted, assume_unique=True, return_indices=True)
    adjacent = np.split(here, np.flatnonzero(np.diff(here) > 1) + 1)
    stretches = [slice(starts[run[0]], starts[run[-1] + 1]) for run in adjacent if len(run)]
    return stretches, np.repeat(there, np.diff(starts)[here])


def _read_span(
    las: "LasFile", grid: Grid, scan: Scan, rows: range, wanted: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """A span's entries for some cells, and the place in `wanted` of each entry's cell."""
    if file := scan.scratch_file(rows, "sorted"):
        with suppress(FileNotFoundError), file.open() as stream:
            count = int(_read_array(stream, "<i8", 1)[0])
            cells, starts = _read_array(stream, "c16", count), _read_array(stream, "i8", count + 1)
            stretches, places = _stretches(cells, starts, wanted)
            first, dtype, pieces = stream.tell(), _entry_type(las.record_bytes), []
            for stretch in stretches:
                stream.seek(first + int(stretch.start) * dtype.itemsize)
                pieces.append(_read_array(stream, dtype, int(stretch.stop - stretch.start)))
            return pieces, places
    records, members = _decode(las, grid, rows)
    stretches, places = _stretches(members.cells, members.starts, wanted)
    return [_entries(records, rows, members.points[s], members.roles[s]) for s in stretches], places


class _Gathered(NamedTuple):
    """One file's members of a run of cells, sorted by cell."""

    scan: Scan
    cloud: Cloud
    roles: np.ndarray
    starts: np.ndarray


def _gather(
    files: Files, grid: Grid, scan: Scan, spans: list[Span], wanted: np.ndarray
) -> _Gathered | None:
    with open_scan(files(scan.path)) as las:
        read = [_read_span(las, grid, scan, span.rows, wanted) for span in spans]
        places = np.concatenate([places for _, places in read])
        if not len(places):
            return None
        dtype = _entry_type(las.record_bytes)
        whole = np.concatenate([p.view(f"V{dtype.itemsize}") for pieces, _ in read for p in pieces])
        del read
        entries = whole.take(np.argsort(places, kind="stable")).view(dtype)
        del whole
        cloud = las.cloud(entries["record"].copy(), has_byte_colours=scan.has_byte_colours)
    cloud.rows = entries["row"].astype(np.int64)
    starts = np.r_[0, np.bincount(places, minlength=len(wanted)).cumsum()]
    return _Gathered(scan, cloud, entries["role"].copy(), starts)


def read_tiles(files: Files, grid: Grid, tiles: Tiles, rows: range) -> Iterator[Cloud | Reject]:
    """Yield some of a file's tiles, each with the points that any file has in it."""
    for run in tiles.runs(range(rows.start, min(rows.stop, len(tiles.cells)))):
        wanted = tiles.cells[run.start : run.stop]
        found = (_gather(files, grid, scan, spans, wanted) for scan, spans in tiles.needed(run))
        gathered = list(filter(None, found))
        for i, row in enumerate(run):
            members, roles = _members(gathered, i)
            if members.rows is not None and members.rows[-1] > MAX_TILED_POINTS:
                cause = f"it joins files of over {MAX_TILED_POINTS:,} points in all"
                yield Reject("", cause, row)
                continue
            tile = grid.tile(wanted[i], members, roles)
            tile.dropped = tiles.unplaced if row == len(tiles.cells) - 1 else 0
            yield tile
        del gathered


def _members(gathered: list[_Gathered], i: int) -> tuple[Cloud, np.ndarray]:
    """Join the files' members of cell `i` of a run."""
    parts = [
        (each.scan, each.cloud.take(np.arange(start, stop)), each.roles[start:stop])
        for each in gathered
        for start, stop in [each.starts[i : i + 2]]
        if start < stop
    ]
    if len(parts) == 1:
        return parts[0][1:]
    # A file that reaches only the halo gives the tile no row, and is not among its sources.
    giving = [part for part in parts if (part[2] != IN_HALO).any()]
    scans, clouds, roles = zip(*giving, *(p for p in parts if (p[2] == IN_HALO).all()), strict=True)
    starts = (0, *accumulate(scan.points for scan in scans[:-1]))
    joined = replace(
        clouds[0],
        xyz=np.concatenate([cloud.xyz for cloud in clouds]),
        attributes={
            name: np.concatenate([cloud.attributes[name] for cloud in clouds])
            for name in clouds[0].attributes
        },
        rows=np.concatenate([c.rows + start for c, start in zip(clouds, starts, strict=True)]),
    )
    if len(giving) > 1:
        joined.sources = tuple(scan.path for scan in scans[: len(giving)])
        joined.source_starts = starts[: len(giving)]
    return joined, np.concatenate(roles)
