"""What the forms that scene networks load have in common."""

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import PcpipeError
from pcpipe.ops.frames import localise

_INTENSITIES = ("intensity", "strength", "remission", "reflectance", "scalar_intensity")


def near_zero(cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
    """Float32 coordinates, as loaders cast them, and the origin that keeps their detail."""
    if cloud.georeference.geographic:
        raise PcpipeError(
            f"{cloud.id} is in degrees, and this form takes metres; project it, pass --normalize, "
            "or export to source, laz or ply"
        )
    (xyz,), (origin,) = localise(cloud.xyz[None])
    return xyz, origin


def intensity_name(cloud: Cloud) -> str | None:
    scalars = (name for name, values in cloud.attributes.items() if values.size == len(values))
    return next((name for name in scalars if name.lower() in _INTENSITIES), None)
