"""Choosing a dataset's worst clouds, and reading them and their sources to be drawn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level
from pcpipe.corpus import Corpus, CorpusReader, Piece
from pcpipe.corpus.batches import mapped
from pcpipe.dataset.label_counts import counts_column, total_of
from pcpipe.dataset.schema import CLOUDS, LABELS
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import PcpipeError, memory_for
from pcpipe.evaluation.views import Drawn, caption_of, view_of
from pcpipe.ops.frames import metres_per_unit
from pcpipe.report.view import View

WORST = 6
LAZ_RATIO = 8  # About how much larger a LAZ file is once decoded.
SAME_CENTRE = 1e-3  # Of a cloud's radius.


def worst_by_class(dataset: StoredDataset, level: Level) -> dict[int, int]:
    """For each class that has mistakes, the row with most of them. The lowest IoU comes first."""
    if not dataset.has_table(LABELS):
        return {}
    counts = dataset.table(CLOUDS, [counts_column(level)])[0].combine_chunks()
    rows = pc.list_parent_indices(counts).to_numpy()
    labels, points, _, answered, correct = (each.to_numpy() for each in counts.flatten().flatten())
    mistakes = points + answered - 2 * correct
    order = np.lexsort((-mistakes, labels))
    firsts = order[np.unique(labels[order], return_index=True)[1]]
    worst = {int(labels[i]): int(rows[i]) for i in firsts if mistakes[i]}
    scores = sorted(total_of(pa.chunked_array([counts])).rows(), key=lambda each: each["iou"])
    return {each["label"]: worst[each["label"]] for each in scores if each["label"] in worst}


def worst_rows(dataset: StoredDataset, level: Level, count: int = WORST) -> list[int]:
    """Each class's worst cloud, and then those whose worst gap is largest for their radius."""
    columns = dataset.table(CLOUDS, [f"hausdorff_{level.key}", "radius"]).columns
    gaps, radii = (column.to_numpy() for column in columns)
    by_gap = np.argsort(-gaps / np.where(radii, radii, 1), kind="stable")[:count].tolist()
    return list(dict.fromkeys([*worst_by_class(dataset, level).values(), *by_gap]))[:count]


def views_of(
    dataset: StoredDataset,
    rows: Sequence[int],
    levels: Sequence[Level],
    reader: CorpusReader | None,
    most_bytes: float = np.inf,
) -> list[View]:
    """Without a `reader`, or past `most_bytes` of sources, only the samples are drawn."""
    clouds, views = dataset.clouds_table, {}
    by_files = defaultdict(list)
    for described in clouds.take(list(rows)).to_pylist():
        by_files[tuple(described.get("sources") or [described["source"]])].append(described)
    for paths, wanted in by_files.items():
        full = {}
        if reader and (size := sum(_decoded_bytes(reader, path) for path in paths)) <= most_bytes:
            full, most_bytes = _full_clouds(reader, paths, clouds, wanted), most_bytes - size
        for described in wanted:
            views[described["row"]] = _view(dataset, described, levels, full.get(described["row"]))
    return [views[row] for row in rows]


def _view(
    dataset: StoredDataset, described: dict, levels: Sequence[Level], full: Cloud | None
) -> View:
    manifest, row = dataset.manifest, described["row"]
    is_real, mark = manifest.settings.points == "real", "!" if manifest.reveals_labels else ""
    samples = [next(dataset.clouds(level, range(row, row + 1))) for level in levels]
    if full and (places := _places_in(full, samples, is_real)):
        cloud, drawn = full, [Drawn()]
    else:
        (cloud, places), drawn = _union(samples, is_real), []
    for level, sample, rows in zip(levels, samples, places, strict=True):
        score = ""
        if dataset.has_table(LABELS):
            miou = total_of(dataset.clouds_table[counts_column(level)].slice(row, 1)).miou
            score = "" if np.isnan(miou) else f"label mIoU {miou:.1%}{mark}"
        moved = sample.xyz if cloud is full and not is_real else None
        gap = described[f"hausdorff_{level.key}"]
        drawn.append(Drawn(manifest.sampler.name, level.value, score, rows, gap, moved))
    cloud = replace(cloud, **{name: described[name] for name in ("id", "label", "class_name")})
    return view_of(cloud, caption_of(cloud, drawn[-len(levels)], described["radius"]), drawn)


def _places_in(full: Cloud, samples: Sequence[Cloud], is_real: bool) -> list[np.ndarray]:
    """Where each sample's points are in `full`. Empty if the source is no longer what it was."""
    found = []
    scale = metres_per_unit(full.georeference, full.xyz[0, 1])
    for sample in samples:
        assert sample.rows is not None
        places = full.places_of(sample.rows)
        # The first release rounded coordinates, by up to a quarter of a metre.
        slack = 0 if sample.fingerprint else 0.5
        if places is None or (
            is_real and (abs(full.xyz[places] - sample.xyz) * scale > slack).any()
        ):
            return []
        found.append(places)
    return found


def _union(samples: Sequence[Cloud], is_real: bool) -> tuple[Cloud, list[np.ndarray]]:
    """One cloud of all the samples' points, and where each sample's are in it."""
    rows = np.concatenate([each.rows for each in samples])
    attributes = {
        name: np.concatenate([each.attributes[name] for each in samples])
        for name in samples[0].attributes
    }
    xyz = np.concatenate([each.xyz for each in samples])
    keys = rows if is_real else np.arange(len(rows))
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    union = replace(samples[0], xyz=xyz, attributes=attributes, rows=rows).take(firsts)
    return union, np.split(places, np.cumsum([len(each.xyz) for each in samples])[:-1])


def _decoded_bytes(reader: CorpusReader, path: str) -> int:
    """Roughly how much work it is to read a source. One that is missing is none."""
    with suppress(PcpipeError, OSError):
        return reader.stored(path).entry().size * (
            LAZ_RATIO if path.lower().endswith(".laz") else 1
        )
    return 0


def _full_clouds(
    reader: CorpusReader, paths: Sequence[str], clouds: pa.Table, wanted: list[dict]
) -> dict[int, Cloud]:
    """Read the `wanted` clouds of one source again, in one pass, and give them by row.

    Opening only its files spares listing the corpus. Its clouds then have other ids, so each is
    recognised by its size and centre.
    """
    found: dict[int, Cloud] = {}
    offsets = {each["row"]: SAME_CENTRE * (each["radius"] or 1) for each in wanted}
    with suppress(PcpipeError, OSError), memory_for(paths[0]):
        for item in _read_again(reader, paths, clouds, wanted):
            # The first release kept withheld points.
            for cloud, described in product((item.usable(), item.finite()), wanted):
                if len(cloud.xyz) == described["points"]:
                    centre, row = cloud.xyz.mean(axis=0, dtype="f8"), described["row"]
                    if (offset := np.abs(centre - described["centre"]).sum()) < offsets[row]:
                        found[row], offsets[row] = cloud, offset
    return found


def _read_again(
    reader: CorpusReader, paths: Sequence[str], clouds: pa.Table, wanted: list[dict]
) -> Iterator[Cloud]:
    """The clouds of the first file that may be wanted. Its tiles reach into the other files."""
    files = [Corpus.open(reader.stored(path).url, reader.options, join=False) for path in paths]
    corpus = files[0]
    if not corpus.sources[0].companions:  # A mesh's points are drawn by its path in the corpus.
        sources = [replace(each.sources[0], path=p) for p, each in zip(paths, files, strict=True)]
        corpus = replace(corpus, reader=replace(corpus.reader, root=reader.root), sources=sources)
    corpus = corpus.joined()
    source, is_tiled = corpus.sources[0], bool(reader.options.tile)
    ranges = {_possible_rows(clouds, each, source.clouds, is_tiled) for each in wanted}
    items = mapped(corpus.reader.read([Piece(source, rows) for rows in ranges]))
    yield from (item for item in items if isinstance(item, Cloud))


def _possible_rows(
    clouds: pa.Table, described: dict[str, Any], total: int, is_tiled: bool
) -> range:
    """Where a cloud can be among its file's `total`, of which some may be absent from the table."""
    if is_tiled:
        return range(total)
    is_sibling = pc.equal(clouds["source"], described["source"]).to_numpy()
    first, absent = int(is_sibling[: described["row"]].sum()), total - int(is_sibling.sum())
    return range(first, min(first + absent + 1, total))
