"""A report's views as one PNG: a row for each cloud, as the page first shows it."""

import io
import warnings
from collections.abc import Sequence

import numpy as np

from pcpipe.report import palette
from pcpipe.report.framing import framing_of, spacing_of
from pcpipe.report.page import MOST_CLASSES
from pcpipe.report.view import Panel, View

WIDTH, HEIGHT, DPI = 480, 360, 120


def to_png(views: Sequence[View]) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    names = {each.label: each.name for view in views for each in view.classes}
    colours = palette.class_colours(names)
    columns = max(len(view.panels) for view in views)
    inches = (WIDTH + 20) * columns / DPI, (HEIGHT + 80) * len(views) / DPI + 0.5
    figure = Figure(inches, DPI, layout="constrained")
    for row, view in zip(figure.subfigures(len(views), squeeze=False)[:, 0], views, strict=True):
        row.suptitle(f"{view.title}. {view.caption}", x=0.01, ha="left", size=10, parse_math=False)
        for column, panel in enumerate(view.panels, start=1):
            axes = row.add_subplot(1, columns, column)
            axes.imshow(_image(view, panel, [colours[each.label] for each in view.classes]))
            axes.set_axis_off()
            axes.set_title(f"{panel.title}: {panel.caption}".rstrip(": "), size=9, parse_math=False)
    if shown := sorted(names)[:MOST_CLASSES]:
        keys = [Patch(color=colours[label]) for label in shown]
        labels = [names[label] for label in shown]
        legend = figure.legend(
            keys, labels, loc="outside lower center", ncols=3 * columns, frameon=False, fontsize=8
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # An id may be in any script.
        figure.savefig(image, format="png")
    return image.getvalue()


def _image(view: View, panel: Panel, class_colours: list[str]) -> np.ndarray:
    """[HEIGHT, WIDTH, 3] a panel by class or, without classes, over the points that it dropped."""
    from matplotlib.colors import to_rgba_array
    from scipy.ndimage import maximum_filter

    centre, axes, reach = framing_of(view)
    scale = 0.5 / (reach / (WIDTH, HEIGHT)).max()
    right, up, towards = axes @ (view.xyz - centre).T
    x, y = np.floor(WIDTH / 2 + scale * right), np.floor(HEIGHT / 2 - scale * up)
    is_drawn = panel.is_kept if class_colours else panel.is_kept | view.is_source
    rows = np.flatnonzero(is_drawn & (x >= 0) & (x < WIDTH) & (y >= 0) & (y < HEIGHT))
    rows = rows[np.lexsort((towards[rows], panel.is_kept[rows]))]

    # Each pixel takes the point that is last in that order, of those whose dots cover it.
    ranks = np.zeros((HEIGHT, WIDTH), np.int32)
    np.maximum.at(ranks, (y[rows].astype(int), x[rows].astype(int)), 1 + np.arange(len(rows)))
    ranks = maximum_filter(ranks, int(np.clip(scale * spacing_of(view), 2, 4)))
    shades = view.values["class"] if class_colours else panel.is_kept.astype(int)
    table = to_rgba_array([palette.BACKGROUND, *(class_colours or [palette.DROPPED, palette.KEPT])])
    return table[np.r_[0, 1 + shades[rows]][ranks], :3]
