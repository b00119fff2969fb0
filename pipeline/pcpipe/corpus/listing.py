"""Sorting a folder's files into clouds, notes about them, and the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from pcpipe.corpus.notes import read_table
from pcpipe.corpus.source import Source
from pcpipe.corpus.words import kind_named
from pcpipe.corpus.workers import Workers, spaced, walk_on
from pcpipe.errors import InputError
from pcpipe.readers import format_of
from pcpipe.storage import Entry, Location
from pcpipe.storage.archives import (
    archive_around,
    is_zip,
    members,
    through_zip,
    unpacked,
    unpacked_name,
)
from pcpipe.store import manifest
from pcpipe.store.zarr_layout import GROUP

AMBIGUOUS_SUFFIXES = (".txt", ".csv", ".tsv")  # Either clouds or notes.
FEW_FILES = 64
MEMBERS_TRIED = 8
HEAD_BYTES = 1 << 14

_AMBIGUOUS = (*AMBIGUOUS_SUFFIXES, *(f"{suffix}.gz" for suffix in AMBIGUOUS_SUFFIXES))
_HIDDEN = re.compile(r"/(\.|__MACOSX/|lost\+found/|Thumbs\.db$|desktop\.ini$)")
_UNDECODABLE = re.compile("[\udc80-\udcff]")
_PROSE = re.compile(r"(readme|licen[cs]e|copying|changelog|notes?)(\.\w+)?", re.IGNORECASE)
_LIST = re.compile(
    r"(names|list|files|categor(y|ies)|classes|labels|splits?|train|val|test)\.\w+$", re.IGNORECASE
)
_TABLE = re.compile(r"[^/]*[^\d/]\.csv", re.IGNORECASE)  # At the top, and not one of a series.
_KITTI_METADATA = re.compile(
    r"(^|/)(calib[^/]*|label_\d+|oxts|planes|poses|ImageSets|times(tamps[^/]*)?)(/|\.txt$)"
)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)


@dataclass
class Listing:
    sources: list[Source] = field(default_factory=list)
    """Sorted by path."""
    notes: dict[str, Entry] = field(default_factory=dict)
    """Files that may describe the clouds, by path."""
    unused: set[str] = field(default_factory=set)
    """The paths of those notes that nothing is known to use."""
    unread: Counter[str] = field(default_factory=Counter)
    """How many other files of each type there are."""

    @property
    def passed_over(self) -> Counter[str]:
        return self.unread + Counter(map(_type_of, self.unused))

    def set_aside(self, is_note: Callable[[Source], bool]) -> None:
        aside = {s.path: Entry(s.path, s.size, s.stamp) for s in self.sources if is_note(s)}
        self.notes |= aside
        self.unused.update(aside)
        self.sources = [source for source in self.sources if source.path not in aside]


def list_folder(root: Location, workers: Workers | None = None) -> Listing:
    """List a folder or a zip archive, less hidden files and any pcpipe datasets inside it."""
    listing = Listing()
    entries: Iterable[Entry]
    if archive_around(root):
        try:
            entries = members(root)
        except OSError as error:
            raise InputError(f"{root}: {error}") from error
    else:
        entries = walk_on(workers, root) if workers else root.walk()
    archives = list(_add_files(listing, entries))
    for archive in sorted(archives):
        _add_archive(root, listing, archive)
    _drop_unpacked_copies(listing)
    _drop_datasets(root, listing)
    _set_text_aside(root, listing)
    listing.sources.sort(key=lambda source: source.path)
    return listing


def is_hidden(path: str) -> bool:
    return _HIDDEN.search(f"/{path}") is not None


def _add_files(listing: Listing, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Yield the zip archives, and add the rest."""
    for entry in entries:
        if is_hidden(entry.path):
            continue
        name = entry.path.rpartition("/")[2]
        if not name:
            listing.sources.append(Source(*entry, fault="this folder may not be listed"))
        elif format_of(name):
            is_text = entry.path.isascii() or not _UNDECODABLE.search(entry.path)
            fault = None if is_text else "its name is not UTF-8"
            listing.sources.append(Source(*entry, fault=fault))
        elif is_zip(name):
            yield entry
        elif name.endswith(".json"):
            listing.notes[entry.path] = entry
        elif kind_named(unpacked_name(name).rpartition(".")[2]):
            listing.notes[entry.path] = entry
            listing.unused.add(entry.path)
        elif not (_PROSE.fullmatch(name) or f"/{GROUP}/" in entry.path):
            listing.unread[_type_of(name)] += 1


def _type_of(path: str) -> str:
    name = path.rpartition("/")[2].lower()
    plain = unpacked_name(name)
    return name[plain.rfind(".") :] if "." in plain else name[len(plain) :] or "no suffix"


def _add_archive(root: Location, listing: Listing, archive: Entry) -> None:
    try:
        entries = members(root / archive.path)
    except OSError as error:
        listing.sources.append(Source(*archive, fault=str(error)))
        return
    if _is_unpacked(root / archive.path, entries):
        listing.unread[".zip, unpacked already"] += 1
        return
    inside = (entry._replace(path=f"{archive.path}/{entry.path}") for entry in entries)
    if nested := len(list(_add_files(listing, inside))):
        listing.unread[".zip inside a .zip"] += nested


def _is_unpacked(archive: Location, entries: list[Entry]) -> bool:
    """Whether its clouds lie beside it too, as after a download. They must not count twice."""
    clouds = [entry for entry in entries if format_of(entry.path) and not is_hidden(entry.path)]
    tried = spaced(clouds, MEMBERS_TRIED)

    def is_copied(entry: Entry, folder: Location) -> bool:
        try:
            copy = folder / entry.path
            if copy.size() != entry.size:
                return False
            with copy.open() as plain, through_zip(archive / entry.path).open() as packed:
                return plain.read(HEAD_BYTES) == packed.read(HEAD_BYTES)
        except OSError:
            return False

    folders = archive.parent, archive.parent / archive.name[:-4]
    copies = (sum(is_copied(entry, folder) for entry in tried) for folder in folders)
    return any(count and 2 * count >= len(tried) for count in copies)


def _drop_unpacked_copies(listing: Listing) -> None:
    """Of `scan.xyz` and `scan.xyz.gz`, only the first is read."""
    if packed := {s.path[:-3]: s.path for s in listing.sources if s.path.endswith((".gz", ".GZ"))}:
        copies = {packed[source.path] for source in listing.sources if source.path in packed}
        listing.set_aside(lambda source: source.path in copies)


def _drop_datasets(root: Location, listing: Listing) -> None:
    """An earlier output is not more input."""
    candidates = (path for path in listing.notes if f"/{path}".endswith(f"/{manifest.FILE}"))
    found = [path for path in candidates if manifest.is_manifest(unpacked(root / path))]
    if folders := tuple(path.removesuffix(manifest.FILE) for path in found):
        listing.sources = [s for s in listing.sources if not s.path.startswith(folders)]


def _set_text_aside(root: Location, listing: Listing) -> None:
    """Take the text files that are not clouds out of the sources.

    A damaged cloud must be rejected rather than passed over, so a file without points is set aside
    only if it is named like a note, or if no text file at its depth in the tree has points either.
    """
    has_sweeps = any(source.path.endswith(".bin") for source in listing.sources)
    aside: list[Source] = []
    unnamed: dict[int, list[Source]] = defaultdict(list)
    for source in listing.sources:
        if source.path.lower().endswith(_AMBIGUOUS):
            is_note = (has_sweeps and _KITTI_METADATA.search(source.path)) or _is_note(root, source)
            (aside if is_note else unnamed[source.path.count("/")]).append(source)
    listing.notes |= {note.path: Entry(note.path, note.size, note.stamp) for note in aside}
    for peers in unnamed.values():
        has_company = len(peers) <= FEW_FILES and len(peers) < len(listing.sources) - len(aside)
        if has_company and not any(_has_points(root / source.path) for source in peers):
            for stray in (source for source in peers if source.size):
                listing.unused.add(stray.path)
                listing.notes[stray.path] = Entry(stray.path, stray.size, stray.stamp)
    listing.sources = [source for source in listing.sources if source.path not in listing.notes]


def _is_note(root: Location, source: Source) -> bool:
    """Only a file that is named like one is opened, as a corpus may have a million."""
    name = unpacked_name(source.name)
    if _PROSE.fullmatch(name):
        return True
    may_be_table = _TABLE.fullmatch(source.path) or _LIST.search(name)
    if (
        may_be_table
        and name.lower().endswith(".csv")
        and read_table(root / source.path) is not None
    ):
        return True
    return bool(_LIST.search(name)) and not _has_points(root / source.path)


def _has_points(file: Location) -> bool:
    """Whether some early line is mostly numbers, and has three."""
    try:
        with unpacked(file).open() as stream:
            head = stream.read(HEAD_BYTES).decode("utf-8-sig", errors="replace")
    except OSError:
        return True  # Reading it as a cloud reports the cause.
    lines = (re.findall(r"""[^\s,;|"']+""", line) for line in head.replace("\0", "").splitlines())
    counts = ((sum(bool(_NUMBER.fullmatch(c)) for c in cells), len(cells)) for cells in lines)
    return any(numbers >= max(3, cells / 2) for numbers, cells in counts)
