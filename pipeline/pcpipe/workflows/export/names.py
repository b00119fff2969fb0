"""The path of each cloud in a converted dataset."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pcpipe.cloud import distinct_id
from pcpipe.corpus.names import split_named
from pcpipe.readers import format_of

MAX_NAME_BYTES = 200
KITTI_SEQUENCES = {None: 0, "train": 0, "val": 8, "test": 11}
"""SemanticKITTI's own splits have these sequences."""
FIRST_FREE_SEQUENCE = 22

_SWEEP = re.compile(r"(?:.*/)?(\d+)/velodyne/(\d+)\.bin")
_UNSAFE = re.compile(r'[\x00-\x1f/\\<>:"|?*]|^[.-]')


class Named(NamedTuple):
    """What a cloud's path is made from."""

    id: str
    source: str
    split: str | None
    category: str | None


def file_stems(clouds: Sequence[Named]) -> Iterator[str]:
    seen = Counter[str]()
    for cloud in clouds:
        yield _distinct("/".join(map(safe, filter(None, _steps(cloud)))), seen)


def scene_folders(clouds: Sequence[Named]) -> Iterator[str]:
    """Pointcept lists the folders directly below each split's."""
    seen = Counter[str]()
    for cloud in clouds:
        steps = [step for step in _steps(cloud) if step]
        if cloud.id == cloud.source and steps[-1] == "coord" and len(steps) > 1:
            steps.pop()
        folders = [step for step in steps[:-1] if (split_named(step) or step) != cloud.split]
        name = "_".join([*folders, steps[-1]])
        yield _distinct(f"{safe(cloud.split or 'train')}/{safe(name)}", seen)


def kitti_frames(clouds: Sequence[Named]) -> list[tuple[str, str]] | None:
    """Each cloud's own sequence and frame, if all are distinct sweeps of KITTI's tree."""
    matches = (_SWEEP.fullmatch(cloud.id) for cloud in clouds)
    frames = [(match[1], match[2]) for match in matches if match]
    return frames if len(set(frames)) == len(clouds) else None


def numbered_frames(clouds: Sequence[Named]) -> Iterator[tuple[str, str]]:
    """A sequence for each split, with its clouds numbered from zero."""
    others = sorted({cloud.split or "train" for cloud in clouds} - KITTI_SEQUENCES.keys())
    sequences = KITTI_SEQUENCES | {split: n for n, split in enumerate(others, FIRST_FREE_SEQUENCE)}
    counts = Counter[int]()
    for cloud in clouds:
        sequence = sequences[cloud.split]
        yield f"{sequence:02d}", f"{counts[sequence]:06d}"
        counts[sequence] += 1


def _distinct(path: str, seen: Counter[str]) -> str:
    """Some disks do not tell names apart by their case."""
    lower = path.lower()
    return path + distinct_id(lower, seen)[len(lower) :]


def _steps(cloud: Named) -> list[str | None]:
    """A cloud's path: its source's where that tells its class, and otherwise `class/split/name`."""
    if cloud.id.startswith(cloud.source) and (stem := _stem(cloud.source)) is not None:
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


@lru_cache
def _stem(source: str) -> str | None:
    """A path without the suffix of its format, or None if it has no such suffix."""
    stem, suffix = posixpath.splitext(re.sub(r"(?i)\.gz$", "", source))
    return stem if format_of(suffix) else None


@lru_cache
def safe(name: str) -> str:
    """One step of a path, which cannot climb out of the folder or hide in it."""
    return _UNSAFE.sub("_", name.encode()[:MAX_NAME_BYTES].decode(errors="ignore"))
