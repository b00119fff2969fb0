"""`verify`: is a dataset whole, and is it still a sample of its sources?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest

import numpy as np

from pcpipe.cloud import UNKNOWN_CONTENT, Cloud
from pcpipe.colours import is_colour, rescaled
from pcpipe.corpus import Corpus, Piece
from pcpipe.corpus.batches import mapped, usable
from pcpipe.dataset.first_release import widened_bytes
from pcpipe.dataset.parts import StoredFile
from pcpipe.dataset.schema import REJECTS, SOURCES, kept_attributes
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import DatasetError, memory_for
from pcpipe.fs import Location, locate
from pcpipe.ops.frames import metres_per_unit
from pcpipe.runtime import available_cpus
from pcpipe.runtime.threads import map_on_threads
from pcpipe.shards.plan import changed_inputs, find_source, tiled_as
from pcpipe.workflows.arguments import PathLike
from pcpipe.workflows.progress import bar

# The first release rounded float64 coordinates. Up to this far, that is noted and is no problem.
HARMLESS_METRES = 1e-4


@dataclass(frozen=True)
class Verified:
    files: int
    clouds: int
    compared_with_sources: bool
    problems: list[str]
    """Empty if all is well."""
    rounded: int = 0
    """Clouds that the first release stored inexactly, but within `HARMLESS_METRES`."""


def verify(dataset: PathLike, source: PathLike | None = None) -> Verified:
    """Check every file against its checksum and, given `source`, every point against its row."""
    stored = StoredDataset(locate(dataset))
    corpus = None if source is None else Corpus.open(source, stored.manifest.settings, join=False)
    problems = [
        problem for file in stored.manifest.tables for problem in _damage(stored.root, file)
    ]
    files = [] if problems else stored.files()
    with bar("checksums", len(files), "files") as progress:
        for problem in map_on_threads(_damage, stored.root, files, available_cpus()):
            problems += problem
            progress.update()
    if problems:
        stored.check_unchanged()  # Otherwise another job's work would be reported as damage.
    problems.sort()
    if corpus is None or problems:
        return Verified(len(files), stored.manifest.clouds, False, problems)
    if split := stored.manifest.settings.split:
        corpus = corpus.only(split)
    sources, classes = stored.table(SOURCES), stored.manifest.classes
    problems = list(changed_inputs(sources, classes, corpus, trust_stamps=False))
    rounded = 0
    if not problems:
        problems, rounded = _compare(stored, tiled_as(corpus, sources))
        problems += _missing(stored, corpus)
    return Verified(len(files), stored.manifest.clouds, True, problems, rounded)


def _damage(root: Location, file: StoredFile) -> list[str]:
    try:
        file.check(root)
    except DatasetError as error:
        return [str(error)]
    return []


def _compare(dataset: StoredDataset, corpus: Corpus) -> tuple[list[str], int]:
    """The problems, and how many clouds were harmlessly rounded.

    A source's accepted clouds are consecutive rows, so both sides stream in step.
    """
    settings, problems, rounded = dataset.manifest.settings, [], 0
    byte_colours = {attribute.name for attribute in widened_bytes(dataset)}
    rows = zip(*(dataset.clouds(level) for level in settings.levels), strict=True)
    by_source = groupby(rows, key=lambda samples: (samples[0].source, _is_old(samples[0])))
    with bar("sources", dataset.manifest.clouds, "clouds") as progress:
        for (path, is_old), group in by_source:
            for samples, cloud in zip_longest(group, _clouds_of(corpus, path, is_old)):
                if samples is None or cloud is None:
                    problems.append(
                        f"{path} does not give as many clouds as the dataset has from it"
                    )
                    break
                cloud = replace(cloud, attributes=kept_attributes(cloud, settings.attributes))
                shift = _largest_shift(samples, cloud, settings.points == "real", byte_colours)
                if problem := _problem(samples[0], cloud, shift):
                    problems.append(problem)
                elif shift:
                    rounded += 1
                progress.update()
    return problems, rounded


def _is_old(sample: Cloud) -> bool:
    """Whether the first release stored it."""
    return sample.fingerprint == UNKNOWN_CONTENT


def _clouds_of(corpus: Corpus, path: str, keep_withheld: bool) -> Iterator[Cloud]:
    source = find_source(corpus, path)
    assert source is not None
    with memory_for(path, "allow as much memory as `distill` had"):
        items = mapped(usable(corpus.reader.read([Piece.whole(source)]), keep_withheld))
        yield from (item for item in items if isinstance(item, Cloud))


def _problem(sample: Cloud, cloud: Cloud, shift: float | None) -> str | None:
    if shift is None or (shift and not _is_old(sample)):
        return f"{sample.id} does not match its points in {cloud.source}"
    if shift > HARMLESS_METRES or (shift and cloud.georeference.scale):
        return (
            f"{sample.id} has points that an earlier pcpipe moved, by up to {shift:.2g} from those "
            f"in {cloud.source}; make the dataset again with --overwrite"
        )
    if (sample.category, sample.split) != (cloud.category, cloud.split):
        return (
            f"{sample.id} has class {sample.category} and split {sample.split}, but its source now "
            f"has class {cloud.category} and split {cloud.split}"
        )
    return None


def _largest_shift(
    samples: Iterable[Cloud], cloud: Cloud, are_real: bool, byte_colours: set[str]
) -> float | None:
    """How far any coordinate is from the source's, or None if rows or attributes differ."""
    largest = 0.0
    for sample in samples:
        assert sample.rows is not None
        places = cloud.places_of(sample.rows)
        if places is None or not _has_attributes_of(sample, cloud, places, byte_colours):
            return None
        source = cloud.xyz.take(places, axis=0)
        if are_real and not np.array_equal(source, sample.xyz):
            shifts = np.abs(source - sample.xyz) * metres_per_unit(cloud.georeference, source[0, 1])
            largest = max(largest, float(np.nan_to_num(shifts, nan=np.inf).max()))
    return largest


def _has_attributes_of(
    sample: Cloud, cloud: Cloud, places: np.ndarray, byte_colours: set[str]
) -> bool:
    # The first release found fewer attributes, and named some otherwise.
    if sample.attributes.keys() != cloud.attributes.keys() and not _is_old(sample):
        return False
    for name in sample.attributes.keys() & cloud.attributes.keys():
        source, stored = cloud.attributes[name][places], sample.attributes[name]
        if source.dtype != stored.dtype and is_colour(name, source.shape[1:]):
            stored = stored if name in byte_colours else rescaled(stored, source.dtype)
        # The first comparison is quicker.
        if not (np.array_equal(source, stored) or np.array_equal(source, stored, equal_nan=True)):
            return False
    return True


def _missing(dataset: StoredDataset, corpus: Corpus) -> Iterator[str]:
    known = {
        path
        for table in (SOURCES, REJECTS)
        for path in dataset.table(table, ["source"])["source"].to_pylist()
    }
    for source in corpus.sources:
        if source.path not in known and not source.fault:
            yield f"{source.path} is not in the dataset; run `distill` again to add it"
