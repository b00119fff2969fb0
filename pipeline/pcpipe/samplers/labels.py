"""The `labels` sampler, which keeps the points that best preserve every point's class.

It covers the cloud thinly, and then adds picks where they mend the most misled points. If points
are left over, they spread evenly. If they run out first, picks are moved and exchanged.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import UsageError
from pcpipe.labels import IGNORED, distinct
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.samplers.base import Choice, Ranking, Sampler, SamplerInput
from pcpipe.samplers.condensing import Cells, add_picks, independent, mend, refit, removal_costs
from pcpipe.samplers.density import density_weights

COVER = 0.1  # This share of the picks covers the cloud whatever its classes, and never moves.
FEW_POINTS = 50  # Added to each class's size, so that a few stray labels do not outweigh it all.
QUICK_TRIES, CAREFUL_TRIES = 4, 16  # Candidates for each pick: at first, and in exchanges.
CAUTION = 0.7  # Points that a pick misleads count less than those it mends: they can be mended too.
BAR_DECAY = 0.4
EXCHANGES = 10
FIRST_EXCHANGED = 0.1  # The share of the picks that an exchange gives up, which falls to nothing.
NEGLIGIBLE = 0.002  # Exchanges end once the misled points cost about this much mIoU.


class LabelSampler(Sampler):
    """Reads the true classes, so its samples give them away. Its levels do not nest."""

    needs_labels = gives_answers = True

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, _, _ in inputs:
            clouds = list(zip(batch.points_in_metres, map(_classes_of, batch.clouds), strict=True))
            yield [
                Ranking(np.array([label_rows(*each, count) for each in clouds]), is_complete=True)
                for count in counts
            ]


def _classes_of(cloud: Cloud) -> np.ndarray:
    """A corpus is checked for labels before the work, and may hold some clouds that have none."""
    classes = cloud.classes()
    if classes is None and not cloud.id:
        raise UsageError(
            "the labels sampler needs each point's class: pass attributes={'label': classes}"
        )
    return np.full(len(cloud.xyz), IGNORED) if classes is None else classes


def label_rows(xyz: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """Choose `count` distinct rows of a finite cloud [N, 3], given its `classes` [N].

    A negative class is ignored: it does not matter what such a point is taken for. The rows
    ascend, and depend on nothing but the arguments.
    """
    if count >= len(xyz):
        return np.arange(len(xyz))
    codes, classes = distinct(np.maximum(classes.astype(np.int64, copy=False), IGNORED))
    # IoU would weigh a point by one over its class's size. The power of 3/4 did better.
    sizes = np.bincount(classes)
    root = np.sqrt(sizes + FEW_POINTS)
    weights = np.where(codes == IGNORED, 0, 1 / (root * np.sqrt(root)))
    cells = Cells.of(xyz, classes, weights)
    rows = cells.tree.rows[: len(xyz)]
    points = xyz.take(rows, axis=0)[None]
    (even,), _ = farthest_points(points, count, weights=density_weights(points[0])[None])
    cover = even[: max(1, int(COVER * count))]
    add_picks(cells, cover, count, False)
    _mend_misled(cells, count, QUICK_TRIES, np.random.default_rng(0))

    best, least = cells.picks, cells.cost
    for turn in range(EXCHANGES):
        if least <= NEGLIGIBLE * (weights * sizes).sum() or cells.size < count or count < 2:
            break
        random = np.random.default_rng(turn + 1)
        _exchange(cells, points, cover, FIRST_EXCHANGED * (1 - turn / EXCHANGES), random)
        _mend_misled(cells, count, CAREFUL_TRIES, random)
        if cells.cost <= least or cells.size < count:
            best, least = cells.picks, cells.cost
    if len(best) < count:
        for places, only_harmless in ((even, True), (np.arange(len(xyz)), True), (even, False)):
            add_picks(cells, places, count - cells.size, only_harmless)
        best = cells.picks
    return np.sort(rows[best]).astype(np.int64)


def _mend_misled(cells: Cells, count: int, tries: int, random: np.random.Generator) -> None:
    """Add picks, the most useful first, until there are `count` or no point is misled.

    Misled points are grouped by their nearest pick and their class. In each round a group gets a
    pick if that gains more than a bar, which then falls.
    """
    bar = np.inf
    while room := count - cells.size:
        # A copy of a pick that has another class is beyond help.
        misled = np.flatnonzero(cells.costs > 0)
        misled = misled[cells.gaps[misled] > 0]
        if not len(misled):
            return
        keys = cells.owners[misled].astype(np.int64) << 32 | cells.classes[misled]
        order = np.argsort(keys, kind="stable")
        misled, keys = misled[order], keys[order]
        edges = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
        costs = np.add.reduceat(cells.costs[misled], edges[:-1], dtype=np.float64)
        heaviest = np.argsort(-costs, kind="stable")
        # An eighth of the groups, or of the room, should clear the bar, or rounds would be many.
        enough = costs[heaviest[min(room, len(costs)) // 8]]
        bar = min(BAR_DECAY * min(bar, costs[heaviest[0]]), enough)
        heaviest = heaviest[costs[heaviest] > bar]
        groups = np.column_stack([edges[heaviest], edges[heaviest + 1]])
        # Once the bar is far below every group, only picks that also mislead are left to take.
        caution = CAUTION if bar > costs.min() / 5 else 0.0
        mend(cells, groups, misled, bar, caution, tries, room, int(random.integers(2**62)))


def _exchange(
    cells: Cells, points: np.ndarray, fixed: np.ndarray, share: float, random: np.random.Generator
) -> None:
    """Give up about the least useful `share` of the picks, and move others to better places."""
    picks = cells.picks
    first, second = picks[nearest_rows(points, points[:, picks], 2)[0]].T
    heirs = np.where(first == cells.owners[: len(first)], second, first)
    losses = removal_costs(cells, heirs)
    free = random.permutation(np.setdiff1d(picks, fixed, assume_unique=True))
    bar = np.quantile(losses[free], share, method="lower")
    order = free[np.argsort(losses[free] > bar, kind="stable")]
    is_lifted = independent(order, cells.owners, heirs)[picks]
    cells.clear()
    # In the tree's order, each pick would take all the points that follow it.
    add_picks(cells, random.permutation(picks[~is_lifted]), len(picks), False)
    refit(cells, picks[is_lifted], bar, CAREFUL_TRIES, int(random.integers(2**62)))
