"""A scene as Pointcept stores it: a folder with an array for each attribute."""

import re

import numpy as np

from pcpipe.cloud import Cloud, normals_in
from pcpipe.colours import COLOURS, with_standard_colours
from pcpipe.labels import IGNORED, Labelling
from pcpipe.writers.arrays import npy_bytes
from pcpipe.writers.scenes import intensity_name, near_zero


def encode(cloud: Cloud, labelling: Labelling) -> dict[str, bytes]:
    """Each file's content, by its name without `.npy`."""
    xyz, origin = near_zero(cloud)
    arrays = {"coord": xyz} | ({"origin": origin} if origin.any() else {})
    rest = dict(with_standard_colours(cloud.attributes, "uint8", bool(cloud.georeference.scale)))
    if all(name in rest for name in COLOURS):
        arrays["color"] = np.column_stack([rest.pop(name) for name in COLOURS])
    if names := next(normals_in(rest), None):
        arrays["normal"] = np.column_stack([rest.pop(name) for name in names])
    if name := intensity_name(cloud):
        arrays["strength"] = rest.pop(name).reshape(-1, 1).astype(np.float32)
    if (segment := _segment(cloud, labelling)) is not None:
        arrays["segment"] = segment
        if "segment" in rest and np.array_equal(rest["segment"].reshape(-1), segment):
            del rest["segment"]
    taken = {*arrays, "origin"}
    for name, values in rest.items():
        stem = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:200] or "_"
        while stem.lower() in taken:
            stem = f"source_{stem}"
        taken.add(stem.lower())
        arrays[stem] = values
    return {name: npy_bytes(array) for name, array in arrays.items()}


def _segment(cloud: Cloud, labelling: Labelling) -> np.ndarray | None:
    """Pointcept's losses take classes from zero, and ignore -1."""
    classes = labelling.classes(cloud.attributes)
    if classes is None:
        return None
    if labelling.map and not labelling.map.keeps_others:
        places = np.searchsorted([each.number for each in labelling.map.classes], classes)
        classes = np.where(classes == IGNORED, IGNORED, places)
    return classes.astype(np.int32) if classes.max() < 2**31 else classes
