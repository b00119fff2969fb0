"""A colour for each class, which shows on both dark pictures and white charts."""

import re
from collections.abc import Mapping
from itertools import cycle

from pcpipe.labels import IGNORED

BACKGROUND, KEPT, DROPPED, UNLABELLED = "#12171f", "#4db8ff", "#4a5362", "#687180"
# People expect trees to be green. The first pattern that a name matches gives its colour.
_EXPECTED = {
    "low.veg|terrain|grass": "#b5d45a",
    "medium.veg|shrub|bush": "#6cc24a",
    "veg|tree": "#2f9e57",
    "trunk": "#a9714b",
    "^ground|floor": "#c9ab7c",
    "road": "#8f9bb3",
    "building|facade|wall": "#e8604c",
    "water": "#3f8cf4",
    "^cars?$|^vehicle": "#39b7ea",
    "pole": "#f2c418",
    "person|pedestrian": "#ff4fa3",
}
_OTHERS = (
    *("#a98bf0", "#ff9130", "#25c4b0", "#e377c2", "#3f8cf4", "#f2c418", "#e8604c", "#2f9e57"),
    *("#c9ab7c", "#39b7ea", "#b5d45a", "#8f9bb3", "#ff4fa3", "#a9714b", "#6cc24a", "#6a5fe0"),
    *("#f5a9a0", "#1b8a94", "#b83f8e", "#9a9a2a"),
)


def class_colours(names: Mapping[int, str]) -> dict[int, str]:
    """By label. No two classes share a colour until all the colours are in use."""
    colours = {IGNORED: UNLABELLED}
    labels = sorted(names.keys() - {IGNORED})
    for label in labels:
        matches = (c for pattern, c in _EXPECTED.items() if re.search(pattern, names[label], re.I))
        if (colour := next(matches, None)) and colour not in colours.values():
            colours[label] = colour
    spare = cycle(sorted(_OTHERS, key=lambda colour: colour in colours.values()))
    return colours | {label: next(spare) for label in labels if label not in colours}
