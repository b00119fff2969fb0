"""A sweep and its labels, as SemanticKITTI stores them."""

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import PcpipeError
from pcpipe.labels import Labelling
from pcpipe.writers.scenes import intensity_name, near_zero

_LARGEST_CODE = 0xFFFF


def pose(origin: np.ndarray | None) -> str:
    """The rows of a 3 x 4 matrix that moves a sweep back to `origin`."""
    x, y, z = (0, 0, 0) if origin is None else origin.tolist()
    return f"1 0 0 {x} 0 1 0 {y} 0 0 1 {z}"


CALIBRATION = [f"{name}: {pose(None)}" for name in ("P0", "P1", "P2", "P3", "Tr")]
"""There is no camera, so poses are those of the scanner itself."""


def encode(cloud: Cloud, labelling: Labelling) -> tuple[bytes, bytes | None, np.ndarray]:
    """The `.bin`, the `.label` if it has labels, and the origin that was subtracted."""
    sweep = np.zeros((len(cloud.xyz), 4), "<f4")
    sweep[:, :3], origin = near_zero(cloud)
    if name := intensity_name(cloud):
        sweep[:, 3] = cloud.attributes[name].reshape(-1)
    found = labelling.find(cloud.attributes)
    if found is None:
        return sweep.tobytes(), None, origin
    halves = np.zeros((len(sweep), 2), "<u2")
    for half, codes in enumerate([found, Labelling("instance").find(cloud.attributes)]):
        if codes and (largest := codes[1].max()) > _LARGEST_CODE:
            raise PcpipeError(
                f"KITTI's 16 bits cannot hold the {codes[0]} {largest} of {cloud.id}; export to "
                "pointcept, laz or ply"
            )
        halves[:, half] = np.maximum(codes[1], 0) if codes else 0  # Zero is KITTI's "unlabeled".
    return sweep.tobytes(), halves.tobytes(), origin
