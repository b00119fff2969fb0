"""The spatial index behind the Triton kernels: a balanced k-d tree's leaves, and their boxes.

It divides points by count rather than by space, so outliers and dense clusters cost nothing more.
Every shape is known in advance, so building it never waits for the device.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pcpipe.ops.gpu.common import LAST

WAYS = 4  # Each sort cuts a cell into this many, across its longest side.


class Boxes(NamedTuple):
    low: Tensor
    """[B, 3, L]. An empty box reaches from infinity to minus infinity."""
    high: Tensor
    first_row: Tensor
    """[B, L] int32, the lowest row inside."""

    def padded(self, count: int) -> "Boxes":
        """Append empty boxes until there are `count`."""
        extra, fills = count - self.low.shape[2], (torch.inf, -torch.inf, LAST.value)
        return Boxes(*(_padded(part, extra, fill) for part, fill in zip(self, fills, strict=True)))

    def merged(self, together: int) -> "Boxes":
        """A box around each run of `together`."""
        low, high, first_row = (part.unflatten(-1, (-1, together)) for part in self)
        return Boxes(low.amin(dim=3), high.amax(dim=3), first_row.amin(dim=2))


class Leaves(NamedTuple):
    points: Tensor
    """[B, 3, L * leaf size]. Holes and padding are at infinity."""
    rows: Tensor
    """[B, L * leaf size] int32, or `LAST` for holes and padding."""
    boxes: Boxes


def build_leaves(clouds: Tensor, leaf_size: int, sort: bool = True) -> Leaves:
    """Index float32 `clouds` [B, N, 3]. Without `sort` the boxes are loose."""
    batch, size, _ = clouds.shape
    finite = clouds.isfinite().all(dim=2, keepdim=True)
    planes = _padded(clouds.where(finite, torch.inf).mT, 1, torch.inf)  # Row N pads the cells.
    rows = torch.arange(size, device=clouds.device).expand(batch, -1)

    def in_cells(rows: Tensor, span: int) -> tuple[Tensor, Tensor]:
        # Holes sort last, so only padding is ever cut off.
        rows = _padded(rows, -(-size // span) * span - rows.shape[1], size)
        return rows, planes.gather(2, rows[:, None].expand(-1, 3, -1))

    spans = [leaf_size]
    while sort and spans[-1] < size:
        spans.append(min(spans[-1] * WAYS, size))
    for span in reversed(spans[1:]):
        rows, points = in_cells(rows, span)
        cells = points.unflatten(2, (-1, span))
        sides = _hide_holes(cells).amax(dim=3, keepdim=True) - cells.amin(dim=3, keepdim=True)
        along = cells.take_along_dim(sides.argmax(dim=1, keepdim=True), dim=1)[:, 0]
        order = along.argsort(dim=2, stable=True)
        rows = rows.unflatten(1, (-1, span)).gather(2, order).flatten(1)

    rows, points = in_cells(rows, leaf_size)
    rows = rows.int().where(points[:, 0] < torch.inf, LAST.value).contiguous()
    return Leaves(points, rows, Boxes(points, _hide_holes(points), rows).merged(leaf_size))


def _hide_holes(points: Tensor) -> Tensor:
    """Move holes to minus infinity, so that a maximum ignores them."""
    return points.where(points < torch.inf, -torch.inf)


def _padded(values: Tensor, extra: int, fill: float) -> Tensor:
    return functional.pad(values, (0, extra), value=fill).contiguous()
