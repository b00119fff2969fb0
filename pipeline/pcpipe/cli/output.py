"""Results, on standard output."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from typing import TYPE_CHECKING, Any

import click

from pcpipe.errors import printable

if TYPE_CHECKING:
    from pcpipe.workflows.dataset_report import Distilled
    from pcpipe.workflows.evaluate.report import Evaluation

SOME_REJECTED = 3


def say(*lines: str) -> None:
    click.echo(printable("\n".join(lines)))


def say_json(result: Any) -> None:
    click.echo(json.dumps(asdict(result) if is_dataclass(result) else result, indent=2))  # type: ignore[arg-type]


def table(rows: Sequence[Mapping[str, Any]], verbatim: bool = False) -> str:
    from tabulate import tabulate

    return tabulate(rows, headers="keys", floatfmt=".4g", disable_numparse=verbatim)


def distilled_table(result: "Distilled") -> str:
    """A dataset's means at each level, with a mark on each score that is flattered."""
    from tabulate import tabulate

    from pcpipe.workflows.dataset_report import marks_on

    def cell(res: int | str, name: str, value: Any) -> str:
        text = format(value, {"res": "", "kept": ",.0f"}.get(name, ".4g"))
        return text + marks_on(name, result.flattery, res != "full")

    rows = result.resolutions + ([{"res": "full", **result.full}] if result.full else [])
    lines = [{name: cell(row["res"], name, value) for name, value in row.items()} for row in rows]
    return tabulate(lines, headers="keys", disable_numparse=True, stralign="right")


def distilled_notes(result: "Distilled") -> Iterator[str]:
    from pcpipe.workflows.dataset_report import FOOTNOTES

    yield from result.notes
    yield from (textwrap.fill(FOOTNOTES[mark], 100) for mark in result.flattery)


def evaluation_text(rows: "Evaluation", per_class: bool = False) -> str:
    """An evaluation's tables, and then its verdict."""
    from pcpipe.evaluation import verdict
    from pcpipe.report.content import SEEN_CLOUDS
    from pcpipe.workflows.evaluate.report import seen_mark

    classes = verdict.class_tables(rows) if per_class or "classes" in rows[0] else ()
    mark = seen_mark(rows[0])
    scores, by_class = (
        [each._replace(title=each.title + mark) for each in tables]
        for tables in (verdict.score_tables(rows), classes)
    )
    tables = [*scores, verdict.cost_table(rows), *by_class]
    parts = [f"{each.title}\n\n{table(each.rows, verbatim=True)}" for each in tables]
    clouds = "1 cloud" if rows[0]["clouds"] == 1 else f"{rows[0]['clouds']:,} clouds"
    intervals = ", with 95% intervals" if verdict.has_intervals(rows) else ""
    parts.append(f"On {clouds}{intervals}, paired against FPS.")
    notes = (*rows.notes, *verdict.footnotes(rows), *([SEEN_CLOUDS] if mark else []))
    parts += [textwrap.fill(note, 100) for note in notes]
    if rows.verdict:
        parts.append("\n".join(["Verdict", *(f"  {line}" for line in rows.verdict)]))
    return "\n\n".join(parts)


def sweep_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """A column for each resolution. Several seeds give their mean and its 95% interval."""
    from pcpipe.evaluation.plan import bounds_of
    from pcpipe.evaluation.verdict import figure, footnotes, label
    from pcpipe.tasks.intervals import mean_of_seeds

    cells: dict[tuple[str, str, str], dict[int, list[float]]] = {}
    for row in rows:
        line = cells.setdefault((row["network"], row["metric"], label(row)), {})
        line.setdefault(row["res"], []).append(row["value"])
    lines = []
    resolutions = sorted({row["res"] for row in rows})
    for (network, metric, sampler), line in sorted(cells.items(), key=lambda cell: cell[0][:2]):
        shown = {"network": network, "metric": metric, "sampler": sampler}
        for size in resolutions:
            shown[str(size)] = ""
            if size in line:
                least, most = bounds_of(metric)
                mean = mean_of_seeds(line[size])
                value, low, high = (figure(metric, min(max(x, least), most)) for x in mean)
                shown[str(size)] = f"{value} ({low} to {high})" if len(line[size]) > 1 else value
        lines.append(shown)
    notes = (textwrap.fill(note, 100) for note in footnotes(rows))
    return "\n\n".join([table(lines, verbatim=True), *notes])


def counts(counted: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counted.items())


def exit_code(rejected: int) -> int:
    return SOME_REJECTED if rejected else 0
