"""Exact farthest point sampling in Triton, of clouds too large for the registers.

Gaps lie in memory, in leaves that each know their widest. A pick visits only the leaves whose box
is nearer than that. Early picks reach most leaves, so each is a launch of one program per leaf.
Later ones reach a few, so one program per cloud makes them all, with the boxes in its registers.
With weights, the distance to a box counts at the leaf's least positive weight.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from pcpipe.ops.gpu.common import INFINITY_BITS, LAST, launch, load_planes, to_boxes, to_points
from pcpipe.ops.gpu.fps import narrowed, next_pick, scale_for, scaled, weighted, widest_of
from pcpipe.ops.gpu.leaves import build_leaves

LEAVES = 1024  # At most. Larger clouds have more tiles to a leaf, so no size compiles anew.
TILE = 1024  # Points that a program measures at once.
POINTS_PER_EARLY_PICK = 8192
SORT_ABOVE = 64  # With fewer late picks, sorting the cloud costs more than it saves.
WARPS = 8


def sample_scans(clouds: Tensor, weights: Tensor | None, given: Tensor, picks: Tensor) -> None:
    """Fill `picks` [B, M]. `given` [B, K] holds distinct rows, and then -1."""
    (batch, size, _), count = clouds.shape, picks.shape[1]
    early = min(count, size // POINTS_PER_EARLY_PICK)
    sort = count - early > SORT_ABOVE
    tile = TILE if sort else 4 * TILE
    tiles = triton.cdiv(size, tile * LEAVES)
    points, rows, boxes = build_leaves(clouds, tile * tiles, sort)
    leaves = boxes.low.shape[2]
    low, high, first_row = boxes.padded(LEAVES)
    largest = torch.maximum(-low, high).amax(dim=(1, 2)).abs()
    gaps, widest = (
        torch.full_like(some, INFINITY_BITS.value).where(some != LAST.value, -1)
        for some in (rows, first_row)
    )
    # Each leaf's widest gap and its row. A launch reads one copy while it writes the other.
    before = torch.stack([widest, first_row], dim=1)
    after = before.clone()
    lightest = None
    if weights is not None:
        weights = weights.gather(1, rows.long().clamp(max=size - 1))
        lightest = weights.new_ones(batch, LEAVES)
        lightest[:, :leaves] = weights.where(weights > 0, 1).view(batch, leaves, -1).amin(dim=2)
    shared = clouds, given, picks, points, rows, gaps, weights, lightest, low, high, largest
    sizes = size, given.shape[1], count, leaves, tiles
    options = {"LEAVES": LEAVES, "TILE": tile, "num_warps": WARPS}
    for step in range(early):
        launch(_sample, batch * leaves, *shared, before, after, *sizes, step, EARLY=True, **options)
        before, after = after, before
    if early < count:
        launch(_sample, batch, *shared, before, after, *sizes, early, EARLY=False, **options)


@triton.jit(do_not_specialize=["size", "given_count", "count", "leaves", "tiles", "first_step"])
def _sample(
    clouds: tl.tensor,
    given: tl.tensor,
    picks: tl.tensor,
    points: tl.tensor,
    rows: tl.tensor,
    gaps: tl.tensor,
    weights: tl.tensor,
    lightest: tl.tensor,
    lows: tl.tensor,
    highs: tl.tensor,
    largest: tl.tensor,
    before: tl.tensor,
    after: tl.tensor,
    size: tl.tensor,
    given_count: tl.tensor,
    count: tl.tensor,
    leaves: tl.tensor,
    tiles: tl.tensor,
    first_step: tl.tensor,
    EARLY: tl.constexpr,
    LEAVES: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    program = tl.program_id(0)
    b = (program // leaves if EARLY else program).to(tl.int64)
    cloud, given, picks = clouds + b * size * 3, given + b * given_count, picks + b * count
    stride = leaves.to(tl.int64) * tiles * TILE
    stored = points + b * 3 * stride, rows + b * stride, gaps + b * stride
    if weights is not None:
        weights += b * stride
    scale = scale_for(tl.load(largest + b))
    lanes = tl.arange(0, LEAVES)
    widest = tl.load(before + b * 2 * LEAVES + lanes)
    widest_rows = tl.load(before + (b * 2 + 1) * LEAVES + lanes)

    if EARLY:
        leaf = program % leaves
        pick, position, _ = next_pick(
            cloud, given, size, given_count, first_step, widest, widest_rows
        )
        tl.store(picks + first_step, pick, leaf == 0)
        gap, row = _visit(
            stored, weights, stride, leaf, tiles, scale, pick, scaled(position, scale), TILE
        )
        tl.store(after + b * 2 * LEAVES + leaf, gap)
        tl.store(after + (b * 2 + 1) * LEAVES + leaf, row)
    else:
        low = scaled(load_planes(lows + b * 3 * LEAVES + lanes, LEAVES), scale)
        high = scaled(load_planes(highs + b * 3 * LEAVES + lanes, LEAVES), scale)
        if weights is not None:
            factors = tl.load(lightest + b * LEAVES + lanes)
        for step in range(first_step, count):
            pick, position, is_given = next_pick(
                cloud, given, size, given_count, step, widest, widest_rows
            )
            tl.store(picks + step, pick)
            position = scaled(position, scale)
            bounds = to_boxes(low, high, position)
            if weights is not None:
                bounds = weighted(bounds, factors)
            # The pick's own leaf must mark it as taken, even if only copies of picks are left.
            # A farthest point is its leaf's widest; a given one is in a box at distance zero.
            reached = bounds < widest + is_given.to(tl.int32)
            pending = tl.where((reached | (widest_rows == pick)) & (lanes < leaves), lanes, LAST)
            leaf = tl.min(pending, 0)
            while leaf < LAST:
                gap, row = _visit(stored, weights, stride, leaf, tiles, scale, pick, position, TILE)
                widest = tl.where(lanes == leaf, gap, widest)
                widest_rows = tl.where(lanes == leaf, row, widest_rows)
                leaf = tl.min(tl.where(pending > leaf, pending, LAST), 0)
            tl.debug_barrier()  # The next pick may read a gap that another thread stored.


@triton.jit
def _visit(
    stored: tl.tuple,
    weights: tl.tensor,
    stride: tl.tensor,
    leaf: tl.tensor,
    tiles: tl.tensor,
    scale: tl.tensor,
    pick: tl.tensor,
    position: tl.tuple,
    TILE: tl.constexpr,
) -> tl.tuple:
    """Narrow the gaps of one leaf, and give its widest with that one's row."""
    all_points, all_rows, all_gaps = stored
    widest, widest_rows = tl.full([TILE], -1, tl.int32), tl.full([TILE], LAST, tl.int32)
    for tile in range(tiles):
        at = (leaf * tiles + tile).to(tl.int64) * TILE + tl.arange(0, TILE)
        points, rows = scaled(load_planes(all_points + at, stride), scale), tl.load(all_rows + at)
        distances = to_points(points, position)
        if weights is not None:
            distances = weighted(distances, tl.load(weights + at))
        gaps = narrowed(tl.load(all_gaps + at), distances, rows, pick)
        tl.store(all_gaps + at, gaps)
        is_wider = (gaps > widest) | ((gaps == widest) & (rows < widest_rows))
        widest, widest_rows = tl.maximum(gaps, widest), tl.where(is_wider, rows, widest_rows)
    return widest_of(widest, widest_rows)
