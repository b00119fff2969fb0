"""LiDAR sweeps stored as bare float32 rows, as in KITTI, SemanticKITTI and nuScenes."""

import re

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.base import InputFile, check_points
from pcpipe.readers.columns import COLUMNS_HINT, distinct, split_table
from pcpipe.readers.formats import colmap
from pcpipe.readers.parsing.guesses import doubt_about_sweep

# The size of a file cannot settle its columns: every fourth nuScenes sweep divides by four too.
_LAYOUTS = (
    (r"\.pcd\.bin$|/LIDAR_TOP/[^/]*$", ("x", "y", "z", "intensity", "ring")),
    (r"/velodyne(_reduced|_points/data)?/(\d+/)?[^/]*$", ("x", "y", "z", "intensity")),
)


def read(source: InputFile, options: ReadOptions) -> Cloud:
    if source.location.name.lower() == "points3d.bin":
        return colmap.read_binary(source.read())
    known = (names for path, names in _LAYOUTS if re.search(path, source.location.url, re.I))
    if not (names := distinct(options.columns or next(known, ()))):
        raise InputError(
            "a .bin file does not say what it holds, and this one is neither in a velodyne "
            f"folder (KITTI) nor named .pcd.bin (nuScenes); {COLUMNS_HINT}"
        )
    data = source.read()
    points, spare = divmod(len(data), 4 * len(names))
    if spare:
        raise InputError(
            f"truncated, or its columns are not {','.join(names)} (see --columns): "
            f"{len(data):,} bytes do not make whole rows of {len(names)} floats"
        )
    check_points(points)
    values = np.frombuffer(data, "<f4")
    if not options.columns and (doubt := doubt_about_sweep(values, names)):
        raise InputError(f"its path suggests {','.join(names)}, but {doubt}; {COLUMNS_HINT}")
    return Cloud(*split_table(values.reshape(points, -1), names))
