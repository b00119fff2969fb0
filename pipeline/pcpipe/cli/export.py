"""Commands that write clouds as files for other tools."""

from typing import Any

import click

import pcpipe
from pcpipe.cli import options
from pcpipe.cli.options import example, passed
from pcpipe.cli.output import say, say_json


@click.command(epilog=example("export sampled/ --res 1024 --to laz --out laz/"))
@click.argument("dataset")
@click.option("--to", required=True, type=click.Choice(["ply", "laz", "hdf5"]))
@click.option(
    "--out", required=True, metavar="PATH", help="New or empty folder, or an interrupted export's."
)
@click.option("--res", type=int, help="[default: the largest]")
@click.option("--split", help="Take only this split.")
@click.option("--normalize", is_flag=True, help="Centre and scale each by its full cloud's ball.")
@options.as_json
def export(as_json: bool, **flags: Any) -> None:
    """Write a dataset as PLY, LAZ or PointNet-style HDF5."""
    result = pcpipe.export(**passed(flags))
    if as_json:
        say_json(result)
    else:
        say(f"Wrote {result.clouds:,} clouds to {result.files:,} files in {result.out}.")


COMMANDS = [export]
