"""The points that could be picked next, and FPS among them alone.

Every point that ranks above some *bar* is listed. Scores only fall, so for as long as the best of
the list clears the bar it is the best of the cloud, and the rest of the cloud can wait.
"""

from typing import Any, NamedTuple

import numpy as np

from pcpipe.ops.cpu.gaps import (
    GROUP,
    GROUP_SIZE,
    Gaps,
    best_in_group,
    catch_up,
    may_reach,
    scores,
)
from pcpipe.ops.cpu.lanes import (
    WIDTH,
    aligned_floats,
    append_set,
    bits,
    first_bit,
    highest,
    load,
    lowest,
    maximum,
    minimum,
    splat,
    store,
    where,
)
from pcpipe.ops.cpu.morton import NO_ROW
from pcpipe.ops.cpu.tree import Tree, coordinates, point_at, put_point, to_points
from pcpipe.ops.jit import helper, inlined

CAPACITY = 256

Rank = tuple[np.float32, int | np.int64]
"""A score and a row. The higher score wins and then, as in a plain argmax, the lower row."""


class Shortlist(NamedTuple):
    """Copies of the listed points, in blocks like those of a tree."""

    points: np.ndarray
    rows: np.ndarray
    gaps: np.ndarray
    weights: np.ndarray | None
    places: np.ndarray
    """Where each is in the tree. There is room for one leaf too many."""
    is_in_row_order: bool


@helper
def open_shortlist(tree: Tree, gaps: Gaps) -> Shortlist:
    memory = aligned_floats(6 * CAPACITY)
    return Shortlist(
        memory[: 3 * CAPACITY].reshape(-1, 3, WIDTH),
        memory[3 * CAPACITY : 4 * CAPACITY].view(np.int32),
        memory[4 * CAPACITY : 5 * CAPACITY],
        _room_for(gaps.weights, memory[5 * CAPACITY :]),
        np.empty(CAPACITY + (tree.leaf_blocks + 1) * WIDTH, np.int32),
        False,
    )


@helper
def _room_for(weights: np.ndarray | None, memory: np.ndarray) -> np.ndarray | None:
    if weights is None:
        return weights  # A literal None would make numba type the result as optional.
    memory[:] = 0
    return memory


@inlined
def _copy_weight(source: np.ndarray | None, place: Any, target: Any, i: int) -> None:
    if source is not None:
        target[i] = source[place]


@inlined
def draw_up(tree: Tree, gaps: Gaps, noted: int, bar: Rank, shortlist: Shortlist) -> Any:
    """List the points above `bar`, raising it if they are too many. Returns the size and bar."""
    places, size = shortlist.places, 0
    for vector in range(len(gaps.best) // WIDTH):
        best = load(gaps.best, vector)
        leaves = bits(splat(np.float32(0)) < best) & ~bits(best < splat(bar[0]))
        while leaves:
            leaf = vector * WIDTH + first_bit(leaves)
            leaves &= leaves - 1
            if may_reach(tree, gaps, leaf, noted, bar[0]):
                catch_up(tree, gaps, leaf, noted)
            if gaps.best[leaf] >= bar[0]:
                size = _list_leaf(tree, gaps, leaf, bar, places, size)
            while size > CAPACITY:
                size, bar = _halve(tree, gaps, places, size)

    for i in range(size):
        place = np.uint32(places[i])
        put_point(shortlist.points, i, coordinates(tree.points, places[i]))
        shortlist.rows[i], shortlist.gaps[i] = tree.rows[place], gaps.of_points[place]
        _copy_weight(gaps.weights, place, shortlist.weights, i)
    for i in range(size, -(-size // GROUP_SIZE) * GROUP_SIZE):
        put_point(shortlist.points, i, (np.float32(0), np.float32(0), np.float32(0)))
        shortlist.rows[np.uint64(i)], shortlist.gaps[np.uint64(i)] = NO_ROW, 0
    return size, bar


@inlined
def _list_leaf(tree: Tree, gaps: Gaps, leaf: int, bar: Rank, places: np.ndarray, size: int) -> int:
    for block in range(leaf * tree.leaf_blocks, (leaf + 1) * tree.leaf_blocks):
        here = scores(load(gaps.of_points, block), gaps.weights, block)
        above = bits(splat(bar[0]) < here)
        if bar[1]:  # Most bars have row 0, which no tied point can beat.
            is_lower = load(tree.rows, block) < splat(np.int32(bar[1]))
            above |= bits(here == splat(bar[0])) & bits(is_lower)
        size = append_set(places, size, block * WIDTH, above)
    return size


@inlined
def _halve(tree: Tree, gaps: Gaps, places: np.ndarray, size: int) -> Any:
    """Raise the bar to the median of three entries, which drops some of the list but never all."""
    a, b = _rank(tree, gaps, places[size // 6]), _rank(tree, gaps, places[size // 2])
    c = _rank(tree, gaps, places[size - size // 6])
    bar = a if _beats(b, a) == _beats(a, c) else c
    if _beats(a, b) == _beats(b, c):
        bar = b
    kept = 0
    for i in range(size):
        place = places[np.uint64(kept)] = places[i]
        kept += _beats(_rank(tree, gaps, place), bar)
    return kept, bar


@inlined
def _rank(tree: Tree, gaps: Gaps, place: int) -> Rank:
    at = np.uint32(place)
    return _score(gaps.of_points[at], gaps.weights, at), np.int64(tree.rows[at])


@inlined
def _score(gap: np.float32, weights: np.ndarray | None, place: Any) -> np.float32:
    if weights is None:
        return gap
    return gap * weights[place]


@inlined
def _beats(a: Rank, b: Rank) -> bool:
    return bool((a[0] > b[0]) | ((a[0] == b[0]) & (a[1] < b[1])))


@inlined
def pick_from(
    shortlist: Shortlist, size: int, bar: Rank, gaps: Gaps, picks: np.ndarray, made: int
) -> int:
    """Add to the `made` picks while the best of the list clears the bar. Returns their number."""
    blocks, far = -(-size // WIDTH), splat(np.float32(np.inf))
    pick = far, far, far
    while True:
        best = splat(np.float32(0))
        for block in range(0, blocks, GROUP):
            group = (
                _narrow(shortlist, block, pick),
                _narrow(shortlist, block + 1, pick),
                _narrow(shortlist, block + 2, pick),
                _narrow(shortlist, block + 3, pick),
            )
            best = maximum(best, best_in_group(group, shortlist.weights, block))
        score = highest(best)
        if made == len(picks) or score < bar[0] or score == 0:
            return made
        place = _lowest_row_with(shortlist, blocks, score)
        row = shortlist.rows[np.uint64(place)]
        if not _beats((score, row), bar):
            return made
        pick = point_at(shortlist.points, place)
        put_point(gaps.picks, made, coordinates(shortlist.points, place))
        picks[np.uint64(made)] = row
        made += 1


@inlined
def _narrow(shortlist: Shortlist, block: int, pick: Any) -> Any:
    """Update a block's gaps and return them. A block at a time fits AVX2's sixteen registers."""
    gaps = minimum(load(shortlist.gaps, block), to_points(shortlist.points, block, pick))
    store(shortlist.gaps, block, gaps)
    return gaps


@inlined
def _lowest_row_with(shortlist: Shortlist, blocks: int, score: np.float32) -> int:
    """The place of the lowest row with this score. Ties are rare, so they take a second pass."""
    place = seen = again = 0
    for block in range(0, blocks, GROUP):
        found = _lanes_with(shortlist.gaps, shortlist.weights, block, score)
        place = block * WIDTH + first_bit(found) if found else place
        if shortlist.is_in_row_order and found:
            return place
        again |= found if seen else found & found - 1
        seen |= found
    if again:
        lowest_rows = no_row = splat(NO_ROW)
        for block in range(blocks):
            is_tied = scores(load(shortlist.gaps, block), shortlist.weights, block) == splat(score)
            lowest_rows = minimum(lowest_rows, where(is_tied, load(shortlist.rows, block), no_row))
        row = lowest(lowest_rows)
        for block in range(0, blocks, GROUP):
            found = _lanes_with(shortlist.rows, None, block, row)
            place = block * WIDTH + first_bit(found) if found else place
    return place


@inlined
def _lanes_with(values: np.ndarray, weights: np.ndarray | None, block: int, value: Any) -> int:
    """A mask with a bit for each lane of a group whose weighted value is `value`."""
    found = 0
    for i in range(GROUP):
        found |= (
            bits(scores(load(values, block + i), weights, block + i) == splat(value)) << i * WIDTH
        )
    return found
