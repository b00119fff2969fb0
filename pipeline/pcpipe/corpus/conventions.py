"""Classes and splits, from the ways that public corpora are laid out."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from pcpipe.corpus.listing import Listing
from pcpipe.corpus.names import MAYBE_COORDINATES, canonical, split_named, split_within
from pcpipe.corpus.notes import read_lines
from pcpipe.fs import Location, is_zip, unpacked_name

SHAPENET_PART_COLUMNS = ("x", "y", "z", "nx", "ny", "nz", "label")
BATCH_SUFFIXES = (".h5", ".hdf5", ".npz", ".parquet", ".arrow", ".feather")

NAMES_FILE = re.compile(r"(.*(shape|class|label)_?names.*|classes|all_object_categories)\.txt")
_SYNSET_FILE = "synsetoffset2category.txt"
_SYNSET = re.compile(r"0\d{7}")
_NUMBER = re.compile(r"0|[1-9]\d{0,4}")


def annotate(root: Location, listing: Listing, scenes: set[str]) -> tuple[str, ...]:
    """Fill in each source's class and split. Return the class names that files list.

    `scenes` are the sources whose folder is known not to be a class.
    """
    names = _class_names(root, listing)
    synsets = _synsets(root, listing)
    splits = _listed_splits(root, listing)
    folders = {source.path.rpartition("/")[0] for source in listing.sources}
    by_folder = {folder: _from_folders(folder.split("/") if folder else []) for folder in folders}
    _resolve_split_like_classes(by_folder)
    # An unlabelled test split is laid out like the rest: by the name of its folder or its file.
    scene_names = {part for path in scenes for part in path.split("/")[-2:] if _is_generic(part)}

    nearest_names = {
        folder: next((names[above] for above in _ancestors(folder) if above in names), ())
        for folder in folders
    }
    for source in listing.sources:
        folder, _, name = source.path.rpartition("/")
        class_name, source.split = by_folder[folder]
        source.classes = nearest_names[folder]
        is_scene = source.path in scenes or class_name in scene_names or name in scene_names
        is_sweep = name.endswith((".bin", ".bin.gz"))  # Its folders name its sensor and its drive.
        if class_name and not is_sweep and (not is_scene or _SYNSET.fullmatch(class_name)):
            source.class_name = synsets.get(class_name, class_name)
        if class_name in synsets and name.endswith((".txt", ".txt.gz")):
            source.columns = SHAPENET_PART_COLUMNS
        if source.split is None and splits:
            source.split = splits.get(f"{class_name}/{_stem(name)}") or splits.get(_stem(name))
        if source.split is None and name.removesuffix(".gz").endswith(BATCH_SUFFIXES):
            source.split = split_within(_stem(name))
    listed = [name for folder in sorted(names) for name in names[folder]]
    return tuple(dict.fromkeys([*listed, *synsets.values()]))


def class_order(listed: tuple[str, ...], found: set[str], numbers: set[int]) -> tuple[str, ...]:
    """Label `i` is the `i`-th name: those listed, then the rest sorted. Numbers stay themselves.

    `numbers` are labels that nothing names. Beside named classes, they come first.
    """
    known = set(map(canonical, listed))
    others = sorted({canonical(name): name for name in sorted(found)}.items(), key=itemgetter(1))
    names = [name for key, name in others if key not in known]
    if not listed and all(map(_NUMBER.fullmatch, names)):
        return tuple(map(str, range(max(map(int, names), default=-1) + 1)))
    highest = max((number for number in numbers if _NUMBER.fullmatch(str(number))), default=-1)
    return tuple(dict.fromkeys([*map(str, range(highest + 1)), *listed, *names]))


def _stem(name: str) -> str:
    return unpacked_name(name).rpartition(".")[0]


def _is_generic(name: str) -> bool:
    return MAYBE_COORDINATES.fullmatch(name.partition(".")[0]) is not None


def _from_folders(folders: list[str]) -> tuple[str | None, str | None]:
    """The class and split in `class/split/`, `split/class/`, `class/` or `split/`."""
    splits, others = [], []
    for folder in folders:
        if split := split_named(folder.lower().removesuffix(".zip")):
            splits.append(split)
        elif not is_zip(folder):
            others.append(folder)
    class_name = next(filter(_SYNSET.fullmatch, folders), others[-1] if others else None)
    return class_name, splits[-1] if splits else None


def _resolve_split_like_classes(by_folder: dict[str, tuple[str | None, str | None]]) -> None:
    """Tell a class called `train`, as ShapeNet has, from the split.

    The other folders show which level of the tree holds the classes, and which the splits.
    """
    split_like = [folder for folder in by_folder if folder and split_named(folder)]
    if len(split_like) == 1 and sum("/" not in folder for folder in by_folder if folder) > 2:
        by_folder[split_like[0]] = split_like[0], None  # It is one class among several.
    last_two = {folder: folder.split("/")[-2:] for folder in by_folder if "/" in folder}
    split_is_last = [
        bool(split_named(b))
        for a, b in last_two.values()
        if bool(split_named(a)) != bool(split_named(b))
    ]
    for folder, (a, b) in last_two.items():
        if split_is_last and split_named(a) and split_named(b):
            by_folder[folder] = (a, split_named(b)) if split_is_last[0] else (b, split_named(a))


def _ancestors(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""


def _class_names(root: Location, listing: Listing) -> dict[str, tuple[str, ...]]:
    """The names listed in each folder. Of two lists, as for ModelNet10 and 40, the longer wins."""
    names: dict[str, tuple[str, ...]] = {}
    for path in sorted(listing.notes):
        folder, _, name = path.rpartition("/")
        if NAMES_FILE.fullmatch(name):
            listed = tuple(re.sub(r"\s+0\d{7}$", "", line) for line in read_lines(root / path))
            names[folder] = max(names.get(folder, ()), listed, key=len)
    return names


def _synsets(root: Location, listing: Listing) -> dict[str, str]:
    """ShapeNet's class names, by folder."""
    files = (path for path in sorted(listing.notes) if posixpath.basename(path) == _SYNSET_FILE)
    pairs = (line.rsplit(maxsplit=1) for path in files for line in read_lines(root / path))
    return {pair[1]: pair[0] for pair in pairs if len(pair) == 2}


def _listed_splits(root: Location, listing: Listing) -> dict[str, str]:
    """Splits from lists such as `train_files.txt`, by each file's `stem` and `folder/stem`."""
    found: dict[str, set[str]] = defaultdict(set)
    for path in listing.notes:
        name = posixpath.basename(path)
        if name.endswith((".txt", ".json")) and "id2" not in name and (split := split_within(name)):
            for line in read_lines(root / path):
                listed = re.sub(r"[\s,]+\d+$", "", line)  # Some lists give a label too.
                *folders, file = listed.replace("\\", "/").split("/")
                for stem in {line, file, posixpath.splitext(file)[0]}:
                    found[stem].add(split)
                    found["/".join([*folders[-1:], stem])].add(split)
    return {name: splits.pop() for name, splits in found.items() if len(splits) == 1}
