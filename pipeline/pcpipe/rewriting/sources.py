"""Writing a source again, with its companions, under its own path in another folder."""

import gzip
import posixpath
import re
import shutil
import tempfile
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import BinaryIO, Self

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.corpus import Corpus, CorpusReader, Piece, Source
from pcpipe.corpus.companions import Companion, Encoding
from pcpipe.corpus.listing import list_folder
from pcpipe.errors import InputError, PcpipeError, UsageError
from pcpipe.fs import Location, unpacked_name
from pcpipe.readers import format_of
from pcpipe.readers.base import MAX_HEADER_BYTES, InputFile
from pcpipe.rewriting import arrays, companions, las, pcd, ply, text
from pcpipe.rewriting.edit import CannotHold, Edit, NewValues

FORMS = ("las", "laz", "bin", "npy", "npz", "ply", "pcd", "text")
OTHER_TARGETS = "`export --to` ply, laz, hdf5, kitti or pointcept converts any dataset"

_NAME = re.compile(r"\w[\w.-]*", re.ASCII)  # It may become a file's name, or a word in a header.
_SEQUENCE_NOTES = ("calib.txt", "poses.txt", "times.txt")
_NOTE = re.compile(r"(?<!\.segs)\.(txt|csv|tsv|json)$")  # ScanNet's segments are by vertex.
_ARCHIVE = re.compile(r"\.zip(?=/|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Places:
    """Where the files of a corpus go in a copy of it. A zip archive becomes a folder."""

    root: str
    base: str
    """The corpus's folder or, if some files lie outside that, the one that holds them all."""

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        root = corpus.reader.root.url
        paths = (path for source in corpus.sources for path in source.paths)
        outside = [_absolute(root, p) for p in paths if p[0] == "/" or ".." in p or "://" in p]
        steps = zip(*(path.split("/") for path in (root, *outside)), strict=False)
        shared = takewhile(lambda names: len(set(names)) == 1, steps)
        return cls(root, "/".join(names[0] for names in shared))

    def __call__(self, path: str) -> str:
        inside = _absolute(self.root, path).removeprefix(self.base)
        return _ARCHIVE.sub("", inside.replace("://", "/")).lstrip("/")


def _absolute(root: str, path: str) -> str:
    url = path if "://" in path else posixpath.join(root, path)
    scheme, mark, rest = url.rpartition("://")
    return scheme + mark + posixpath.normpath(rest)


@dataclass(frozen=True)
class Rewriter:
    """All that a worker needs to write any source of one corpus."""

    reader: CorpusReader
    out: Location
    place: Places

    @classmethod
    def of(cls, corpus: Corpus, sources: Sequence[Source], out: Location) -> Self:
        """Refuse, before any work, unless the form of each of `sources` can be written.

        The corpus must have been opened without tiles.
        """
        reader = replace(corpus.reader, splits=None)
        rewriter = cls(reader, out, Places.of(corpus))
        readable = [source for source in sources if not source.fault]
        obstacles = reader.root.each(rewriter._obstacle, readable)
        for source, obstacle in zip(readable, obstacles, strict=True):
            if obstacle:
                raise cannot_write(source.path, obstacle)
        taken: dict[str, str] = {}
        for source in readable:
            if (other := taken.setdefault(rewriter.place(source.path), source.path)) != source.path:
                raise cannot_write(source.path, f"{other} would get the same path")
        return rewriter

    def _obstacle(self, source: Source) -> str | None:
        if obstacle := obstacle_in_name(source.path):
            return obstacle
        if source.clouds > 1:
            return "it holds several clouds"
        if _form(source.path) == "ply":
            with suppress(OSError), self.reader.file(source.path).open() as stream:
                as_vertices = source.vertices or self.reader.options.vertices
                start = stream.read(4096)
                start += b"" if b"end_header" in start[:-2] else stream.read(MAX_HEADER_BYTES)
                return ply.obstacle(start, as_vertices)
        return None

    def is_written(self, source: Source, present: Container[str]) -> bool:
        """Whether an earlier run, which left the paths `present`, finished this source."""
        others = (c.path for c in source.companions if c.encoding != Encoding.OBJECT)
        return all(self.place(path) in present for path in (source.path, *others))

    def write(
        self, source: Source, rows: np.ndarray | None = None, new: NewValues | None = None
    ) -> None:
        """Write a source with only its ascending `rows`, or else whole and with `new` values.

        Each file is written whole or not at all, and the source's own file comes last. A source
        that cannot be read raises `InputError`, whose message leaves out its name.
        """
        if source.fault:
            raise InputError(source.fault)
        if new:
            check_name(new.name)
        try:
            if _form(source.path) in ("las", "laz") and not source.companions:
                self._write_las(source, rows, new)
            else:
                self._write_in_memory(source, rows, new)
        except CannotHold as error:
            raise PcpipeError(f"cannot write {source.path}: {error}") from error

    def _write_las(self, source: Source, rows: np.ndarray | None, new: NewValues | None) -> None:
        with created(self.out / self.place(source.path)) as stream:
            las.rewrite(InputFile(self.reader.file(source.path)), stream, rows, new)

    def _write_in_memory(
        self, source: Source, rows: np.ndarray | None, new: NewValues | None
    ) -> None:
        cloud = next(self.reader.read([Piece.whole(source)]))
        if isinstance(cloud, Reject):
            raise InputError(cloud.reason)
        edit = plain = Edit(len(cloud.xyz), rows)
        holder = None
        if new:
            values = new.of(replace(cloud, rows=np.arange(edit.count)))
            edit = Edit(edit.count, None, new.name, values, new.name not in cloud.attributes)
            holder = _holder(source, cloud, edit)

        files = dict(self._companions(source, cloud, plain, holder, edit))
        if holder:
            edit = plain
        is_las = _form(source.path) in ("las", "laz")
        data = b"" if is_las else self.reader.file(source.path).read()
        if edit.values is not None and edit.is_added and not _names_its_columns(source.path, data):
            path, content = companions.added(self.place(source.path), edit.name, edit.values)
            (self.out / path).write(content)
            self.out.sync([path])  # `is_written` does not know of it.
            edit = plain
        if not is_las:
            files[source.path] = self._rewritten(source, cloud, data, edit)
        for path, content in files.items():
            with created(self.out / self.place(path)) as stream:
                stream.write(content)
        if is_las:
            known = edit.values
            by_row = None if known is None else NewValues(edit.name, lambda part: known[part.rows])
            self._write_las(source, rows, by_row)

    def _companions(
        self, source: Source, cloud: Cloud, plain: Edit, holder: Companion | None, edit: Edit
    ) -> Iterator[tuple[str, bytes]]:
        objects = [c for c in source.companions if c.encoding == Encoding.OBJECT]
        for companion in source.companions:
            data = self.reader.file(companion.path).read()
            if companion == holder:
                yield companion.path, companions.rewrite(companion, data, edit)
            elif plain.rows is None or companion.encoding == Encoding.NAMES:
                yield companion.path, data
            elif companion not in objects:
                yield companion.path, companions.rewrite(companion, data, plain)
        if objects and plain.rows is not None:
            # An S3DIS object is a copy of lines of its room. One that keeps none is left out.
            lines = self.reader.file(source.path).read()
            room = self._rewritten(source, cloud, lines, plain).splitlines(keepends=True)
            kept, owners = room[-len(plain.rows) :], cloud.attributes["instance"][plain.rows]
            for number in np.unique(owners).tolist():
                own = Edit(len(kept), np.flatnonzero(owners == number))
                yield objects[number].path, own.on_lines(kept)

    def _rewritten(self, source: Source, cloud: Cloud, data: bytes, edit: Edit) -> bytes:
        if edit.rows is None and edit.values is None:
            return data
        options = self.reader.options
        options = replace(options, columns=options.columns or source.columns)
        match _form(source.path):
            case "bin":
                names = options.columns or ("x", "y", "z", *cloud.attributes)
                return arrays.rewrite_floats(data, edit, list(names))
            case "npy":
                return arrays.rewrite_npy(data, edit, options)
            case "npz":
                return arrays.rewrite_npz(data, edit, options)
            case "ply":
                return ply.rewrite(data, edit)
            case "pcd":
                return pcd.rewrite(data, edit)
        return text.rewrite(data, edit, unpacked_name(source.name), options)

    def copy_notes(self, corpus: Corpus, is_folder: bool = True) -> None:
        """Copy what describes the clouds but not their rows: poses, calibration and lists.

        The files around a corpus that is a single file are not its own, so pass `is_folder`.
        """
        own = {path for source in corpus.sources for path in source.paths}
        paths: set[str] = set()
        sequences = {posixpath.dirname(_absolute(self.place.root, s.path)) for s in corpus.sources}
        for folder in sequences:
            sequence, name = posixpath.split(folder)
            if name == "velodyne" and f"{sequence}/".startswith(f"{self.place.base}/"):
                notes = (f"{sequence}/{note}" for note in _SEQUENCE_NOTES)
                paths.update(note for note in notes if self.reader.file(note).is_file())
        if is_folder:
            listing = list_folder(self.reader.root)
            paths.update(filter(_NOTE.search, listing.notes))
            scenes = {posixpath.dirname(p) for p in own if p.endswith("/coord.npy")}
            paths.update(s.path for s in listing.sources if posixpath.dirname(s.path) in scenes)

        def copy(path: str) -> None:
            with created(self.out / self.place(path)) as stream:
                stream.write(self.reader.file(path).read())

        self.out.each(copy, {self.place(path): path for path in sorted(paths - own)}.values())


def _holder(source: Source, cloud: Cloud, edit: Edit) -> Companion | None:
    """The companion that holds the edited attribute, if one does."""
    holders = [c for c in source.companions if edit.name in companions.attributes_of(c)]
    if edit.is_added or not holders:
        return None
    if holders[0].encoding == Encoding.OBJECT:
        raise CannotHold(f"its {edit.name} is given by the names of its objects' files")
    if f"{edit.name}_2" in cloud.attributes:
        raise CannotHold(f"more than one of its files holds {edit.name}")
    return holders[0]


def _form(path: str) -> str | None:
    format = format_of(path)
    return format.name if format else None


def _names_its_columns(path: str, data: bytes) -> bool:
    form = _form(path)
    return text.names_its_columns(data) if form == "text" else form not in ("bin", "npy")


def obstacle_in_name(path: str) -> str | None:
    """Why a file of this name cannot be written again, if its name shows that."""
    if posixpath.basename(unpacked_name(path)).lower().startswith("points3d."):
        return "a COLMAP model's images refer to its points"
    if (form := _form(path)) not in FORMS:
        return f"pcpipe does not write {form or 'datasets'} that way"
    return None


def cannot_write(path: str, obstacle: str) -> UsageError:
    return UsageError(f"{path} cannot be written in its own form, as {obstacle}; {OTHER_TARGETS}")


def check_name(attribute: str) -> None:
    if not _NAME.fullmatch(attribute):
        raise UsageError(f"the attribute {attribute!r} needs a name of letters, digits, _, . and -")


@contextmanager
def created(file: Location) -> Iterator[BinaryIO]:
    """A seekable stream for a file's content, which is gzipped if its name says so."""
    with file.create() as stream:
        if unpacked_name(file.name) == file.name:
            yield stream
            return
        with tempfile.TemporaryFile() as plain:
            yield plain
            plain.seek(0)
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                shutil.copyfileobj(plain, packed)
