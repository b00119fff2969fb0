"""Finding each cloud's companions: the files with a value or a row for each of its points.

Those of a known corpus are in `layouts`. Others are suggested by their names, in three ways:

    scan.txt         scan.labels, scan_normals.npy      beside it
    points/scan.npy  labels/scan.npy                    in a sibling folder
    scan/coord.npy   scan/color.npy                     in a folder of the cloud's own

A name is only a hint, as a class may be called `normal` and `labels/` may hold boxes. So a few
files of each suggested kind are opened, and they settle it for all of that kind.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config import ReadOptions
from pcpipe.corpus.companions import Companion, Encoding, load, parse_text
from pcpipe.corpus.conventions import NAMES_FILE
from pcpipe.corpus.layouts import LAYOUTS, Layout
from pcpipe.corpus.listing import HEAD_BYTES, Folders, Listing, Source, spaced
from pcpipe.corpus.names import (
    ANY_KIND,
    COORDINATES,
    MAYBE_COORDINATES,
    AttributeKind,
    kind_named,
    split_named,
)
from pcpipe.errors import InputError
from pcpipe.fs import Location, unpacked_name
from pcpipe.readers import format_of, read_file

FILES_TRIED = 4
LINES_TRIED = 8
MOST_FILES_OF_A_SCENE = 32

_ENCODINGS = {
    "npy": Encoding.NPY,
    "txt": Encoding.TEXT,
    "csv": Encoding.TEXT,
    "bin": Encoding.RAW,
    "label": Encoding.KITTI,
}
_ARRAY_ENDINGS = (".npy", ".txt", ".csv")
_MESHES = ("off", "obj", "stl", "glb")
_ONLY_CLOUDS = (".ply", ".las", ".laz", ".pcd", ".xyz", ".off", ".obj")
# An array whose name ends in a word, as `scan_normals.npy` does, or a suffix such as `.labels`.
_MAY_BE_BESIDE = re.compile(
    r"[._-][a-z]{2,}\d*\.(npy|txt|csv|bin)(\.gz)?$|\.(?!npy|txt|csv|bin)[a-z]+$", re.IGNORECASE
)
_PATH = attrgetter("path")
_SEPARATOR = re.compile(r"[._-]")
_LAYOUT_FOLDERS = [(re.compile(layout.folder), layout) for layout in LAYOUTS.values()]
_ENDINGS = tuple(layout.ending.lstrip("/") for layout in LAYOUTS.values())


class _Hint(NamedTuple):
    """What the names of a group of files suggest. They are all companions, or none is."""

    word: str
    suffix: str
    place: str
    """`beside`, `sibling` or `own folder`."""
    is_apart: bool
    """Whether the cloud is named as coordinates, so that these are not other clouds."""

    @property
    def is_pointcept(self) -> bool:
        return self.place == "own folder" and self.is_apart

    @property
    def may_be_class(self) -> bool:
        """Whether the files may well be the clouds of another class."""
        return self.place == "sibling" and not self.is_apart

    @property
    def attribute(self) -> str:
        kind = kind_named(self.word)
        return kind.attribute if kind and not self.is_pointcept else self.word

    @property
    def encoding(self) -> Encoding:
        return _ENCODINGS.get(self.suffix, Encoding.TEXT)


class _Subfolders:
    """The subfolders of one folder, indexed so that each soon finds those with its attributes."""

    def __init__(self, names: Iterable[str]) -> None:
        self.has_coordinates = False
        self._by_rest: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        for name in names:
            self.has_coordinates |= bool(COORDINATES.fullmatch(name))
            for word, rest in _cuts(name) if ANY_KIND.search(name) else ():
                if kind_named(word):
                    self._by_rest[rest].setdefault(name, word)

    def attributes_of(self, name: str) -> dict[str, str]:
        """The folders named as `name` is, but with an attribute's word, and that word for each.

        `labels` could be any folder's, but `train_labels` only that of `train` or `train_data`.
        """
        found: dict[str, str] = {}
        for _, rest in _cuts(name) if self._by_rest else ():
            found = self._by_rest.get(rest, {}) | found
        found.pop(name, None)
        return found


def _cuts(name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each run of a name's words, the longest first, with the words that are left."""
    words = _words_in(name)
    for length in range(len(words), -1, -1):
        for start in range(len(words) - length + 1):
            stop = start + length
            yield "_".join(words[start:stop]), (*words[:start], *words[stop:])


def _words_in(name: str) -> list[str]:
    return re.split(r"[-_. ]", name.lower())


def pair(folders: Folders, listing: Listing, options: ReadOptions) -> set[str]:
    """Give the sources their companions, and take all but the clouds out of the sources.

    Returns the paths of the sources whose folder names a scene or a sensor, and not a class.
    """
    return _Pairing(folders, listing, options).run()


def owner_of(file: Location, options: ReadOptions) -> str | None:
    """The absolute path of the cloud that `file` is a companion of, wherever that lies."""
    folders, folder = Folders(file.parent, Listing(), is_whole=False), file.parent
    stem = _split(file.name)[0]
    urls = []
    if ANY_KIND.fullmatch(_words_in(stem)[-1]):  # As in `scan_normals.npy`.
        prefix = "" if kind_named(stem) else _SEPARATOR.split(stem)[0]
        urls += [f"{folder}/{name}" for name in folders.names(folder.url, prefix)]
    for named, below in ((folder, ""), (folder.parent, f"/{folder.name}")):
        if ANY_KIND.fullmatch(_words_in(named.name)[-1]):  # As in `normals/` or `rgb/train/`.
            for sibling in filter(_names_coordinates, folders.subfolders(named.parent.url)):
                place = f"{named.parent}/{sibling}{below}"
                urls += [f"{place}/{name}" for name in folders.names(place, stem)]
    paths = sorted(map(folders.relative, filter(format_of, urls)))
    around = Listing([Source(path, 0, "") for path in paths])
    pair(Folders(folder, around, is_whole=False), around, options)
    owners = (source for source in around.sources if file.name in source.paths[1:])
    return next((folders.absolute(source.path) for source in owners), None)


class _Pairing:
    def __init__(self, folders: Folders, listing: Listing, options: ReadOptions) -> None:
        self._folders, self._listing, self._options = folders, listing, options
        self._suggested: dict[_Hint, list[tuple[Source, str]]] = defaultdict(list)
        self._claimed: set[str] = set()
        self._not_clouds: set[str] = set()
        self._scenes: set[str] = set()
        self._others: set[str | None] = set()
        self._siblings: dict[str, _Subfolders] = {}

    def run(self) -> set[str]:
        for folder, sources in self._folders.sources.items():
            self._follow_layouts(folder, sources)
        for folder, sources in self._folders.sources.items():
            # One cloud of a large folder needs only the names that start like its own.
            is_narrow = len(sources) == 1 and not self._folders.is_whole
            prefix = _base(sources[0].name) if is_narrow else ""
            self._look_in_siblings(folder, sources, prefix)
            if not self._folders.has_one_file(folder):
                self._look_beside(folder, sources, prefix)
                self._look_for_same_stems(folder, sources, prefix)
                self._look_in_own_folder(folder, sources)
        for hint in sorted(self._suggested):
            self._settle(hint, self._suggested[hint])
        if patterns := "|".join(filter(None, self._others)):
            is_other = re.compile(patterns).search
            self._not_clouds.update(s.path for s in self._listing.sources if is_other(s.path))
        if aside := self._not_clouds | self._claimed:
            self._listing.set_aside(lambda source: self._folders.relative(source.path) in aside)
        self._listing.unused -= self._claimed
        return self._scenes

    def _add(self, source: Source, url: str, attribute: str, encoding: Encoding) -> None:
        if not (entry := self._folders.entry(url)):
            return
        if all(entry.path != companion.path for companion in source.companions):
            source.companions += (Companion(*entry, attribute, encoding),)
            self._claimed.add(entry.path)

    def _follow_layouts(self, folder: str, sources: list[Source]) -> None:
        if not (sources := [source for source in sources if source.path.endswith(_ENDINGS)]):
            return
        for pattern, layout in _LAYOUT_FOLDERS:
            if pattern.fullmatch(folder.rpartition("/")[2]):
                self._follow(layout, folder, sources)

    def _follow(self, layout: Layout, folder: str, sources: list[Source]) -> None:
        by_name = {s.name: s for s in sources if f"/{s.path}".endswith(layout.ending)}
        if not by_name:
            return
        self._others.add(layout.others)
        for name, url, attribute, encoding in layout.companions_of(self._folders, folder, by_name):
            self._add(by_name[name], url, attribute, encoding)
        for source in by_name.values():
            source.vertices |= layout.is_scene
            if layout.is_scene or any(companion.attribute for companion in source.companions):
                self._scenes.add(source.path)

    def _look_beside(self, folder: str, sources: list[Source], prefix: str) -> None:
        around = self._folders.names(folder, prefix)
        names = [n for n in around if not n.endswith(_ONLY_CLOUDS) and _MAY_BE_BESIDE.search(n)]
        by_base = self._by_base(_starting_like(names, sources))
        for name in names:
            stem, suffix = _split(name)
            if suffix not in _ENCODINGS and not kind_named(suffix):
                continue
            splits = [] if format_of(name) else [(stem, suffix)]
            # The word at the end may be two, as in `scan_sem_label`.
            cuts = [match.start() for match in _SEPARATOR.finditer(stem)][-2:]
            splits += [(stem[:cut], stem[cut + 1 :]) for cut in cuts]
            splits.sort(key=lambda split: not kind_named(split[1]))
            for base, word in splits:
                if base in by_base and not MAYBE_COORDINATES.fullmatch(word):
                    hint = _Hint(word, suffix, "beside", False)
                    self._suggest(hint, by_base[base], f"{folder}/{name}")
                    break

    def _look_for_same_stems(self, folder: str, sources: list[Source], prefix: str) -> None:
        """Suggest `scan.txt` or `scan.npy` for `scan.ply`: as labels if whole, else as values."""
        endings = {source.path[-4:] for source in sources}
        for ending in _ARRAY_ENDINGS:
            if endings == {ending}:
                continue
            around = self._folders.names(folder, prefix, with_sources=ending in endings)
            if not (names := [name for name in around if name.endswith(ending)]):
                continue
            others = [s for s in _starting_like(names, sources) if not s.path.endswith(ending)]
            by_base = self._by_base(others)
            for name in names:
                if split_named(name[:-4]):  # `train.txt` beside `train.h5` lists its clouds.
                    continue
                for word in ("label", "value"):
                    hint = _Hint(word, ending[1:], "beside", False)
                    self._suggest(hint, by_base.get(name[:-4], ()), f"{folder}/{name}")

    def _look_in_siblings(self, folder: str, sources: list[Source], prefix: str) -> None:
        by_base = None
        for sibling, word, is_apart in self._siblings_of(folder):
            by_base = by_base or self._by_base(sources)
            for name in self._folders.names(sibling, prefix):
                stem, suffix = _split(name)
                if suffix in _ENCODINGS or kind_named(suffix):
                    base, _, last = stem.rpartition("_")
                    is_named_twice = stem not in by_base and kind_named(last)
                    clouds = by_base.get(base if is_named_twice else stem, [])
                    hint = _Hint(word, suffix, "sibling", is_apart)
                    self._suggest(hint, clouds, f"{sibling}/{name}")
                    if is_apart and not clouds and kind_named(word):  # Its cloud is missing.
                        self._not_clouds.add(self._folders.relative(f"{sibling}/{name}"))

    def _siblings_of(self, folder: str) -> Iterator[tuple[str, str, bool]]:
        """Each folder that may hold attributes, its word for them, and `_Hint.is_apart`.

        Both may have one more level, as `points/train` and `labels/train` do.
        """
        parent, _, name = folder.rpartition("/")
        levels = [(parent, name, "")]
        above, _, parent_name = parent.rpartition("/")
        if _names_coordinates(parent_name):
            levels.append((above, parent_name, f"/{name}"))
        for parent, name, below in levels:
            if parent not in self._siblings:
                self._siblings[parent] = _indexed(tuple(self._folders.subfolders(parent)))
            index = self._siblings[parent]
            words = index.attributes_of(name)
            if COORDINATES.fullmatch(name):
                others = set(self._folders.subfolders(parent)) - {name, "voxels"}
                words = {other: other.lower() for other in sorted(others)} | words
            elif index.has_coordinates:  # The labels are for `velodyne`, not `velodyne_reduced`.
                continue
            for sibling, word in words.items():
                if not below or below[1:] in self._folders.subfolders(f"{parent}/{sibling}"):
                    yield f"{parent}/{sibling}{below}", word, _names_coordinates(name)

    def _look_in_own_folder(self, folder: str, sources: list[Source]) -> None:
        own = folder.rpartition("/")[2]
        for source in sources if len(sources) <= MOST_FILES_OF_A_SCENE else ():
            stem = _split(source.name)[0]
            if not (stem == own or MAYBE_COORDINATES.fullmatch(stem)):
                continue
            names = list(islice(self._folders.names(folder), 2 * MOST_FILES_OF_A_SCENE))
            for name in names if self._takes_rows(source) else ():
                word, suffix = _split(name)
                is_array = suffix == "npy" and not MAYBE_COORDINATES.fullmatch(word)
                if is_array or (suffix in _ENCODINGS and kind_named(word)):
                    hint = _Hint(word, suffix, "own folder", source.name == "coord.npy")
                    self._suggest(hint, [source], f"{folder}/{name}")

    def _by_base(self, sources: list[Source]) -> dict[str, list[Source]]:
        """Index sources by their stem, both with and without a last word such as `_points`."""
        by_base = defaultdict(list)
        for source in filter(self._takes_rows, sources):
            for key in {_split(source.name)[0], _base(source.name)}:
                by_base[key].append(source)
        return by_base

    def _takes_rows(self, source: Source) -> bool:
        """Whether a source may have companions. Those of a mesh are as often about its faces."""
        return self._options.vertices or _split(source.name)[1] not in _MESHES

    def _suggest(self, hint: _Hint, sources: Iterable[Source], url: str) -> None:
        path = self._folders.relative(url)
        if NAMES_FILE.fullmatch(url.rpartition("/")[2]):
            return
        for source in sources:
            if all(path != self._folders.relative(other) for other in source.paths):
                self._suggested[hint].append((source, url))

    def _settle(self, hint: _Hint, pairs: list[tuple[Source, str]]) -> None:
        """Accept all the files that a hint suggests if any of a few bears it out."""
        if any(self._fits(hint, *pair) for pair in spaced(pairs, FILES_TRIED)):
            for source, url in pairs:
                self._add(source, url, hint.attribute, hint.encoding)
                source.vertices = True
                is_named_alike = f"/{source.path}".endswith(f"/{_base(source.name)}/{source.name}")
                if hint.place != "beside" or is_named_alike:
                    self._scenes.add(source.path)
        elif hint.is_pointcept or (hint.is_apart and kind_named(hint.word)):
            # These are not clouds either, but something like poses or boxes.
            self._not_clouds.update(self._folders.relative(url) for _, url in pairs)

    def _fits(self, hint: _Hint, source: Source, url: str) -> bool:
        """Whether a file is what its name suggests. Its count is checked when it is read."""
        kind, file = kind_named(hint.word), self._folders.file(url)
        if kind and (hint.is_pointcept or hint.suffix in ("label", "labels", "seg")):
            return True
        if hint.encoding == Encoding.RAW:
            is_whole = kind and kind.attribute in ("label", "instance", "superpoint")
            return bool(is_whole) and not hint.may_be_class
        try:
            if kind and hint.encoding == Encoding.TEXT:
                with file.open() as stream:
                    lines = stream.read(HEAD_BYTES).splitlines()[:LINES_TRIED]
                return _is_of_kind(parse_text(b"\n".join(lines)), kind, hint)
            values = load(Companion(url, 0, "", "", hint.encoding), file)
        except (InputError, OSError, ValueError):
            # A damaged array must reject its cloud. Text of another form is something else.
            is_named = kind and (hint.place != "beside" or hint.word in url.rpartition("/")[2])
            return bool(is_named) and hint.encoding == Encoding.NPY and not hint.may_be_class
        if kind:
            return _is_of_kind(values, kind, hint)
        could_be_cloud = values.ndim > 1 and values.shape[-1] >= 3
        if could_be_cloud and not (hint.is_pointcept or re.fullmatch("feat(ure)?s?", hint.word)):
            return False
        return len(values) == self._count_points(source)

    def _count_points(self, source: Source) -> int | None:
        file = self._folders.file(self._folders.absolute(source.path))
        with suppress(InputError):
            cloud = next(read_file(file, replace(self._options, tile=None, vertices=True)))
            if isinstance(cloud, Cloud):
                return len(cloud.xyz)
        return None


def _is_of_kind(values: np.ndarray, kind: AttributeKind, hint: _Hint) -> bool:
    width = values.shape[-1] if values.ndim > 1 else 1
    if values.size < 2:
        return False
    if kind.widths == (1,):
        has_row_for_each_cloud = values.dtype.kind != "f" and width > 9 and not hint.may_be_class
        is_whole = values.dtype.kind != "f" or not (np.nan_to_num(values[:1000]) % 1).any()
        return (width == 1 or has_row_for_each_cloud) and (is_whole or kind.attribute != "label")
    if width not in kind.widths or (hint.may_be_class and hint.word in ("normal", "color")):
        return False
    if hint.is_apart or hint.place == "own folder":
        return True
    # `scan_normal.npy` could be another cloud, so its values must be those of its kind.
    first = np.nan_to_num(values.reshape(-1, width)[:1000].astype(np.float64))
    if kind.attribute == "normal":
        lengths = np.linalg.norm(first, axis=1)
        return bool(np.mean((abs(lengths - 1) < 0.05) | (lengths == 0)) > 0.9)
    return bool(first.min() >= 0 and (first.max() <= 1 or (first % 1 == 0).all()))


def _starting_like(names: list[str], sources: list[Source]) -> list[Source]:
    """The sources of a folder that could own these files, found by bisection."""
    if not names:
        return []
    folder = sources[0].path.removesuffix(sources[0].name)
    # A CSV may spell one folder in two ways, and then the names are not in order.
    if len(names) >= len(sources) or not sources[-1].path.startswith(folder):
        return sources
    found: list[int] = []
    for start in sorted({folder + _SEPARATOR.split(name)[0] for name in names}):
        first = bisect_left(sources, start, key=_PATH)
        found += range(first, bisect_left(sources, f"{start}\U0010ffff", key=_PATH))
    return [sources[place] for place in dict.fromkeys(found)]


@lru_cache(maxsize=4)
def _indexed(subfolders: tuple[str, ...]) -> _Subfolders:
    """Opening the files of a large corpus one by one must not index its folders each time."""
    return _Subfolders(subfolders)


@lru_cache(maxsize=1024)
def _names_coordinates(folder: str) -> bool:
    return any(map(MAYBE_COORDINATES.fullmatch, _words_in(folder)))


def _split(name: str) -> tuple[str, str]:
    stem, _, suffix = unpacked_name(name).rpartition(".")
    return stem, suffix.lower()


def _base(name: str) -> str:
    stem = _split(name)[0]
    *first, last = _SEPARATOR.split(stem)
    return stem[: -len(last) - 1] if first and MAYBE_COORDINATES.fullmatch(last) else stem
