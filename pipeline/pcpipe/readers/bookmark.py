"""Keeping a file of many clouds open from one shard to the next.

A compressed array or row group can only be unpacked from its start. A worker that opened the file
anew for each shard would take time that grows with the square of the number of clouds.
"""

import atexit
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any, NamedTuple, Protocol, TypeVar

from pcpipe.config import ReadOptions
from pcpipe.readers.base import InputFile


class ManyClouds(Protocol):
    @property
    def clouds(self) -> int: ...


T = TypeVar("T", bound=ManyClouds)


class _OpenFile(NamedTuple):
    key: object
    source: InputFile
    content: Any
    resources: ExitStack


# This holds only the latest file. A reader takes it out, so no two threads share it.
_unfinished: list[_OpenFile] = []


@contextmanager
def bookmarked(
    open_file: Callable[[InputFile, ReadOptions], AbstractContextManager[T]],
    source: InputFile,
    options: ReadOptions,
    rows: range | None,
) -> Iterator[T]:
    """Open a file to read `rows`, or go on with it if the last read left it unfinished."""
    if rows is None or rows.stop <= 1:  # Most files hold one cloud, and must cost nothing extra.
        with open_file(source, options) as content:
            yield content
        return
    # A forked process would share the file's position with its parent.
    key = os.getpid(), source.location.url, source.location.entry(), options
    file = _take(key)
    with ExitStack() as resources:
        if file:
            resources.enter_context(file.resources)
            opener, content = file.source, file.content
        else:
            opener, content = source, resources.enter_context(open_file(source, options))
        try:
            yield content
        finally:
            source.failure = source.failure or opener.failure
        if rows.stop < content.clouds and not source.failure:
            _close()
            kept = file.resources.pop_all() if file else resources.pop_all()
            _unfinished.append(_OpenFile(key, opener, content, kept))


def _take(key: object) -> _OpenFile | None:
    """Take the unfinished file if it is the one wanted, and unchanged. Any other is closed."""
    with suppress(IndexError):
        if (file := _unfinished.pop()).key == key:
            return file
        file.resources.close()
    return None


@atexit.register
def _close() -> None:
    _take(None)
