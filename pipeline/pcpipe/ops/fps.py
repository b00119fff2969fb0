"""Farthest point sampling of tensors."""

import torch
from torch import Tensor

from pcpipe.errors import TooFewPoints, UsageError
from pcpipe.ops.backends import as_array, as_points, backend, operator
from pcpipe.ops.cpu import fps as cpu_fps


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
    """Pick `count` distinct rows of `clouds` [B, N, 3]: those `given` [B, K], then the farthest.

    Repeats in `given` are dropped, non-finite rows are skipped, and the lowest row wins a tie.
    `weights` [B, N], finite and not negative, multiply the points' squared distances.
    `known_finite` vouches for the clouds and the given rows, so that no check waits for a GPU.
    """
    clouds, chosen = as_points(clouds), backend(clouds)
    if given is not None and (given.ndim != 2 or len(given) != len(clouds)):
        raise UsageError(f"given rows must have shape [{len(clouds)}, K], not {list(given.shape)}")
    if chosen == "numba":
        start = None if given is None else as_array(given)
        factors = None if weights is None else as_array(weights.cpu().double())
        rows, _ = cpu_fps.farthest_points(as_array(clouds), count, start, weights=factors)
        return torch.from_numpy(rows)
    if count > clouds.shape[1]:
        raise TooFewPoints(count, clouds.shape[1])
    if not (count and len(clouds)):
        return clouds.new_empty((len(clouds), count), dtype=torch.int64)
    given = None if given is None else given.to(clouds.device, torch.int64)
    if given is not None and not known_finite:
        _check_given(clouds, given)
    if chosen == "reference" or weights is not None:
        return farthest_points_reference(clouds, count, given, weights)
    picks = _with_triton(clouds, count, given)
    if not known_finite:  # After the launch, so that the host's share overlaps the kernel.
        _finite_rows(clouds, count)
    return picks


def _with_triton(clouds: Tensor, count: int, given: Tensor | None) -> Tensor:
    from pcpipe.ops.gpu import fps as gpu_fps
    from pcpipe.ops.gpu import fps_scans as gpu_fps_scans

    batch, size, _ = clouds.shape
    picks = clouds.new_empty((batch, count), dtype=torch.int64)
    given = picks[:, :0] if given is None else gpu_fps.without_repeats(given, size)
    sample = gpu_fps.sample_objects if size <= gpu_fps.MOST_POINTS else gpu_fps_scans.sample_scans
    sample(clouds, given, picks)
    return picks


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
    clouds: Tensor, count: int, given: Tensor | None = None, weights: Tensor | None = None
) -> Tensor:
    finite = _finite_rows(clouds, count)
    clouds = clouds.float().where(finite[..., None], 0)
    batch = torch.arange(len(clouds), device=clouds.device)
    gaps = torch.where(finite, torch.inf, -1.0)  # Negative marks a row that cannot be picked.
    picks = torch.empty(len(clouds), count, dtype=torch.int64, device=clouds.device)
    for step in range(count):
        is_plain = weights is None or step == 0  # The first finite row starts, whatever it weighs.
        pick = (gaps if is_plain else (gaps * weights.float()).where(gaps >= 0, -1)).argmax(dim=1)
        if given is not None and step < given.shape[1]:
            has_unused, first_unused = (gaps.gather(1, given) >= 0).max(dim=1)
            pick = given[batch, first_unused].where(has_unused, pick)
        picks[:, step] = pick
        dx, dy, dz = (clouds - clouds[batch, pick, None]).unbind(dim=2)
        gaps = gaps.minimum(dx * dx + dy * dy + dz * dz)
        gaps[batch, pick] = -1
    return picks
