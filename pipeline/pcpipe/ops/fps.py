"""Farthest point sampling of tensors."""

from bisect import bisect_left

import torch
from torch import Tensor

from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.backends import as_array, as_points, backend, operator
from pcpipe.ops.cpu import fps as cpu_fps
from pcpipe.ops.frames import as_float32
from pcpipe.ops.tensor_frames import localised

FIRST_SPACED_PICKS = 256


@operator(
    "farthest_points",
    "(Tensor clouds, SymInt count, Tensor? given=None, Tensor? weights=None, "
    "*, bool known_finite=False)",
    lambda clouds, count, given=None, weights=None, known_finite=False: (clouds.shape[0], count),
)
def farthest_points(
    clouds: Tensor,
    count: int,
    given: Tensor | None = None,
    weights: Tensor | None = None,
    *,
    known_finite: bool = False,
) -> Tensor:
    """Pick `count` distinct rows of `clouds` [B, N, D]: those `given` [B, K], then the farthest.

    Repeats in `given` are dropped, non-finite rows are skipped, and the lowest row wins a tie.
    `weights` [B, N], finite and not negative, multiply the points' squared distances.
    `known_finite` vouches for all of these, so that no check waits for a GPU. There, a cloud with
    too few finite points then ends in arbitrary rows.
    """
    clouds, chosen = as_points(clouds), backend(clouds)
    if given is not None and (given.ndim != 2 or len(given) != len(clouds)):
        raise UsageError(f"given rows must have shape [{len(clouds)}, K], not {list(given.shape)}")
    if chosen == "numba":
        points = as_float32(as_array(clouds.float() if clouds.dtype == torch.bfloat16 else clouds))
        start = None if given is None else as_array(given)
        factors = None if weights is None else as_array(weights.double())
        return torch.from_numpy(cpu_fps.farthest_points(points, count, start, (), factors)[0])
    if count > clouds.shape[1]:
        raise TooFewPoints(count, clouds.shape[1])
    if not (count and len(clouds)):
        return clouds.new_empty((len(clouds), count), dtype=torch.int64)
    clouds = localised(clouds).contiguous()
    given = None if given is None else given.to(clouds.device, torch.int64)
    if given is not None and not known_finite:
        _check_given(clouds, given)
    if weights is not None:
        weights = _scaled_weights(weights.to(clouds.device), clouds.shape[:2], known_finite)
    if chosen == "triton" and clouds.shape[2] == 3:
        picks = _with_triton(clouds, count, given, weights)
    else:
        picks = farthest_points_reference(clouds, count, given, weights, known_finite=True)
    if not known_finite:  # After the launch, so that the host's share overlaps the kernel.
        _finite_rows(clouds, count)
    return picks


def spaced_points(cloud: Tensor, spacing: float, given: Tensor | None = None) -> Tensor:
    """The rows of `cpu.fps.spaced_points` for one `cloud` [N, 3], found on its own device.

    A kernel's count is fixed at its launch. So this takes ever more picks until the last is within
    `spacing` of the others, and then bisects, as each pick is no farther out than the one before.
    """
    cloud = localised(cloud[None])[0]
    size, count = int(_finite_rows(cloud[None], 1).sum()), FIRST_SPACED_PICKS
    given, reach = None if given is None else given[None], cloud.new_tensor(spacing**2)

    def is_covered(picks: int) -> bool:
        return bool(squared_lengths(cloud[rows[:picks]] - cloud[rows[picks]]).min() <= reach)

    while True:
        rows = farthest_points(cloud[None], min(count, size), given)[0]
        if len(rows) == size or is_covered(len(rows) - 1):
            return rows[: bisect_left(range(len(rows)), True, lo=1, key=is_covered)]
        count *= 4


def squared_lengths(offsets: Tensor) -> Tensor:
    """Of `offsets` [..., D]. Three axes are summed in the kernels' order, so that ties agree."""
    if offsets.shape[-1] != 3:
        return offsets.square().sum(dim=-1)
    dx, dy, dz = offsets.unbind(dim=-1)
    return dx * dx + dy * dy + dz * dz


def _with_triton(
    clouds: Tensor, count: int, given: Tensor | None, weights: Tensor | None
) -> Tensor:
    from pcpipe.ops.gpu import fps as gpu_fps
    from pcpipe.ops.gpu import fps_scans as gpu_fps_scans

    batch, size, _ = clouds.shape
    picks = clouds.new_empty((batch, count), dtype=torch.int64)
    given = picks[:, :0] if given is None else gpu_fps.without_repeats(given, size)
    fits = size <= gpu_fps.MOST_POINTS // (1 if weights is None else 2)  # Weights take registers.
    (gpu_fps.sample_objects if fits else gpu_fps_scans.sample_scans)(clouds, weights, given, picks)
    return picks


def _scaled_weights(weights: Tensor, shape: torch.Size, known_finite: bool) -> Tensor:
    """`cpu.fps.scaled_weights`, on the weights' device."""
    if weights.shape != shape:
        raise UsageError(f"weights must have shape {list(shape)}, not {list(weights.shape)}")
    if not (known_finite or (weights.isfinite() & (weights >= 0)).all()):
        raise UsageError("weights must be finite and not negative")
    weights = weights.detach() if weights.dtype == torch.float64 else weights.detach().float()
    heaviest = weights.amax(dim=1, keepdim=True)
    # A number over its own mantissa is a power of two. `abs` clears the sign of a negative zero.
    power = (heaviest / 2 / heaviest.frexp().mantissa).where(heaviest > 0, 1)
    return (weights / power / 2).abs().float().contiguous()


def _finite_rows(clouds: Tensor, needed: int) -> Tensor:
    finite = clouds.isfinite().all(dim=2)
    if len(clouds) and (fewest := int(finite.sum(dim=1).min())) < needed:
        raise TooFewPoints(needed, fewest)
    return finite


def _check_given(clouds: Tensor, given: Tensor) -> None:
    inside = given.clamp(0, clouds.shape[1] - 1)
    if not ((given == inside) & clouds.isfinite().all(dim=2).gather(1, inside)).all():
        raise UsageError("a given row is outside the cloud, or is not finite")


@torch.no_grad()
def farthest_points_reference(
    clouds: Tensor,
    count: int,
    given: Tensor | None = None,
    weights: Tensor | None = None,
    *,
    known_finite: bool = False,
) -> Tensor:
    finite = clouds.isfinite().all(dim=2) if known_finite else _finite_rows(clouds, count)
    clouds = clouds.float().where(finite[..., None], 0)
    batch = torch.arange(len(clouds), device=clouds.device)
    gaps = torch.where(finite, torch.inf, -1.0)  # Negative marks a row that cannot be picked.
    picks = torch.empty(len(clouds), count, dtype=torch.int64, device=clouds.device)
    for step in range(count):
        if weights is None or step == 0:  # The first finite row starts, whatever it weighs.
            pick = gaps.argmax(dim=1)
        else:
            pick = (gaps * weights.float()).where(gaps >= 0, -1).argmax(dim=1)
        if given is not None and step < given.shape[1]:
            has_unused, first_unused = (gaps.gather(1, given) >= 0).max(dim=1)
            pick = given[batch, first_unused].where(has_unused, pick)
        picks[:, step] = pick
        gaps = gaps.minimum(squared_lengths(clouds - clouds[batch, pick, None]))
        gaps[batch, pick] = -1
    return picks
