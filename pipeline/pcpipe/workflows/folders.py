"""An output folder of plain files, which one job holds and the same command can finish."""

import ctypes
import json
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from pcpipe import __version__
from pcpipe.errors import StorageError, UsageError
from pcpipe.fs import Location, SharedPath
from pcpipe.runtime import Runtime
from pcpipe.shards.lock import LOCK, locked

T = TypeVar("T")

UNFINISHED = ".pcpipe-export.json"
"""Says which job a folder belongs to, until that has finished."""
TASK_FILES = 1024
TASK_POINTS = 2_000_000

_PARTIAL = re.compile(r"(.*/)?\.[0-9a-f]{32}\.partial")  # What a killed write leaves.


@contextmanager
def claimed(root: Location, request: Mapping[str, object]) -> Iterator[set[str]]:
    """Hold `root` for the job that `request` describes, and give the paths already written."""
    request = json.loads(json.dumps({**request, "version of pcpipe": __version__}))
    _check_folder(root, request)  # Not even a lock is left in a folder that is refused.
    with locked(root):
        _check_folder(root, request)
        (root / UNFINISHED).write(json.dumps(request).encode())
        root.sync([UNFINISHED])
        present = {entry.path for entry in root.walk()}
        for path in filter(_PARTIAL.fullmatch, present):
            (root / path).remove()
        yield present
        if can_flush_at_once(root):
            _flush_disk(root)
        else:
            root.sync(entry.path for entry in root.walk())
    if root.is_local:
        (root / LOCK).remove()
    (root / UNFINISHED).remove()


def _check_folder(root: Location, request: Mapping[str, object]) -> None:
    """Refuse a folder that has files, unless they come from an interrupted run of `request`."""
    paths = (entry.path for entry in root.walk())
    files = (p for p in paths if not (p.startswith((LOCK, UNFINISHED)) or _PARTIAL.fullmatch(p)))
    if not root.is_file() and next(files, None) is None:
        return
    try:
        earlier = json.loads((root / UNFINISHED).read())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise UsageError(f"--out {root} is not empty; choose a new or empty folder") from None
    if changed := [name for name, value in request.items() if earlier.get(name) != value]:
        raise UsageError(
            f"--out {root} holds an unfinished export with another {' and '.join(changed)}; "
            "finish that one, delete the folder or choose another"
        )


def check_apart(out: Location, corpus: Location) -> None:
    if out.is_within(corpus):
        raise UsageError(f"--out {out} is inside {corpus}, which would then hold each cloud twice")


def can_flush_at_once(root: Location) -> bool:
    return root.is_local and sys.platform == "linux"


def _flush_disk(root: Location) -> None:
    descriptor = os.open(root.url, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise StorageError(f"cannot write {root}: {os.strerror(ctypes.get_errno())}")
    finally:
        os.close(descriptor)


def write_unflushed(root: Location, files: Iterable[tuple[str, bytes]], resumed: bool) -> None:
    """Write local files, each whole or not at all, and leave their flushing to `claimed`.

    A power cut before that may leave any of them empty. So a `resumed` job compares each file with
    what it should hold, instead of trusting its name.
    """
    name, folders = f".{uuid.uuid4().hex}.partial", set()
    for path, content in files:
        target = f"{root}/{path}"
        if resumed and (root / path).is_file() and (root / path).read() == content:
            continue
        folder = target.rpartition("/")[0]
        try:
            if folder not in folders:
                os.makedirs(folder, exist_ok=True)
                folders.add(folder)
            _write_file(f"{folder}/{name}", content)
            os.replace(f"{folder}/{name}", target)
        except OSError as error:
            raise StorageError(f"cannot write {target}: {error.strerror}") from error


def _write_file(path: str, content: bytes) -> None:
    """Python's own files would double the system calls."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    try:
        while content := content[os.write(descriptor, content) :]:
            pass
    finally:
        os.close(descriptor)


def in_tasks(items: Sequence[T], points: Iterable[int]) -> Iterator[list[T]]:
    """Group consecutive items into tasks that are worth sending, and that fit in memory."""
    task: list[T] = []
    total = 0
    for item, size in zip(items, points, strict=True):
        if task and (len(task) == TASK_FILES or total + size > TASK_POINTS):
            yield task
            task, total = [], 0
        task.append(item)
        total += size
    if task:
        yield task


def run_tasks(
    runtime: Runtime,
    function: Callable[[Any, Any], T],
    shared: Any,
    tasks: Iterable[Any],
    out: Location,
    inputs: Mapping[Location, Location],
) -> Iterator[T]:
    """Yield the tasks' results. `inputs` names a file in each place that the workers must see."""
    with runtime:
        if runtime.is_cluster:
            runtime.require(SharedPath.of(out, "the output", [out / UNFINISHED]))
            for place, file in inputs.items():
                runtime.require(SharedPath.of(place, "the input", [file]))
        with closing(runtime.map(function, shared, tasks)) as results:
            yield from results
