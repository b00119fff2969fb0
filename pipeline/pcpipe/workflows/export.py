"""`export`: one resolution of a dataset, as files that other tools read."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module

from pcpipe import __version__
from pcpipe.cloud import Cloud, distinct_id
from pcpipe.corpus.names import split_named
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.fs import Location, locate
from pcpipe.readers import format_of
from pcpipe.runtime import available_cpus
from pcpipe.runtime.threads import map_on_threads
from pcpipe.shards.lock import LOCK, locked
from pcpipe.workflows.arguments import PathLike
from pcpipe.workflows.progress import bar

FORMATS = ("ply", "laz", "hdf5")
MAX_NAME_BYTES = 200
UNFINISHED = ".pcpipe-export.json"
"""Says which export a folder belongs to, until that has finished."""

_PARTIAL = re.compile(r"(.*/)?\.[0-9a-f]{32}\.partial")  # What a killed write leaves.

File = tuple[str, Callable[[], bytes]]
"""A path, and what makes its content."""


@dataclass(frozen=True)
class Exported:
    out: str
    clouds: int
    files: int


def export(
    dataset: PathLike,
    out: PathLike,
    to: str,
    res: int | None = None,
    *,
    split: str | None = None,
    normalize: bool = False,
) -> Exported:
    """Write a PLY or LAZ file for each cloud, or HDF5 files in PointNet's layout.

    Points are in source coordinates, unless `normalize` puts them in the full cloud's unit ball.
    The same call finishes an export that was interrupted.
    """
    if to not in FORMATS:
        raise UsageError(f"cannot export to {to!r}; choose from {', '.join(FORMATS)}")
    stored, root = StoredDataset(locate(dataset)), locate(out)
    level, total = stored.level(res), len(stored.described(["split"], split))
    request: dict[str, object] = {
        "dataset": [table.digest for table in stored.manifest.tables],
        "--to": to,
        "--res": level.value,
        "--split": split,
        "--normalize": normalize,
        "version of pcpipe": __version__,
    }

    with _claimed(root, request) as present, bar("export", total, "clouds") as progress:

        def clouds() -> Iterator[Cloud]:
            for cloud in stored.clouds(level, normalize=normalize):
                if split in (None, cloud.split):
                    yield cloud
                    progress.update()

        if to == "hdf5":
            files = _hdf5_files(clouds(), level.count, stored.manifest.classes, root)
        else:
            files = _cloud_files(clouds(), to)

        def write(root: Location, file: File) -> None:
            path, encode = file
            if path not in present:  # A file is written whole or not at all.
                (root / path).write(encode())

        # Writing mostly waits for the disk or the network.
        written = sum(1 for _ in map_on_threads(write, root, files, 4 * available_cpus()))
    return Exported(str(root), total, written)


@contextmanager
def _claimed(root: Location, request: dict[str, object]) -> Iterator[set[str]]:
    """Hold `root` for one export, and give the paths that an earlier run of it wrote."""
    _check_folder(root, request)  # Not even a lock is left in a folder that is refused.
    with locked(root):
        _check_folder(root, request)
        (root / UNFINISHED).write(json.dumps(request).encode())
        root.sync([UNFINISHED])
        present = {entry.path for entry in root.walk()}
        for path in filter(_PARTIAL.fullmatch, present):
            (root / path).remove()
        yield present
        root.sync(entry.path for entry in root.walk())
    if root.is_local:
        (root / LOCK).remove()
    (root / UNFINISHED).remove()


def _check_folder(root: Location, request: dict[str, object]) -> None:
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


def _cloud_files(clouds: Iterable[Cloud], suffix: str) -> Iterator[File]:
    encode, seen = import_module(f"pcpipe.writers.{suffix}").encode, Counter[str]()
    for cloud in clouds:
        path = "/".join(_safe(step) for step in _steps(cloud) if step)
        # Some disks do not tell names apart by their case.
        path += distinct_id(path.lower(), seen).removeprefix(path.lower())
        yield f"{path}.{suffix}", partial(encode, cloud)


def _steps(cloud: Cloud) -> list[str | None]:
    """A cloud's path: its source's where that tells its class, and otherwise `class/split/name`."""
    stem, suffix = posixpath.splitext(re.sub(r"(?i)\.gz$", "", cloud.source))
    if cloud.id.startswith(cloud.source) and format_of(suffix):
        path = stem + cloud.id.removeprefix(cloud.source).replace("#", "_")
    elif cloud.source.startswith(cloud.id.partition("#")[0] + "/"):  # It is named by its folder.
        path = cloud.id.replace("#", "_")
    else:
        return [cloud.category, cloud.split, cloud.id]
    *folders, name = path.split("/")
    splits = [split for split in map(split_named, folders) if split]
    has_class = cloud.category is None or cloud.category in folders
    if has_class and (cloud.split is None or cloud.split in splits[-1:]):
        return [*folders, name]
    if has_class and not splits:
        return [cloud.split, *folders, name]
    others = [folder for folder in folders if folder != cloud.category and not split_named(folder)]
    return [cloud.category, cloud.split, "_".join([*others, name])]


def _hdf5_files(
    clouds: Iterable[Cloud], resolution: int, classes: tuple[str, ...], root: Location
) -> Iterator[File]:
    from pcpipe.writers import hdf5

    pending: dict[str, list[Cloud]] = defaultdict(list)
    listed: dict[str, list[str]] = defaultdict(list)

    def flush(split: str) -> File:
        listed[split].append(name := f"ply_data_{split}{len(listed[split])}.h5")
        return name, partial(hdf5.encode, pending.pop(split), resolution)

    for cloud in clouds:
        split = _safe(cloud.split or "all")
        pending[split].append(cloud)
        if len(pending[split]) == hdf5.CLOUDS_PER_FILE:
            yield flush(split)
    yield from map(flush, list(pending))
    for split, names in listed.items():
        yield f"{split}_files.txt", "".join(f"{root / name}\n" for name in names).encode
    if classes:
        yield "shape_names.txt", "".join(" ".join(name.split()) + "\n" for name in classes).encode


def _safe(name: str) -> str:
    """One step of a path, which cannot climb out of the folder or hide in it."""
    short = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return re.sub(r'[\x00-\x1f/\\<>:"|?*]|^[.-]', "_", short)
