"""Listing each form of corpus: a folder or zip, one file, a CSV of paths or a pcpipe dataset."""

from contextlib import suppress
from itertools import chain, islice
from unicodedata import normalize

from pcpipe.config import ReadOptions
from pcpipe.corpus.conventions import BATCH_SUFFIXES, annotate
from pcpipe.corpus.folders import Folders
from pcpipe.corpus.listing import AMBIGUOUS_SUFFIXES, Listing, list_folder
from pcpipe.corpus.notes import TableRow, canonical, read_table
from pcpipe.corpus.pairing import pair
from pcpipe.corpus.reader import CorpusReader
from pcpipe.corpus.source import Source
from pcpipe.corpus.words import kind_named
from pcpipe.corpus.workers import Workers, batches, each
from pcpipe.errors import InputError, UsageError
from pcpipe.readers import format_of
from pcpipe.storage import Location
from pcpipe.storage.archives import archive_around, is_zip, through_zip
from pcpipe.storage.landmarks import Landmarks
from pcpipe.store import manifest, tables
from pcpipe.store.stored import StoredDataset

LANDMARKS = 16  # Files by which a worker shows that it sees the driver's input.
# Beside a single file, these give its class names.
_NAME_FILES = ("shape_names.txt", "classes.txt", "all_object_categories.txt")
_FOUND_AT_ONCE = 4096
_NOT_FOUND = "is listed in the table, but does not exist"


def list_corpus(
    location: Location, options: ReadOptions, workers: Workers | None
) -> tuple[Location, Listing, tuple[str, ...]]:
    """The folder that the sources' paths start from, the sources, and the listed class names."""
    if (root := root_of(location)) != location:
        return root, *_list_file(location, options, workers)
    if archive_around(location) or not manifest.is_manifest(location / manifest.FILE):
        return location, *_list_tree(location, options, workers)
    if options.tile:
        raise UsageError(f"{location} is a dataset; use --tile on the scans themselves")
    return location, *_list_dataset(StoredDataset(location))


def root_of(location: Location) -> Location:
    """The folder, or zip archive, that the paths of a corpus's sources start from."""
    try:
        is_file = not is_zip(location.name) and through_zip(location).is_file()
    except InputError as error:
        raise InputError(f"{archive_around(location)}: {error}") from error
    return location.parent if is_file else location


def _list_tree(
    root: Location, options: ReadOptions, workers: Workers | None
) -> tuple[Listing, tuple[str, ...]]:
    if workers and root.exists() and not archive_around(root):
        first = root.walk() if root.is_local else ()  # A bucket is listed all at once.
        files = (root / entry.path for entry in first if format_of(entry.path))
        workers.require(Landmarks.of(root, "the input", islice(files, LANDMARKS)))
    listing = list_folder(root, workers)
    classes = annotate(root, listing, pair(Folders(root, listing, True), listing, options))
    for note in listing.notes:
        if "/" not in note and note.lower().endswith(".csv"):
            _apply_table(root, listing, read_table(root / note) or [])
    return listing, classes


def _list_file(
    file: Location, options: ReadOptions, workers: Workers | None
) -> tuple[Listing, tuple[str, ...]]:
    root = file.parent
    if file.name.lower().endswith(AMBIGUOUS_SUFFIXES) and (rows := read_table(file)) is not None:
        listing = _list_table(root, rows, workers)
        pair(Folders(root, listing, False), listing, options)
        return listing, ()
    listing = Listing([Source(*through_zip(file).entry())])
    folders = Folders(root, listing, False)
    if kind_named(file.name.partition(".")[0]):
        _refuse_companion(file, folders, options)
    for name in _NAME_FILES if file.name.endswith(BATCH_SUFFIXES) else ():
        if entry := folders.entry(f"{root}/{name}"):
            listing.notes[name] = entry
    return listing, annotate(root, listing, pair(folders, listing, options))


def _refuse_companion(file: Location, folders: Folders, options: ReadOptions) -> None:
    """A scene's `color.npy` has three columns too, and would pass for a cloud."""
    names = filter(format_of, folders.names(file.parent.url))
    around = Listing([Source(name, 0, "") for name in names])
    pair(Folders(file.parent, around, False), around, options)
    for source in around.sources:
        if file.name in source.paths[1:]:
            raise UsageError(f"{file} holds an attribute of {source.path}; name that file instead")


def _list_dataset(dataset: StoredDataset) -> tuple[Listing, tuple[str, ...]]:
    """One source, the manifest, stands for all of a dataset's samples at its largest resolution."""
    source = Source(*(dataset.root / manifest.FILE).entry(), clouds=dataset.manifest.clouds)
    source.points = source.clouds * dataset.resolution(None)
    source.row_splits = tuple(dataset.table(tables.CLOUDS, ["split"])["split"].unique().to_pylist())
    return Listing([source]), dataset.manifest.classes


def _list_table(root: Location, rows: list[TableRow], workers: Workers | None) -> Listing:
    found = each(workers, _find_files, root, batches(rows, _FOUND_AT_ONCE))
    return Listing(sorted(chain.from_iterable(found), key=lambda source: source.path))


def _find_files(root: Location, rows: list[TableRow]) -> list[Source]:
    reader = CorpusReader(root, ReadOptions(), ())

    def find(row: TableRow) -> Source:
        # A spreadsheet and a disk may spell an accented name differently.
        for path in dict.fromkeys((row.path, canonical(row.path), normalize("NFD", row.path))):
            with suppress(OSError):
                _, size, stamp = reader.stored(path).entry()
                return Source(path, size, stamp, row.split, row.label)
        return Source(row.path, 0, "", row.split, row.label, fault=_NOT_FOUND)

    return root.each(find, rows)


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
