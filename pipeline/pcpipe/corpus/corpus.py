"""An opened corpus: its sources, its splits and its clouds."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from unicodedata import normalize

import xxhash

from pcpipe.cloud import Cloud, Reject, distinct_id
from pcpipe.config import ReadOptions
from pcpipe.corpus.batches import usable
from pcpipe.corpus.conventions import BATCH_SUFFIXES, annotate, class_order
from pcpipe.corpus.joining import Scratch, streams, with_tiles
from pcpipe.corpus.listing import (
    AMBIGUOUS_SUFFIXES,
    JOINED_MARK,
    Folders,
    Listing,
    Piece,
    Source,
    list_folder,
    spaced,
)
from pcpipe.corpus.names import canonical, standard_split
from pcpipe.corpus.notes import TableRow, read_table
from pcpipe.corpus.pairing import owner_of, pair
from pcpipe.corpus.reader import CorpusReader, Skipped
from pcpipe.corpus.workers import Workers, each
from pcpipe.dataset import manifest
from pcpipe.dataset.schema import CLOUDS
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import InputError, UsageError
from pcpipe.fs import Location, SharedPath, archive_around, is_zip, locate, through_zip
from pcpipe.readers import count_clouds
from pcpipe.readers.base import FORMATS, Contents

CHECKED_FILES = 32  # A worker shows by this many files that it sees the driver's input.
BATCH_FILES = 512
BATCH_BYTES = 256 << 20  # Some remote formats are downloaded whole to read their headers.
# Beside a single file, these give its class names.
_NAME_FILES = ("shape_names.txt", "classes.txt", "all_object_categories.txt")
_NOT_FOUND = "is listed in the table, but does not exist"


@dataclass(frozen=True)
class Corpus:
    reader: CorpusReader
    sources: list[Source]
    """Sorted by path."""
    passed_over: Counter[str]
    """How many files of each type are not read."""
    scratch: Scratch | None = field(default=None, compare=False)
    """Keeps the sorted copies that its tiles are read from."""

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        options: ReadOptions,
        workers: Workers | None = None,
        join: bool = True,
    ) -> "Corpus":
        """List a folder, a file of clouds, a CSV of paths or a dataset.

        `workers` read the headers, once they have shown that they see the same files. Only headers
        are read, unless there are tiles to `join`.
        """
        _check_tiling(options)
        location = locate(path)
        root, listing, classes = _list_corpus(location, options)
        if not listing.sources:
            raise UsageError(f"{location} {_why_empty(location, listing.passed_over)}")
        reader = CorpusReader(root, options, ())
        if workers:
            files = (
                reader.stored(source.path) for source in spaced(listing.sources, CHECKED_FILES)
            )
            workers.require(SharedPath.of(location, "the input", files))
        in_files, numbers = _survey(reader, listing.sources, workers)
        in_folders = {source.class_name for source in listing.sources if source.class_name}
        reader = replace(reader, classes=class_order(classes, in_files | in_folders, numbers))
        corpus = cls(reader, listing.sources, listing.passed_over)
        if not options.tile:
            return corpus
        for source in corpus.sources:
            source.joins = True
        return corpus.joined(workers=workers) if join else corpus

    def joined(
        self,
        scratch: Location | None = None,
        workers: Workers | None = None,
        among: Collection[str] | None = None,
    ) -> "Corpus":
        """Index its LAS files, or those `among` some paths, so that tiles reach across them.

        Every file is read once. `scratch` is a folder that all `workers` see. Without either, a
        temporary one is used.
        """
        chosen = [
            source
            for source in self.sources
            if source.joins and streams(source) and (among is None or source.path in among)
        ]
        if not chosen:
            return self
        temporary = None if scratch or workers else Scratch()
        scratch = temporary.folder if temporary else scratch
        indexed = with_tiles(chosen, self.reader.file, self.reader.grid(), scratch, workers)
        by_path = {source.path: source for source in indexed}
        sources = [by_path.get(source.path, source) for source in self.sources]
        return replace(self, sources=sources, scratch=temporary)

    @cached_property
    def size(self) -> int:
        """Its clouds, and the tiles of its indexed files. An unreadable file counts as one."""
        return sum(source.clouds for source in self.sources)

    @cached_property
    def splits(self) -> set[str | None]:
        """The splits that its clouds are in, with None for clouds that are in none."""
        return {split for source in self.sources for split in self._splits_in(source)}

    @property
    def training_split(self) -> str | None:
        """Where only the test clouds are marked, the rest are for training."""
        splits = self.splits
        return None if "train" not in splits and None in splits else "train"

    @property
    def is_revealing_export(self) -> bool:
        """Whether it is, or lies in, an export of points that were chosen by their labels."""
        return self._is_marked(manifest.REVEALING_EXPORT)

    @property
    def is_guided(self) -> bool:
        """Whether it is a dataset of guided samples, or lies in an export of one."""
        if self.sources and self.sources[0].is_dataset:
            return StoredDataset(self.reader.root).manifest.is_guided
        return self._is_marked(manifest.GUIDED_EXPORT)

    def _is_marked(self, marker: str) -> bool:
        root = self.reader.root
        # A bucket's user may have no right to look above their own prefix.
        above = map(locate, Path(root.url).parents) if root.is_local else ()
        return any((folder / marker).exists() for folder in (root, *above))

    def only(self, *splits: str | None) -> "Corpus":
        """The clouds of some splits."""
        wanted = frozenset(splits)
        sources = [source for source in self.sources if wanted & self._splits_in(source)]
        if not sources:
            known = ", ".join(sorted(filter(None, self.splits))) or "none"
            raise UsageError(f"{self.reader.root} has no split {splits[0]!r}; its splits: {known}")
        return replace(self, reader=replace(self.reader, splits=wanted), sources=sources)

    def _splits_in(self, source: Source) -> set[str | None]:
        return {split or source.split for split in source.row_splits} or {source.split}

    def read(self) -> Iterator[Cloud | Reject]:
        return self.reader.read(map(Piece.whole, self.sources))

    def probe(self, count: int = 8) -> list[Cloud]:
        """A few readable clouds from all over the corpus, without their non-finite points."""
        stride, found, rejects = -(-len(self.sources) // count), [], []
        small: list[Skipped] = []

        def read_some(source: Source) -> Iterator[Cloud | Reject]:
            if source.joins and streams(source) and not source.tiles:
                return self.reader.glance(source)
            return self.reader.read([Piece.whole(source)], small)

        for first in range(0, len(self.sources), stride):
            sources = self.sources[first : first + stride]
            for item in usable(chain.from_iterable(map(read_some, sources))):
                if isinstance(item, Cloud):
                    found.append(item)
                    break
                rejects.append(item)
        if small and not found:
            most = max(cloud.points for cloud in small)
            raise UsageError(
                f"every cloud in {self.reader.root} is left out by --min-points or --drop; the "
                f"largest has {most:,} points"
            )
        if not found:
            cause = f"; {rejects[0]}" if rejects else ""
            raise InputError(f"no cloud in {self.reader.root} can be read{cause}")
        return found

    def changed_annotation(
        self, source: Source, recorded: str, classes: Sequence[str]
    ) -> str | None:
        """How a source's class, split or label names differ from what a dataset recorded, if so.

        `classes` are that dataset's. A list of names that has only grown is no change.
        """
        if source.joins or recorded.endswith(JOINED_MARK):
            source, recorded = replace(source, joins=False), recorded.removesuffix(JOINED_MARK)
        if recorded == source.annotation:
            return None
        if counted := re.search(r", (\d+) class names \(\w+\)$", recorded):
            if recorded == source.annotation_by(source.classes[: int(counted[1])]):
                return None
        elif recorded != source.placement:
            return f"{source.path} had {recorded} and now has {source.annotation}"
        else:
            # Version 1 recorded no list, so compare with the dataset's own classes.
            stored = [name for name in classes if name in source.classes]
            pairs = zip(classes, self.reader.classes, strict=False)
            if tuple(stored) == source.classes or (classes and all(a == b for a, b in pairs)):
                return None
        if not recorded.startswith(source.placement):
            return f"{source.path} had {recorded} and now has {source.annotation}"
        return f"the list of class names for {source.path} has changed"

    def location_hash(self) -> str:
        return xxhash.xxh3_64_hexdigest(os.fsencode(self.reader.root.url))

    def fingerprint(self) -> str:
        """A hash of the files' paths and sizes, which a copy of the corpus shares."""
        digest = xxhash.xxh3_64()
        for source in self.sources:
            digest.update(os.fsencode(f"{source.path}\0{source.size}\0{source.placement}\0"))
        return digest.hexdigest()


def _check_tiling(options: ReadOptions) -> None:
    if options.overlap and not options.tile:
        raise UsageError("--overlap is the margin around a tile, so it needs --tile")


def _why_empty(location: Location, passed_over: Counter[str]) -> str:
    if passed_over:
        types = ", ".join(f"{count:,} {kind}" for kind, count in passed_over.most_common(12))
        return f"holds no point clouds or meshes that pcpipe reads; it passed over {types}"
    found = "holds no point clouds or meshes" if location.exists() else "does not exist"
    return f"{found}; check the path"


def read(
    path: str | os.PathLike[str],
    *,
    mesh_points: int = ReadOptions.mesh_points,
    seed: int = ReadOptions.seed,
    columns: Sequence[str] | None = None,
    organised: bool = False,
    vertices: bool = False,
    tile: float | None = None,
    overlap: float = 0.0,
    min_points: int = 0,
) -> Iterator[Cloud]:
    """Yield the clouds of a file, folder or URI, with their rows as stored.

    A mesh gives `mesh_points` seeded samples of its surface. `columns` names those of a file that
    does not. An unreadable file raises `InputError`.
    """
    names = tuple(columns) if columns else None
    options = ReadOptions(
        mesh_points=mesh_points,
        seed=seed,
        columns=names,
        organised=organised,
        vertices=vertices,
        tile=tile,
        overlap=overlap,
        min_points=min_points,
    )
    corpus, seen = Corpus.open(path, options), Counter[str]()
    for item in corpus.read():
        if isinstance(item, Reject):
            raise InputError(f"{corpus.reader.file(item.source)}: {item.cause}")
        item.id = distinct_id(item.id, seen)
        yield item


def _list_corpus(
    location: Location, options: ReadOptions
) -> tuple[Location, Listing, tuple[str, ...]]:
    """The folder that the sources' paths start from, the sources, and the listed class names."""
    root = root_of(location)
    if root != location and location.name != manifest.FILE:
        return root, *_list_file(location, options)
    if not archive_around(root) and manifest.is_manifest(root / manifest.FILE):
        if options.tile:
            raise UsageError(f"{root} is a dataset; use --tile on the scans themselves")
        return root, *_list_dataset(StoredDataset(root))
    if root != location:
        raise UsageError(f"{location} is not the manifest of a pcpipe dataset")
    return root, *_list_tree(root, options)


def root_of(location: Location) -> Location:
    """The folder, or zip archive, that the paths of a corpus's sources start from."""
    try:
        is_file = not is_zip(location.name) and through_zip(location).is_file()
    except InputError as error:
        raise InputError(f"{archive_around(location)}: {error}") from error
    return location.parent if is_file else location


def _list_tree(root: Location, options: ReadOptions) -> tuple[Listing, tuple[str, ...]]:
    listing = list_folder(root)
    # A folder of normals has three columns too, and would pass for one of clouds.
    for source in listing.sources[:1]:
        owner = owner_of(root / source.path, options)
        if owner and not owner.startswith(f"{root}/"):
            raise UsageError(
                f"{root} holds attributes of clouds such as {owner}; name their folder instead"
            )
    classes = annotate(root, listing, pair(Folders(root, listing, True), listing, options))
    for note in listing.notes:
        if "/" not in note and note.lower().endswith(".csv"):
            _apply_table(root, listing, read_table(root / note) or [])
    return listing, classes


def _list_file(file: Location, options: ReadOptions) -> tuple[Listing, tuple[str, ...]]:
    root = file.parent
    if file.name.lower().endswith(AMBIGUOUS_SUFFIXES) and (rows := read_table(file)) is not None:
        listing = _list_table(root, rows)
        pair(Folders(root, listing, False), listing, options)
        return listing, ()
    listing = Listing([Source(*through_zip(file).entry())])
    folders = Folders(root, listing, False)
    if owner := owner_of(file, options):
        owner = folders.relative(owner)
        raise UsageError(f"{file} holds an attribute of {owner}; name that file instead")
    for name in _NAME_FILES if file.name.endswith(BATCH_SUFFIXES) else ():
        if entry := folders.entry(f"{root}/{name}"):
            listing.notes[name] = entry
    return listing, annotate(root, listing, pair(folders, listing, options))


def _list_dataset(dataset: StoredDataset) -> tuple[Listing, tuple[str, ...]]:
    """A dataset is one source, whose clouds are its samples at its largest resolution."""
    entry = (dataset.root / manifest.FILE).entry()
    source = Source(*entry, clouds=dataset.manifest.clouds, is_dataset=True)
    source.points = dataset.points(dataset.level())
    source.row_splits = tuple(dataset.table(CLOUDS, ["split"])["split"].unique().to_pylist())
    return Listing([source]), dataset.manifest.classes


def _list_table(root: Location, rows: list[TableRow]) -> Listing:
    reader = CorpusReader(root, ReadOptions(), ())

    def find(row: TableRow) -> Source:
        # A spreadsheet and a disk may spell an accented name differently.
        for path in dict.fromkeys((row.path, canonical(row.path), normalize("NFD", row.path))):
            with suppress(OSError):
                _, size, stamp = reader.stored(path).entry()
                return Source(path, size, stamp, row.split, row.label)
        return Source(row.path, 0, "", row.split, row.label, fault=_NOT_FOUND)

    return Listing(sorted(root.each(find, rows), key=lambda source: source.path))


def _apply_table(root: Location, listing: Listing, rows: list[TableRow]) -> None:
    """A table inside the corpus overrides what the folders say about the files that it lists."""
    unmatched = {canonical(row.path.removeprefix(f"{root}/")): row for row in rows}
    has_labels = any(row.label for row in rows)
    for source in listing.sources:
        if row := unmatched.pop(canonical(source.path), None):
            source.class_name = row.label if has_labels else source.class_name
            source.split = row.split or source.split
    if len(unmatched) < len(rows):  # Otherwise the table is about some other files.
        missing = (path for path in unmatched if path not in listing.notes)
        listing.sources += [Source(path, 0, "", fault=_NOT_FOUND) for path in missing]
        listing.sources.sort(key=lambda source: source.path)


def _survey(
    reader: CorpusReader, sources: list[Source], workers: Workers | None
) -> tuple[set[str], set[int]]:
    """Read the headers of files of many clouds. Return their class names and unnamed labels."""
    classes: set[str] = set()
    numbers: set[int] = set()
    for counted in each(workers, _count, reader, _survey_batches(sources)):
        for number, contents in counted:
            source = sources[number]
            if isinstance(contents, str):
                source.fault = contents
                continue
            source.clouds, source.points = contents.clouds, contents.points
            source.row_splits = tuple(map(standard_split, contents.splits))
            classes.update(contents.classes)
            if contents.has_labels or _has_file_of_labels(source):
                source.class_name = None  # Its folder is then just a folder.
                source.has_numeric_labels = not contents.classes
            if source.has_numeric_labels and not source.classes:
                numbers.update(contents.labels)
    return classes, numbers


def _has_file_of_labels(source: Source) -> bool:
    """Whether a companion is too small to label each point, and so labels each cloud."""
    sizes = (c.size for c in source.companions if c.attribute == "label")
    return source.clouds > 1 and any(size < (source.points or 0) for size in sizes)


def _survey_batches(sources: list[Source]) -> Iterator[dict[int, str]]:
    """Group the files that may hold many clouds, each under its place in `sources`."""
    suffixes = (suffix for suffix, format in FORMATS.items() if format.holds_many)
    endings = tuple(f".{suffix}{packed}" for suffix in suffixes for packed in ("", ".gz"))
    batch, size = {}, 0
    for number, source in enumerate(sources):
        if source.path.lower().endswith(endings) and not source.fault:
            batch[number], size = source.path, size + source.size
            if len(batch) == BATCH_FILES or size >= BATCH_BYTES:
                yield batch
                batch, size = {}, 0
    if batch:
        yield batch


def _count(reader: CorpusReader, batch: dict[int, str]) -> list[tuple[int, Contents | str]]:
    """Return each file's contents or, as a string, the reason why it cannot be read."""

    def count(path: str) -> Contents | str:
        try:
            return count_clouds(reader.file(path), reader.options)
        except InputError as error:
            return str(error)

    return list(zip(batch, reader.root.each(count, batch.values()), strict=True))
