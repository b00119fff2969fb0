"""`propagate`: an attribute of a sample, carried to every point of the sources."""

import io
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xxhash

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.config.level import Level
from pcpipe.config.loading import validate
from pcpipe.corpus import Corpus, CorpusReader, Piece, Source
from pcpipe.dataset import manifest
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import InputError, UsageError
from pcpipe.fs import Location, locate, unpacked_name
from pcpipe.rewriting.edit import NewValues
from pcpipe.rewriting.nearest import Nearest
from pcpipe.rewriting.sources import Places, Rewriter, check_name
from pcpipe.runtime import Runtime, check_lasting
from pcpipe.workflows.folders import check_apart, claimed, in_tasks, run_tasks
from pcpipe.workflows.kept import Share, kept_points, shares_of
from pcpipe.workflows.progress import bar, log

BYTES_PER_POINT = 8  # About the least that any form takes, which sizes tasks on the safe side.

Sample = Source | Share


@dataclass(frozen=True)
class Propagated:
    out: str
    files: int
    """The sources that were written, each with its companions."""
    rejects: list[Reject]
    """The files of either side that have no match, or that cannot be read."""


class Pair(NamedTuple):
    source: Source
    sample: Sample


@dataclass(frozen=True)
class Job:
    rewriter: Rewriter
    attribute: str
    samples: CorpusReader | tuple[StoredDataset, Level]


def propagate_files(
    source: str | os.PathLike[str],
    sample: str | os.PathLike[str],
    attribute: str,
    out: str | os.PathLike[str],
    *,
    res: int | str | None = None,
    columns: Sequence[str] | None = None,
    organised: bool = False,
    vertices: bool = False,
    workers: int | None = None,
    address: str | None = None,
) -> Propagated:
    """Write the corpus `source` again, with each point's `attribute` from its nearest in `sample`.

    `sample` is a thinned corpus, or a dataset whose level is `res`. The same call finishes a job
    that was interrupted.
    """
    check_name(attribute)
    check_lasting("--out", str(out))
    root, runtime = locate(out), Runtime(address, workers, None)
    for folder in (source, sample):
        check_apart(root, locate(folder))
    flags = {"columns": columns, "organised": organised, "vertices": vertices}
    samples: CorpusReader | tuple[StoredDataset, Level]
    by_path: dict[str, Sample]
    version: object
    if not locate(sample).is_file() and manifest.is_manifest(locate(sample) / manifest.FILE):
        dataset = StoredDataset(locate(sample))
        _require(attribute, (each.name for each in dataset.manifest.attributes), dataset.root)
        flags = {
            name: own or getattr(dataset.manifest.settings, name) for name, own in flags.items()
        }
        corpus = Corpus.open(source, validate(ReadOptions, flags))
        place = Places.of(corpus)
        samples, version = (dataset, dataset.level(res)), dataset.manifest.revision
        by_path = {place(share.source): share for share in shares_of(dataset)}
        seen = {dataset.root: dataset.root / manifest.FILE}
    elif res is not None:
        raise UsageError(f"--res chooses a level of a dataset, and {sample} is not one")
    else:
        corpus = Corpus.open(source, validate(ReadOptions, flags))
        thinned = Corpus.open(sample, replace(corpus.reader.options, vertices=True))
        # Only some of a corpus may have labels, so look further if the first file has none.
        clouds = (cloud for count in (1, 32) for cloud in thinned.probe(count))
        _require(attribute, (name for cloud in clouds for name in cloud.attributes), sample)
        place = Places.of(thinned)
        samples, version = thinned.reader, _version(thinned)
        by_path = {place(each.path): each for each in thinned.sources}
        if len(corpus.sources) == len(by_path) == 1 and locate(sample).is_file():
            by_path = {Places.of(corpus)(corpus.sources[0].path): thinned.sources[0]}
        seen = {thinned.reader.root: thinned.reader.stored(thinned.sources[0].path)}

    pairs, rejects = _match(corpus, by_path, sample)
    rewriter = Rewriter.of(corpus, [pair.source for pair in pairs], root)
    job = Job(rewriter, attribute, samples)
    request = {
        "--in": _version(corpus),
        "--from": version,
        "--attribute": attribute,
        "--res": samples[1].value if isinstance(samples, tuple) else None,
        "way of reading": flags,
    }
    seen[corpus.reader.root] = corpus.reader.stored(pairs[0].source.path)
    unread: list[Reject] = []
    with claimed(root, request) as present:
        left = [pair for pair in pairs if not rewriter.is_written(pair.source, present)]
        tasks = in_tasks(left, (pair.source.size // BYTES_PER_POINT for pair in left))
        with bar("propagate", len(pairs), "files", len(pairs) - len(left)) as progress:
            for done, failed in run_tasks(runtime, _write, job, tasks, root, seen):
                progress.update(done)
                unread += failed
        rewriter.copy_notes(corpus, is_folder=corpus.reader.root == locate(source))
    rejects = sorted(rejects + unread, key=lambda reject: reject.source)
    if rejects:
        log.warning("Files left out: %s, such as %s.", f"{len(rejects):,}", rejects[0])
    return Propagated(str(root), len(pairs) - len(unread), rejects)


def _require(attribute: str, names: Iterable[str], place: object) -> None:
    others: dict[str, None] = {}
    for name in names:
        if name == attribute:
            return
        others[name] = None
    raise UsageError(
        f"{place} has no attribute {attribute!r}; it has {', '.join(others) or 'none'}"
    )


def _version(corpus: Corpus) -> str:
    versions = "\0".join(f"{source.path}\0{source.version}" for source in corpus.sources)
    return xxhash.xxh3_64_hexdigest(os.fsencode(versions))


def _match(
    corpus: Corpus, samples: dict[str, Sample], origin: object
) -> tuple[list[Pair], list[Reject]]:
    """Pair files by their paths or, failing that, by their paths without suffixes."""
    place = Places.of(corpus)
    sources = {source.path: place(source.path) for source in corpus.sources}
    matched = {path: own for path, own in sources.items() if own in samples}
    by_stem: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for path in sources.keys() - matched.keys():
        by_stem[_stem(sources[path])][0].append(path)
    for path in samples.keys() - matched.values():
        by_stem[_stem(path)][1].append(path)
    matched |= {
        ours[0]: theirs[0] for ours, theirs in by_stem.values() if len(ours) == len(theirs) == 1
    }
    if not matched:
        raise UsageError(
            f"no file of --in, such as {corpus.sources[0].path}, has the path of one in {origin}, "
            f"such as {min(samples, default='none')}"
        )
    pairs = [Pair(s, samples[matched[s.path]]) for s in corpus.sources if s.path in matched]
    rejects = [Reject(path, "has no match in --from") for path in sources if path not in matched]
    spare = samples.keys() - matched.values()
    return pairs, rejects + [
        Reject(path, "is in --from, and has no match in --in") for path in spare
    ]


def _stem(path: str) -> str:
    """A Pointcept scene is named by its folder."""
    return re.sub(r"(/coord|\.copc)$", "", posixpath.splitext(unpacked_name(path))[0])


def _write(job: Job, pairs: list[Pair]) -> tuple[int, list[Reject]]:
    rejects = []
    for source, sample in zip((pair.source for pair in pairs), _samples(job, pairs), strict=True):
        try:
            job.rewriter.write(source, new=_new_values(sample, job.attribute))
        except InputError as error:
            rejects.append(Reject(source.path, str(error)))
    return len(pairs), rejects


def _new_values(sample: Cloud | Reject, name: str) -> NewValues:
    if isinstance(sample, Reject):
        raise InputError(f"its sample {sample}")
    if name not in sample.attributes:
        raise InputError(f"its sample {sample.source} has no {name}")
    if not np.isfinite(sample.xyz).all(axis=1).any():
        raise InputError(f"its sample {sample.source} has no usable point")
    nearest = Nearest(sample.xyz, sample.attributes[name], sample.georeference)
    return NewValues(name, lambda part: nearest.values_at(part.xyz, part.attributes.get(name)))


def _samples(job: Job, pairs: list[Pair]) -> Iterator[Cloud | Reject]:
    if isinstance(job.samples, CorpusReader):
        for _, sample in pairs:
            assert isinstance(sample, Source)
            yield _read(job.samples, sample)
        return
    shares = [sample for _, sample in pairs if isinstance(sample, Share)]
    kept = kept_points(*job.samples, shares)
    for share in shares:
        absent = Reject(share.source, "has none of its points")
        yield kept.pop(share.source) if share.source in kept else absent


def _read(reader: CorpusReader, sample: Source) -> Cloud | Reject:
    if sample.clouds > 1:
        return Reject(sample.path, "holds several clouds")
    cloud = next(reader.read([Piece.whole(sample)]))
    if isinstance(cloud, Reject):
        return cloud
    if sample.name == "coord.npy":  # `export --to pointcept` moves far scenes to zero.
        origin: Location = reader.file(posixpath.join(posixpath.dirname(sample.path), "origin.npy"))
        if origin.is_file():
            cloud.xyz = cloud.xyz + np.load(io.BytesIO(origin.read())).reshape(3)
    return cloud.usable()
