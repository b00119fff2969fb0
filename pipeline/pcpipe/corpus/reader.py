"""Reading a corpus's sources into clouds that carry their ids, classes and splits."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import xxhash

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.corpus.companions import Attributes, Encoding
from pcpipe.corpus.groups import group_of
from pcpipe.corpus.joining import Scratch, streams, with_tiles
from pcpipe.corpus.listing import Piece, Source
from pcpipe.corpus.names import canonical, standard_split
from pcpipe.corpus.notes import read_lines
from pcpipe.corpus.spans import open_scan, read_tiles
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import InputError
from pcpipe.fs import Location, locate, through_zip, unpacked
from pcpipe.readers import read_file
from pcpipe.readers.tiles import Grid, cut_into_tiles

_HASH_BLOCK = 1 << 22


class Skipped(NamedTuple):
    """A cloud that has fewer usable points than `--min-points`, or a tile that has none."""

    source: str
    id: str
    points: int


@dataclass(frozen=True)
class CorpusReader:
    """All that a worker needs besides its pieces. It stays small however large the corpus is."""

    root: Location
    options: ReadOptions
    classes: tuple[str, ...]
    splits: frozenset[str | None] | None = None
    """Yield only the clouds of these splits."""
    held: Mapping[str, Location] = field(default_factory=dict, compare=False)
    """Files that have been fetched ahead, by path."""

    def file(self, path: str) -> Location:
        """A file's content, unpacked if need be."""
        return self.held.get(path) or unpacked(self._locate(path))

    def stored(self, path: str) -> Location:
        """A file as it was listed: still gzipped, if it is."""
        return through_zip(self._locate(path))

    def _locate(self, path: str) -> Location:
        return locate(path) if "://" in path or posixpath.isabs(path) else self.root / path

    def read(
        self, pieces: Iterable[Piece], skipped: list[Skipped] | None = None
    ) -> Iterator[Cloud | Reject]:
        """Yield the clouds as stored, and a `Reject` for each one that cannot be read.

        Those that are too small are added to `skipped` instead.
        """
        options = self.options
        least = options.min_points or int(bool(options.tile and options.drop))
        for source, rows in pieces:
            done = 0
            try:
                for item in self._read_piece(source, rows):
                    done += 1
                    if isinstance(item, Reject):
                        yield item
                    elif self.splits and item.split not in self.splits:
                        continue
                    elif not least or (points := _own_points(item)) >= least:
                        yield item
                    elif not (points or options.tile or len(item.finite().xyz)):
                        yield item  # It is damaged rather than small, and will be rejected.
                    elif skipped is not None:
                        skipped.append(Skipped(source.path, item.id, points))
            except InputError as error:
                lost = rows if options.tile and not source.tiles else rows[done:]
                for row in lost if source.clouds > 1 else [None]:
                    yield Reject(source.path, str(error), row)

    def glance(self, source: Source) -> Iterator[Cloud | Reject]:
        """Yield tiles of the start of a LAS file, fullest first, which needs no index of it."""
        try:
            with open_scan(self.file(source.path)) as las:
                start = las.cloud(next(las.blocks(range(las.count))))
            tiles = sorted(cut_into_tiles(start, self.grid()), key=lambda tile: -len(tile.xyz))
        except InputError as error:
            yield Reject(source.path, str(error))
            return
        for tile in tiles:
            tile.id = f"{source.path}#{tile.id}"
            yield self._describe(tile, source, 0)

    def grid(self, joins: bool = True) -> Grid:
        assert self.options.tile
        return Grid(self.options.tile, self.options.overlap, self.options.halo, closes_edges=joins)

    def digest(self, source: Source) -> str:
        """A hash of the content. An object store's tag, or a zip's checksum, saves reading it."""
        stored = self.stored(source.path)
        if not stored.is_local:
            return xxhash.xxh3_128_hexdigest(source.version.encode())
        if source.size <= _HASH_BLOCK and not source.companions:
            return xxhash.xxh3_128_hexdigest(stored.read())
        digest = xxhash.xxh3_128()
        for path in source.paths:
            with self.stored(path).open() as file:
                while block := file.read(_HASH_BLOCK):
                    digest.update(block)
        return digest.hexdigest()

    @cached_property
    def _labels(self) -> dict[str, int]:
        return {canonical(name): label for label, name in reversed(list(enumerate(self.classes)))}

    @cached_property
    def _dataset(self) -> StoredDataset:
        return StoredDataset(self.root)

    def _read_piece(self, source: Source, rows: range) -> Iterator[Cloud | Reject]:
        if source.fault:
            raise InputError(source.fault)
        items: Iterable[Cloud | Reject]
        if source.is_dataset:
            clouds = self._dataset.clouds(self._dataset.level(), rows)
            items = (replace(cloud, rows=None) for cloud in clouds)
        elif self.options.tile:
            items = self._read_tiles(source, rows)
        else:
            items = self._read_file(source, rows)
        names = self._cloud_names(source)
        for row, item in enumerate(items, rows.start):
            if isinstance(item, Reject):
                yield replace(item, source=source.path)
                continue
            if self.options.tile:
                item.id = f"{source.path}#{item.id}"
            elif names:
                item.id = names[row]
            elif not item.id:
                item.id = f"{source.path}#{row}" if source.clouds > 1 else source.path
            yield self._describe(item, source, row)

    def _read_file(self, source: Source, rows: range) -> Iterator[Cloud | Reject]:
        file, options = self.file(source.path), self.options
        if source.columns and not options.columns:
            options = replace(options, columns=source.columns)
        if source.vertices:
            options = replace(options, vertices=True)
        items = read_file(file, options, rows, key=source.path)
        if any(companion.attribute for companion in source.companions):
            return self._with_attributes(source, items, rows)
        return items

    def _with_attributes(
        self, source: Source, items: Iterator[Cloud | Reject], rows: range
    ) -> Iterator[Cloud | Reject]:
        attributes = Attributes(source.companions, self.file, source.clouds)
        for row, item in enumerate(items, rows.start):
            if isinstance(item, Cloud):
                attributes.attach(item, row)
            yield item

    def _read_tiles(self, source: Source, rows: range) -> Iterator[Cloud | Reject]:
        grid = self.grid(source.joins)
        if source.tiles:
            yield from read_tiles(self.file, grid, source.tiles, rows)
        elif streams(source):  # The corpus has not been indexed, so this file is cut alone.
            scratch = Scratch()
            (alone,) = with_tiles([source], self.file, grid, scratch.folder)
            if alone.fault:
                raise InputError(alone.fault)
            yield from self._read_tiles(alone, range(alone.clouds))
        else:
            for row, item in enumerate(self._read_file(source, rows), rows.start):
                prefix = f"scan{row}_" if source.clouds > 1 else ""
                try:
                    if isinstance(item, Cloud):
                        yield from cut_into_tiles(item, grid, prefix)
                    else:
                        yield item
                except InputError as error:
                    yield Reject("", str(error), row if prefix else None)

    def _describe(self, cloud: Cloud, source: Source, row: int) -> Cloud | Reject:
        cloud.group = group_of(cloud.source if source.is_dataset else source.path, cloud.id)
        cloud.source, cloud.labelling = source.path, self.options.labelling
        cloud.split = standard_split(cloud.split) if cloud.split else source.split
        if cloud.label is None:
            cloud.class_name = cloud.class_name or source.class_name
        elif source.classes and not cloud.class_name:
            if not 0 <= cloud.label < len(source.classes):
                cause = f"label {cloud.label} is not among the {len(source.classes)} class names"
                return Reject(source.path, cause, row)
            cloud.class_name = source.classes[cloud.label]
        if cloud.category and (label := self._labels.get(canonical(cloud.category))) is not None:
            cloud.label = label
            if cloud.class_name:
                cloud.class_name = self.classes[label]
        return cloud

    def _cloud_names(self, source: Source) -> list[str]:
        for companion in source.companions:
            if companion.encoding == Encoding.NAMES:
                file = self._locate(companion.path)
                names = [posixpath.splitext(posixpath.basename(n))[0] for n in read_lines(file)]
                if len(names) != source.clouds:
                    raise InputError(
                        f"{file.name} names {len(names)} of its {source.clouds} clouds"
                    )
                return names
        return []


def _own_points(cloud: Cloud) -> int:
    usable = cloud.usable()
    core = usable.core()
    return len(usable.xyz) if core is None else int(core.sum())
