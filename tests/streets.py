"""Small labelled scenes."""

import laspy
import numpy as np

GROUND, PAINT, POLE = 2, 11, 15


def street(seed, size=1200):
    """Far from zero: ground, paint that only intensity shows, poles, and some unlabelled points."""
    random = np.random.default_rng(seed)
    xyz = random.uniform(0, (30, 12, 0.05), (size, 3))
    codes = np.where(xyz[:, 1] < 4, PAINT, GROUND)
    pole = np.arange(size) % 6 == 0
    xyz[pole, :2] = random.uniform(0, (30, 12), (8, 2))[random.integers(8, size=pole.sum())]
    xyz[pole, 2], codes[pole] = random.uniform(1, 5, pole.sum()), POLE
    intensity = np.where(codes == PAINT, 900, 100) + random.integers(50, size=size)
    codes[1::25] = 0
    return xyz + np.array([500_000, 4_000_000, 100]), intensity, codes


def write_street(file, seed, labelled=True):
    xyz, intensity, codes = street(seed)
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.offsets, header.scales = xyz.min(axis=0).round(), [0.001] * 3
    las = laspy.LasData(header)
    las.xyz, las.intensity, las.classification = xyz, intensity, codes * labelled
    file.parent.mkdir(parents=True, exist_ok=True)
    las.write(file)
