"""This process's copies of remote files, for libraries that take only a path."""

import glob
import os
import shutil
import tempfile
import threading
import uuid
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress

import filelock

from pcpipe.fs.location import Location

MOST_BYTES = 2 << 30
_PREFIX = "pcpipe-downloads-"


class Copy:
    """A file that lasts while the cache, or a reader, holds this."""

    def __init__(self, path: str, size: int) -> None:
        self.path, self.size = path, size
        self._is_whole = False
        self._lock = threading.Lock()
        weakref.finalize(self, _remove, path, os.getpid())

    def fill(self, download: Callable[[str], None]) -> None:
        with self._lock:
            if not self._is_whole:
                download(self.path)
                self._is_whole = True


class Downloads:
    """A cache of the most recently used copies: up to `MOST_BYTES`, but always at least one."""

    def __init__(self) -> None:
        _remove_abandoned()
        self._folder = tempfile.mkdtemp(prefix=_PREFIX)
        self._in_use = filelock.FileLock(f"{self._folder}/lock", thread_local=False)
        self._in_use.acquire()
        self._copies: OrderedDict[Hashable, Copy] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()
        weakref.finalize(self, _remove, self._folder, os.getpid())

    def get(self, version: Hashable, size: int, download: Callable[[str], None]) -> Copy:
        with self._lock:
            if version not in self._copies:
                self._copies[version] = Copy(f"{self._folder}/{uuid.uuid4().hex}", size)
                self._bytes += size
            self._copies.move_to_end(version)
            copy = self._copies[version]
            while self._bytes > MOST_BYTES and len(self._copies) > 1:
                self._bytes -= self._copies.popitem(last=False)[1].size
        copy.fill(download)
        return copy


_BY_PROCESS: dict[int, Downloads] = {}


def local_copy(file: Location, download: Callable[[str], None]) -> Copy:
    """This process's copy of `file`. If it has none that is current, `download(path)` makes one."""
    process, entry = os.getpid(), file.entry()
    downloads = _BY_PROCESS.get(process) or _BY_PROCESS.setdefault(process, Downloads())
    return downloads.get((file.url, entry), entry.size, download)


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's alone.
        with suppress(OSError):
            (shutil.rmtree if os.path.isdir(path) else os.unlink)(path)


def _remove_abandoned() -> None:
    """Remove the folders of killed workers: those that hold a copy, but are no longer locked."""
    for folder in glob.glob(f"{glob.escape(tempfile.gettempdir())}/{_PREFIX}*"):
        with suppress(OSError):  # It is locked, or is another user's.
            if not os.path.islink(folder) and len(os.listdir(folder)) > 1:
                with filelock.FileLock(f"{folder}/lock", timeout=0):
                    shutil.rmtree(folder)
