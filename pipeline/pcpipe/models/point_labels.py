"""Whether part mIoU means anything for a segmenter on some clouds.

It is a mean over objects. A scene needs one confusion matrix for the whole corpus, and classes to
ignore, so scenes are refused rather than given a figure that would flatter the network.
"""

from collections.abc import Sequence

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.corpus.batches import SCAN_POINTS
from pcpipe.errors import UsageError
from pcpipe.models.card import Card

SCENE_WIDTH = 40.0  # In metres, along both x and y. Few surveyed objects are as large.
ROOM_POINTS = 8 * SCAN_POINTS
RARE_SHARE = 0.05  # Of the points, which may belong to parts that training happened not to meet.


def is_scene(cloud: Cloud) -> bool:
    """Whether a finite cloud looks like a sweep, tile or room rather than one object."""
    has_intensity = any(name.lower() == "intensity" for name in cloud.attributes)
    is_surveyed = has_intensity or bool(cloud.georeference.crs or cloud.georeference.scale)
    is_large = len(cloud.xyz) >= SCAN_POINTS
    if cloud.category is None:
        return is_surveyed or is_large
    # The class may be only the name of a folder of tiles, so the cloud's size must bear it out.
    if is_surveyed:
        return is_large or bool(np.ptp(cloud.xyz[:, :2], axis=0).min() >= SCENE_WIDTH)
    return len(cloud.xyz) >= ROOM_POINTS


def refuse_scenes(clouds: Sequence[Cloud], attribute: str | None) -> None:
    """Raise `UsageError` if most of the clouds that have point labels are scenes."""
    labelled = [cloud for cloud in clouds if cloud.point_labels(attribute) is not None]
    scenes = list(filter(is_scene, labelled))
    if 2 * len(scenes) > len(labelled):
        raise UsageError(
            f"{scenes[0].source} looks like a scene (a sweep, tile or room), and pcpipe cannot "
            "train or score segmenters on scenes yet: its mIoU is for the parts of objects. If "
            "these are objects, put them in a folder for each class"
        )


def refuse_other_labels(card: Card, clouds: Sequence[Cloud]) -> None:
    """Raise `UsageError` if the points are numbered otherwise than a segmenter's outputs."""
    # Objects of a class that it never learned have other parts, and rightly so.
    clouds = [cloud for cloud in clouds if cloud.category in card.classes] or clouds
    found = (cloud.point_labels(card.task_config().part_labels) for cloud in clouds)
    labels = np.concatenate(
        [np.zeros(0, int), *(own[own >= 0] for own in found if own is not None)]
    )
    known = card.parts[-1]
    unknown = labels[~np.isin(labels, known)]
    # A user's model has an output for every part, so no other number can be right.
    if len(unknown) > (0 if card.is_users else RARE_SHARE * len(labels)):
        codes = ", ".join(map(str, np.unique(unknown)[:6]))
        raise UsageError(
            f"the point labels do not match the segmenter: it gives {len(known)} labels, from "
            f"{min(known)} to {max(known)}, but {len(unknown) / len(labels):.0%} of the points "
            f"have others, such as {codes}. There is no --label-map yet, so renumber the labels "
            "as the network does, with -1 for points to leave out"
        )
