"""Neighbouring clouds of one shape, stacked so that kernels take them in one call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xxhash

from pcpipe.cloud import Cloud, Reject
from pcpipe.ops import frames

BATCH_POINTS = 1 << 17
MAX_COORDINATE = 1e30
SCAN_POINTS = 1 << 15


@dataclass(frozen=True)
class CloudBatch:
    """Finite clouds with the same size, dtypes, attributes and georeference."""

    clouds: list[Cloud]
    local: np.ndarray
    """[B, N, 3] float32 source coordinates, less `origins`."""
    origins: np.ndarray
    metres: np.ndarray
    """What scales each axis of `local` to give `points`."""

    @classmethod
    def of(cls, clouds: list[Cloud]) -> "CloudBatch":
        xyz = clouds[0].xyz[None] if len(clouds) == 1 else np.array([c.xyz for c in clouds])
        local, origins = frames.localise(xyz)
        georeference = clouds[0].georeference
        latitude = origins[0, 1] + local[0, :, 1].mean(dtype="f8") if georeference.geographic else 0
        return cls(clouds, local, origins, frames.metres_per_unit(georeference, latitude))

    @cached_property
    def points(self) -> np.ndarray:
        """The frame that distances are taken in: `local`, in metres if it is in degrees."""
        if not self.clouds[0].georeference.geographic:
            return self.local
        return (self.local * self.metres).astype(np.float32)

    @cached_property
    def balls(self) -> tuple[np.ndarray, np.ndarray]:
        """The centres and radii of `points`."""
        return frames.enclosing_balls(self.points)

    def within(self, centres: np.ndarray, radii: np.ndarray) -> "CloudBatch":
        """These samples in the balls of their full clouds, given in source coordinates."""
        batch = replace(self)
        vars(batch)["balls"] = (centres - self.origins) * self.metres, radii
        return batch

    def seeds(self, seed: int) -> list[int]:
        """Each cloud's own, so that its result does not depend on where it is processed."""
        return [seed_for(cloud, seed) for cloud in self.clouds]


def seed_for(cloud: Cloud, seed: int) -> int:
    return xxhash.xxh3_64_intdigest(cloud.id.encode(errors="surrogateescape"), seed)


def usable(
    items: Iterable[Cloud | Reject], keep_withheld: bool = False
) -> Iterator[Cloud | Reject]:
    """Drop non-finite and withheld points, and reject the clouds that cannot be sampled."""
    for item in items:
        if isinstance(item, Reject):
            yield item
            continue
        cloud = item.finite() if keep_withheld else item.usable()
        subject = "" if cloud.id == cloud.source else f"cloud {cloud.id} "
        if not len(cloud.xyz):
            cause = "no finite points" if item.withheld() is None else "only withheld points"
            yield Reject(cloud.source, f"{subject}has {cause}")
        elif (
            cloud.xyz.dtype == np.float64
            and max(cloud.xyz.max(), -cloud.xyz.min()) > MAX_COORDINATE
        ):
            yield Reject(cloud.source, f"{subject}has a coordinate beyond {MAX_COORDINATE:g}")
        else:
            yield cloud


def batched(
    items: Iterable[Cloud | Reject], rejects: list[Reject], most: int = 256
) -> Iterator[CloudBatch]:
    """Stack the usable clouds in order, `most` at a time, and add the others to `rejects`."""
    run: list[Cloud] = []
    run_kind = None
    for cloud in usable(items):
        if isinstance(cloud, Reject):
            rejects.append(cloud)
            continue
        attributes = [
            (name, values.dtype, values.shape) for name, values in cloud.attributes.items()
        ]
        kind = (len(cloud.xyz), cloud.xyz.dtype, cloud.georeference, attributes)
        if run and kind != run_kind:
            yield CloudBatch.of(run)
            run = []
        run.append(cloud)
        run_kind = kind
        is_full = len(run) == most or len(run) * len(cloud.xyz) >= BATCH_POINTS
        if is_full or cloud.georeference.geographic:  # Each has a metric frame of its own.
            yield CloudBatch.of(run)
            run = []
    if run:
        yield CloudBatch.of(run)


def kind_of(clouds: list[Cloud]) -> str:
    """Whether finite clouds are mostly `scans` of places or `objects`."""

    def is_scan(cloud: Cloud) -> bool:
        is_placed = bool(cloud.georeference.crs or cloud.georeference.scale)
        from_lidar = any(name.lower() == "intensity" for name in cloud.attributes)
        return is_placed or from_lidar or len(cloud.xyz) >= SCAN_POINTS

    return "scans" if 2 * sum(map(is_scan, clouds)) > len(clouds) else "objects"
