"""From a reader's clouds to batches of usable ones, which kernels take in one call."""

from collections.abc import Iterable, Iterator

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.samplers.base import BATCH_POINTS, CloudBatch
from pcpipe.tasks.scenes import is_scan

MAX_COORDINATE = 1e30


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
    """Batch the usable clouds in order, `most` at a time, and add the others to `rejects`."""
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
        if is_full or cloud.georeference.geographic:  # Degrees scale by each cloud's latitude.
            yield CloudBatch.of(run)
            run = []
    if run:
        yield CloudBatch.of(run)


def kind_of(clouds: list[Cloud]) -> str:
    """Whether finite clouds are mostly `scans` of places or `objects`."""
    return "scans" if 2 * sum(map(is_scan, clouds)) > len(clouds) else "objects"
