"""The `labels` sampler, which keeps the points that best preserve every point's class."""

from collections.abc import Iterator, Sequence

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import UsageError
from pcpipe.ops.cpu.fps import farthest_points
from pcpipe.ops.cpu.knn import nearest_rows
from pcpipe.samplers.base import Choice, Ranking, Sampler, SamplerInput
from pcpipe.samplers.condensing import Cells, add_picks, independent, mend, removal_costs, refit
from pcpipe.samplers.density import density_weights

COVER = 0.1
PIN = 1
TRIES = 16
FIRST = 4
PART = 8
NOISE = 0
CAUTION = 0.7
EXCHANGES = 12
EXCHANGED = 0.15
POWER = 0.8
FEW = 50
DECAY = 0.4
GOOD = 0.002


class LabelSampler(Sampler):
    """Reads the true classes, so its samples give them away. Its levels do not nest."""

    needs_labels = gives_answers = True

    def choose(self, inputs: Sequence[SamplerInput]) -> Iterator[Choice]:
        for batch, counts, _, _ in inputs:
            clouds = list(zip(batch.points, map(_classes_of, batch.clouds), strict=True))
            yield [
                Ranking(np.array([label_rows(*each, count) for each in clouds]), is_complete=True)
                for count in counts
            ]


def _classes_of(cloud: Cloud) -> np.ndarray:
    classes = cloud.classes()
    if classes is None:
        raise UsageError(
            f"the labels sampler needs point labels, and {cloud.id or 'the cloud'} has none"
        )
    return classes


def label_rows(xyz: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """Choose `count` distinct rows of a finite cloud [N, 3], given `classes` [N].

    Negative classes are ignored: it does not matter what such points are taken for.
    """
    codes, classes, sizes = np.unique(
        np.maximum(classes, -1), return_inverse=True, return_counts=True
    )
    weights = np.where(codes < 0, 0, (sizes + FEW) ** -POWER)
    cells = Cells.of(xyz, classes, weights[classes])
    rows = cells.tree.rows[: len(xyz)]
    xyz = xyz.take(rows, axis=0)
    density = density_weights(xyz)[None]
    (even,), _ = farthest_points(xyz[None], count, weights=density)
    cover = even[: max(1, int(COVER * count))]
    add_picks(cells, cover, count, False)
    _mend(cells, count, 0)
    best, least = cells.is_picked.copy(), cells.costs.sum()
    for turn in range(EXCHANGES):
        if least < GOOD * len(codes) or cells.is_picked.sum() < count or count < 8:
            break
        picks = np.flatnonzero(cells.is_picked)
        two = picks[nearest_rows(xyz[None], xyz[None, picks], 2)[0]]
        heirs = np.where(two[:, 0] == cells.owners[: len(xyz)], two[:, 1], two[:, 0])
        losses = removal_costs(cells, heirs)
        free = np.setdiff1d(picks, cover) if PIN else picks
        random = np.random.default_rng(turn)
        bar = np.quantile(losses[free], EXCHANGED * (1 - turn / (EXCHANGES + 1)))
        order = random.permutation(free)
        order = order[np.argsort(losses[order] > bar, kind="stable")]
        gone = independent(order, cells.owners, heirs, count)
        cells.clear()
        add_picks(cells, random.permutation(picks[~gone[picks]]), count, False)
        refit(cells, picks[gone[picks]], bar, TRIES, turn)
        _mend(cells, count, turn + 1)
        if (cost := cells.costs.sum()) < least:
            best, least = cells.is_picked.copy(), cost
    if best.sum() < count:
        for places, only_harmless in ((even, True), (np.arange(len(xyz)), True), (even, False)):
            add_picks(cells, places, count - np.count_nonzero(cells.is_picked), only_harmless)
        best = cells.is_picked
    return rows[np.flatnonzero(best)].astype(np.int64)


def _mend(cells, count, turn):
    bar = np.inf
    for step in range(200):
        room = count - np.count_nonzero(cells.is_picked)
        misled = np.flatnonzero((cells.costs > 0) & (cells.gaps > 0))
        if not room or not len(misled):
            return
        keys = cells.owners[misled].astype(np.int64) << 32 | cells.classes[misled]
        order = np.argsort(keys, kind="stable")
        misled, keys = misled[order], keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        costs = np.add.reduceat(cells.costs[misled], starts, dtype=np.float64)
        heaviest = np.argsort(-costs, kind="stable")
        bar = DECAY * min(
            bar, costs[heaviest[0]], costs[heaviest[min(room // PART, len(costs) // PART)]] / DECAY
        )
        heaviest = heaviest[costs[heaviest] > bar]
        groups = np.column_stack([starts, np.append(starts[1:], len(misled))])[heaviest]
        caution = CAUTION if bar > 0.2 * costs.min() else 0.0
        mend(cells, groups, misled, bar, TRIES if turn else FIRST, caution, room, 1000 * turn + step)
