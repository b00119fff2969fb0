"""Looking around a cloud's file, whether or not its neighbours were listed with it."""

import os
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from pcpipe.corpus.listing import Listing, is_hidden
from pcpipe.corpus.source import Source
from pcpipe.errors import StorageError
from pcpipe.storage import Entry, Location, locate
from pcpipe.storage.archives import archive_around, members, through_zip, unpacked
from pcpipe.storage.remote import RemoteLocation

_SETTLED_NANOSECONDS = 2 * 10**9  # Longer than a tick of any disk's clock.
_PATH = attrgetter("path")


class _Children(NamedTuple):
    files: list[str]
    """Sorted."""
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
        """By folder."""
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
        return path if not self.is_whole and is_absolute(path) else self._prefix + path

    def relative(self, url: str) -> str:
        """A file outside the corpus keeps its absolute path."""
        return url.removeprefix(self._prefix)

    def file(self, url: str) -> Location:
        return unpacked(self._locate(url))

    def names(self, folder: str, prefix: str = "", with_sources: bool = True) -> Iterable[str]:
        """A folder's files. The arguments only say which may be left out to save time."""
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
            return entry and entry._replace(path=path)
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
        """For one remote file, only the names that start with `prefix`, of maybe a million."""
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
            return (_scan if is_settled else _scan.__wrapped__)(folder.url, stamp)
        files, folders = (folder.files_starting(prefix), []) if prefix else folder.children()
        self._entries |= {f"{folder}/{file.path}": file for file in files}
        named = [(file.path, False) for file in files] + [(name[:-1], True) for name in folders]
        return _sorted_out(named)


def is_absolute(path: str) -> bool:
    return path.startswith("/") or "://" in path


@lru_cache(maxsize=16)
def _scan(folder: str, stamp: int) -> _Children:
    with os.scandir(folder) as children:
        return _sorted_out((child.name, child.is_dir()) for child in children)


def _sorted_out(children: Iterable[tuple[str, bool]]) -> _Children:
    files, folders = list[str](), list[str]()
    for name, is_folder in children:
        if not is_hidden(name):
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
