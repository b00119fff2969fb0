"""A disk of this machine, or one that it has mounted."""

import errno
import io
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

from pcpipe.errors import StorageError
from pcpipe.fs.location import Entry, Location

# These errors are about the file that was asked for. Any other is a failure of the disk.
_ABOUT_THE_FILE = (FileNotFoundError, PermissionError, NotADirectoryError, IsADirectoryError)


class LocalLocation(Location):
    is_local = True

    @classmethod
    def of(cls, path: str) -> Self:
        return cls(Path(os.path.abspath(os.path.expanduser(path))).as_posix())

    def resolved(self) -> str:
        return os.path.realpath(self.url)

    def exists(self) -> bool:
        return os.path.exists(self.url)

    def is_file(self) -> bool:
        return os.path.isfile(self.url)

    def entry(self) -> Entry:
        with self._failing_to("read", unless=_ABOUT_THE_FILE):
            return _entry(self.name, os.stat(self.url))

    def read(self) -> bytes:
        with self._failing_to("read", unless=_ABOUT_THE_FILE), io.FileIO(self.url) as file:
            return file.readall()

    def open(self) -> BinaryIO:
        with self._failing_to("read", unless=_ABOUT_THE_FILE):
            return open(self.url, "rb")

    def on_disk(self) -> AbstractContextManager[str]:
        return nullcontext(self.url)

    def write(self, *pieces: Any) -> None:
        with self.create() as file:
            file.writelines(pieces)

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        partial = self.parent / f".{uuid.uuid4().hex}.partial"
        with self._failing_to("write"):
            os.makedirs(self.parent.url, exist_ok=True)
            try:
                with open(partial.url, "w+b") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                os.replace(partial.url, self.url)
            except Exception:
                partial.remove()
                raise

    def move(self, target: Self) -> None:
        with self._failing_to("move"):
            os.makedirs(target.parent.url, exist_ok=True)
            os.replace(self.url, target.url)

    def remove(self) -> None:
        with self._failing_to("remove"), suppress(FileNotFoundError):
            (shutil.rmtree if os.path.isdir(self.url) else os.unlink)(self.url)

    def prune(self) -> None:
        with suppress(OSError):  # The folder is not empty.
            os.removedirs(self.parent.url)

    def sync(self, paths: Iterable[str]) -> None:
        holders = {os.path.dirname(path) for path in paths}
        # A folder's own name is in the folder above it, and may be just as new.
        folders = {above for holder in holders for above in (Path(holder), *Path(holder).parents)}
        with self._failing_to("write"):
            for folder in (*sorted(folders, reverse=True), ".."):
                _sync_folder(f"{self.url}/{folder}")

    def walk(self) -> Iterator[Entry]:
        """Links are followed. A subfolder that may not be listed is yielded, with a final slash."""
        if os.path.isdir(self.url):
            with self._failing_to("list"):
                yield from self._walk("", {self.resolved()})

    def _walk(self, prefix: str, ancestors: set[str]) -> Iterator[Entry]:
        try:
            children = os.scandir(f"{self.url}/{prefix}")
        except (PermissionError, FileNotFoundError) as error:
            if not prefix:
                raise
            if isinstance(error, PermissionError):
                yield Entry(prefix, 0, "")
            return
        with children:
            for child in children:
                if child.is_dir():
                    real = os.path.realpath(child.path)
                    if real not in ancestors:  # A link back up the tree would never end.
                        yield from self._walk(f"{prefix}{child.name}/", ancestors | {real})
                    continue
                try:  # A dangling link is listed too, so that it is rejected by name.
                    status = child.stat(follow_symlinks=child.is_file())
                except FileNotFoundError:  # Another job has just moved it.
                    continue
                yield _entry(prefix + child.name, status)

    @contextmanager
    def _failing_to(self, verb: str, unless: tuple[type[OSError], ...] = ()) -> Iterator[None]:
        try:
            yield
        except unless:
            raise
        except OSError as error:
            raise StorageError(f"cannot {verb} {self}: {error.strerror}") from error


def _sync_folder(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except (FileNotFoundError, PermissionError):  # It was removed, or may only be passed through.
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some mounts cannot flush a folder.
            raise
    finally:
        os.close(descriptor)


def _entry(path: str, status: os.stat_result) -> Entry:
    return Entry(path, status.st_size, status.st_mtime_ns)
