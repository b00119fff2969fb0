"""A report as one HTML file, which needs no network: its scripts and points are inside it."""

import json
import math
from importlib import resources
from typing import Any

from pcpipe.report import palette
from pcpipe.report.content import ByClass, Report
from pcpipe.report.packing import deflated, packed_view

FILE = "report.html"
RUN_BYTES = 1_100_000  # With the scripts and tables, that is under 1.5 MB.
MOST_CLASSES = 40  # More are probably instances, and would drown a table or a chart.


def to_html(report: Report, most_bytes: float = RUN_BYTES) -> bytes:
    """The first view is always drawn, and the others while all their points fit in `most_bytes`."""
    import jinja2

    web, vendor = (resources.files("pcpipe.report") / name for name in ("web", "vendor"))
    assets = (file for file in (*web.iterdir(), *vendor.iterdir()) if file.name[0] != ".")
    files = {file.name: file.read_text("utf-8") for file in assets}
    template = jinja2.Template(files["page.html"], autoescape=True, trim_blocks=True)
    modules = {name: text for name, text in files.items() if name.endswith(".js")}
    by_class = list(map(_worst_first, report.by_class))
    data = _data(report, by_class, most_bytes)
    data["modules"] = deflated(json.dumps(modules).encode())
    page = template.render(report=report, by_class=by_class, data=data, files=files)
    return page.encode(errors="replace")


def is_report(content: bytes) -> bool:
    return b'<meta name="generator" content="pcpipe">' in content[:200]


def _worst_first(scores: ByClass) -> ByClass:
    classes = sorted(scores.classes, key=lambda each: sum(each.iou))
    return scores._replace(classes=classes[:MOST_CLASSES])


def _data(report: Report, by_class: list[ByClass], most_bytes: float) -> dict[str, Any]:
    """All that the scripts need."""
    views: list[dict[str, Any]] = []
    for view in map(packed_view, report.views):
        most_bytes -= len(json.dumps(view))
        if views and most_bytes < 0:
            break
        views.append(view)
    names = {each.label: each.name for view in report.views for each in view.classes}
    names |= {each.label: each.name for scores in by_class for each in scores.classes}
    return {
        "charts": list(map(_plain, report.charts)),
        "by_class": list(map(_plain, by_class)),
        "views": views,
        "class_colours": palette.class_colours(names),
        "colours": {
            "background": palette.BACKGROUND,
            "kept": palette.KEPT,
            "dropped": palette.DROPPED,
        },
        "most_classes": MOST_CLASSES,
    }


def _plain(value: Any) -> Any:
    """JSON would make named tuples into lists, and a browser cannot parse NaN."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if hasattr(value, "_asdict"):
        return {name: _plain(each) for name, each in value._asdict().items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
