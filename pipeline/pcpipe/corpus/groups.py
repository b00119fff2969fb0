"""Which clouds show the same place, and so must not be parted between training and testing."""

import re

_SEQUENCE = re.compile(
    r"(?:^|/)(?:"
    r"sequences/([^/]+)/"  # SemanticKITTI and KITTI odometry.
    r"|(\d\d)_\d{6}\.[^/]*$"  # The same sweeps in one folder.
    r"|(\d{4}_\d\d_\d\d_drive_\d{4})[^/]*/"  # KITTI's raw drives, and KITTI-360.
    r"|(n\d{3}-\d{4}-[^/_]+)__LIDAR"  # A nuScenes log.
    r")"
)
_TILE = re.compile(r"#(scan\d+_)?x-?\d+_y-?\d+(~\d+)?$")


def sequence_of(source: str) -> str | None:
    """The sequence that a file is a sweep of, if its path says."""
    found = _SEQUENCE.search(source)
    return f"sequence {found[found.lastindex or 0]}" if found else None


def group_of(source: str, id: str) -> str:
    """A cloud's sequence, else the file that it is a tile of, else its own id."""
    return sequence_of(source) or (source if _TILE.search(id) else id)
