"""`frames` for tensors, which stay on their device."""

import torch
from torch import Tensor

from pcpipe.ops.frames import FAR_SIDES, FAR_UNITS, PROBES, STRAY_SPREADS


def localised(clouds: Tensor) -> Tensor:
    """The float32 coordinates that `frames.as_float32` gives `clouds` [B, N, D], D >= 3."""
    if _is_narrow(clouds) or not clouds.numel():
        return clouds.float()
    clouds = clouds.double()
    if clouds.shape[2] > 3:
        highest = clouds.where(clouds.isfinite(), -torch.inf).amax(dim=1, keepdim=True)
        return (clouds - highest.nan_to_num(neginf=0)).float()
    finite = clouds.isfinite().all(dim=2, keepdim=True)
    low = clouds.where(finite, torch.inf).amin(dim=1, keepdim=True)
    high = clouds.where(finite, -torch.inf).amax(dim=1, keepdim=True)
    sides, middle = high - low, (low + high) / 2
    is_own = (sides > 0) & (torch.arange(3, device=clouds.device) < 2)
    detail = sides.where(is_own, sides.amax(dim=2, keepdim=True))
    is_far = middle.abs() > torch.minimum(FAR_SIDES * detail, sides.clamp(min=FAR_UNITS))
    origins = middle.where(is_far.any(dim=2, keepdim=True), 0)
    return (clouds - _following_the_bulk(clouds, origins)).float()


def localised_pair(queries: Tensor, clouds: Tensor) -> tuple[Tensor, Tensor]:
    """Both as float32, in one frame. Wider types are first centred on their cloud's median."""
    if _is_narrow(clouds) or not clouds.numel():
        return queries.float(), clouds.float()
    probes = clouds[:, :: max(1, clouds.shape[1] // PROBES)].double()
    origins = _lower_median(probes).nan_to_num(0, 0, 0)
    return (queries - origins).float(), (clouds - origins).float()


def _is_narrow(clouds: Tensor) -> bool:
    return clouds.is_floating_point() and clouds.itemsize <= 4


def _following_the_bulk(clouds: Tensor, origins: Tensor) -> Tensor:
    """Move each origin to the median of evenly spaced rows, if it lies far from most of them."""
    size = clouds.shape[1]
    count = min(size, PROBES)
    probes = clouds[:, torch.arange(count, device=clouds.device) * size // count]
    is_real = probes.isfinite().all(dim=2, keepdim=True) & (probes != 0).any(dim=2, keepdim=True)
    probes = probes.where(is_real, torch.nan)
    median = _lower_median(probes)
    spreads, gaps = _lower_median((probes - median).abs()), (median - origins).abs()
    spread, gap = (each.amax(dim=2, keepdim=True) for each in (spreads, gaps))
    flat_spread, flat_gap = (each[..., :2].amax(dim=2, keepdim=True) for each in (spreads, gaps))
    is_astray = gap > (FAR_SIDES * spread).clamp(min=FAR_UNITS)
    is_astray |= (flat_spread > 0) & (flat_gap > STRAY_SPREADS * flat_spread)
    return median.where(is_astray, origins)


def _lower_median(values: Tensor) -> Tensor:
    """The median of the rows that are not NaN. `nanmedian` is not deterministic on CUDA."""
    middle = ((~values.isnan()).sum(dim=1, keepdim=True) - 1).clamp(min=0) // 2
    return values.sort(dim=1).values.gather(1, middle)


def normalised(clouds: Tensor) -> Tensor:
    """Centre finite `clouds` [B, N, 3] and scale each into the unit ball."""
    centred = clouds - clouds.mean(dim=1, keepdim=True, dtype=torch.float64)
    radii = torch.linalg.vector_norm(centred, dim=2, keepdim=True).amax(dim=1, keepdim=True)
    return (centred / radii.where(radii > 0, 1)).float()
