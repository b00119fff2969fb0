"""The files of a corpus.

`list_folder` sorts them into sources, which hold clouds, and notes, which may describe them.
`Folders` indexes the result by folder, and looks outside it for the files that lie around it.
"""

import os
import re
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from functools import lru_cache
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import xxhash

from pcpipe.corpus.companions import Companion
from pcpipe.corpus.names import kind_named
from pcpipe.corpus.notes import read_table
from pcpipe.corpus.spans import Tiles
from pcpipe.dataset import manifest
from pcpipe.dataset.parts import ZARR_GROUP
from pcpipe.errors import InputError, StorageError
from pcpipe.fs import (
    Entry,
    Location,
    archive_around,
    is_zip,
    locate,
    through_zip,
    unpacked,
    unpacked_name,
)
from pcpipe.fs.archives import members
from pcpipe.fs.remote import RemoteLocation
from pcpipe.readers import format_of

T = TypeVar("T")

AMBIGUOUS_SUFFIXES = (".txt", ".csv", ".tsv")  # These may be clouds or notes.
FEW_FILES = 64
MEMBERS_TRIED = 8
HEAD_BYTES = 1 << 14
JOINED_MARK = ", joined tiles"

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
_SETTLED_NANOSECONDS = 2 * 10**9  # This is longer than a tick of any disk's clock.
_PATH = attrgetter("path")


@dataclass(slots=True)
class Source:
    """One input of a corpus: a file of clouds with its companions, or a whole dataset."""

    path: str
    """Relative to the corpus."""
    size: int
    stamp: int | str
    split: str | None = None
    class_name: str | None = None
    clouds: int = 1
    """How many clouds the file holds. Tiles count only once they are in `tiles`."""
    points: int | None = None
    """The points of all its clouds, if a header has been read."""
    row_splits: tuple[str | None, ...] = ()
    """The splits that the file itself gives its clouds."""
    columns: tuple[str, ...] | None = None
    """What the corpus's layout says that the columns are."""
    classes: tuple[str, ...] = ()
    """The names of the numeric labels inside the file."""
    has_numeric_labels: bool = False
    vertices: bool = False
    """Whether the corpus's layout says that a mesh's vertices are the data."""
    companions: tuple[Companion, ...] = ()
    fault: str | None = None
    """Why it cannot be read, if that is already known."""
    is_dataset: bool = False
    """Whether it stands for the samples of a pcpipe dataset. `path` is then that of the manifest,
    which changes whenever they do."""
    joins: bool = False
    """Whether it is cut into tiles that may reach across files. Early datasets cut each alone."""
    tiles: Tiles | None = None
    """Its cells, once it has been indexed. `clouds` then counts them."""

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A driver sends millions, and this pickles several times as fast as the default."""
        return Source, _values(self)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def paths(self) -> list[str]:
        """The paths of all the files that reading it opens."""
        return [self.path, *(companion.path for companion in self.companions)]

    @property
    def version(self) -> str:
        """Changes whenever the content does, and sometimes when it does not."""
        version = f"{self.size}:{self.stamp}"
        for companion in self.companions:
            version += f":{companion.size}:{companion.stamp}"
        return version

    @property
    def placement(self) -> str:
        return f"class {self.class_name}, split {self.split}"

    @property
    def annotation(self) -> str:
        """What the corpus, rather than the file, says about its clouds."""
        said = self.annotation_by(self.classes) if self.has_numeric_labels else self.placement
        return said + JOINED_MARK if self.joins else said

    def annotation_by(self, names: tuple[str, ...]) -> str:
        """The annotation, if `names` were the list that names its numeric labels."""
        if not names:
            return self.placement
        digest = xxhash.xxh3_64_hexdigest("\n".join(names).encode())
        return f"{self.placement}, {len(names)} class names ({digest})"


_values = attrgetter(*(field.name for field in fields(Source)))


class Piece(NamedTuple):
    """Consecutive clouds of one source."""

    source: Source
    rows: range

    @classmethod
    def whole(cls, source: Source) -> "Piece":
        return cls(source, range(source.clouds))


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


def list_folder(root: Location) -> Listing:
    """List a folder or a zip archive, less hidden files and any pcpipe datasets inside it."""
    listing = Listing()
    entries: Iterable[Entry]
    if archive_around(root):
        try:
            entries = members(root)
        except OSError as error:
            raise InputError(f"{root}: {error}") from error
    else:
        entries = root.walk()
    for archive in sorted(_add_files(listing, entries)):
        _add_archive(root, listing, archive)
    _drop_unpacked_copies(listing)
    _drop_datasets(root, listing)
    _set_text_aside(root, listing)
    listing.sources.sort(key=_PATH)
    return listing


def _add_files(listing: Listing, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Add the entries to the listing, except for the zip archives, which are yielded."""
    for entry in entries:
        if _HIDDEN.search(f"/{entry.path}"):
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
        elif not (_PROSE.fullmatch(name) or f"/{ZARR_GROUP}/" in entry.path):
            listing.unread[_type_of(name)] += 1


def _type_of(path: str) -> str:
    name = path.rpartition("/")[2].lower()
    plain = unpacked_name(name)
    start = plain.rfind(".") if "." in plain else len(plain)
    return name[start:] or "no suffix"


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
    clouds = [
        entry for entry in entries if format_of(entry.path) and not _HIDDEN.search(f"/{entry.path}")
    ]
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
    packed = {s.path[:-3]: s.path for s in listing.sources if s.path.endswith((".gz", ".GZ"))}
    if packed:
        copies = {packed[source.path] for source in listing.sources if source.path in packed}
        listing.set_aside(lambda source: source.path in copies)


def _drop_datasets(root: Location, listing: Listing) -> None:
    """Leave out the files of any pcpipe dataset, since an earlier output is not more input."""
    candidates = (path for path in listing.notes if f"/{path}".endswith(f"/{manifest.FILE}"))
    found = [path for path in candidates if manifest.is_manifest(unpacked(root / path))]
    if folders := tuple(path.removesuffix(manifest.FILE) for path in found):
        listing.sources = [s for s in listing.sources if not s.path.startswith(folders)]


def _set_text_aside(root: Location, listing: Listing) -> None:
    """Take the text files that are not clouds out of the sources.

    A damaged cloud must be rejected rather than passed over, so a file without points is set aside
    only if it is named like a note, or if no text file at its depth in the tree has points either.
    """
    texts = [source for source in listing.sources if source.path.lower().endswith(_AMBIGUOUS)]
    if not texts:
        return
    has_sweeps = any(source.path.endswith(".bin") for source in listing.sources)
    aside: list[Source] = []
    unnamed: dict[int, list[Source]] = defaultdict(list)
    for source in texts:
        if (has_sweeps and _KITTI_METADATA.search(source.path)) or _is_note(root, source):
            aside.append(source)
        else:
            unnamed[source.path.count("/")].append(source)
    listing.notes |= {note.path: Entry(note.path, note.size, note.stamp) for note in aside}
    for peers in unnamed.values():
        has_company = len(peers) <= FEW_FILES and len(peers) < len(listing.sources) - len(aside)
        if has_company and not any(_has_points(root / source.path) for source in peers):
            for stray in (source for source in peers if source.size):
                listing.unused.add(stray.path)
                listing.notes[stray.path] = Entry(stray.path, stray.size, stray.stamp)
    listing.sources = [source for source in listing.sources if source.path not in listing.notes]


def _is_note(root: Location, source: Source) -> bool:
    """Whether a text file is a note. To save time, only one that is named like it is opened."""
    name = unpacked_name(source.name)
    if _PROSE.fullmatch(name):
        return True
    is_list = bool(_LIST.search(name))
    may_be_table = name.lower().endswith(".csv") and (is_list or _TABLE.fullmatch(source.path))
    if may_be_table and read_table(root / source.path) is not None:
        return True
    return is_list and not _has_points(root / source.path)


def _has_points(file: Location) -> bool:
    """Whether some early line is mostly numbers, and has at least three."""
    try:
        with unpacked(file).open() as stream:
            head = stream.read(HEAD_BYTES).decode("utf-8-sig", errors="replace")
    except OSError:
        return True  # Reading it as a cloud reports the cause.
    lines = (re.findall(r"""[^\s,;|"']+""", line) for line in head.replace("\0", "").splitlines())
    counts = ((sum(bool(_NUMBER.fullmatch(c)) for c in cells), len(cells)) for cells in lines)
    return any(numbers >= max(3, cells / 2) for numbers, cells in counts)


def spaced(items: Sequence[T], most: int) -> list[T]:
    """At most `most` of the items, evenly spaced."""
    return list(items[:: max(1, -(-len(items) // most))])


class _Children(NamedTuple):
    """The sorted names in one folder."""

    files: list[str]
    folders: dict[str, None]


class Folders:
    """The files and subfolders of any folder, by its absolute path or URI.

    If `is_whole`, the listing has all that is below `root`, and answers for it without a request.
    Any other folder is listed when it is first asked about.
    """

    def __init__(self, root: Location, listing: Listing, is_whole: bool) -> None:
        self._root, self._listing, self.is_whole = root, listing, is_whole
        self._is_lone = not is_whole and len(listing.sources) == 1
        self._prefix = f"{root.url.rstrip('/')}/"
        self.sources: dict[str, list[Source]] = defaultdict(list)
        """The listing's sources, by their folder's absolute path."""
        for start, run in groupby(listing.sources, lambda source: source.path.rpartition("/")[:2]):
            self.sources[self.absolute("".join(start))[:-1]] += run
        self._notes: dict[str, list[Entry]] = defaultdict(list)
        self._below: dict[str, dict[str, None]] = defaultdict(dict)
        self._listed: dict[tuple[str, str], _Children] = {}
        self._entries: dict[str, Entry] = {}
        if is_whole:
            for note in listing.notes.values():
                self._notes[self.absolute(note.path).rpartition("/")[0]].append(note)
            for folder in (*self.sources, *self._notes):
                self._add_folder(folder)
        elif not self._is_lone:
            root.each(self._children, self.sources)

    def absolute(self, path: str) -> str:
        is_absolute = not self.is_whole and (path.startswith("/") or "://" in path)
        return path if is_absolute else self._prefix + path

    def relative(self, url: str) -> str:
        """A file outside the corpus keeps its absolute path."""
        return url.removeprefix(self._prefix)

    def file(self, url: str) -> Location:
        return unpacked(self._locate(url))

    def names(self, folder: str, prefix: str = "", with_sources: bool = True) -> Iterable[str]:
        """A folder's files. Sources, or names without `prefix`, may be left out to save time."""
        if self._is_listed(folder):
            sources = self.sources.get(folder, ()) if with_sources else ()
            paths = map(_PATH, chain(sources, self._notes.get(folder, ())))
            return (path.rpartition("/")[2] for path in paths)
        names = self._children(folder, prefix).files
        places = range(bisect_left(names, prefix), bisect_left(names, f"{prefix}\U0010ffff"))
        return (names[place] for place in places)

    def has_one_file(self, folder: str) -> bool:
        """Whether the listing shows that a source has no neighbours."""
        is_alone = len(self.sources[folder]) == 1 and folder not in self._notes
        return is_alone and self.is_whole

    def subfolders(self, folder: str) -> Collection[str]:
        if self._is_listed(folder):
            return self._below.get(folder, ())
        return self._children(folder).folders

    def entry(self, url: str) -> Entry | None:
        """A file's size and stamp, under its path relative to the corpus, if it exists."""
        path, folder = self.relative(url), url.rpartition("/")[0]
        if self._is_listed(folder):
            sources = self._listing.sources
            place = bisect_left(sources, path, key=_PATH)
            if place < len(sources) and sources[place].path == path:
                return Entry(path, sources[place].size, sources[place].stamp)
            return self._listing.notes.get(path)
        location = self._locate(url)
        is_one_of_many = not (location.is_local or self._is_lone or archive_around(location))
        if is_one_of_many and self._children(folder).files:
            entry = self._entries.get(url)
            return entry._replace(path=path) if entry else None
        # A server that lists nothing may still give a file that is asked for by name.
        with suppress(OSError), _unless_forbidden():
            return through_zip(location).entry()._replace(path=path)
        return None

    def _is_listed(self, folder: str) -> bool:
        return self.is_whole and f"{folder}/".startswith(self._prefix)

    def _add_folder(self, folder: str) -> None:
        while len(folder) >= len(self._prefix):
            folder, _, name = folder.rpartition("/")
            if name in self._below[folder]:
                return
            self._below[folder][name] = None

    def _locate(self, url: str) -> Location:
        return type(self._root)(url) if url.startswith(self._prefix) else locate(url or "/")

    def _children(self, folder: str, prefix: str = "") -> _Children:
        """List a folder once. Around a lone remote file, ask only for the names with `prefix`."""
        key = folder, prefix if self._is_lone and "://" in folder else ""
        if key not in self._listed:
            found = _Children([], {})
            if not folder.endswith(("/", ":")):  # Nothing is above a bucket or a host.
                with suppress(OSError), _unless_forbidden():
                    found = self._list(self._locate(folder), key[1])
            self._listed[key] = found
        return self._listed[key]

    def _list(self, folder: Location, prefix: str) -> _Children:
        if archive_around(folder):
            return _sorted_out((e.path.partition("/")[0], "/" in e.path) for e in members(folder))
        if not isinstance(folder, RemoteLocation):
            # Opening each file of a large folder in turn must not list that folder each time.
            stamp = os.stat(folder.url).st_mtime_ns
            is_settled = time.time_ns() - stamp > _SETTLED_NANOSECONDS
            return _cached_scan(folder.url, stamp) if is_settled else _scan(folder.url, stamp)
        files, folders = (folder.files_starting(prefix), []) if prefix else folder.children()
        self._entries |= {f"{folder}/{file.path}": file for file in files}
        named = [(file.path, False) for file in files] + [(name[:-1], True) for name in folders]
        return _sorted_out(named)


def _scan(folder: str, stamp: int) -> _Children:
    """List a local folder. `stamp` only keys the cache."""
    with os.scandir(folder) as children:
        return _sorted_out((child.name, child.is_dir()) for child in children)


_cached_scan = lru_cache(maxsize=16)(_scan)


def _sorted_out(children: Iterable[tuple[str, bool]]) -> _Children:
    files, folders = list[str](), list[str]()
    for name, is_folder in children:
        if not _HIDDEN.search(f"/{name}"):
            (folders if is_folder else files).append(name)
    return _Children(sorted(files), dict.fromkeys(sorted(folders)))


@contextmanager
def _unless_forbidden() -> Iterator[None]:
    """A user may have no right to what is around the corpus. Other failures stop the job."""
    try:
        yield
    except StorageError as error:
        status = getattr(error.__cause__, "status", None)
        if not isinstance(error.__cause__, PermissionError) and status not in (401, 403, 405):
            raise
