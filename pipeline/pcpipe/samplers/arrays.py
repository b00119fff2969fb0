"""Running a sampler on arrays as users hold them: dense or ragged, in any frame, with holes.

The layouts are handled here for tensors too, with the functions that numpy and torch share.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config.level import Level, Unit
from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.cpu.draws import random_rows
from pcpipe.ops.cpu.fps import farthest_points, spaced_points
from pcpipe.ops.frames import as_float32
from pcpipe.ops.public import Array, like, whole_numbers
from pcpipe.samplers.base import CloudBatch, Sampler
from pcpipe.samplers.builtin import FarthestPoints, Filter, RandomPoints
from pcpipe.samplers.run import run_sampler

Count = int | str | Level | Sequence[int] | Array

_HOST = np.empty(0)


class Options(NamedTuple):
    """The keyword arguments of `pcpipe.sample`."""

    start: Any = None
    weights: Any = None
    lengths: Any = None
    offsets: Any = None
    batch: Any = None
    pad: bool = False
    attributes: Mapping[str, Any] | None = None


NO_OPTIONS = Options()


class Clouds(NamedTuple):
    """What is known of each cloud. Each field is one array for a dense batch, or else a list."""

    points: Any
    starts: np.ndarray | None = None
    weights: Any = None
    attributes: Mapping[str, Any] | None = None


class Picker:
    """Chooses rows on the host. `samplers.tensors` has a subclass that stays on a GPU."""

    xp: Any = np

    def __init__(self, sampler: Sampler, seed: int) -> None:
        self.sampler, self.seed = sampler, seed

    def dense(self, clouds: Clouds, count: int, first: int = 0) -> Array:
        """[B, count] rows of a dense batch, whose first cloud has the position `first`."""
        points, starts, weights, _ = clouds
        # These two kernels skip holes themselves, which saves a pass over the points.
        if isinstance(self.sampler, FarthestPoints):
            given = None if starts is None else starts[:, None]
            return farthest_points(as_float32(points), count, given, weights=weights)[0]
        if isinstance(self.sampler, RandomPoints):
            return random_rows(points, count, self.seed, first)
        rows = self._run(clouds, [Level.of(count)] * len(points))
        return np.array(rows, np.int64).reshape(len(points), count)

    def ragged(self, clouds: Clouds, counts: list[int]) -> list[Array]:
        if not isinstance(self.sampler, FarthestPoints | RandomPoints):
            return self._run(clouds, list(map(Level.of, counts)))
        return [
            self.dense(_alone(clouds, i), count, i)[0] if count else np.empty(0, np.int64)
            for i, count in enumerate(counts)
        ]

    def spaced(self, clouds: Clouds, level: Level) -> list[Array]:
        if not isinstance(self.sampler, FarthestPoints | RandomPoints):
            return self._run(clouds, [level] * len(clouds.points))
        rows = []
        for i, cloud in enumerate(clouds.points):
            given = None if clouds.starts is None else clouds.starts[i : i + 1]
            rows.append(self.cover(cloud, float(level.amount), given))
        if isinstance(self.sampler, FarthestPoints) and clouds.weights is None:
            return rows
        return self.ragged(clouds, list(map(len, rows)))

    def cover(self, cloud: Array, spacing: float, given: np.ndarray | None) -> Array:
        """Plain FPS of one cloud, as far as a spacing."""
        return spaced_points(as_float32(cloud[None])[0], [spacing], given=given)[0]

    def _run(self, clouds: Clouds, levels: list[Level]) -> list[np.ndarray]:
        """Run the sampler on each cloud's finite points, for all clouds of a level at once."""
        finite, by_level = [], defaultdict(list)
        for i, (xyz, level) in enumerate(zip(clouds.points, levels, strict=True)):
            attributes = {name: values[i] for name, values in (clouds.attributes or {}).items()}
            finite.append(Cloud(xyz, attributes=attributes).finite())
            needed = level.count if level.unit == Unit.POINTS else 1
            if needed > len(finite[i].xyz):
                raise TooFewPoints(needed, len(finite[i].xyz))
            if needed:
                by_level[level].append(i)
        rows = [np.empty(0, np.int64) for _ in levels]
        for level, members in by_level.items():
            chosen = self._choose([finite[i] for i in members], level)
            for i, own in zip(members, chosen, strict=True):
                kept = finite[i].rows
                rows[i] = np.array(own if kept is None else kept[own], np.int64)
        return rows

    def _choose(self, clouds: list[Cloud], level: Level) -> list[np.ndarray]:
        sampler, is_spacing = self.sampler, level.is_spacing
        if isinstance(sampler, Filter):  # Batching would take longer than filtering a small cloud.
            if not is_spacing:
                return [sampler.thin(as_float32(c.xyz[None])[0], level.count) for c in clouds]
            spacing = float(level.amount)
            return [sampler.thin_to_spacing(CloudBatch.of([c]), spacing) for c in clouds]
        # Clouds share a batch only if they have one size and will keep one count.
        runs = groupby(clouds, id if is_spacing else lambda cloud: len(cloud.xyz))
        batches = [CloudBatch.of(list(run)) for _, run in runs]
        samples = run_sampler(sampler, batches, [level], self.seed, measure=False)
        return [own for (sample,) in samples for own in sample.rows]


def sample_array(points: Any, count: Count, sampler: Sampler, seed: int = 0) -> Any:
    """`pcpipe.sample` of arrays, without its options."""
    return sample_with(Picker(sampler, seed), points, count, NO_OPTIONS)


def sample_with(picker: Picker, points: Any, count: Count, options: Options) -> Any:
    """`pcpipe.sample` of an array or a list of them, which are of the kind that `picker` takes."""
    if options is NO_OPTIONS and type(count) is int and _is_plain_cloud(points):
        # The commonest call skips the layout, which would take longer than sampling a small cloud.
        return picker.dense(Clouds(points[None]), checked_count(count, len(points)))[0]
    layout = _Layout(points, options)
    clouds = _described(layout, points, options, picker)
    if isinstance(count, int | np.integer) and layout.is_dense and not options.pad:
        rows = picker.dense(clouds, checked_count(count, clouds.points.shape[1]))
        return rows[0] if points.ndim == 2 else rows

    xp, level = picker.xp, Level.parse(count) if isinstance(count, str | Level) else None
    if level and level.unit == Unit.METRES:
        if any(cloud.shape[1] > 3 for cloud in clouds.points):
            raise UsageError(f"a spacing such as {level} needs points of at most three dimensions")
        return layout.joined(picker.spaced(clouds, level), xp)
    sizes = _finite_sizes(clouds.points, xp)
    if level and level.unit == Unit.PERCENT:
        return layout.joined(picker.ragged(clouds, list(map(level.count_for, sizes))), xp)

    wanted = _one_each(level.count if level else count, "count", len(sizes)).tolist()
    for own, size in zip(wanted, sizes, strict=True):
        if own or not np.ndim(like(count, _HOST)):  # Only a count for each cloud may be zero.
            checked_count(own, own if options.pad and size else size)
    picks = picker.ragged(clouds, list(map(min, wanted, sizes)))
    for i, rows in enumerate(picks):
        if len(rows) < wanted[i]:
            picks[i] = rows[xp.arange(wanted[i], device=rows.device) % len(rows)]
    return layout.joined(picks, xp, width=count if isinstance(count, int) else 0)


class _Layout:
    """How the caller's array holds its clouds, and so how their rows are given back."""

    def __init__(self, points: Any, options: Options) -> None:
        named = [n for n in ("lengths", "offsets", "batch") if getattr(options, n) is not None]
        self.is_list = isinstance(points, list)
        self.is_dense = not (named or self.is_list)
        if len(named) > (0 if self.is_list else 1):
            raise UsageError("give only one of lengths, offsets, batch and a list of clouds")
        self.points = points
        self.lengths: list[int] | None = None
        self.offsets: list[int] | None = None
        if self.is_list:
            for cloud in points:
                _check_points(cloud, (2,), "each of a list of clouds must be numbers [N, D]")
        elif self.is_dense:
            _check_points(points, (2, 3), "points must be numbers of shape [N, D] or [B, N, D]")
        elif named == ["lengths"]:
            _check_points(points, (3,), "with lengths, points must be numbers [B, N, D]")
            self.lengths = _one_each(options.lengths, "lengths", len(points)).tolist()
            if not all(0 <= length <= points.shape[1] for length in self.lengths):
                raise UsageError(f"lengths must be from 0 to {points.shape[1]}, not {self.lengths}")
        else:
            _check_points(points, (2,), f"with {named[0]}, points must be numbers [N, D]")
            self.offsets = _boundaries(options, len(points))

    def split(self, values: Any) -> Any:
        """The points, or values that are laid out as they are, for each cloud."""
        if self.lengths is not None:
            return [own[:length] for own, length in zip(values, self.lengths, strict=True)]
        if self.offsets is not None:
            return [values[begin:end] for begin, end in pairwise(self.offsets)]
        return values[None] if self.is_dense and self.points.ndim == 2 else values

    def split_beside(self, values: Any, name: str, is_scalar: bool) -> Any:
        """`split` a user's `values`, once they are known to have an entry for each point."""
        if self.is_list and len(values) != len(self.points):
            raise UsageError(f"{name} must be a list with an entry for each cloud")
        parts = []
        pairs = zip(values, self.points, strict=True) if self.is_list else [(values, self.points)]
        for own, points in pairs:
            parts.append(like(own, points))
            shape, expected = tuple(parts[-1].shape), tuple(points.shape[:-1])
            if (shape if is_scalar else shape[: len(expected)]) != expected:
                raise UsageError(f"{name} must have shape {list(expected)}, not {list(shape)}")
        return parts if self.is_list else self.split(parts[0])

    def joined(self, picks: list[Array], xp: Any, width: int = 0) -> Any:
        """Each cloud's rows in the caller's form: a list, flat rows, or a table padded with -1."""
        if self.is_list:
            return picks
        on_device = {"dtype": xp.int64, "device": self.points.device}
        if self.offsets is not None:
            flat = [rows + first for rows, first in zip(picks, self.offsets, strict=False)]
            return xp.concatenate([xp.empty(0, **on_device), *flat])
        if self.points.ndim == 2:
            return picks[0]
        table = xp.full((len(picks), max(map(len, picks), default=width)), -1, **on_device)
        for line, rows in zip(table, picks, strict=True):
            line[: len(rows)] = rows
        return table


def _described(layout: _Layout, points: Any, options: Options, picker: Picker) -> Clouds:
    """Split the points and all that goes with them, and check that the sampler can take them."""
    clouds, sampler = layout.split(points), picker.sampler
    if not isinstance(sampler, FarthestPoints):
        if options.start is not None or options.weights is not None:
            raise UsageError("only the fps sampler takes a start or weights")
        for each in points if layout.is_list else [points]:
            if each.shape[-1] != 3 and not isinstance(sampler, RandomPoints):
                raise UsageError(f"this sampler takes x, y and z, not points {list(each.shape)}")
    starts = weights = attributes = None
    if isinstance(options.start, str):
        if options.start != "random":
            raise UsageError(f"start must be rows or 'random', not {options.start!r}")
        starts = np.zeros(len(clouds), np.int64)
        for i, size in enumerate(_finite_sizes(clouds, picker.xp)):
            cloud = like(clouds[i], _HOST)[None]
            starts[i] = random_rows(cloud, 1, picker.seed, i).item() if size else 0
    elif options.start is not None:
        starts = _one_each(options.start, "start", len(clouds))
    if options.weights is not None:
        weights = layout.split_beside(options.weights, "weights", is_scalar=True)
    if options.attributes:
        named = options.attributes.items()
        attributes = {name: layout.split_beside(own, name, is_scalar=False) for name, own in named}
    return Clouds(clouds, starts, weights, attributes)


def _alone(clouds: Clouds, i: int) -> Clouds:
    """One cloud as a dense batch."""
    points, starts, weights, _ = clouds
    return Clouds(
        points[i][None],
        None if starts is None else starts[i : i + 1],
        None if weights is None else weights[i][None],
    )


def _finite_sizes(clouds: Sequence[Array], xp: Any) -> list[int]:
    if xp is not np and len(clouds):  # One transfer, so that a GPU is waited for only once.
        return xp.stack([cloud.isfinite().all(dim=1).sum() for cloud in clouds]).tolist()
    masks = map(np.isfinite, clouds)
    return [len(mask) if mask.all() else int(mask.all(axis=1).sum()) for mask in masks]


def _boundaries(options: Options, total: int) -> list[int]:
    """Where each packed cloud begins, and then the total."""
    if options.offsets is None:
        batch = whole_numbers(options.batch, "batch", _HOST)
        if batch.shape != (total,) or (np.diff(batch, prepend=0) < 0).any():
            raise UsageError(f"batch must be {total} sorted cloud numbers, one for each point")
        return [0, *np.bincount(batch).cumsum().tolist()]
    offsets = whole_numbers(options.offsets, "offsets", _HOST).ravel().tolist()
    if offsets[:1] != [0]:  # Pointcept lists only the ends.
        offsets.insert(0, 0)
    if offsets[-1] != total or offsets != sorted(offsets):
        raise UsageError(f"offsets must rise to the number of points, {total}, not {offsets}")
    return offsets


def _one_each(values: Any, name: str, clouds: int) -> np.ndarray:
    numbers = whole_numbers(values, name, _HOST)
    if numbers.shape not in ((), (clouds,)):
        raise UsageError(f"{name} must be one number or {clouds}, not {list(numbers.shape)}")
    return np.full(clouds, numbers)


def _is_plain_cloud(points: Any) -> bool:
    return isinstance(points, np.ndarray) and points.shape[1:] == (3,) and points.dtype.kind == "f"


def _check_points(points: Array, dimensions: tuple[int, ...], rule: str) -> None:
    is_numbers = not isinstance(points, np.ndarray) or points.dtype.kind in "fiu"
    if not (is_numbers and points.ndim in dimensions and points.shape[-1]):
        raise UsageError(f"{rule}, not {points.dtype} {list(points.shape)}")


def checked_count(count: int | np.integer, present: int) -> int:
    if count < 1:
        raise UsageError(f"cannot take {count} points; ask for at least one")
    if count > present:
        raise TooFewPoints(count, present)
    return int(count)


def as_batch(points: np.ndarray) -> np.ndarray:
    """One cloud of x, y and z, or several, as [B, N, 3]."""
    _check_points(points, (2, 3), "points must be numbers of shape [N, 3] or [B, N, 3]")
    if points.shape[-1] != 3:
        raise UsageError(f"points must have shape [N, 3] or [B, N, 3], not {list(points.shape)}")
    return points[None] if points.ndim == 2 else points
