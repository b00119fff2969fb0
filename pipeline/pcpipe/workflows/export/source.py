"""`export --to source`: each source again, under its own path and in its own form.

A dataset holds all that a LAS file needs, unless it was made with `--attributes`. The other forms
have more to them than their values, so their kept rows are copied from the corpus.
"""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.cloud import OVERLAP, Cloud
from pcpipe.config.level import Level
from pcpipe.dataset import manifest
from pcpipe.dataset.schema import SOURCES
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import DatasetError, InputError, UsageError
from pcpipe.fs import Location, locate
from pcpipe.las.header import Header
from pcpipe.las.points import PointLayout
from pcpipe.runtime import Runtime
from pcpipe.workflows.folders import check_apart, in_tasks, run_tasks
from pcpipe.workflows.kept import Share, kept_points, shares_of
from pcpipe.workflows.progress import bar, log
from pcpipe.writers import laz

if TYPE_CHECKING:
    from pcpipe.corpus import Corpus, CorpusReader, Source
    from pcpipe.rewriting.sources import Rewriter


class Item(NamedTuple):
    share: Share
    source: "Source | None"
    """None for a file that is written from the dataset alone."""


@dataclass(frozen=True)
class Job:
    dataset: StoredDataset
    level: Level
    out: Location
    rewriter: "Rewriter | None"
    compares_points: bool = False
    """Whether the corpus has moved between a disk and an object store, whose hashes differ."""


@dataclass(frozen=True)
class SourceExport:
    """An export whose sources have all been found, and can all be written."""

    job: Job
    items: list[Item]
    absent: set[str]
    """Sources that were read, but whose every tile was left out."""
    corpus: "Corpus | None" = None
    is_folder: bool = False
    """Whether the corpus is a folder, rather than one file or a table of paths."""

    @classmethod
    def plan(
        cls, dataset: StoredDataset, level: Level, split: str | None, out: Location, at: str | None
    ) -> "SourceExport":
        """`at` is the corpus, if it has moved."""
        if dataset.manifest.settings.points != "real":
            raise UsageError(
                f"{dataset.root} holds generated points, which are not rows of their sources; "
                "export to ply, laz, hdf5, kitti or pointcept"
            )
        at = at or dataset.manifest.corpus
        if at:
            check_apart(out, locate(at))
        shares = shares_of(dataset, split)
        read = [] if split else dataset.table(SOURCES, ["source"])["source"].to_pylist()
        absent, lacking = set(read) - {s.source for s in shares}, _lacking(dataset, shares)
        if not lacking:
            return cls(Job(dataset, level, out, None), [Item(s, None) for s in shares], absent)

        from pcpipe.rewriting.sources import Rewriter  # This loads every reader.

        corpus = _open_corpus(dataset, lacking, at)
        recorded = dataset.manifest.corpus
        has_moved = bool(recorded) and locate(str(recorded)).is_local != corpus.reader.root.is_local
        _check_unchanged(dataset, corpus, lacking, by_size=has_moved)
        sources = {source.path: source for source in corpus.sources if source.path in lacking}
        rewriter = Rewriter.of(corpus, list(sources.values()), out)
        items = [Item(share, sources.get(share.source)) for share in shares]
        is_folder = corpus.reader.root == locate(str(at))
        return cls(Job(dataset, level, out, rewriter, has_moved), items, absent, corpus, is_folder)

    def run(self, present: set[str], runtime: Runtime) -> tuple[int, int]:
        """Write the files, and return the numbers of clouds and of sources."""
        dataset, rewriter = self.job.dataset, self.job.rewriter
        inputs = {dataset.root: dataset.root / manifest.FILE}
        if rewriter:
            first = next(item.source for item in self.items if item.source)
            inputs[rewriter.reader.root] = rewriter.reader.stored(first.path)
        left = [item for item in self.items if not self._is_written(item, present)]
        tasks = in_tasks(left, (item.share.points for item in left))
        empty: list[str] = []
        with bar("export", len(self.items), "files", len(self.items) - len(left)) as progress:
            for done, skipped in run_tasks(runtime, _write, self.job, tasks, self.job.out, inputs):
                progress.update(done)
                empty += skipped
        if rewriter and self.corpus:
            rewriter.copy_notes(self.corpus, self.is_folder)
        for source in sorted([*empty, *self.absent]):
            log.warning("%s is not written, as the sample has none of its points.", source)
        clouds = len({row for item in self.items for row in item.share.rows})
        return clouds, len(self.items) - len(empty)

    def _is_written(self, item: Item, present: set[str]) -> bool:
        if self.job.rewriter and item.source:
            return self.job.rewriter.is_written(item.source, present)
        return _place(self.job, item.share.source) in present


def _lacking(dataset: StoredDataset, shares: list[Share]) -> set[str]:
    """The sources that the dataset alone cannot give back."""
    alone = {
        share.source: share.header
        for share in shares
        if share.header and _is_plain_las(share.source)
    }
    stored = {attribute.name for attribute in dataset.manifest.attributes} - {OVERLAP}
    if dataset.manifest.settings.attributes is not None:
        # A companion's attribute may have been left out too, and nothing shows that.
        alone = {}
    elif stored - {name for header in set(alone.values()) for name in _dimensions(header)}:
        alone = {}  # Some source has companions, or is not LAS.
    return {share.source for share in shares} - alone.keys()


def _is_plain_las(path: str) -> bool:
    is_inside = not (posixpath.isabs(path) or "://" in path or ".." in path.split("/"))
    return is_inside and path.lower().endswith((".las", ".laz")) and ".zip/" not in path.lower()


@lru_cache
def _dimensions(header: bytes) -> frozenset[str]:
    return frozenset(PointLayout.of(Header.from_bytes(header)).dimensions)


def _open_corpus(dataset: StoredDataset, needed: set[str], at: str | None) -> "Corpus":
    """Open the corpus, unless the names of the `needed` sources rule them out."""
    from pcpipe.corpus import Corpus
    from pcpipe.fs import through_zip
    from pcpipe.rewriting.sources import OTHER_TARGETS, cannot_write, obstacle_in_name

    for path in sorted(needed):
        if obstacle := obstacle_in_name(path):
            raise cannot_write(path, obstacle)
    if not at or not (locate(at).exists() or through_zip(locate(at)) != locate(at)):
        where = f"is not at {at}" if at else "is not recorded"
        raise UsageError(
            f"the dataset does not hold all of {min(needed)}, and its corpus {where}; say where it "
            f"is with --in, or else {OTHER_TARGETS}"
        )
    settings = replace(dataset.manifest.settings, tile=None, overlap=0.0, min_points=0)
    return Corpus.open(at, settings)


def _check_unchanged(
    dataset: StoredDataset, corpus: "Corpus", needed: set[str], by_size: bool
) -> None:
    from pcpipe.shards.plan import changed_inputs

    recorded = dataset.table(SOURCES)
    recorded = recorded.filter(pc.is_in(recorded["source"], pa.array(needed)))
    if by_size:
        # A stamp has the size and the time of each of a source's files in turn.
        sizes = {source.path: source.version.split(":")[::2] for source in corpus.sources}
        changes: Iterator[str] = (
            f"{row['source']} has changed, or is gone"
            for row in recorded.to_pylist()
            if sizes.get(row["source"]) != row["stamp"].split(":")[::2]
        )
    else:
        changes = changed_inputs(recorded, dataset.manifest.classes, corpus)
    if change := next(changes, None):
        raise _other_corpus(corpus.reader.root, dataset, change)


def _check_points(job: Job, reader: "CorpusReader", source: "Source", kept: Cloud) -> None:
    from pcpipe.corpus import Piece

    assert kept.rows is not None
    cloud = next(reader.read([Piece.whole(source)]))
    xyz = cloud.xyz if isinstance(cloud, Cloud) else kept.xyz[:0]
    if len(xyz) <= kept.rows[-1] or (xyz[kept.rows] != kept.xyz).any():
        raise _other_corpus(reader.root, job.dataset, f"{source.path} has changed")


def _other_corpus(root: Location, dataset: StoredDataset, change: str) -> DatasetError:
    return DatasetError(f"{root} is not the corpus that {dataset.root} was made from: {change}")


def _place(job: Job, path: str) -> str:
    return job.rewriter.place(path) if job.rewriter else path


def _write(job: Job, items: list[Item]) -> tuple[int, list[str]]:
    """Return how many sources are done, and those of them that kept no point."""
    kept = kept_points(job.dataset, job.level, [item.share for item in items])

    def write(item: Item) -> None:
        path = item.share.source
        if job.rewriter is None or item.source is None:
            (job.out / _place(job, path)).write(_as_las(kept[path], item.share))
            return
        if job.compares_points:
            _check_points(job, job.rewriter.reader, item.source, kept[path])
        try:
            job.rewriter.write(item.source, kept[path].rows)
        except InputError as error:
            raise InputError(f"cannot read {path}: {error}") from error

    job.out.each(write, [item for item in items if item.share.source in kept])
    return len(items), [item.share.source for item in items if item.share.source not in kept]


def _as_las(cloud: Cloud, share: Share) -> bytes:
    # A tile that joins several files has the header of only one.
    cloud = replace(cloud, georeference=replace(cloud.georeference, header=share.header))
    return laz.encode(cloud, compress=share.source.lower().endswith(".laz"))
