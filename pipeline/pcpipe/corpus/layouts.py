"""The public corpora whose clouds span several files, as a table."""

import json
import logging
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from pcpipe.corpus.companions import Encoding
from pcpipe.corpus.listing import Folders
from pcpipe.errors import InputError
from pcpipe.fs import Entry, Location

log = logging.getLogger("pcpipe")

Stems = Callable[[str], str | None]
"""Gives the stem of a cloud's companions from the name of its file, or None if it has none."""

_BLOCK_BYTES = 8 << 20
_RECORD = re.compile(rb"\{[^{}]*\}")


@dataclass(frozen=True)
class Layout:
    """Where one public corpus keeps its clouds and their companions."""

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
    stems: Callable[[Folders, str], Stems] | None = None
    """Makes a folder's `Stems`, for a corpus whose companions are not named after their clouds."""

    def companions_of(
        self, folders: Folders, folder: str, names: Iterable[str]
    ) -> Iterator[tuple[str, str, str, Encoding]]:
        """Yield a cloud's name, with the path, attribute and encoding of a file it may have."""
        stem_of = self.stems(folders, folder) if self.stems else None
        for name in names:
            stem = stem_of(name) if stem_of else name.removesuffix(self.ending)
            if stem is not None:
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


def _nuscenes_stems(folders: Folders, folder: str) -> Stems:
    """nuScenes names a key frame's labels `version/token`, by a table of all its sensor data."""
    dataset, _, kind = folder.rpartition("/")[0].rpartition("/")
    stems: dict[str, str] = {}
    for version in folders.subfolders(f"{dataset}/lidarseg") if kind == "samples" else ():
        table = f"{dataset}/{version}/sample_data.json"
        if entry := folders.entry(table):
            stems |= _key_frames(folders.file(table), entry, version)
        elif any(folders.names(f"{dataset}/lidarseg/{version}")):
            log.warning("The labels in lidarseg/%s are not read, as %s is missing.", version, table)
    return stems.get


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


def _room_stems(folders: Folders, folder: str) -> Stems:
    return {f"{folder.rpartition('/')[2]}.txt": ""}.get


def _pointnet_stems(folders: Folders, folder: str) -> Stems:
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
