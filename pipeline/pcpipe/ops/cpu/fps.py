"""Exact farthest point sampling on the CPU."""

from collections.abc import Sequence

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.ops.cpu import exhaustive
from pcpipe.ops.cpu.gaps import Gaps, catch_up, leaf_blocks_for, measure, note_row, open_gaps
from pcpipe.ops.cpu.lanes import WIDTH, highest, load, maximum, overlap, splat
from pcpipe.ops.cpu.morton import UNSORTED
from pcpipe.ops.cpu.shortlist import Shortlist, draw_up, open_shortlist, pick_from
from pcpipe.ops.cpu.tree import Tree, build_tree
from pcpipe.ops.jit import as_kernel_input, helper, inlined, is_compiled, kernel

# A small job measures every point for every pick. That wins while the cloud fits the cache, and
# the passes cost less than sorting it and drawing up the first shortlists.
CACHED_POINTS = 50_000
SORT_PASSES = 64
SHORTLIST_COST = 200_000  # In points measured.

FEW_PICKS = 256
SHORTLIST_AIM = 100

# The tuned kernel takes ten seconds or more to compile. Until it has, a process may measure this
# many pairs of a point and a pick without it, which takes about half a second.
COLD_PAIRS = 500_000_000
_pairs_measured = 0

_NO_ROWS = as_kernel_input(np.empty((1, 0)), np.int64)
_NO_STOPS = np.empty(0, np.int64)
_NO_SPACINGS = np.empty(0)


def farthest_points(
    clouds: np.ndarray,
    count: int,
    given: np.ndarray | None = None,
    stops: Sequence[int] = (),
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Pick `count` distinct rows of each cloud: first those `given`, then the farthest points.

    Args:
        clouds: [B, N, D], D >= 3. Non-finite rows are skipped; each needs `count` finite ones.
        given: [B, K] finite rows to start from, less their repeats. Default: the first finite row.
        stops: ascending prefix lengths at which to measure the sample.
        weights: [B, N], finite and not negative. Each multiplies its point's squared distance.

    Returns:
        The rows, [B, count] int64, and for each stop the mean and the largest plain distance from
        the cloud to that prefix, [B, len(stops), 2].
    """
    picks, errors = np.empty((len(clouds), count), np.int64), np.empty((len(clouds), len(stops), 2))
    clouds = as_kernel_input(clouds, np.float32)
    weights = None if weights is None else scaled_weights(weights, clouds.shape[:2])
    if clouds.shape[2] > 3 or (len(stops) and _can_wait_to_compile(picks.size * clouds.shape[1])):
        are_exact = np.empty(len(clouds), bool)
        for b, cloud in enumerate(clouds):
            own = None if weights is None else weights[b]
            first = [] if given is None or not given.size else given[b].tolist()
            errors[b], are_exact[b] = exhaustive.sample(cloud, own, first, stops, picks[b])
        if are_exact.all() or clouds.shape[2] > 3:
            return picks, errors
    _sample_batch(
        clouds,
        None if weights is None else weights.ravel(),
        _NO_ROWS if given is None else as_kernel_input(given, np.int64),
        np.array(stops, np.int64) if len(stops) else _NO_STOPS,
        _NO_SPACINGS,
        picks,
        errors,
    )
    return picks, errors


def _can_wait_to_compile(pairs: int) -> bool:
    """Whether a job that measures its samples is still too small to be worth the tuned kernel.

    Callers that want only rows always get the tuned one, as they are often a loop's hot path.
    """
    global _pairs_measured
    _pairs_measured += pairs
    return _pairs_measured <= COLD_PAIRS and not is_compiled(_sample_batch)


def spaced_points(
    cloud: np.ndarray,
    spacings: Sequence[float],
    most: int | None = None,
    given: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """FPS of one `cloud` [N, 3], until every point is within a spacing of a pick.

    Picks are then farther apart than that spacing, except for the rows `given` [K] to start from.

    Returns:
        At most `most` rows; the length of the prefix that meets each of the descending
        `spacings`, [S]; and the mean and the largest distance from the cloud to it, [S, 2].
    """
    if not (len(spacings) and min(spacings) > 0 and list(spacings) == sorted(spacings)[::-1]):
        raise UsageError(f"spacings must be positive and descending, not {list(spacings)}")
    room = max(1, len(cloud) if most is None else min(most, len(cloud)))
    picks, errors = np.empty((1, room), np.int64), np.empty((1, len(spacings), 2))
    counts = np.full(len(spacings), room, np.int64)
    _sample_batch(
        as_kernel_input(cloud[None], np.float32),
        None,
        _NO_ROWS if given is None else as_kernel_input(given[None], np.int64),
        counts,
        np.array(spacings, np.float64),
        picks,
        errors,
    )
    return picks[0, : counts[-1]].copy(), counts, errors[0]


def scaled_weights(weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Check `weights` [B, N], and bring each cloud's below 1 so that no score overflows.

    The factor is a power of two, which changes no pick.
    """
    if weights.shape != shape:
        raise UsageError(f"weights must have shape {list(shape)}, not {list(weights.shape)}")
    if weights.dtype != np.float32:
        weights = weights.astype(np.float64, copy=False)
    heaviest = weights.max(axis=1, keepdims=True, initial=0)
    if not (np.isfinite(heaviest).all() and weights.min(initial=0) >= 0):
        raise UsageError("weights must be finite and not negative")
    factors = np.ldexp(1.0, -np.frexp(heaviest)[1].clip(min=-1000))
    return np.multiply(weights, factors, out=np.empty(shape, np.float32))


@kernel
def _sample_batch(
    clouds: np.ndarray,
    weights: np.ndarray | None,
    given: np.ndarray,
    stops: np.ndarray,
    spacings: np.ndarray,
    picks: np.ndarray,
    errors: np.ndarray,
) -> None:
    """With `spacings`, each stage ends at its own, and its stop is lowered to the picks made."""
    size, count, is_spaced = clouds.shape[1], picks.shape[1], len(spacings) > 0
    is_small = size <= CACHED_POINTS and size * (count - SORT_PASSES) <= SHORTLIST_COST
    leaf_blocks = leaf_blocks_for(size)
    for b in range(len(clouds)):
        cloud, rows = clouds[b], picks[b]
        grain = UNSORTED if is_small else _grain(cloud, count, leaf_blocks * WIDTH)
        tree = build_tree(cloud, 1 if is_spaced else count, leaf_blocks, grain)
        gaps, taken = open_gaps(tree, count, _of_cloud(weights, b, size)), np.zeros(size, np.bool_)
        chosen, made = _take_given(cloud, given[b if given.size else 0], taken, rows), 0
        for stage in range(len(stops) if is_spaced else len(stops) + 1):
            stop = min(stops[stage], count) if stage < len(stops) else count
            floor = np.float32((spacings[stage] * tree.scale) ** 2 if is_spaced else 0)
            made = _note_rows(tree, gaps, cloud, rows[: min(chosen, stop)], made)
            if made < stop:
                made = _take_farthest(tree, gaps, is_small, floor, rows[:stop], made)
            if is_spaced:
                stops[stage] = made
            elif made < stop:  # Only copies of picks and weightless points are left.
                for row in rows[:made]:
                    taken[row] = True
                chosen = _take_lowest(cloud, taken, rows, made)
                made = _note_rows(tree, gaps, cloud, rows[:stop], made)
            if stage < len(stops):
                _catch_up_all(tree, gaps, made)
                errors[b, stage, 0], errors[b, stage, 1] = measure(tree, gaps)


@helper
def _of_cloud(weights: np.ndarray | None, b: int, size: int) -> np.ndarray | None:
    if weights is None:
        return weights
    return weights[b * size : (b + 1) * size]


@inlined
def _note_rows(tree: Tree, gaps: Gaps, cloud: np.ndarray, picks: np.ndarray, made: int) -> int:
    """Note the `picks` that follow those `made`, and return how many are then made."""
    for step in range(made, len(picks)):
        note_row(tree, gaps, step, cloud, picks[step])
    return max(made, len(picks))


@helper
def _grain(cloud: np.ndarray, count: int, leaf_size: int) -> int:
    """How finely to sort: no finer than a leaf, or than about the points that share a pick."""
    is_sparse = len(cloud) > CACHED_POINTS and count <= FEW_PICKS
    if is_sparse and count * overlap(cloud, leaf_size) <= SORT_PASSES / 4:
        return UNSORTED  # A scanner's own order is often good enough.
    return max(leaf_size, 2 * len(cloud) // max(count, 1))


@inlined
def _take_given(cloud: np.ndarray, given: np.ndarray, taken: np.ndarray, picks: np.ndarray) -> int:
    """Begin `picks` with the given rows or else the first finite one, and return their number."""
    made = 0
    for row in given:
        if not (0 <= row < len(cloud) and _is_finite(cloud, row)):
            raise UsageError("a given row is outside the cloud, or is not finite")
        if made < len(picks) and not taken[row]:
            picks[made], taken[row] = row, True
            made += 1
    return made if made else _take_lowest(cloud, taken, picks[:1], 0)


@inlined
def _take_lowest(cloud: np.ndarray, taken: np.ndarray, picks: np.ndarray, made: int) -> int:
    """Fill `picks` with the lowest finite rows that are not taken."""
    row = 0
    for step in range(made, len(picks)):
        while taken[row] or not _is_finite(cloud, row):
            row += 1
        picks[step], taken[row] = row, True
    return len(picks)


@helper
def _take_farthest(
    tree: Tree, gaps: Gaps, is_small: bool, floor: np.float32, picks: np.ndarray, made: int
) -> int:
    """Go on until `picks` is full or no score is above `floor`. Returns how many are made."""
    if is_small:
        _catch_up_all(tree, gaps, made)
        everything = Shortlist(
            tree.points, tree.rows, gaps.of_points, gaps.weights, tree.rows[:0], True
        )
        made = pick_from(everything, tree.size, (floor, 0), gaps, picks, made)
        gaps.applied[:] = made
        return made

    # The bar is set a share below the best score, and the share steered by the list's length.
    shortlist, best, share = open_shortlist(tree, gaps), _best_score(gaps), 0.25
    while made < len(picks) and best > floor:
        wanted = max(np.float32(best * (1 - share)), floor)
        size, bar = draw_up(tree, gaps, made, (wanted, 0), shortlist)
        made = pick_from(shortlist, size, bar, gaps, picks, made)
        if bar[0] > wanted:
            share = max(1 - bar[0] / best, share / 8)
        share = min(max(share * 2 * SHORTLIST_AIM / (size + SHORTLIST_AIM), 1e-6), 0.75)
        best = min(bar[0], _best_score(gaps))
    return made


@helper
def _catch_up_all(tree: Tree, gaps: Gaps, made: int) -> None:
    for leaf in range(len(gaps.applied)):
        catch_up(tree, gaps, leaf, made)


@inlined
def _best_score(gaps: Gaps) -> np.float32:
    best = splat(np.float32(0))
    for vector in range(len(gaps.best) // WIDTH):
        best = maximum(best, load(gaps.best, vector))
    return highest(best)


@inlined
def _is_finite(cloud: np.ndarray, row: int) -> bool:
    return np.isfinite(cloud[row, 0]) & np.isfinite(cloud[row, 1]) & np.isfinite(cloud[row, 2])
