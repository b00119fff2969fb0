"""From a reader's clouds to batches of usable ones, which kernels take in one call."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.errors import InputError, UsageError
from pcpipe.samplers.base import BATCH_POINTS, CloudBatch
from pcpipe.tasks.scenes import is_scan

MAX_COORDINATE = 1e30


def usable(
    items: Iterable[Cloud | Reject], keep_withheld: bool = False
) -> Iterator[Cloud | Reject]:
    """Keep each cloud's usable points, and reject the clouds that cannot be sampled."""
    for item in items:
        if isinstance(item, Reject):
            yield item
            continue
        cloud = item.finite() if keep_withheld else item.usable()
        subject = "" if cloud.id == cloud.source else f"cloud {cloud.id} "
        if not len(cloud.xyz):
            yield Reject(cloud.source, f"{subject}has {_why_empty(item)}")
        elif (
            cloud.xyz.dtype == np.float64
            and max(cloud.xyz.max(), -cloud.xyz.min()) > MAX_COORDINATE
        ):
            yield Reject(cloud.source, f"{subject}has a coordinate beyond {MAX_COORDINATE:g}")
        else:
            yield cloud


def _why_empty(cloud: Cloud) -> str:
    if not len(cloud.finite().xyz):
        return "no finite points"
    if cloud.labelling.dropped(cloud.attributes) is not None:
        return "no points left after --drop"
    return "only withheld points"


def mapped(items: Iterable[Cloud | Reject]) -> Iterator[Cloud | Reject]:
    """Reject the clouds that have a label code which the label map lacks."""
    for item in items:
        if isinstance(item, Cloud) and item.labelling.map and not item.labelling.map.keeps_others:
            try:
                item.classes()
            except InputError as error:
                item = Reject(item.source, str(error))
        yield item


def check_labels(clouds: Sequence[Cloud], needed_by: str | None = None) -> None:
    """Raise `UsageError` if the label settings do not fit a few of a corpus's clouds.

    `needed_by` names what cannot do without point labels.
    """
    for item in mapped(clouds):
        if isinstance(item, Reject):
            raise UsageError(f"{item.source} {item.reason}")
    first, labelling = clouds[0], clouds[0].labelling
    if not any(labelling.find(cloud.attributes) for cloud in clouds):
        has = f"{first.source} has the attributes: {', '.join(first.attributes) or 'none'}"
        if labelling.attribute:
            raise UsageError(
                f"--labels {labelling.attribute} names no attribute with a whole number for each "
                f"point; {has}"
            )
        if needed_by or labelling.drop or labelling.map:
            user = needed_by or ("--drop" if labelling.drop else "--label-map")
            raise UsageError(f"{user} needs point labels, so name them with --labels; {has}")
    elif needed_by and all(cloud.classes() is None for cloud in clouds):
        raise UsageError(
            f"{needed_by} needs point labels, and {first.source} is unclassified: its codes are "
            "all 0 or 1. If those are classes, pass --labels classification"
        )


def batched(
    items: Iterable[Cloud | Reject], rejects: list[Reject], most: int = 256
) -> Iterator[CloudBatch]:
    """Batch the usable clouds in order, `most` at a time, and add the others to `rejects`."""
    run: list[Cloud] = []
    run_kind = None
    for cloud in mapped(usable(items)):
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
