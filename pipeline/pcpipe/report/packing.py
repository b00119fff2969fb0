"""A view as compact JSON, which `web/points.js` unpacks. A point takes about five bytes."""

import base64
import zlib
from typing import Any

import numpy as np

from pcpipe.report.framing import framing_of, probes, spacing_of
from pcpipe.report.view import RIGHT, Panel, View

STEPS_PER_SPACING = 32  # Coordinates are rounded this finely, which is too little to see.
SHADES = 63  # Of intensity, and of each channel of a colour.


def deflated(content: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
    compressor = zlib.compressobj(level=4, strategy=strategy)
    return base64.b64encode(compressor.compress(content) + compressor.flush()).decode()


def packed_view(view: View) -> dict[str, Any]:
    framing, spacing = framing_of(view), spacing_of(view)
    step = min(spacing / STEPS_PER_SPACING, framing.reach.max() / 1024)
    step = max(step, float(np.abs(view.xyz).max(initial=0)) / 2**29)  # Outliers must fit too.
    packed = {
        "title": view.title,
        "caption": view.caption,
        "is_scene": view.is_scene,
        "is_whole": view.is_whole,
        "unit": view.unit,
        "altitude": view.altitude,
        "framing": {name: values.tolist() for name, values in framing._asdict().items()},
        "spacing": spacing,
        "count": len(view.xyz),
        "step": step,
        "xyz": [_differences(np.rint(axis / np.float32(step))) for axis in view.xyz.T],
        "is_source": _planes(view.is_source),
        "classes": [each._asdict() for each in view.classes],
        "panels": [_packed_panel(view, panel) for panel in view.panels],
        "shades": SHADES,
    }
    if "class" in view.values:
        packed["class"] = _planes(view.values["class"])
    if "colour" in view.values:
        packed["colour"] = [_differences(each // 4) for each in view.values["colour"].T]
    if "intensity" in view.values:
        intensity = np.nan_to_num(view.values["intensity"].astype("f4"), posinf=0, neginf=0)
        low, high = np.percentile(probes(intensity), [1, 99]).tolist()
        shades = np.rint((intensity.clip(low, high) - low) * (SHADES / (high - low or 1)))
        packed |= {"intensity": _differences(shades), "intensity_range": [low, high]}
    return packed


def _packed_panel(view: View, panel: Panel) -> dict[str, Any]:
    packed = {name: getattr(panel, name) for name in ("sampler", "level", "title", "caption")}
    packed |= {"points": panel.points, "gap": panel.gap, "is_kept": _planes(panel.is_kept)}
    if panel.mistakes is not None:
        is_wrong = panel.mistakes != RIGHT
        involved = np.concatenate([view.values["class"][is_wrong], panel.mistakes[is_wrong]])
        packed["mistakes"] = _planes(panel.mistakes - RIGHT)
        packed["mistakes_by_class"] = np.bincount(involved, minlength=len(view.classes)).tolist()
    return packed


def _differences(values: np.ndarray) -> str:
    """Neighbours in a scan are alike, so store each step, with its sign in the lowest bit."""
    steps: np.ndarray = np.diff(values.astype(np.int32), prepend=np.int32(0))
    return _planes((steps << 1) ^ (steps >> 31))


def _planes(values: np.ndarray) -> str:
    """Unsigned integers: all their lowest bytes, then all their next, as far as any is needed."""
    width = max(1, (int(values.max(initial=0)).bit_length() + 7) // 8)
    planes = values.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :width].T
    return deflated(planes.tobytes(), zlib.Z_RLE)
