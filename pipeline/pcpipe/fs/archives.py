"""Gzipped files and the members of zip archives, which fsspec unpacks.

A member's path runs through its archive, as in `corpus.zip/chair/scan.ply`.
"""

import io
import lzma
import os
import shutil
import zipfile
import zlib
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from gzip import BadGzipFile
from typing import Any, BinaryIO, NoReturn

from pcpipe.errors import InputError, UsageError
from pcpipe.fs.downloads import local_copy
from pcpipe.fs.location import Entry, Location, archive_around

IN_MEMORY_BYTES = 4 << 20
"""A larger file is unpacked to a temporary one when it is opened, as it cannot seek cheaply."""

# Zipfile raises RuntimeError for a password, and for a method of compression that it lacks.
_DAMAGE = (zipfile.BadZipFile, BadGzipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


class CannotUnpack(InputError, OSError):
    """Also an `OSError`, as for any other file that cannot be read."""


def members(folder: Location) -> list[Entry]:
    """The files in a zip archive, or below a folder of one. Their stamps are their checksums."""
    archive = archive_around(folder) or folder
    inner = f"{folder}/".removeprefix(f"{archive}/")
    entries = (entry for _, entry in _index(archive)[1].values() if entry.path.startswith(inner))
    return [entry._replace(path=entry.path[len(inner) :]) for entry in entries]


@dataclass(frozen=True)
class _Packed(Location):
    """A file inside `container`, which can only be read."""

    container: Location
    is_local = False

    @abstractmethod
    def _unpack(self) -> AbstractContextManager[BinaryIO]: ...

    def exists(self) -> bool:
        return self.is_file()

    def is_file(self) -> bool:
        try:
            self.entry()
        except FileNotFoundError:
            return False
        return True

    def read(self) -> bytes:
        with _blaming_damage(), self._unpack() as stream:
            return stream.read()

    def size(self) -> int:
        with self.open() as stream:
            return stream.seek(0, os.SEEK_END)

    def open(self) -> BinaryIO:
        if self._small_content is not None:
            return io.BytesIO(self._small_content)
        with self.on_disk() as path:
            return open(path, "rb")

    @cached_property
    def _small_content(self) -> bytes | None:
        if self.entry().size > IN_MEMORY_BYTES:
            return None
        with _blaming_damage(), self._unpack() as stream:
            content = stream.read(IN_MEMORY_BYTES + 1)
        return content if len(content) <= IN_MEMORY_BYTES else None

    @contextmanager
    def on_disk(self) -> Iterator[str]:
        def extract(path: str) -> None:
            with _blaming_damage(), self._unpack() as stream, open(path, "wb") as file:
                shutil.copyfileobj(stream, file)

        copy = local_copy(self, extract)
        yield copy.path

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise UsageError(f"{self} is inside {self.container}, and can only be read")

    write = move = remove = prune = walk = _refuse


@dataclass(frozen=True)
class Gzipped(_Packed):
    """A gzipped file, named without its `.gz` so that the name shows the format."""

    def entry(self) -> Entry:
        return self.container.entry()

    @contextmanager
    def _unpack(self) -> Iterator[BinaryIO]:
        from fsspec.compression import compr

        with self.container.open() as packed, compr["gzip"](packed, mode="rb") as stream:
            yield stream


@dataclass(frozen=True)
class ZipMember(_Packed):
    def entry(self) -> Entry:
        return self._find()[2]._replace(path=self.name)

    def _unpack(self) -> AbstractContextManager[BinaryIO]:
        filesystem, name, _ = self._find()
        return filesystem.open(name)

    def _find(self) -> tuple[Any, str, Entry]:
        filesystem, files = _index(self.container)
        if found := files.get(self.url[len(self.container.url) + 1 :]):
            return filesystem, *found
        raise FileNotFoundError(self.url)


def _index(archive: Location) -> tuple[Any, dict[str, tuple[str, Entry]]]:
    """An open archive, and each member's own name and entry by its path."""
    return _open_zip(archive, archive.entry(), os.getpid())


@lru_cache(maxsize=8)
def _open_zip(
    archive: Location, version: Entry, process: int
) -> tuple[Any, dict[str, tuple[str, Entry]]]:
    """A changed archive is opened afresh, and so is one that a forked process inherits."""
    from fsspec.implementations.zip import ZipFileSystem

    with _blaming_damage():
        filesystem = ZipFileSystem(archive.open())
        found = filesystem.find("", detail=True)
    files = {}
    for name, info in found.items():
        path = name.replace("\\", "/").removeprefix("./")  # Some Windows tools write backslashes.
        if not path.endswith("/"):
            files[path] = name, Entry(path, info["size"], f"{info['CRC']:08x}")
    return filesystem, files


@contextmanager
def _blaming_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = "it needs a password" if "password" in str(error) else error
        raise CannotUnpack(f"cannot be unpacked: {cause}") from error
