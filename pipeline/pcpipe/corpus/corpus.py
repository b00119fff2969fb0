"""An opened corpus: its sources, its splits and its clouds."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import xxhash

from pcpipe.cloud import Cloud, Reject, distinct_id
from pcpipe.config import ReadOptions
from pcpipe.corpus.conventions import class_order
from pcpipe.corpus.forms import LANDMARKS, list_corpus
from pcpipe.corpus.reader import CorpusReader
from pcpipe.corpus.source import Piece, Source
from pcpipe.corpus.stacks import usable
from pcpipe.corpus.survey import survey
from pcpipe.corpus.workers import Workers, spaced
from pcpipe.errors import InputError, UsageError
from pcpipe.storage import Location, locate
from pcpipe.storage.landmarks import Landmarks


@dataclass(frozen=True)
class Corpus:
    reader: CorpusReader
    sources: list[Source]
    """Sorted by path."""
    passed_over: Counter[str]

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], options: ReadOptions, workers: Workers | None = None
    ) -> "Corpus":
        """List a folder, a file of clouds, a CSV of paths or a dataset. Only headers are read.

        `workers` do the reading, once they have shown that they see the same files.
        """
        location = locate(path)
        root, listing, classes = list_corpus(location, options, workers)
        if not listing.sources:
            raise UsageError(f"{location} {_why_empty(location, listing.passed_over)}")
        reader = CorpusReader(root, options, ())
        if workers:
            files = (reader.stored(source.path) for source in spaced(listing.sources, LANDMARKS))
            workers.require(Landmarks.of(location, "the input", files))
        in_files, numbers = survey(reader, listing.sources, workers)
        in_folders = {source.class_name for source in listing.sources if source.class_name}
        reader = replace(reader, classes=class_order(classes, in_files | in_folders, numbers))
        return cls(reader, listing.sources, listing.passed_over)

    @cached_property
    def size(self) -> int:
        """Its clouds, before any tiling. An unreadable file counts as one."""
        return sum(source.clouds for source in self.sources)

    @cached_property
    def splits(self) -> set[str | None]:
        """None stands for clouds without a split."""
        return {split for source in self.sources for split in self._splits_in(source)}

    @property
    def training_split(self) -> str | None:
        """Where only the test clouds are marked, the rest are for training."""
        splits = self.splits
        return None if "train" not in splits and None in splits else "train"

    def only(self, *splits: str | None) -> "Corpus":
        """The clouds of some splits."""
        wanted = frozenset(splits)
        sources = [source for source in self.sources if wanted & self._splits_in(source)]
        if not sources:
            known = ", ".join(sorted(filter(None, self.splits))) or "none"
            raise UsageError(f"{self.reader.root} has no split {splits[0]!r}; its splits: {known}")
        return replace(self, reader=replace(self.reader, splits=wanted), sources=sources)

    def _splits_in(self, source: Source) -> set[str | None]:
        return {split or source.split for split in source.row_splits} or {source.split}

    def read(self) -> Iterator[Cloud | Reject]:
        return self.reader.read(map(Piece.whole, self.sources))

    def probe(self, count: int = 8) -> list[Cloud]:
        """A few readable clouds from all over the corpus, without their non-finite points."""
        stride, found, rejects = -(-len(self.sources) // count), [], []
        for first in range(0, len(self.sources), stride):
            pieces = map(Piece.whole, self.sources[first : first + stride])
            for item in usable(self.reader.read(pieces)):
                if isinstance(item, Cloud):
                    found.append(item)
                    break
                rejects.append(item)
        if not found:
            cause = f"; {rejects[0]}" if rejects else ""
            raise InputError(f"no cloud in {self.reader.root} can be read{cause}")
        return found

    def changed_annotation(
        self, source: Source, recorded: str, classes: Sequence[str]
    ) -> str | None:
        """How a source's class, split or label names differ from what a dataset recorded, if so.

        `classes` are that dataset's. A list of names that has only grown is no change.
        """
        if recorded == source.annotation:
            return None
        if counted := re.search(r", (\d+) class names \(\w+\)$", recorded):
            if recorded == source.annotation_by(source.classes[: int(counted[1])]):
                return None
        elif recorded != source.placement:
            return f"{source.path} had {recorded} and now has {source.annotation}"
        else:
            # Version 1 recorded no list, so only the dataset's own classes can bear witness.
            stored = [name for name in classes if name in source.classes]
            pairs = zip(classes, self.reader.classes, strict=False)
            if tuple(stored) == source.classes or (classes and all(a == b for a, b in pairs)):
                return None
        if not recorded.startswith(source.placement):
            return f"{source.path} had {recorded} and now has {source.annotation}"
        return f"the list of class names for {source.path} has changed"

    def location_hash(self) -> str:
        return xxhash.xxh3_64_hexdigest(os.fsencode(self.reader.root.url))

    def fingerprint(self) -> str:
        """A hash of the files' paths and sizes, which a copy of the corpus shares."""
        digest = xxhash.xxh3_64()
        for source in self.sources:
            digest.update(os.fsencode(f"{source.path}\0{source.size}\0{source.placement}\0"))
        return digest.hexdigest()


def _why_empty(location: Location, passed_over: Counter[str]) -> str:
    if passed_over:
        types = ", ".join(f"{count:,} {kind}" for kind, count in passed_over.most_common(12))
        return f"holds no point clouds or meshes that pcpipe reads; it passed over {types}"
    found = "holds no point clouds or meshes" if location.exists() else "does not exist"
    return f"{found}; check the path"


def read(
    path: str | os.PathLike[str],
    *,
    mesh_points: int = ReadOptions.mesh_points,
    seed: int = ReadOptions.seed,
    columns: Sequence[str] | None = None,
    organised: bool = False,
    vertices: bool = False,
    tile: float | None = None,
) -> Iterator[Cloud]:
    """Yield the clouds of a file, folder or URI, with their rows as stored.

    A mesh gives `mesh_points` seeded samples of its surface. `columns` names those of a file that
    does not. An unreadable file raises `InputError`.
    """
    names = tuple(columns) if columns else None
    options = ReadOptions(
        mesh_points=mesh_points,
        seed=seed,
        columns=names,
        organised=organised,
        vertices=vertices,
        tile=tile,
    )
    corpus, seen = Corpus.open(path, options), Counter[str]()
    for item in corpus.read():
        if isinstance(item, Reject):
            raise InputError(f"{corpus.reader.file(item.source)}: {item.cause}")
        item.id = distinct_id(item.id, seen)
        yield item
