"""Kernels that choose points whose classes, carried to their nearest neighbours, are right.

This is the condensed nearest neighbour problem, under a budget. A point is *misled* when its
nearest pick has another class. It then costs the weights of both classes, as it lowers both IoUs.
Points are numbered by their *place* in a tree, whose boxes find the few that a new pick would take.
"""

from typing import Any, NamedTuple

import numpy as np

from pcpipe.ops.cpu.lanes import (
    WIDTH,
    append_set,
    bits,
    first_bit,
    highest,
    load,
    maximum,
    minimum,
    splat,
    store,
    where,
)
from pcpipe.ops.cpu.tree import Tree, build_tree, point_at, to_boxes, to_points
from pcpipe.ops.jit import as_kernel_input, inlined, kernel

NEARBY = 8  # A candidate lies at most this many places from the misled point that suggested it.


class Cells(NamedTuple):
    """The Voronoi cells of the picks so far. Arrays are by place, and padded like the tree's."""

    tree: Tree
    classes: np.ndarray
    weights: np.ndarray
    """The weight of each point's class. Ignored points have none."""
    owners: np.ndarray
    """Each point's nearest pick."""
    gaps: np.ndarray
    """The squared distance to it."""
    costs: np.ndarray
    is_picked: np.ndarray
    reach: np.ndarray
    """For each slot of the tree, the widest gap in its box."""
    pending: np.ndarray
    """Working memory: the nodes that a walk has yet to visit."""
    blocks: np.ndarray
    """Working memory: the blocks that it found."""
    candidates: np.ndarray
    """Working memory: the places that a pick may move to."""
    sums: np.ndarray
    """Working memory: two vectors to add up."""

    @classmethod
    def of(cls, xyz: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> "Cells":
        """Index a finite cloud, of which nothing is picked yet. `classes` [N] index `weights`."""
        tree = build_tree(as_kernel_input(xyz, np.float32), 1, 1, WIDTH)
        size, rows = len(tree.rows), tree.rows[: tree.size]
        cells = cls(
            tree,
            classes=np.zeros(size, np.int32),
            weights=np.zeros(size, np.float32),
            owners=np.zeros(size, np.int32),
            gaps=np.zeros(size, np.float32),
            costs=np.zeros(size, np.float32),
            is_picked=np.zeros(size, np.bool_),
            reach=np.zeros(tree.slots[0] + 1, np.float32),
            pending=np.empty(len(tree.slots), np.int64),
            blocks=np.empty(len(tree.points), np.int64),
            candidates=np.empty(size + WIDTH, np.int32),
            sums=np.empty(2 * WIDTH, np.float32),
        )
        cells.classes[: tree.size] = classes.take(rows)
        cells.weights[: tree.size] = weights.take(cells.classes[: tree.size])
        cells.clear()
        return cells

    @property
    def picks(self) -> np.ndarray:
        return np.flatnonzero(self.is_picked)

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.is_picked))

    @property
    def cost(self) -> float:
        return float(self.costs.sum(dtype=np.float64))

    def clear(self) -> None:
        """Forget every pick."""
        self.is_picked[:] = False
        self.gaps[: self.tree.size] = self.reach[self.tree.slots] = np.inf


@kernel
def add_picks(cells: Cells, places: np.ndarray, room: int, only_harmless: bool) -> None:
    """Pick up to `room` of `places` in turn, if asked only those that mislead no point."""
    for place in places:
        if room and not cells.is_picked[place]:
            found = _find_blocks(cells, place)
            if not only_harmless or _effect(cells, place, found)[1] == 0:
                _pick(cells, place, found)
                room -= 1


@kernel
def mend(
    cells: Cells,
    groups: np.ndarray,
    misled: np.ndarray,
    bar: float,
    caution: float,
    tries: int,
    room: int,
    seed: int,
) -> None:
    """Give each group of misled points the best of a few candidates, if it gains over `bar`.

    Args:
        groups: [G, 2] the start and stop of each in `misled`.
        caution: how much a newly misled point counts against a candidate, from 0 to 1.
        room: the most picks to make.
    """
    state = np.uint64(seed)
    for group in range(len(groups)):
        start, stop = groups[group, 0], groups[group, 1]
        best, best_gain = -1, bar
        for attempt in range(min(tries, 4 * (stop - start))):
            state, drawn = _draw(state, stop - start)
            point = misled[start + drawn]
            if cells.costs[point] == 0:  # A pick for another group has mended it.
                continue
            # The best pick is often a point that is right, farther from the other class.
            state, step = _draw(state, 2 * NEARBY + 1)
            place = point + step - NEARBY
            if attempt % 2 == 0 or not 0 <= place < cells.tree.size:
                place = point
            if cells.classes[place] != cells.classes[point] or cells.is_picked[place]:
                place = point
            if cells.gaps[place] > 0:
                mended, harmed = _effect(cells, place, _find_blocks(cells, place))
                if mended - caution * harmed > best_gain:
                    best, best_gain = place, mended - caution * harmed
        if best >= 0:
            _pick(cells, best, _find_blocks(cells, best))
            room -= 1
            if not room:
                return


@kernel
def refit(cells: Cells, picks: np.ndarray, bar: float, tries: int, seed: int) -> None:
    """Put back each of `picks` or a better point of its class nearby, if that gains over `bar`."""
    state = np.uint64(seed)
    for pick in picks:
        if cells.is_picked[pick]:
            continue
        found = _find_blocks(cells, pick)
        mended, harmed = _effect(cells, pick, found)
        best, best_gain = pick, mended - harmed
        query, size = point_at(cells.tree.points, pick), 0
        for block in cells.blocks[:found]:
            is_taken = bits(to_points(cells.tree.points, block, query) < load(cells.gaps, block))
            is_alike = bits(load(cells.classes, block) == splat(cells.classes[pick]))
            size = append_set(cells.candidates, size, block * WIDTH, is_taken & is_alike)
        for attempt in range(min(tries, size)):
            state, drawn = _draw(state, size - attempt)
            place = cells.candidates[drawn]
            cells.candidates[drawn] = cells.candidates[size - attempt - 1]
            mended, harmed = _effect(cells, place, _find_blocks(cells, place))
            if mended - harmed >= best_gain:
                best, best_gain = place, mended - harmed
        if best_gain > bar:
            _pick(cells, best, _find_blocks(cells, best))


@inlined
def _draw(state: np.uint64, below: int) -> tuple[np.uint64, Any]:
    """One step of a linear congruential generator, and a whole number from its high bits."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(state >> np.uint64(33)) % below


@inlined
def _find_blocks(cells: Cells, place: int) -> int:
    """List the blocks in which a pick at `place` may take points, and return their number."""
    tree, pending = cells.tree, cells.pending
    query, nodes = point_at(tree.points, place), len(tree.first_child)
    pending[0], waiting, found = 0, 1, 0
    while waiting:
        waiting -= 1
        node = pending[waiting]
        reached = bits(to_boxes(tree.boxes, node, query) < load(cells.reach, node))
        while reached:
            child = tree.first_child[node] + first_bit(reached)
            if child < nodes:
                pending[waiting] = child
                waiting += 1
            else:
                cells.blocks[found] = child - nodes
                found += 1
            reached &= reached - 1
    return found


@inlined
def _new_costs(cells: Cells, place: int, block: int) -> Any:
    """What the points of a block would cost, were `place` their nearest pick."""
    zero, weights = splat(np.float32(0)), load(cells.weights, block)
    costs = where(zero < weights, weights + splat(cells.weights[place]), zero)
    return where(load(cells.classes, block) == splat(cells.classes[place]), zero, costs)


@inlined
def _effect(cells: Cells, place: int, found: int) -> tuple[float, float]:
    """By how much a pick at `place` would lower some costs, and raise others."""
    query, zero = point_at(cells.tree.points, place), splat(np.float32(0))
    lowered = raised = zero
    for block in cells.blocks[:found]:
        is_taken = to_points(cells.tree.points, block, query) < load(cells.gaps, block)
        change = where(is_taken, _new_costs(cells, place, block) - load(cells.costs, block), zero)
        lowered, raised = lowered - minimum(change, zero), raised + maximum(change, zero)
    store(cells.sums, 0, lowered)
    store(cells.sums, 1, raised)
    mended = harmed = 0.0
    for lane in range(WIDTH):
        mended, harmed = mended + cells.sums[lane], harmed + cells.sums[WIDTH + lane]
    return mended, harmed


@inlined
def _pick(cells: Cells, place: int, found: int) -> None:
    """Give `place` the points that are nearer to it, and narrow the reach of their boxes."""
    tree = cells.tree
    query, nodes = point_at(tree.points, place), len(tree.first_child)
    cells.is_picked[place] = True
    for block in cells.blocks[:found]:
        distances, gaps = to_points(tree.points, block, query), load(cells.gaps, block)
        is_taken = distances < gaps
        if not bits(is_taken):
            continue
        costs = where(is_taken, _new_costs(cells, place, block), load(cells.costs, block))
        store(cells.costs, block, costs)
        store(
            cells.owners, block, where(is_taken, splat(np.int32(place)), load(cells.owners, block))
        )
        store(cells.gaps, block, minimum(distances, gaps))
        slot, widest = tree.slots[nodes + block], highest(minimum(distances, gaps))
        while widest < cells.reach[slot] and slot != tree.slots[0]:
            cells.reach[slot] = widest
            slot, widest = tree.slots[slot // WIDTH], highest(load(cells.reach, slot // WIDTH))


@kernel
def removal_costs(cells: Cells, heirs: np.ndarray) -> np.ndarray:
    """By place, what losing each pick would cost, given each point's *heir*, its next nearest."""
    losses = np.zeros(len(heirs))
    for point, heir in enumerate(heirs):
        is_misled = cells.weights[point] > 0 and cells.classes[heir] != cells.classes[point]
        cost = cells.weights[point] + cells.weights[heir] if is_misled else np.float32(0)
        losses[cells.owners[point]] += cost - cells.costs[point]
    return losses


@kernel
def independent(order: np.ndarray, owners: np.ndarray, heirs: np.ndarray) -> np.ndarray:
    """A mask of picks, taken greedily in `order`, of which none is heir to another's points."""
    # The points of each cell are chained, so that its heirs can be listed.
    heads, links = np.full(len(heirs), -1, np.int32), np.empty(len(heirs), np.int32)
    for place in range(len(heirs)):
        links[place], heads[owners[place]] = heads[owners[place]], place
    is_gone, is_needed = np.zeros(len(heirs), np.bool_), np.zeros(len(heirs), np.bool_)
    for pick in order:
        point = heads[pick]
        while point >= 0 and not is_gone[heirs[point]]:
            point = links[point]
        if point < 0 and not is_needed[pick]:
            is_gone[pick], point = True, heads[pick]
            while point >= 0:
                is_needed[heirs[point]], point = True, links[point]
    return is_gone
