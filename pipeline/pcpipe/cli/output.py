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


def table(rows: Sequence[Mapping[str, Any]]) -> str:
    from tabulate import tabulate

    return tabulate(rows, headers="keys", floatfmt=".4g")


def scores_table(rows: Sequence[Mapping[str, Any]]) -> str:
    first = rows[0]
    shown = [
        {
            "sampler": row["sampler"],
            "points": row["res"],
            row["metric"]: f"{row['value']:.1%}",
            "95% interval": f"{row['low']:.1%} to {row['high']:.1%}",
        }
        for row in rows
    ]
    return (
        f"{table(shown)}\n\nOn {first['clouds']:,} clouds, under the {first['protocol']} network."
    )


def counts(counted: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counted.items())


def exit_code(rejected: int) -> int:
    return SOME_REJECTED if rejected else 0
