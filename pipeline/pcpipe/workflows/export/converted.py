"""Any dataset as PLY, LAZ, HDF5, KITTI's tree or Pointcept's folders."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level
from pcpipe.dataset import manifest
from pcpipe.dataset.parts import changes
from pcpipe.dataset.schema import attribute_field, level_field, presence_field
from pcpipe.dataset.stored import StoredDataset
from pcpipe.fs import Location
from pcpipe.labels import Labelling
from pcpipe.runtime import Runtime
from pcpipe.workflows.export import names
from pcpipe.workflows.folders import can_flush_at_once, in_tasks, run_tasks, write_unflushed
from pcpipe.workflows.kept import clouds_at, in_source_order
from pcpipe.workflows.progress import bar, log

HDF5_CLOUDS = 2048
HDF5_POINTS = 1 << 25


class Item(NamedTuple):
    """One file or scene to write, and the dataset's rows that go in it."""

    path: str
    rows: list[int]


class Written(NamedTuple):
    clouds: int
    files: int
    origins: dict[str, np.ndarray]
    """What was subtracted from each KITTI sweep that lay too far from zero for float32."""


@dataclass(frozen=True)
class Conversion:
    dataset: StoredDataset
    level: Level
    to: str
    normalize: bool
    out: Location
    size: int
    """The most points of any cloud, to which HDF5 pads them all."""
    is_flushed_later: bool
    is_resumed: bool


def convert(
    dataset: StoredDataset,
    level: Level,
    to: str,
    split: str | None,
    normalize: bool,
    out: Location,
    present: set[str],
    runtime: Runtime,
) -> tuple[int, int]:
    """Write the files, and return the numbers of clouds and of files."""
    counted = [] if level.is_count else [f"count_{level.key}"]
    table = dataset.described(
        ["row", "id", "source", "split", "label", "class_name", *counted], split
    )
    if counted and (empty := table[counted[0]].to_pylist().count(0)):
        log.warning("Left out, as this level keeps none of their points: %s tiles.", f"{empty:,}")
        table = table.filter(table[counted[0]].to_numpy() > 0)
    sizes = table[counted[0]].to_pylist() if counted else [level.count] * len(table)
    rows, size = table["row"].to_pylist(), max(sizes, default=1)
    # HDF5's files are few and large, so each is flushed while the next is made.
    is_flushed_later = to != "hdf5" and can_flush_at_once(out) and not runtime.is_cluster
    is_resumed = any(not path.startswith(".") for path in present)
    job = Conversion(dataset, level, to, normalize, out, size, is_flushed_later, is_resumed)

    lists: dict[str, str] = {}
    frames: list[tuple[str, str]] = []
    if to == "hdf5":
        items, lists = _hdf5_files(job, table["split"].to_pylist(), rows)
        sizes = [size * len(item.rows) for item in items]
    else:
        paths: Iterable[str]
        clouds = _named(table)
        if to == "kitti":
            own = names.kitti_frames(clouds)
            frames = [] if own else list(names.numbered_frames(clouds))
            paths = (f"sequences/{s}/velodyne/{frame}.bin" for s, frame in own or frames)
            log.info(
                "KITTI's files hold coordinates, intensity, labels and instances, and nothing else."
                + (" `--to source` also copies the poses and calibration." if own else "")
            )
        elif to == "pointcept":
            paths = names.scene_folders(clouds)
        else:
            paths = (f"{stem}.{to}" for stem in names.file_stems(clouds))
        items = [Item(path, [row]) for path, row in zip(paths, rows, strict=True)]

    files, origins = 0, dict[str, np.ndarray]()
    # A file that was flushed as it was written is whole if it is there.
    trusted = set() if is_flushed_later else present
    tasks = ((task, {item.path for item in task} & trusted) for task in in_tasks(items, sizes))
    inputs = {dataset.root: dataset.root / manifest.FILE}
    with bar("export", len(rows), "clouds") as progress:
        for written in run_tasks(runtime, _write, job, tasks, out, inputs):
            progress.update(written.clouds)
            files += written.files
            origins |= written.origins
    if frames:
        lists = _kitti_lists(clouds, frames, [origins.get(item.path) for item in items])
    for path, text in lists.items():
        (out / path).write(text.encode())
    return len(rows), files + len(lists)


def _named(table: pa.Table) -> list[names.Named]:
    columns = (table[n].to_pylist() for n in ("id", "source", "split", "class_name", "label"))
    return [
        names.Named(id, source, split, name or (None if label is None else str(label)))
        for id, source, split, name, label in zip(*columns, strict=True)
    ]


def _hdf5_files(
    job: Conversion, splits: list[str | None], rows: list[int]
) -> tuple[list[Item], dict[str, str]]:
    """The files of clouds, and PointNet's lists of them and of the classes."""
    by_split: dict[str, list[int]] = defaultdict(list)
    for split, row in zip(splits, rows, strict=True):
        by_split[split or "all"].append(row)
    most = max(1, min(HDF5_CLOUDS, HDF5_POINTS // job.size))
    items, lists = [], {}
    for split, own in by_split.items():
        files = [
            Item(f"ply_data_{names.safe(split)}{number}.h5", own[start : start + most])
            for number, start in enumerate(range(0, len(own), most))
        ]
        items += files
        lists[f"{names.safe(split)}_files.txt"] = _lines(str(job.out / f.path) for f in files)
    if classes := job.dataset.manifest.classes:
        lists["shape_names.txt"] = _lines(" ".join(name.split()) for name in classes)
    return items, lists


def _kitti_lists(
    clouds: list[names.Named], frames: list[tuple[str, str]], origins: list[np.ndarray | None]
) -> dict[str, str]:
    """Each sequence's ids, and the poses and calibration that give source coordinates back."""
    from pcpipe.writers import kitti

    lists: dict[str, list[str]] = defaultdict(list)
    for cloud, (sequence, _), origin in zip(clouds, frames, origins, strict=True):
        lists[f"sequences/{sequence}/names.txt"].append(" ".join(cloud.id.splitlines()))
        lists[f"sequences/{sequence}/poses.txt"].append(kitti.pose(origin))
        lists[f"sequences/{sequence}/calib.txt"] = kitti.CALIBRATION
    return {path: _lines(lines) for path, lines in lists.items()}


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _write(job: Conversion, task: tuple[list[Item], set[str]]) -> Written:
    items, present = task
    origins: dict[str, np.ndarray] = {}
    total = sum(len(item.rows) for item in items)
    if job.to in ("ply", "laz", "hdf5"):
        items = [item for item in items if item.path not in present]
    if job.to == "hdf5":
        for item in items:
            _write_hdf5(job, item)
        return Written(total, len(task[0]), origins)
    files = list(_files(job, items, origins))
    if job.is_flushed_later:
        write_unflushed(job.out, files, job.is_resumed)
    else:
        job.out.each(lambda file: (job.out / file[0]).write(file[1]), files)
    return Written(total, len(files) + len(task[0]) - len(items), origins)


def _write_hdf5(job: Conversion, item: Item) -> None:
    from pcpipe.writers import hdf5

    stacks, starts = [], [run.start for run in job.dataset.blocks(job.level)]
    for rows in np.split(item.rows, changes(np.searchsorted(starts, item.rows, "right"))[1:]):
        if stored := _as_stored(job, rows):
            stacks.append(hdf5.Stack(*stored))
        else:
            stacks += (hdf5.Stack.of(cloud, job.size) for cloud in _clouds(job, rows.tolist()))
    with (job.out / item.path).create() as stream:
        hdf5.write(stream, stacks)


def _as_stored(job: Conversion, rows: np.ndarray) -> tuple | None:
    """The fields of an `hdf5.Stack`, if the dataset's arrays are that already, as objects' are."""
    dataset, level, span = job.dataset, job.level, range(rows[0], rows[-1] + 1)
    described = dataset.clouds_table.slice(span.start, len(span))
    if job.normalize or not level.is_count or described["scale"].null_count < len(span):
        return None
    block, own = dataset.rows(level, span), rows - span.start
    has = {each: block.arrays[presence_field(each)][own] for each in dataset.manifest.attributes}
    if block.is_moved.any() or any(each.any() != each.all() for each in has.values()):
        return None

    def flat(path: str) -> np.ndarray:
        values = block.arrays[path] if len(own) == len(span) else block.arrays[path][own]
        return values.reshape(-1, *values.shape[2:])

    return (
        flat(level_field(level, "xyz")),
        {a.name: flat(attribute_field(level, a)) for a, present in has.items() if present[0]},
        *(described[name].take(own).to_pylist() for name in ("id", "label")),
        block.arrays[level_field(level, "count")][own].tolist(),
    )


def _clouds(job: Conversion, rows: Iterable[int]) -> Iterator[Cloud]:
    found = clouds_at(job.dataset, job.level, rows, job.normalize)
    # A count's prefixes are samples too. Scans compress, and load, best in their own order.
    keeps_order = job.level.is_count and job.to not in ("kitti", "pointcept")
    return found if keeps_order else map(in_source_order, found)


def _files(
    job: Conversion, items: list[Item], origins: dict[str, np.ndarray]
) -> Iterator[tuple[str, bytes]]:
    writer = import_module(f"pcpipe.writers.{job.to}")
    labelling: Labelling = job.dataset.manifest.settings.labelling
    clouds = _clouds(job, (item.rows[0] for item in items))
    for (path, _), cloud in zip(items, clouds, strict=True):
        if job.to == "kitti":
            sweep, labels, origin = writer.encode(cloud, labelling)
            yield path, sweep
            if labels:
                yield path.replace("/velodyne/", "/labels/").replace(".bin", ".label"), labels
            if origin.any():
                origins[path] = origin
        elif job.to == "pointcept":
            for name, content in writer.encode(cloud, labelling).items():
                yield f"{path}/{name}.npy", content
        else:
            yield path, writer.encode(cloud)
