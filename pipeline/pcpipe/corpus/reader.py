"""Reading a corpus's sources into clouds that carry their ids, classes and splits."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import xxhash

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.corpus.companions import Attributes, Encoding
from pcpipe.corpus.groups import group_of
from pcpipe.corpus.listing import Piece, Source
from pcpipe.corpus.names import canonical, standard_split
from pcpipe.corpus.notes import read_lines
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import InputError
from pcpipe.fs import Location, locate, through_zip, unpacked
from pcpipe.readers import read_file
from pcpipe.readers.tiles import cut_into_tiles

_HASH_BLOCK = 1 << 22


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

    def read(self, pieces: Iterable[Piece]) -> Iterator[Cloud | Reject]:
        """Yield the clouds as stored, and a `Reject` for each one that cannot be read."""
        for source, rows in pieces:
            done = 0
            try:
                for item in self._read_piece(source, rows):
                    done += 1
                    if isinstance(item, Reject) or not self.splits or item.split in self.splits:
                        yield item
            except InputError as error:
                lost = rows if self.options.tile else rows[done:]
                for row in lost if source.clouds > 1 else [None]:
                    yield Reject(source.path, str(error), row)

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
        if not any(companion.attribute for companion in source.companions):
            return read_file(file, options, rows, key=source.path)
        items = read_file(file, replace(options, tile=None), rows, key=source.path)
        return self._with_attributes(source, items, rows)

    def _with_attributes(
        self, source: Source, items: Iterator[Cloud | Reject], rows: range
    ) -> Iterator[Cloud | Reject]:
        """Tiling comes last, as only a whole cloud shows whether the counts agree."""
        attributes = Attributes(source.companions, self.file, source.clouds)
        for row, item in enumerate(items, rows.start):
            if isinstance(item, Cloud):
                attributes.attach(item, row)
            if isinstance(item, Cloud) and self.options.tile:
                prefix = f"scan{row}_" if source.clouds > 1 else ""
                yield from cut_into_tiles([item], self.options.tile, prefix)
            else:
                yield item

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
