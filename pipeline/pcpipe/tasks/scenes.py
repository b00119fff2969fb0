"""Telling sweeps, tiles and rooms from single objects."""

from collections.abc import Sequence

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import UsageError

SCAN_POINTS = 1 << 15
ROOM_POINTS = 8 * SCAN_POINTS
SCENE_WIDTH = 40.0  # In metres, along both x and y. Few surveyed objects are as large.


def is_scan(cloud: Cloud) -> bool:
    """Whether a cloud looks as if a scanner made it, whether of a place or of an object."""
    return _is_surveyed(cloud) or len(cloud.xyz) >= SCAN_POINTS


def is_scene(cloud: Cloud) -> bool:
    """Whether a finite cloud looks like a sweep, tile or room rather than one object."""
    if cloud.labelling.is_tiled:
        return True
    if cloud.category is None:
        return is_scan(cloud)
    # The class may be only the name of a folder of tiles, so the cloud's size must bear it out.
    if not _is_surveyed(cloud):
        return len(cloud.xyz) >= ROOM_POINTS
    return len(cloud.xyz) >= SCAN_POINTS or np.ptp(cloud.xyz[:, :2], axis=0).min() >= SCENE_WIDTH


def are_scenes(clouds: Sequence[Cloud]) -> bool:
    """Whether most of the clouds are scenes."""
    return 2 * sum(map(is_scene, clouds)) > len(clouds)


def refuse_scenes(clouds: Sequence[Cloud], attribute: str | None) -> None:
    """Raise `UsageError` if most of the clouds that have point labels are scenes.

    Part mIoU is a mean over objects, and would flatter a network on scenes.
    """
    labelled = [cloud for cloud in clouds if cloud.point_labels(attribute) is not None]
    scenes = list(filter(is_scene, labelled))
    if 2 * len(scenes) > len(labelled):
        raise UsageError(
            f"{scenes[0].source} looks like a scene (a sweep, tile or room), but this network "
            "segments the parts of objects. For scenes use `train-task --net scenenet`, or "
            "`add-task --kind scene`; if these are objects, put them in a folder for each class"
        )


def _is_surveyed(cloud: Cloud) -> bool:
    has_intensity = any(name.lower() == "intensity" for name in cloud.attributes)
    return has_intensity or bool(cloud.georeference.crs or cloud.georeference.scale)
