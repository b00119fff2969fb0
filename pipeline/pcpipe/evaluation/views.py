"""A cloud and its samples, made into a view for a report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Cloud, Georeference
from pcpipe.colours import COLOURS, with_standard_colours
from pcpipe.config.training import INTENSITIES
from pcpipe.evaluation.plan import in_words
from pcpipe.labels import IGNORED, distinct
from pcpipe.ops.confusion import nearest_kept
from pcpipe.ops.frames import metres_per_unit
from pcpipe.report.view import RIGHT, Panel, PointClass, View
from pcpipe.tasks.scenes import is_scene

SOURCE_UNITS = "source units"


class Drawn(NamedTuple):
    """A sample to draw or, without a level, the full cloud."""

    sampler: str = ""
    level: int | str | None = None
    score: str = ""
    rows: np.ndarray | None = None
    gap: float = 0.0
    """Its Hausdorff distance."""
    moved: np.ndarray | None = None
    """Points that the sampler generated from those rows, in source coordinates."""
    answers: np.ndarray | None = None
    """A network's class for each of its points. Otherwise each answers with its true class."""


def unit_of(place: Georeference) -> str:
    """The name of the unit that a cloud is drawn in, and its errors are measured in."""
    if place.geographic:
        return "m"
    names = {1.0: "m", 0.3048: "ft"} if place.crs else {}
    return names.get(round(place.unit_lengths[0], 4), SOURCE_UNITS)


def caption_of(cloud: Cloud, sample: Drawn, radius: float) -> str:
    assert sample.level is not None
    start = f"Class {cloud.category}. " if cloud.category else ""
    return (
        f"{start}At {in_words(sample.level)}, the worst gap of {sample.sampler} is "
        f"{sample.gap:.3g} {unit_of(cloud.georeference)}, or {sample.gap / (radius or 1):.1%} of "
        "the cloud's radius."
    )


def view_of(cloud: Cloud, caption: str, drawn: Sequence[Drawn]) -> View:
    """If the first of `drawn` is the full cloud, the view also tells which points are wrong."""
    size, place, truth = len(cloud.xyz), cloud.georeference, cloud.classes()
    generated = [each for each in drawn if each.moved is not None]
    xyz = np.concatenate([cloud.xyz, *(each.moved for each in generated)])
    values = _intensity_and_colour(cloud)
    classes: list[PointClass] = []
    mistakes: list[np.ndarray | None] = [None] * len(drawn)
    if truth is not None:
        answered = [np.unique(each.answers) for each in drawn if each.answers is not None]
        labels, places = distinct(np.concatenate([truth, *answered]))
        values["class"] = places[:size].astype(np.int32)
        counts = np.bincount(values["class"], minlength=len(labels))
        for label, count in zip(labels.tolist(), counts.tolist(), strict=True):
            name = "ignored" if label == IGNORED else cloud.labelling.name_of(label)
            classes.append(PointClass(label, name, count))
        if drawn[0].level is None:
            mistakes = [_mistakes(cloud, truth, labels, each, len(xyz)) for each in drawn]
    if generated:  # Those points follow the cloud's own, and take the values of their rows.
        rows = np.concatenate([np.arange(size), *(each.rows for each in generated)])
        values = {name: each[rows] for name, each in values.items()}

    middle = cloud.xyz.mean(axis=0, dtype="f8") if size else np.zeros(3)
    scale = metres_per_unit(place, middle[1])
    if not place.geographic:  # Heights may be in another unit than x and y.
        scale[2] = place.unit_lengths[1] / place.unit_lengths[0]
    panels, start = [], size
    for each, wrong in zip(drawn, mistakes, strict=True):
        kept = np.arange(size) if each.rows is None else each.rows
        if each.moved is not None:
            kept, start = start + np.arange(len(kept)), start + len(kept)
        is_kept = np.zeros(len(xyz), bool)
        is_kept[kept] = True
        points, gap = int(is_kept.sum()), float(np.nan_to_num(each.gap))
        panels.append(Panel(each.sampler, each.level, points, each.score, gap, is_kept, wrong))
    return View(
        title=cloud.id,
        caption=caption,
        is_scene=is_scene(cloud) or (bool(classes) and cloud.category is None),
        unit=unit_of(place),
        xyz=((xyz - middle) * scale).astype(np.float32),
        altitude=float(middle[2] * scale[2]),
        is_source=np.arange(len(xyz)) < size,
        values=values,
        classes=classes,
        panels=panels,
    ).within_limits()


def _intensity_and_colour(cloud: Cloud) -> dict[str, np.ndarray]:
    """Those of the two that the cloud has. LAS has fields for both, which may be blank."""
    values: dict[str, np.ndarray] = {}
    attributes = with_standard_colours(cloud.attributes, "u1") if len(cloud.xyz) else {}
    for name, each in attributes.items():
        if name.lower().removeprefix("scalar_") in INTENSITIES and each.size == len(each):
            values.setdefault("intensity", each.reshape(-1))
    if all(name in attributes and attributes[name].dtype == np.uint8 for name in COLOURS):
        values["colour"] = np.column_stack([attributes[name] for name in COLOURS])
    return {name: each for name, each in values.items() if each.any()}


def _mistakes(
    cloud: Cloud, truth: np.ndarray, labels: np.ndarray, drawn: Drawn, length: int
) -> np.ndarray | None:
    """Give every point the answer of its nearest kept point, as scene mIoU does."""
    answers, rows = drawn.answers, drawn.rows
    if rows is not None and len(rows):
        answers = (truth[rows] if answers is None else answers)[nearest_kept(cloud, rows)]
    elif rows is not None or answers is None:
        return None
    is_wrong = (answers != truth) & (truth != IGNORED)
    if (core := cloud.core()) is not None:
        is_wrong &= core
    mistakes = np.full(length, RIGHT, np.min_scalar_type(-1 - len(labels)))
    mistakes[np.flatnonzero(is_wrong)] = np.searchsorted(labels, answers[is_wrong])
    return mistakes
