"""LAS files that lie side by side on a map."""

import laspy
import numpy as np
import pyproj

CORNER = np.array([600_000.0, 5_000_000.0, 0])


def save_scan(path, xyz, epsg=25832, point_format=6, scale=0.001):
    header = laspy.LasHeader(point_format=point_format, version="1.4")
    header.scales, header.offsets = [scale, scale, 0.001], xyz.min(axis=0).round()
    if epsg:
        header.add_crs(pyproj.CRS(epsg))
    scan = laspy.LasData(header)
    scan.xyz, scan.intensity = xyz, np.arange(len(xyz)) % 60_000
    path.parent.mkdir(parents=True, exist_ok=True)
    scan.write(path)
    return laspy.read(path).xyz


def square(column, points=2000, corner=CORNER):
    """The 100 m square in some column, with one point on its northern edge."""
    xyz = np.random.default_rng(column).random((points, 3)) * [99.9, 99.9, 4]
    xyz[0, 1] = 100
    return xyz + corner + [100 * column, 0, 0]
