"""Flags that several commands share. Each is named after its workflow's argument."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def passed(flags: dict[str, Any]) -> dict[str, Any]:
    """Flags that were left out take the workflow's defaults, so each default is written once."""
    return {name: value for name, value in flags.items() if value is not None}


def example(command: str) -> str:
    return f"\b\nExample:\n  pcpipe {command}"


def _names(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
tracking = click.option(
    "--tracking-uri",
    metavar="URI",
    help="MLflow store.  [default: MLFLOW_TRACKING_URI, or ./.pcpipe/mlflow.db]",
)
data = click.option("--data", required=True, metavar="PATH", help="Folder, file, CSV or URI.")
seed = click.option("--seed", type=int, help="Source of all randomness.  [default: 0]")
reading = together(
    click.option(
        "--columns",
        metavar="NAMES",
        callback=_names,
        help="Columns of files that do not name their own, as in x,y,z,intensity.",
    ),
    click.option(
        "--organised", "--organized", is_flag=True, help="An array [H, W, 3] is one cloud, not H."
    ),
    click.option("--vertices", is_flag=True, help="Take a mesh's vertices, not its surface."),
    click.option("--tile", type=float, metavar="SIZE", help="Cut scans into squares of this side."),
    click.option(
        "--overlap", type=float, metavar="SIZE", help="How far a tile reaches into its neighbours."
    ),
    click.option("--min-points", type=int, help="Leave out, and count, clouds with fewer points."),
    click.option(
        "--labels",
        metavar="NAME",
        help="Attribute with each point's class.  [default: classification, label, segment...]",
    ),
    click.option(
        "--label-map",
        metavar="FILE",
        help="Codes to named classes: semantickitti, asprs, or a YAML, JSON or CSV file.",
    ),
    click.option("--ignore", metavar="CODES", help="Source codes that are not scored or learned."),
    click.option("--drop", metavar="CODES", help="Source codes whose points are removed first."),
)
max_points = click.option(
    "--max-points", type=int, help="The most points that a level keeps of one cloud."
)
allow_leak = click.option(
    "--allow-leak",
    is_flag=True,
    default=None,
    help="Use samples whose points give the answers away, as `labels` and `guided` do.",
)
mesh_points = click.option(
    "--mesh-points",
    type=int,
    help="Samples of each mesh.  [default: 2048, or twice the largest resolution]",
)
effort = click.option(
    "--effort", type=float, help="How long `guided` searches, from 0.01 to 100.  [default: 1]"
)
workers = click.option("--workers", type=int, help="Shards at once.  [default: one for each CPU]")

running = together(
    click.option("--device", help="cpu, cuda or another of torch's.  [default: a GPU if any]"),
    click.option(
        "--address",
        help="Ray cluster to join, `local` to start one, or `inline`.  [default: RAY_ADDRESS]",
    ),
    tracking,
    as_json,
)

sampling = together(
    click.option(
        "--res",
        metavar="LEVELS",
        help="Counts, shares or spacings to keep, as in 1024,10%,0.25m.  [default: 1024]",
    ),
    max_points,
    click.option(
        "--sampler",
        metavar="MODEL",
        help="fps, random, voxel, sphere, density, labels, guided, critical or a model.  "
        "[default: the newest `sampler`, or fps]",
    ),
    click.option(
        "--format", type=click.Choice(["zarr", "arrow", "parquet"]), help="[default: zarr]"
    ),
    click.option("--split", help="Take only this split."),
    click.option(
        "--attributes", metavar="NAMES", help="Attributes to store, or `none`.  [default: all]"
    ),
    click.option("--compress", is_flag=True, default=None, help="Store the points compressed."),
    mesh_points,
    reading,
    workers,
)

training = together(
    click.option("--epochs", type=int, help="[default: the preset's]"),
    seed,
    click.option(
        "--preset", help="Recipe to start from.  [default: the network's or method's own]"
    ),
    click.option("--config", metavar="FILE", help="YAML file of settings."),
    click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="One setting."),
    click.option("--resume", is_flag=True, help="Go on with this model's interrupted run."),
    reading,
    allow_leak,
    click.option("--workers", type=int, help="Processes that share each batch.  [default: 1]"),
    running,
)
