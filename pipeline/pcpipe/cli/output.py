"""Results, on standard output."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import click

from pcpipe.errors import printable

SOME_REJECTED = 3


def say(*lines: str) -> None:
    click.echo(printable("\n".join(lines)))


def say_json(result: Any) -> None:
    click.echo(json.dumps(asdict(result) if is_dataclass(result) else result, indent=2))  # type: ignore[arg-type]


def table(rows: Sequence[Mapping[str, Any]], verbatim: bool = False) -> str:
    from tabulate import tabulate

    return tabulate(rows, headers="keys", floatfmt=".4g", disable_numparse=verbatim)


def scores_table(rows: Sequence[Mapping[str, Any]]) -> str:
    lines: dict[tuple[str, int], dict[str, Any]] = {}
    for row in rows:
        name = row["sampler"] + " (inside)" * (row["placement"] == "inside")
        line = lines.setdefault((name, row["res"]), {"sampler": name, "points": row["res"]})
        value, low, high = (_figure(row["metric"], row[key]) for key in ("value", "low", "high"))
        line[row["metric"]] = f"{value} ({low} to {high})"
    setting = f"{rows[0]['clouds']:,} clouds, under the {rows[0]['protocol']} network"
    return f"{table(list(lines.values()))}\n\nOn {setting}, with 95% intervals."


def sweep_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """A column for each resolution. Several seeds give their mean and its 95% interval."""
    from pcpipe.evaluation.intervals import mean_of_seeds

    cells: dict[tuple[str, str, str], dict[int, list[float]]] = {}
    for row in rows:
        line = cells.setdefault((row["network"], row["metric"], row["sampler"]), {})
        line.setdefault(row["res"], []).append(row["value"])
    lines = []
    resolutions = sorted({row["res"] for row in rows})
    for (network, metric, sampler), line in sorted(cells.items(), key=lambda cell: cell[0][:2]):
        shown = {"network": network, "metric": metric, "sampler": sampler}
        for size in resolutions:
            shown[str(size)] = ""
            if size in line:
                value, low, high = (_figure(metric, x) for x in mean_of_seeds(line[size]))
                shown[str(size)] = f"{value} ({low} to {high})" if line[size][1:] else value
        lines.append(shown)
    return table(lines, verbatim=True)


def _figure(metric: str, value: float) -> str:
    if "accuracy" in metric or "miou" in metric:
        return f"{value:+.2%}" if metric.endswith("_gain") else f"{value:.1%}"
    return f"{value:.5f}"


def counts(counted: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counted.items())


def exit_code(rejected: int) -> int:
    return SOME_REJECTED if rejected else 0
