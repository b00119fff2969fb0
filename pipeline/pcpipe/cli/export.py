"""Commands that write clouds as files for other tools."""

import sys
from typing import Any

import click

import pcpipe
from pcpipe.cli import options
from pcpipe.cli.options import example, passed
from pcpipe.cli.output import exit_code, say, say_json
from pcpipe.cli.startup import skip_pandas

_out = click.option(
    "--out", required=True, metavar="PATH", help="New or empty folder, or an interrupted job's."
)
_level = click.option(
    "--res", metavar="LEVEL", help="One level of the dataset.  [default: its last]"
)
_running = options.together(
    options.workers,
    click.option(
        "--address",
        help="Ray cluster to join, `local` to start one, or `inline`.  [default: RAY_ADDRESS]",
    ),
    options.as_json,
)


@click.command(epilog=example("export small/ --res 10% --to source --out thinned/"))
@click.argument("dataset")
@click.option(
    "--to",
    required=True,
    type=click.Choice(["source", "ply", "laz", "hdf5", "kitti", "pointcept"]),
    help="`source` writes each source again in its own form.",
)
@_out
@_level
@click.option("--split", help="Take only this split.")
@click.option("--normalize", is_flag=True, help="Centre and scale each by its full cloud's ball.")
@click.option("--in", "source", metavar="PATH", help="The corpus, if it has moved.")
@_running
def export(as_json: bool, **flags: Any) -> None:
    """Write a dataset in its sources' own form, or in another."""
    skip_pandas()
    result = pcpipe.export(**passed(flags))
    if as_json:
        say_json(result)
    else:
        say(f"Wrote {result.clouds:,} clouds to {result.files:,} files in {result.out}.")


@click.command(
    epilog=example("propagate --in raw/ --from thinned/ --attribute classification --out labelled/")
)
@click.option("--in", "source", required=True, metavar="PATH", help="Folder, file, CSV or URI.")
@click.option(
    "--from", "sample", required=True, metavar="PATH", help="A thinned corpus, or a dataset."
)
@click.option("--attribute", required=True, metavar="NAME", help="What to carry to every point.")
@_out
@_level
@click.option(
    "--columns",
    metavar="NAMES",
    help="Columns of files that do not name their own, as in x,y,z,intensity.",
)
@click.option(
    "--organised", "--organized", is_flag=True, help="An array [H, W, 3] is one cloud, not H."
)
@click.option("--vertices", is_flag=True, help="Take a mesh's vertices, not its surface.")
@_running
def propagate(as_json: bool, columns: str | None, **flags: Any) -> None:
    """Carry an attribute from a sample to every source point."""
    names = [name.strip() for name in columns.split(",")] if columns else None
    skip_pandas()
    result = pcpipe.propagate_files(**passed(flags), columns=names)
    if as_json:
        say_json(result)
    else:
        say(f"Wrote {result.files:,} files with their {flags['attribute']} in {result.out}.")
        for reject in result.rejects:
            say(f"Left out {reject}")
    sys.exit(exit_code(len(result.rejects)))


COMMANDS = [export, propagate]
