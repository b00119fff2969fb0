"""Indexing the LAS files of a corpus, and sharing their cells out among them.

Files that map one place share its cells. Each cell belongs to the file with the most points in it,
and reads the others' points too.
"""

import shutil
import tempfile
import weakref
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xxhash

from pcpipe.corpus import spans
from pcpipe.corpus.groups import sequence_of
from pcpipe.corpus.listing import Source
from pcpipe.corpus.spans import CELL_COUNTS, Box, Counted, Files, Scan, Span, Tiles
from pcpipe.corpus.workers import Workers, each
from pcpipe.errors import InputError
from pcpipe.fs import Location, locate
from pcpipe.readers.tiles import NO_USABLE_POINTS, Grid

MOST_READS = 3
"""A span that more runs of tiles need is copied in sorted order."""
COPIED_AT_ONCE_BYTES = 4 << 30
"""Up to this much LAZ, when decoded, is copied while it is indexed, which saves decoding again."""
MAP_DISTANCE = 10_000.0
"""A file without a CRS is taken to be on a map if it lies this far from zero."""
_MERGED_AT = 8  # The counts of a file's spans are summed whenever this many are waiting.


class Scratch:
    """A temporary folder, removed along with this object."""

    def __init__(self) -> None:
        self.folder = locate(tempfile.mkdtemp(prefix="pcpipe-tiles-"))
        weakref.finalize(self, shutil.rmtree, self.folder.url, ignore_errors=True)


class _Job(NamedTuple):
    files: Files
    grid: Grid


class _Outline(NamedTuple):
    """What a file's header says."""

    points: int
    record_bytes: int
    is_compressed: bool
    can_seek: bool
    crs: str | None
    is_on_map: bool
    dimensions: Hashable


def streams(source: Source) -> bool:
    """Whether its tiles can be read without holding all of it."""
    is_las = source.path.lower().removesuffix(".gz").endswith((".las", ".laz"))
    return is_las and not source.fault and not any(c.attribute for c in source.companions)


def with_tiles(
    sources: Sequence[Source],
    files: Files,
    grid: Grid,
    scratch: Location | None,
    workers: Workers | None = None,
) -> list[Source]:
    """Index LAS files, and return each with its tiles, or with the reason why it is unreadable."""
    job, by_path = _Job(files, grid), {source.path: source for source in sources}
    headers = dict(each(workers, _outline, job, by_path))
    outlines = {path: read for path in by_path if isinstance(read := headers[path], _Outline)}
    faults = {path: found for path, found in headers.items() if isinstance(found, str)}
    scans = {}
    for path, outline in outlines.items():
        version = by_path[path].version
        name = xxhash.xxh3_128_hexdigest(ascii((path, version, grid)).encode())
        scans[path] = Scan(path, version, outline.points, scratch / name if scratch else None)

    places: dict[Hashable, list[tuple[Scan, np.ndarray]]] = defaultdict(list)
    systems = _systems(outline.crs for outline in outlines.values())
    for path, found in _index(job, scans, outlines, workers):
        if isinstance(found, str):
            faults[path] = found
            continue
        outline, place = outlines[path], path
        if outline.is_on_map and not sequence_of(path):
            kind = outline.dimensions, found[0].has_byte_colours
            place = repr((systems[outline.crs], by_path[path].placement, kind))
        places[place].append(found)
    tiles = {own.scans[0].path: own for place in places.values() for own in _share_out(place)}
    if scratch:
        list(each(workers, _copy, job, _often_read(tiles.values())))

    def described(source: Source) -> Source:
        if source.path in faults:
            return replace(source, fault=faults[source.path])
        own = tiles[source.path]
        # A file whose cells all belong to others is still an input, of a shard that records it.
        return replace(source, tiles=own, clouds=max(len(own.cells), 1), points=own.scans[0].points)

    return list(map(described, sources))


def _outline(job: _Job, path: str) -> tuple[str, _Outline | str]:
    try:
        with spans.open_scan(job.files(path)) as las:
            place, (least, greatest) = las.georeference, las.extent
            is_far = bool((np.maximum(least, -greatest) >= MAP_DISTANCE).any())
            is_on_map = bool(place.crs) or place.geographic or is_far
            sizes = las.count, las.record_bytes, las.is_compressed, las.can_seek
            return path, _Outline(*sizes, place.crs, is_on_map, las.dimensions)
    except InputError as error:
        return path, str(error)


def _systems(definitions: Iterable[str | None]) -> dict[str | None, str | None]:
    """Map each CRS to the first that means the same, as programs word one differently."""
    import pyproj

    distinct: dict[str, pyproj.CRS] = {}
    same: dict[str | None, str | None] = {None: None}
    for text in sorted(set(filter(None, definitions))):
        crs = pyproj.CRS(text)
        equal = (known for known, other in distinct.items() if crs.equals(other, True))
        same[text] = first = next(equal, text)
        distinct.setdefault(first, crs)
    return same


def _index(
    job: _Job, scans: dict[str, Scan], outlines: dict[str, _Outline], workers: Workers | None
) -> Iterator[tuple[str, tuple[Scan, np.ndarray] | str]]:
    """Each file with its spans and its counts by cell, or its fault, in the order of `scans`."""
    decoded = sum(o.points * o.record_bytes for o in outlines.values() if o.is_compressed)

    def tasks() -> Iterator[tuple[Scan, range, bool]]:
        for path, outline in outlines.items():
            scratch = scans[path].scratch
            is_cheap = scratch is not None and scratch.is_local and decoded <= COPIED_AT_ONCE_BYTES
            copy = not outline.can_seek or (outline.is_compressed and is_cheap)
            step = spans.SPAN_POINTS if outline.can_seek else outline.points
            for start in range(0, outline.points, step):
                yield scans[path], range(start, min(start + step, outline.points)), copy

    counts: dict[str, list[np.ndarray]] = defaultdict(list)
    found: dict[str, list[Span]] = defaultdict(list)
    faults: dict[str, list[tuple[int, str]]] = defaultdict(list)
    brightest = Counter[str]()
    for path, start, counted in each(workers, _count, job, tasks()):
        if isinstance(counted, str):
            faults[path].append((start, counted))
            continue
        for rows, bright, cells in counted:
            found[path].append(Span(rows, Box.around(cells["cell"])))
            brightest[path] = max(brightest[path], bright)
            counts[path].append(cells)
        if len(counts[path]) >= _MERGED_AT:
            counts[path] = [_summed(np.concatenate(counts[path]))]

    for path, scan in scans.items():
        if path in faults:
            yield path, min(faults[path])[1]
            continue
        cells = _summed(np.concatenate(counts.pop(path)))
        try:
            job.grid.check_count(len(cells))
            if not cells["usable"].any():
                raise InputError(NO_USABLE_POINTS)
        except InputError as error:
            yield path, str(error)
            continue
        in_order = tuple(sorted(found[path], key=lambda span: span.rows.start))
        has_bytes = 0 < brightest[path] <= 255
        yield path, (replace(scan, spans=in_order, has_byte_colours=has_bytes), cells)


def _count(job: _Job, task: tuple[Scan, range, bool]) -> tuple[str, int, list[Counted] | str]:
    scan, rows, copy = task
    try:
        return scan.path, rows.start, spans.count_cells(*job, scan, rows, copy)
    except InputError as error:
        return scan.path, rows.start, str(error)


def _summed(counts: np.ndarray) -> np.ndarray:
    """One row for each cell, in order."""
    cells, places = np.unique(counts["cell"], return_inverse=True)
    sums = np.empty(len(cells), CELL_COUNTS)
    sums["cell"] = cells
    for name in ("members", "own", "usable"):
        sums[name] = np.bincount(places, counts[name])
    return sums


def _share_out(place: list[tuple[Scan, np.ndarray]]) -> Iterator[Tiles]:
    """Give each cell of one place to the file with the most points there, or the first such."""
    counts = np.concatenate([cells for _, cells in place])
    files = np.repeat(np.arange(len(place)), [len(cells) for _, cells in place])
    totals = _summed(counts)
    numbers = np.searchsorted(totals["cell"], counts["cell"])
    order = np.lexsort((files, -counts["usable"], numbers))
    leaders = files[order[np.flatnonzero(np.diff(numbers[order], prepend=-1))]]
    owners = np.where(totals["usable"] > 0, leaders, -1)[numbers]
    others: dict[int, list[Scan]] = defaultdict(list)
    is_read = (owners >= 0) & (owners != files)
    for owner, file in np.unique(np.c_[owners, files][is_read], axis=0).tolist():
        others[owner].append(place[file][0])
    start = 0
    for file, (scan, cells) in enumerate(place):
        rows, start = slice(start, start + len(cells)), start + len(cells)
        own = totals[numbers[rows][owners[rows] == file]]
        unplaced = int(cells["own"][owners[rows] < 0].sum())
        yield Tiles(own["cell"].copy(), own["members"].copy(), (scan, *others[file]), unplaced)


def _often_read(all_tiles: Iterable[Tiles]) -> Iterator[tuple[Scan, range]]:
    reads = Counter[tuple[str, range]]()
    for tiles in all_tiles:
        for run in tiles.runs(range(len(tiles.cells))):
            for scan, needed in tiles.needed(run):
                for span in needed:
                    reads[scan.path, span.rows] += 1
                    if reads[scan.path, span.rows] == MOST_READS + 1:
                        yield replace(scan, spans=()), span.rows


def _copy(job: _Job, task: tuple[Scan, range]) -> None:
    spans.copy_sorted(*job, *task)
