"""A report as one HTML file, which needs no network: Plotly and the data are inside it."""

from html import escape
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from pcpipe.report.content import Chart, Report, View

FILE = "report.html"


def to_html(report: Report) -> bytes:
    from plotly.offline import get_plotlyjs

    assets = resources.files("pcpipe.report")
    template = jinja2.Template((assets / "page.html").read_text("utf-8"), autoescape=True)
    data = {"charts": list(map(_chart, report.charts)), "views": list(map(_view, report.views))}
    scripts = {"plotly": get_plotlyjs(), "script": (assets / "page.js").read_text("utf-8")}
    return template.render(**vars(report), data=data, **scripts).encode(errors="replace")


def is_report(content: bytes) -> bool:
    return b'<meta name="generator" content="pcpipe">' in content[:200]


def _chart(chart: Chart) -> dict[str, Any]:
    # Plotly reads tags in its labels, so the names in them are escaped once more.
    curves = [curve._asdict() | {"name": escape(curve.name, quote=False)} for curve in chart.curves]
    return {
        "metric": chart.metric,
        "isShare": chart.is_score,
        "full": chart.full,
        "curves": curves,
    }


def _view(view: View) -> dict[str, Any]:
    def axes(points: np.ndarray) -> list[list[float]]:
        return points.T.astype(float).round(4).tolist()

    panels = [{"label": label, "points": axes(points)} for label, points in view.after.items()]
    return {"label": view.before_label, "points": axes(view.before), "after": panels}
