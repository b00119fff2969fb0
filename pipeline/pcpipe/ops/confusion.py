"""Scoring the answers on a sample against the labels of every point of its cloud."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.labels import IGNORED, distinct
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.ops.frames import localise, metres_per_unit

FIELDS = ("points", "kept", "answered", "correct")


@dataclass(frozen=True, eq=False)
class Confusion:
    """What IoU needs of a confusion matrix: its two margins and its diagonal.

    These add up over clouds as the matrix does, and stay small however many classes there are.
    """

    classes: np.ndarray
    """[K] int64, in order: those in the truth or in the answers."""
    counts: np.ndarray
    """[K, 4] int64, as `FIELDS` names them: the scored points that are of the class, those of them
    in the sample, those given the class as their answer, and those rightly given it."""

    @classmethod
    def of(
        cls, truth: np.ndarray, answers: np.ndarray, kept: np.ndarray | None = None
    ) -> "Confusion":
        """Count `answers` [N] against `truth` [N]. `kept` holds the sample's rows, if not all."""
        classes, places = distinct(np.concatenate([truth, answers]).astype(np.int64, copy=False))
        true, answered = places[: len(truth)], places[len(truth) :]
        is_scored = truth != IGNORED
        in_sample = true
        if kept is not None:  # Rows may repeat, and a mask is far quicker than `np.unique`.
            is_kept = np.zeros(len(truth), bool)
            is_kept[kept] = True
            in_sample = true.compress(is_kept)
        groups = true, in_sample, answered[is_scored], true[true == answered]
        counts = np.stack([np.bincount(each, minlength=len(classes)) for each in groups], 1)
        wanted = (classes != IGNORED) & counts.any(1)
        return cls(classes[wanted], counts[wanted])

    @classmethod
    def total(cls, parts: Iterable["Confusion"]) -> "Confusion":
        parts = [cls(np.empty(0, np.int64), np.empty((0, len(FIELDS)), np.int64)), *parts]
        classes, places = distinct(np.concatenate([part.classes for part in parts]))
        counts = np.zeros((len(classes), len(FIELDS)), np.int64)
        np.add.at(counts, places, np.concatenate([part.counts for part in parts]))
        return cls(classes, counts)

    @property
    def miou(self) -> float:
        """The mean IoU of the classes that occur in the truth, or NaN if none does."""
        scores = _iou(self.counts)
        return float(np.nanmean(scores)) if np.isfinite(scores).any() else math.nan

    def miou_without(self, parts: Iterable["Confusion"]) -> np.ndarray:
        """The mIoU that is left as each of the parts that it sums is taken away in turn."""
        scores, left = _iou(self.counts), []
        total, present = np.nansum(scores), np.isfinite(scores).sum()
        for part in parts:
            own = np.searchsorted(self.classes, part.classes)  # No other class's IoU changes.
            before, after = scores[own], _iou(self.counts[own] - part.counts)
            count = present - np.isfinite(before).sum() + np.isfinite(after).sum()
            left.append((total - np.nansum(before) + np.nansum(after)) / (count or math.nan))
        return np.array(left)

    def rows(self) -> list[dict[str, Any]]:
        """`label`, `points`, `kept` and `iou` for each class that occurs in the truth."""
        found = zip(self.classes.tolist(), self.counts.tolist(), _iou(self.counts), strict=True)
        return [
            {"label": label, "points": points, "kept": kept, "iou": float(score)}
            for label, (points, kept, _, _), score in found
            if points
        ]


def _iou(counts: np.ndarray) -> np.ndarray:
    """Each class's IoU, or NaN if it is not in the truth."""
    points, _, answered, correct = counts.T
    return correct / np.where(points > 0, points + answered - correct, np.nan)


def nearest_kept(cloud: Cloud, kept: np.ndarray) -> np.ndarray:
    """For each point of a finite cloud, the place in `kept` (its rows) of the nearest of them."""
    xyz = cloud.xyz
    if cloud.georeference.geographic:
        xyz = xyz * metres_per_unit(cloud.georeference, float(np.median(xyz[:, 1])))
    elif len(set(lengths := cloud.georeference.unit_lengths)) > 1:
        xyz = xyz * np.array([lengths[0], *lengths])
    local, _ = localise(xyz[None])
    nearest = nearest_rows(local, local[:, kept], 1)[0, :, 0]
    nearest[kept] = np.arange(len(kept))  # Of points in one place, a kept one answers for itself.
    return nearest


def confusion(
    cloud: Cloud,
    kept: np.ndarray | None = None,
    answers: np.ndarray | None = None,
    nearest: np.ndarray | None = None,
) -> Confusion | None:
    """Score a usable cloud's sample on all of its points, or return None if it has no labels.

    `kept` holds the sample's rows of `cloud`, and None means all. `answers` holds a class for each
    of them, and None means their true ones, as in label mIoU. `nearest` saves finding
    `nearest_kept` again. A tile's overlap gives answers, but is scored only in its own tile.
    """
    truth = cloud.classes()
    if truth is None:
        return None
    if answers is None:
        answers = truth if kept is None else truth[kept]
    if kept is not None and not len(kept):
        answers = np.full(len(truth), IGNORED)
    elif kept is not None:
        answers = answers[nearest_kept(cloud, kept) if nearest is None else nearest]
    if (core := cloud.core()) is not None:
        truth = np.where(core, truth, IGNORED)
    return Confusion.of(truth, answers, kept)
