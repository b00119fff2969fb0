"""Classes and splits, from the ways that public corpora are laid out."""

import json
import logging
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from operator import itemgetter

from pcpipe.corpus.listing import Folders, Listing, canonical, read_lines
from pcpipe.corpus.names import MAYBE_COORDINATES, split_named, split_within
from pcpipe.corpus.source import Encoding
from pcpipe.errors import InputError
from pcpipe.fs import Entry, Location
from pcpipe.fs.archives import is_zip, unpacked_name

log = logging.getLogger("pcpipe")

_BLOCK_BYTES = 8 << 20
_RECORD = re.compile(rb"\{[^{}]*\}")


def label_stems(folders: Folders, dataset: str) -> dict[str, str]:
    """`version/token` for each key frame, by the name of its file."""
    stems: dict[str, str] = {}
    for version in folders.subfolders(f"{dataset}/lidarseg"):
        table = f"{dataset}/{version}/sample_data.json"
        if entry := folders.entry(table):
            stems |= _key_frames(folders.file(table), entry, version)
        elif any(folders.names(f"{dataset}/lidarseg/{version}")):
            log.warning("The labels in lidarseg/%s are not read, as %s is missing.", version, table)
    return stems


@lru_cache(maxsize=4)
def _key_frames(table: Location, entry: Entry, version: str) -> dict[str, str]:
    try:
        return {
            posixpath.basename(record["filename"]): f"{version}/{record['token']}"
            for record in _lidar_records(table)
            if "samples/" in record["filename"]
        }
    except (ValueError, KeyError, OSError) as error:
        raise InputError(f"cannot read {table}: {error!r}") from error


def _lidar_records(table: Location) -> Iterator[dict[str, str]]:
    """The full table is over a gigabyte of flat records, too much to parse whole."""
    rest = b""
    with table.open() as stream:
        while block := stream.read(_BLOCK_BYTES):
            whole, brace, rest = (rest + block).rpartition(b"}")
            records = _RECORD.findall(whole + brace)
            yield from (json.loads(record) for record in records if b"LIDAR_TOP" in record)
    if not rest.rstrip().endswith(b"]"):
        raise ValueError("it is cut short")


@dataclass(frozen=True)
class Layout:
    folder: str
    """A pattern for the name of the folder that the clouds are in."""
    ending: str
    """How their files' names end, or a slash and the whole name. The rest is the stem."""
    companions: dict[str, tuple[str, Encoding]] = field(default_factory=dict)
    """Attribute and encoding, by path from that folder. `{}` is the stem, and `*` any name."""
    others: str | None = None
    """A pattern for the paths of this corpus's files that only look like clouds."""
    is_scene: bool = False
    """Whether the name alone shows a scene: its folder is no class, and its vertices are data."""
    stems: Callable[[Folders, str], Callable[[str], str | None]] | None = None
    """For a folder, what gives a file's stem where its name does not."""

    def companions_of(
        self, folders: Folders, folder: str, names: Iterable[str]
    ) -> Iterator[tuple[str, str, str, Encoding]]:
        """Yield a cloud's name, with the path, attribute and encoding of a file it may have."""
        stem_of = self.stems(folders, folder) if self.stems else None
        for name in names:
            if (stem := stem_of(name) if stem_of else name.removesuffix(self.ending)) is not None:
                for template, role in self.companions.items():
                    for url in _expand(folders, folder, template, stem):
                        yield name, url, *role


def _expand(folders: Folders, folder: str, template: str, stem: str) -> list[str]:
    while template.startswith("../"):
        folder, template = folder.rpartition("/")[0], template[3:]
    if "*" not in template:
        return [f"{folder}/{template.format(stem)}"]
    subfolder, _, ending = template.partition("/*")
    names = sorted(folders.names(f"{folder}/{subfolder}"))
    return [f"{folder}/{subfolder}/{name}" for name in names if name.endswith(ending)]


def _nuscenes_stems(folders: Folders, folder: str) -> Callable[[str], str | None]:
    dataset, _, kind = folder.rpartition("/")[0].rpartition("/")
    return (label_stems(folders, dataset) if kind == "samples" else {}).get


def _room_stems(folders: Folders, folder: str) -> Callable[[str], str | None]:
    return {f"{folder.rpartition('/')[2]}.txt": ""}.get


def _pointnet_stems(folders: Folders, folder: str) -> Callable[[str], str | None]:
    return lambda name: re.sub(r"_?(\d+)\.h5$", r"_\1", name)


_COLMAP_OTHERS = r"(^|/)(cameras|images|frames|rigs)\.(txt|bin)$"

LAYOUTS = {
    "SemanticKITTI": Layout(
        "velodyne",
        ".bin",
        {"../labels/{}.label": ("label", Encoding.KITTI)},
        others=r"(^|/)(voxels|\w*gt_database)/",
    ),
    "nuScenes": Layout(
        "LIDAR_TOP",
        ".pcd.bin",
        {
            "../../lidarseg/{}_lidarseg.bin": ("label", Encoding.UINT8),
            "../../panoptic/{}_panoptic.npz": ("panoptic", Encoding.NPZ),
        },
        others=r"(^|/)(lidarseg|panoptic|\w*gt_database)/",
        stems=_nuscenes_stems,
    ),
    "mmdetection3d": Layout(
        "points",
        ".bin",
        {
            "../semantic_mask/{}.bin": ("label", Encoding.INT64),
            "../instance_mask/{}.bin": ("instance", Encoding.INT64),
            "../super_points/{}.bin": ("superpoint", Encoding.INT64),
        },
        others=r"(^|/)(seg_info|meta_data|posed_images|\w+_instance_data|s3dis_data"
        r"|\w*gt_database|(semantic|instance)_mask)/",
    ),
    "ShapeNetPart": Layout("points", ".pts", {"../points_label/{}.seg": ("label", Encoding.TEXT)}),
    # The rest of a scene's arrays have names of their author's choosing: see `pairing`.
    "Pointcept": Layout(".*", "/coord.npy", is_scene=True),
    "S3DIS": Layout(
        r"[A-Za-z]+_\d+",
        ".txt",
        {"Annotations/*.txt": ("label", Encoding.OBJECT)},
        others=r"_alignmentAngle\.txt$",
        stems=_room_stems,
    ),
    "ScanNet": Layout(
        ".*",
        "_vh_clean_2.ply",
        {"{}_vh_clean_2.labels.ply": ("label", Encoding.PLY)},
        others=r"scene\d+_\d+(\.txt|_vh(_clean)?\.ply|/(pose|intrinsic)/.*)$",
        is_scene=True,
    ),
    "PointNet": Layout(
        ".*",
        ".h5",
        {"{}_id2file.json": ("", Encoding.NAMES)},
        stems=_pointnet_stems,
    ),
    "COLMAP": Layout(".*", "/points3D.txt", others=_COLMAP_OTHERS, is_scene=True),
    "COLMAP, binary": Layout(".*", "/points3D.bin", others=_COLMAP_OTHERS, is_scene=True),
}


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

    @cache
    def nearest_names(folder: str) -> tuple[str, ...]:
        return next((names[above] for above in _ancestors(folder) if above in names), ())

    for source in listing.sources:
        folder, _, name = source.path.rpartition("/")
        stem, dot, suffix = unpacked_name(name).rpartition(".")
        suffix = dot + suffix
        class_name, source.split = by_folder[folder]
        is_scene = source.path in scenes or class_name in scene_names or name in scene_names
        # A sweep's folders name its sensor and its drive.
        if suffix != ".bin" and (not is_scene or _SYNSET.fullmatch(class_name or "")):
            source.class_name = synsets.get(class_name or "", class_name)
        if class_name in synsets and suffix == ".txt":
            source.columns = SHAPENET_PART_COLUMNS
        if splits and source.split is None:
            source.split = splits.get(f"{class_name}/{stem}") or splits.get(stem)
        if source.split is None and suffix in BATCH_SUFFIXES:
            source.split = split_within(stem)
        source.classes = nearest_names(folder)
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
    """ShapeNet has a class called `train`. The other folders show which place is whose."""
    split_like = [folder for folder in by_folder if split_named(folder)]
    if len(split_like) == 1 and sum("/" not in folder for folder in by_folder if folder) > 2:
        by_folder[split_like[0]] = split_like[0], None  # One of several, in `class/file`.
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
